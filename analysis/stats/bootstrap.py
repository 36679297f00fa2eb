"""A bootstrap over items and participants that counts each source of noise once.

An item's mean already holds the noise of its own trials, so resampling items covers that. Recomputing a
statistic on resampled people would add the noise again, and pull every correlation towards zero. So a
resample of people moves the statistic along its gradient, which has no bias, and that movement is scaled
down to what a person's trials have in common: variance = items + people - trials, as in two-way clustering.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import special

from analysis.stats.ceiling import people_and_lists

RESAMPLES = 2000
# Past this many, items or people are resampled in random bundles: the same variance, in bounded memory.
MAX_UNITS = 500
STEP = 1e-20


@dataclass(frozen=True)
class Estimate:
    """With a 95% interval."""

    value: float = math.nan
    low: float = math.nan
    high: float = math.nan

    def __str__(self) -> str:
        if math.isnan(self.value):
            return "–"
        return f"{self.value:z.2f}" + (
            "" if math.isnan(self.low) else f" [{self.low:z.2f}, {self.high:z.2f}]"
        )

    def columns(self, name: str) -> dict[str, float]:
        return {name: self.value, f"{name}_low": self.low, f"{name}_high": self.high}


@dataclass(frozen=True)
class Resampled:
    """A statistic. All of one bootstrap share their resamples, so that sums and differences are paired."""

    value: float
    draws: np.ndarray
    """Its value in each resample of the items."""
    gradient: np.ndarray
    """How it changes with each item's human mean."""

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
        return float(special.stdtrit(self.df, 0.975)) * self.error

    def p(self, value: float) -> float:
        return float(2 * special.stdtr(self.df, -abs(value) / self.error))

    def at_least(self, floor: float, scale: float = 1) -> "StandardError":
        return StandardError(float(np.fmax(self.error * scale, floor)), self.df)


class Bootstrap:
    """Of trials with `participant`, `item`, `correct` and perhaps `list`, within which people are drawn."""

    def __init__(self, trials: pd.DataFrame, rng: np.random.Generator, resamples: int = RESAMPLES) -> None:
        self.item, self.items = pd.factorize(trials["item"], sort=True)
        self.person, self.lists = people_and_lists(trials)
        self.correct = trials["correct"].to_numpy(float)
        self.counts = np.bincount(self.item)
        self.human = self._sums(self.correct) / self.counts
        self._residuals = self._centred(self.correct) / self.counts[self.item]
        self._item_unit, self._item_weights = _resamples(np.zeros(len(self.items), int), resamples, rng)
        unit, self._person_weights = _resamples(self.lists, resamples, rng)
        self._trial_unit = unit[self.person]

    def aligned(self, by_item: pd.Series) -> np.ndarray:
        """In the order of `items`, with NaN for those that have no value."""
        return np.asarray(by_item.reindex(self.items), float)

    def resample(
        self,
        at: np.ndarray,
        terms: Callable[[np.ndarray], list[np.ndarray]],
        statistic: Callable[..., np.ndarray],
    ) -> Resampled:
        """A `statistic` of the means of `terms`, which are computed from the human means of the items `at`.

        Both must be plain arithmetic: they are differentiated by a complex step.
        """
        stepped = np.array(terms(self.human[at] + STEP * 1j))
        values, slopes = stepped.real, stepped.imag / STEP
        means = values.mean(axis=1)
        sums = self._item_draws([np.ones(values.shape[1]), *values], at)
        gradient = np.zeros(len(self.items))
        with np.errstate(all="ignore"):
            partials = statistic(*(means[:, None] + np.eye(len(means)) * STEP * 1j)).imag / STEP
            gradient[at] = partials @ slopes / values.shape[1]
            return Resampled(float(statistic(*means)), statistic(*(sums[1:] / sums[0])), gradient)

    def spread(self, found: Resampled, df: int) -> StandardError:
        """`df` is the items' degrees of freedom."""
        return self._spread(found.draws, found.gradient[self.item] * self._residuals, df)

    def share(self, hits: np.ndarray, chances: np.ndarray) -> Estimate:
        """The ratio of two sums over trials, with an interval on the scale of log-odds."""
        if (total := chances.sum()) <= 0:
            return Estimate()
        share = float(hits.sum() / total)
        by_item = [self._sums(hits), self._sums(chances)]
        items = np.count_nonzero(by_item[1])
        if not 1e-9 < share < 1 - 1e-9 or items < 2:
            return Estimate(share)
        top, bottom = self._item_draws(by_item, slice(None))
        draws = top / np.where(bottom > 0, bottom, np.nan)
        spread = self._spread(draws, self._centred(hits - share * chances) / total, int(items) - 1)
        width = spread.margin / (share * (1 - share))
        low, high = special.expit(special.logit(share) + np.array([-width, width]))
        return Estimate(share, float(low), float(high))

    def _spread(self, draws: np.ndarray, influence: np.ndarray, df: int) -> StandardError:
        """`influence` is how far each trial's own noise moved the statistic."""
        weights = self._person_weights
        shifts = weights @ np.bincount(self._trial_unit, influence, weights.shape[1])
        people, trials = shifts.var(), influence @ influence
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
        units, weights = self._item_unit[at], self._item_weights
        return np.asarray(
            np.array([np.bincount(units, term, weights.shape[1]) for term in terms]) @ weights.T
        )

    def _sums(self, values: np.ndarray) -> np.ndarray:
        return np.bincount(self.item, values)

    def _centred(self, values: np.ndarray) -> np.ndarray:
        """Around each item's mean, with the variance that estimating the mean took away put back."""
        restored = np.sqrt(self.counts / np.maximum(self.counts - 1, 1))
        return np.asarray((values - (self._sums(values) / self.counts)[self.item]) * restored[self.item])


def _resamples(groups: np.ndarray, resamples: int, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """Each member's unit, and how often each resample draws each unit from the units of its group."""
    unit, weights, first = np.empty(len(groups), int), [], 0
    for group in range(groups.max() + 1):
        members = np.flatnonzero(groups == group)
        units = min(len(members), max(2, MAX_UNITS * len(members) // len(groups)))
        unit[members] = first + rng.permutation(len(members)) % units
        drawn = rng.integers(units, size=(resamples, units)) + units * np.arange(resamples)[:, None]
        weights.append(np.bincount(drawn.ravel(), minlength=drawn.size).reshape(drawn.shape))
        first += units
    return unit, np.hstack(weights, dtype=float)
