"""Linear algebra for two crossed groupings, in time linear in the larger one.

With random effects u ~ N(0, I) and the linear predictor Xb + Zu, everything needs H = I + Z'WZ. A trial has
one level of each grouping, so the larger grouping's part of H is block diagonal. Eliminating it leaves a
dense matrix only as wide as the smaller grouping (its Schur complement).
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import product

import numpy as np
from scipy.linalg import cho_factor, cho_solve


@dataclass(frozen=True)
class Grouping:
    codes: np.ndarray
    """Each trial's level, numbered from 0."""
    values: np.ndarray
    """A row for the intercept and each slope, and a column a trial."""

    @cached_property
    def levels(self) -> int:
        return int(self.codes.max()) + 1

    @property
    def size(self) -> int:
        return self.levels * len(self.values)


class Crossed:
    """Z without its standard deviations: a row of `values` for each variance, the larger grouping's first."""

    def __init__(self, large: Grouping, small: Grouping) -> None:
        self.large, self.small, self.split = large, small, len(large.values)
        self.size = large.size + small.size
        self.values = np.vstack([large.values, small.values])
        rows, columns = (
            one.codes * len(one.values) + np.arange(len(one.values))[:, None] for one in (large, small)
        )
        self.places = np.vstack([rows, columns + large.size])
        self.cross_places = rows[:, None] * small.size + columns
        self.block_places = [_block_places(large), _block_places(small)]


def _block_places(grouping: Grouping) -> np.ndarray:
    width = len(grouping.values)
    return grouping.codes * width**2 + np.arange(width**2).reshape(width, width, 1)


def _sums(places: np.ndarray, values: np.ndarray, shape: Sequence[int]) -> np.ndarray:
    return np.bincount(places.ravel(), values.ravel(), int(np.prod(shape))).reshape(shape)


class Scaled:
    """Z at given standard deviations."""

    def __init__(self, crossed: Crossed, deviations: np.ndarray) -> None:
        self.crossed, self.values = crossed, crossed.values * deviations[:, None]

    def times(self, effects: np.ndarray) -> np.ndarray:
        return np.einsum("kn,kn->n", self.values, effects[self.crossed.places])

    def transposed_times(self, by_trial: np.ndarray) -> np.ndarray:
        return _sums(self.crossed.places, self.values * by_trial, [self.crossed.size])


class Precision:
    """H = [[D, C], [C', E]], factored through D and S = E - C' inv(D) C."""

    def __init__(self, z: Scaled, weights: np.ndarray) -> None:
        self.z, crossed = z, z.crossed
        large, small = crossed.large, crossed.small
        sides = np.split(z.values, [crossed.split])
        d, e = (
            np.eye(len(side))
            + _sums(places, (side * weights)[:, None] * side, [one.levels, len(side), len(side)])
            for one, side, places in zip((large, small), sides, crossed.block_places, strict=True)
        )
        c = _sums(crossed.cross_places, (sides[0] * weights)[:, None] * sides[1], [large.size, small.size])
        self.d_inverse = np.linalg.inv(d)
        self.reduced = self._over_d(c)
        schur = -(c.T @ self.reduced)
        self._small_blocks = np.arange(small.size).reshape(small.levels, -1)
        schur[self._small_blocks[:, :, None], self._small_blocks[:, None]] += e
        self.factor = cho_factor(schur, check_finite=False)
        self.log_determinant = np.linalg.slogdet(d)[1].sum() + 2 * np.log(self.factor[0].diagonal()).sum()

    def _over_d(self, right: np.ndarray) -> np.ndarray:
        blocks = right.reshape(*self.d_inverse.shape[:2], -1)
        return np.einsum("ljk,lkm->ljm", self.d_inverse, blocks).reshape(right.shape)

    def solve(self, right: np.ndarray) -> np.ndarray:
        top, bottom = np.split(right, [len(self.reduced)])
        low = cho_solve(self.factor, bottom - self.reduced.T @ top, check_finite=False)
        return np.concatenate([self._over_d(top) - self.reduced @ low, low])

    def solved_rows(self) -> np.ndarray:
        """inv(H) z for each trial's row z of Z, at that trial's own effects only."""
        crossed, values = self.z.crossed, self.z.values
        split, shape = crossed.split, (*self.d_inverse.shape[:2], -1)
        s_inverse = cho_solve(self.factor, np.eye(crossed.small.size), check_finite=False)
        cross = self.reduced @ s_inverse
        blocks = (
            self.d_inverse + np.einsum("ljm,lkm->ljk", cross.reshape(shape), self.reduced.reshape(shape)),
            s_inverse[self._small_blocks[:, :, None], self._small_blocks[:, None]],
        )
        solved = np.concatenate(
            [
                np.einsum("jkn,kn->jn", block.ravel()[places], side)
                for block, places, side in zip(
                    blocks, crossed.block_places, np.split(values, [split]), strict=True
                )
            ]
        )
        for row, column in product(range(split), range(len(values) - split)):
            between = cross.ravel()[crossed.cross_places[row, column]]
            solved[row] -= between * values[split + column]
            solved[split + column] -= between * values[row]
        return solved
