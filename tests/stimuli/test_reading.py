"""The reading task's items, questions and simulated readers."""

import json

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from experiment.messages import MAX_BODY_BYTES, Save
from experiment.rehearsal.respondent import Habits, Respondent
from stimuli.exclusions import Rules, exclusion_reasons, worded
from stimuli.items import complete_item
from stimuli.lists.files import lists_are_stale
from stimuli.study import Study
from stimuli.support.errors import UserError
from stimuli.tasks.reading.task import MAX_WORDS
from tests.editing import append
from tests.experiment.short_studies import sentences

TEMPLATE = Study.template("reading")
CAREFUL = Habits(careless=0, blanks=0)


@pytest.mark.parametrize(
    ("cells", "cause"),
    [
        ({"question": "Who?"}, "the question has no answer"),
        ({"question": "Who?", "answer": " | "}, "the question has no answer"),
        ({"answer": "yes"}, "no question for the answer"),
        ({"choices": "a|b"}, "no question for the choices"),
        ({"question": "Who?", "answer": "pilots"}, "'pilots' is not yes or no"),
        ({"question": "Who?", "answer": "c", "choices": "a|b"}, "'c' is not one of the choices, a, b"),
        ({"question": "Who?", "answer": "a", "choices": "a;b"}, "two or more answers"),
        ({"question": "Who?", "answer": "a", "choices": "a|A"}, "that all differ"),
        ({"question": "Who?", "answer": "a", "choices": "a|" + "b" * 201}, "too long to record"),
        ({"window": "phrase"}, "must be word or region"),
        ({"window": "Region"}, "this item has no regions"),
        ({"kind": "catch"}, "needs its right answer"),
        ({"sentence": "a " * (MAX_WORDS + 1)}, "2,001 words"),
        ({"simulated_ms": "1 2"}, "is for 2 words, and the sentence has 7"),
        ({"simulated_ms": "1 2 3 4 5 6 x"}, "not a number"),
        ({"simulated_ms": "1 2 3 4 5 6 nan"}, "must lie within"),
    ],
)
def test_an_item_that_cannot_be_run_is_refused_with_its_line(tmp_path, cells, cause):
    with pytest.raises(UserError, match=f"items.csv, line 2: .*{cause}"):
        sentences(tmp_path, cells)


def test_one_sentence_cannot_have_two_questions(tmp_path):
    with pytest.raises(UserError, match=r"line 3: .* has question 'B\?', but 'A\?'"):
        sentences(tmp_path, {"question": "A?", "answer": "yes"}, {"question": "B?", "answer": "yes"})


@pytest.mark.parametrize("borrowed", [True, False])
def test_an_imported_row_may_have_a_key_or_a_question_alone(borrowed):
    study = Study.template("reading", ["sentence"] if borrowed else None)
    for cells in ({"answer": "the cat"}, {"question": "Who?"}):
        assert cells.items() <= complete_item({"sentence": "It ran."} | cells, study.task, study).items()


def test_a_key_is_stored_as_the_right_response_is(tmp_path):
    keys = {"Y": "yes", "TRUE": "yes", "1": "yes", "Sí": "yes", " No ": "no", "FALSCH": "no", "0": "no"}
    rows = [{"sentence": f"Line {at}", "question": "So?", "answer": key} for at, key in enumerate(keys)]
    rows += [{"question": "So?", "answer": "TRUE|don't know", "choices": "True | False | Don’t know"}]
    study = sentences(tmp_path, *rows, settings='[wording]\nyes_label = "sí"')
    assert study.items["answer"].tolist() == [*keys.values(), "True|Don’t know"]


def test_an_item_keeps_the_window_that_it_was_listed_with(tmp_path):
    study = sentences(tmp_path, {"sentence": "a b\u00a0c", "regions": "a b | c"})
    append(study.settings_path, '[reading]\nwindow = "region"')
    changed = Study(tmp_path)
    assert lists_are_stale(changed)
    shown = [changed.task.display(one.items.iloc[0])["windows"] for one in (study, changed)]
    assert shown == [[["a"], ["b"], ["c"]], [["a", "b"], ["c"]]]


def test_the_longest_trials_can_be_saved():
    trial = {"position": 1, "response": "", "rt_ms": 0} | TEMPLATE.task.as_trial([9_999_999] * MAX_WORDS)
    body = json.dumps({"trials": [trial] * 10})
    assert len(body) < MAX_BODY_BYTES
    assert len(Save.model_validate_json(body).trials) == 10


@given(
    st.lists(st.tuples(st.sampled_from(["", "yes", "no"]), st.sampled_from(["", "yes", "no"])), min_size=1)
)
def test_only_a_sentence_with_a_question_counts_towards_an_exclusion(rows):
    trials = pd.DataFrame(rows, columns=["answer", "response"]).assign(participant="p", item="i", kind="test")
    rules, asked = Rules(min_comprehension=0.75), [(key, said) for key, said in rows if key]
    reason = worded(exclusion_reasons(trials, rules, TEMPLATE.task, TEMPLATE.lexicon)["p"])
    assert ("unanswered" in reason) == any(not said for _, said in asked)
    assert ("minimum 75%" in reason) == (4 * sum(key == said for key, said in asked) < 3 * len(asked))


def test_the_template_is_balanced_and_has_room_for_spillover():
    items = TEMPLATE.items
    assert items["answer"][items["answer"] != ""].value_counts().nunique() == 1
    for item in items[items["kind"] == "test"].to_dict("records"):
        words, (critical,) = item["sentence"].split(), dict(TEMPLATE.task.regions(item))["critical"]
        assert words[critical - 1] == item["adverb"]
        assert len(words) > critical + 2


def simulated(study, item, people=400, habits=CAREFUL):
    trials = [Respondent(study, number, habits).trial(item) for number in range(people)]
    return pd.DataFrame(trials), np.array([trial["detail"]["times"] for trial in trials], float)


def test_simulated_readers_are_skewed_slower_on_long_words_and_seldom_cut(tmp_path):
    study = sentences(tmp_path, {"sentence": "a incomprehensibly " * 10, "question": "So?", "answer": "no"})
    item = study.items.iloc[0].to_dict()
    trials, times = simulated(study, item)
    assert stats.skew(times[:, 0]) > 0.5 > abs(stats.skew(np.log(times[:, 0])))
    assert times[:, 1:-1:2].mean() - times[:, ::2].mean() == pytest.approx(120, abs=45)
    assert stats.pearsonr(times[:, :10].mean(axis=1), times[:, 10:].mean(axis=1))[0] > 0.7
    assert 0 < sum(detail["cut"] for detail in trials["detail"]) < 15
    assert (trials["rt_ms"] > times.sum(axis=1)).all()
    assert 0.88 < trials["response"].eq("no").mean() < 0.98
    careless, quick = simulated(study, item, habits=Habits(careless=1))
    assert 0.4 < careless["response"].eq("no").mean() < 0.6
    assert quick.mean() < times.mean() / 2


def test_what_is_planted_for_no_item_is_named(tmp_path):
    settings = "[reading]\nsimulated_effects = { Odd = { VERB = 70, noun = 5 }, even = { verb = 5 } }"
    row = {"sentence": "a b c d", "regions": "a | verb: b c | d", "condition": "odd"}
    study = sentences(tmp_path, row, settings=settings)
    first, second = study.task.unplanted(study.items.to_dict("records"))
    assert "'Odd' and the region 'noun'" in first and "'even' and the region 'verb'" in second


@pytest.mark.parametrize(
    ("window", "expected"), [("word", [0, 100, 70, 40]), ("region", [0, 170, np.nan, 40])]
)
def test_what_is_planted_is_added_to_the_mean_times(tmp_path, window, expected):
    settings = f'[reading]\nwindow = "{window}"\nsimulated_effects = {{ Odd = {{ VERB = 70 }} }}'
    planted = {"condition": "odd", "simulated_ms": "0|30 0 | 40,0"}
    study = sentences(tmp_path, {"sentence": "a b c d", "regions": "a | verb: b c | d"}, settings=settings)
    item = study.items.iloc[0].to_dict()
    added = simulated(study, item | planted)[1] - simulated(study, item)[1]
    assert added.mean(axis=0) == pytest.approx(expected, rel=0.05, nan_ok=True)
