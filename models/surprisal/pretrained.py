"""Any causal or masked network that transformers can load."""

import inspect
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import torch

from models import loading
from models.base import ModelUnavailable
from models.surprisal.linear import linear
from models.surprisal.network import Network
from models.surprisal.passes import Pass, Request, prefix_trees, side_by_side
from models.surprisal.tokens import Tokeniser, Tokens

LOCAL_ATTENTION = ("sliding_window", "window_size", "attention_chunk_size")
"""Settings that limit how far back a token sees. A tree's mask would override or upset them."""
TRIAL_TOKENS = 12


class Pretrained(Network):
    libraries = ("transformers", "torch")

    def __init__(self, inner: Any, stated_length: int) -> None:
        self.inner, self.masked = inner, loading.is_masked(inner.config)
        self.architecture, self.parameters = type(inner).__name__, inner.num_parameters()
        self.device, self.dtype = inner.device, inner.dtype
        self._accepted = inspect.signature(inner.forward).parameters
        config = inner.config.get_text_config()
        self.positions = _least(config, "max_position_embeddings", "max_seq_len") or stated_length
        table = getattr(getattr(inner.base_model, "embeddings", None), "position_embeddings", None)
        if (padding := getattr(table, "padding_idx", None)) is not None:
            self.positions -= padding + 1  # RoBERTa counts positions from after its padding token.
        if self.device.type == "cpu":
            for module in inner.modules():
                if type(module) is torch.nn.Linear:
                    module.forward = partial(linear, weight=module.weight, bias=module.bias)  # type: ignore[method-assign]
        self.width = self._plainly((10, 11)).shape[1]
        if not self.masked:
            if self._differ(self._plainly((10, 11))[0], self._plainly((10, 12))[0]):
                raise ModelUnavailable("it reads in both directions, and is not a masked language model.")
            if self._reads_trees():
                self.tree_limit = min(self.positions, _least(config, *LOCAL_ATTENTION) or self.positions)

    def logits(self, batch: Pass) -> list[torch.Tensor]:
        tokens, wanted = self.tensor(batch.tokens), self.tensor(batch.wanted)
        inputs: dict[str, Any] = {"input_ids": tokens, "attention_mask": torch.ones_like(tokens)}
        if batch.visible is not None:
            hidden = ~self.tensor(batch.visible)[None, None]
            inputs["attention_mask"] = hidden.to(self.dtype) * torch.finfo(self.dtype).min
            inputs["position_ids"] = self.tensor(batch.positions)
        if "use_cache" in self._accepted:
            inputs["use_cache"] = False

        selected = False

        def keep_wanted(_: Any, arguments: tuple[torch.Tensor]) -> torch.Tensor | None:
            nonlocal selected
            selected = arguments[0].shape[:-1] == tokens.shape
            return arguments[0].flatten(0, 1)[wanted][None] if selected else None

        # The output layer is the largest, and a masked model needs it at only one place in a row.
        head = self.inner.get_output_embeddings() or torch.nn.Identity()
        with head.register_forward_pre_hook(keep_wanted):
            logits = self.inner(**inputs).logits.flatten(0, 1)
        return [(logits if selected else logits[wanted]).float()]

    def _plainly(self, tokens: Tokens) -> np.ndarray:
        (batch,) = side_by_side([(0, Request(tokens, range(len(tokens))))], len(tokens))
        return self.distributions(batch)

    def _reads_trees(self) -> bool:
        """Recurrent networks ignore the mask and ALiBi ignores the positions, mostly without an error."""
        if "position_ids" not in self._accepted or self.positions < 2 * TRIAL_TOKENS:
            return False
        branch = (10, 11, 60, 61, 62)
        siblings = [(10, 11, *range(start, start + TRIAL_TOKENS)) for start in (20, 40)]
        try:
            one, other = (self._in_tree(branch, sibling) for sibling in siblings)
        except Exception:  # Each architecture refuses in its own way.
            return False
        # Two trees of one shape round alike, so a leak between branches shows even in half precision.
        return np.allclose(one, other, rtol=0, atol=1e-3) and not self._differ(one, self._plainly(branch))

    def _in_tree(self, branch: Tokens, sibling: Tokens) -> np.ndarray:
        requests = [Request(tokens, range(len(tokens))) for tokens in (branch, sibling)]
        (tree,) = prefix_trees(enumerate(requests), TRIAL_TOKENS, self.positions)
        return self.distributions(tree)[tree.outputs[0]]

    def _differ(self, one: np.ndarray, other: np.ndarray) -> bool:
        """By more than rounding can explain."""
        return bool(np.abs(one - other).mean() > max(1e-4, 16 * torch.finfo(self.dtype).eps))


def _least(config: Any, *names: str) -> int | None:
    values = (getattr(config, name, None) for name in names)
    return min((value for value in values if isinstance(value, int) and value > 0), default=None)


def open_pretrained(source: Path | str, on_cpu: bool) -> tuple[Network, Tokeniser]:
    inner, tokeniser = loading.load(source, on_cpu, for_scoring=True)
    if not hasattr(tokeniser, "backend_tokenizer"):
        raise ModelUnavailable(
            "its tokeniser cannot say which word a token is of. It needs a tokenizer.json."
        )
    network = Pretrained(inner, tokeniser.model_max_length)
    return network, _masked_tokeniser(tokeniser) if network.masked else _causal_tokeniser(tokeniser, inner)


def _causal_tokeniser(tokeniser: Any, inner: Any) -> Tokeniser:
    stated = getattr(inner.config.get_text_config(), "bos_token_id", None)
    starts = [
        token for token in (tokeniser.bos_token_id, stated, tokeniser.eos_token_id) if token is not None
    ]
    if not starts:
        raise ModelUnavailable("it has no start or end token, so a text's first word has no probability.")
    # A model that was tuned for chat has one token to end a turn, and its start token may end a document.
    ends = {starts[0], tokeniser.eos_token_id} - {None}
    return Tokeniser(
        tokeniser.backend_tokenizer, (starts[0],), ends=tuple(ends), unknown=tokeniser.unk_token_id
    )


def _masked_tokeniser(tokeniser: Any) -> Tokeniser:
    if tokeniser.mask_token_id is None:
        raise ModelUnavailable("it is a masked model, and its tokeniser has no mask token.")
    framed = tokeniser("a", return_special_tokens_mask=True)
    tokens, special = tuple(framed["input_ids"]), framed["special_tokens_mask"]
    return Tokeniser(
        tokeniser.backend_tokenizer,
        opening=tokens[: special.index(0)],
        closing=tokens[len(tokens) - special[::-1].index(0) :],
        mask=tokeniser.mask_token_id,
        unknown=tokeniser.unk_token_id,
    )
