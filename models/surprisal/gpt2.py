"""GPT-2 on the processor, straight from its files.

It is the field's usual model, and importing transformers takes as long as scoring hundreds of sentences with
it. Any checkpoint that departs from the original's design is left to `pretrained`, the plain version.
"""

import json
from collections.abc import Callable, Iterator
from pathlib import Path

import torch
from torch.nn import functional

from models import loading
from models.surprisal.linear import PackedLinear
from models.surprisal.network import Network
from models.surprisal.passes import Pass
from models.surprisal.tokens import Tokeniser

END = "<|endoftext|>"
VOCABULARY_BLOCK = 2048
# A setting that is absent has the original's value.
ORIGINAL_NETWORK = {
    "architectures": ["GPT2LMHeadModel"],
    "activation_function": "gelu_new",
    "layer_norm_epsilon": 1e-5,
    "scale_attn_weights": True,
    "scale_attn_by_inverse_layer_idx": False,
    "add_cross_attention": False,
    "tie_word_embeddings": True,
    "auto_map": None,
    "quantization_config": None,
}
ORIGINAL_TOKENISER = {"add_prefix_space": False, "bos_token": END, "eos_token": END, "auto_map": None}

Weights = dict[str, torch.Tensor]


class Gpt2(Network):
    architecture = "GPT2LMHeadModel"
    libraries = ("tokenizers", "torch")

    def __init__(self, weights: Weights, layers: int, heads: int) -> None:
        self.tokens, self.places = weights["wte.weight"], weights["wpe.weight"]
        self.layers = [_Layer(weights, f"h.{number}", heads) for number in range(layers)]
        self.last_norm = _norm(weights, "ln_f")
        self.head = [PackedLinear(block) for block in self.tokens.split(VOCABULARY_BLOCK)]
        self.parameters = sum(tensor.numel() for tensor in weights.values())
        self.width = len(self.tokens)
        self.positions = len(self.places)
        self.tree_limit = self.positions + self.pass_tokens

    def logits(self, batch: Pass) -> Iterator[torch.Tensor]:
        state = self.tokens[self.tensor(batch.tokens)] + self.places[self.tensor(batch.positions)]
        mask = None if batch.visible is None else torch.where(self.tensor(batch.visible), 0.0, -torch.inf)
        for layer in self.layers:
            state += layer.attention(state, mask)
            if layer is self.layers[-1]:  # No later attention needs the other places.
                state = state.flatten(0, 1)[batch.wanted]
            state += layer.feed_forward(state)
        state = self.last_norm(state)
        return (block(state) for block in self.head)


class _Layer:
    def __init__(self, weights: Weights, name: str, heads: int) -> None:
        def linear(part: str, gelu: bool = False) -> PackedLinear:
            return PackedLinear(weights[f"{name}.{part}.weight"].t(), weights[f"{name}.{part}.bias"], gelu)

        self.heads = heads
        self.first_norm, self.second_norm = _norm(weights, f"{name}.ln_1"), _norm(weights, f"{name}.ln_2")
        self.project, self.merge = linear("attn.c_attn"), linear("attn.c_proj")
        self.expand, self.contract = linear("mlp.c_fc", gelu=True), linear("mlp.c_proj")

    def attention(self, state: torch.Tensor, mask: torch.Tensor | None) -> torch.Tensor:
        projected = self.project(self.first_norm(state))
        queries, keys, values = projected.unflatten(2, (3, self.heads, -1)).permute(2, 0, 3, 1, 4)
        mixed = functional.scaled_dot_product_attention(queries, keys, values, mask, is_causal=mask is None)
        return self.merge(mixed.transpose(1, 2).flatten(2))

    def feed_forward(self, state: torch.Tensor) -> torch.Tensor:
        return self.contract(self.expand(self.second_norm(state)))


def _norm(weights: Weights, name: str) -> Callable[[torch.Tensor], torch.Tensor]:
    weight, bias = weights[f"{name}.weight"], weights[f"{name}.bias"]
    return lambda state: functional.layer_norm(state, weight.shape, weight, bias)


def open_gpt2(source: Path | str, on_cpu: bool) -> tuple[Network, Tokeniser] | None:
    """None unless it is of the original design, is on this machine, and is to run on the processor."""
    folder = loading.local_folder(source)
    if folder is None or loading.accelerator(on_cpu):
        return None
    try:
        return _open(folder)
    except Exception:  # Whatever is wrong with the files, transformers copes with it or says what it is.
        return None


def _open(folder: Path) -> tuple[Network, Tokeniser] | None:
    from safetensors.torch import load_file
    from tokenizers import Tokenizer

    config = json.loads((folder / "config.json").read_bytes())
    spelling: dict[str, object] = {}
    for path in (folder / "tokenizer_config.json", folder / "special_tokens_map.json"):
        spelling |= json.loads(path.read_bytes()) if path.is_file() else {}
    if (
        config["model_type"] != "gpt2"
        or not str(spelling.get("tokenizer_class", "GPT2")).startswith("GPT2")
        or any(config.get(name, usual) != usual for name, usual in ORIGINAL_NETWORK.items())
        or any(spelling.get(name, usual) != usual for name, usual in ORIGINAL_TOKENISER.items())
    ):
        return None
    backend = Tokenizer.from_file(str(folder / "tokenizer.json"))
    end = backend.token_to_id(END)
    if end is None or backend.normalizer or backend.pre_tokenizer.add_prefix_space:
        return None
    stored = load_file(folder / "model.safetensors")
    weights = {
        name.removeprefix("transformer."): tensor.float()
        for name, tensor in stored.items()
        if not name.endswith((".attn.bias", ".attn.masked_bias"))  # Older files store the causal mask.
    }
    if "lm_head.weight" in weights:
        return None
    return Gpt2(weights, config["n_layer"], config["n_head"]), Tokeniser(backend, (end,), ends=(end,))
