"""The updates of `reference` in Numba, with vector instructions. Threads share the tables without locks.

Nothing here checks bounds.
"""

import math

import numpy as np

from models.simd.compiler import LANES, entry_point, inlined, internal
from models.simd.strips import (
    ROWS,
    STRIP,
    Strip,
    add_scaled,
    add_to_row,
    aligned_zeros,
    load_strip,
    store_strip,
    zero_strip,
)
from models.simd.vectors import broadcast, filled, fma, load, prefetch, squash, store, total
from models.skipgram.pairs import BATCH, Batches

CACHE_LINE_FLOATS = 16


def padded(columns: int) -> int:
    return -(-columns // STRIP) * STRIP


def zero_table(rows: int, columns: int) -> np.ndarray:
    """Whole strips wide and aligned, as the kernel needs. The extra columns stay zero in training."""
    return aligned_zeros(rows, padded(columns))


def exact_update(
    words: np.ndarray, contexts: np.ndarray, batches: Batches, negatives: np.ndarray, rates: np.ndarray
) -> None:
    _exact(words, contexts, batches, negatives, rates, zero_table(1, words.shape[1]))


def shared_update(
    words: np.ndarray, contexts: np.ndarray, batches: Batches, negatives: np.ndarray, rates: np.ndarray
) -> None:
    steps = zero_table(BATCH, negatives.shape[2] + 2)
    _shared(words, contexts, batches, negatives, rates, steps, zero_table(BATCH, 1), zero_table(BATCH, STRIP))


@inlined
def _dot(words: np.ndarray, word: int, contexts: np.ndarray, context: int) -> float:
    sums = zero_strip()
    for column in range(0, words.shape[1], STRIP):
        a, b = load_strip(words, word, column), load_strip(contexts, context, column)
        sums = fma(a[0], b[0], sums[0]), fma(a[1], b[1], sums[1]), fma(a[2], b[2], sums[2])
    return total(sums[0] + sums[1] + sums[2])


@inlined
def _prefetch_strip(matrix: np.ndarray, row: int, column: int) -> None:
    for offset in range(0, STRIP, CACHE_LINE_FLOATS):
        prefetch(matrix, row, column + offset)


@entry_point
def _exact(
    words: np.ndarray,
    contexts: np.ndarray,
    batches: Batches,
    negatives: np.ndarray,
    rates: np.ndarray,
    change: np.ndarray,
) -> None:
    count = negatives.shape[2]
    for batch in range(len(rates)):
        for pair in range(batches.sizes[batch]):
            word, context = batches.words[batch, pair], batches.contexts[batch, pair]
            for k in range(-1, count):
                target = context if k < 0 else negatives[batch, pair, k]
                if k >= 0 and target == context:
                    continue
                coming = negatives[batch, pair, min(k + 1, count - 1)]
                chance = 1 / (1 + math.exp(-_dot(words, word, contexts, target)))
                step = filled(rates[batch] * ((k < 0) - chance))
                for column in range(0, words.shape[1], STRIP):
                    _prefetch_strip(contexts, coming, column)
                    old, focus = load_strip(contexts, target, column), load_strip(words, word, column)
                    store_strip(change, 0, column, add_scaled(load_strip(change, 0, column), step, old))
                    store_strip(contexts, target, column, add_scaled(old, step, focus))
            for column in range(0, words.shape[1], STRIP):
                add_to_row(words, word, column, load_strip(change, 0, column))
                store_strip(change, 0, column, zero_strip())


@inlined
def _store_totals(steps: np.ndarray, pair: int, k: int, sums: Strip) -> None:
    steps[pair, k], steps[pair, k + 1], steps[pair, k + 2] = total(sums[0]), total(sums[1]), total(sums[2])


@inlined
def _score_negatives(
    words: np.ndarray, contexts: np.ndarray, focus: np.ndarray, drawn: np.ndarray, steps: np.ndarray
) -> None:
    """steps[pair, k] = word · negative, four words by three negatives at a time."""
    last = len(drawn) - 1
    for k in range(0, len(drawn), 3):
        x, y, z = drawn[k], drawn[min(k + 1, last)], drawn[min(k + 2, last)]
        for pair in range(0, BATCH, ROWS):
            a = b = c = d = zero_strip()
            for column in range(0, words.shape[1], LANES):
                noise = load(contexts, x, column), load(contexts, y, column), load(contexts, z, column)
                a = add_scaled(a, load(words, focus[pair], column), noise)
                b = add_scaled(b, load(words, focus[pair + 1], column), noise)
                c = add_scaled(c, load(words, focus[pair + 2], column), noise)
                d = add_scaled(d, load(words, focus[pair + 3], column), noise)
            _store_totals(steps, pair, k, a)
            _store_totals(steps, pair + 1, k, b)
            _store_totals(steps, pair + 2, k, c)
            _store_totals(steps, pair + 3, k, d)


@inlined
def _scores_to_steps(
    steps: np.ndarray, pulls: np.ndarray, seen: np.ndarray, drawn: np.ndarray, size: int, rate: float
) -> None:
    half = filled(0.5)
    for pair in range(BATCH):
        scale = rate if pair < size else 0.0
        store(pulls, pair, 0, (1.0 - squash(broadcast(pulls, pair, 0), half)) * scale)
        for k in range(0, len(drawn), LANES):
            store(steps, pair, k, squash(load(steps, pair, k), half) * -scale)
        for k in range(len(drawn)):
            if drawn[k] == seen[pair]:
                steps[pair, k] = 0


@internal
def _step(
    words: np.ndarray,
    contexts: np.ndarray,
    focus: np.ndarray,
    seen: np.ndarray,
    drawn: np.ndarray,
    coming: np.ndarray,
    steps: np.ndarray,
    pulls: np.ndarray,
    changes: np.ndarray,
) -> None:
    """A strip of every row at a time. Words change last, so all gradients are taken at the old values."""
    for column in range(0, words.shape[1], STRIP):
        for pair in range(0, BATCH, ROWS):
            a = b = c = d = zero_strip()
            for k in range(len(drawn)):
                noise = load_strip(contexts, drawn[k], column)
                a = add_scaled(a, broadcast(steps, pair, k), noise)
                b = add_scaled(b, broadcast(steps, pair + 1, k), noise)
                c = add_scaled(c, broadcast(steps, pair + 2, k), noise)
                d = add_scaled(d, broadcast(steps, pair + 3, k), noise)
            for row, change in ((pair, a), (pair + 1, b), (pair + 2, c), (pair + 3, d)):
                context = load_strip(contexts, seen[row], column)
                store_strip(changes, row, 0, add_scaled(change, broadcast(pulls, row, 0), context))
        for pair in range(0, BATCH, ROWS):
            a, b = load_strip(words, focus[pair], column), load_strip(words, focus[pair + 1], column)
            c, d = load_strip(words, focus[pair + 2], column), load_strip(words, focus[pair + 3], column)
            for k in range(len(drawn)):
                if k % (BATCH // ROWS) == pair // ROWS:  # Spread out, or the requests would queue.
                    _prefetch_strip(contexts, coming[k], column)
                noise = load_strip(contexts, drawn[k], column)
                noise = add_scaled(noise, broadcast(steps, pair, k), a)
                noise = add_scaled(noise, broadcast(steps, pair + 1, k), b)
                noise = add_scaled(noise, broadcast(steps, pair + 2, k), c)
                noise = add_scaled(noise, broadcast(steps, pair + 3, k), d)
                store_strip(contexts, drawn[k], column, noise)
        for pair in range(BATCH):
            context, word = load_strip(contexts, seen[pair], column), load_strip(words, focus[pair], column)
            store_strip(contexts, seen[pair], column, add_scaled(context, broadcast(pulls, pair, 0), word))
        for pair in range(BATCH):
            add_to_row(words, focus[pair], column, load_strip(changes, pair, 0))


@entry_point
def _shared(
    words: np.ndarray,
    contexts: np.ndarray,
    batches: Batches,
    negatives: np.ndarray,
    rates: np.ndarray,
    steps: np.ndarray,
    pulls: np.ndarray,
    changes: np.ndarray,
) -> None:
    for batch in range(len(rates)):
        focus, seen, drawn = batches.words[batch], batches.contexts[batch], negatives[batch, 0]
        coming = negatives[min(batch + 1, len(rates) - 1), 0]
        for pair in range(BATCH):
            pulls[pair, 0] = _dot(words, focus[pair], contexts, seen[pair])
        _score_negatives(words, contexts, focus, drawn, steps)
        _scores_to_steps(steps, pulls, seen, drawn, batches.sizes[batch], rates[batch])
        _step(words, contexts, focus, seen, drawn, coming, steps, pulls, changes)
