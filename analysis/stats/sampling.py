"""How a statistic of people's item means would vary in another study, with each source counted once.

- Items: a jackknife. An item's mean already holds the noise of its own trials, so this covers that too.
- Groups of items: a design effect, which multiplies the items' variance.
- People: what a person's trials have in common, along the statistic's gradient. So the variance is items +
  people - trials, as in two-way clustering (Cameron, Gelbach & Miller, 2011).
- Seeds: a jackknife over the members of an ensemble.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np
import pandas as pd
from scipy import linalg, sparse, special

from analysis.stats.ceiling import people_and_lists
from analysis.stats.design_effect import DesignEffect, VarianceComponents
from analysis.stats.estimate import Estimate, t_margin
from analysis.stats.groups import Groups, item_groups, scope

STEP = 1e-20


@dataclass(frozen=True)
class Statistic:
    """With what its error is made of. Differences are paired."""

    value: float
    by_item: np.ndarray
    """The jackknife's deviations, whose squares sum to its variance."""
    gradient: np.ndarray
    """How it changes with each unit's human mean."""
    by_seed: tuple[tuple[float, int], ...] = ()
    """For each ensemble in it, the variance between seeds and its degrees of freedom."""

    def __mul__(self, factor: float) -> "Statistic":
        seeds = tuple((variance * factor**2, df) for variance, df in self.by_seed)
        return Statistic(self.value * factor, self.by_item * factor, self.gradient * factor, seeds)

    def __sub__(self, other: "Statistic") -> "Statistic":
        with np.errstate(invalid="ignore"):
            value, by_item = self.value - other.value, self.by_item - other.by_item
            return Statistic(value, by_item, self.gradient - other.gradient, self.by_seed + other.by_seed)


@dataclass(frozen=True)
class StandardError:
    error: float
    df: float

    @property
    def margin(self) -> float:
        """Half the width of a 95% interval."""
        return t_margin(self.error, self.df)


@dataclass(frozen=True)
class Cover:
    """The units that a statistic is of, with what is controlled for: at least their mean."""

    at: np.ndarray
    controls: sparse.csr_array
    whiten: np.ndarray
    items: int
    groups: Groups
    components: VarianceComponents
    people: int

    @property
    def spent(self) -> int:
        """The controls' degrees of freedom, beyond the mean's."""
        return int(self.whiten.shape[1]) - 1

    def fitted(self, values: np.ndarray) -> np.ndarray:
        """By least squares on the controls, along the first axis."""
        return np.asarray(self.controls @ (self.whiten @ (self.whiten.T @ (self.controls.T @ values))))

    def over(self, item: str, seeds: int = 1) -> str:
        sampled = {"participant": self.people, item: self.items, **self.components.counts}
        return scope(sampled | ({"seed": seeds} if seeds > 1 else {}), self.groups.too_few)


def member_mean(predictor: np.ndarray) -> np.ndarray:
    """A predictor is by unit, with NaN where it has no value. An ensemble's has a row for each member."""
    members = np.atleast_2d(predictor)
    with np.errstate(invalid="ignore"):
        return np.asarray(np.nansum(members, axis=0) / (~np.isnan(members)).sum(axis=0))


def covered(predictor: np.ndarray) -> np.ndarray:
    return ~np.isnan(np.atleast_2d(predictor)).all(axis=0)


def between_seeds(
    predictor: np.ndarray, statistic: Callable[[np.ndarray], np.ndarray]
) -> tuple[tuple[float, int], ...]:
    """`Statistic.by_seed`, from a `statistic` of each row: the ensemble's mean without one member."""
    if predictor.ndim == 1 or len(predictor) < 2:
        return ()
    known, mean = ~np.isnan(predictor), member_mean(predictor)
    without = mean + np.where(known, mean - predictor, 0) / np.maximum(known.sum(axis=0) - 1, 1)
    with np.errstate(all="ignore"):
        deviations = jackknife(statistic(without))
    return ((float(deviations @ deviations), len(predictor) - 1),)


def jackknife(without: np.ndarray) -> np.ndarray:
    """Where leaving one out makes the statistic undefined, that one counts for nothing."""
    known = np.isfinite(without)
    if not known.any():
        return np.zeros(len(without))
    return np.where(known, without - without[known].mean(), 0) * math.sqrt(1 - 1 / known.sum())


@dataclass
class Sampling:
    """Of observations, perhaps with a `list` within which people are drawn. An item's units stay together."""

    observed: pd.DataFrame
    related: pd.DataFrame = field(default_factory=pd.DataFrame)
    """By item: a column for each way in which items are related."""
    item_name: str = "item"

    def __post_init__(self) -> None:
        self.unit, self.units = pd.factorize(self.observed["unit"], sort=True)
        self.person, self.lists = people_and_lists(self.observed)
        self.norms = bool(self.observed["participant"].eq("").all())
        """Whether each observation is a unit's mean, of nobody in particular."""
        self.values = self.observed["value"].to_numpy(float)
        self.counts = np.bincount(self.unit)
        self.human = self._sums(self.values) / self.counts
        self._residuals = self._centred(self.values) / self.counts[self.unit]
        item, items = pd.factorize(self.observed["item"], sort=True)
        self._trial = pd.factorize(self.person * len(items) + item)[0]
        self.item = np.empty(len(self.units), int)
        self.item[self.unit] = item
        self._related = self.related.reindex(items).fillna("")
        self._covers: dict[tuple[bytes, int], tuple[Cover, sparse.csr_array | None]] = {}

    @property
    def noise(self) -> np.ndarray:
        """The variance of each unit's mean: s² / n."""
        return self._sums(self._residuals**2)

    def aligned(self, values: pd.Series) -> np.ndarray:
        """A predictor in the order of `units`, from values by unit, or by `member` and `unit`."""
        if values.index.nlevels == 1:
            return np.asarray(values.reindex(self.units), float)
        return values.unstack("unit").reindex(columns=self.units).to_numpy(float)

    def cover(self, at: np.ndarray, controls: sparse.csr_array | None = None) -> Cover:
        """`controls` has a row for every unit, and an intercept."""
        if (key := (at.tobytes(), id(controls))) not in self._covers:
            rows = sparse.csr_array(np.ones((at.sum(), 1))) if controls is None else controls[at]
            sizes, axes = linalg.eigh((rows.T @ rows).toarray())
            whiten = (axes / np.sqrt(sizes.clip(1e-300)))[:, sizes > 1e-11 * sizes.max()]
            items, item = np.unique(self.item[at], return_inverse=True)
            groups, people = item_groups(self._related.iloc[items]), np.bincount(self.person[at[self.unit]])
            components = VarianceComponents(item, groups, rows, whiten)
            cover = Cover(
                at,
                rows,
                whiten,
                len(items),
                groups,
                components,
                0 if self.norms else int(np.count_nonzero(people)),
            )
            self._covers[key] = cover, controls  # Kept, so that no other takes its id.
        return self._covers[key][0]

    def statistic(
        self,
        at: np.ndarray,
        terms: Callable[[np.ndarray], list[np.ndarray]],
        function: Callable[..., np.ndarray],
    ) -> Statistic:
        """A `function` of the means of `terms`, which are computed from the human means of the units `at`.

        Both must be plain arithmetic: they are differentiated by a complex step.
        """
        stepped = np.array(terms(self.human[at] + STEP * 1j))
        values, slopes = stepped.real, stepped.imag / STEP
        means, gradient = values.mean(axis=1), np.zeros(len(self.units))
        with np.errstate(all="ignore"):
            partials = function(*(means[:, None] + np.eye(len(means)) * STEP * 1j)).imag / STEP
            gradient[at] = partials @ slopes / values.shape[1]
            return Statistic(float(function(*means)), self._by_item(at, values, function), gradient)

    def error(
        self, found: Statistic, cover: Cover, df: int, floor: float = 0, toward: np.ndarray | None = None
    ) -> StandardError:
        """`df` and the `floor` of the standard error are those for unrelated units.

        `toward` is what a statistic of association holds people's means against. Its design effect is then
        measured on the very sum that is tested, so that, as in Pearson's test, it costs only the df.
        """
        items = float(found.by_item @ found.by_item) * max(1, (cover.at.sum() - 3) / df)
        human = self.human[cover.at]
        if toward is None:
            effect = cover.components.design_effect(
                human, found.gradient[cover.at] - found.gradient[cover.at].mean()
            )
        else:
            effect = DesignEffect(cover.components.design_effect(human, toward - cover.fitted(toward)).factor)
        influence = found.gradient[self.unit] * self._residuals
        return self._combined(
            float(np.fmax(items, floor**2)), min(df, cover.items - 1), effect, influence, found.by_seed
        )

    def share(self, hits: np.ndarray, chances: np.ndarray) -> Estimate:
        """The ratio of two sums over trials, with an interval in log-odds. It has none at 0 or 1."""
        if (total := chances.sum()) <= 0:
            return Estimate()
        share, by_unit = float(hits.sum() / total), np.array([self._sums(hits), self._sums(chances)])
        at = by_unit[1] > 0
        if not 1e-9 < share < 1 - 1e-9 or at.sum() < 2:
            return Estimate(share)
        cover, (top, bottom) = self.cover(at), by_unit[:, at]
        with np.errstate(all="ignore"):
            by_item = self._by_item(at, by_unit[:, at], np.divide)
        effect = cover.components.design_effect(top - share * bottom, np.ones(len(top)))
        influence = self._centred(hits - share * chances) / total
        width = self._combined(by_item @ by_item, cover.items - 1, effect, influence).margin / (
            share * (1 - share)
        )
        low, high = special.expit(special.logit(share) + np.array([-width, width]))
        return Estimate(share, float(low), float(high))

    def _by_item(self, at: np.ndarray, terms: np.ndarray, function: Callable[..., np.ndarray]) -> np.ndarray:
        sums = np.array([np.bincount(self.item[at], term, len(self._related)) for term in terms])
        sizes = np.bincount(self.item[at], minlength=len(self._related))
        without = function(*((sums.sum(axis=1, keepdims=True) - sums) / (sizes.sum() - sizes)))
        return jackknife(np.where(sizes > 0, without, np.nan))

    def _combined(
        self,
        items: float,
        df: int,
        effect: DesignEffect,
        influence: np.ndarray,
        seeds: tuple[tuple[float, int], ...] = (),
    ) -> StandardError:
        """`influence` is how far each observation's own noise moved the statistic."""
        df = max(df, 1)
        effective = max((df + 1) / effect.factor - 1, 1)
        by_person, by_trial = np.bincount(self.person, influence), np.bincount(self._trial, influence)
        by_person = by_person - (np.bincount(self.lists, by_person) / np.bincount(self.lists))[self.lists]
        people, trials = float(by_person @ by_person), float(by_trial @ by_trial)
        total = (
            items * max(df / effective, effect.factor)
            + max(people - trials, 0)
            + sum(one for one, _ in seeds)
        )
        if not total > 0:
            return StandardError(0.0 if total == 0 else math.nan, effective)
        # Satterthwaite's: a variance that rests on a few people, seeds or groups is itself uncertain.
        parts = [*seeds, (people * (people > trials), max(len(self.lists) - self.lists.max() - 1, 1))]
        shares = [(min(variance / total, 1), own) for variance, own in parts]
        rest = max(1 - sum(share for share, _ in shares), 0)
        doubt = sum(share**2 / own for share, own in shares) + rest**2 * max(1 / effective, effect.doubt)
        return StandardError(math.sqrt(total), min(effective, max(1 / doubt, 1)))

    def _sums(self, values: np.ndarray) -> np.ndarray:
        return np.bincount(self.unit, values)

    def _centred(self, values: np.ndarray) -> np.ndarray:
        """Around each unit's mean, with the variance that estimating the mean took away put back."""
        restored = np.sqrt(self.counts / np.maximum(self.counts - 1, 1))
        return np.asarray((values - (self._sums(values) / self.counts)[self.unit]) * restored[self.unit])
