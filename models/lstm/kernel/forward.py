"""The forward pass over a tree of scenes."""

import numpy as np

from models.lstm.kernel.memory import Shape, States, Tree, recurrent_row
from models.simd.compiler import LANES, inlined, internal
from models.simd.strips import ROWS, STRIP, Strip, add, add_scaled, load_strip
from models.simd.vectors import broadcast, fma, load, squash, store, tanh

# Nodes whose gates are worked out before their cells: few enough to stay in the nearest cache.
RUN = 32


@internal
def forward(
    shape: Shape, parameters: np.ndarray, tree: Tree, depth: int, states: States, keep_gates: bool
) -> None:
    """Only a backward pass needs the gates kept. Without one, every run reuses the same few rows."""
    for position in range(depth):
        end = np.int64(tree.starts[position + 1])
        for start in range(np.int64(tree.starts[position]), end, RUN):
            stop = min(start + RUN, end)
            shift = 0 if keep_gates else start
            for layer in range(shape.layers):
                _open_gates(shape, parameters, tree, states, layer, start, stop, shift)
                _update_cells(shape, tree, states, layer, start, stop, shift)


@inlined
def log_odds(shape: Shape, parameters: np.ndarray, states: States, node: int) -> float:
    """That the scene which ends at this node is true."""
    false, true = parameters[-2], parameters[-1]
    hidden = states.hidden[shape.layers - 1, node]
    total = true[shape.units] - false[shape.units]
    for unit in range(shape.units):
        total += (true[unit] - false[unit]) * hidden[unit]
    return total


@inlined
def _open_gates(
    shape: Shape,
    parameters: np.ndarray,
    tree: Tree,
    states: States,
    layer: int,
    start: int,
    stop: int,
    shift: int,
) -> None:
    units, recurrent = shape.units, recurrent_row(shape, layer)
    gates, hidden, parents = states.gates[layer], states.hidden[layer], tree.parents
    for node in range(start, stop, ROWS):
        for column in range(0, parameters.shape[1], STRIP):
            a = b = c = d = load_strip(parameters, recurrent + units, column)
            if layer == 0:
                a = add(a, _look_up(parameters, tree, node, column))
                b = add(b, _look_up(parameters, tree, node + 1, column))
                c = add(c, _look_up(parameters, tree, node + 2, column))
                d = add(d, _look_up(parameters, tree, node + 3, column))
            else:
                below = states.hidden[layer - 1]
                for unit in range(units):
                    weights = load_strip(parameters, recurrent - units + unit, column)
                    a = add_scaled(a, broadcast(below, node, unit), weights)
                    b = add_scaled(b, broadcast(below, node + 1, unit), weights)
                    c = add_scaled(c, broadcast(below, node + 2, unit), weights)
                    d = add_scaled(d, broadcast(below, node + 3, unit), weights)
            sources = parents[node], parents[node + 1], parents[node + 2], parents[node + 3]
            for unit in range(units):
                weights = load_strip(parameters, recurrent + unit, column)
                a = add_scaled(a, broadcast(hidden, sources[0], unit), weights)
                b = add_scaled(b, broadcast(hidden, sources[1], unit), weights)
                c = add_scaled(c, broadcast(hidden, sources[2], unit), weights)
                d = add_scaled(d, broadcast(hidden, sources[3], unit), weights)
            scales, row = load_strip(states.scales, 0, column), node - shift
            _store_squashed(gates, row, column, a, scales)
            _store_squashed(gates, row + 1, column, b, scales)
            _store_squashed(gates, row + 2, column, c, scales)
            _store_squashed(gates, row + 3, column, d, scales)


@inlined
def _look_up(parameters: np.ndarray, tree: Tree, node: int, column: int) -> Strip:
    """Multiplying by a one-hot zone and a one-hot word selects two rows."""
    zone = load_strip(parameters, tree.zone_rows[node], column)
    return add(zone, load_strip(parameters, tree.word_rows[node], column))


@inlined
def _store_squashed(gates: np.ndarray, row: int, column: int, sums: Strip, scales: Strip) -> None:
    store(gates, row, column, squash(sums[0], scales[0]))
    store(gates, row, column + LANES, squash(sums[1], scales[1]))
    store(gates, row, column + 2 * LANES, squash(sums[2], scales[2]))


@inlined
def _update_cells(
    shape: Shape, tree: Tree, states: States, layer: int, start: int, stop: int, shift: int
) -> None:
    units, gates, cells, hidden = shape.units, states.gates[layer], states.cells[layer], states.hidden[layer]
    for unit in range(0, units, LANES):
        for node in range(start, stop):
            row = node - shift
            written = load(gates, row, unit) * load(gates, row, 2 * units + unit)
            cell = fma(load(gates, row, units + unit), load(cells, tree.parents[node], unit), written)
            store(cells, node, unit, cell)
            store(hidden, node, unit, load(gates, row, 3 * units + unit) * tanh(cell))
