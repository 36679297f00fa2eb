"""What both engines take and give, and the weights from which they start."""

from dataclasses import dataclass

import numpy as np

GATES = 4
"""Input, forget, candidate and output, in torch's order."""


@dataclass(frozen=True)
class Recipe:
    """A stack of LSTM layers as in TensorFlow's LSTMCell (Glorot weights, forget bias 1), trained by Adam.

    Each input is a one-hot zone beside a one-hot word. A softmax over true and false reads the top layer
    at the last entity.
    """

    words: int
    zones: int = 4
    layers: int = 2
    units: int = 12
    learning_rate: float = 1e-4


@dataclass(frozen=True)
class Examples:
    words: np.ndarray
    entities: np.ndarray
    """int8 [example, position]: the zone, or -1 past the end of the scene."""
    truth: np.ndarray


@dataclass(frozen=True)
class Plan:
    """One network's whole life."""

    seed: int
    """Of its initial weights."""
    training: Examples
    batches: np.ndarray
    """[step, batch]: indices into `training`."""
    test: Examples
    evaluate_after: np.ndarray
    """The steps, counted from 1 and rising, after which it is tested."""
    probes: Examples
    """Put to it once, after the last step. There may be none."""


@dataclass(frozen=True)
class Outcome:
    says_true: np.ndarray
    """bool [evaluation, test example]."""
    probabilities: np.ndarray
    """For each probe, that it is true."""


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
