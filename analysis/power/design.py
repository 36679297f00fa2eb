"""The study's lists and the contrast to be tested, as arrays."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from analysis.chapters.mixed.analyses import (
    NO_CONDITION,
    as_fitted,
    default_effects,
    specify,
    term_columns,
    with_groups,
)
from analysis.item_means import related_items
from analysis.settings import AnalysisSettings
from analysis.stats.groups import item_groups
from analysis.stats.mixed.design import MixedDesign, Specification, build_design
from analysis.stats.mixed.model import LINEAR, LOGISTIC, Family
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
    items: pd.DataFrame
    """By item: the columns of the fixed effects and of the groups."""
    lists: list[np.ndarray]
    """The items on each list, as places in `items`."""
    specification: Specification
    """Of the report's mixed model."""
    binary: bool = True
    where: tuple[str, str] | None = None
    """The column and value that the items were limited to."""
    notes: tuple[str, ...] = ()

    @cached_property
    def item_levels(self) -> np.ndarray:
        return self.items[self.factor].to_numpy(str)

    @cached_property
    def sides(self) -> np.ndarray:
        """For each item, 1 at the first level, -1 at the second and 0 at any other."""
        return (self.item_levels == self.levels[0]).astype(int) - (self.item_levels == self.levels[1])

    @cached_property
    def within(self) -> bool:
        return any({1, -1} <= set(self.sides[items]) for items in self.lists)

    @cached_property
    def related(self) -> pd.DataFrame:
        return self.items[list(self.specification.groups)]

    @cached_property
    def groups(self) -> dict[str, np.ndarray]:
        """Those that the report generalises over, but for any that is the contrast's own factor."""
        found = item_groups(self.related).codes
        return {
            name: codes
            for name, codes in found.items()
            if pd.Series(codes).groupby(self.item_levels).nunique().max() > 1
        }

    def trials(self, per_list: int) -> pd.DataFrame:
        """List by list, and person by person."""
        asked = [items for items in self.lists for _ in range(per_list)]
        person = np.repeat(np.arange(len(asked)), list(map(len, asked)))
        table = self.items.iloc[np.concatenate(asked)].reset_index()
        return table.assign(participant=person, list=person // per_list, unit=table["item"])

    def mixed_design(self, trials: pd.DataFrame) -> MixedDesign:
        """The contrast's levels come first, so that it is the second's coefficient against the first."""
        return build_design(as_fitted(trials, self.specification), "value", self.specification, self.levels)

    @property
    def family(self) -> Family:
        return LOGISTIC if self.binary else LINEAR


def study_design(study: Study, contrast: Sequence[str] | None, where: Sequence[str] | None) -> PowerDesign:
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
    items = trials.drop_duplicates("item").drop(columns=["list", "position"], errors="ignore")
    specification, items, notes = _reported_model(study, items.reset_index(drop=True), factor)
    return PowerDesign(
        factor, (first, second), items, lists, specification, study.task.measure.binary, limit, notes
    )


def _reported_model(
    study: Study, items: pd.DataFrame, factor: str
) -> tuple[Specification, pd.DataFrame, tuple[str, ...]]:
    """As far as it is of the items' columns, and those columns by item."""
    settings = study.section("analysis", AnalysisSettings)
    related, notes = related_items(items, study, settings), []
    default = default_effects(study, items)
    texts = default if settings.fixed_effects is None else settings.fixed_effects

    def of_items(text: str) -> bool:
        return {name.casefold() for name, _ in term_columns(text, items)} <= set(items.columns.str.casefold())

    # Position, age and the like are known only once people have answered.
    unknown = [text for text in texts if not of_items(text)]
    chosen: dict[str, list[str]] = {
        key: list(filter(of_items, getattr(settings, key)))
        for key in ("fixed_effects", "participant_slopes", "item_slopes")
        if key in settings.model_fields_set
    }
    settings = settings.model_copy(update=chosen)
    asked = specify(settings, default, list(items), f"{study.settings_path}, [analysis]")
    if factor not in asked.columns:
        notes.append(
            f"The report does not test {factor} as things stand. This is its power with fixed_effects = "
            f'["factor({factor})"] under [analysis].'
        )
        asked = Specification([(factor,)])
    elif unknown:
        notes.append(f"Not simulated, since the items do not have them: {listed(unknown)}.")
    if study.task.unit == "word":
        notes.append(f"In the contrast, a trial counts as its mean over {study.task.critical_words}.")
    if study.task.unit == "word" and study.task.computed != "words":
        notes.append("The correlation is over such means too, and the report's is by word.")
    asked = with_groups(replace(asked, factors=asked.factors | {factor}), settings, list(related))
    table = related.assign(**{name: items[name].to_numpy() for name in asked.columns})
    if settings.fixed_effects is None and "condition" in asked.columns and len(asked.columns) > 1:
        table["condition"] = table["condition"].replace("", NO_CONDITION)
    return asked, table, tuple(notes)


def _levels(cells: pd.Series) -> list[str]:
    return sorted(set(cells) - {""})


def _named(name: str, valid: Collection[str], flag: str, what: str) -> str:
    by_fold = {fold(value): value for value in valid}
    if name not in valid and fold(name) not in by_fold:
        guess = f" Did you mean '{nearest(name, valid)}'? There are: {listed(valid, 20)}." if by_fold else ""
        raise UserError(f"{flag}: these test items have no {what} '{name}'.{guess}")
    return name if name in valid else by_fold[fold(name)]
