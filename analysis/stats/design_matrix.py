"""The one design matrix, for the plain and mixed regressions and for the controls of a correlation."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import product

import numpy as np
import pandas as pd
from scipy import sparse

Term = tuple[str, ...]
"""One column, or the columns of an interaction."""
Coded = tuple[tuple[str, str | None], ...]
"""A column of a design matrix: each of its variables, with a level if that is a factor."""
ALIASED = 1e-9


@dataclass(frozen=True)
class DesignMatrix:
    """An intercept and the terms, with factors in treatment coding and numbers centred on their means."""

    table: pd.DataFrame
    terms: list[Term]
    levels: dict[str, list[str]]
    """Of each factor, its reference first. Any other variable is a number."""

    @cached_property
    def columns(self) -> list[Coded]:
        """Aliased ones included."""
        return [(), *(column for term in self.terms for column in coded(term, self.levels))]

    @cached_property
    def matrix(self) -> np.ndarray:
        return np.column_stack([self.values(column) for column in self.columns])

    @cached_property
    def sparse(self) -> sparse.csr_array:
        """The same, for factors with hundreds of levels."""
        return sparse.vstack(
            [sparse.csr_array(self.values(column)[None]) for column in self.columns]
        ).T.tocsr()

    @cached_property
    def gram(self) -> np.ndarray:
        return self.matrix.T @ self.matrix

    @cached_property
    def _codes(self) -> dict[str, np.ndarray]:
        return {name: pd.Index(levels).get_indexer(self.table[name]) for name, levels in self.levels.items()}

    def values(self, column: Coded, centred: bool = False) -> np.ndarray:
        """A random slope's factors are `centred`, so that the reference level is not forced to vary least."""
        values = np.ones(len(self.table))
        for name, level in column:
            if level is None:
                values *= self.table[name].to_numpy() - self.table[name].mean()
            else:
                levels = self.levels[name]
                values *= (self._codes[name] == levels.index(level)) - centred / len(levels)
        return values

    def independent(self, without: Collection[Term] = ()) -> tuple[int, ...]:
        """The columns that earlier ones do not determine, once some terms are taken out."""
        rest, kept = self.gram.copy(), []
        for at, column in enumerate(self.columns):
            if tuple(dict(column)) not in without and rest[at, at] > ALIASED * self.gram[at, at]:
                kept.append(at)
                rest -= np.outer(rest[at], rest[at] / rest[at, at])
        return tuple(kept)

    def estimable(self, weights: np.ndarray) -> np.ndarray:
        """Whether the data determine each row's weighted sum of the coefficients, aliased ones included."""
        kept = list(self.independent())
        in_terms_of_kept = np.linalg.solve(self.gram[np.ix_(kept, kept)], self.gram[kept])
        return np.asarray(np.isclose(weights[:, kept] @ in_terms_of_kept, weights, atol=1e-6).all(axis=1))

    def names(self, kept: Collection[int]) -> tuple[list[str], list[str]]:
        """Of the columns `kept`, and of the others."""
        names = [(column_name(column), at in kept) for at, column in enumerate(self.columns)]
        return [name for name, stays in names if stays], [name for name, stays in names if not stays]


def label(term: Iterable[str]) -> str:
    return ":".join(term)


def column_name(column: Coded) -> str:
    return label(name if level is None else f"{name}[{level}]" for name, level in column) or "Intercept"


def coded(term: Term, levels: Mapping[str, Sequence[str]]) -> list[Coded]:
    """Treatment coding, with the first variable changing fastest, as in R."""
    choices: list[Sequence[str | None]] = [levels[name][1:] if name in levels else [None] for name in term]
    return [tuple(zip(term, chosen[::-1], strict=True)) for chosen in product(*choices[::-1])]


def levels_in(column: pd.Series, order: Sequence[str] = ()) -> list[str]:
    """Those named in `order` first and the rest alphabetically, so that the order of rows never matters."""
    present = set(column.unique()) - {""}
    return list(dict.fromkeys([*(level for level in order if level in present), *sorted(present)]))
