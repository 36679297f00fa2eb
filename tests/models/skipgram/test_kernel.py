import os
import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from models.skipgram import kernel, reference
from models.skipgram.pairs import BATCH, BOUNDARY, Batches, batches_of, context_tables
from models.skipgram.settings import SkipGramSettings

pytestmark = pytest.mark.slow

UPDATES = {"exact_update": BATCH, "shared_update": 1}


def random_table(rows, dims, rng):
    table = kernel.zero_table(rows, dims)
    table[:, :dims] = rng.normal(0, dims**-0.25, (rows, dims))
    return table


def check_agreement(update, dims, negatives, size, positional, seed):
    rng, settings = np.random.default_rng(seed), SkipGramSettings(window=2, positional=positional)
    batches = batches_of(np.append(rng.integers(BOUNDARY, size, 20), [0, 0]), size, settings)
    drawn = rng.integers(size, size=(len(batches.sizes), UPDATES[update], negatives))
    work = batches, drawn + batches.tables[:, None, None], rng.uniform(0.001, 0.01, len(drawn))
    tables = [random_table(rows, dims, rng) for rows in (size, size * context_tables(settings))]
    before = [table[:, :dims].astype(float) for table in tables]
    expected = [table.copy() for table in before]
    getattr(kernel, update)(*tables, *work)
    getattr(reference, update)(*expected, *work)
    for table, old, new in zip(tables, before, expected, strict=True):
        assert (old != new).any()
        np.testing.assert_allclose(table[:, :dims], new, atol=1e-5)
        assert not table[:, dims:].any()


@pytest.mark.parametrize("update", UPDATES)
@given(
    dims=st.sampled_from([1, 7, 48, 49, 100, 500]),
    negatives=st.sampled_from([1, 2, 3, 5, 15, 16, 17, 47, 50]),
    size=st.sampled_from([1, 3, 40]),  # Among few words, rows repeat within a batch.
    positional=st.booleans(),
    seed=st.integers(0, 1000),
)
def test_the_kernel_agrees_with_the_reference(update, dims, negatives, size, positional, seed):
    check_agreement(update, dims, negatives, size, positional, seed)


def test_it_agrees_on_a_processor_with_narrow_vectors():
    script = f"""
from tests.models.skipgram.test_kernel import check_agreement, kernel
assert kernel.LANES == 4
for update in {list(UPDATES)}:
    check_agreement(update, 50, 17, 10, True, 0)
"""
    generic = os.environ | {"NUMBA_CPU_NAME": "generic", "NUMBA_CPU_FEATURES": ""}
    subprocess.run([sys.executable, "-c", script], env=generic, check=True)


@pytest.mark.parametrize("update", UPDATES)
def test_the_reference_climbs_the_gradient_of_the_objective(update):
    rng, rate = np.random.default_rng(0), 1e-7
    start = rng.normal(size=(2, 5, 3))
    focus, seen = rng.integers(5, size=(2, 1, BATCH))
    drawn = rng.integers(5, size=(1, UPDATES[update], 4))

    def objective(words, contexts):
        return -sum(
            np.logaddexp(0, -words[word] @ contexts[context])
            + sum(np.logaddexp(0, words[word] @ contexts[row]) for row in rows if row != context)
            for word, context, rows in zip(
                focus[0], seen[0], np.broadcast_to(drawn[0], (BATCH, 4)), strict=True
            )
        )

    nudges = 1e-5 * np.eye(start.size).reshape(-1, *start.shape)
    gradient = [(objective(*start + nudge) - objective(*start - nudge)) / 2e-5 for nudge in nudges]
    moved = start.copy()
    getattr(reference, update)(*moved, Batches(focus, seen, [BATCH], [0]), drawn, [rate])
    np.testing.assert_allclose((moved - start).ravel() / rate, gradient, atol=1e-4)
