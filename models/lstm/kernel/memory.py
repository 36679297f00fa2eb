"""The arrays on which the kernel works. Python allocates them all, padded to whole vectors."""

from typing import NamedTuple

import numpy as np

from models.simd.compiler import LANES, inlined
from models.simd.strips import ROWS, STRIP, aligned_zeros


class Shape(NamedTuple):
    """Of a network, whose parameters are one matrix.

    Its rows are each layer's inputs, units and bias, and then the readouts of false and of true (each has
    its bias after its weights). A layer's columns are its input, forget, candidate and output gates, with no
    gap between them.
    """

    zones: int
    words: int
    layers: int
    units: int


class Scenes(NamedTuple):
    words: np.ndarray
    entities: np.ndarray
    lengths: np.ndarray
    truth: np.ndarray


class Tree(NamedTuple):
    """Some scenes as nodes, one for each entity, ordered by position. Node 0 is the state before any."""

    starts: np.ndarray
    """[position]: its first node. Each position has a multiple of ROWS nodes."""
    parents: np.ndarray
    zone_rows: np.ndarray
    word_rows: np.ndarray
    """[node]: the rows of the parameters that its one-hot input selects."""
    ends: np.ndarray
    """[scene]: its last node."""
    shared: np.ndarray
    """[scene]: how many of its nodes it takes from the scene before."""
    free: np.ndarray
    path: np.ndarray
    """[position]: while the tree grows, the next unused node and the latest scene's node."""


class States(NamedTuple):
    scales: np.ndarray
    """[1, gate]: for `squash`."""
    gates: np.ndarray
    """[layer, node, gate]"""
    cells: np.ndarray
    hidden: np.ndarray
    """[layer, node, unit]. Lanes past the last unit hold finite rubbish, which nothing uses."""


class Errors(NamedTuple):
    """The loss's derivatives, for the layer in hand. Lanes past the last unit or gate are zero."""

    gates: np.ndarray
    cells: np.ndarray
    hidden: np.ndarray
    transposed: np.ndarray
    """[gate, unit]: room for some weights."""


@inlined
def recurrent_row(shape: Shape, layer: int) -> int:
    """The first row of a layer's recurrent weights. Its input weights end here, and its bias follows them."""
    return shape.zones + shape.words + layer * (2 * shape.units + 1)


def _round_up(number: int, multiple: int) -> int:
    return -(-number // multiple) * multiple


def _gate_width(shape: Shape) -> int:
    """Room for whole strips, and for whole vectors from where the last gate starts."""
    last_vector = 3 * shape.units + _round_up(shape.units, LANES)
    return _round_up(max(_round_up(4 * shape.units, STRIP), last_vector), LANES)


def new_parameters(shape: Shape) -> np.ndarray:
    rows = recurrent_row.py_func(shape, shape.layers - 1) + shape.units + 1
    return aligned_zeros(rows + 2, _round_up(4 * shape.units, STRIP))


def new_workspace(shape: Shape, scenes: int, positions: int) -> tuple[Tree, States, Errors]:
    nodes = ROWS + _round_up(scenes, ROWS) * positions
    sizes = (positions + 1, nodes, nodes, nodes, scenes, scenes, positions, positions)
    gates, units = _gate_width(shape), _round_up(shape.units, LANES)
    scales = aligned_zeros(1, gates)
    scales[:] = 0.5
    scales[0, 2 * shape.units : 3 * shape.units] = 1
    return (
        Tree(*(np.zeros(size, np.uint32) for size in sizes)),
        States(scales, *(aligned_zeros(shape.layers, nodes, width) for width in (gates, units, units))),
        Errors(
            aligned_zeros(nodes, gates),
            aligned_zeros(nodes, units),
            aligned_zeros(nodes, units),
            aligned_zeros(gates, units),
        ),
    )
