"""A network part of the way through a batch of texts, which can be forked and fed more.

All rows have one length, so no padding ever stands before a token whose prediction is used.
"""

import copy
import inspect
from dataclasses import dataclass, replace
from typing import Any

import torch
from transformers.cache_utils import (
    DynamicCache,
    DynamicLayer,
    DynamicSlidingWindowLayer,
    EncoderDecoderCache,
)
from transformers.modeling_outputs import BaseModelOutput


@dataclass
class CachedPrefix:
    network: Any
    read: torch.Tensor
    """[row, token] so far; the decoder's, in an encoder-decoder."""
    encoded: torch.Tensor | None = None
    cache: Any = None
    """Without one, each step reads all the tokens again."""

    @classmethod
    def new(cls, network: Any, rows: int, encoded: torch.Tensor | None = None) -> "CachedPrefix":
        return cls(network, torch.empty((rows, 0), dtype=torch.long, device=network.device), encoded)

    def feed(self, tokens: torch.Tensor, keep: int = 1) -> torch.Tensor:
        """[row, place, token]: the log-probabilities of what follows each of the last `keep` tokens."""
        self.read = torch.cat([self.read, tokens], dim=1)
        unread = self.read if self.cache is None else tokens
        parameters = inspect.signature(self.network.forward).parameters
        cache_name = "cache" if "cache" in parameters else "past_key_values"  # By transformers' version.
        inputs: dict[str, Any] = {} if self.cache is None else {cache_name: self.cache}
        if self.encoded is None:
            inputs |= {"input_ids": unread, "attention_mask": torch.ones_like(self.read)}
        else:
            encoded: Any = self.encoded
            inputs |= {"decoder_input_ids": unread, "encoder_outputs": BaseModelOutput(encoded)}
        if "logits_to_keep" in parameters:
            inputs["logits_to_keep"] = keep
        output = self.network(**inputs, use_cache=True)
        cache = output.get(cache_name)
        self.cache = cache if _layers(cache) else None
        return output.logits[:, -keep:].float().log_softmax(-1)

    def fork(self, rows: list[int]) -> "CachedPrefix":
        """A reader of these rows, which may repeat. This one stays as it is."""
        index = torch.tensor(rows, device=self.read.device)
        cache = None
        if self.cache is not None:
            # These layers replace their tensors and never write into them, so the tensors need no copy.
            tensors = [tensor for layer in _layers(self.cache) for tensor in (layer.keys, layer.values)]
            cache = copy.deepcopy(self.cache, {id(tensor): tensor for tensor in tensors})
            cache.reorder_cache(index)
        encoded = None if self.encoded is None else self.encoded[index]
        return replace(self, read=self.read[index], encoded=encoded, cache=cache)


def _layers(cache: Any) -> list[Any]:
    """Empty unless the cache is plain keys and values: a recurrent state is not safe to fork."""
    parts = [cache]
    if type(cache) is EncoderDecoderCache:
        parts = [cache.self_attention_cache, cache.cross_attention_cache]
    if any(type(part) is not DynamicCache for part in parts):
        return []
    layers = [layer for part in parts for layer in part.layers]
    return layers if all(type(layer) in (DynamicLayer, DynamicSlidingWindowLayer) for layer in layers) else []
