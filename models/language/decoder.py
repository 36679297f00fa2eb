"""Putting questions to a network in batches: its greedy reply, and the probability of given answers.

All rows of a batch have one length, so no padding ever stands before a token whose prediction is used.
"""

import copy
import inspect
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import groupby
from typing import Any

import torch
from transformers.cache_utils import (
    DynamicCache,
    DynamicLayer,
    DynamicSlidingWindowLayer,
    EncoderDecoderCache,
)
from transformers.modeling_outputs import BaseModelOutput

from models.base import ModelUnavailable
from models.language.tokens import Tokeniser, Tokens, has_a_line
from models.loading import UNSUITABLE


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


NO_LIMIT = 10**9


@dataclass(frozen=True)
class DecodingRequest:
    prompt: Tokens
    answers: Sequence[Tokens]


@dataclass(frozen=True)
class Reply:
    raw: str
    log_probabilities: dict[Tokens, float]
    """Of each answer, followed by something that ends it."""


class Decoder:
    def __init__(
        self, network: Any, tokeniser: Tokeniser, batch_size: int, answer_tokens: int, context: int | None
    ) -> None:
        self.network, self.tokeniser = network, tokeniser
        self.batch_size, self.answer_tokens = batch_size, answer_tokens
        self.causal = not network.config.is_encoder_decoder
        self.context = context or self._stated_context()
        self._endings = self._tensor(sorted(tokeniser.endings))
        if self.causal and self._looks_ahead():
            raise ModelUnavailable(f"{UNSUITABLE}: it reads in both directions.")

    def fits(self, question: DecodingRequest) -> bool:
        room = max([self.answer_tokens, *map(len, question.answers)]) if self.causal else 0
        return len(question.prompt) + room <= self.context

    @torch.inference_mode()
    def replies(self, questions: Sequence[DecodingRequest]) -> Iterator[tuple[int, Reply]]:
        """Each question's place and its reply, in any order. What all prompts start with is read once."""
        opening = CachedPrefix.new(self.network, 1)
        if self.causal and (shared := _shared_start([question.prompt for question in questions])):
            opening.feed(self._tensor([shared]))
        for places in self._batches(questions):
            batch = [questions[place] for place in places]
            reader, first = self._read(opening, self._tensor([question.prompt for question in batch]))
            if first.isnan().any():
                raise ModelUnavailable('its probabilities are not numbers. On a GPU, try device = "cpu".')
            scores = self._scores(reader, first, batch)
            yield from zip(places, map(Reply, self._greedy(reader, first), scores), strict=True)

    def _batches(self, questions: Sequence[DecodingRequest]) -> Iterator[list[int]]:
        lengths = [len(question.prompt) for question in questions]
        for _, alike in groupby(sorted(range(len(lengths)), key=lengths.__getitem__), lengths.__getitem__):
            yield from self._chunks(list(alike))

    def _chunks(self, rows: list[Any]) -> Iterator[list[Any]]:
        return (rows[at : at + self.batch_size] for at in range(0, len(rows), self.batch_size))

    def _read(self, opening: CachedPrefix, prompts: torch.Tensor) -> tuple[CachedPrefix, torch.Tensor]:
        """A reader at the end of the prompts, and the log-probabilities of each reply's first token."""
        if self.causal:
            reader = opening.fork([0] * len(prompts))
            return reader, reader.feed(prompts[:, opening.read.shape[1] :])[:, 0]
        encoded = self.network.get_encoder()(input_ids=prompts).last_hidden_state
        reader, settings = (
            CachedPrefix.new(self.network, len(prompts), encoded),
            self.network.generation_config,
        )
        start = [settings.decoder_start_token_id, getattr(settings, "forced_bos_token_id", None)]
        start = [token for token in start if token is not None] or [settings.bos_token_id]
        return reader, reader.feed(self._tensor([start] * len(prompts)))[:, 0]

    def _scores(
        self, reader: CachedPrefix, first: torch.Tensor, batch: list[DecodingRequest]
    ) -> list[dict[Tokens, float]]:
        pairs = [(row, answer) for row, question in enumerate(batch) for answer in question.answers]
        scores: list[dict[Tokens, float]] = [{} for _ in batch]
        for chunk in self._chunks(sorted(pairs, key=lambda pair: len(pair[1]))):
            rows, lengths = [row for row, _ in chunk], [len(answer) for _, answer in chunk]
            # Padding comes after an answer, where it cannot change a prediction that is used.
            tokens = self._tensor([answer + answer[-1:] * (lengths[-1] - len(answer)) for _, answer in chunk])
            following = reader.fork(rows).feed(tokens, keep=lengths[-1])
            later = following[:, :-1].gather(2, tokens[:, 1:, None])[..., 0]
            steps = torch.cat([first[rows, tokens[:, 0]][:, None], later], dim=1).tolist()
            endings = self._endings[self._endings < following.shape[2]]
            ends = following[:, :, endings].logsumexp(2).tolist()
            for (row, answer), step, end in zip(chunk, steps, ends, strict=True):
                scores[row][answer] = sum(step[: len(answer)]) + end[len(answer) - 1]
        return scores

    def _greedy(self, reader: CachedPrefix, following: torch.Tensor) -> list[str]:
        """Up to the end of the first line. The model's own sampling settings and penalties play no part."""
        written: list[list[int]] = [[] for _ in following]
        rows = list(range(len(written)))
        while True:
            going = []
            for at, (row, token) in enumerate(zip(rows, following.argmax(1).tolist(), strict=True)):
                if token not in self.tokeniser.stops:
                    written[row].append(token)
                    full = len(written[row]) == self.answer_tokens
                    if not full and not has_a_line(self.tokeniser.text(written[row])):
                        going.append(at)
            if not going:
                return [self.tokeniser.text(tokens) for tokens in written]
            if len(going) < len(rows):
                reader, rows = reader.fork(going), [rows[at] for at in going]
            following = reader.feed(self._tensor([written[row][-1:] for row in rows]))[:, 0]

    def _stated_context(self) -> int:
        config = self.network.config.get_text_config()
        stated = (getattr(config, name, None) for name in ("max_position_embeddings", "n_positions"))
        limits = [limit for limit in stated if limit and limit > 0]
        return limits[0] if limits else min(self.tokeniser.inner.model_max_length, NO_LIMIT)

    @torch.inference_mode()
    def _looks_ahead(self) -> bool:
        """transformers loads BERT and its kin as causal models, whose probabilities would mean nothing."""
        one, other = CachedPrefix.new(self.network, 2).feed(self._tensor([[10, 11], [10, 12]]), keep=2)[:, 0]
        return bool((one.exp() - other.exp()).abs().sum() > 0.01)

    def _tensor(self, tokens: Sequence[Any]) -> torch.Tensor:
        return torch.tensor(tokens, dtype=torch.long, device=self.network.device)


def _shared_start(prompts: Sequence[Tokens]) -> Tokens:
    """Found among the tokens, not in the text. It leaves each prompt at least one of its own."""
    low, high = min(prompts), max(prompts)
    differences = (at for at, (one, other) in enumerate(zip(low, high, strict=False)) if one != other)
    return low[: min(next(differences, len(low)), min(map(len, prompts)) - 1)]
