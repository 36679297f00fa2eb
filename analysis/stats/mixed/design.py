"""From a table of trials and a specification to the matrices of a mixed model."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import pandas as pd

from analysis.stats.design_matrix import Coded, DesignMatrix, Term, coded, label, levels_in
from analysis.stats.mixed.crossed import Grouping
from stimuli.support.prose import listed, plural


@dataclass(frozen=True)
class Specification:
    fixed: list[Term]
    """Main effects first. Every interaction comes with its lower-order terms."""
    slopes: dict[str, list[Term]] = field(default_factory=dict)
    """For `participant` and for `item`."""
    factors: frozenset[str] = frozenset()
    """Columns that are factors even if they hold numbers."""

    @property
    def columns(self) -> list[str]:
        return [term[0] for term in self.fixed if len(term) == 1]


GROUPS = ("participant", "item")
MISSING_NUMBERS = ("", "na", "nan", "n/a")
MAX_COEFFICIENTS, MAX_SLOPES = 100, 12
# On the random effects of the two groupings: their product bounds memory, and times the smaller, time.
MAX_PRODUCT, MAX_WORK = 3e7, 2e10


class NoFit(Exception):
    """Why these trials cannot support the model."""


@dataclass(frozen=True)
class MixedDesign(DesignMatrix):
    """Its `table` holds exactly the trials fitted: the groups, the outcome and the predictors."""

    outcome: str
    slopes: dict[str, list[Coded]]
    notes: list[str]

    @cached_property
    def groupings(self) -> list[Grouping]:
        return [
            Grouping(
                pd.factorize(self.table[group], sort=True)[0],
                np.array([self.values(column, centred=True) for column in [(), *self.slopes[group]]]),
            )
            for group in GROUPS
        ]


def typed(column: pd.Series, factor: bool) -> pd.Series:
    """Numbers if every value is one, and otherwise text. What is missing is NaN."""
    text = column.astype(str).fillna("")
    distinct = pd.Series(text.unique(), dtype=str)
    numbers = pd.to_numeric(distinct, errors="coerce").astype(float)
    missing = distinct.str.strip().str.casefold().isin(MISSING_NUMBERS)
    if not factor and (np.isfinite(numbers) | missing).all():
        return text.map(numbers.set_axis(distinct)).astype(float)
    return text.where(text != "")


def build_design(
    trials: pd.DataFrame, outcome: str, specification: Specification, order: Sequence[str] = ()
) -> MixedDesign:
    """Levels named in `order` come first, and the others alphabetically."""
    asked = specification.columns
    table = trials[[*GROUPS, outcome]].copy()
    for name in asked:
        table[name] = typed(trials[name], name in specification.factors)
    varying = [name for name in asked if table[name].nunique() > 1]
    table, notes = table.dropna(subset=varying), []
    if dropped := len(trials) - len(table):
        notes.append(f"{plural(dropped, 'trial')} without {' or '.join(varying)} left out.")
    used = [name for name in varying if table[name].nunique() > 1]
    if constant := [name for name in asked if name not in used]:
        notes.append(f"Left out, for having fewer than two values in these trials: {listed(constant)}.")
    table = table[[*GROUPS, outcome, *used]].reset_index(drop=True)
    for group in GROUPS:
        if not 1 < table[group].nunique() < len(table):
            raise NoFit(f"it needs two or more {group}s, and more than one answer for some {group}")

    levels = {name: levels_in(table[name], order) for name in used if table[name].dtype != float}
    terms = [term for term in specification.fixed if set(term) <= set(used)]
    widths = {term: math.prod(len(levels[name]) - 1 for name in term if name in levels) for term in terms}
    if (count := 1 + sum(widths.values())) > MAX_COEFFICIENTS:
        raise NoFit(
            f"it would have {count:,} coefficients, and the limit is {MAX_COEFFICIENTS}. Most are for "
            f"{label(max(widths, key=widths.__getitem__))}. A column is a factor unless all its values are "
            "numbers. Choose others with fixed_effects in [analysis]"
        )
    if levels:
        references = (f"{name} = {found[0]}" for name, found in levels.items())
        notes.append(f"Reference levels: {listed(references, len(levels))}.")
    if means := [f"{name} at {table[name].mean():.4g}" for name in used if name not in levels]:
        notes.append(f"Numbers are centred on their means: {listed(means, len(means))}.")

    slopes: dict[str, list[Coded]] = {group: [] for group in GROUPS}
    for group, wanted in specification.slopes.items():
        for term in (term for term in wanted if term in terms):
            if table.groupby(group)[list(term)].nunique().gt(1).all(axis=1).any():
                slopes[group] += coded(term, levels)
            else:
                notes.append(f"No slope for {label(term)} by {group}: it does not vary within any {group}.")
    _require_tractable(table, slopes)
    return MixedDesign(table, terms, levels, outcome, slopes, notes)


def _require_tractable(trials: pd.DataFrame, slopes: Mapping[str, Sequence[Coded]]) -> None:
    for group in GROUPS:
        if len(slopes[group]) > MAX_SLOPES:
            raise NoFit(f"it would have {len(slopes[group])} slopes by {group}; the limit is {MAX_SLOPES}")
    small, large = sorted(trials[group].nunique() * (1 + len(slopes[group])) for group in GROUPS)
    if small * large > MAX_PRODUCT or small**2 * large > MAX_WORK:
        raise NoFit(f"{large:,} random effects crossed with {small:,} are more than yoked can fit")
