"""A tokenised corpus as a language model reads it: in passages, of which some are held out."""

import math
from collections.abc import Iterable, Iterator

import numpy as np

from models.lstm.language.settings import PASSAGE, TrainingSettings
from models.lstm_folder import END_TOKEN, UNKNOWN_TOKEN
from models.skipgram.corpus import Corpus
from models.skipgram.tokeniser import END
from stimuli.support.errors import UserError
from stimuli.support.prose import plural

SPECIAL = (END_TOKEN, UNKNOWN_TOKEN)
END_ROW, UNKNOWN_ROW = range(len(SPECIAL))
PADDING = -1
HELD_OUT_EVERY = 20
MOST_HELD_OUT = 200


class TooLittleText(UserError):
    """The corpus is too small for the settings."""


class Passages:
    """Each is read from disk when it is needed, and their order is computed, so no table grows with the text.

    What is held out depends on the corpus alone, and has no part in the vocabulary or the counts.
    """

    def __init__(self, corpus: Corpus, settings: TrainingSettings) -> None:
        self.corpus, self.settings = corpus, settings
        total = math.ceil((corpus.facts["tokens"] + corpus.facts["sentences"]) / PASSAGE)
        if total < HELD_OUT_EVERY:
            raise TooLittleText(
                f"The corpus has {plural(corpus.facts['tokens'], 'word')}, too few to learn from and to hold "
                f"some out. Use at least {HELD_OUT_EVERY * PASSAGE:,}."
            )
        held = min(total // HELD_OUT_EVERY, MOST_HELD_OUT)
        self.held_out = np.arange(held) * total // held
        self.count = total - held
        """Of those that are learned from."""
        self.epoch_rounds = math.ceil(self.count / settings.batch_size)
        """A round is one batch of passages, from their start to their end."""

        counts = corpus.counts()
        counts[END] = corpus.facts["sentences"]
        unseen = self._numbers(self.held_out)[1:]
        np.subtract.at(counts, unseen[unseen != PADDING], 1)
        sentences, counts[END] = counts[END], 0
        frequent = np.flatnonzero(counts >= settings.min_count)
        if not len(frequent):
            raise TooLittleText(
                f"No word occurs {plural(settings.min_count, 'time')} in the text that is learned from. "
                "Lower --min-count, or use more text."
            )
        kept = frequent[np.argsort(-counts[frequent], kind="stable")][: settings.vocabulary]
        self.vocabulary = [*SPECIAL, *corpus.spell(kept)]
        self.words = int(counts.sum())
        self.counts = np.array([sentences, self.words - counts[kept].sum(), *counts[kept]])
        # The further entry is where PADDING, as an index, finds itself.
        self._rows = np.full(len(counts) + 1, UNKNOWN_ROW)
        self._rows[[END, PADDING]] = END_ROW, PADDING
        self._rows[kept] = np.arange(len(SPECIAL), len(self.vocabulary))

    def read(self, passages: Iterable[int]) -> np.ndarray:
        """Rows of the vocabulary, [1 + PASSAGE, passage]. Each passage starts with the token before it."""
        return self._rows[self._numbers(passages)]

    def _numbers(self, passages: Iterable[int]) -> np.ndarray:
        columns = []
        for passage in passages:
            start = int(passage) * PASSAGE
            found = (
                self.corpus.read(start - 1, PASSAGE + 1) if start else [END, *self.corpus.read(0, PASSAGE)]
            )
            columns.append(np.pad(found, (0, PASSAGE + 1 - len(found)), constant_values=PADDING))
        return np.stack(columns, axis=1)

    def of_round(self, number: int) -> np.ndarray:
        """An epoch's rounds have each passage that is not held out once.

        A stride near the golden ratio of their number spreads any stretch of training over the whole corpus.
        """
        (epoch, batch), size = divmod(number, self.epoch_rounds), self.settings.batch_size
        rng, places = (
            np.random.default_rng([self.settings.seed, epoch]),
            range(self.count)[batch * size :][:size],
        )
        first, stride = int(rng.integers(self.count)), int(self.count * rng.uniform(0.6, 0.64))
        while math.gcd(stride, self.count) != 1:
            stride += 1
        ranks = np.array([(first + place * stride) % self.count for place in places])
        learned_before = self.held_out - np.arange(len(self.held_out))
        return ranks + np.searchsorted(learned_before, ranks, side="right")

    def text_until(self, words: int) -> Iterator[np.ndarray]:
        """What training has learned from at the first step that brings it to so many words.

        It comes as the corpus's word numbers, with an END after each passage.
        """
        bptt = self.settings.bptt
        for number in range(self.settings.epochs * self.epoch_rounds):
            text = self._numbers(self.of_round(number))[1:].clip(END)
            seen = np.count_nonzero(text, axis=1).cumsum()
            steps = np.searchsorted(seen, words) // bptt + 1
            yield np.pad(text[: steps * bptt], ((0, 1), (0, 0)), constant_values=END).T.ravel()
            if (words := words - int(seen[-1])) <= 0:
                return

    def baseline(self) -> dict[str, float]:
        """Of the held-out text: its size, its share of unknown words, and add-one unigrams' perplexity."""
        tokens = self.read(self.held_out)[1:]
        tokens = tokens[tokens != PADDING]
        shares = (self.counts + 1) / (self.counts + 1).sum()
        words = int(np.count_nonzero(tokens != END_ROW))
        return {
            "held_out_words": words,
            "unknown_share": float(np.count_nonzero(tokens == UNKNOWN_ROW) / words),
            "unigram_perplexity": math.exp(-np.log(shares[tokens]).mean()),
        }
