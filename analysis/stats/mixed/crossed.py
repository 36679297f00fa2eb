"""Linear algebra for crossed random effects, in time linear in the largest grouping.

With random effects u ~ N(0, I) and the linear predictor Xb + Zu, everything needs H = I + Z'WZ. The effects
that are nested in one grouping, such as all of a participant's own, make a block diagonal part of H.
Eliminating it leaves a dense matrix only as wide as the other effects (its Schur complement).
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.linalg import cho_solve, cholesky, lapack
from scipy.sparse.csgraph import connected_components

MAX_PATTERNS, MIN_BATCH = 16, 6
BATCH_ROWS = 1000
"""Few enough for a batch's part of C to stay in the processor's cache."""


@dataclass(frozen=True)
class RandomEffect:
    """An intercept or a slope for each level of a grouping, with one variance."""

    codes: np.ndarray
    """Each trial's level, numbered from 0."""
    values: np.ndarray
    """What the level's effect is multiplied by in each trial."""

    @cached_property
    def levels(self) -> int:
        return int(self.codes.max()) + 1


@dataclass(frozen=True)
class Blocks:
    """One way to divide the effects into a block for each level of a grouping, and the rest."""

    grouping: RandomEffect
    nested: dict[int, np.ndarray]
    """For each nested effect, each of its levels' place among those of the same block."""
    rest: int

    @property
    def width(self) -> int:
        return sum(int(places.max()) + 1 for places in self.nested.values())

    @property
    def memory(self) -> int:
        return self.grouping.levels * self.width * max(self.width, self.rest) + self.rest**2

    @property
    def work(self) -> int:
        return self.grouping.levels * self.width * (self.width**2 + self.rest**2) + self.rest**3


def cheapest_blocks(effects: Sequence[RandomEffect]) -> Blocks:
    def around(grouping: RandomEffect) -> Blocks:
        nested = {}
        for at, effect in enumerate(effects):
            block = np.empty(effect.levels, int)
            block[effect.codes] = grouping.codes
            if np.array_equal(block[effect.codes], grouping.codes):
                nested[at] = _places_within(block)
        if len(nested) == len(effects):  # The algebra needs a rest.
            nested.popitem()
        return Blocks(grouping, nested, sum(one.levels for at, one in enumerate(effects) if at not in nested))

    return min(map(around, effects), key=lambda blocks: blocks.work)


def _places_within(groups: np.ndarray) -> np.ndarray:
    order, places = np.argsort(groups, kind="stable"), np.empty(len(groups), int)
    places[order] = np.arange(len(groups)) - np.searchsorted(groups[order], groups[order])
    return places


@dataclass(frozen=True)
class Part:
    """D, E or a batch of C: a dense array, of which only the `places` are not zero in Z'WZ."""

    shape: tuple[int, ...]
    places: np.ndarray
    entries: slice

    def filled(self, entries: np.ndarray) -> np.ndarray:
        dense = np.zeros(math.prod(self.shape))
        dense[self.places] = entries[self.entries]
        return dense.reshape(self.shape)


@dataclass(frozen=True)
class Batch:
    """Blocks that meet only some of the other effects, as the people on one list meet only its items."""

    blocks: slice
    columns: np.ndarray
    c: Part


class Crossed:
    """Z without its standard deviations, and the entries of Z'WZ: of D, of each batch of C, then of E."""

    def __init__(self, effects: Sequence[RandomEffect]) -> None:
        plan = cheapest_blocks(effects)
        others = [at for at in range(len(effects)) if at not in plan.nested]
        batch_of = _batches(plan, [effects[at] for at in others])
        block = np.argsort(np.argsort(batch_of, kind="stable"))[plan.grouping.codes]
        self.effects, self.shape, self.rest = effects, (plan.grouping.levels, plan.width), plan.rest
        self.split = plan.grouping.levels * plan.width
        self.size = self.split + plan.rest

        places, first = [], 0
        for at, within in plan.nested.items():
            places.append(block * plan.width + first + within[effects[at].codes])
            first += within.max() + 1
        first = self.split
        for at in others:
            places.append(first + effects[at].codes)
            first += effects[at].levels
        order = [*plan.nested, *others]
        columns, values = np.column_stack(places), np.column_stack([effects[at].values for at in order])
        self.z = _row_by_row(values, columns, self.size)
        self.owner = np.zeros(self.size, int)
        """Which effect each column of Z belongs to. A block's unused columns are zero, whoever owns them."""
        self.owner[columns] = order
        self._lay_out(columns, values, len(plan.nested), np.sort(batch_of))

    def _lay_out(self, columns: np.ndarray, values: np.ndarray, nested: int, batch_of: np.ndarray) -> None:
        blocks, width = self.shape
        block, others = columns[:, 0] // width, columns[:, nested:] - self.split
        # For each trial: where its block's rows of C start, how long they are, and its places in them.
        start, length, within = np.empty_like(block), np.empty_like(block), np.empty_like(others)
        shapes, batches, end = [(blocks, width, width)], [], self.split * width
        for number, trials in pd.Series(block).groupby(batch_of[block]).indices.items():
            first, last = np.searchsorted(batch_of, [number, number + 1])
            met = np.unique(others[trials])
            within[trials], length[trials] = np.searchsorted(met, others[trials]), len(met)
            start[trials] = end + (block[trials] - first) * width * len(met)
            batches.append((slice(first, last), met))
            shapes.append((last - first, width, len(met)))
            end += math.prod(shapes[-1])

        def place(later: int, earlier: int) -> np.ndarray:
            if later < nested:
                return np.asarray(columns[:, later] * width + columns[:, earlier] % width)
            if earlier < nested:
                return np.asarray(start + columns[:, earlier] % width * length + within[:, later - nested])
            return np.asarray(end + others[:, later - nested] * self.rest + others[:, earlier - nested])

        later, earlier = (side.tolist() for side in np.tril_indices(columns.shape[1]))
        places = np.column_stack([place(*pair).astype(np.int32) for pair in zip(later, earlier, strict=True)])
        used = np.zeros(end + self.rest**2, bool)
        used[places] = True
        entry = (np.cumsum(used, dtype=np.int32) - 1)[places]
        self.d, *c, self.e = _parts([*shapes, (self.rest, self.rest)], np.flatnonzero(used))
        self.batches = [Batch(*batch, part) for batch, part in zip(batches, c, strict=True)]
        self.rows, self.columns = np.empty((2, self.e.entries.stop), np.int32)
        self.rows[entry], self.columns[entry] = columns[:, later], columns[:, earlier]
        self.pairs = self.owner[self.rows] * len(self.effects) + self.owner[self.columns]
        """Which two effects each entry is between."""
        self.products = _row_by_row(values[:, later] * values[:, earlier], entry, len(self.rows))
        """Trials by the entries of one triangle of Z'WZ, which are its transpose times the weights."""


def _row_by_row(values: np.ndarray, columns: np.ndarray, width: int) -> sparse.csr_array:
    starts = np.arange(0, values.size + 1, values.shape[1], dtype=np.int32)
    return sparse.csr_array((values.ravel(), columns.ravel().astype(np.int32), starts), (len(values), width))


def _parts(shapes: Sequence[tuple[int, ...]], places: np.ndarray) -> Iterator[Part]:
    """Of arrays that are numbered through, one after the other."""
    start = 0
    for shape in shapes:
        entries = slice(*np.searchsorted(places, [start, start + math.prod(shape)]))
        yield Part(shape, places[entries] - start, entries)
        start += math.prod(shape)


def _batches(plan: Blocks, others: Sequence[RandomEffect]) -> np.ndarray:
    """A number for each block. Those linked through the largest of the other effects go together."""
    largest, blocks = max(others, key=lambda effect: effect.levels), plan.grouping.levels
    ends, size = (plan.grouping.codes, blocks + largest.codes), blocks + largest.levels
    _, linked = connected_components(sparse.coo_array((np.ones(len(ends[0])), ends), (size, size)), False)
    pattern = linked[:blocks] % min(MAX_PATTERNS, max(1, blocks // MIN_BATCH))
    run = _places_within(pattern) * plan.width // max(BATCH_ROWS, 4 * plan.rest)
    return np.unique(pattern * blocks + run, return_inverse=True)[1]


class Precision:
    """H = [[D, C], [C', E]], factored through R = inv(chol(D)), G = RC and S = E - G'G."""

    def __init__(self, crossed: Crossed, deviations: np.ndarray, weights: np.ndarray) -> None:
        self.crossed, self.deviations, self.scales = crossed, deviations, deviations[crossed.owner]
        self._entries = crossed.products.T @ weights
        self._entry_scales = np.outer(deviations, deviations).ravel()[crossed.pairs]
        scaled = self._entries * self._entry_scales
        self._r = _inverse_of_lower(np.linalg.cholesky(crossed.d.filled(scaled) + np.eye(crossed.shape[1])))
        self._g, schur = [], crossed.e.filled(scaled) + np.eye(crossed.rest)
        for batch in crossed.batches:
            self._g.append(g := self._r[batch.blocks] @ batch.c.filled(scaled))
            schur[_square(batch.columns, crossed.rest)] -= _flat(g).T @ _flat(g)
        self._factor = cholesky(schur, lower=True, check_finite=False)
        self.log_determinant = 2 * (
            np.log(self._factor.diagonal()).sum() - np.log(self._r.diagonal(0, 1, 2)).sum()
        )

    def solve(self, right: np.ndarray) -> np.ndarray:
        crossed, count = self.crossed, right.size // len(right)
        top = self._r @ right[: crossed.split].reshape(*crossed.shape, count)
        low = right[crossed.split :].reshape(-1, count).copy()
        for batch, g in zip(crossed.batches, self._g, strict=True):
            low[batch.columns] -= _flat(g).T @ _flat(top[batch.blocks])
        low = cho_solve((self._factor, True), low, check_finite=False)
        for batch, g in zip(crossed.batches, self._g, strict=True):
            top[batch.blocks] -= (_flat(g) @ low[batch.columns]).reshape(-1, *top.shape[1:])
        return np.concatenate([_flat(self._r.mT @ top), low]).reshape(right.shape)

    @cached_property
    def _inverse(self) -> np.ndarray:
        """inv(H) at the entries of Z'WZ. One off the diagonal is doubled, for its mirror image."""
        crossed = self.crossed
        lower = lapack.dpotri(self._factor, lower=True)[0]
        e, d, c = lower + np.tril(lower, -1).T, np.empty(crossed.d.shape), []
        for batch, g in zip(crossed.batches, self._g, strict=True):
            r, spread = self._r[batch.blocks], _flat(g) @ e[_square(batch.columns, crossed.rest)]
            cross = r.mT @ spread.reshape(g.shape)
            d[batch.blocks] = (r.mT + cross @ g.mT) @ r
            c.append(-cross.ravel()[batch.c.places])
        inverse = np.concatenate([d.ravel()[crossed.d.places], *c, e.ravel()[crossed.e.places]])
        return np.asarray(inverse * (2 - (crossed.rows == crossed.columns)))

    def leverages(self) -> np.ndarray:
        """z' inv(H) z for each trial's row z of Z."""
        return np.asarray(self.crossed.products @ (self._inverse * self._entry_scales))

    def log_determinant_gradient(self) -> np.ndarray:
        """By each standard deviation, with the weights held."""
        count = len(self.deviations)
        by_pair = np.bincount(self.crossed.pairs, self._inverse * self._entries, count**2).reshape(
            count, count
        )
        return np.asarray((by_pair + by_pair.T) @ self.deviations)

    def levels_known(self) -> np.ndarray:
        """For each effect, how many perfectly measured levels would say as much about its variance."""
        crossed, diagonal = self.crossed, self.crossed.rows == self.crossed.columns
        return np.bincount(crossed.owner[crossed.rows[diagonal]], (1 - self._inverse[diagonal]) ** 2)


def _flat(blocks: np.ndarray) -> np.ndarray:
    return blocks.reshape(blocks.shape[0] * blocks.shape[1], blocks.shape[2])


def _square(columns: np.ndarray, of: int) -> tuple[np.ndarray | slice, ...]:
    return (slice(None), slice(None)) if len(columns) == of else np.ix_(columns, columns)


def _inverse_of_lower(blocks: np.ndarray) -> np.ndarray:
    """By forward substitution in all blocks at once, which LAPACK would take one by one."""
    lower = np.ascontiguousarray(blocks.transpose(1, 2, 0))
    inverse = np.zeros_like(lower)
    for row in range(len(lower)):
        inverse[row, row] = 1 / lower[row, row]
        inverse[row, :row] = -inverse[row, row] * np.einsum(
            "kb,kjb->jb", lower[row, :row], inverse[:row, :row]
        )
    return np.ascontiguousarray(inverse.transpose(2, 0, 1))
