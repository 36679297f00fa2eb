"""What Python calls: predict, differentiate, and train by Adam.

Scenes are laid out as a tree, so that no work goes on padding or on a beginning that neighbours share.
"""

import math

import numpy as np

from models.lstm.kernel.backward import NEGLIGIBLE, backward
from models.lstm.kernel.forward import forward, log_odds
from models.lstm.kernel.memory import Errors, Scenes, Shape, States, Tree
from models.simd.compiler import LANES, entry_point, internal
from models.simd.strips import ROWS
from models.simd.vectors import flush, fma, load, sqrt, store


@internal
def grow(tree: Tree, shape: Shape, scenes: Scenes, chosen: np.ndarray) -> int:
    """Fill the tree with the chosen scenes, and return its depth."""
    words, entities, lengths, _ = scenes
    free, path = tree.free, tree.path
    for position in range(len(free)):
        free[position] = 0
    depth = 0
    for slot in range(len(chosen)):
        scene, before = chosen[slot], chosen[max(slot - 1, 0)]
        shared = 0
        if slot > 0 and words[scene] == words[before]:
            while shared < lengths[scene] and entities[scene, shared] == entities[before, shared]:
                shared += 1
        tree.shared[slot] = shared
        depth = max(depth, lengths[scene])
        for position in range(shared, lengths[scene]):
            free[position] += 1

    start = ROWS
    for position in range(depth):
        count = free[position]
        tree.starts[position] = free[position] = start
        stop = start + (count + ROWS - 1) // ROWS * ROWS
        # No scene ends at a node that only fills a block, so it adds nothing to a gradient.
        for node in range(start + count, stop):
            tree.parents[node] = tree.zone_rows[node] = tree.word_rows[node] = 0
        start = stop
    tree.starts[depth] = start

    for slot in range(len(chosen)):
        scene, shared = chosen[slot], tree.shared[slot]
        parent = path[shared - 1] if shared else np.uint32(0)
        word_row = shape.zones + words[scene]
        for position in range(shared, lengths[scene]):
            node = free[position]
            free[position] = node + 1
            tree.parents[node] = parent
            tree.zone_rows[node] = entities[scene, position]
            tree.word_rows[node] = word_row
            path[position] = parent = node
        tree.ends[slot] = parent
    return depth


# torch's and TensorFlow's defaults for Adam.
BETA_1, BETA_2, EPSILON = 0.9, 0.999, 1e-8


@entry_point
def predict(
    shape: Shape,
    parameters: np.ndarray,
    scenes: Scenes,
    order: np.ndarray,
    tree: Tree,
    states: States,
    odds: np.ndarray,
) -> None:
    """Set each scene's log odds, taking them in the given order, a treeful at a time."""
    for start in range(0, len(order), len(tree.ends)):
        chosen = order[start : start + len(tree.ends)]
        forward(shape, parameters, tree, grow(tree, shape, scenes, chosen), states, np.bool_(False))
        for slot in range(len(chosen)):
            odds[chosen[slot]] = log_odds(shape, parameters, states, tree.ends[slot])


@entry_point
def descend(
    shape: Shape,
    parameters: np.ndarray,
    scenes: Scenes,
    batches: np.ndarray,
    tree: Tree,
    states: States,
    errors: Errors,
    gradients: np.ndarray,
    means: np.ndarray,
    squares: np.ndarray,
    steps_taken: int,
    learning_rate: float,
) -> None:
    """A step of Adam for each batch, leaving the last one's gradients. A rate of 0 only differentiates."""
    for number in range(len(batches)):
        chosen = batches[number]
        depth = grow(tree, shape, scenes, chosen)
        forward(shape, parameters, tree, depth, states, np.bool_(True))
        backward(shape, parameters, tree, depth, states, scenes.truth, chosen, errors, gradients)
        if learning_rate == 0:
            continue
        step = float(steps_taken + number + 1)
        rate, correction = learning_rate / (1 - BETA_1**step), 1 / math.sqrt(1 - BETA_2**step)
        for offset in range(0, parameters.size, LANES):
            gradient = flush(load(gradients, 0, offset), 100 * NEGLIGIBLE)
            mean = flush(fma(load(means, 0, offset), BETA_1, gradient * (1 - BETA_1)), NEGLIGIBLE)
            square = fma(load(squares, 0, offset), BETA_2, gradient * gradient * (1 - BETA_2))
            store(means, 0, offset, mean)
            store(squares, 0, offset, flush(square, NEGLIGIBLE**2))
            change = mean * rate / fma(sqrt(square), correction, EPSILON)
            store(parameters, 0, offset, load(parameters, 0, offset) - change)
