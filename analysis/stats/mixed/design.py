"""From a table of trials and a specification to the matrices of a mixed model."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import pandas as pd

from analysis.stats.design_matrix import DesignMatrix, Term, coded, label, levels_in
from analysis.stats.groups import item_groups
from analysis.stats.mixed.crossed import Crossed, RandomEffect, cheapest_blocks
from analysis.stats.mixed.random_terms import (
    GROUPS,
    Depth,
    RandomStructure,
    RandomTerm,
    Strata,
    between_rank,
    identifiable,
    variation,
    varies_within,
)
from stimuli.support.prose import listed, plural


@dataclass(frozen=True)
class Specification:
    fixed: list[Term]
    """Main effects first. Every interaction comes with its lower-order terms."""
    slopes: dict[str, list[Term]] = field(default_factory=dict)
    """For `participant` and for `item`, where the researcher chose them."""
    factors: frozenset[str] = frozenset()
    """Columns that are factors even if they hold numbers."""
    groups: tuple[str, ...] = ()
    """Columns by which items are related."""
    varying: tuple[str, ...] = ()
    """The groups, `participant` and `item` among them, by which every effect may vary."""
    by_design: bool = False
    """Whether the model has those random effects, and tests for small samples."""

    @property
    def columns(self) -> list[str]:
        return [term[0] for term in self.fixed if len(term) == 1]


UNRELATED = "alone: "
"""Starts the name of the group of an item that is in none."""
MISSING_NUMBERS = ("", "na", "nan", "n/a")
MAX_COEFFICIENTS, MAX_SLOPES = 100, 12
# Numbers held, multiplications for one factoring, and products of two effects on one trial.
MAX_MEMORY, MAX_WORK, MAX_PRODUCTS = 4e7, 5e10, 1e8
UNASKED = 0.5
"""The share of those limits that random effects which nobody asked for may bring a model to."""


class NoFit(Exception):
    """Why these trials cannot support the model."""


@dataclass(frozen=True)
class MixedDesign(DesignMatrix):
    """Its `table` holds exactly the trials fitted: the groups, the outcome and the predictors."""

    outcome: str
    specification: Specification
    slopes: list[RandomTerm]
    """Those that the researcher chose."""
    notes: list[str]
    depth: Depth
    rows: np.ndarray
    """The places of its trials in the table that it was built from."""

    @cached_property
    def random(self) -> RandomStructure:
        asked, table = self.specification, self.table
        related = table.drop_duplicates("item")[list(asked.groups)]
        groups = item_groups(related.astype(str).replace(f"^{UNRELATED}.*", "", regex=True))
        free = [name for name in groups.codes if between_rank(self, name) < table[name].nunique()]
        modelled, too_few = free * (self.depth >= Depth.GROUPS), dict(groups.too_few)
        too_few |= {name: count for name, count in groups.counts.items() if name not in modelled}
        required = [
            term for group in GROUPS for term in (RandomTerm(group), *self.slopes) if term.group == group
        ]
        further = [RandomTerm(name) for name in modelled]
        for group in (*GROUPS, *modelled):
            further += variation(self, group, self.depth) if group in asked.varying else []
        allowed = {
            group: {term.term for term in (*required, *further) if term.group == group}
            for group in (*GROUPS, *modelled)
        }
        # A fixed factor's levels are what a test is about, and not a sample.
        too_few = {name: count for name, count in too_few.items() if name not in self.levels}
        return RandomStructure(identifiable(table, required, further), allowed, too_few)

    @cached_property
    def strata(self) -> Strata:
        return Strata(self, self.random, self.specification.by_design)

    @cached_property
    def crossed(self) -> Crossed:
        """Raises NoFit if there are too many random effects."""
        terms = self.random.terms
        for group, count in Counter(term.group for term in terms if term.term).items():
            if count > MAX_SLOPES:
                raise NoFit(f"it would have {count} slopes by {group}; the limit is {MAX_SLOPES}")
        effects = [RandomEffect(one.codes(self.table), self.values(one.slope, centred=True)) for one in terms]
        blocks, products = cheapest_blocks(effects), len(self.table) * math.comb(len(terms) + 1, 2)
        load = max(blocks.memory / MAX_MEMORY, blocks.work / MAX_WORK, products / MAX_PRODUCTS)
        if load > (UNASKED if len(terms) > len(GROUPS) + len(self.slopes) else 1):
            count = sum(effect.levels for effect in effects)
            raise NoFit(
                f"{count:,} crossed random effects on {len(self.table):,} trials are more than yoked can fit"
            )
        return Crossed(effects)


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
    asked, trials = specification.columns, trials.reset_index(drop=True)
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
    table = table[[*GROUPS, outcome, *used]]
    for name in (name for name in specification.groups if name not in used):
        cells = trials[name].loc[table.index]
        table[name] = cells.where(cells != "", UNRELATED + table["item"].astype(str))
    rows, table = table.index.to_numpy(), table.reset_index(drop=True)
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

    slopes = []
    for group, wanted in specification.slopes.items():
        for term in (term for term in wanted if term in terms):
            if varies_within(table, group, term):
                slopes += [RandomTerm(group, column) for column in coded(term, levels)]
            else:
                notes.append(f"No slope for {label(term)} by {group}: it does not vary within any {group}.")
    depth = max(Depth) if specification.by_design else Depth.INTERCEPTS
    return MixedDesign(table, terms, levels, outcome, specification, slopes, notes, depth, rows)
