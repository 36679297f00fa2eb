import math

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from stimuli.answers.decisions import FILE, Decisions, read_decisions
from stimuli.answers.lexicon import Lexicon
from stimuli.answers.scoring import commonest_answers, score
from stimuli.exclusions import Rules, exclusion_reasons, worded
from stimuli.study import Study
from stimuli.support.errors import UserError

STUDY = Study.template()
HEADER = "item,answer,counts_as,decision\n"
ITEMS, WORDS = st.sampled_from("ij"), st.sampled_from(["cat", "cta", "dog", "dgo"])
ANSWERS = st.lists(st.tuples(st.sampled_from("pqrst"), ITEMS, WORDS | st.just("")), min_size=1, max_size=12)


def table(rows, key=""):
    return pd.DataFrame(rows, columns=["participant", "item", "response"]).assign(b_star=key, kind="catch")


def scores(answers, accepted):
    return score(answers, STUDY.task, Lexicon(STUDY.lexicon.words, Decisions(accepted)), answers).tolist()


@given(ANSWERS, st.dictionaries(st.tuples(ITEMS, WORDS), WORDS))
def test_with_a_key_only_answers_accepted_as_that_key_change(rows, accepted):
    expected = [answer == "cat" or accepted.get((item, answer)) == "cat" for _, item, answer in rows]
    assert scores(table(rows, "cat"), accepted) == expected


@given(
    ANSWERS,
    st.dictionaries(st.tuples(ITEMS, st.sampled_from(["cta", "dgo"])), st.sampled_from(["cat", "dog"])),
)
def test_without_a_key_accepting_is_the_same_as_having_typed_it(rows, accepted):
    retyped = [(person, item, accepted.get((item, answer), answer)) for person, item, answer in rows]
    assert scores(table(rows), accepted) == pytest.approx(scores(table(retyped), {}), nan_ok=True)


@given(ANSWERS, st.dictionaries(st.tuples(ITEMS, WORDS), WORDS))
def test_chains_and_circles_of_decisions_pool_whatever_their_order(rows, accepted):
    found = scores(table(rows), accepted)
    assert found == pytest.approx(scores(table(rows), dict(reversed(accepted.items()))), nan_ok=True)
    assert all(value == 0 or math.isnan(value) for value, row in zip(found, rows, strict=True) if not row[2])


def test_pooled_votes_can_change_the_commonest_answer():
    people = table([(n, "i", word) for n, word in enumerate(["cat", "cta", "act", "dog", "dog"])])
    lexicon = Lexicon([], Decisions({("i", "act"): "cta", ("i", "cta"): "cat"}))
    assert commonest_answers(people, STUDY.task, lexicon) == {"i": ["cat"]}


def test_a_decision_covers_synonyms():
    assert scores(table([("p", "i", "Anyone")], "somebody"), {("i", "anybody"): "someone"}) == [1]


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16", "utf-8-sig"])
def test_a_file_as_excel_saves_it(tmp_path, encoding):
    text = "Notes;Decision;Answer;Item;Counts as\r\nok;YES;Cafée;i;café\r\n;;;;\r\n;Reject ;tea;i;\r\n;;x;i;y"
    (tmp_path / FILE).write_bytes(text.encode(encoding))
    assert read_decisions(tmp_path / FILE) == Decisions({("i", "cafée"): "café"}, frozenset({("i", "tea")}))


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (HEADER + "i,cta,cat,maybe", "line 2: the decision is 'maybe'"),
        (HEADER + "i,,cat,accept", "answer is empty"),
        (HEADER + "i,cta,,accept", "counts_as is empty"),
        (HEADER + "i,cta,cat,accept\ni,CTA,cat,reject", "line 3: line 2 decides otherwise"),
        ("item,answer,counts_as\ni,cta,cat", "no column named decision"),
        (HEADER + 'i,"cta,cat,accept', "quotation mark"),
    ],
)
def test_a_damaged_file_is_refused(tmp_path, text, cause):
    (tmp_path / FILE).write_text(text)
    with pytest.raises(UserError, match=cause):
        read_decisions(tmp_path / FILE)


def test_the_usable_check_follows_the_file_and_outlives_a_slip_in_it(folder, caplog):
    study, trials = Study(folder), table([("p", "i", "cta")], "cat")

    def reason():
        (reasons,) = exclusion_reasons(trials, Rules(max_catch_errors=0), study.task, study.lexicon).values()
        return worded(reasons)

    assert reason() == "1 catch error (limit 0)"
    (folder / FILE).write_text(HEADER + "i,cta,cat,accept")
    assert reason() == ""
    (folder / FILE).write_text(HEADER + "i,cta,cat,acept")
    assert [reason(), reason()] == ["", ""]
    assert caplog.text.count("its last readable decisions apply") == 1
    (folder / FILE).unlink()
    assert reason() == "1 catch error (limit 0)"
