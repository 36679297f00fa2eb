"""One grounded LSTM, on the kernel of `models.lstm`: the network, its optimiser and its training."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from models.lstm.grounded.settings import TrainingSettings
from models.lstm.grounded.world import Batch, World
from models.lstm.kernel.network import Network, Prepared
from models.lstm.kernel.passes import BETA_1, BETA_2, EPSILON
from models.lstm.plans import GATES, Examples, Recipe, Weights, initial_weights

# Small, so that what is learned soon outweighs where each word happened to start.
EMBEDDING_SD = 0.1


TEST_SCENES_PER_WORD = 200


class Verifier:
    def __init__(
        self, world: World, layers: int, units: int, dimensions: int, rng: np.random.Generator
    ) -> None:
        self._features = world.features()
        self._recipe = Recipe(len(world.word_domains), len(self._features), layers, units)
        self._network = Network(self._recipe, initial_weights(self._recipe, 0))
        self._network.weights.readout[:] = 0  # One logit, of true: that of false stays at zero.

        def uniform(*shape: int) -> np.ndarray:
            """As torch starts an LSTM."""
            return rng.uniform(-(units**-0.5), units**-0.5, shape).astype(np.float32)

        self.embeddings = rng.normal(0, EMBEDDING_SD, (self._recipe.words, dimensions)).astype(np.float32)
        self._from_features = uniform(self._features.shape[1], GATES * units)
        self._from_embeddings = uniform(dimensions, GATES * units)
        _, _, others = self._parts(self._network.weights)
        for matrix in others:
            matrix[:] = uniform(*matrix.shape)
        self.parameters = [self.embeddings, self._from_features, self._from_embeddings, *others]
        """After the input weights: the rest of each layer, and the readout."""

    def log_odds(self, batch: Batch) -> np.ndarray:
        return self._network.log_odds(self._prepare(batch))

    def gradients(self, batch: Batch) -> list[np.ndarray]:
        """Of the mean cross-entropy, in the order of `parameters`."""
        self._network.differentiate(self._prepare(batch))
        entities, words, others = self._parts(self._network.gradients)
        return [
            words @ self._from_embeddings.T,
            self._features.T @ entities,
            self.embeddings.T @ words,
            *others,
        ]

    def _prepare(self, batch: Batch) -> Prepared:
        entities, words, _ = self._parts(self._network.weights)
        entities[:] = self._features @ self._from_features
        words[:] = self.embeddings @ self._from_embeddings
        return Prepared(self._recipe, Examples(batch.words, batch.entities, batch.truth))

    def _parts(self, weights: Weights) -> tuple[np.ndarray, np.ndarray, list[np.ndarray]]:
        first, *upper = weights.layers
        zones, inputs = self._recipe.zones, self._recipe.zones + self._recipe.words
        return first[:zones], first[zones:inputs], [first[inputs:], *upper, weights.readout[:, 1]]


class AdamW:
    """torch's, on numpy arrays, which it changes in place. Loading torch takes as long as training does."""

    def __init__(self, parameters: list[np.ndarray], learning_rate: float, weight_decay: float) -> None:
        self._state = [
            (array, np.zeros(array.shape, "f"), np.zeros(array.shape, "f")) for array in parameters
        ]
        self._learning_rate, self._weight_decay, self._steps = learning_rate, weight_decay, 0

    def step(self, gradients: list[np.ndarray]) -> None:
        self._steps += 1
        rate, correction = self._learning_rate / (1 - BETA_1**self._steps), 1 - BETA_2**self._steps
        for (parameter, mean, square), gradient in zip(self._state, gradients, strict=True):
            mean += (1 - BETA_1) * (gradient - mean)
            square += (1 - BETA_2) * (gradient * gradient - square)
            parameter *= 1 - self._learning_rate * self._weight_decay
            parameter -= rate * mean / (np.sqrt(square / correction) + EPSILON)


@dataclass(frozen=True)
class Learned:
    embeddings: np.ndarray
    accuracy: float
    """At verifying fresh scenes, every word weighted equally."""
    majority: float
    """The accuracy of giving each word's commoner truth value on the same scenes."""


# A network that diverges is reported once it has finished, not by a warning at every step.
@np.errstate(all="ignore")
def train(
    world: World,
    exposure: np.ndarray,
    settings: TrainingSettings,
    rng: np.random.Generator,
    on_step: Callable[[], object],
) -> Learned:
    network = Verifier(world, settings.layers, settings.units, settings.dimensions, rng)
    optimiser = AdamW(network.parameters, settings.learning_rate, settings.weight_decay)
    for _ in range(settings.steps):
        batch = world.draw(rng.choice(len(exposure), settings.batch_size, p=exposure), rng)
        optimiser.step(network.gradients(batch))
        on_step()
    test = world.draw(np.repeat(np.arange(len(exposure)), TEST_SCENES_PER_WORD), rng)
    right = (network.log_odds(test) > 0) == test.truth
    true_share = test.truth.reshape(len(exposure), -1).mean(axis=1)
    majority = np.maximum(true_share, 1 - true_share).mean()
    return Learned(network.embeddings, float(right.mean()), float(majority))
