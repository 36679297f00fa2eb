"""From a table of trials and a specification to the matrices of a mixed model."""

import math
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import product

import numpy as np
import pandas as pd

from analysis.stats.mixed.crossed import Grouping
from stimuli.support.prose import listed, plural

Term = tuple[str, ...]
"""One column, or the columns of an interaction."""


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


def label(term: Iterable[str]) -> str:
    return ":".join(term)


GROUPS = ("participant", "item")
MISSING_NUMBERS = ("", "na", "nan", "n/a")
MAX_COEFFICIENTS, MAX_SLOPES = 100, 12
# On the random effects of the two groupings: their product bounds memory, and times the smaller, time.
MAX_PRODUCT, MAX_WORK = 3e7, 2e10
ALIASED = 1e-9

Coded = tuple[tuple[str, str | None], ...]
"""A column of a design matrix: each of its variables, with a level if that is a factor."""


class NoFit(Exception):
    """Why these trials cannot support the model."""


@dataclass(frozen=True)
class MixedDesign:
    trials: pd.DataFrame
    """Exactly those fitted: the groups, the outcome and the predictors."""
    outcome: str
    terms: list[Term]
    levels: dict[str, list[str]]
    """Of each factor, its reference first. Any other predictor is a number."""
    slopes: dict[str, list[Coded]]
    notes: list[str]

    @cached_property
    def columns(self) -> list[Coded]:
        """The intercept and each term's columns, aliased ones included."""
        return [(), *(column for term in self.terms for column in _coded(term, self.levels))]

    @cached_property
    def matrix(self) -> np.ndarray:
        return np.column_stack([_values(self.trials, column) for column in self.columns])

    @cached_property
    def gram(self) -> np.ndarray:
        return self.matrix.T @ self.matrix

    @cached_property
    def groupings(self) -> list[Grouping]:
        return [
            Grouping(
                pd.factorize(self.trials[group], sort=True)[0],
                np.array([self.slope_values(column) for column in [(), *self.slopes[group]]]),
            )
            for group in GROUPS
        ]

    def slope_values(self, column: Coded) -> np.ndarray:
        return _values(self.trials, column, self.levels)

    def independent(self, without: Collection[Term] = ()) -> tuple[int, ...]:
        """The columns that earlier ones do not determine, once some terms are taken out."""
        rest, kept = self.gram.copy(), []
        for at, column in enumerate(self.columns):
            if tuple(dict(column)) not in without and rest[at, at] > ALIASED * self.gram[at, at]:
                kept.append(at)
                rest -= np.outer(rest[at], rest[at] / rest[at, at])
        return tuple(kept)


def column_name(column: Coded) -> str:
    return label(name if level is None else f"{name}[{level}]" for name, level in column) or "Intercept"


def _coded(term: Term, levels: Mapping[str, Sequence[str]]) -> list[Coded]:
    """Treatment coding, with the first variable changing fastest, as in R."""
    choices: list[Sequence[str | None]] = [levels[name][1:] if name in levels else [None] for name in term]
    return [tuple(zip(term, chosen[::-1], strict=True)) for chosen in product(*choices[::-1])]


def _values(
    trials: pd.DataFrame, column: Coded, centred: Mapping[str, Sequence[str]] | None = None
) -> np.ndarray:
    """A slope's factors are `centred`, so that the reference level is not forced to vary least."""
    values = np.ones(len(trials))
    for name, level in column:
        if level is None:
            values *= trials[name].to_numpy() - trials[name].mean()
        else:
            values *= trials[name].eq(level).to_numpy() - (1 / len(centred[name]) if centred else 0)
    return values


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

    levels = {name: _levels(table[name], order) for name in used if table[name].dtype != float}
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
                slopes[group] += _coded(term, levels)
            else:
                notes.append(f"No slope for {label(term)} by {group}: it does not vary within any {group}.")
    _require_tractable(table, slopes)
    return MixedDesign(table, outcome, terms, levels, slopes, notes)


def _levels(column: pd.Series, order: Sequence[str]) -> list[str]:
    present = set(column.unique())
    return list(dict.fromkeys([*(level for level in order if level in present), *sorted(present)]))


def _require_tractable(trials: pd.DataFrame, slopes: Mapping[str, Sequence[Coded]]) -> None:
    for group in GROUPS:
        if len(slopes[group]) > MAX_SLOPES:
            raise NoFit(f"it would have {len(slopes[group])} slopes by {group}; the limit is {MAX_SLOPES}")
    small, large = sorted(trials[group].nunique() * (1 + len(slopes[group])) for group in GROUPS)
    if small * large > MAX_PRODUCT or small**2 * large > MAX_WORK:
        raise NoFit(f"{large:,} random effects crossed with {small:,} are more than yoked can fit")
