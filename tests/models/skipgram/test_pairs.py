from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from models.skipgram.pairs import BOUNDARY, GAP, batches_of
from models.skipgram.settings import SkipGramSettings

SIZE = 6


def found_pairs(sentences, settings):
    """Word, context word and, if contexts are positional, offset."""
    ranks = np.array([rank for sentence in sentences for rank in (*sentence, BOUNDARY)], np.int32)
    offsets = [sign * distance for distance in range(1, settings.window + 1) for sign in (-1, 1)]
    found = Counter()
    for words, contexts, size, table in zip(*batches_of(ranks, SIZE, settings), strict=True):
        assert all(table <= context < table + SIZE for context in contexts)
        assert settings.positional or table == 0
        offset = offsets[table // SIZE] if settings.positional else None
        found.update((words[n], contexts[n] - table, offset) for n in range(size))
    return found


@pytest.mark.parametrize("static", [False, True])
@pytest.mark.parametrize("positional", [False, True])
@given(
    st.lists(st.lists(st.integers(GAP, SIZE - 1), max_size=30), min_size=1, max_size=6), st.integers(1, 10)
)
def test_the_pairs_are_those_of_a_brute_force_listing(static, positional, sentences, window):
    expected = Counter()
    for sentence in sentences:
        places = list(enumerate(sentence if static else [word for word in sentence if word != GAP]))
        expected.update(
            (word, context, j - i if positional else None)
            for i, word in places
            for j, context in places
            if 1 <= abs(j - i) <= window and GAP not in (word, context)
        )
    settings = SkipGramSettings(window=window, static=static, positional=positional)
    assert found_pairs(sentences, settings) == expected


def test_only_a_dynamic_window_reaches_over_a_deleted_word():
    text = [[0, GAP, 1, 2], [3]]
    neighbours = {(1, 2, 1), (2, 1, -1)}
    assert set(found_pairs(text, SkipGramSettings(window=1, positional=True, static=True))) == neighbours
    assert set(found_pairs(text, SkipGramSettings(window=1, positional=True))) == {
        *neighbours,
        (0, 1, 1),
        (1, 0, -1),
    }
