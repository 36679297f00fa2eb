"""The study in a real Chromium."""

import json
import re

import pytest
from playwright.sync_api import expect

from experiment.wording import read_wording
from stimuli.study import Study
from stimuli.support.tables import read_table
from tests.browsing import PHONE, answer, begin, ending, heading, practise, press, type_answer
from tests.editing import append, replace, without_models
from tests.serving import served, stored

pytestmark = pytest.mark.drawn


def test_a_whole_list_with_a_reload_reaches_the_export_and_the_report(folder, new_page, yoked):
    without_models(folder)
    items = Study(folder).items.set_index(["a", "a_star", "b"])

    def text(number, terms):
        kind, key = items.loc[terms, ["kind", "b_star"]]
        return key if kind == "catch" or number % 2 else f"guess {number}"

    page = new_page()
    with served(folder) as url:
        begin(page, url)
        practise(page)
        given = answer(page, range(1, 21), text=text)
        heading(page, "Question 21 of 46")
        assert page.locator("#progress").evaluate("bar => bar.value") == 24 / 50
        page.reload()
        given += answer(page, range(21, 47), text=text)
        ending(page, "finished")
        code = page.locator("#code").inner_text()
        page.reload()
        expect(page.locator("#code")).to_have_text(code)

    yoked("export", folder)
    exported = read_table(folder / "exports" / "responses.csv")
    assert exported["position"].tolist() == [str(position) for position in range(1, 51)]
    assert list(exported[["a", "a_star", "b", "response"]][4:].itertuples(index=False, name=None)) == given
    assert (exported["rt_ms"].astype(int) > 0).all()
    assert exported["position"][exported["reloaded"] == "true"].tolist() == ["25"]

    yoked("compare", folder)
    summary = json.loads((folder / "results" / "summary.json").read_text())
    assert summary["simulated"] is False
    assert summary["counts"] == {"participants": 1, "included": 1, "responses": 50, "items": 50}
    guesses = sum(row[-1].startswith("guess") for row in given)
    assert summary["human"]["accuracy"] == (36 - guesses) / 36
    page.goto((folder / "results" / "report.html").as_uri())
    cells = page.locator("td").all_text_contents()
    assert {row[-1] for row in given} <= set(cells)


def test_consent_can_be_declined_by_keyboard(folder, new_page):
    page = new_page()
    with served(folder) as url:
        page.goto(url)
        heading(page, "Consent to take part")
        for key in ("Tab", "Tab", "Enter"):
            page.keyboard.press(key)
        ending(page, "declined")
    assert stored(folder).participants["status"].tolist() == ["declined"]


def test_practice_gives_feedback_on_a_phone(folder, new_page):
    page = new_page(**PHONE)
    with served(folder) as url:
        begin(page, url)
        expect(page.locator("#screen")).not_to_contain_text("Loading")
        expect(page.locator("#answer")).to_have_attribute("autocorrect", "off")
        expect(page.locator("#answer")).to_have_attribute("autocapitalize", "none")
        assert page.evaluate("document.documentElement.scrollWidth") == PHONE["viewport"]["width"]
        type_answer(page, " Queen")
        expect(page.locator("#feedback")).to_contain_text("That’s right.")
        press(page, "Continue")
        type_answer(page, "cats")
        expect(page.locator("#feedback")).to_contain_text("Not quite. The answer is dogs.")


def test_a_blank_needs_confirming(folder, new_page):
    page = new_page()
    with served(folder) as url:
        begin(page, url)
        type_answer(page, "")
        expect(page.locator("#warning")).to_contain_text("best guess")
        with page.expect_response("**/api/save"):
            type_answer(page, "")
    assert stored(folder).responses["response"].tolist() == [""]


def test_markup_in_items_and_pages_stays_text(folder, new_page, yoked):
    replace(folder / "items.csv", "practice,man,", "practice,<img src=x onerror=alert(1)>,")
    replace(folder / "pages" / "instructions.md", "On each screen", "<script>alert(1)</script>")
    yoked("lists", folder)
    page = new_page()
    with served(folder) as url:
        page.goto(url)
        press(page, "I agree to take part")
        expect(page.locator("#screen")).to_contain_text("<script>alert(1)</script>")
        press(page, "Continue")
        expect(page.locator("#prompt")).to_contain_text("<img src=x onerror=alert(1)> is to woman")


def test_evidence_questions_and_withdrawal(folder, new_page):
    question = '[[questions]]\nname = "native"\ntext = "Native?"\nwhen = "before"\nchoices = ["Yes", "No"]'
    append(folder / "study.toml", question)
    page = new_page(permissions=["clipboard-read", "clipboard-write"])
    with served(folder) as url:
        page.goto(url)
        press(page, "I agree to take part")
        page.get_by_label("Yes").check()
        press(page, "Continue")
        heading(page, "Instructions")
        press(page, "Continue")
        practise(page)
        page.evaluate("navigator.clipboard.writeText('copied')")
        page.keyboard.press("Control+V")
        page.keyboard.press("Enter")
        heading(page, "Question 2 of 46")
        page.locator("#answer").fill("injected")
        page.evaluate("dispatchEvent(new Event('blur'))")
        with page.expect_response(lambda reply: "injected" in (reply.request.post_data or "")):
            page.keyboard.press("Enter")
        trials = stored(folder).responses[3:]
        assert trials["response"].tolist() == ["guess", "copied", "injected"]
        assert trials["pasted"].tolist() == [False, True, False]
        assert trials["left_tab"].tolist() == [False, False, True]
        assert trials["keystrokes"].tolist()[::2] == [5, 0]
        assert trials["automated"].all()
        assert set(trials["participant_native"]) == {"Yes"}
        press(page, "Withdraw from the study")
        press(page, "Withdraw and delete my answers")
        ending(page, "withdrawn")
    assert stored(folder).responses.empty


def test_a_required_question_refuses_a_blank_in_the_studys_wording(folder, new_page):
    asked = '[[questions]]\nname = "{0}"\ntext = "{0}"\nwhen = "before"\nrequired = true'
    append(folder / "study.toml", asked.format("town"))
    append(folder / "study.toml", asked.format("native") + '\nchoices = ["Ja", "Nein"]')
    append(folder / "study.toml", '[wording]\nrequired = "Bitte antworten."')
    page = new_page()
    with served(folder) as url:
        page.goto(url)
        press(page, "I agree to take part")
        page.get_by_label("town").fill(" \u200b\n")
        press(page, "Continue")
        expect(page.locator(".warning")).to_have_text(["Bitte antworten."] * 2)
        expect(page.get_by_label("town")).to_be_focused()
        page.get_by_label("town").fill("Ulm")
        press(page, "Continue")
        expect(page.locator(".warning")).to_have_text(["", "Bitte antworten."])
        page.get_by_label("Nein").check()
        press(page, "Continue")
        heading(page, "Instructions")
        press(page, "Continue")
        with page.expect_response(lambda reply: "queen" in (reply.request.post_data or "")):
            type_answer(page, "queen")
    assert stored(folder).responses.loc[0, ["participant_town", "participant_native"]].tolist() == [
        "Ulm",
        "Nein",
    ]


def test_every_word_that_participants_see_can_be_replaced(folder, new_page):
    wording = read_wording(Study(folder)).model_dump()
    lines = [f'{name} = "§"' for name in wording if name not in ("language", "direction")]
    append(folder / "study.toml", "\n".join(["[wording]", 'language = "de"', *lines]))
    replace(folder / "study.toml", "Word analogies", "§")
    for path in (folder / "pages").iterdir():
        path.write_text("§", encoding="utf-8")
    page = new_page()
    with served(folder) as url:
        page.goto(url)
        # Consent, instructions, four practice trials with feedback, the start, and 46 trials.
        for _ in range(2 + 8 + 1 + 46):
            button = page.wait_for_selector("#screen .jspsych-btn")
            assert not re.search("[a-z]", page.locator("body").inner_text())
            if page.locator("#answer").count():
                page.locator("#answer").fill("1")
            button.click()
            button.wait_for_element_state("hidden")
        ending(page, "finished")
        assert not re.search("[a-z]", page.locator("body").inner_text())
        assert page.locator("html").get_attribute("lang") == "de"
