"""Both forms of the verification task, from a real browser or simulated people to the export."""

import re
import shutil

import pandas as pd
import pytest
from playwright.sync_api import expect

from stimuli.answers.scoring import score
from stimuli.exclusions import exclusion_reasons, worded
from stimuli.lists.files import read_lists
from stimuli.scaffold import new_study
from stimuli.study import Study
from stimuli.support.tables import read_table
from tests.accessibility import assert_accessible, needs_axe
from tests.browsing import PHONE, all_sent, begin, ending, heading, press
from tests.editing import append, replace
from tests.experiment.short_studies import shorten
from tests.serving import served

pytestmark = pytest.mark.slow

READ_SCENE = """() => [...document.querySelectorAll(".scene > circle, .scene > rect")].map((shape) =>
    "OBAX"[2 * (shape.tagName === "circle") + !shape.getAttribute("fill").startsWith("url")]).join("")"""


@pytest.fixture(scope="module")
def _template(tmp_path_factory):
    return new_study(tmp_path_factory.mktemp("conservativity") / "study", "conservativity").folder


@pytest.fixture
def folder(_template, tmp_path):
    return shutil.copytree(_template, tmp_path / "study")


def exported(yoked, folder):
    yoked("export", folder, "--out", folder / "out")
    return read_table(folder / "out" / "responses.csv"), read_table(folder / "out" / "participants.csv")


def on_screen(page):
    return page.locator("#prompt").inner_text(), page.evaluate(READ_SCENE)


@needs_axe
def test_the_english_form_by_keyboard_with_a_reload(folder, new_page, yoked):
    shorten(folder, "english")
    keys = {(row["sentence"], row["scene"]): row["truth"] for row in Study(folder).items.to_dict("records")}
    page, seen = new_page(), []
    with served(folder) as url:
        begin(page, url)
        heading(page, "Practice 1 of 1")
        assert_accessible(page)
        page.keyboard.press("f")
        expect(page.locator("#feedback")).to_contain_text(
            "Not quite. The answer is True.", use_inner_text=True
        )
        assert_accessible(page)
        page.keyboard.press("Enter")
        heading(page, "That was the practice")
        press(page, "Continue")
        for number in range(1, 7):
            heading(page, f"Question {number} of 6")
            if number == 3:
                all_sent(page)
                page.reload()
                heading(page, "Question 3 of 6")
            seen.append(on_screen(page))
            spoken = page.get_by_role("img").get_attribute("aria-label")
            names = {"A": "yellow circle", "X": "blue circle", "B": "blue square", "O": "yellow square"}
            assert spoken == f"A picture of: {', '.join(names[zone] for zone in seen[-1][1])}."
            page.keyboard.press(keys[seen[-1]][0].upper() if number % 2 else keys[seen[-1]][0])
        ending(page, "finished")
    responses, people = exported(yoked, folder)
    asked = responses[responses["kind"] != "practice"]
    assert list(zip(asked["sentence"], asked["scene"], strict=True)) == seen
    assert asked["response"].tolist() == asked["truth"].tolist()
    assert responses["response"].iloc[0] == "false"
    assert people["status"].tolist() == ["usable"]


@needs_axe
def test_the_nonce_form_by_touch_teaches_each_person_one_meaning(folder, new_page, yoked):
    shorten(folder, "nonce")
    taught, sent = [], []
    with served(folder) as url:
        for button in ("True", "False"):
            page = new_page(**PHONE)
            page.on("response", lambda reply: reply.url.endswith("api/consent") and sent.append(reply))
            page.goto(url)
            press(page, "I agree to take part")
            expect(page.locator("#screen")).to_contain_text("You are going to learn a made-up word.")
            session = sent[-1].json()
            assert not re.search("not all|not only|conservative", sent[-1].text() + page.content())
            assert ["practice" in trial for trial in session["trials"]] == [True] * 4 + [False] * 6
            press(page, "Continue")
            for number in range(1, 5):
                heading(page, f"Example {number} of 4")
                taught.append((*on_screen(page), page.locator("#label strong").inner_text().lower()))
                if number == 1:
                    assert_accessible(page)
                press(page, "Continue")
            heading(page, "Now it is your turn")
            press(page, "Continue")
            for number in range(1, 7):
                heading(page, f"Question {number} of 6")
                if number == 1:
                    assert_accessible(page)
                choice = page.get_by_role("button", name=button, exact=True)
                expect(choice).to_be_in_viewport(ratio=1)
                choice.tap()
            ending(page, "finished")
    responses, _ = exported(yoked, folder)
    examples = responses[responses["kind"] == "practice"]
    assert list(examples[["sentence", "scene", "truth"]].itertuples(index=False, name=None)) == taught
    assert set(examples["response"]) == {""}
    tests = responses[responses["kind"] == "test"].groupby("participant")
    assert sorted(map(list, tests["quantifier"].unique())) == [["not all"], ["not only"]]
    assert tests["response"].agg(list).tolist() == [["true"] * 4, ["false"] * 4]


@needs_axe
def test_a_timed_picture_is_shown_once(folder, new_page, yoked):
    shorten(folder, "english", display_ms=500)
    page = new_page()
    with served(folder) as url:
        begin(page, url)
        heading(page, "Practice 1 of 1")
        assert page.locator(".scene").count() == 0
        assert_accessible(page)
        page.evaluate(
            """() => {
                window.changes = [];
                new MutationObserver(() => {
                    const shown = Boolean(document.querySelector(".scene"));
                    if (shown === (changes.length % 2 === 1)) return;
                    changes.push(performance.now());
                }).observe(document.body, {childList: true, subtree: true});
            }"""
        )
        press(page, "Show the picture")
        expect(page.locator("#frame")).to_have_text("Was the sentence true of the picture?")
        shown, hidden = page.evaluate("changes")
        assert hidden - shown >= 499
        assert_accessible(page)
        press(page, "False")
        press(page, "Continue")
        heading(page, "That was the practice")
        press(page, "Continue")
        for number in (1, 2):
            heading(page, f"Question {number} of 6")
            press(page, "Show the picture")
            expect(page.locator(".choice")).to_have_count(2)
            if number == 1:
                page.reload()
                expect(page.locator(".choice")).to_have_count(2)
                assert page.locator(".scene").count() == 0
            press(page, "True")
        heading(page, "Question 3 of 6")
        all_sent(page)
    responses, _ = exported(yoked, folder)
    assert responses["response"].tolist() == ["false", "true", "true"]
    assert responses["left_tab"].tolist() == ["false", "true", "false"]
    assert responses["reloaded"].tolist() == ["false", "true", "false"]
    assert set(responses["display_ms"]) == {"500"}


def test_simulated_people_are_plausible_and_excluded_by_the_same_rules(folder, yoked):
    yoked("simulate", folder, "--participants", 18)
    study = Study(folder)
    responses, people = exported(yoked, folder)
    reasons = pd.Series(exclusion_reasons(responses, study.rules, study.task, study.lexicon)).map(worded)
    assert set(reasons.index[reasons != ""]) == set(people["participant"][people["status"] == "excluded"])
    assert 1 <= (reasons != "").sum() <= 5
    tests = responses[responses["kind"].eq("test") & responses["participant"].map(reasons).eq("")]
    accuracy = score(tests, study.task, study.lexicon).groupby(tests["form"]).mean()
    assert 0.55 < accuracy["nonce"] < 0.85 < accuracy["english"] < 0.98
    assert set(responses["response"]) == {"true", "false"}


def test_simulated_people_tell_apart_meanings_whose_trials_look_alike(folder, yoked):
    replace(folder / "study.toml", '["english", "nonce"]', "[]")
    replace(folder / "study.toml", "lists = 6", "lists = 2")
    rows = [
        f"{'test' if size else 'practice'},nonce,{meaning},AX{'O' * size}"
        for meaning in ("not all", "not only")
        for size in range(31)
    ]
    (folder / "items.csv").write_text("\n".join(["kind,form,quantifier,scene", *rows]))
    yoked("lists", folder)
    yoked("simulate", folder, "--participants", 12)
    responses, _ = exported(yoked, folder)
    right = responses["response"].eq(responses["truth"]).groupby(responses["quantifier"]).mean()
    assert len(right) == 2 and right.min() > 0.55


def test_a_filler_without_a_key_is_served_and_saved(folder, yoked):
    append(folder / "items.csv", "filler,The picture looks crowded.,5,5,5,5,")
    yoked("lists", folder)
    assert all(table["kind"].eq("filler").sum() == 1 for table in read_lists(Study(folder)).values())
    yoked("simulate", folder, "--participants", 2)
    responses, _ = exported(yoked, folder)
    fillers = responses[responses["kind"] == "filler"]
    assert fillers["truth"].tolist() == ["", ""] and set(fillers["response"]) <= {"true", "false"}


def test_the_nonce_form_needs_its_own_instructions(folder, yoked):
    (folder / "pages" / "instructions-nonce.md").unlink()
    assert "instructions-nonce.md" in yoked("simulate", folder, "--participants", 1, status=2).output


def test_the_two_answers_need_two_keys(folder, yoked):
    append(folder / "study.toml", '[wording]\ntrue_key = "f"')
    assert "both 'f'" in yoked("simulate", folder, "--participants", 1, status=2).output
