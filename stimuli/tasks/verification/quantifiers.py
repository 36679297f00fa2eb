"""Quantifiers Q(A)(B): the ten of Mhasawade et al. (2018), and the researcher's own."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache, cached_property, lru_cache
from typing import Literal

import numpy as np
from pydantic import Field, field_validator

from stimuli.folder import StudyFolder
from stimuli.support.errors import UserError
from stimuli.support.prose import nearest
from stimuli.support.text import fold
from stimuli.support.toml import Section, validate
from stimuli.tasks.verification.expressions import Condition, parse_condition
from stimuli.tasks.verification.scenes import MIRRORED, sizes_up_to

Direction = Literal["increasing", "decreasing", "constant", "none"]

CHECKED_ENTITIES = 20
"""A quantifier's properties are worked out over all scenes of up to this size."""
# Moving an entity from the first of these zones to the second makes that set larger.
GROWTH = {"A": ((2, 1), (3, 0)), "B": ((0, 1), (3, 2))}


@dataclass(frozen=True)
class Quantifier:
    name: str
    expression: str
    sentence: str = ""
    """In English, with {A} and {B} for plural nouns such as "circles" and "blue shapes"."""
    mirrored: bool = False
    """Whether the expression applies with A and B exchanged."""

    def holds(self, sizes: np.ndarray) -> np.ndarray:
        """The truth value for each [..., zone] of zone sizes."""
        sizes = np.asarray(sizes)
        rows = sizes.reshape(-1, 4)[:, MIRRORED] if self.mirrored else sizes.reshape(-1, 4)
        if rows.sum(axis=1).max(initial=0) <= CHECKED_ENTITIES:
            truths = _truth_table(self.expression)[tuple(rows.T)]
        else:
            distinct, places = np.unique(rows, axis=0, return_inverse=True)
            truths = _evaluated(_condition(self.expression), distinct)[places]
        return truths.reshape(sizes.shape[:-1])

    @cached_property
    def conservative(self) -> bool:
        """Whether Q(A)(B) always equals Q(A)(A ∩ B), in which the entities in B only are in neither."""
        sizes = _checked_sizes()
        restricted = sizes.copy()
        restricted[:, 3] += restricted[:, 2]
        restricted[:, 2] = 0
        return np.array_equal(self.holds(sizes), self.holds(restricted))

    def monotone(self, argument: Literal["A", "B"]) -> Direction:
        """Whether truth survives making that set larger, smaller, both or neither, in a fixed universe."""
        gains = losses = False
        for source, target in GROWTH[argument]:
            before = _checked_sizes()[_checked_sizes()[:, source] > 0]
            change = self.holds(before + np.eye(4, dtype=int)[target] - np.eye(4, dtype=int)[source])
            change = change.astype(int) - self.holds(before)
            gains, losses = gains or change.max() > 0, losses or change.min() < 0
        if gains:
            return "none" if losses else "increasing"
        return "decreasing" if losses else "constant"

    def negates(self, other: "Quantifier") -> bool:
        return np.array_equal(self.holds(_checked_sizes()), ~other.holds(_checked_sizes()))

    def mirror(self, among: Mapping[str, "Quantifier"]) -> "Quantifier":
        """Q'(A)(B) = Q(B)(A), under its own name if it has one."""
        image = Quantifier(f"mirror of {self.name}", self.expression, mirrored=not self.mirrored)
        truths = image.holds(_checked_sizes())
        named = (other for other in among.values() if np.array_equal(other.holds(_checked_sizes()), truths))
        return next(named, image)


@cache
def _checked_sizes() -> np.ndarray:
    return sizes_up_to(CHECKED_ENTITIES)


_condition = cache(parse_condition)


def _evaluated(condition: Condition, rows: np.ndarray) -> np.ndarray:
    return np.array([condition(tuple(row)) for row in rows.tolist()], bool)


@cache
def _truth_table(expression: str) -> np.ndarray:
    table = np.zeros((CHECKED_ENTITIES + 1,) * 4, bool)
    table[tuple(_checked_sizes().T)] = _evaluated(_condition(expression), _checked_sizes())
    return table


PAPER = (
    Quantifier("all", "a_only == 0", "All {A} are {B}."),
    Quantifier("not all", "a_only != 0", "Not all {A} are {B}."),
    Quantifier("most AB", "a_only < both", "Most {A} are {B}."),
    Quantifier("most A nonB", "a_only > both", "Most {A} are not {B}."),
    Quantifier("exactly half AB", "a_only == both", "Exactly half of the {A} are {B}."),
    Quantifier("only", "b_only == 0", "Only {A} are {B}."),
    Quantifier("not only", "b_only != 0", "Not only {A} are {B}."),
    Quantifier("most BA", "b_only < both", "Most {B} are {A}."),
    Quantifier("most B nonA", "b_only > both", "Most {B} are not {A}."),
    Quantifier("exactly half BA", "b_only == both", "Exactly half of the {B} are {A}."),
)


class OwnQuantifier(Section):
    name: str = Field(pattern=r"^\S(.{0,58}\S)?$")
    expression: str
    sentence: str = ""

    @field_validator("expression")
    @classmethod
    def _decides_something(cls, expression: str) -> str:
        truths = _truth_table(expression)[tuple(_checked_sizes().T)]
        if truths.all() or not truths.any():
            raise ValueError(f"'{expression}' is {str(truths[0]).lower()} of every scene.")
        return expression


class _OwnQuantifiers(Section):
    quantifiers: list[OwnQuantifier] = Field([], max_length=100)


class Quantifiers(dict[str, Quantifier]):
    """By name."""

    def find(self, name: str) -> Quantifier:
        """In any letter case. Raises ValueError with the nearest name if there is none."""
        folded = {fold(known): quantifier for known, quantifier in self.items()}
        if fold(name) not in folded:
            raise ValueError(
                f"unknown quantifier '{name}'. Did you mean '{folded[nearest(name, folded)].name}'?"
            )
        return folded[fold(name)]


@lru_cache(maxsize=8)  # Every row of a study's items asks.
def own_quantifiers(study: StudyFolder) -> list[OwnQuantifier]:
    written = {"quantifiers": study.settings.get("quantifiers", [])}
    return validate(_OwnQuantifiers, written, study.settings_path).quantifiers


def read_quantifiers(study: StudyFolder) -> Quantifiers:
    path, own = study.settings_path, own_quantifiers(study)
    found = Quantifiers({quantifier.name: quantifier for quantifier in PAPER})
    for entry in own:
        if fold(entry.name) in map(fold, found):
            raise UserError(
                f"{path}, [[quantifiers]]: '{entry.name}' is already defined. Choose another name."
            )
        found[entry.name] = Quantifier(entry.name, entry.expression, entry.sentence)
    return found
