"""The grounded LSTM in torch."""

import threading
from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
import torch
from torch import nn

from models.grounded.world import Batch, World

if TYPE_CHECKING:
    from models.grounded.model import GroundedSettings

TEST_SCENES_PER_WORD = 200
# torch draws initial weights from one global generator.
_INITIALISING = threading.Lock()


@dataclass(frozen=True)
class Learned:
    embeddings: np.ndarray
    accuracy: float
    """At verifying fresh scenes, every word weighted equally."""
    majority: float
    """The accuracy of giving each word's commoner truth value on the same scenes."""


class Verifier(nn.Module):
    def __init__(self, world: World, settings: "GroundedSettings") -> None:
        super().__init__()
        self.features = torch.from_numpy(world.features())
        self.embedding = nn.Embedding(len(world.word_domains), settings.dimensions)
        # Small at first, so that what is learned soon outweighs where each word happened to start.
        nn.init.normal_(self.embedding.weight, std=0.1)
        inputs = self.features.shape[1] + settings.dimensions
        self.lstm = nn.LSTM(inputs, settings.units, settings.layers, batch_first=True)
        self.readout = nn.Linear(settings.units, 1)

    def forward(self, batch: Batch) -> torch.Tensor:
        entities = self.features[torch.from_numpy(batch.entities)]
        word = self.embedding(torch.from_numpy(batch.words))[:, None].expand(-1, entities.shape[1], -1)
        states, _ = self.lstm(torch.cat([entities, word], dim=2))
        return self.readout(states[:, -1])[:, 0]


def train(
    world: World,
    exposure: np.ndarray,
    settings: "GroundedSettings",
    rng: np.random.Generator,
    on_step: Callable[[], object],
) -> Learned:
    with _INITIALISING, torch.random.fork_rng(devices=[]):
        torch.manual_seed(int(rng.integers(2**31)))
        network = Verifier(world, settings)
    optimiser = torch.optim.AdamW(
        network.parameters(), lr=settings.learning_rate, weight_decay=settings.weight_decay, fused=True
    )
    for _ in range(settings.steps):
        batch = world.draw(rng.choice(len(exposure), settings.batch_size, p=exposure), rng)
        loss = nn.functional.binary_cross_entropy_with_logits(
            network(batch), torch.from_numpy(batch.truth).float()
        )
        optimiser.zero_grad()
        loss.backward()
        optimiser.step()
        on_step()
    test = world.draw(np.repeat(np.arange(len(exposure)), TEST_SCENES_PER_WORD), rng)
    with torch.no_grad():
        right = (network(test) > 0).numpy() == test.truth
    true_share = test.truth.reshape(len(exposure), -1).mean(axis=1)
    majority = np.maximum(true_share, 1 - true_share).mean()
    return Learned(network.embedding.weight.detach().numpy(), float(right.mean()), float(majority))
