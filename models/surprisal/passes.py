"""Laying sequences out for a network: side by side, or packed into their prefix tree."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import groupby, islice
from typing import NamedTuple

import numpy as np

from models.surprisal.tokens import Tokens


class Request(NamedTuple):
    tokens: Tokens
    places: range
    """Where the network's predictions are wanted."""


Labelled = tuple[int, Request]


@dataclass
class Pass:
    """What a network reads at once."""

    tokens: np.ndarray
    """[row, place]"""
    wanted: list[int]
    """The places whose predictions are needed, counted through all rows."""
    outputs: dict[int, list[int]]
    """For each request's label, which of `wanted` are its places."""
    visible: np.ndarray | None = None
    """[node, node]: in a tree, which is a single row, each node sees itself and its ancestors."""

    @property
    def positions(self) -> np.ndarray:
        """[1, place]: each token's place in its own sequence."""
        return (np.arange(self.tokens.shape[1]) if self.visible is None else self.visible.sum(1) - 1)[None]


def side_by_side(requests: Iterable[Labelled], size: int) -> Iterator[Pass]:
    """The plain layout: a row each, about `size` tokens a pass. Neighbours of one length share a pass."""
    for length, alike in groupby(requests, lambda labelled: len(labelled[1].tokens)):
        while rows := list(islice(alike, max(1, size // length))):
            wanted: list[int] = []
            outputs = {}
            for row, (label, request) in enumerate(rows):
                outputs[label] = list(range(len(wanted), len(wanted) + len(request.places)))
                wanted += [row * length + place for place in request.places]
            yield Pass(np.array([request.tokens for _, request in rows]), wanted, outputs)


def prefix_trees(requests: Iterable[Labelled], size: int, limit: int) -> Iterator[Pass]:
    """For a causal network, which then reads what sequences start with only once.

    A tree has at most `size` nodes besides those of its first sequence, so that a long context is shared
    too, and at most `limit` in all. No sequence may be longer than that.
    """
    tree, room = _Tree(), 0
    for label, request in sorted(requests, key=lambda labelled: labelled[1].tokens):
        if tree.tokens and len(tree.tokens) + len(request.tokens) - tree.shared(request.tokens) > room:
            yield tree.as_pass()
            tree = _Tree()
        if not tree.tokens:
            room = min(len(request.tokens) + size, limit)
        tree.add(label, request)
    if tree.tokens:
        yield tree.as_pass()


@dataclass
class _Tree:
    """Sequences come in sorted order, so none shares more with an earlier one than with the last."""

    tokens: list[int] = field(default_factory=list)
    parents: list[int] = field(default_factory=list)
    path: list[int] = field(default_factory=list)
    """The nodes of the last sequence."""
    wanted: dict[int, int] = field(default_factory=dict)
    outputs: dict[int, list[int]] = field(default_factory=dict)

    def shared(self, tokens: Tokens) -> int:
        pairs = enumerate(zip(self.path, tokens, strict=False))
        differences = (place for place, (node, token) in pairs if self.tokens[node] != token)
        return next(differences, min(len(self.path), len(tokens)))

    def add(self, label: int, request: Request) -> None:
        del self.path[self.shared(request.tokens) :]
        for token in request.tokens[len(self.path) :]:
            self.parents.append(self.path[-1] if self.path else -1)
            self.path.append(len(self.tokens))
            self.tokens.append(token)
        nodes = [self.path[place] for place in request.places]
        self.outputs[label] = [self.wanted.setdefault(node, len(self.wanted)) for node in nodes]

    def as_pass(self) -> Pass:
        visible = np.eye(len(self.tokens), dtype=bool)
        for node, parent in enumerate(self.parents):
            if parent >= 0:
                visible[node] |= visible[parent]
        return Pass(np.array([self.tokens]), list(self.wanted), self.outputs, visible)
