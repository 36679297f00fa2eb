import math
from statistics import multimode

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from stimuli.answers.scoring import commonest_answers, score
from stimuli.study import Study

STUDY = Study.template()
MEANINGS = {"nobody": "nobody", "No one ": "nobody", "cat": "cat", "CAT": "cat", "dog": "dog", " ": ""}
ANSWERS = st.lists(
    st.tuples(st.sampled_from("pqrstu"), st.sampled_from("ij"), st.sampled_from(list(MEANINGS))),
    min_size=1,
    max_size=16,
)


def table(rows, key=""):
    return pd.DataFrame(rows, columns=["participant", "item", "response"]).assign(b_star=key)


def scores(answers, people=None):
    return score(answers, STUDY.task, STUDY.lexicon, people).tolist()


def agreement_by_recounting(rows, item, response):
    firsts = {person: MEANINGS[answer] for person, asked, answer in reversed(rows) if asked == item}
    votes = [answer for answer in firsts.values() if answer]
    if len(votes) < 2:
        return math.nan
    commonest = multimode(votes)
    return (MEANINGS[response] in commonest) / len(commonest)


@pytest.mark.parametrize(
    ("response", "key", "expected"),
    [
        ("  NO   one ", "nobody", 1),
        ("nobody", "no-one", 1),
        ("can’t", "cannot", 1),
        ("cafe\u0301", "café", 1),
        ("little", "small|little", 1),
        ("none", "none", 1),
        ("anybody", "somebody", 0),
        ("small|little", "small|little", 0),
        ("cafe", "café", 0),
        ("nobody.", "nobody", 0),
        ("", "nobody", 0),
        (None, "none", 0),
        (math.nan, "nan", 0),
    ],
)
def test_an_answer_against_its_key(response, key, expected):
    assert scores(table([("p", "i", response)], key)) == [expected]


@given(st.text("abßÉ' -", min_size=1).filter(str.strip))
def test_case_and_spacing_never_matter_but_letters_do(key):
    typed = f" {key.upper().replace(' ', '  ')}\t"
    assert scores(table([("p", "i", typed), ("p", "i", key + "s")], key)) == [1, 0]


@settings(max_examples=200)
@given(ANSWERS)
def test_without_a_key_people_and_models_are_scored_by_one_rule(rows):
    asked = rows + [("a model", item, response) for item in "ij" for response in MEANINGS]
    expected = [agreement_by_recounting(rows, *row[1:]) for row in asked]
    assert scores(table(asked), table(rows)) == pytest.approx(expected, nan_ok=True)


def test_a_key_outranks_the_crowd_and_a_missing_one_does_not():
    rows = [(person, item, "cat") for item in "ij" for person in "pq"]
    people = table(rows, ["dog", "dog", None, None])
    assert scores(people, people) == [0, 0, 1, 1]


def test_tied_answers_all_stand_in_for_the_key():
    people = table(
        [(n, "i", answer) for n, answer in enumerate(["No one", "nobody", "cat", "Cat", "dog", ""])]
    )
    assert commonest_answers(people, STUDY.task, STUDY.lexicon) == {"i": ["cat", "nobody"]}


@pytest.mark.parametrize(
    ("response", "key", "expected"),
    [
        ("ＣＡＴ", "cat", 1),
        ("cat", "ｃａｔ", 1),
        ("ｎｏ　ｏｎｅ", "nobody", 1),
        ("ｶﾞﾗｽ", "ガラス", 1),
        ("x²", "x2", 0),
    ],
)
def test_the_width_of_letters_does_not_matter(response, key, expected):
    assert scores(table([("p", "i", response)], key)) == [expected]


def test_an_item_in_full_width_letters_keeps_its_id():
    assert STUDY.task.complete({"a": "ａ", "a_star": "b", "b": "c"}, STUDY)["item"] == "ａ:b::c"
