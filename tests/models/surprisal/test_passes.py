"""Packing and windows lose nothing, whatever the sequences."""

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from models.surprisal import base, linear
from models.surprisal.causal import windows
from models.surprisal.passes import Request, prefix_trees, side_by_side
from stimuli.texts import Text

LONGEST = 8


@st.composite
def requests(draw):
    tokens = tuple(draw(st.lists(st.integers(0, 2), min_size=1, max_size=LONGEST)))
    return Request(tokens, range(draw(st.integers(0, len(tokens) - 1)), len(tokens)))


def seen_from(batch, output):
    row, node = divmod(batch.wanted[output], batch.tokens.shape[1])
    seen = np.arange(node + 1) if batch.visible is None else np.flatnonzero(batch.visible[node])
    assert batch.positions[0, seen].tolist() == list(range(len(seen)))
    return tuple(batch.tokens[row, seen])


@given(st.lists(requests(), max_size=30), st.integers(1, 20), st.integers(LONGEST, 30))
def test_each_wanted_place_sees_its_own_prefix_and_nothing_else(asked, size, limit):
    trees = list(prefix_trees(enumerate(asked), size, limit))
    assert all(tree.tokens.size <= min(limit, size + LONGEST) for tree in trees)
    for passes in (trees, list(side_by_side(enumerate(asked), size))):
        seen = [
            (label, [seen_from(batch, output) for output in outputs])
            for batch in passes
            for label, outputs in batch.outputs.items()
        ]
        assert sorted(seen) == [
            (label, [tokens[: place + 1] for place in places]) for label, (tokens, places) in enumerate(asked)
        ]


@given(st.lists(requests(), min_size=1, max_size=30))
def test_a_tree_holds_each_prefix_once(asked):
    (tree,) = prefix_trees(enumerate(asked), 1000, 1000)
    assert tree.tokens.size == len({tokens[: end + 1] for tokens, _ in asked for end in range(len(tokens))})


@given(st.integers(1, 60), st.integers(0, 59), st.integers(2, 15))
def test_windows_predict_each_place_once_from_at_least_half_a_window(length, first, window):
    covered = []
    for places, (tokens, wanted) in windows(tuple(range(length)), first, window):
        assert len(tokens) <= window
        assert tokens == (0, *range(places.stop - len(tokens) + 1, places.stop))
        assert [tokens[place] for place in wanted] == list(places)
        assert wanted.start >= min(places.start, window // 2)
        covered += places
    assert covered == list(range(first, length))


@pytest.mark.parametrize(("length", "most"), [(1, base.CHUNK_TEXTS), (base.CHUNK_CHARACTERS // 2, 2)])
def test_only_a_chunk_of_the_texts_is_held(length, most):
    texts = iter([Text("a" * length)] * 10_000)
    results = base.in_order(
        lambda chunk: ((place, place) for place in reversed(range(len(chunk)))), texts, ""
    )
    assert [next(results), next(results)] == [0, 1]
    assert len(list(texts)) == 10_000 - most


@pytest.mark.parametrize("gelu", [False, True])
def test_the_fused_linear_layer_is_the_plain_one(gelu):
    torch.manual_seed(1)
    for weight, bias in ((torch.randn(7, 33), None), (torch.randn(33, 7).t(), torch.randn(7))):
        layer = linear.PackedLinear(weight, bias, gelu)
        for rows in (5, linear.PACKING_ROWS, 1):
            inputs = torch.randn(2, rows, 33)
            assert torch.allclose(layer(inputs), linear.plain_linear(inputs, weight, bias, gelu), atol=1e-4)
