"""The study's lists and the contrast to be tested, as arrays."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from stimuli.lists.files import read_lists
from stimuli.study import Study
from stimuli.support.errors import UserError
from stimuli.support.prose import listed, nearest
from stimuli.support.text import fold

MIN_ITEMS = 2
MAX_LIST_LENGTH, MAX_ITEMS = 500, 5000


@dataclass(frozen=True)
class PowerDesign:
    factor: str
    levels: tuple[str, str]
    item_levels: np.ndarray
    """Each test item's level of the factor."""
    lists: list[np.ndarray]
    """The items on each list, as places in `item_levels`."""
    where: tuple[str, str] | None = None
    """The column and value that the items were limited to."""

    @cached_property
    def sides(self) -> np.ndarray:
        """For each item, 1 at the first level, -1 at the second and 0 at any other."""
        return (self.item_levels == self.levels[0]).astype(int) - (self.item_levels == self.levels[1])

    @cached_property
    def within(self) -> bool:
        return any({1, -1} <= set(self.sides[items]) for items in self.lists)

    def contrasted(self) -> "PowerDesign":
        """Without the items at other levels, or the lists that have nothing else."""
        kept = self.sides != 0
        places = np.cumsum(kept) - 1
        lists = [places[items[kept[items]]] for items in self.lists if kept[items].any()]
        return PowerDesign(self.factor, self.levels, self.item_levels[kept], lists, self.where)


def study_design(study: Study, contrast: Sequence[str] | None, where: Sequence[str] | None) -> PowerDesign:
    if not study.task.measure.binary:
        raise UserError(
            f"{study.settings_path}: `yoked power` plans for answers that are right or wrong, and this task "
            f"measures {study.task.measure.name}."
        )
    tables = [table.assign(list=number) for number, table in read_lists(study).items()]
    trials = pd.concat(tables, ignore_index=True).fillna("")
    trials = trials[trials["kind"] == "test"]
    if trials.empty:
        raise UserError(f"{study.folder / 'lists'}: no list has a test item. Run `yoked lists`.")
    columns = trials.columns.drop(["list", "kind"])
    if not (contrast or study.task.predictors):
        raise UserError(f"Name the effect to detect with --contrast. The columns are: {listed(columns, 20)}.")
    factor = _named(contrast[0], columns, "--contrast", "column") if contrast else study.task.predictors[-1]
    limit, apart = None, study.task.stratify_by
    if where:
        column = _named(where[0], columns, "--where", "column")
        limit = column, _named(where[1], _levels(trials[column]), "--where", column)
    elif apart and apart != factor and trials[apart].nunique() > 1:
        limit = apart, trials[apart].iloc[0]
    if limit:
        trials = trials[trials[limit[0]] == limit[1]]

    present = _levels(trials[factor])
    if len(present) < 2:
        raise UserError(
            f"{study.folder / 'lists'}: the test items do not differ in {factor}. Name another column and "
            f"two of its values with --contrast. The columns are: {listed(columns, 20)}."
        )
    named = contrast[1:] if contrast else (present[0], present[-1])
    first, second = (_named(level, present, "--contrast", factor) for level in named)
    if first == second:
        raise UserError(f"--contrast: name two different levels of {factor}: {listed(present, 20)}.")
    levels = trials.drop_duplicates("item").set_index("item")[factor]
    for level in (first, second):
        if levels.eq(level).sum() < MIN_ITEMS:
            raise UserError(
                f"--contrast: only one item has {factor} '{level}', so its effect cannot be told from that "
                "item's. Add items, or name another level."
            )
    lists = [levels.index.get_indexer(items) for _, items in trials.groupby("list")["item"]]
    if max(map(len, lists)) > MAX_LIST_LENGTH or len(levels) > MAX_ITEMS:
        raise UserError(
            f"{study.folder / 'lists'}: more than the limit of {MAX_LIST_LENGTH} test items on a list, or "
            f"{MAX_ITEMS:,} in all. Choose some of them with --where."
        )
    return PowerDesign(factor, (first, second), levels.to_numpy(str), lists, limit)


def _levels(cells: pd.Series) -> list[str]:
    return sorted(set(cells) - {""})


def _named(name: str, valid: Collection[str], flag: str, what: str) -> str:
    by_fold = {fold(value): value for value in valid}
    if name not in valid and fold(name) not in by_fold:
        guess = f" Did you mean '{nearest(name, valid)}'? There are: {listed(valid, 20)}." if by_fold else ""
        raise UserError(f"{flag}: these test items have no {what} '{name}'.{guess}")
    return name if name in valid else by_fold[fold(name)]
