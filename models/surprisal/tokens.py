"""From texts to tokens and back to words, for byte-level, SentencePiece and WordPiece tokenisers alike."""

import unicodedata
from bisect import bisect_right
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from itertools import accumulate
from typing import Any

import numpy as np

from stimuli.texts import Text

Tokens = tuple[int, ...]


@dataclass(frozen=True)
class Encoded:
    tokens: Tokens
    """Without special tokens."""
    scored: range
    """The places of the text's own, between those of what stands before and after it."""
    words: list[int]
    """For each scored token, its word among those that spaces separate."""
    word_count: int
    groups: list[int]
    """For each token, its word as the tokeniser sees it, for which punctuation is usually a word."""

    @property
    def own(self) -> Tokens:
        return self.tokens[self.scored.start : self.scored.stop]

    def by_word(self, values: np.ndarray) -> np.ndarray:
        """Sums a value of each scored token."""
        return np.bincount(np.array(self.words, dtype=int), values, self.word_count)


def tidy(text: str) -> str:
    """Texts that differ only in their spaces, or in how accents are encoded, get the same tokens."""
    whole = text.encode("utf-8", "replace").decode()  # Half a surrogate pair is no character.
    return " ".join(unicodedata.normalize("NFC", whole).split())


@dataclass
class Tokeniser:
    backend: Any
    """A `tokenizers.Tokenizer`."""
    opening: Tokens
    """The start token, or what a masked model has before a text."""
    closing: Tokens = ()
    """What a masked model has after a text."""
    ends: Tokens = ()
    """Any of these ends a causal model's text."""
    mask: int = -1
    unknown: int | None = None
    _classes: dict[tuple[Any, ...], np.ndarray] = field(default_factory=dict, init=False)

    def __post_init__(self) -> None:
        self.backend.no_truncation()
        self.backend.no_padding()
        self.backend.encode_special_tokens = True  # "[MASK]" in a text is only letters and brackets.

    def text(self, text: Text) -> Encoded:
        context, own = tidy(text.context), tidy(text.text)
        return self.encode(context + " " if context and own else "", own)

    def encode(self, before: str, text: str, after: str = "") -> Encoded:
        """Encodes them as one string. The space before a word belongs to that word."""
        encoding = self.backend.encode(before + text + after, add_special_tokens=False)
        words = text.split()
        word_ends = list(accumulate((len(word) + 1 for word in words), initial=len(before) - 1))[1:]
        offsets, start = encoding.offsets, len(before.rstrip())
        first = sum(begins < start and ends <= len(before) for begins, ends in offsets)
        places = [bisect_right(word_ends, begins) for begins, _ in offsets[first:]]
        places = [place for place in places if place < len(words)]
        scored = range(first, first + len(places))
        return Encoded(tuple(encoding.ids), scored, places, len(words), encoding.word_ids)

    @cached_property
    def pieces(self) -> list[str]:
        """What each token adds to a text, with its leading space. Nothing, for a special token."""
        # Decoders drop the space at the start of a text, so each token is decoded after another.
        anchor = self.encode("", "a").tokens
        skip = len(self.backend.decode(anchor))
        pairs = [(*anchor, token) for token in range(self.backend.get_vocab_size())]
        return [text[skip:] for text in self.backend.decode_batch(pairs)]

    def where(self, test: Callable[[str], object], width: int, also: Tokens = ()) -> np.ndarray:
        """Whether each token's piece passes. A network often has a few more outputs than there are tokens."""
        if (key := (test, width, also)) not in self._classes:
            passes = np.zeros(width, dtype=bool)
            pieces = self.pieces[:width]
            passes[: len(pieces)] = [bool(test(piece)) for piece in pieces]
            passes[list(also)] = True
            self._classes[key] = passes
        return self._classes[key]
