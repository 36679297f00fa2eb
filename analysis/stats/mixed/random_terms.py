"""The random effects that a design calls for, and how many independent observations each test rests on."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from enum import IntEnum

import numpy as np
import pandas as pd

from analysis.stats.design_matrix import ALIASED, Coded, DesignMatrix, Term, coded, label
from analysis.stats.groups import nouns, scope

GROUPS = ("participant", "item")


class Depth(IntEnum):
    """How much of what the design calls for a model has. It is simplified in this order, from the last."""

    INTERCEPTS = 0
    GROUPS = 1
    MAIN_EFFECTS = 2
    INTERACTIONS = 3


@dataclass(frozen=True)
class RandomTerm:
    """In lme4's notation, (0 + slope | group:within), or (1 | group:within) if there is no slope."""

    group: str
    slope: Coded = ()
    within: Term = ()

    @property
    def grouping(self) -> Term:
        return self.group, *self.within

    @property
    def term(self) -> frozenset[str]:
        """The fixed effect whose variation it is. Empty for an intercept."""
        return frozenset([*self.within, *dict(self.slope)])

    @property
    def words(self) -> str:
        effect = " × ".join(
            [*self.within, *(f"{name} ({level})" if level else name for name, level in self.slope)]
        )
        return (f"{effect} by {self.group}" if effect else nouns(self.group)[1]).replace("_", " ")

    def codes(self, table: pd.DataFrame) -> np.ndarray:
        return np.asarray(table.groupby(list(self.grouping), sort=False).ngroup())


@dataclass(frozen=True)
class Stratum:
    """What an effect is measured against: so many values, of which the fixed effects leave `df`."""

    size: float = math.inf
    df: float = math.inf

    @property
    def widening(self) -> float:
        """Maximum likelihood divides a sum of squares by `size`, where an unbiased variance takes `df`."""
        return math.sqrt(self.size / self.df) if math.isfinite(self.df) else 1.0


@dataclass(frozen=True)
class RandomStructure:
    terms: list[RandomTerm]
    allowed: dict[str, set[frozenset[str]]]
    """For each group, the effects that may vary by it. One lacks a term if another does its work."""
    too_few: dict[str, int] = field(default_factory=dict)
    """Groups of items that are not allowed for, and how many each has."""


def varies_within(table: pd.DataFrame, group: str, term: Term) -> bool:
    codes = pd.factorize(table[group])[0]
    first, varying = np.unique(codes, return_index=True)[1][codes], []
    for name in term:
        values = pd.factorize(table[name])[0]
        varying.append(np.bincount(codes, values != values[first]) > 0)
    return bool(np.all(varying, axis=0).any())


def between_rank(design: DesignMatrix, group: str) -> int:
    """How many independent combinations of the fixed effects are constant within each group."""
    x = pd.DataFrame(design.matrix[:, design.independent()])
    within = (
        (x - x.groupby(design.table[group].to_numpy()).transform("mean")) / np.linalg.norm(x, axis=0)
    ).to_numpy()
    return int((np.linalg.eigvalsh(within.T @ within) < ALIASED).sum())


def variation(design: DesignMatrix, group: str, depth: Depth) -> Iterator[RandomTerm]:
    """Of each effect that varies within the group (Barr, Levy, Scheepers & Tily, 2013).

    A factor of three levels or more has an effect for each group and level, all with one variance. That
    treats its levels alike, and a variance for each could seldom be estimated.
    """
    for term in design.terms:
        wanted = Depth.INTERACTIONS if len(term) > 1 else Depth.MAIN_EFFECTS
        if depth >= wanted and group not in term and varies_within(design.table, group, term):
            within = tuple(name for name in term if len(design.levels.get(name, ())) > 2)
            (slope,) = coded(tuple(name for name in term if name not in within), design.levels)
            yield RandomTerm(group, slope, within)


def identifiable(
    table: pd.DataFrame, required: list[RandomTerm], further: list[RandomTerm]
) -> list[RandomTerm]:
    """Without the `further` terms whose variance could not be told from another's, or from a trial's."""
    kept = list(required)
    seen = {(term.codes(table).tobytes(), term.slope) for term in required}
    for term in further:
        key = term.codes(table).tobytes(), term.slope
        if key not in seen and table.duplicated(list({term.group, *term.term})).any():
            kept.append(term)
            seen.add(key)
    for group in dict.fromkeys(term.group for term in further if term.slope):
        # Where a set's intercept and slopes give each of its items a mean, they are the items' intercepts.
        own = [term for term in kept if term.group == group and not term.within]
        cells = list({group, *(name for term in own for name in term.term)})
        items = table.drop_duplicates(["item", *cells])
        if (
            group not in GROUPS
            and items["item"].is_unique
            and not items.duplicated(cells).any()
            and items[group].value_counts().max() <= len(own)
        ):
            return [term for term in kept if term != RandomTerm("item")]
    return kept


class Strata:
    """What each fixed effect is tested against, by the containment rule of the analysis of variance."""

    def __init__(self, design: DesignMatrix, random: RandomStructure, small_samples: bool) -> None:
        self.design, self.random, self.small_samples = design, random, small_samples
        self._varying = {
            group: {name for name in _variables(design) if varies_within(design.table, group, (name,))}
            for group in random.allowed
        }
        self._counts = {group: design.table[group].nunique() for group in random.allowed}
        self._spent = {group: between_rank(design, group) for group in random.allowed if small_samples}

    def _bearing(self, term: Term) -> dict[str, frozenset[str]]:
        """The groups whose variation is in the term's error, with the part of it that varies within each."""
        parts = {group: frozenset(varying.intersection(term)) for group, varying in self._varying.items()}
        return {
            group: part for group, part in parts.items() if not part or part in self.random.allowed[group]
        }

    def of(self, term: Term, instead: Mapping[str, float] | None = None) -> Stratum:
        """The one with the fewest degrees of freedom. Groups may have other numbers of levels `instead`."""
        found, counts = [Stratum()], {**self._counts, **(instead or {})}
        for group, part in self._bearing(term).items() if self.small_samples else ():
            each = len(coded(tuple(part), self.design.levels))
            if (left := counts[group] - self._spent[group]) > 0:
                found.append(Stratum(counts[group] * each, left * each))
        return min(found, key=lambda stratum: stratum.df)

    def scope(self, term: Term) -> str:
        bearing = self._bearing(term)
        text = scope({group: self._counts[group] for group in (*GROUPS, *bearing)}, self.random.too_few)
        # Through its sets, an effect may vary by item.
        assumed = ["participant"] * ("participant" not in bearing) + ["item"] * (
            set(bearing) <= {"participant"}
        )
        return text + f", if the effect is the same for every {' and '.join(assumed)}" * bool(assumed)


def _variables(design: DesignMatrix) -> list[str]:
    return [term[0] for term in design.terms if len(term) == 1]


def described(terms: Sequence[RandomTerm]) -> Mapping[str, list[str]]:
    """For each group, the fixed effects that vary by it."""
    found: dict[str, dict[str, None]] = {term.group: {} for term in terms}
    for term in (term for term in terms if term.term):
        found[term.group][label([*term.within, *dict(term.slope)])] = None
    return {group: list(effects) for group, effects in found.items()}
