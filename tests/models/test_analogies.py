"""Words lie on a circle, so that a word's angle from b gives its place under the baseline method."""

import numpy as np
import pandas as pd
import pytest

from models.vectors.analogies import solve
from models.vectors.space import VectorSpace
from stimuli.study import Study

TERMS = {"everything": 170, "nothing": 175, "everybody": 0}


def answers(degrees, b="everybody", b_star="nobody"):
    angles = np.radians(list(degrees.values()))
    space = VectorSpace(list(degrees), np.column_stack([np.cos(angles), np.sin(angles)]).astype(np.float32))
    item = {"item": "x", "a": "everything", "a_star": "nothing", "b": b, "b_star": b_star}
    return solve(space, pd.DataFrame([item]), Study.template().lexicon).set_index("method")


def test_terms_and_their_synonyms_and_other_cases_are_never_answers():
    row = answers({**TERMS, "everyone": 1, "EVERYBODY": 2, "cat": 10, "nobody": 20}).loc["baseline"]
    assert row[["response", "second", "third", "rank", "trivial"]].tolist() == ["cat", "nobody", "", 2, True]


def test_trivial_says_whether_a_term_would_have_won():
    table = answers({"everything": 0, "nothing": 90, "everybody": 10, "nobody": 92})
    assert table.loc["baseline", "trivial"]
    table = answers({"everything": 0, "nothing": 90, "everybody": 40, "nobody": 98})
    assert table.loc["offset", ["response", "trivial"]].tolist() == ["nobody", False]
    target = np.array([-1 + np.cos(np.radians(40)), 1 + np.sin(np.radians(40))])
    cosine = np.cos(np.arctan2(target[1], target[0]) - np.radians(98))
    assert table.loc["offset", "similarity"] == pytest.approx(cosine, abs=1e-5)


@pytest.mark.parametrize(("b_star", "word"), [("nobody", "No_One"), ("cannot", "can’t"), ("dog|fox", "fox")])
def test_the_rank_is_that_of_the_best_right_answer(b_star, word):
    row = answers({**TERMS, word: 60, "cat": 70, "nobody": 80, "dog": 90}, b_star=b_star).loc["baseline"]
    assert row[["response", "rank", "missing"]].tolist() == [word.replace("_", " "), 1, ""]
    assert row["similarity"] == pytest.approx(0.5)


@pytest.mark.parametrize(("closer", "ranks"), [(99, [100]), (100, [])])
def test_ranks_end_at_100(closer, ranks):
    table = answers({**TERMS, **{f"w{n}": n + 1 for n in range(closer)}, "nobody": 150})
    assert table.loc[["baseline"], "rank"].dropna().tolist() == ranks


def test_the_items_own_spelling_is_preferred():
    table = answers({"Everybody": 90, **TERMS, "far": 91, "near": 5})
    assert table.loc["baseline", "response"] == "near"


def test_a_missing_term_leaves_the_item_uncovered():
    table = answers({**TERMS, "nobody": 5}, b="zebra")
    assert table[["covered", "missing", "response"]].to_numpy().tolist() == [[False, "zebra", ""]] * 3


def test_a_missing_key_is_named_but_the_item_is_answered():
    table = answers({**TERMS, "cat": 5})
    assert table[["covered", "missing", "response"]].to_numpy().tolist() == [[True, "nobody", "cat"]] * 3
    assert table["rank"].isna().all()
