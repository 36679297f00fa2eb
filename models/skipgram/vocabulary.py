"""Which words get vectors, how often each is kept, and how often it is drawn as a negative."""

import numpy as np

from models.skipgram.corpus import Corpus
from models.skipgram.pairs import BOUNDARY, GAP
from models.skipgram.settings import SkipGramSettings
from models.skipgram.tokeniser import END
from stimuli.support.errors import UserError
from stimuli.support.prose import plural


class NothingToLearn(UserError):
    """The corpus is too small for the settings."""


class Vocabulary:
    """A word's rank, 0 for the most frequent, is its row among the vectors."""

    def __init__(self, corpus: Corpus, settings: SkipGramSettings) -> None:
        counts = corpus.counts()
        frequent = np.flatnonzero(counts >= settings.min_count)
        if not len(frequent):
            raise NothingToLearn(
                f"No word occurs {plural(settings.min_count, 'time')}: the corpus has "
                f"{plural(int(counts.sum()), 'word')}, and its commonest occurs "
                f"{plural(int(counts.max()), 'time')}. Lower --min-count, or use more text."
            )
        self.numbers = frequent[np.argsort(-counts[frequent], kind="stable")]
        self.counts = counts[self.numbers]
        self._ranks = np.full(len(counts), GAP, np.int32)
        self._ranks[self.numbers] = np.arange(len(self))
        self._ranks[END] = BOUNDARY
        self._chances = np.ones(len(counts), np.float32)
        if settings.subsample:
            self._chances[self.numbers] = np.sqrt(settings.subsample * self.counts.sum() / self.counts)

    def __len__(self) -> int:
        return len(self.numbers)

    def thinned(self, block: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        """Ranks for the corpus's word numbers, with a GAP for each rare or subsampled word."""
        kept = rng.random(len(block), np.float32) < self._chances.take(block)
        return np.where(kept, self._ranks.take(block), GAP)


class Noise:
    """Draws ranks in proportion to `weights`, each in constant time, by Walker's alias method."""

    def __init__(self, weights: np.ndarray) -> None:
        shares = (weights * (len(weights) / weights.sum())).tolist()
        aliases = list(range(len(shares)))
        short = [rank for rank, share in enumerate(shares) if share < 1]
        ample = [rank for rank, share in enumerate(shares) if share >= 1]
        while short and ample:
            rank, donor = short.pop(), ample[-1]
            aliases[rank] = donor
            shares[donor] -= 1 - shares[rank]
            if shares[donor] < 1:
                short.append(ample.pop())
        self._limits, self._aliases = np.arange(len(shares)) + shares, np.array(aliases, np.intp)

    def draw(self, shape: tuple[int, ...], rng: np.random.Generator) -> np.ndarray:
        points = rng.random(shape) * len(self._limits)
        ranks = points.astype(np.intp)
        return np.where(points < self._limits.take(ranks), ranks, self._aliases.take(ranks))
