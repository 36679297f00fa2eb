"""Train and test one grounded LSTM."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from models.grounded.verifier import AdamW, Verifier
from models.grounded.world import World

if TYPE_CHECKING:
    from models.grounded.model import GroundedSettings

TEST_SCENES_PER_WORD = 200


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
    settings: "GroundedSettings",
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
