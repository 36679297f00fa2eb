import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from stimuli.answers.lexicon import Lexicon
from stimuli.exclusions import Rules, exclusion_reasons, worded
from stimuli.tasks import TASKS

KINDS = st.sampled_from(["practice", "test", "catch", "filler"])
TRIALS = st.tuples(st.sampled_from("pq"), KINDS, st.sampled_from(["right", "wrong", " ", None]))


def reasons(rows, rules, **columns):
    trials = pd.DataFrame(rows, columns=["participant", "kind", "response"])
    trials = trials.assign(item="i", b_star="right", **columns)
    return {
        who: worded(why) for who, why in exclusion_reasons(trials, rules, TASKS["analogy"], Lexicon()).items()
    }


def test_the_defaults_are_the_papers():
    rows = [("p", "catch", "wrong")] * 3 + [("q", "catch", "wrong")] * 4 + [("r", "test", "")]
    assert reasons(rows, Rules()) == {
        "p": "",
        "q": "4 catch errors (limit 3)",
        "r": "left 1 question unanswered",
    }


@given(st.lists(TRIALS, min_size=1, max_size=30), st.sampled_from([-100, 0, 30, 50, 70, 100]))
def test_comprehension_is_the_share_right_beyond_practice(rows, percent):
    found = reasons(rows, Rules(max_catch_errors=-1, max_unanswered=-1, min_comprehension=percent / 100))
    for person, reason in found.items():
        own = [answer == "right" for who, kind, answer in rows if who == person and kind != "practice"]
        expected = f"{sum(own)} of {len(own)} question{'s' * (len(own) > 1)} right (minimum {percent}%)"
        assert reason == (expected if 100 * sum(own) < percent * len(own) else "")


@given(st.lists(TRIALS, min_size=1, max_size=30), st.integers(-1, 2), st.integers(-1, 2))
def test_a_person_is_excluded_exactly_when_past_a_limit(rows, catch_limit, blank_limit):
    found = reasons(rows, Rules(max_catch_errors=catch_limit, max_unanswered=blank_limit))
    assert set(found) == {person for person, _, _ in rows}
    for person, reason in found.items():
        own = [(kind, answer) for who, kind, answer in rows if who == person and kind != "practice"]
        errors = sum(kind == "catch" and answer != "right" for kind, answer in own)
        blanks = sum(answer in (" ", None) for _, answer in own)
        assert ("catch error" in reason) == (0 <= catch_limit < errors)
        assert ("unanswered" in reason) == (0 <= blank_limit < blanks)


def test_trials_never_reached_are_unanswered():
    rows = [("p", "practice", "right"), ("p", "test", "right")]
    assert reasons(rows, Rules(), assigned=1) == {"p": ""}
    assert reasons(rows, Rules(), assigned=3) == {"p": "did not finish: left 2 questions unanswered"}


@pytest.mark.parametrize(
    ("flag", "evidence"),
    [
        ("pasted", {"pasted": [True, False, None]}),
        ("left_tab", {"left_tab": [True, False, None]}),
        ("automated", {"automated": [True, False, None]}),
        ("no_keystrokes", {"keystrokes": [0, 5, None]}),
        ("too_fast", {"rt_ms": [399, 400, None]}),
    ],
)
def test_a_flag_excludes_only_when_the_rules_name_it(flag, evidence):
    rows = [(person, "test", "right") for person in "pqr"]
    assert reasons(rows, Rules(), **evidence) == {"p": "", "q": "", "r": ""}
    assert reasons(rows, Rules(flags=[flag]), **evidence) == {"p": f"flagged {flag}", "q": "", "r": ""}


def test_a_required_answer():
    rows = [(person, "test", "right") for person in "pqr"]
    found = reasons(rows, Rules(require={"native": ["Yes"]}), participant_native=[" yes", "no", None])
    assert found == {"p": "", "q": "native is not Yes", "r": "native is not Yes"}
