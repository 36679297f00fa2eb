import time

import pytest
from hypothesis import given
from hypothesis import strategies as st

from analysis.load.importers.questions import KnownItems, plain_text
from stimuli.study import Study
from stimuli.tasks import TASKS

KNOWN = KnownItems(Study.template(), own_items=False, path=None)


def terms(text):
    item = KNOWN.by_question(text)
    return item and (item["a"], item["a_star"], item["b"])


@pytest.mark.parametrize(
    "text",
    [
        "big is to bigger as strong is to ___",
        "big is to bigger as strong is to",
        "big IS TO bigger, as strong is to...?",
        "big : bigger :: strong : ?",
        "big:bigger::strong",
        "big : bigger ∷ strong : ____ (one word)",
        "12. big is to bigger as strong is to ____.",
        "(3) big : bigger :: strong : ___",
        "Q7 big is to bigger as strong is to what?",
        "Question 7: big : bigger :: strong :",
        "Your task is to complete this: big is to bigger as strong is to ___. Type one word.",
        "Complete the analogy big is to bigger as strong is to _",
        "Fill in the blank, please. \"big\" is to “bigger” as 'strong' is to ___",
        "<p>Trial 3 of 40</p><p><b>big</b>&nbsp;is to <em>bigger</em><br>as strong is to <input></p>",
        "<style>p::after {color: red}</style><div>big : bigger :: strong : ?</div>",
        "Analogies [big is to bigger as strong is to]",
        "Analogies - big is to bigger as strong is to - Text",
        "Man is to woman as king is to queen.\nbig is to bigger as strong is to ___",
        "For example, up is to down as left is to ___ (right).\nNow: big is to bigger as strong is to ___",
        "A big is to a bigger as a strong is to a ___",
    ],
)
def test_an_analogy_is_found_in_its_surroundings(text):
    assert terms(text) == ("big", "bigger", "strong")


@pytest.mark.parametrize(
    "text",
    [
        "",
        "How old are you?",
        "Your job is to answer as fast as it is to type.",
        "man is to woman as king is to queen",
        "man : woman :: king : queen",
        "up is to down as left is to ___; hot is to cold as wet is to ___",
        "___ is to bigger as strong is to ___",
        "2022-03-26 11:00:19",
        "is to " * 3000,
    ],
)
def test_other_text_is_not_an_item(text):
    assert terms(text) is None


@pytest.mark.parametrize(
    ("markup", "seen"),
    [
        ('<p title="a > b">x</p><!-- <b>old</b> -->y', "x\ny"),
        ("a<script>if (1 < 2) go()</script>b<input/>c", "ab ___ c"),
        ("<![if !supportLists]>1.<![endif]><![x]> R&D", "1. R&D"),
        ("2 < 3 and x<y &amp; z", "2 < 3 and x<y & z"),
    ],
)
def test_html_is_read_as_it_was_seen(markup, seen):
    assert plain_text(markup) == seen


@pytest.mark.parametrize("piece", ["<a ", "<a/", "<a b='", "<!--", "<![", "</", "&#", "<style>"])
def test_html_that_never_ends_is_quick(piece):
    start = time.process_time()
    plain_text(piece * 20_000)
    assert time.process_time() - start < 1


TERM = st.sampled_from(
    ["ice cream", "a few", "no one", "as well", "can't", "St. Louis", "café", "2", "x-ray", "none", "what"]
)


@given(TERM, TERM, TERM, st.sampled_from(["", "4. ", "Solve: "]), st.booleans())
def test_terms_come_back_whole(a, a_star, b, lead, worded):
    text = f"{a} is to {a_star} as {b} is to ___" if worded else f"{a} : {a_star} :: {b} : ?"
    assert terms(lead + text) == (a, a_star, b)


def test_a_study_s_own_wording_is_recognised():
    study = Study.template()
    study.settings["wording"] = {"analogy": "{a} verhält sich zu {a_star} wie {b} zu"}
    item = TASKS["analogy"].from_question(
        plain_text("1. gro&szlig; verhält sich zu klein wie alt zu _"), study
    )
    assert item == {"a": "groß", "a_star": "klein", "b": "alt"}
