"""A tokenised corpus on disk, so that memory depends on the vocabulary and not on the text."""

import hashlib
import json
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from models.skipgram.texts import text_blocks
from models.skipgram.tokeniser import END, Tokeniser
from stimuli.support.errors import UserError
from stimuli.support.files import atomic_folder, write_json

MAX_SENTENCE_WORDS = 10_000
BLOCK_TOKENS = 2**18


@dataclass(frozen=True)
class Corpus:
    folder: Path

    @cached_property
    def facts(self) -> dict[str, Any]:
        """`tokens`, `sentences`, `distinct_words`, `stray_bytes`, and the `sha256` of the tokenised text."""
        return json.loads((self.folder / "facts.json").read_bytes())

    def counts(self) -> np.ndarray:
        """By word number. END has none."""
        return np.load(self.folder / "counts.npy")

    def spell(self, numbers: np.ndarray) -> list[str]:
        wanted = dict.fromkeys(numbers.tolist(), "")
        with (self.folder / "words.txt").open(encoding="utf-8", newline="\n") as file:
            for number, line in enumerate(file):
                if number in wanted:
                    wanted[number] = line[:-1]
        return list(wanted.values())

    def blocks(self, tokens: int = BLOCK_TOKENS) -> Iterator[np.ndarray]:
        """int32 word numbers in whole sentences, each followed by END, about `tokens` at a time."""
        rest = np.empty(0, np.int32)
        with (self.folder / "tokens.i32").open("rb") as file:
            while len(block := np.fromfile(file, "<i4", tokens)):
                block = np.concatenate([rest, block])
                cut = np.flatnonzero(block == END).max(initial=-1) + 1
                if cut:
                    yield block[:cut]
                rest = block[cut:]

    def read(self, start: int, tokens: int) -> np.ndarray:
        """So many word numbers and ENDs from that place on, or as many as there are."""
        return np.fromfile(self.folder / "tokens.i32", "<i4", tokens, offset=4 * start)

    def is_complete(self) -> bool:
        try:
            size = 4 * (self.facts["tokens"] + self.facts["sentences"])
            has_tables = all((self.folder / name).is_file() for name in ("words.txt", "counts.npy"))
            return has_tables and (self.folder / "tokens.i32").stat().st_size == size
        except (OSError, ValueError, KeyError):
            return False

    def sample(self, sentences: int, seed: int, folder: Path) -> "Corpus":
        """So many sentences, drawn without replacement and kept in their order."""
        rng = np.random.default_rng([seed, sentences])

        def chosen() -> Iterator[np.ndarray]:
            wanted, left = sentences, self.facts["sentences"]
            for block in self.blocks():
                lengths = np.diff(np.flatnonzero(block == END), prepend=-1)
                left -= len(lengths)
                taken = rng.hypergeometric(len(lengths), left, wanted)
                wanted -= taken
                yield block[np.repeat(rng.permutation(len(lengths)) < taken, lengths)]

        return self.part(chosen(), folder)

    def part(self, blocks: Iterable[np.ndarray], folder: Path) -> "Corpus":
        """A corpus of these word numbers, which end with END."""
        with atomic_folder(folder) as scratch:
            words = (self.folder / "words.txt").read_bytes()
            _write(scratch, _write_tokens(_tidy_sentences(blocks), scratch), words, stray_bytes=0)
        return Corpus(folder)


def tokenise(source: Path, folder: Path) -> Corpus:
    """Reads a text file or folder once, and keeps the result in `folder`: four bytes a word."""
    tokeniser = Tokeniser()
    with atomic_folder(folder) as scratch:
        written = _write_tokens(_tidy_sentences(map(tokeniser.numbers, text_blocks(source))), scratch)
        if len(tokeniser.words) == 1:
            raise UserError(f"{source}: it holds no words.")
        _write(scratch, written, "\n".join([*tokeniser.words, ""]).encode(), tokeniser.stray_bytes)
    return Corpus(folder)


def _tidy_sentences(blocks: Iterable[np.ndarray]) -> Iterator[np.ndarray]:
    """Without empty sentences, and with overlong ones cut."""
    open_words = 0
    for block in filter(len, blocks):
        places = np.arange(len(block))
        so_far = places - np.maximum.accumulate(np.where(block == END, places, -1 - open_words))
        before = np.concatenate([[open_words], so_far[:-1]])
        open_words = int(so_far[-1])
        kept = (block != END) | (before > 0)
        overlong = (block != END) & (before > 0) & (before % MAX_SENTENCE_WORDS == 0)
        yield np.insert(block[kept], np.flatnonzero(overlong[kept]), END)


def _write_tokens(blocks: Iterable[np.ndarray], folder: Path) -> tuple[np.ndarray, "hashlib._Hash"]:
    counts, checksum = np.zeros(1, np.int64), hashlib.sha256()
    with (folder / "tokens.i32").open("wb") as file:
        for block in blocks:
            if (highest := block.max(initial=0)) >= len(counts):
                counts = np.concatenate([counts, np.zeros(highest + 1, np.int64)])
            np.add.at(counts, block, 1)
            data = block.astype("<i4").tobytes()
            file.write(data)
            checksum.update(data)
    return np.trim_zeros(counts, "b"), checksum


def _write(folder: Path, written: tuple[np.ndarray, "hashlib._Hash"], words: bytes, stray_bytes: int) -> None:
    counts, checksum = written
    checksum.update(words)
    sentences, counts[END] = int(counts[END]), 0
    np.save(folder / "counts.npy", counts)
    (folder / "words.txt").write_bytes(words)
    facts = {
        "tokens": int(counts.sum()),
        "sentences": sentences,
        "distinct_words": int(np.count_nonzero(counts)),
    }
    write_json(folder / "facts.json", {**facts, "stray_bytes": stray_bytes, "sha256": checksum.hexdigest()})
