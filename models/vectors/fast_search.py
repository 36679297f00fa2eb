"""The tuned twin of `search.reference_search`: one pass over the vocabulary for many analogies.

Items share their words, so one matrix product gives every cosine that a stretch of the vocabulary
needs. A kernel then combines three rows for each item and keeps only its best hundred.
"""

from collections.abc import Iterator

import numpy as np
from numba import njit

from models.progress import progress_bar
from models.vectors.search import EPSILON, METHODS, TOP, Neighbours, Query

STRETCH = 2048
MAX_TERMS = 2048
TILE = 128


def search(vectors: np.ndarray, queries: list[Query], allowed: np.ndarray) -> Neighbours:
    shape = (len(queries), len(METHODS))
    rows = np.full((*shape, TOP), -1, np.int32)
    scores = np.full((*shape, TOP), -np.inf, np.float32)
    best_trivial = np.full(shape, -np.inf, np.float32)
    trivial = np.array([row for query in queries for row in query.trivial], np.int64)
    ends = np.cumsum([0, *(len(query.trivial) for query in queries)])
    size = int(np.flatnonzero(allowed).max(initial=-1)) + 1
    with progress_bar("Solving analogies", len(queries) * size, " pairs", unit_scale=True) as bar:
        for group in _groups(queries):
            words, terms = np.unique([query.terms for query in queries[group]], return_inverse=True)
            term_vectors = np.asarray(vectors[words])
            for start in range(0, size, STRETCH):
                cosines = term_vectors @ np.asarray(vectors[start : min(start + STRETCH, size)]).T
                _keep_best(
                    cosines, start, terms.reshape(-1, 3), allowed, trivial, ends[group.start :],
                    rows[group], scores[group], best_trivial[group],
                )  # fmt: skip
                bar.update((group.stop - group.start) * cosines.shape[1])
    return Neighbours(rows, best_trivial > scores[:, :, 0])


def _groups(queries: list[Query]) -> Iterator[slice]:
    """Runs of queries with few enough distinct words for their cosines to stay in the cache."""
    start = 0
    words: set[int] = set()
    for number, query in enumerate(queries):
        words.update(query.terms)
        if len(words) >= MAX_TERMS or number == len(queries) - 1:
            yield slice(start, number + 1)
            start, words = number + 1, set()


@njit(cache=True, nogil=True, error_model="numpy")
def _keep_best(
    cosines: np.ndarray,
    first_row: int,
    terms: np.ndarray,
    allowed: np.ndarray,
    trivial: np.ndarray,
    ends: np.ndarray,
    rows: np.ndarray,
    scores: np.ndarray,
    best_trivial: np.ndarray,
) -> None:
    one, half, epsilon = np.float32(1), np.float32(0.5), np.float32(EPSILON)
    tile = np.empty((3, TILE), np.float32)
    for query in range(len(terms)):
        for start in range(0, cosines.shape[1], TILE):
            a = cosines[terms[query, 0], start : start + TILE]
            a_star = cosines[terms[query, 1], start : start + TILE]
            b = cosines[terms[query, 2], start : start + TILE]
            floor_0, floor_1, floor_2 = scores[query, 0, -1], scores[query, 1, -1], scores[query, 2, -1]
            # This loop has no branch, so it runs on vector instructions. Few tiles get past it.
            beats_0 = beats_1 = beats_2 = False
            for at in range(len(a)):
                offset = a_star[at] - a[at] + b[at]
                product = (
                    (a_star[at] + one) * half * ((b[at] + one) * half) / ((a[at] + one) * half + epsilon)
                )
                tile[0, at], tile[1, at], tile[2, at] = b[at], offset, product
                beats_0 |= b[at] > floor_0
                beats_1 |= offset > floor_1
                beats_2 |= product > floor_2
            if not (beats_0 | beats_1 | beats_2):
                continue
            for method, promising in enumerate((beats_0, beats_1, beats_2)):
                if not promising:
                    continue
                floor = scores[query, method, -1]
                for at in range(len(a)):
                    score, row = tile[method, at], first_row + start + at
                    if score <= floor or not allowed[row]:
                        continue
                    if row in trivial[ends[query] : ends[query + 1]]:
                        best_trivial[query, method] = max(best_trivial[query, method], score)
                        continue
                    place = TOP - 1
                    while place > 0 and scores[query, method, place - 1] < score:
                        scores[query, method, place] = scores[query, method, place - 1]
                        rows[query, method, place] = rows[query, method, place - 1]
                        place -= 1
                    scores[query, method, place], rows[query, method, place] = score, row
                    floor = scores[query, method, -1]
