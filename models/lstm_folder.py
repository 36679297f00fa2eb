"""A word-level LSTM language model on disk: as `yoked train-lm` writes it, or as PyTorch's example has it."""

import json
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from stimuli.support.files import atomic_file, write_json, write_text

if TYPE_CHECKING:
    from torch import Tensor

CONFIG, WEIGHTS, VOCABULARY = "config.json", "model.safetensors", "vocab.txt"
UNFINISHED = "unfinished.safetensors"
MODEL_TYPE, FORMAT = "yoked-lstm", 1
END_TOKEN, UNKNOWN_TOKEN = "<eos>", "<unk>"
ENCODER, DECODER, DECODER_BIAS = "encoder.weight", "decoder.weight", "decoder.bias"


def write(
    folder: Path, weights: Mapping[str, "Tensor"], vocabulary: Sequence[str], config: Mapping[str, Any]
) -> None:
    """The config comes last, since it is what marks a model as whole."""
    from safetensors.torch import save

    with atomic_file(folder / WEIGHTS) as scratch:
        # `save_file` would make a file that only its owner can read.
        scratch.write_bytes(save({name: weight.cpu() for name, weight in weights.items()}))
    write_text(folder / VOCABULARY, "\n".join([*vocabulary, ""]))
    write_json(folder / CONFIG, {"model_type": MODEL_TYPE, "format": FORMAT, **config})


def read_config(folder: Path) -> dict[str, Any]:
    """Empty unless yoked trained the model."""
    try:
        config = json.loads((folder / CONFIG).read_bytes())
    except (OSError, ValueError):
        return {}
    return config if isinstance(config, dict) and config.get("model_type") == MODEL_TYPE else {}


def is_trained_here(folder: Path) -> bool:
    return bool(read_config(folder))
