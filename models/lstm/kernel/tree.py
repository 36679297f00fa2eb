"""Lay scenes out as a tree, so that no work goes on padding or on a beginning that neighbours share."""

import numpy as np

from models.lstm.kernel.memory import Scenes, Shape, Tree
from models.simd.compiler import internal
from models.simd.strips import ROWS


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
