"""People's means by unit and by group of items, as every correlation in the report meets them."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import pandas as pd

from analysis.settings import AnalysisSettings
from analysis.stats.estimate import Estimate
from analysis.stats.likeness import HumanItemMeans
from analysis.stats.sampling import Sampling
from stimuli.study import Study
from stimuli.support.errors import UserError
from stimuli.support.prose import listed, nearest

ITEM_SET = "item_set"
NOBODY = Estimate(undefined="there are too few items")


def related_items(items: pd.DataFrame, study: Study, settings: AnalysisSettings) -> pd.DataFrame:
    """By item, a column for each way in which items are related: their sets, the task's ways and `groups`."""
    related = study.task.related(items, study.lexicon)
    # A researcher's own column outranks what the task works out under the same name.
    names = [*([ITEM_SET] * (ITEM_SET in items)), *related, *named_groups(items.columns, study, settings)]
    columns = {name: (items if name in items else related)[name] for name in names}
    return pd.DataFrame(columns, items.index).set_axis(pd.Index(items["item"]))


def named_groups(columns: Sequence[str] | pd.Index, study: Study, settings: AnalysisSettings) -> list[str]:
    known = {column.casefold(): column for column in columns if column not in ("item", "kind")}
    for name in settings.groups:
        if name.strip().casefold() not in known:
            raise UserError(
                f"{study.settings_path}, [analysis] groups: the items have no column '{name[:80]}'. Did you "
                f"mean '{nearest(name[:80], known.values())}'? A group's column has one value for each item. "
                f"There are: {listed(known.values(), 40)}."
            )
    return [known[name.strip().casefold()] for name in settings.groups]


@dataclass(frozen=True)
class ItemMeans:
    """Scores are by unit or, for an ensemble, by `member` and `unit`."""

    observed: pd.DataFrame
    related: pd.DataFrame
    study: Study
    _grouped: dict[bytes, tuple[pd.Series, HumanItemMeans]] = field(default_factory=dict, init=False)

    @cached_property
    def by_unit(self) -> HumanItemMeans:
        """There must be an observation."""
        by_word = self.study.task.unit == "word" and ITEM_SET in self.related
        sampling = self._by_set() if by_word else Sampling(self.observed, self.related)
        return HumanItemMeans(sampling, self.study.seed, self.study.task.measure.binary)

    def _by_set(self) -> Sampling:
        """A set's versions repeat each other's words, which would count twice if they were drawn apart."""
        cells = self.related[ITEM_SET]
        sets = ("set " + cells).where(cells != "", "item " + cells.index.to_series())
        related = self.related.drop(columns=ITEM_SET).groupby(sets)
        whole = related.first().loc[:, related.nunique().le(1).all()]
        name = "item set" if cells.ne("").all() else "independent item" if cells.ne("").any() else "item"
        return Sampling(self.observed.assign(item=self.observed["item"].map(sets)), whole, name)

    def correlation(self, scores: pd.Series) -> Estimate:
        if self.observed.empty or scores.empty:
            return NOBODY
        return self.by_unit.correlation(self.by_unit.sampling.aligned(scores))

    def group_correlation(self, scores: pd.Series) -> Estimate:
        """Between the means of the task's groups, over the items that both sides have."""
        if self.observed.empty or scores.empty or not self.study.task.groups:
            return NOBODY
        sampling = self.by_unit.sampling
        members = pd.DataFrame(np.atleast_2d(sampling.aligned(scores)).T, sampling.units)
        at = members.notna().any(axis=1).to_numpy() & self._group_of.notna().to_numpy()
        if not at.any():
            return NOBODY
        if at.tobytes() not in self._grouped:
            self._grouped[at.tobytes()] = self._pooled(at)
        weights, means = self._grouped[at.tobytes()]
        totals, known = (
            table.mul(weights, axis=0).groupby(self._group_of[at]).sum()
            for table in (members[at], members[at].notna())
        )
        return means.correlation((totals / known).to_numpy(float).T)

    @cached_property
    def _item_of(self) -> pd.Series:
        return self.observed.groupby("unit")["item"].first()

    @cached_property
    def _group_of(self) -> pd.Series:
        """By unit, a number for its combination of the task's groups, or NaN if it is in none."""
        named = self.related[list(self.study.task.groups)]
        return self._item_of.map(named[named.ne("").all(axis=1)].groupby(list(named)).ngroup())

    def _pooled(self, at: np.ndarray) -> tuple[pd.Series, HumanItemMeans]:
        """Each unit's weight in its group, and the groups as if they were items."""
        sampling, item, group = self.by_unit.sampling, self._item_of[at], self._group_of[at]
        weights = 1 / item.map(item.value_counts()) / item.groupby(group).transform("nunique")
        human, counts = (pd.Series(values[at], item.index) for values in (sampling.human, sampling.counts))
        means = (human * weights).groupby(group).transform("sum")
        stretch = weights / counts * counts.groupby(group).transform("sum")
        kept = at[sampling.unit]
        place = (np.cumsum(at) - 1)[sampling.unit[kept]]
        # So that a plain mean of the trials is the mean of the item means, with each person's part in it.
        values = (
            means.to_numpy()[place]
            + (sampling.values[kept] - human.to_numpy()[place]) * stretch.to_numpy()[place]
        )
        groups = group.to_numpy()[place]
        observed = (
            self.observed[kept].filter(["participant", "list"]).assign(item=groups, unit=groups, value=values)
        )
        related = self.related.loc[item].groupby(group.to_numpy())
        whole = related.first().loc[:, related.nunique().le(1).all()]
        return weights, HumanItemMeans(Sampling(observed, whole, self.study.task.group_name))
