"""Three vectors side by side: the unit in which matrices are multiplied.

Each product keeps ROWS strips of sums in registers. With one strip of weights and one input that makes 16
registers, which is all that AVX2 has. The 48 gates of 12 units fill whole strips on every processor.
"""

import math

import numpy as np

from models.simd.compiler import LANES, inlined
from models.simd.vectors import Vector, filled, fma, load, store

Strip = tuple[Vector, Vector, Vector]
STRIP = 3 * LANES
ROWS = 4

CACHE_LINE = 64


@inlined
def zero_strip() -> Strip:
    return filled(0.0), filled(0.0), filled(0.0)


@inlined
def load_strip(matrix: np.ndarray, row: int, column: int) -> Strip:
    return load(matrix, row, column), load(matrix, row, column + LANES), load(matrix, row, column + 2 * LANES)


@inlined
def store_strip(matrix: np.ndarray, row: int, column: int, strip: Strip) -> None:
    store(matrix, row, column, strip[0])
    store(matrix, row, column + LANES, strip[1])
    store(matrix, row, column + 2 * LANES, strip[2])


@inlined
def add_to_row(matrix: np.ndarray, row: int, column: int, strip: Strip) -> None:
    store_strip(matrix, row, column, add(load_strip(matrix, row, column), strip))


@inlined
def add(a: Strip, b: Strip) -> Strip:
    return a[0] + b[0], a[1] + b[1], a[2] + b[2]


@inlined
def add_scaled(sums: Strip, scale: Vector, strip: Strip) -> Strip:
    return fma(scale, strip[0], sums[0]), fma(scale, strip[1], sums[1]), fma(scale, strip[2], sums[2])


def aligned_zeros(*shape: int) -> np.ndarray:
    """Aligned, because a vector that straddles two cache lines costs two loads."""
    size = math.prod(shape)
    spare = np.zeros(size + CACHE_LINE, np.float32)
    start = -spare.ctypes.data % CACHE_LINE // spare.itemsize
    return spare[start : start + size].reshape(shape)
