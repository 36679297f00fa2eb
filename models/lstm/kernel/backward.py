"""Backpropagation through a tree of scenes, one layer at a time from the top."""

import math

import numpy as np

from models.lstm.kernel.forward import log_odds
from models.lstm.kernel.memory import Errors, Shape, States, Tree, recurrent_row
from models.simd.compiler import LANES, inlined, internal
from models.simd.strips import ROWS, STRIP, add, add_scaled, add_to_row, load_strip, zero_strip
from models.simd.vectors import broadcast, filled, flush, fma, load, store, tanh

# Ten orders of magnitude below Adam's epsilon, so dropping it changes no update.
NEGLIGIBLE = 1e-18


@internal
def backward(
    shape: Shape,
    parameters: np.ndarray,
    tree: Tree,
    depth: int,
    states: States,
    truth: np.ndarray,
    chosen: np.ndarray,
    errors: Errors,
    gradients: np.ndarray,
) -> None:
    """Set `gradients` to those of the mean cross-entropy over the chosen scenes."""
    units, nodes = shape.units, np.int64(tree.starts[depth])
    _clear(gradients, len(gradients))
    _clear(errors.hidden, nodes)
    for slot in range(len(chosen)):
        node = tree.ends[slot]
        probability = 1 / (1 + math.exp(-np.float64(log_odds(shape, parameters, states, node))))
        error = np.float32((probability - truth[chosen[slot]]) / len(chosen))
        for unit in range(units):
            errors.hidden[node, unit] += error * (parameters[-1, unit] - parameters[-2, unit])
            gradients[-1, unit] += error * states.hidden[shape.layers - 1, node, unit]
        gradients[-1, units] += error
    for column in range(units + 1):
        gradients[-2, column] = -gradients[-1, column]

    for layer in range(shape.layers - 1, -1, -1):
        recurrent = recurrent_row(shape, layer)
        _clear(errors.cells, nodes)
        _transpose(parameters, recurrent, units, errors.transposed)
        for position in range(depth - 1, -1, -1):
            start, stop = np.int64(tree.starts[position]), np.int64(tree.starts[position + 1])
            _through_cells(units, tree, states, layer, start, stop, errors)
            if position > 0:
                _through_weights(units, tree.parents, start, stop, errors)
        _weight_gradients(units, states.hidden[layer], tree.parents, nodes, errors, gradients, recurrent)
        _row_gradients(tree, layer, nodes, errors, gradients, recurrent + units)
        if layer > 0:
            below = states.hidden[layer - 1]
            _weight_gradients(units, below, None, nodes, errors, gradients, recurrent - units)
            _clear(errors.hidden, nodes)
            _transpose(parameters, recurrent - units, units, errors.transposed)
            _through_weights(units, None, np.int64(ROWS), nodes, errors)


@inlined
def _clear(matrix: np.ndarray, rows: int) -> None:
    for offset in range(0, rows * matrix.shape[1], LANES):
        store(matrix, 0, offset, filled(0.0))


@inlined
def _transpose(parameters: np.ndarray, first_row: int, units: int, transposed: np.ndarray) -> None:
    for unit in range(units):
        weights = parameters[first_row + unit]
        for gate in range(4 * units):
            transposed[gate, unit] = weights[gate]


@inlined
def _source(parents: np.ndarray | None, node: int) -> int:
    """Recurrent weights read a node's parent. Those between layers, given no parents, read the node."""
    if parents is None:
        return node
    return parents[node]


@inlined
def _through_cells(
    units: int, tree: Tree, states: States, layer: int, start: int, stop: int, errors: Errors
) -> None:
    gates, cells = states.gates[layer], states.cells[layer]
    # A gate's last vector spills zeros onto the start of the next gate, so that start is written after it.
    for unit in range((units - 1) // LANES * LANES, -1, -LANES):
        for node in range(start, stop):
            parent = tree.parents[node]
            input_gate, forget_gate = load(gates, node, unit), load(gates, node, units + unit)
            candidate, output_gate = load(gates, node, 2 * units + unit), load(gates, node, 3 * units + unit)
            squashed = tanh(load(cells, node, unit))
            d_squashed = flush(load(errors.hidden, node, unit), NEGLIGIBLE) * output_gate
            cell = flush(
                fma(d_squashed, 1.0 - squashed * squashed, load(errors.cells, node, unit)), NEGLIGIBLE
            )
            d_candidate, d_previous = cell * input_gate, cell * forget_gate
            store(errors.cells, parent, unit, load(errors.cells, parent, unit) + d_previous)
            store(errors.gates, node, unit, d_candidate * candidate * (1.0 - input_gate))
            store(
                errors.gates, node, units + unit, d_previous * load(cells, parent, unit) * (1.0 - forget_gate)
            )
            store(errors.gates, node, 2 * units + unit, d_candidate * (1.0 - candidate * candidate))
            store(errors.gates, node, 3 * units + unit, d_squashed * squashed * (1.0 - output_gate))


@inlined
def _through_weights(units: int, parents: np.ndarray | None, start: int, stop: int, errors: Errors) -> None:
    """Pass the gates' errors through the transposed weights, to the hidden states that fed them."""
    for node in range(start, stop, ROWS):
        for unit in range(0, units, LANES):
            a = b = c = d = filled(0.0)
            for gate in range(4 * units):
                weights = load(errors.transposed, gate, unit)
                a = fma(broadcast(errors.gates, node, gate), weights, a)
                b = fma(broadcast(errors.gates, node + 1, gate), weights, b)
                c = fma(broadcast(errors.gates, node + 2, gate), weights, c)
                d = fma(broadcast(errors.gates, node + 3, gate), weights, d)
            sums = a, b, c, d
            for row in range(ROWS):
                source = _source(parents, node + row)
                store(errors.hidden, source, unit, load(errors.hidden, source, unit) + sums[row])


@internal
def _weight_gradients(
    units: int,
    inputs: np.ndarray,
    parents: np.ndarray | None,
    nodes: int,
    errors: Errors,
    gradients: np.ndarray,
    first_row: int,
) -> None:
    for column in range(0, gradients.shape[1], STRIP):
        for unit in range(0, units, ROWS):
            a = b = c = d = zero_strip()
            for node in range(ROWS, nodes):
                source, error = _source(parents, node), load_strip(errors.gates, node, column)
                a = add_scaled(a, broadcast(inputs, source, unit), error)
                b = add_scaled(b, broadcast(inputs, source, unit + 1), error)
                c = add_scaled(c, broadcast(inputs, source, unit + 2), error)
                d = add_scaled(d, broadcast(inputs, source, unit + 3), error)
            sums = a, b, c, d
            for row in range(min(ROWS, units - unit)):
                add_to_row(gradients, first_row + unit + row, column, sums[row])


@inlined
def _row_gradients(
    tree: Tree, layer: int, nodes: int, errors: Errors, gradients: np.ndarray, bias_row: int
) -> None:
    """Of the rows that are added whole: the bias and, in the first layer, the zones and words."""
    for column in range(0, gradients.shape[1], STRIP):
        total = zero_strip()
        for node in range(ROWS, nodes):
            error = load_strip(errors.gates, node, column)
            total = add(total, error)
            if layer == 0:
                add_to_row(gradients, tree.zone_rows[node], column, error)
                add_to_row(gradients, tree.word_rows[node], column, error)
        add_to_row(gradients, bias_row, column, total)
