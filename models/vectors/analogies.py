"""Answering analogy items with a vector space."""

from typing import Any

import numpy as np
import pandas as pd

from models.vectors.search import METHODS, Query, method_scores
from models.vectors.space import VectorSpace
from stimuli.lexicon import Lexicon
from stimuli.tasks import Item
from stimuli.tasks.analogy import TERMS
from stimuli.text import alternatives, fold_answer

GUESSES = ("response", "second", "third")
COLUMNS = (
    "method",
    "item",
    "response",
    "covered",
    "missing",
    "second",
    "third",
    "rank",
    "similarity",
    "trivial",
)


class _Spellings:
    """Where the items' words, and their synonyms, are in the vocabulary."""

    def __init__(self, space: VectorSpace, items: list[Item], lexicon: Lexicon) -> None:
        words = {item[term] for item in items for term in TERMS}
        words.update(key for item in items for key in alternatives(item["b_star"]))
        forms = {word: lexicon.forms(word) for word in words}
        rows = space.rows_of({form for own in forms.values() for form in own})
        self.with_synonyms = {
            word: [row for form in own for row in rows[form]] for word, own in forms.items()
        }
        self.row: dict[str, int] = {}
        for word in words:
            if variants := rows[fold_answer(word)]:
                # The spelling in the item if the vectors have it, and otherwise their most frequent.
                exact = (row for row in variants if space.words[row] in (word, word.replace(" ", "_")))
                self.row[word] = next(exact, variants[0])


def solve(space: VectorSpace, items: pd.DataFrame, lexicon: Lexicon) -> pd.DataFrame:
    """A row for each item and method.

    An item is `covered` if the space has a, a* and b; `missing` names the words it lacks, the right
    answer included. `rank` is that of the right answer or a synonym among the 100 best non-trivial words,
    and `similarity` is its score.
    """
    from models.vectors.fast_search import search

    records = items[["item", *TERMS, "b_star"]].to_dict("records")
    spellings = _Spellings(space, records, lexicon)
    queries = {
        item["item"]: Query(
            (spellings.row[item["a"]], spellings.row[item["a_star"]], spellings.row[item["b"]]),
            [row for term in TERMS for row in spellings.with_synonyms[item[term]]],
        )
        for item in records
        if all(item[term] in spellings.row for term in TERMS)
    }
    found = search(space.vectors, list(queries.values()), np.ones(len(space.words), bool))
    numbers = {item: number for number, item in enumerate(queries)}
    vectors = np.asarray(space.vectors)
    answers: list[dict[str, Any]] = []
    for item in records:
        keys = alternatives(item["b_star"])
        right = [row for key in keys for row in spellings.with_synonyms[key]]
        missing = [item[term] for term in TERMS if item[term] not in spellings.row] + ([] if right else keys)
        common = {"item": item["item"], "covered": item["item"] in queries, "missing": "|".join(missing)}
        common |= dict.fromkeys(GUESSES, "")
        if not common["covered"]:
            answers += [{**common, "method": method, "trivial": False} for method in METHODS]
            continue
        number = numbers[item["item"]]
        similarity = _similarity(vectors[right], vectors[list(queries[item["item"]].terms)])
        for at, method in enumerate(METHODS):
            best = found.rows[number, at].tolist()
            guesses = [space.words[row].replace("_", " ") for row in best[:3] if row >= 0]
            answers.append(
                {
                    **common,
                    **dict(zip(GUESSES, guesses, strict=False)),
                    "method": method,
                    "rank": min((best.index(row) + 1 for row in right if row in best), default=None),
                    "similarity": similarity[at],
                    "trivial": bool(found.trivial[number, at]),
                }
            )
    table = pd.DataFrame(answers, columns=COLUMNS).astype({"rank": "Int64", "similarity": float})
    return table.round({"similarity": 6})


def _similarity(right: np.ndarray, terms: np.ndarray) -> np.ndarray:
    """Each method's score for the best right answer, with the offset's as a cosine."""
    if not len(right):
        return np.full(len(METHODS), np.nan)
    scores = method_scores(right, terms).max(axis=1)
    scores[METHODS.index("offset")] /= np.linalg.norm(terms[1] - terms[0] + terms[2]) or 1
    return scores
