"""What the engines take and give."""

from dataclasses import dataclass

import numpy as np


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
    """One network's whole life. Its outcome does not depend on which others are trained beside it."""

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
