"""Correlations with people's item means: plain and partial, their ceiling, and the ranking of models."""

import math
from itertools import combinations

import numpy as np
import pandas as pd
from scipy import linalg, sparse

from analysis.stats.bootstrap import Bootstrap, Resampled
from analysis.stats.ceiling import SPLITS, Ceiling, noise_ceiling
from analysis.stats.correlation import FLAT, MIN_POINTS, pearson, r_from_moments, why_constant
from analysis.stats.estimate import ALPHA, Estimate, holm

ALMOST_ONE = 1 - 1e-9


class HumanItemMeans:
    """People's mean on each unit, to hold predictors against. A predictor is NaN where it has no value."""

    def __init__(self, observed: pd.DataFrame, seed: int, binary: bool = True, splits: int = SPLITS) -> None:
        self.bootstrap = drawn = Bootstrap(observed, np.random.default_rng(seed))
        self.everywhere = np.ones(len(drawn.units), bool)
        self._seed, self._splits, self._binary = seed, splits, binary
        numbered = {"participant": drawn.person, "list": drawn.lists[drawn.person], "unit": drawn.unit}
        self._observed = observed.filter(["value", "vote"]).assign(**numbered)
        self._ceilings: dict[bytes, Ceiling] = {}

    def correlation(
        self, predictor: np.ndarray, explained: np.ndarray | float = 0, spent: int = 0
    ) -> Estimate:
        """Pearson's r, with a t interval and test of atanh r whose standard error is the bootstrap's.

        For a partial r, give what the controls `explained` of people, and the df that they `spent`.
        Undefined with under four units beyond those, or if either side does not vary.
        """
        at = ~np.isnan(predictor)
        n = int(at.sum())
        if why := self._undefined(predictor, explained, spent):
            return Estimate(n=n, undefined=why)
        z = self._fisher(predictor, explained)
        r = math.tanh(z.value)
        if abs(r) >= ALMOST_ONE - FLAT:
            return Estimate(r, r, r, 0.0, n)
        # Where a model gets very few items right, the bootstrap sees too little; Fisher's error is a floor.
        df = n - 2 - spent
        spread = self.bootstrap.spread(z, df).at_least((df - 1) ** -0.5, scale=math.sqrt(n / df))
        low, high = (math.tanh(z.value + side * spread.margin) for side in (-1, 1))
        return Estimate(r, low, high, spread.p(z.value), n)

    def difference(self, first: np.ndarray, second: np.ndarray) -> tuple[float, float, Estimate]:
        """Two predictors' r on the units that both cover, and the first minus the second.

        The test is of the difference in atanh r over the same resamples, with Steiger's error as a floor.
        Undefined where either correlation is.
        """
        at = ~np.isnan(first + second)
        n = int(at.sum())
        pair = [np.where(at, side, np.nan) for side in (first, second)]
        if why := self._undefined(pair[0]) or self._undefined(pair[1]):
            return math.nan, math.nan, Estimate(n=n, undefined=f"on the shared items, {why}")
        one, other = (self._fisher(side) for side in pair)
        r1, r2 = math.tanh(one.value), math.tanh(other.value)
        between = float(pearson(first, second))
        if between > ALMOST_ONE:
            return r1, r2, Estimate(0, 0, 0, 1.0, n)
        gap = one - other
        floor = steiger_error(r1, r2, between, n)
        spread = self.bootstrap.spread(gap, n - 3).at_least(floor, scale=math.sqrt(n / (n - 2)))
        middle = (one.value + other.value) / 2
        ends = [gap.value + side * spread.margin for side in (-1, 1)]
        low, high = (math.tanh(middle + end / 2) - math.tanh(middle - end / 2) for end in ends)
        return r1, r2, Estimate(r1 - r2, low, high, spread.p(gap.value), n)

    def split_half(self, at: np.ndarray) -> Ceiling:
        if (key := at.tobytes()) not in self._ceilings:
            trials = self._observed[at[self.bootstrap.unit]]
            self._ceilings[key] = noise_ceiling(trials, np.random.default_rng(self._seed), self._splits)
        return self._ceilings[key]

    def ceiling(self, at: np.ndarray) -> Estimate:
        """`noise_ceiling` on the units `at`, with a bootstrap interval of log(1 - reliability)."""
        found = self.split_half(at)
        if found.undefined or found.reliability > ALMOST_ONE:
            return Estimate(found.ceiling)
        width = self.bootstrap.spread(self._log_noise(at), int(at.sum()) - 1).margin
        with np.errstate(over="ignore"):
            low, high = np.sqrt(np.maximum(0, 1 - (1 - found.reliability) * np.exp([width, -width])))
        return Estimate(found.ceiling, float(low), float(high))

    def share_of_ceiling(self, predictor: np.ndarray) -> Estimate:
        """r / ceiling, the correlation with noiseless people (Spearman, 1904), with a delta-method interval.

        Undefined where r is, or where the ceiling's interval reaches zero.
        """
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
        why = why_constant(predictor[at], self.bootstrap.human[at] - explained)
        return why and why + beyond

    def _fisher(self, predictor: np.ndarray, explained: np.ndarray | float = 0) -> Resampled:
        at = ~np.isnan(predictor)
        x = (predictor[at] - predictor[at].mean()) / predictor[at].std()
        rest = self.bootstrap.human[at] - explained

        def terms(human: np.ndarray) -> list[np.ndarray]:
            y = (human - explained - rest.mean()) / rest.std()  # Whatever the measure's scale.
            return [x, y, x * x, y * y, x * y]

        return self.bootstrap.resample(at, terms, _fisher_z)

    def _log_noise(self, at: np.ndarray) -> Resampled:
        """The log of 1 - reliability, in the closed form that the mean over all splits approaches."""
        at = at & (self.bootstrap.counts > 1)
        others, within = self.bootstrap.counts[at] - 1, self.bootstrap.noise[at]
        # A proportion's noise follows from the proportion. A number's has to be measured.
        return self.bootstrap.resample(
            at,
            lambda human: [human, human * human, human * (1 - human) / others if self._binary else within],
            lambda mean, square, noise: np.log(noise / (square - mean * mean)),
        )


def _fisher_z(*moments: np.ndarray) -> np.ndarray:
    return np.asarray(np.arctanh(r_from_moments(*moments) * (1 - 1e-12)))  # Finite even where r is 1.


def steiger_error(r1: float, r2: float, between: float, n: int) -> float:
    """Of the difference between the z of two correlations that share a variable (Steiger, 1980, eq. 14)."""
    square = min(((r1 + r2) / 2) ** 2, ALMOST_ONE)
    covariance = (between * (1 - 2 * square) - square * (1 - 2 * square - between**2) / 2) / (1 - square) ** 2
    return math.sqrt(max(2 - 2 * covariance, FLAT) / (n - 3))


def partial_correlation(
    means: HumanItemMeans, predictor: np.ndarray, design: sparse.csr_array
) -> tuple[Estimate, float]:
    """r between what least squares on `design` leaves of the predictor and of people's means.

    Also returns R², the share of people's variance that the controls explain alone. Undefined as
    `HumanItemMeans.correlation` is, with the design's rank less one as the degrees of freedom spent.
    """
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


Scores = dict[tuple[str, str], np.ndarray]
"""For each model and method, its score on each unit."""


def ranking(means: HumanItemMeans, scores: Scores) -> pd.DataFrame:
    """A row for each model and method, with the highest r first. Those without an r are last, and unranked.

    Columns: `rank, model, method, items, r, p, p_holm, ceiling, share` (of the ceiling) and `undefined`,
    with `_low` and `_high` for each of the three estimates.
    """
    rows = []
    for (model, method), score in scores.items():
        found, at = means.correlation(score), ~np.isnan(score)
        rows.append(
            {
                "model": model,
                "method": method,
                "items": found.n,
                **found.columns("r"),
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
    """A row for each pair of ranked models, the higher first.

    Columns: `first, second, shared_items, r_first, r_second, difference` with `_low` and `_high`, `p`,
    `undefined` and `p_holm`.
    """
    ranked = ranked[ranked["r"].notna()]
    rows = []
    for first, second in combinations(zip(ranked["model"], ranked["method"], strict=True), 2):
        r_first, r_second, found = means.difference(scores[first], scores[second])
        rows.append(
            {
                "first": ", ".join(first),
                "second": ", ".join(second),
                "shared_items": found.n,
                "r_first": r_first,
                "r_second": r_second,
                **found.columns("difference"),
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


def predictor_table(
    means: HumanItemMeans, predictors: pd.DataFrame, controls: sparse.csr_array | None
) -> pd.DataFrame:
    """A row for each predictor in a table of `model, method, unit, predictor, value`.

    Columns: those three names, `items`, `r` and `partial_r` with `_low` and `_high`, `r2_controls`,
    `r2_added` (partial r² × (1 - R² of the controls)), `partial_p`, `undefined` and `partial_p_holm`.
    Without `controls` the partial columns are NaN.
    """
    rows, names = [], ["model", "method", "predictor"]
    for key, own in predictors.groupby(names, sort=False):
        values = means.bootstrap.aligned(own.set_index("unit")["value"])
        plain, partial, explained = means.correlation(values), Estimate(), np.nan
        if controls is not None and not plain.undefined:
            partial, explained = partial_correlation(means, values, controls)
        rows.append(
            {
                **dict(zip(names, key, strict=True)),
                "items": plain.n,
                **plain.columns("r"),
                **partial.columns("partial_r"),
                "r2_controls": explained,
                "r2_added": partial.value**2 * (1 - explained),
                "partial_p": partial.p,
                "undefined": plain.undefined or partial.undefined,
            }
        )
    table = pd.DataFrame(rows)
    return table.assign(partial_p_holm=holm(table["partial_p"]))
