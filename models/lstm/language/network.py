"""The network, and one step of learning.

A full softmax would be most of the work, and updating every embedding much of the rest. So a step sets each
true word against a sample of the vocabulary, and touches only the rows of those words. The network is an
ordinary one, and is always scored with the full softmax.
"""

import math

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from models.lstm.language.passages import PADDING
from models.lstm.language.settings import TrainingSettings
from models.lstm_folder import DECODER, DECODER_BIAS, ENCODER

State = list[tuple[Tensor, Tensor] | None]
"""For each layer."""

SAMPLING_POWER = 0.75
EMBEDDING_RANGE = 0.1
BIAS_RATE = 0.1
PRIOR_COUNT = 0.5
FIRST_SQUARES = 0.1
"""Adagrad's starting sum. From zero, a word's first step would be a full one however slight its gradient."""
CLIP_NORM = 1.0
SCORED_LOGITS = 2**22


def inclusion_chances(counts: np.ndarray, samples: int) -> np.ndarray:
    """Each word's chance of being in a sample: proportional to a power of its count, but at most 1."""
    weights = (counts + 1.0) ** SAMPLING_POWER
    certain = np.full(len(counts), samples >= len(counts))
    while not certain.all():
        chances = np.where(certain, 1, weights * (samples - certain.sum()) / weights[~certain].sum())
        if chances.max() <= 1:
            return chances
        certain = chances >= 1
    return np.ones(len(counts))


def sampled_loss(outputs: Tensor, weights: Tensor, biases: Tensor, targets: Tensor, sample: Tensor) -> Tensor:
    """The summed cross-entropy of each target among itself and the sample (Jean et al., 2015).

    `biases` are less the log of each word's chance of being sampled. The optimum is then the full softmax's.
    """
    own = (outputs * weights.index_select(0, targets)).sum(1) + biases.index_select(0, targets)
    others = torch.addmm(biases.index_select(0, sample), outputs, weights.index_select(0, sample).T)
    others = others.masked_fill_(targets[:, None] == sample, -math.inf)
    return -torch.cat([own[:, None], others], 1).log_softmax(1)[:, 0].sum()


class Network:
    """Adam trains the layers. Tables with a row for each word get Adagrad, with one sum for each row."""

    def __init__(self, counts: np.ndarray, settings: TrainingSettings, device: torch.device) -> None:
        self.settings, self.device = settings, device
        # A generator of its own, since jobs on a cluster's threads share torch's.
        generator, dims = torch.Generator().manual_seed(settings.seed), settings.dims
        self.layers = nn.ModuleList(nn.LSTM(dims, dims) for _ in range(settings.layers))
        for weight in self.layers.parameters():
            nn.init.uniform_(weight, -(dims**-0.5), dims**-0.5, generator)
        self.layers.to(device)
        self.output = DECODER if settings.untied else ENCODER
        self.tables = {
            name: nn.init.uniform_(
                torch.empty(len(counts), dims), -EMBEDDING_RANGE, EMBEDDING_RANGE, generator
            )
            for name in dict.fromkeys([ENCODER, self.output])
        }
        self.tables[DECODER_BIAS] = torch.zeros(len(counts))
        self.tables = {name: table.to(device) for name, table in self.tables.items()}
        self.squares = {name: torch.full([len(counts)], FIRST_SQUARES, device=device) for name in self.tables}
        self.seen = torch.zeros(len(counts), dtype=torch.int64, device=device)
        self.adam = torch.optim.Adam(self.layers.parameters(), betas=(0.9, 0.99), fused=True)
        self.chances = inclusion_chances(counts, settings.samples)
        self.log_chances = self._tensor(np.log(self.chances).astype(np.float32))

    def _tensor(self, array: np.ndarray) -> Tensor:
        return torch.from_numpy(array).to(self.device)

    def _log_frequencies(self, rows: Tensor | slice) -> Tensor:
        """Part of the output's bias, which spares the layers from saturating to stand in for it.

        They are those of the text so far: an untrained or little trained network must not know the rest.
        """
        return (self.seen[rows] / PRIOR_COUNT).log1p()

    def zero_state(self) -> State:
        return [None] * len(self.layers)

    def _read(self, inputs: Tensor, state: State, rng: np.random.Generator | None) -> tuple[Tensor, State]:
        after: State = []
        for layer, own in zip(self.layers, state, strict=True):
            inputs, (hidden, cell) = layer(self._dropped(inputs, rng), own)
            after.append((hidden.detach(), cell.detach()))
        return self._dropped(inputs, rng), after

    def _dropped(self, values: Tensor, rng: np.random.Generator | None) -> Tensor:
        """With one mask for all the time steps (Gal & Ghahramani, 2016)."""
        if rng is None or not (rate := self.settings.dropout):
            return values
        return values * self._tensor((rng.random(values.shape[1:]) >= rate) / np.float32(1 - rate))

    def learn(self, tokens: np.ndarray, state: State, rate: float, rng: np.random.Generator) -> State:
        """From tokens [time, passage], of which all but the first are predicted, at a share of the rates."""
        real = np.flatnonzero(tokens[1:] != PADDING)
        sample = np.flatnonzero(rng.random(len(self.chances)) < self.chances)
        words, places = np.unique(np.concatenate([tokens.clip(0).ravel(), sample]), return_inverse=True)
        rows, local = self._tensor(words), self._tensor(places)
        text, sampled = local[: tokens.size].view(tokens.shape), local[tokens.size :]
        parts = {name: table.index_select(0, rows).requires_grad_() for name, table in self.tables.items()}

        outputs, state = self._read(functional.embedding(text[:-1], parts[ENCODER]), state, rng)
        outputs, targets = outputs.flatten(0, 1), text[1:].flatten()
        if len(real) < len(targets):
            outputs, targets = outputs[self._tensor(real)], targets[self._tensor(real)]
        biases = parts[DECODER_BIAS] + self._log_frequencies(rows) - self.log_chances[rows]
        self.adam.zero_grad()
        sampled_loss(outputs, parts[self.output], biases, targets, sampled).backward()

        nn.utils.clip_grad_norm_(self.layers.parameters(), CLIP_NORM * len(real))
        self.adam.param_groups[0]["lr"] = rate * self.settings.learning_rate
        self.adam.step()
        for name, part in parts.items():
            full = BIAS_RATE if name == DECODER_BIAS else self.settings.embedding_rate
            self._adagrad(name, rows, part, rate * full)
        self.seen[rows] += self._tensor(np.bincount(places[tokens.shape[1] + real], minlength=len(words)))
        return state

    @torch.no_grad()
    def _adagrad(self, name: str, rows: Tensor, part: Tensor, rate: float) -> None:
        assert part.grad is not None
        gradient = part.grad.view(len(rows), -1)
        squares = self.squares[name][rows] + gradient.square().mean(1)
        part.view_as(gradient).addcmul_(gradient, squares.rsqrt()[:, None], value=-rate)
        self.squares[name][rows], self.tables[name][rows] = squares, part

    @torch.no_grad()
    def perplexity(self, tokens: np.ndarray) -> float:
        """By the full softmax, of all but the first of tokens [time, passage]."""
        total, weights, biases = 0.0, self.tables[self.output], self.weights()[DECODER_BIAS]
        at_once = max(SCORED_LOGITS // len(weights), 1)
        for batch in self._tensor(tokens).split(self.settings.batch_size, dim=1):
            inputs = functional.embedding(batch[:-1].clamp(0), self.tables[ENCODER])
            outputs = self._read(inputs, self.zero_state(), None)[0].flatten(0, 1)
            for part, targets in zip(outputs.split(at_once), batch[1:].flatten().split(at_once), strict=True):
                logits = functional.linear(part, weights, biases)
                total += functional.cross_entropy(
                    logits, targets, ignore_index=PADDING, reduction="sum"
                ).item()
        return torch.tensor(total / np.count_nonzero(tokens[1:] != PADDING)).double().exp().item()

    def _parameters(self) -> dict[str, Tensor]:
        return self.tables | {
            f"rnn.{name.removesuffix('0')}{number}": weight.detach()
            for number, layer in enumerate(self.layers)
            for name, weight in layer.named_parameters()
        }

    def weights(self) -> dict[str, Tensor]:
        """Of a plain network, named as in PyTorch's word-language-model example."""
        return self._parameters() | {
            DECODER_BIAS: self.tables[DECODER_BIAS] + self._log_frequencies(slice(None))
        }

    def snapshot(self) -> dict[str, Tensor]:
        """All that it takes to go on learning. It shares the network's memory."""
        moments = self.adam.state_dict()["state"]
        return (
            {**self._parameters(), "seen": self.seen}
            | {f"squares.{name}": sums for name, sums in self.squares.items()}
            | {
                f"adam.{number}.{name}": value
                for number in moments
                for name, value in moments[number].items()
            }
        )

    def restore(self, snapshot: dict[str, Tensor]) -> None:
        for name, own in self.snapshot().items():
            own.copy_(snapshot[name])
        moments: dict[int, dict[str, Tensor]] = {}
        for key, value in snapshot.items():
            if key.startswith("adam."):
                _, number, name = key.split(".")
                moments.setdefault(int(number), {})[name] = value.clone()
        self.adam.load_state_dict(self.adam.state_dict() | {"state": moments})
