"""The plain `torch.nn.LSTM` version, against which the kernel is tested and timed."""

from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
import torch
from torch import nn
from torch.nn import functional

from models.lstm.plans import Examples, Outcome, Plan, Recipe, Weights, initial_weights


class Network(nn.Module):
    def __init__(self, recipe: Recipe, weights: Weights) -> None:
        super().__init__()
        units = recipe.units
        self.lstm = nn.LSTM(recipe.zones + recipe.words, units, recipe.layers, batch_first=True)
        self.readout = nn.Linear(units, 2)
        state = {"readout.weight": weights.readout[:-1].T, "readout.bias": weights.readout[-1]}
        for number, layer in enumerate(weights.layers):
            state[f"lstm.weight_ih_l{number}"] = layer[: -units - 1].T
            state[f"lstm.weight_hh_l{number}"] = layer[-units - 1 : -1].T
            state[f"lstm.bias_ih_l{number}"] = layer[-1]
            # torch has two biases for each gate, which would learn twice as fast as TensorFlow's one.
            state[f"lstm.bias_hh_l{number}"] = np.zeros_like(layer[-1])
            getattr(self.lstm, f"bias_hh_l{number}").requires_grad_(False)
        self.load_state_dict({name: torch.from_numpy(value) for name, value in state.items()})

    def forward(self, inputs: torch.Tensor, lengths: torch.Tensor) -> torch.Tensor:
        """The logits of false and true. On a CPU, padded batches run faster than packed ones."""
        outputs, _ = self.lstm(inputs)
        return self.readout(outputs[torch.arange(len(lengths), device=lengths.device), lengths - 1])


def encode(recipe: Recipe, examples: Examples, device: str = "cpu") -> tuple[torch.Tensor, torch.Tensor]:
    """One-hot inputs [example, position, zone or word], and each scene's length."""
    entities = torch.tensor(examples.entities, dtype=torch.long, device=device)
    words = torch.tensor(examples.words, dtype=torch.long, device=device)
    zones = torch.eye(recipe.zones, device=device)[entities.clamp(min=0)]
    named = torch.eye(recipe.words, device=device)[words][:, None].expand(-1, entities.shape[1], -1)
    return torch.cat([zones, named], dim=2), (entities >= 0).sum(dim=1)


@contextmanager
def one_thread() -> Iterator[None]:
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        yield
    finally:
        torch.set_num_threads(threads)


@one_thread()
def train(recipe: Recipe, plan: Plan) -> Outcome:
    device = "cuda" if torch.cuda.is_available() else "cpu"
    network = Network(recipe, initial_weights(recipe, plan.seed)).to(device)
    optimizer = torch.optim.Adam(network.parameters(), lr=recipe.learning_rate)
    inputs, lengths = encode(recipe, plan.training, device)
    truth = torch.tensor(plan.training.truth, dtype=torch.long, device=device)
    test = encode(recipe, plan.test, device)

    @torch.inference_mode()
    def probabilities(inputs: torch.Tensor, lengths: torch.Tensor) -> np.ndarray:
        if not len(inputs):
            return np.empty(0, np.float32)
        return network(inputs, lengths).softmax(dim=1)[:, 1].cpu().numpy()

    rows = {int(step): row for row, step in enumerate(plan.evaluate_after)}
    says_true = np.zeros((len(rows), len(plan.test.words)), bool)
    for step, batch in enumerate(torch.tensor(plan.batches, dtype=torch.long, device=device), start=1):
        optimizer.zero_grad()
        functional.cross_entropy(network(inputs[batch], lengths[batch]), truth[batch]).backward()
        optimizer.step()
        if step in rows:
            says_true[rows[step]] = probabilities(*test) > 0.5
    return Outcome(says_true, probabilities(*encode(recipe, plan.probes, device)))
