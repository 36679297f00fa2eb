"""Linear layers on the processor, through oneDNN where torch has it.

torch gives a float32 product to MKL, which leaves much of an AMD processor unused. oneDNN does not, and adds
the bias and the activation while the result is in registers. The arithmetic is float32 either way.
"""

from functools import cache

import torch
from torch.nn import functional

PACKING_ROWS = 200


def plain_linear(
    inputs: torch.Tensor, weight: torch.Tensor, bias: torch.Tensor | None = None, gelu: bool = False
) -> torch.Tensor:
    outputs = functional.linear(inputs, weight, bias)
    return functional.gelu(outputs, approximate="tanh") if gelu else outputs


def linear(
    inputs: torch.Tensor, weight: torch.Tensor, bias: torch.Tensor | None = None, gelu: bool = False
) -> torch.Tensor:
    """`weight` is [output, input]."""
    return (_fused_linear if _has_onednn() else plain_linear)(inputs, weight, bias, gelu)


class PackedLinear:
    """A layer that lays its weight out for oneDNN once, and not in every product.

    That takes a copy and some time, so it waits for an input long enough to suggest that more will come.
    """

    def __init__(self, weight: torch.Tensor, bias: torch.Tensor | None = None, gelu: bool = False) -> None:
        self.weight, self.bias, self.gelu = weight, bias, gelu

    def __call__(self, inputs: torch.Tensor) -> torch.Tensor:
        rows = inputs.shape[:-1].numel()
        if rows >= PACKING_ROWS and not self.weight.is_mkldnn and _has_onednn():
            self.weight = torch.ops.mkldnn._reorder_linear_weight(self.weight, rows)
        return linear(inputs, self.weight, self.bias, self.gelu)


def _fused_linear(
    inputs: torch.Tensor, weight: torch.Tensor, bias: torch.Tensor | None, gelu: bool
) -> torch.Tensor:
    activation, variant = ("gelu", "tanh") if gelu else ("none", "")
    return torch.ops.mkldnn._linear_pointwise(inputs, weight, bias, activation, [], variant)


@cache
def _has_onednn() -> bool:
    """The operators are private to torch, so they are tried before they are trusted."""
    if not torch.backends.cpu.get_cpu_capability().startswith("AVX"):
        return False
    weight = torch.linspace(-1, 1, 12).reshape(3, 4)
    inputs, bias = weight[:2], weight[:, 0].clone()
    try:
        packed = torch.ops.mkldnn._reorder_linear_weight(weight, len(inputs))
        fused = _fused_linear(inputs, packed, bias, gelu=True)
        return torch.allclose(fused, plain_linear(inputs, weight, bias, gelu=True), atol=1e-5)
    except (AttributeError, RuntimeError):
        return False
