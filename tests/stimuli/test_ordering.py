import random
from itertools import pairwise

from hypothesis import given
from hypothesis import strategies as st

from stimuli.answers.lexicon import Lexicon
from stimuli.lists.files import read_lists
from stimuli.lists.order import Orderer
from stimuli.study import Study
from stimuli.tasks import TASKS

TASK = TASKS["analogy"]


def item(kind, shown="shown", key="key"):
    return {"kind": kind, "a": shown, "a_star": "x", "b": "y", "b_star": key}


@given(st.integers(0, 3), st.integers(1, 30), st.integers(0, 3), st.integers(0, 20), st.integers(0, 99))
def test_practice_is_first_and_catch_trials_touch_only_if_they_must(practice, test, filler, catch, seed):
    counts = {"catch": catch, "test": test, "practice": practice, "filler": filler}
    items = [item(kind, key=kind) for kind, count in counts.items() for _ in range(count)]
    for number, row in enumerate(items):
        row["b_star"] += str(number)
    orderer = Orderer(items, TASK, Lexicon())
    order = orderer.order(random.Random(seed))
    assert sorted(order) == list(range(len(items)))
    kinds = [items[index]["kind"] for index in order]
    assert kinds[:practice] == ["practice"] * practice
    adjacent = list(pairwise(kinds)).count(("catch", "catch"))
    assert adjacent == max(0, catch - (test + filler + 1))
    assert bool(orderer.faults(order)) == bool(adjacent)


def test_each_participant_can_have_a_fresh_order_that_keeps_the_rules(folder):
    study = Study(folder)
    items = read_lists(study)[1].to_dict("records")
    orderer = Orderer(items, study.task, study.lexicon)
    orders = {tuple(orderer.order(random.Random(seed))) for seed in range(40)}
    assert len(orders) == 40
    for order in orders:
        for before, row in pairwise(items[index] for index in order):
            assert row["b_star"] not in (before["a"], before["a_star"], before["b"])
            assert not before["kind"] == row["kind"] == "catch"


def test_synonyms_second_answers_and_practice_feedback_give_an_answer_away():
    lexicon = Study.template().lexicon
    for first in (item("test", shown="Everyone"), item("practice", key="everyone")):
        orderer = Orderer([first, item("test", key="all|everybody")], TASK, lexicon)
        assert orderer.faults([0, 1]) == ["the answer at position 2 is on screen just before"]


def test_an_order_is_found_even_when_every_one_gives_an_answer_away():
    orderer = Orderer([item("test", "p", "q"), item("test", "q", "p")], TASK, Lexicon())
    order = orderer.order(random.Random(1))
    assert sorted(order) == [0, 1]
    assert "position 2" in orderer.faults(order)[0]
