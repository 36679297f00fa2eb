"""Scoring with a word-level LSTM, which knows a word whole or not at all."""

import math
from collections.abc import Iterator, Sequence
from functools import cached_property
from importlib.metadata import version
from typing import Any, NamedTuple

import numpy as np
import regex
import torch
from torch import Tensor, nn
from torch.nn import functional

from models.loading import accelerator
from models.lstm_folder import DECODER, DECODER_BIAS, ENCODER, END_TOKEN, UNKNOWN_TOKEN, StoredLSTM
from models.skipgram.tokeniser import WORD, ends_sentence, respelt
from models.surprisal.base import AskedGap, GapScore, Numbered, Scorer, TextScore
from stimuli.texts import Text

PASS_TOKENS = 4096
PASS_LOGITS = 2**22
WORD_OR_MARK = regex.compile(rf"{WORD.pattern}|\.{{2,}}|-{{2,}}|\S")
CLITICS = (regex.compile(r"(.+)(n't)"), regex.compile(r"(.+)('\p{L}+)"))
NOT_SCORED = -1


class Reading(NamedTuple):
    tokens: list[int]
    """From the first <eos> on."""
    owners: list[int]
    """For each token, the place of the word that pays for it, or NOT_SCORED."""
    unknown: list[int]
    """The places of the words that are not all known."""


class Speller:
    """Turns text into tokens: by the corpus's rules if yoked trained the model, or else by its vocabulary."""

    def __init__(self, lstm: StoredLSTM) -> None:
        self.rows = {lstm.vocabulary[row]: row for row in reversed(lstm.word_rows)}
        self.end = lstm.vocabulary.index(END_TOKEN)
        self.unknown = [row for row, word in enumerate(lstm.vocabulary) if word == UNKNOWN_TOKEN][:1]
        self.foreign, self.punctuated = not lstm.config, "." in self.rows
        # The Penn Treebank's is in lower case, but for N, which stands for any number.
        self.cased = self.foreign and any(word != word.lower() and word != "N" for word in self.rows)
        self.lacking: set[str] = set()
        """The unknown words that it has met."""

    def pieces(self, chunk: str) -> list[str]:
        """Of what stands between two spaces."""
        chunk = respelt(chunk if self.cased else chunk.lower())
        if not self.foreign:
            return WORD.findall(chunk)
        if chunk in self.rows and not ends_sentence(chunk.lower()):
            return [chunk]
        found = (WORD_OR_MARK if self.punctuated else WORD).findall(chunk)
        return [part for piece in found for part in self._without_clitic(piece)]

    def _without_clitic(self, word: str) -> Sequence[str]:
        matches = () if word in self.rows else (pattern.fullmatch(word) for pattern in CLITICS)
        splits = (match.groups() for match in matches if match)
        return next((parts for parts in splits if all(part in self.rows for part in parts)), [word])

    def reading(self, text: Text) -> Reading:
        """Without punctuation, the <eos> that ends a sentence is all that the model sees of its full stop.

        Then the word pays for it, as it would for the stop.
        """
        found = Reading([self.end], [NOT_SCORED], [])
        for place, chunk in [
            *((NOT_SCORED, one) for one in text.context.split()),
            *enumerate(text.text.split()),
        ]:
            for piece in self.pieces(chunk):
                if piece not in self.rows:
                    self.lacking.add(piece)
                    found.unknown.extend([place] * (place != NOT_SCORED))
                for token in [self.rows[piece]] if piece in self.rows else self.unknown:
                    found.tokens.append(token)
                    found.owners.append(place)
            if ends_sentence(chunk.lower()) and found.tokens[-1] != self.end:
                found.tokens.append(self.end)
                found.owners.append(NOT_SCORED if self.punctuated else place)
        return found

    def spellings(self, completion: str) -> set[tuple[int, ...]]:
        """In lower case and capitalised, as far as they are known."""
        forms = {completion, completion[:1].upper() + completion[1:]}
        split = [[piece for chunk in form.split() for piece in self.pieces(chunk)] for form in forms]
        known = [pieces for pieces in split if pieces and all(piece in self.rows for piece in pieces)]
        if not known:
            self.lacking.add(completion)
        return {tuple(self.rows[piece] for piece in pieces) for pieces in known}


class LSTMScorer(Scorer):
    masked = False

    def __init__(self, lstm: StoredLSTM, on_cpu: bool) -> None:
        self.device, self.speller = accelerator(on_cpu) or torch.device("cpu"), Speller(lstm)
        self.weights = {name: weight.to(self.device) for name, weight in lstm.weights.items()}
        self.rnn = nn.LSTM(lstm.weights[ENCODER].shape[1], lstm.weights[DECODER].shape[1], lstm.layers)
        self.rnn.load_state_dict({name: lstm.weights[f"rnn.{name}"] for name in self.rnn.state_dict()})
        self.rnn.to(self.device).requires_grad_(False)
        self.facts: dict[str, Any] = {
            **lstm.facts,
            "architecture": "LSTM",
            "masked": False,
            "device": self.device.type,
            "gpu": self.device.type != "cpu",
            "precision": "float32",
            "versions": {"torch": version("torch")},
        }

    @property
    def unknown_words(self) -> list[str]:
        return sorted(self.speller.lacking)

    def score_texts(self, texts: Sequence[Text]) -> Numbered[TextScore]:
        readings = [self.speller.reading(text) for text in texts]
        for number, values in self._scored(readings):
            covered = len(values) and not readings[number].unknown
            yield number, TextScore(float(values.sum()) if covered else math.nan, len(values))

    def score_words(self, texts: Sequence[Text], corrected: bool) -> Numbered[list[float]]:
        """A token is a whole word, so there is nothing to correct."""
        readings = [self.speller.reading(text) for text in texts]
        for number, values in self._scored(readings):
            words = len(texts[number].text.split())
            owners = np.array([owner for owner in readings[number].owners if owner != NOT_SCORED], int)
            bits = -np.bincount(owners, values, words) / math.log(2)
            bits[np.bincount(owners, minlength=words) == 0] = math.nan
            bits[readings[number].unknown] = math.nan
            yield number, bits.tolist()

    def score_gaps(self, gaps: Sequence[AskedGap]) -> Numbered[GapScore]:
        stems = [self.speller.reading(Text("", gap.before)).tokens for gap, _ in gaps]
        words, rows, word_of = self._words
        for number, outputs in self._outputs(stems):
            stem, following = stems[number], self._distributions(outputs[-1]).cpu().numpy().astype(float)
            spellings = [self.speller.spellings(candidate) for candidate in gaps[number][1]]
            values = {own: following[own[0]] for found in spellings for own in found}
            phrases = [own for own in values if len(own) > 1]
            filled = [
                Reading([*stem, *own], [NOT_SCORED] * len(stem) + [0] * len(own), []) for own in phrases
            ]
            values |= {phrases[place]: steps.sum() for place, steps in self._scored(filled)}
            totals = [
                float(np.logaddexp.reduce([-math.inf, *map(values.__getitem__, own)])) for own in spellings
            ]
            shares = np.bincount(word_of, np.exp(following[rows]))
            yield number, GapScore(totals, str(words[shares.argmax()]), math.log(shares.max()))

    @cached_property
    def _words(self) -> tuple[np.ndarray, list[int], np.ndarray]:
        """What can fill a gap, the rows that spell any of it, and which each of those spells."""
        rows = {word: row for word, row in self.speller.rows.items() if WORD.fullmatch(word)}
        plain = np.array(
            [word[0].lower() + word[1:] if word[1:] == word[1:].lower() else word for word in rows]
        )
        words, word_of = np.unique(plain, return_inverse=True)
        return words, list(rows.values()), word_of

    def _scored(self, readings: Sequence[Reading]) -> Numbered[np.ndarray]:
        """The log probability of each token that a word pays for."""
        at_once = max(PASS_LOGITS // len(self.weights[DECODER]), 1)
        for number, outputs in self._outputs([reading.tokens for reading in readings]):
            tokens, owners = (
                torch.tensor(own[1:], dtype=torch.int64, device=self.device) for own in readings[number][:2]
            )
            scored = owners != NOT_SCORED
            parts = zip(outputs[:-1][scored].split(at_once), tokens[scored].split(at_once), strict=True)
            values = [self._distributions(part).gather(1, own[:, None])[:, 0] for part, own in parts]
            yield number, torch.cat(values).cpu().numpy().astype(float)

    def _distributions(self, outputs: Tensor) -> Tensor:
        return functional.linear(outputs, self.weights[DECODER], self.weights[DECODER_BIAS]).log_softmax(-1)

    def _outputs(self, sequences: Sequence[list[int]]) -> Numbered[Tensor]:
        """The last layer's, after each token."""
        for batch in _batches(sequences):
            tokens = nn.utils.rnn.pad_sequence([torch.tensor(sequences[number]) for number in batch])
            parts, state = [], None
            for part in tokens.to(self.device).split(PASS_TOKENS):
                outputs, state = self.rnn(functional.embedding(part, self.weights[ENCODER]), state)
                parts.append(outputs)
            for number, outputs in zip(batch, torch.cat(parts).unbind(1), strict=True):
                yield number, outputs[: len(sequences[number])]


def _batches(sequences: Sequence[list[int]]) -> Iterator[list[int]]:
    """Of like length, the longest first."""
    order, first = sorted(range(len(sequences)), key=lambda number: -len(sequences[number])), 0
    while first < len(order):
        count = max(PASS_TOKENS // len(sequences[order[first]]), 1)
        yield order[first : first + count]
        first += count
