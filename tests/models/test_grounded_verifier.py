"""The grounded LSTM on the kernel, against a plain torch version with the same weights and batches."""

import numpy as np
import pytest
import torch
from torch import nn

from models.lstm.grounded.network import AdamW, Verifier
from models.lstm.grounded.world import World
from models.lstm.reference import one_thread
from stimuli.study import Study


class Reference(nn.Module):
    def __init__(self, world, layers, units, dimensions):
        super().__init__()
        self.features = torch.from_numpy(world.features())
        self.embedding = nn.Embedding(len(world.word_domains), dimensions)
        self.lstm = nn.LSTM(self.features.shape[1] + dimensions, units, layers, batch_first=True)
        self.readout = nn.Linear(units, 1)
        for layer in range(layers):  # One bias for each gate.
            getattr(self.lstm, f"bias_hh_l{layer}").requires_grad_(False).zero_()

    def forward(self, batch):
        entities = self.features[torch.from_numpy(batch.entities)]
        word = self.embedding(torch.from_numpy(batch.words))[:, None].expand(-1, entities.shape[1], -1)
        states, _ = self.lstm(torch.cat([entities, word], dim=2))
        return self.readout(states[:, -1])[:, 0]


def by_torch_name(arrays, units):
    embeddings, from_features, from_embeddings, first, *upper, readout = arrays
    named = {
        "embedding.weight": embeddings,
        "readout.weight": readout[None, :-1],
        "readout.bias": readout[-1:],
    }
    for number, layer in enumerate([np.vstack([from_features, from_embeddings, first]), *upper]):
        named[f"lstm.weight_ih_l{number}"] = layer[: -units - 1].T
        named[f"lstm.weight_hh_l{number}"] = layer[-units - 1 : -1].T
        named[f"lstm.bias_ih_l{number}"] = layer[-1]
    return named


@pytest.mark.parametrize(("layers", "units", "dimensions"), [(2, 32, 8), (1, 7, 3)])
def test_outputs_gradients_and_updates_match_torch(layers, units, dimensions):
    world, rng = World(Study.template().lexicon.tested), np.random.default_rng(0)
    ours, theirs = (
        Verifier(world, layers, units, dimensions, rng),
        Reference(world, layers, units, dimensions),
    )
    for name, array in by_torch_name(ours.parameters, units).items():
        theirs.get_parameter(name).data.copy_(torch.from_numpy(array))
    our_optimiser = AdamW(ours.parameters, 0.01, 0.1)
    their_optimiser = torch.optim.AdamW(theirs.parameters(), lr=0.01, weight_decay=0.1)
    for _ in range(10):
        batch = world.draw(rng.integers(0, 18, 128), rng)
        with one_thread():
            logits = theirs(batch)
            their_optimiser.zero_grad()
            nn.functional.binary_cross_entropy_with_logits(
                logits, torch.tensor(batch.truth).float()
            ).backward()
            their_optimiser.step()
        np.testing.assert_allclose(ours.log_odds(batch), logits.detach().numpy(), atol=1e-4)
        gradients = ours.gradients(batch)
        for name, gradient in by_torch_name(gradients, units).items():
            expected = theirs.get_parameter(name).grad.numpy()
            np.testing.assert_allclose(gradient, expected, atol=1e-3 * np.abs(expected).max(), err_msg=name)
        our_optimiser.step(gradients)
        for name, array in by_torch_name(ours.parameters, units).items():
            np.testing.assert_allclose(array, theirs.get_parameter(name).detach().numpy(), atol=1e-4)
