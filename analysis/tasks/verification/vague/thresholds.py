"""Where the share of "true" crosses one half as the proportion grows: once, twice or not at all."""

import math
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np
import pandas as pd
from scipy.special import expit, ndtr, xlogy

from analysis.stats.estimate import t_margin

CHANGE_PENALTY, DOUBTFUL_PENALTY = 9.0, 3.84
"""The deviance that a crossing must save: more than χ²'s critical value, as its place is one of many."""
PLACES, SCALES, LAPSES = 201, 12, (0.001, 0.04, 0.1)
RESAMPLES, FEWEST_PEOPLE = 1000, 5
MAX_LEVELS = 101
"""More proportions than this are rounded to whole per cent."""
SLOPE = 0.4
"""A curve's slope is where it is within this of one half."""


@dataclass(frozen=True)
class Threshold:
    rising: bool
    """Whether the word is accepted above it."""
    value: float
    low: float = math.nan
    high: float = math.nan


@dataclass(frozen=True)
class _Tally:
    levels: np.ndarray
    """The proportions, in order."""
    true: np.ndarray
    total: np.ndarray
    """Both are [participant, level]."""

    @classmethod
    def of(cls, answers: pd.DataFrame) -> "_Tally":
        places = answers["proportion"].to_numpy(float)
        levels, level = np.unique(
            places.round(2) if len(set(places)) > MAX_LEVELS else places, return_inverse=True
        )
        people, person = np.unique(answers["participant"].to_numpy(str), return_inverse=True)
        true, total = np.zeros((2, len(people), len(levels)))
        np.add.at(true, (person, level), answers["true"].to_numpy(float))
        np.add.at(total, (person, level), 1)
        return cls(levels, true, total)

    def between(self, start: int, stop: int) -> "_Tally":
        answered = self.total[:, start:stop].any(axis=1)
        return _Tally(self.levels[start:stop], *(of[answered, start:stop] for of in (self.true, self.total)))


def people_thresholds(answers: pd.DataFrame, rng: np.random.Generator) -> list[Threshold]:
    """From one word's `participant, proportion, true`, with 95% intervals from resampling people."""
    return _thresholds(_Tally.of(answers), rng)


def model_thresholds(answers: pd.DataFrame) -> list[Threshold]:
    """From one word's `proportion, true`, where `true` may be a probability.

    A model's answers are no sample, so one or two crossings are read off by interpolation, however few the
    answers. Only if it crosses more often is a curve fitted, as for people.
    """
    tally = _Tally.of(answers.assign(participant=""))
    lean = (tally.true / tally.total).ravel() - 0.5
    decided = ~np.isclose(lean, 0)
    crossings = [
        Threshold(bool(after > 0), float(left + (right - left) * before / (before - after)))
        for (left, before), (right, after) in pairwise(zip(tally.levels[decided], lean[decided], strict=True))
        if before * after < 0
    ]
    return crossings if len(crossings) <= 2 else _thresholds(tally, None)


def _thresholds(tally: _Tally, rng: np.random.Generator | None) -> list[Threshold]:
    """Two crossings each get their own curve, on their side of the stretch between them.

    So does one beside a doubtful second, as where *few* is refused of none, which would flatten its curve.
    """
    pooled = tally.true.sum(axis=0), tally.total.sum(axis=0)
    cuts, rising = _changes(*pooled, CHANGE_PENALTY)
    directions = [rising, not rising][: len(cuts)]
    sides = dict.fromkeys(directions, tally)
    if len(cuts) == 1:
        cuts, rising = _changes(*pooled, DOUBTFUL_PENALTY)
    if len(cuts) == 2:
        between = tally.levels[cuts[0] : cuts[1]]
        middle = cuts[0] + int(np.abs(between - (between[0] + between[-1]) / 2).argmin())
        sides = {rising: tally.between(0, middle + 1), not rising: tally.between(middle, len(tally.levels))}
    return [found for up in directions if (found := _crossing(sides[up], up, rng))]


def _changes(true: np.ndarray, total: np.ndarray, penalty: float) -> tuple[tuple[int, ...], bool]:
    """The levels at which the commoner answer changes, and whether the first change is to true.

    Of all ways to cut the range into one, two or three stretches whose commoner answers alternate, it takes
    that with the least binomial deviance plus the `penalty` for each cut.
    """
    # [start, stop] of each stretch.
    yes, count = (sums - sums[:, None] for sums in (np.r_[0, true.cumsum()], np.r_[0, total.cumsum()]))
    share = np.divide(yes, count, out=np.full(yes.shape, 0.5), where=count > 0).clip(0, 1)
    cost = -2 * (xlogy(yes, share) + xlogy(count - yes, 1 - share))
    side = np.sign((share - 0.5).round(9)) * (count > 0)
    one = np.where(side[0] * side[:, -1] < 0, cost[0] + cost[:, -1], np.inf)
    alternate = (side[0, :, None] * side < 0) & (side * side[:, -1] < 0)
    two = np.where(alternate, cost[0, :, None] + cost + cost[:, -1], np.inf)
    _, cuts = min(
        (cost[0, -1], ()),
        (one.min() + penalty, (int(one.argmin()),)),
        (two.min() + 2 * penalty, divmod(int(two.argmin()), len(two))),
    )
    return cuts, bool(cuts) and bool(side[0, cuts[0]] < 0)


def _crossing(tally: _Tally, rising: bool, rng: np.random.Generator | None) -> Threshold | None:
    """The t of P(true) = λ + (1 - 2λ) / (1 + exp(∓(x - t) / s)), by maximum likelihood over a grid.

    The lapse rate λ keeps a few slips far from t from flattening the curve. A grid has a maximum even under
    separation, and refits every resample in one product of matrices. None if t is at the end of the range.
    """
    levels = tally.levels
    places = np.linspace(levels[0], levels[-1], PLACES)
    scales = np.geomspace(np.median(np.diff(levels)) / 10, 1, SCALES)
    curves = expit((levels - places[:, None]) / scales[:, None, None] * (1 if rising else -1))
    likely = np.concatenate([lapse + (1 - 2 * lapse) * curves for lapse in LAPSES], axis=1)
    logs = np.log(np.concatenate([likely, 1 - likely], axis=2)).reshape(-1, 2 * len(levels)).T
    counts = np.hstack([tally.true, tally.total - tally.true])

    scale, _, place = np.unravel_index((counts.sum(axis=0) @ logs).argmax(), (SCALES, len(LAPSES), PLACES))
    if place in (0, PLACES - 1):
        return None
    # With no proportion on its slope, as under separation, the answers only say which two it lies between.
    on_slope = np.abs(curves[scale, place] - 0.5).min() < SLOPE
    gap = () if on_slope else _neighbours(levels, places[place])
    found = Threshold(rising, float(np.mean(gap or places[place])))
    if rng is None or (people := len(counts)) < FEWEST_PEOPLE:
        return found

    drawn = rng.multinomial(people, np.full(people, 1 / people), RESAMPLES)
    bests = ((drawn @ counts) @ logs).argmax(axis=1)
    refits, steps = places[bests % PLACES], bests < PLACES * len(LAPSES)
    # The steepest curve is a step, which could be anywhere between the proportions on either side of it.
    below, above = _neighbours(levels, refits)
    # Plain percentiles are too narrow with few people, by the factor that Student's interval makes up.
    tail = ndtr(-t_margin(math.sqrt(people / (people - 1)), people - 1))
    low = np.quantile(np.where(steps, below, refits), tail, method="lower")
    high = np.quantile(np.where(steps, above, refits), 1 - tail, method="higher")
    return replace(found, low=float(min(low, found.value, *gap)), high=float(max(high, found.value, *gap)))


def _neighbours(levels: np.ndarray, places: np.ndarray) -> tuple[np.ndarray, ...]:
    """The levels next below and next above, or the end of the range."""
    below, above = np.searchsorted(levels, places - 1e-9) - 1, np.searchsorted(levels, places + 1e-9)
    return levels.take(below, mode="clip"), levels.take(above, mode="clip")
