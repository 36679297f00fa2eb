"""Answering analogies with the grounded LSTM's candidates alone: the tested words of words.csv."""

import numpy as np
import pandas as pd

from models.vectors.search import METHODS, method_scores
from models.vectors.space import Spellings, VectorSpace
from stimuli.answers.lexicon import Lexicon
from stimuli.tasks.analogy.task import TERMS


def with_paradigm_responses(
    answers: pd.DataFrame, space: VectorSpace, items: pd.DataFrame, lexicon: Lexicon, as_written: bool = True
) -> tuple[pd.DataFrame, int]:
    """The `answers` with each method's best word of the paradigm, and how many of those words the space has.

    Only an item whose three terms are of the paradigm has one, and it is none of the three. As for the LSTM,
    a candidate is one vector: the word's own or, failing that, its first synonym's.
    """
    forms = [form for word in lexicon.tested for form in (word.text, *word.synonyms)]
    tested = {lexicon.canonical(word.text) for word in lexicon.tested}
    items = items[items[list(TERMS)].map(lexicon.canonical).isin(tested).all(axis=1)]
    if items.empty:
        return answers, 0
    # As keys, so that they are looked up as the terms are.
    row = Spellings(space, items.assign(b_star="|".join(forms)), lexicon, as_written).row
    candidates = {
        word.text: found[0]
        for word in lexicon.tested
        if (found := [row[form] for form in (word.text, *word.synonyms) if form in row])
    }
    best: dict[tuple[str, str], str] = {}
    for item, *terms in items[["item", *TERMS]].to_numpy():
        asked = set(map(lexicon.canonical, terms))
        others = [word for word in candidates if lexicon.canonical(word) not in asked]
        if others and all(term in row for term in terms):
            scores = method_scores(
                np.asarray(space.vectors[[candidates[word] for word in others]]),
                np.asarray(space.vectors[[row[term] for term in terms]]),
            )
            best |= {(item, method): others[at] for method, at in zip(METHODS, scores.argmax(1), strict=True)}
    responses = [best.get(pair, "") for pair in zip(answers["item"], answers["method"], strict=True)]
    return answers.assign(paradigm_response=responses), len(candidates)
