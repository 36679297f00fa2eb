"""The nearest words to an analogy by the three methods of Linzen et al. (2016): the plain version.

With unit vectors a, a* and b, a candidate x scores

    baseline        cos(x, b)
    offset          cos(x, a*) - cos(x, a) + cos(x, b), which orders words as cos(x, a* - a + b) does
    multiplication  s(x, a*) s(x, b) / (s(x, a) + 0.001), where s = (cos + 1) / 2
"""

from dataclasses import dataclass

import numpy as np

METHODS = ("baseline", "offset", "multiplication")
TOP = 100
EPSILON = 0.001


@dataclass(frozen=True)
class Query:
    terms: tuple[int, int, int]
    """The rows of a, a* and b."""
    trivial: list[int]
    """The rows that may not be the answer: those three, their other spellings and their synonyms."""


@dataclass(frozen=True)
class Neighbours:
    rows: np.ndarray
    """[query, method, TOP], best first, with -1 where the vocabulary runs out."""
    trivial: np.ndarray
    """[query, method]: whether a trivial answer would have won."""


def method_scores(vectors: np.ndarray, terms: np.ndarray) -> np.ndarray:
    """[method, word] for the words in `vectors`, given the three vectors of a, a* and b."""
    a, a_star, b = terms @ vectors.T
    return np.stack([b, a_star - a + b, (a_star + 1) / 2 * ((b + 1) / 2) / ((a + 1) / 2 + EPSILON)])


def reference_search(vectors: np.ndarray, queries: list[Query], allowed: np.ndarray) -> Neighbours:
    rows = np.full((len(queries), len(METHODS), TOP), -1)
    trivial = np.zeros((len(queries), len(METHODS)), bool)
    for number, query in enumerate(queries):
        for method, scores in enumerate(method_scores(vectors, vectors[list(query.terms)])):
            order = np.argsort(-scores, kind="stable")
            order = order[allowed[order]]
            trivial[number, method] = len(order) > 0 and order[0] in query.trivial
            best = order[~np.isin(order, query.trivial)][:TOP]
            rows[number, method, : len(best)] = best
    return Neighbours(rows, trivial)
