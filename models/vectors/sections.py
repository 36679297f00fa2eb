"""A benchmark's scores by section, counted as word2vec's and gensim's evaluations count them."""

from typing import Any

import pandas as pd

from models.vectors.search import METHODS
from stimuli.answers.scoring import score
from stimuli.study import Study
from stimuli.support.text import alternatives, fold_answer
from stimuli.tasks.analogy.task import TERMS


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
