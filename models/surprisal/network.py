"""What the scorers need of a network, and how its logits become log probabilities."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Mapping, Sequence
from importlib.metadata import version
from typing import Any

import numpy as np
import torch

from models.base import ModelUnavailable
from models.loading import first_line
from models.surprisal.passes import Pass

DEFAULT_WINDOW = 2048
"""A network may take far more, but memory grows with the window times the vocabulary."""
PASS_TOKENS = {"cpu": 384, "gpu": 2048}
"""More makes the matrix products more efficient, and a tree's attention dearer."""


class Network(ABC):
    masked = False
    architecture: str
    parameters: int
    device = torch.device("cpu")
    dtype = torch.float32
    libraries: Sequence[str]
    width: int
    """How many tokens it gives logits for."""
    positions: int
    """The longest sequence that it can read."""
    tree_limit = 0
    """The most nodes that it can read as a prefix tree."""

    @abstractmethod
    def logits(self, batch: Pass) -> Iterable[torch.Tensor]:
        """[wanted, token], in consecutive blocks of the vocabulary, which the caller may overwrite."""

    @property
    def pass_tokens(self) -> int:
        return PASS_TOKENS["cpu" if self.device.type == "cpu" else "gpu"]

    @property
    def facts(self) -> dict[str, Any]:
        return {
            "architecture": self.architecture,
            "parameters": self.parameters,
            "device": self.device.type,
            "gpu": self.device.type != "cpu",
            "precision": str(self.dtype).removeprefix("torch."),
            "versions": {name: version(name) for name in self.libraries},
            "masked": self.masked,
        }

    def window(self, asked: int | None) -> int:
        return min(asked or DEFAULT_WINDOW, self.positions)

    def tensor(self, values: Any) -> torch.Tensor:
        return torch.as_tensor(values, device=self.device)

    @torch.inference_mode()
    def distributions(self, batch: Pass) -> np.ndarray:
        """[wanted, token]: all the log probabilities. This is the plain version of `select`."""
        return _numbers(torch.cat(list(self._blocks(batch)), dim=1).log_softmax(1))

    @torch.inference_mode()
    def select(
        self, batch: Pass, targets: Mapping[int, Sequence[int]], classes: Sequence[np.ndarray] = ()
    ) -> dict[int, np.ndarray]:
        """For each request, [place, 1 + class]: the log probability of its target, then of each class.

        A class is a mask over the vocabulary. Each block of logits is summed while it is in the processor's
        cache, and the whole distribution is never held.
        """
        rows = self.tensor([row for output in batch.outputs.values() for row in output])
        tokens = self.tensor([token for label in batch.outputs for token in targets[label]])
        members = self.tensor(np.stack([np.ones(self.width, dtype=bool), *classes])).float()
        chosen = torch.zeros(len(rows), device=self.device)
        sums, start = [], 0
        for block in self._blocks(batch):
            stop = start + block.shape[1]
            here = (start <= tokens) & (tokens < stop)
            chosen[here] = block[rows[here], tokens[here] - start]
            peak = block.amax(1, keepdim=True)
            weights = block.sub_(peak).exp_()
            sums.append(torch.stack([weights @ member for member in members[:, start:stop]], 1).log_() + peak)
            start = stop
        totals = torch.stack(sums).logsumexp(0)[rows]
        values = _numbers(torch.column_stack([chosen, totals[:, 1:]]) - totals[:, :1]).astype(float)
        cuts = np.cumsum([len(output) for output in batch.outputs.values()])[:-1]
        return dict(zip(batch.outputs, np.split(values, cuts), strict=True))

    def _blocks(self, batch: Pass) -> Iterator[torch.Tensor]:
        try:
            yield from self.logits(batch)
        except (RuntimeError, ValueError, TypeError, IndexError, MemoryError) as error:
            raise ModelUnavailable(
                f"it failed while reading: {first_line(error)}. If it ran out of memory or positions, "
                'lower context_tokens, or set device = "cpu".'
            ) from error


def _numbers(values: torch.Tensor) -> np.ndarray:
    if values.isnan().any():
        raise ModelUnavailable('its probabilities are not numbers. On a GPU, try device = "cpu".')
    return values.cpu().numpy()
