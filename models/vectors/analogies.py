"""Answering analogy items with a vector space, and counting a benchmark's sections as word2vec does."""

from typing import Any

import numpy as np
import pandas as pd

from models.vectors.search import METHODS, Query, method_scores
from models.vectors.space import Spellings, VectorSpace
from stimuli.answers.lexicon import Lexicon
from stimuli.answers.scoring import score
from stimuli.study import Study
from stimuli.support.text import alternatives, fold_answer
from stimuli.tasks.analogy.task import TERMS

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


def solve(
    space: VectorSpace,
    items: pd.DataFrame,
    lexicon: Lexicon,
    candidates: np.ndarray | None = None,
    spellings: Spellings | None = None,
) -> pd.DataFrame:
    """A row for each item and method.

    An item is `covered` if the space has a, a* and b; `missing` names the words it lacks, the right
    answer included. `rank` is that of the right answer or a synonym among the 100 best non-trivial words,
    and `similarity` is its score. `candidates` marks the rows that may be an answer; by default all may.
    """
    from models.vectors.fast_search import search

    records = items[["item", *TERMS, "b_star"]].to_dict("records")
    spellings = spellings or Spellings(space, items, lexicon)
    if candidates is None:
        candidates = space.candidates()
    queries = {
        item["item"]: Query(
            (spellings.row[item["a"]], spellings.row[item["a_star"]], spellings.row[item["b"]]),
            [row for term in TERMS for row in spellings.with_synonyms[item[term]]],
        )
        for item in records
        if all(item[term] in spellings.row for term in TERMS)
    }
    found = search(space.vectors, list(queries.values()), candidates)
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
            guesses = [spellings.written(row, keys) for row in best[:3] if row >= 0]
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


def section_scores(
    answers: pd.DataFrame, items: pd.DataFrame, known: set[str], study: Study
) -> list[dict[str, Any]]:
    """For each section: its `questions`, how many were `scored`, and each method's number correct.

    Every line counts, against its own key, although repeated lines are one item. A question is scored if
    it is among the `items` and all four of its words are `known`.
    """
    covered = items[items["item"].isin(set(answers["item"][answers["covered"]]))]
    has_terms = [
        all(fold_answer(term) in known for term in terms) for terms in covered[list(TERMS)].to_numpy()
    ]
    questions = study.questions
    has_key = questions["b_star"].map(
        lambda cell: any(fold_answer(key) in known for key in alternatives(cell))
    )
    scored = questions[questions["item"].isin(set(covered["item"].loc[has_terms])) & has_key]
    guesses = scored.merge(answers[["item", "method", "response"]])
    correct = (
        score(guesses, study.task, study.lexicon.as_typed())
        .groupby([guesses["section"], guesses["method"]])
        .sum()
    )
    counts = scored["section"].value_counts()
    return [
        {
            "section": section,
            "questions": int(total),
            "scored": int(counts.get(section, 0)),
            **{method: int(correct.get((section, method), 0)) for method in METHODS},
        }
        for section, total in questions.groupby("section", sort=False).size().items()
    ]


def section_report(sections: list[dict[str, Any]]) -> str:
    """The scores as a table for the terminal, with a total."""
    table = pd.DataFrame(sections).set_index("section").rename_axis(None)
    table = pd.concat([table, table.sum().to_frame("all sections").T])
    for method in METHODS:
        table[method] = [
            f"{correct} ({correct / scored:.1%})" if scored else "-"
            for correct, scored in zip(table[method], table["scored"], strict=True)
        ]
    return str(table.to_string())
