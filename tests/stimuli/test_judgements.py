"""The rating, choice and cloze tasks: their settings, keys, orders and simulated people."""

import re
from collections import Counter
from statistics import fmean

import pandas as pd
import pytest

from experiment.rehearsal.respondent import Habits, Respondent
from stimuli.lists.files import read_lists
from stimuli.lists.option_order import option_orders
from stimuli.study import Study
from stimuli.support.errors import UserError
from tests.judgements import SHORT, small_study


def rating(folder, settings="", key="7"):
    items = f'kind,sentence,key\ntest,A test.,\ncatch,A catch.,"{key}"\n'
    return small_study(folder, "rating", items, f"[rating]\n{settings}")


def answers(study, item, people=60):
    return [Respondent(study, at, Habits(0, 0)).trial(item)["response"] for at in range(people)]


def records(study, kind="test"):
    return study.items[study.items["kind"] == kind].to_dict("records")


def test_simulate_points_out_a_mean_that_is_planted_for_no_item(yoked, tmp_path):
    items = "sentence,condition\nA test.,plain\n"
    small_study(tmp_path, "rating", items, "[rating]\nsimulated_means = {Plain = 5, negated = 2}")
    noted = yoked("simulate", tmp_path, "--participants", 1).stderr
    assert "no item has the condition 'negated'" in noted and "Plain" not in noted


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ("scale = 7", "the lowest and the highest"),
        ("scale = [1, 2, 3]", "the lowest and the highest"),
        ("scale = [7, 1]", "lowest rating comes first"),
        ("scale = [0, 1e9]", "within 100,000"),
        ("scale = [0, 100]\nslider = false", "at most 11 whole numbers"),
        ("step = 4", "must divide"),
        ("step = 0.001", "1,000 equal steps at most"),
        ('labels = ["a", "b", "c"]', "Give 2 for the ends, or 7 for every point"),
        ('slider = true\nlabels = ["a"]', "Give 2 for the ends."),
        ("simulated_means = {a = 9}", "off a scale from 1 to 7"),
    ],
)
def test_a_scale_that_cannot_be_shown_is_refused(tmp_path, settings, cause):
    with pytest.raises(UserError, match=rf"\[rating\].*{re.escape(cause)}"):
        rating(tmp_path, settings)


@pytest.mark.parametrize(
    ("settings", "options", "step"),
    [
        ("scale = [-1, 1]", ["-1", "0", "1"], 1),
        ("scale = [0, 100]", [], 1),
        ("slider = true", [], 0.1),
        ("scale = [0, 1]\nstep = 0.25", [], 0.25),
    ],
)
def test_a_scale_is_buttons_where_they_fit(tmp_path, settings, options, step):
    study = rating(tmp_path, settings, "1")
    (item,) = records(study)
    assert (list(study.task.options(item)), study.task.scale.step) == (options, step)
    assert set(answers(study, item)) <= set(study.task.scale.points)


@pytest.mark.parametrize(
    ("scale", "key", "passing", "failing"),
    [
        ("[1, 7]", "6-7", ["6", "7.0"], ["5", "8", "", "good"]),
        ("[1, 7]", "1|7 to 6", ["1", "6"], ["2"]),
        ("[0, 100]", "80..100", ["80", "93.5"], ["79"]),
        ("[-3, 3]", "-3--2", ["-3", "-2"], ["2", "-1"]),
        ("[-3, 3]", "−1..1", ["-1", "0"], ["-2"]),
    ],
)
def test_a_catch_trial_accepts_a_range(tmp_path, scale, key, passing, failing):
    study = rating(tmp_path, f"scale = {scale}", key)
    catch = read_lists(study)[1].query("kind == 'catch'")
    trials = catch.merge(pd.DataFrame({"response": [*passing, *failing]}), how="cross")
    assert study.task.passes(trials, study.lexicon).tolist() == [1] * len(passing) + [0] * len(failing)
    assert study.task.passes(trials.assign(key=""), study.lexicon).isna().all()


@pytest.mark.parametrize(
    ("key", "cause"), [("6-8", "off the scale"), ("6.5", "off the scale"), ("06-Jul", "into a date")]
)
def test_a_key_off_the_scale_is_refused(tmp_path, key, cause):
    with pytest.raises(UserError, match=f"line 3: the key '{key}'.*{cause}"):
        rating(tmp_path, key=key)


def test_answers_from_elsewhere_may_be_on_any_scale():
    study = Study.template("acceptability", ["sentence"])
    item = {"context": "", "sentence": "It rains."}
    assert (study.task.measure.bounded, list(study.task.options(item))) == (False, [])
    assert study.task.as_text(item, study) == f"{item['sentence']}\nYour rating:"


def test_simulated_ratings_follow_the_stated_means_and_differ_by_item_set():
    study = Study.template("acceptability")
    items = pd.DataFrame(records(study))
    items["mean"] = [fmean(map(float, answers(study, item, 12))) for item in records(study)]
    means = items.groupby("condition")["mean"].mean()
    assert means["most ever"] < 3.3 < 4.7 < means.drop("most ever").min()
    assert items.groupby("item_set")["mean"].mean().std() > 0.2


@pytest.mark.parametrize(
    ("name", "text", "readings"),
    [
        (
            "scale",
            "Fine.\nNatural? <img src=x> & <b>\n1 = Bad <img src=x> & <b>, 7 = Good\nYour rating (1 to 7):",
            {"good": "7", "5 out of 7": "5", "Rating: −2,5": "-2.5", "Hm": "Hm"},
        ),
        ("choice", "1. us\n2. US\nChoose one.", {"2": "2", "Option 1": "1", "(2)": "2", " US ": "US"}),
        ("cloze", "Salt and ___.\nType the word that comes to mind first.", {"Pepper!": "Pepper"}),
    ],
)
def test_what_a_prompted_model_reads_and_how_it_is_read(tmp_path, name, text, readings):
    study = small_study(tmp_path, *SHORT[name])
    assert study.task.as_text(records(study, "practice")[0], study) == text
    assert {written: study.task.from_text(written, study) for written in readings} == readings


def test_an_option_can_be_written_as_its_number_unless_that_is_another_options_text(tmp_path):
    study = small_study(tmp_path, "choice", "option_1,option_2\nnone,1")
    assert study.task.option_spellings(records(study)[0], study) == {"none": ["none"], "1": ["2", "1"]}


@pytest.mark.parametrize(
    ("task", "items", "cause"),
    [
        ("choice", f"option_1,option_2\n{'a' * 6000},{'b' * 6000}", "too long to record"),
        ("choice", "context,option_1,option_2\n__ and __,a,b", "more than one gap"),
        ("choice", "kind,option_1,option_2\ncatch,a,b", "needs its right answer in key"),
        ("cloze", "stem\n___", "nothing but a gap"),
        ("cloze", "stem,target\nThe end,.", "needs a word"),
    ],
    ids=lambda value: value[:24],
)
def test_an_item_that_cannot_be_asked_is_refused(tmp_path, task, items, cause):
    with pytest.raises(UserError, match=f"line 2: .*{cause}"):
        small_study(tmp_path, task, items)


def test_options_are_counterbalanced_over_people_and_over_items(tmp_path):
    rows = [
        f"{'xy'[at % 2]},key {at},b,{'c' * (at >= 12)},{'1' * (at != 0)}\n"  # Twelve pairs, and six triples.
        for at in range(18)
    ]
    study = small_study(tmp_path, "choice", "condition,option_1,option_2,option_3,key\n" + "".join(rows))
    items = records(study)
    assert study.task.chance_on(items) == pytest.approx((12 / 2 + 6 / 3) / 18)
    orders = [option_orders(items, study.task, turn) for turn in range(6)]
    for order in orders:
        places = Counter(
            (len(order[at]), item["condition"], order[at].index(item["option_1"]))
            for at, item in enumerate(items)
        )
        assert {(count, times) for (count, *_), times in places.items()} == {(2, 3), (3, 1)}
    for at in range(len(items)):
        places = Counter(place for order in orders for place in enumerate(order[at]))
        assert set(places.values()) == {6 // len(orders[0][at])}
    assert len({str(sorted(order.items())) for order in orders}) == len(orders)


def test_what_the_browser_gets_of_a_choice_does_not_tell_which_column_is_first(tmp_path):
    task = small_study(tmp_path, *SHORT["choice"]).task
    pair = {"context": "", "option_1": "right", "option_2": "wrong"}
    assert task.display(pair) == task.display(pair | {"option_1": "wrong", "option_2": "right"})


def test_simulated_completions_vary_with_or_without_a_target(tmp_path):
    study = small_study(tmp_path, "cloze", "stem,target,simulated_answers\nI saw the,,owl\nWe have to,run,")
    free, targeted = (Counter(answers(study, item)) for item in records(study))
    assert free.most_common(1)[0][0] == "owl" and len(free) > 3
    assert "run" in targeted and len(targeted) > 2
