"""Correlations with people's item means: plain and partial, their ceiling, and the ranking of models."""

import math
from collections.abc import Collection
from dataclasses import replace
from itertools import combinations

import numpy as np
import pandas as pd
from scipy import sparse, special, stats

from analysis.stats.ceiling import SPLITS, Ceiling, noise_ceiling
from analysis.stats.correlation import FLAT, MIN_POINTS, pearson, r_from_moments, why_constant
from analysis.stats.estimate import ALPHA, Estimate, holm, t_p
from analysis.stats.sampling import Cover, Sampling, Statistic, between_seeds, covered, member_mean

ALMOST_ONE = 1 - 1e-9


class HumanItemMeans:
    """People's mean on each unit, to hold predictors against. `member_mean` says what a predictor is."""

    def __init__(self, sampling: Sampling, seed: int = 0, binary: bool = True, splits: int = SPLITS) -> None:
        self.sampling, self.everywhere = sampling, np.ones(len(sampling.units), bool)
        self._seed, self._splits, self._binary = seed, splits, binary
        self._ceilings: dict[bytes, Ceiling] = {}

    def correlation(self, predictor: np.ndarray, controls: sparse.csr_array | None = None) -> Estimate:
        """Pearson's r, or with `controls` that between what least squares leaves of both sides.

        Its test is Pearson's t = r / sqrt(1 - r²) / se, and its interval that of atanh r. For unrelated items
        and people, se is 1 / sqrt(df). Undefined with under four units beyond the controls' rank, or if
        either side does not vary.
        """
        n = int(covered(predictor).sum())
        if why := self._undefined(predictor, controls):
            return Estimate(n=n, undefined=why)
        cover = self.sampling.cover(covered(predictor), controls)
        z, df = self._fisher(predictor, cover), n - 2 - cover.spent
        r, over = math.tanh(z.value), self._over(cover, predictor)
        if abs(r) >= ALMOST_ONE - FLAT:
            return Estimate(r, r, r, 0.0, n, over=over)
        # Where a model gets very few items right, the jackknife sees too little; Pearson's error is a floor.
        error = self.sampling.error(z, cover, df, df**-0.5, toward=member_mean(predictor)[cover.at])
        low, high = (math.tanh(z.value + side * math.asinh(error.margin)) for side in (-1, 1))
        p = float(t_p(math.sinh(z.value) / error.error, error.df))
        return Estimate(r, low, high, p, n, se=error.error, df=error.df, over=over)

    def difference(self, first: np.ndarray, second: np.ndarray) -> tuple[float, float, Estimate]:
        """Two predictors' r on the units that both cover, and the first minus the second.

        The test is of the paired difference in atanh r, with Steiger's error as a floor. Undefined where
        either correlation is.
        """
        at = covered(first) & covered(second)
        n, pair = int(at.sum()), [np.where(at, side, np.nan) for side in (first, second)]
        if why := self._undefined(pair[0]) or self._undefined(pair[1]):
            return math.nan, math.nan, Estimate(n=n, undefined=f"on the shared items, {why}")
        cover = self.sampling.cover(at)
        one, other = (self._fisher(side, cover) for side in pair)
        r1, r2, over = math.tanh(one.value), math.tanh(other.value), self._over(cover, *pair)
        x1, x2 = (stats.zscore(member_mean(side)[at]) for side in pair)
        if (between := float(pearson(x1, x2))) > ALMOST_ONE:
            return r1, r2, Estimate(0, 0, 0, 1.0, n, over=over)
        gap, middle = one - other, (one.value + other.value) / 2
        error = self.sampling.error(gap, cover, n - 3, steiger_error(r1, r2, between, n), toward=x1 - x2)
        ends = [gap.value + side * error.margin for side in (-1, 1)]
        low, high = (math.tanh(middle + end / 2) - math.tanh(middle - end / 2) for end in ends)
        return (
            r1,
            r2,
            Estimate(r1 - r2, low, high, float(t_p(gap.value / error.error, error.df)), n, over=over),
        )

    def split_half(self, at: np.ndarray) -> Ceiling:
        if self.sampling.norms:
            return Ceiling(undefined="norms have no participants")
        if (key := at.tobytes()) not in self._ceilings:
            drawn = self.sampling
            numbered = {"participant": drawn.person, "list": drawn.lists[drawn.person], "unit": drawn.unit}
            trials = drawn.observed.filter(["value", "vote"]).assign(**numbered)[at[drawn.unit]]
            self._ceilings[key] = noise_ceiling(trials, np.random.default_rng(self._seed), self._splits)
        return self._ceilings[key]

    def ceiling(self, at: np.ndarray) -> Estimate:
        """`noise_ceiling` on the units `at`, with a t interval of log(1 - reliability)."""
        found = self.split_half(at)
        if found.undefined or found.reliability > ALMOST_ONE:
            return Estimate(found.ceiling)
        width = self.sampling.error(self._log_noise(at), self.sampling.cover(at), int(at.sum()) - 1).margin
        with np.errstate(over="ignore"):
            low, high = np.sqrt(np.maximum(0, 1 - (1 - found.reliability) * np.exp([width, -width])))
        return Estimate(found.ceiling, float(low), float(high))

    def best(self, predictor: np.ndarray, graded: bool = False) -> float:
        """The r to expect if the same scores went to the units in the order of their true difficulty.

        Scores that are right or wrong cannot follow a graded difficulty, least of all if nearly all are one
        or the other. True accuracies are taken to have the beta distribution with people's mean and
        reliable variance. On a numeric measure, or for a `graded` value, this is the ceiling.
        """
        at = covered(predictor)
        ceiling = self.split_half(at).ceiling
        if graded or not self._binary or math.isnan(ceiling):
            return ceiling
        if self._undefined(predictor):
            return math.nan
        human, n = self.sampling.human[at], int(at.sum())
        size = max(human.mean() * (1 - human.mean()) / (human.var() * ceiling**2) - 1, 1e-3)
        true = special.betaincinv(size * human.mean(), size * (1 - human.mean()), (np.arange(n) + 0.5) / n)
        return ceiling * float(pearson(np.sort(member_mean(predictor)[at]), true))

    def share_of_best(self, predictor: np.ndarray, graded: bool = False) -> Estimate:
        """r / `best`, with a delta-method interval. Undefined where r is, or where the ceiling may be
        zero."""
        at = covered(predictor)
        ceiling, best = self.ceiling(at), self.best(predictor, graded)
        if self._undefined(predictor) or not ceiling.low > 0:
            return Estimate()
        cover, df, reliability = self.sampling.cover(at), int(at.sum()) - 2, ceiling.value**2
        z = self._fisher(predictor, cover)
        r = math.tanh(z.value)
        slope = (1 - r * r) / best
        change = z * slope - self._log_noise(at) * (-r * (1 - reliability) / (2 * reliability * best))
        width = self.sampling.error(change, cover, df, slope * df**-0.5, member_mean(predictor)[at]).margin
        return Estimate(r / best, r / best - width, r / best + width)

    def _over(self, cover: Cover, *predictors: np.ndarray) -> str:
        return cover.over(self.sampling.item_name, max(len(np.atleast_2d(one)) for one in predictors))

    def _undefined(self, predictor: np.ndarray, controls: sparse.csr_array | None = None) -> str:
        at = covered(predictor)
        if at.sum() < MIN_POINTS:
            return "there are too few items"
        cover, both = (
            self.sampling.cover(at, controls),
            np.column_stack([member_mean(predictor), self.sampling.human])[at],
        )
        if at.sum() < MIN_POINTS + cover.spent:
            return "there are too few items for so many controls"
        why = why_constant(*(both - cover.fitted(both)).T)
        return why and why + " beyond the controls" * bool(cover.spent)

    def _fisher(self, predictor: np.ndarray, cover: Cover) -> Statistic:
        x, human = member_mean(predictor)[cover.at], self.sampling.human[cover.at]
        x, explained = stats.zscore(x - cover.fitted(x)), cover.fitted(human)
        rest = human - explained

        def terms(human: np.ndarray) -> list[np.ndarray]:
            y = (human - explained) / rest.std()  # Whatever the measure's scale.
            return [x, y, x * x, y * y, x * y]

        def of_members(rows: np.ndarray) -> np.ndarray:
            columns = rows[:, cover.at].T
            return np.arctanh(pearson((columns - cover.fitted(columns)).T, rest) * ALMOST_ONE)

        found = self.sampling.statistic(cover.at, terms, _fisher_z)
        return replace(found, by_seed=between_seeds(predictor, of_members))

    def _log_noise(self, at: np.ndarray) -> Statistic:
        """The log of 1 - reliability, in the closed form that the mean over all splits approaches."""
        at = at & (self.sampling.counts > 1)
        others, within = self.sampling.counts[at] - 1, self.sampling.noise[at]
        # A proportion's noise follows from the proportion. A number's has to be measured.
        return self.sampling.statistic(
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


Scores = dict[tuple[str, str], np.ndarray]
"""For each model and method, its score on each unit."""


def ranking(
    means: HumanItemMeans,
    scores: Scores,
    controls: Collection[tuple[str, str]] = (),
    values: Collection[tuple[str, str]] = (),
) -> pd.DataFrame:
    """A row for each model and method, with the highest r first.

    `values` are not responses, and may run either way, as surprisal does: they are ranked by the size of r.
    The `controls`, and those without an r, come last and are neither ranked nor tested.
    Columns: `rank, model, method, items, r, p, p_holm, ceiling, share` (of `best_r`), `undefined`, `best_r`,
    `control`, `responds` and `over`, with `_low` and `_high` for r, the ceiling and the share.
    """
    rows = []
    for (model, method), score in scores.items():
        found, at = means.correlation(score), covered(score)
        graded = (model, method) in values
        rows.append(
            {
                "model": model,
                "method": method,
                "items": found.n,
                **found.columns("r"),
                "p": math.nan if (control := (model, method) in controls) else found.p,
                **means.ceiling(at).columns("ceiling"),
                **means.share_of_best(score, graded).columns("share"),
                "undefined": found.undefined,
                "best_r": means.best(score, graded),
                "control": control,
                "responds": not graded,
                "over": found.over,
            }
        )
    table = pd.DataFrame(rows)
    ranked = table["r"].where(table["responds"], table["r"].abs()).round(9).mask(table["control"])
    table.insert(0, "rank", ranked.rank(method="min", ascending=False).astype("Int64"))
    table.insert(list(table).index("p") + 1, "p_holm", holm(table["p"]))
    return table.sort_values(["rank", "control"], kind="stable", ignore_index=True)


def differences(means: HumanItemMeans, scores: Scores, ranked: pd.DataFrame) -> pd.DataFrame:
    """A row for each pair of ranked models, the higher first. A value with a negative r is turned round.

    Columns: `first, second, shared_items, r_first, r_second, difference` with `_low` and `_high`, `p`,
    `undefined`, `over` and `p_holm`.
    """
    ranked = ranked[ranked["rank"].notna()]
    turned = ranked[~ranked["responds"] & ranked["r"].lt(0)]
    scores = scores | {key: -scores[key] for key in zip(turned["model"], turned["method"], strict=True)}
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
                "over": found.over,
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
    means: HumanItemMeans,
    predictors: pd.DataFrame,
    held: sparse.csr_array | None,
    controls: Collection[tuple[str, str]] = (),
) -> pd.DataFrame:
    """A row for each predictor in a table of `model, method, predictor, member, unit, value`.

    Columns: the first three names, `items`, `r` and `partial_r` with `_low` and `_high`, `r2_controls`,
    `r2_added` (partial r² × (1 - R² of what is `held` constant)), `partial_p`, `undefined`, `control`, the
    partial r's `over`, and `partial_p_holm`. With nothing `held` the partial columns are NaN.
    """
    rows, names = [], ["model", "method", "predictor"]
    for key, own in predictors.groupby(names, sort=False):
        values = means.sampling.aligned(own.set_index(["member", "unit"])["value"])
        plain, partial, explained = means.correlation(values), Estimate(), np.nan
        if (
            held is not None
            and not plain.undefined
            and not (partial := means.correlation(values, held)).undefined
        ):
            cover = means.sampling.cover(covered(values), held)
            human = means.sampling.human[cover.at]
            explained = float(cover.fitted(human).var() / human.var())
        rows.append(
            {
                **dict(zip(names, key, strict=True)),
                "items": plain.n,
                **plain.columns("r"),
                **partial.columns("partial_r"),
                "r2_controls": explained,
                "r2_added": partial.value**2 * (1 - explained),
                "partial_p": math.nan if key[:2] in controls else partial.p,
                "undefined": plain.undefined or partial.undefined,
                "control": key[:2] in controls,
                "over": partial.over,
            }
        )
    table = pd.DataFrame(rows)
    return table.assign(partial_p_holm=holm(table["partial_p"]))
