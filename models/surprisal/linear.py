"""Linear layers on the processor, through oneDNN where torch has it.

torch gives a float32 product to MKL, which leaves much of an AMD processor unused. oneDNN does not, and adds
the bias and the activation while the result is in registers. The arithmetic is float32 either way.
"""

from functools import cache

import torch
from torch.nn import functional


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


def _fused_linear(
    inputs: torch.Tensor, weight: torch.Tensor, bias: torch.Tensor | None, gelu: bool
) -> torch.Tensor:
    activation, variant = ("gelu", "tanh") if gelu else ("none", "")
    return torch.ops.mkldnn._linear_pointwise(inputs, weight, bias, activation, [], variant)


@cache
def _has_onednn() -> bool:
    """The operator is private to torch, so it is tried before it is trusted."""
    if not torch.backends.cpu.get_cpu_capability().startswith("AVX"):
        return False
    weight = torch.linspace(-1, 1, 12).reshape(3, 4)
    trial = (weight[:2], weight, weight[:, 0].clone(), True)
    try:
        return torch.allclose(_fused_linear(*trial), plain_linear(*trial), atol=1e-5)
    except (AttributeError, RuntimeError):
        return False
