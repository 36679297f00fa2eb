"""Correlations with people's item means, their ceiling, and the difference between two of them."""

import math
from dataclasses import dataclass, field
from itertools import combinations

import numpy as np
import pandas as pd
from scipy import linalg, sparse

from analysis.stats.bootstrap import Bootstrap, Estimate, Resampled
from analysis.stats.ceiling import SPLITS, Ceiling, noise_ceiling
from analysis.stats.correlation import MIN_POINTS, Correlation

FLAT = 1e-9
ALMOST_ONE = 1 - 1e-9


@dataclass(frozen=True)
class Difference:
    n: int
    first: float = math.nan
    second: float = math.nan
    difference: Estimate = field(default_factory=Estimate)
    p: float = math.nan
    undefined: str = ""


class HumanItemMeans:
    """People's item means, to hold predictors against. A predictor is NaN on the items it does not cover."""

    def __init__(self, trials: pd.DataFrame, seed: int, splits: int = SPLITS) -> None:
        self.bootstrap = drawn = Bootstrap(trials, np.random.default_rng(seed))
        self.everywhere = np.ones(len(drawn.items), bool)
        self._seed, self._splits = seed, splits
        self._trials = pd.DataFrame(
            {
                "participant": drawn.person,
                "list": drawn.lists[drawn.person],
                "item": drawn.item,
                "correct": drawn.correct,
            }
            | ({"vote": trials["vote"].to_numpy()} if "vote" in trials else {})
        )
        self._ceilings: dict[bytes, Ceiling] = {}

    def correlation(
        self, predictor: np.ndarray, explained: np.ndarray | float = 0, spent: int = 0
    ) -> Correlation:
        """Pearson's r. For a partial one, what controls `explained` of people, and the df they `spent`."""
        at = ~np.isnan(predictor)
        n = int(at.sum())
        if why := self._undefined(predictor, explained, spent):
            return Correlation(n, undefined=why)
        z = self._fisher(predictor, explained)
        r = math.tanh(z.value)
        if abs(r) >= ALMOST_ONE - FLAT:
            return Correlation(n, r, r, r, 0.0)
        # Where a model gets very few items right, the bootstrap sees too little; Fisher's error is a floor.
        df = n - 2 - spent
        spread = self.bootstrap.spread(z, df).at_least((df - 1) ** -0.5, scale=math.sqrt(n / df))
        low, high = (math.tanh(z.value + side * spread.margin) for side in (-1, 1))
        return Correlation(n, r, low, high, spread.p(z.value))

    def difference(self, first: np.ndarray, second: np.ndarray) -> Difference:
        """Between two predictors' correlations on the items that both cover, in the same resamples."""
        at = ~np.isnan(first + second)
        n = int(at.sum())
        pair = [np.where(at, side, np.nan) for side in (first, second)]
        if why := self._undefined(pair[0]) or self._undefined(pair[1]):
            return Difference(n, undefined=f"on the shared items, {why}")
        one, other = (self._fisher(side) for side in pair)
        r1, r2 = math.tanh(one.value), math.tanh(other.value)
        between = float(np.corrcoef(first[at], second[at])[0, 1])
        if between > ALMOST_ONE:
            return Difference(n, r1, r2, Estimate(0, 0, 0), 1.0)
        gap = one - other
        floor = steiger_error(r1, r2, between, n)
        spread = self.bootstrap.spread(gap, n - 3).at_least(floor, scale=math.sqrt(n / (n - 2)))
        middle = (one.value + other.value) / 2
        ends = [gap.value + side * spread.margin for side in (-1, 1)]
        low, high = (math.tanh(middle + end / 2) - math.tanh(middle - end / 2) for end in ends)
        return Difference(n, r1, r2, Estimate(r1 - r2, low, high), spread.p(gap.value))

    def split_half(self, at: np.ndarray) -> Ceiling:
        if (key := at.tobytes()) not in self._ceilings:
            trials = self._trials[at[self.bootstrap.item]]
            self._ceilings[key] = noise_ceiling(trials, np.random.default_rng(self._seed), self._splits)
        return self._ceilings[key]

    def ceiling(self, at: np.ndarray) -> Estimate:
        found = self.split_half(at)
        if found.undefined or found.reliability > ALMOST_ONE:
            return Estimate(found.ceiling)
        width = self.bootstrap.spread(self._log_noise(at), int(at.sum()) - 1).margin
        with np.errstate(over="ignore"):
            low, high = np.sqrt(np.maximum(0, 1 - (1 - found.reliability) * np.exp([width, -width])))
        return Estimate(found.ceiling, float(low), float(high))

    def share_of_ceiling(self, predictor: np.ndarray) -> Estimate:
        """r over the ceiling: the correlation with noiseless people. None if the ceiling might be zero."""
        at = ~np.isnan(predictor)
        ceiling = self.ceiling(at)
        if self._undefined(predictor) or not ceiling.low > 0:
            return Estimate()
        z, top, n = self._fisher(predictor), ceiling.value, int(at.sum())
        r = math.tanh(z.value)
        slope = (1 - r * r) / top
        change = z * slope - self._log_noise(at) * (-r * (1 - top**2) / (2 * top**3))
        width = self.bootstrap.spread(change, n - 2).at_least(slope / math.sqrt(n - 3)).margin
        return Estimate(r / top, r / top - width, r / top + width)

    def _undefined(self, predictor: np.ndarray, explained: np.ndarray | float = 0, spent: int = 0) -> str:
        at = ~np.isnan(predictor)
        beyond = " beyond the controls" if spent else ""
        if at.sum() < MIN_POINTS + spent:
            return "there are too few items" + (" for so many controls" if spent else "")
        if np.ptp(predictor[at]) < FLAT:
            return f"the model's score does not vary{beyond}"
        if np.ptp(self.bootstrap.human[at] - explained) < FLAT:
            return f"people's score does not vary{beyond}"
        return ""

    def _fisher(self, predictor: np.ndarray, explained: np.ndarray | float = 0) -> Resampled:
        at = ~np.isnan(predictor)
        x = (predictor[at] - predictor[at].mean()) / predictor[at].std()

        def terms(human: np.ndarray) -> list[np.ndarray]:
            y = human - explained
            return [x, y, x * x, y * y, x * y]

        return self.bootstrap.resample(at, terms, _fisher_z)

    def _log_noise(self, at: np.ndarray) -> Resampled:
        """The log of 1 - reliability, in the closed form that the mean over all splits approaches."""
        at = at & (self.bootstrap.counts > 1)
        others = self.bootstrap.counts[at] - 1
        return self.bootstrap.resample(
            at,
            lambda human: [human, human * human, human * (1 - human) / others],
            lambda mean, square, noise: np.log(noise / (square - mean * mean)),
        )


def _fisher_z(x: np.ndarray, y: np.ndarray, xx: np.ndarray, yy: np.ndarray, xy: np.ndarray) -> np.ndarray:
    spread = (xx - x * x) * (yy - y * y)
    r = (xy - x * y) / np.sqrt(np.where(spread.real > 1e-14, spread, np.nan))
    return np.asarray(np.arctanh(r * (1 - 1e-12)))  # Finite even where r is 1.


def steiger_error(r1: float, r2: float, between: float, n: int) -> float:
    """Of the difference between the z of two correlations that share a variable (Steiger, 1980, eq. 14)."""
    square = min(((r1 + r2) / 2) ** 2, ALMOST_ONE)
    covariance = (between * (1 - 2 * square) - square * (1 - 2 * square - between**2) / 2) / (1 - square) ** 2
    return math.sqrt(max(2 - 2 * covariance, FLAT) / (n - 3))


def holm(p: pd.Series) -> pd.Series:
    """Corrected for the tests that could be made."""
    ranked = p.dropna().sort_values()
    return (ranked * np.arange(len(ranked), 0, -1)).cummax().clip(upper=1).reindex(p.index)


def partial_correlation(
    means: HumanItemMeans, predictor: np.ndarray, design: sparse.csr_array
) -> tuple[Correlation, float]:
    """The partial correlation, and the share of people's variance that the controls explain alone."""
    at = ~np.isnan(predictor)
    if at.sum() < MIN_POINTS:
        return means.correlation(predictor), np.nan
    rows, human = design[at], means.bootstrap.human[at]
    inverse, rank = linalg.pinvh((rows.T @ rows).toarray(), rtol=1e-11, return_rank=True)
    fitted, explained = (rows @ (inverse @ (rows.T @ np.column_stack([predictor[at], human])))).T
    left = predictor.copy()
    left[at] -= fitted
    found = means.correlation(left, explained, rank - 1)
    return found, np.nan if found.undefined else float(explained.var() / human.var())


ALPHA = 0.05
Scores = dict[tuple[str, str], np.ndarray]
"""For each model and method, its score on each of a means's items."""


def correlation_columns(found: Correlation, name: str) -> dict[str, float]:
    return Estimate(found.r, found.low, found.high).columns(name)


def ranking(means: HumanItemMeans, scores: Scores) -> pd.DataFrame:
    """Best first; those without a correlation come last, and have no rank."""
    rows = []
    for (model, method), score in scores.items():
        found, at = means.correlation(score), ~np.isnan(score)
        rows.append(
            {
                "model": model,
                "method": method,
                "items": found.n,
                **correlation_columns(found, "r"),
                "p": found.p,
                **means.ceiling(at).columns("ceiling"),
                **means.share_of_ceiling(score).columns("share"),
                "undefined": found.undefined,
            }
        )
    table = pd.DataFrame(rows)
    table.insert(0, "rank", table["r"].round(9).rank(method="min", ascending=False).astype("Int64"))
    table.insert(list(table).index("p") + 1, "p_holm", holm(table["p"]))
    return table.sort_values("rank", kind="stable", ignore_index=True)


def differences(means: HumanItemMeans, scores: Scores, ranked: pd.DataFrame) -> pd.DataFrame:
    """Each pair of ranked models, the higher first."""
    ranked = ranked[ranked["r"].notna()]
    rows = []
    for first, second in combinations(zip(ranked["model"], ranked["method"], strict=True), 2):
        found = means.difference(scores[first], scores[second])
        rows.append(
            {
                "first": ", ".join(first),
                "second": ", ".join(second),
                "shared_items": found.n,
                "r_first": found.first,
                "r_second": found.second,
                **found.difference.columns("difference"),
                "p": found.p,
                "undefined": found.undefined,
            }
        )
    table = pd.DataFrame(rows)
    return table.assign(p_holm=holm(table["p"])) if rows else table


def labels(table: pd.DataFrame) -> pd.Series:
    return table["model"] + ", " + table["method"]


def wins(pairs: pd.DataFrame) -> set[tuple[str, str]]:
    """The winner and the loser of each reliable difference. On shared items the lower-ranked may win."""
    return {
        (row.first, row.second) if row.difference > 0 else (row.second, row.first)
        for row in pairs.itertuples()
        if row.p_holm < ALPHA
    }
