"""A bootstrap over items and participants that counts each source of noise once.

An item's mean already holds the noise of its own trials, so resampling items covers that. Recomputing a
statistic on resampled people would add the noise again, and pull every correlation towards zero. So a
resample of people moves the statistic along its gradient, which has no bias, and that movement is scaled
down to what a person's trials have in common: variance = items + people - trials, as in two-way clustering
(Cameron, Gelbach & Miller, 2011).
"""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import special

from analysis.stats.ceiling import people_and_lists
from analysis.stats.estimate import Estimate, t_margin, t_p

RESAMPLES = 2000
# Past this many, items or people are resampled in random bundles: the same variance, in bounded memory.
MAX_BUNDLES = 500
STEP = 1e-20


@dataclass(frozen=True)
class Resampled:
    """A statistic. All of one bootstrap share their resamples, so that sums and differences are paired."""

    value: float
    draws: np.ndarray
    """Its value in each resample of the items."""
    gradient: np.ndarray
    """How it changes with each unit's human mean."""

    def __mul__(self, factor: float) -> "Resampled":
        return Resampled(self.value * factor, self.draws * factor, self.gradient * factor)

    def __sub__(self, other: "Resampled") -> "Resampled":
        with np.errstate(invalid="ignore"):
            return Resampled(
                self.value - other.value, self.draws - other.draws, self.gradient - other.gradient
            )


@dataclass(frozen=True)
class StandardError:
    error: float
    df: float

    @property
    def margin(self) -> float:
        """Half the width of a 95% interval."""
        return t_margin(self.error, self.df)

    def p(self, value: float) -> float:
        return float(t_p(value / self.error, self.df))

    def at_least(self, floor: float, scale: float = 1) -> "StandardError":
        return StandardError(float(np.fmax(self.error * scale, floor)), self.df)


class Bootstrap:
    """Of observations, perhaps with a `list` within which people are drawn. An item's units stay together."""

    def __init__(self, observed: pd.DataFrame, rng: np.random.Generator, resamples: int = RESAMPLES) -> None:
        self.unit, self.units = pd.factorize(observed["unit"], sort=True)
        self.person, self.lists = people_and_lists(observed)
        self.values = observed["value"].to_numpy(float)
        self.counts = np.bincount(self.unit)
        self.human = self._sums(self.values) / self.counts
        self._residuals = self._centred(self.values) / self.counts[self.unit]
        item, items = pd.factorize(observed["item"], sort=True)
        self._trial = pd.factorize(self.person * len(items) + item)[0]
        self._item_df = max(len(items) - 1, 1)
        bundle, self._item_weights = _resamples(np.zeros(len(items), int), resamples, rng)
        self._unit_bundle = bundle[item[np.unique(self.unit, return_index=True)[1]]]
        bundle, self._person_weights = _resamples(self.lists, resamples, rng)
        self._person_bundle = bundle[self.person]

    @property
    def noise(self) -> np.ndarray:
        """The variance of each unit's mean: s² / n."""
        return self._sums(self._residuals**2)

    def aligned(self, by_unit: pd.Series) -> np.ndarray:
        """In the order of `units`, with NaN for those that have no value."""
        return np.asarray(by_unit.reindex(self.units), float)

    def resample(
        self,
        at: np.ndarray,
        terms: Callable[[np.ndarray], list[np.ndarray]],
        statistic: Callable[..., np.ndarray],
    ) -> Resampled:
        """A `statistic` of the means of `terms`, which are computed from the human means of the units `at`.

        Both must be plain arithmetic: they are differentiated by a complex step.
        """
        stepped = np.array(terms(self.human[at] + STEP * 1j))
        values, slopes = stepped.real, stepped.imag / STEP
        means = values.mean(axis=1)
        sums = self._item_draws([np.ones(values.shape[1]), *values], at)
        gradient = np.zeros(len(self.units))
        with np.errstate(all="ignore"):
            partials = statistic(*(means[:, None] + np.eye(len(means)) * STEP * 1j)).imag / STEP
            gradient[at] = partials @ slopes / values.shape[1]
            return Resampled(float(statistic(*means)), statistic(*(sums[1:] / sums[0])), gradient)

    def spread(self, found: Resampled, df: int) -> StandardError:
        """`df` is the units' degrees of freedom."""
        return self._spread(found.draws, found.gradient[self.unit] * self._residuals, df)

    def share(self, hits: np.ndarray, chances: np.ndarray) -> Estimate:
        """The ratio of two sums over trials, with an interval in log-odds. It has none at 0 or 1."""
        if (total := chances.sum()) <= 0:
            return Estimate()
        share = float(hits.sum() / total)
        by_unit = [self._sums(hits), self._sums(chances)]
        items = np.count_nonzero(by_unit[1])
        if not 1e-9 < share < 1 - 1e-9 or items < 2:
            return Estimate(share)
        top, bottom = self._item_draws(by_unit, slice(None))
        draws = top / np.where(bottom > 0, bottom, np.nan)
        spread = self._spread(draws, self._centred(hits - share * chances) / total, int(items) - 1)
        width = spread.margin / (share * (1 - share))
        low, high = special.expit(special.logit(share) + np.array([-width, width]))
        return Estimate(share, float(low), float(high))

    def _spread(self, draws: np.ndarray, influence: np.ndarray, df: int) -> StandardError:
        """`influence` is how far each observation's own noise moved the statistic."""
        weights = self._person_weights
        shifts = weights @ np.bincount(self._person_bundle, influence, weights.shape[1])
        by_trial, df = np.bincount(self._trial, influence), min(df, self._item_df)
        people, trials = shifts.var(), by_trial @ by_trial
        if people > trials:
            draws = draws + shifts * math.sqrt(1 - trials / people)
        draws = draws[np.isfinite(draws)]  # A model's score may not vary in a resample.
        if len(draws) < 2:
            return StandardError(math.nan, df)
        total = float(draws.var())
        if people <= trials or total == 0:
            return StandardError(math.sqrt(total), df)
        # Satterthwaite's: a variance that rests on a few people is itself uncertain.
        part, people_df = min(people / total, 1), max(len(self.lists) - self.lists.max() - 1, 1)
        return StandardError(math.sqrt(total), min(df, 1 / (part**2 / people_df + (1 - part) ** 2 / df)))

    def _item_draws(self, terms: list[np.ndarray], at: np.ndarray | slice) -> np.ndarray:
        bundles, weights = self._unit_bundle[at], self._item_weights
        return np.asarray(
            np.array([np.bincount(bundles, term, weights.shape[1]) for term in terms]) @ weights.T
        )

    def _sums(self, values: np.ndarray) -> np.ndarray:
        return np.bincount(self.unit, values)

    def _centred(self, values: np.ndarray) -> np.ndarray:
        """Around each unit's mean, with the variance that estimating the mean took away put back."""
        restored = np.sqrt(self.counts / np.maximum(self.counts - 1, 1))
        return np.asarray((values - (self._sums(values) / self.counts)[self.unit]) * restored[self.unit])


def _resamples(groups: np.ndarray, resamples: int, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """Each member's bundle, and how often each resample draws each bundle from those of its group."""
    bundle, weights, first = np.empty(len(groups), int), [], 0
    for group in range(groups.max() + 1):
        members = np.flatnonzero(groups == group)
        bundles = min(len(members), max(2, MAX_BUNDLES * len(members) // len(groups)))
        bundle[members] = first + rng.permutation(len(members)) % bundles
        drawn = rng.integers(bundles, size=(resamples, bundles)) + bundles * np.arange(resamples)[:, None]
        weights.append(np.bincount(drawn.ravel(), minlength=drawn.size).reshape(drawn.shape))
        first += bundles
    return bundle, np.hstack(weights, dtype=float)
