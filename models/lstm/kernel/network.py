"""One network in the kernel. Compiled code checks no bounds, so every index is checked here."""

import numpy as np

from models.lstm.kernel import passes
from models.lstm.kernel.memory import Errors, Scenes, Shape, States, Tree, new_parameters, new_workspace
from models.lstm.plans import GATES, Examples, Outcome, Plan, Recipe, Weights, initial_weights

# In predicting: enough to fill blocks and share beginnings, few enough for the states to stay in cache.
SCENES_PER_TREE = 128


class Prepared:
    """Examples as the kernel reads them."""

    def __init__(self, recipe: Recipe, examples: Examples) -> None:
        words, entities, truth = examples.words, examples.entities, examples.truth
        present = entities >= 0
        if not len(words) == len(entities) == len(truth):
            raise ValueError("Each example needs a word, a scene and a truth value.")
        if len(words):
            if words.min() < 0 or words.max() >= recipe.words or entities.max(initial=0) >= recipe.zones:
                raise ValueError("An example has a word or a zone that the network lacks.")
            if not present.size or not present[:, 0].all() or (present[:, 1:] > present[:, :-1]).any():
                raise ValueError("A scene is empty or has a gap.")
        # Copies of fixed types, so that the kernel is compiled only once.
        self.scenes = Scenes(
            np.array(words, np.int64),
            np.array(entities, np.int32, order="C"),
            present.sum(axis=1, dtype=np.int64),
            np.array(truth, bool),
        )
        self._order: np.ndarray | None = None

    def order(self) -> np.ndarray:
        """Scenes that begin alike, side by side."""
        if self._order is None:
            self._order = np.lexsort([*self.scenes.entities.T[::-1], self.scenes.words]).astype(np.int64)
        return self._order


class Network:
    def __init__(self, recipe: Recipe, weights: Weights) -> None:
        self._shape = Shape(recipe.zones, recipe.words, recipe.layers, recipe.units)
        self._learning_rate = float(recipe.learning_rate)
        self._parameters, self._gradients, self._means, self._squares = (
            new_parameters(self._shape) for _ in range(4)
        )
        self._steps_taken = 0
        self._workspaces: dict[tuple[int, int], tuple[Tree, States, Errors]] = {}
        self.weights = self._view(self._parameters)
        """Live: writing to these changes the network."""
        self.gradients = self._view(self._gradients)
        """Of the latest batch."""
        for own, given in zip(self.weights.layers, weights.layers, strict=True):
            own[:] = given
        self.weights.readout[:] = weights.readout

    def log_odds(self, examples: Prepared) -> np.ndarray:
        """That each example is true."""
        odds = np.empty(len(examples.scenes.words), np.float32)
        tree, states, _ = self._workspace(SCENES_PER_TREE, examples)
        passes.predict(self._shape, self._parameters, examples.scenes, examples.order(), tree, states, odds)
        return odds

    def train(self, examples: Prepared, batches: np.ndarray) -> None:
        """A step of Adam for each row of indices."""
        self._descend(examples, batches, self._learning_rate)
        self._steps_taken += len(batches)

    def differentiate(self, examples: Prepared) -> None:
        """Set `gradients`, with all the examples as one batch, for an optimiser of the caller's own."""
        self._descend(examples, np.arange(len(examples.scenes.words))[None], 0.0)

    def _descend(self, examples: Prepared, batches: np.ndarray, learning_rate: float) -> None:
        if not len(batches):
            return
        if batches.min() < 0 or batches.max() >= len(examples.scenes.words):
            raise ValueError("A batch names an example that does not exist.")
        passes.descend(
            self._shape,
            self._parameters,
            examples.scenes,
            np.array(batches, np.int64, order="C"),
            *self._workspace(batches.shape[1], examples),
            self._gradients,
            self._means,
            self._squares,
            self._steps_taken,
            learning_rate,
        )

    def _workspace(self, scenes: int, examples: Prepared) -> tuple[Tree, States, Errors]:
        size = scenes, examples.scenes.entities.shape[1]
        if size not in self._workspaces:
            self._workspaces[size] = new_workspace(self._shape, *size)
        return self._workspaces[size]

    def _view(self, matrix: np.ndarray) -> Weights:
        zones, words, layers, units = self._shape
        starts = zones + words + units + 1 + (2 * units + 1) * np.arange(layers - 1)
        return Weights(np.split(matrix[:-2, : GATES * units], starts), matrix[-2:, : units + 1].T)


def train(recipe: Recipe, plan: Plan) -> Outcome:
    network = Network(recipe, initial_weights(recipe, plan.seed))
    training, test = Prepared(recipe, plan.training), Prepared(recipe, plan.test)
    says_true = np.zeros((len(plan.evaluate_after), len(plan.test.words)), bool)
    *stretches, rest = np.split(plan.batches, plan.evaluate_after)
    for row, batches in enumerate(stretches):
        network.train(training, batches)
        says_true[row] = network.log_odds(test) > 0
    network.train(training, rest)
    odds = network.log_odds(Prepared(recipe, plan.probes))
    return Outcome(says_true, np.exp(-np.logaddexp(0, -odds)))
