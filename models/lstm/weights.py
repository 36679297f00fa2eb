"""A network's weights, laid out in one array, and their initial values. Both engines start from these."""

from dataclasses import dataclass

import numpy as np

from models.lstm.plans import Recipe

GATES = 4
"""Input, forget, candidate and output, in torch's order."""


@dataclass(frozen=True)
class Weights:
    """Each matrix is [source, target]."""

    layers: list[np.ndarray]
    """Rows: the layer's inputs (in the first, zones and then words), its own units, and the bias."""
    readout: np.ndarray
    """Rows: the top layer's units, and the bias. Columns: false and true."""


def initial_weights(recipe: Recipe, seed: int) -> Weights:
    rng = np.random.default_rng(seed)
    units = recipe.units

    def glorot(sources: int, targets: int) -> np.ndarray:
        limit = np.sqrt(6 / (sources + targets))
        matrix = np.zeros((sources + 1, targets), np.float32)
        matrix[:-1] = rng.uniform(-limit, limit, (sources, targets))
        return matrix

    inputs = [recipe.zones + recipe.words] + [units] * (recipe.layers - 1)
    layers = [glorot(width + units, GATES * units) for width in inputs]
    for layer in layers:
        layer[-1, units : 2 * units] = 1  # The forget gate starts open.
    return Weights(layers, glorot(units, 2))
