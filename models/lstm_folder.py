"""A word-level LSTM language model on disk: as `yoked train-lm` writes it, or as PyTorch's example has it."""

import json
import pickle
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from models.base import ModelUnavailable
from stimuli.support.files import atomic_file, read_text, write_json, write_text
from stimuli.support.prose import listed

if TYPE_CHECKING:
    from torch import Tensor

CONFIG, WEIGHTS, VOCABULARY = "config.json", "model.safetensors", "vocab.txt"
UNFINISHED = "unfinished.safetensors"
MODEL_TYPE, FORMAT = "yoked-lstm", 1
END_TOKEN, UNKNOWN_TOKEN = "<eos>", "<unk>"
ENCODER, DECODER, DECODER_BIAS = "encoder.weight", "decoder.weight", "decoder.bias"
STATE_DICTS = (".pt", ".pth", ".safetensors")
RECORDED = ("training", "corpus", "words_seen", "perplexity", "unigram_perplexity", "held_out_words")


@dataclass(frozen=True)
class StoredLSTM:
    vocabulary: list[str]
    weights: dict[str, "Tensor"]
    """In float32. They have a decoder, which may be the encoder itself."""
    config: dict[str, Any]
    """Empty unless yoked trained it."""

    @property
    def layers(self) -> int:
        return _layers(self.weights)

    @property
    def tied(self) -> bool:
        return self.weights[DECODER].equal(self.weights[ENCODER])

    @property
    def word_rows(self) -> list[int]:
        return [row for row, word in enumerate(self.vocabulary) if word not in (END_TOKEN, UNKNOWN_TOKEN)]

    @property
    def facts(self) -> dict[str, Any]:
        """For the provenance."""
        shape = {"layers": self.layers, "units": self.weights[DECODER].shape[1], "words": len(self.word_rows)}
        return {
            "lstm": shape | {name: self.config[name] for name in RECORDED if name in self.config},
            "parameters": sum(weight.numel() for weight in self.weights.values())
            - self.tied * self.weights[DECODER].numel(),
        }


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


def is_lstm(source: Path | str) -> bool:
    """Whether it is meant as one. A transformer's folder may have a vocab.txt too, but beside its config."""
    if not isinstance(source, Path) or not source.is_dir():
        return False
    if (source / CONFIG).is_file():
        return is_trained_here(source)
    return (source / VOCABULARY).is_file() or bool(_state_dicts(source))


def _state_dicts(folder: Path) -> list[Path]:
    return sorted(path for path in folder.glob("[!.]*") if path.suffix.lower() in STATE_DICTS)


def files(folder: Path) -> list[Path]:
    """The weights, the vocabulary, and any config. Raises ModelUnavailable."""
    if config := read_config(folder):
        if config.get("format") != FORMAT:
            raise ModelUnavailable(f"{folder}: a later version of yoked wrote it. Upgrade yoked.")
        found = [folder / name for name in (WEIGHTS, VOCABULARY, CONFIG)]
    elif (folder / UNFINISHED).is_file():
        raise ModelUnavailable(f"{folder}: its training has not finished. Repeat `yoked train-lm` to go on.")
    elif len(found := _state_dicts(folder)) == 1:
        found.append(folder / VOCABULARY)
    else:
        raise ModelUnavailable(
            f"{folder}: an LSTM's folder needs one state dict ({', '.join(STATE_DICTS)}), and this has "
            f"{listed(path.name for path in found) or 'none'}."
        )
    for path in found:
        if not path.is_file():
            raise ModelUnavailable(
                f"{path}: no such file. An LSTM's folder needs its weights, and {VOCABULARY} with the word "
                f"of each row on a line. A transformer's needs {CONFIG}."
            )
    return found


def read(folder: Path) -> StoredLSTM:
    """Raises ModelUnavailable."""
    path, listing, *_ = files(folder)
    vocabulary = [word for line in read_text(listing).split("\n") if (word := line.strip(" \t"))]
    if END_TOKEN not in vocabulary:
        raise ModelUnavailable(
            f"{listing}: no line is {END_TOKEN}, which a text starts from. List each row's token on a line, "
            "with nothing beside it."
        )
    weights = _state_dict(path)
    if ENCODER in weights:
        weights.setdefault(DECODER, weights[ENCODER])
    _check_layout(weights, len(vocabulary), path)
    return StoredLSTM(vocabulary, weights, read_config(folder))


def _state_dict(path: Path) -> dict[str, "Tensor"]:
    import torch
    from safetensors.torch import load_file

    try:
        is_safetensors = path.suffix.lower() == ".safetensors"
        found = load_file(path) if is_safetensors else torch.load(path, "cpu", weights_only=True)
    except pickle.UnpicklingError as error:
        raise ModelUnavailable(
            f"{path}: it holds more than weights, and opening it could run code. If it is a whole model that "
            "you trust, load it with its own code, and save it with torch.save(model.state_dict(), FILE)."
        ) from error
    except Exception as error:  # Each format raises its own.
        raise ModelUnavailable(f"{path}: it is damaged or cut short. Copy or fetch it again.") from error
    if not isinstance(found, Mapping) or not all(map(torch.is_tensor, found.values())):
        raise ModelUnavailable(
            f"{path}: not a state dict. Save it with torch.save(model.state_dict(), FILE)."
        )
    return {str(name): weight.detach().float() for name, weight in found.items()}


def _layers(weights: Mapping[str, "Tensor"]) -> int:
    return sum(name.startswith("rnn.weight_ih_l") for name in weights)


def _check_layout(weights: Mapping[str, "Tensor"], tokens: int, path: Path) -> None:
    layout = f"{path}: not an LSTM in the layout of PyTorch's word-language-model example"
    for name in (ENCODER, "rnn.weight_hh_l0"):
        if name not in weights or weights[name].ndim != 2:
            raise ModelUnavailable(f"{layout}: it has no matrix {name}.")
    (rows, dims), units = weights[ENCODER].shape, weights["rnn.weight_hh_l0"].shape[1]
    if rows != tokens:
        raise ModelUnavailable(
            f"{path}: it has rows for {rows:,} tokens, but {VOCABULARY} has {tokens:,}. "
            "Use the vocabulary with which it was trained."
        )
    shapes = {ENCODER: [rows, dims], DECODER: [rows, units], DECODER_BIAS: [rows]}
    for layer in range(max(_layers(weights), 1)):
        for source, width in (("ih", units if layer else dims), ("hh", units)):
            shapes[f"rnn.weight_{source}_l{layer}"] = [4 * units, width]
            shapes[f"rnn.bias_{source}_l{layer}"] = [4 * units]
    for name in dict.fromkeys([*shapes, *weights]):
        if name not in weights or name not in shapes:
            raise ModelUnavailable(f"{layout}: it {'lacks' if name in shapes else 'also has'} {name}.")
        if list(weights[name].shape) != shapes[name]:
            raise ModelUnavailable(f"{layout}: {name} is {list(weights[name].shape)}, not {shapes[name]}.")
        if not weights[name].isfinite().all():
            raise ModelUnavailable(f"{path}: {name} is not all finite numbers, so its training diverged.")
