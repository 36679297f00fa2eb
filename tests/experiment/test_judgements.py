"""Ratings, choices and cloze, from the server's side and on a phone's screen."""

import json
from collections import Counter

import pandas as pd
import pytest
from playwright.sync_api import expect

from stimuli.support.tables import read_table
from tests.accessibility import assert_accessible, needs_axe
from tests.browsing import PHONE, all_sent, begin, ending, heading, press, type_answer
from tests.judgements import LONG, MARKUP, SHORT, small_study
from tests.serving import Person, application, served, stored

PAIRS = "option_1,option_2,key\n" + "".join(f"Right {at},Wrong {at},1\n" for at in range(6))


def key_places(person):
    return [trial["options"][0].startswith("Right") for trial in person.trials]


def test_people_on_a_list_take_turns_and_a_replacement_takes_the_turn_that_was_left(tmp_path):
    small_study(tmp_path, "choice", PAIRS, lists=2)
    with application(tmp_path) as app:
        first, _, second, _, replacement = people = [Person(app, tmp_path) for _ in range(5)]
        for person in people[:4]:
            person.consent()
        assert key_places(first) == [not place for place in key_places(second)]
        first.post("withdraw", {})
        replacement.consent()
        assert replacement.trials == first.trials
        assert second.arrive()["trials"] == second.trials


@pytest.mark.parametrize(("name", "status"), [("choice", 200), ("cloze", 400)])
def test_the_task_decides_how_long_a_response_may_be(tmp_path, name, status):
    small_study(tmp_path, *SHORT[name])
    with application(tmp_path) as app:
        person = Person(app, tmp_path)
        person.consent()
        person.save(1, LONG, status=status)


def test_simulated_people_choose_options_as_they_are_written_and_record_their_order(tmp_path, yoked):
    study = small_study(tmp_path, *SHORT["choice"])
    yoked("simulate", tmp_path, "--participants", 6, "--careless", 0)
    firsts = Counter()
    for row in stored(tmp_path).responses.to_dict("records"):
        detail = json.loads(row["detail"])
        assert sorted(detail["shown"]) == sorted(study.task.options(row))
        assert detail["shown"][detail["chosen"] - 1] == row["response"]
        firsts[len(detail["shown"]), detail["shown"][0]] += 1
    assert {(count, times) for (count, _), times in firsts.items()} == {(2, 3), (3, 2)}


def on_the_scale(page, step):
    if step == 0:
        page.keyboard.press("6")
    elif step == 1:
        page.keyboard.press("Tab")
        expect(page.get_by_role("button", name=f"1 Bad {MARKUP}")).to_be_focused()
        page.keyboard.press("Enter")
    else:
        page.get_by_role("button", name=str(step), exact=True).tap()
    return str([6, 1, 2, 3][step])


def on_the_slider(page, step):
    slider = page.get_by_role("slider", name="Your rating")
    expect(slider).to_be_focused()
    if step == 1:
        page.keyboard.press("Enter")
        expect(page.get_by_role("alert")).to_have_text("Please answer this question.")
        expect(slider).to_have_attribute("aria-valuetext", "Press on the line, or use the arrow keys.")
    if step == 2:
        slider.tap()  # On the hidden thumb.
    else:
        page.keyboard.press(["End", "ArrowLeft", "", "Home"][step])
    press(page, "Continue")
    return ["100", "-1", "0", "-100"][step]


def among_the_options(page, step):
    if step == 0:
        press(page, "US")
        return "US"
    buttons = page.locator(".option span")
    shown = buttons.all_inner_texts()
    if step == 1:
        page.keyboard.press("2")
    else:
        buttons.nth(1).tap()
    return shown[1]


def in_the_box(page, step):
    type_answer(page, text := ["Pepper.", "zoo", "één", "-1"][step])
    return text


@needs_axe
@pytest.mark.parametrize(
    ("name", "answer"),
    [
        ("scale", on_the_scale),
        ("slider", on_the_slider),
        ("choice", among_the_options),
        ("cloze", in_the_box),
    ],
)
def test_every_answer_is_exported_after_a_reload(tmp_path, new_page, yoked, name, answer):
    small_study(tmp_path, *SHORT[name])
    page, given, seen = new_page(**PHONE), [], ""
    with served(tmp_path) as url:
        begin(page, url)
        heading(page, "Practice 1 of 2")
        given.append(answer(page, 0))
        expect(page.locator(".verdict")).to_have_text("That’s right.")
        press(page, "Continue")
        heading(page, "Practice 2 of 2")
        given.append(answer(page, 1))
        heading(page, "That was the practice")
        press(page, "Continue")
        for step in (2, 3):
            heading(page, f"Question {step - 1} of 2")
            seen += (text := page.inner_text("#screen"))
            assert_accessible(page)
            if step == 3:
                all_sent(page)
                page.reload()
                expect(page.locator("#screen")).to_have_text(text, use_inner_text=True)
            given.append(answer(page, step))
        ending(page, "finished")
    assert MARKUP in seen
    yoked("export", tmp_path)
    exported = read_table(tmp_path / "exports" / "responses.csv")
    assert exported["response"].tolist() == given
    if name == "choice":
        details = pd.DataFrame(exported["detail"].map(json.loads).tolist())
        assert [shown[at - 1] for shown, at in details.to_numpy()] == given
        assert max(map(len, given)) == len(LONG)


def test_an_option_in_the_wrong_letter_case_is_wrong(tmp_path, new_page):
    small_study(tmp_path, *SHORT["choice"])
    page = new_page()
    with served(tmp_path) as url:
        begin(page, url)
        press(page, "us")
        expect(page.locator(".verdict")).to_have_text("Not quite.")
