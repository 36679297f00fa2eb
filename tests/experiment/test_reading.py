"""Self-paced reading in a real Chromium."""

import json
import time

import pytest
from playwright.sync_api import expect

from stimuli.support.tables import read_table
from tests.accessibility import assert_accessible, needs_axe
from tests.browsing import PAUSE_MS, PHONE, all_sent, begin, ending, heading, press, withdraw
from tests.experiment.short_studies import SENTENCE, sentences
from tests.judgements import MARKUP
from tests.serving import served, stored

pytestmark = pytest.mark.slow

WORDS = SENTENCE.split()
ASKED = {"question": "Did it rain?", "answer": "no"}
SPACE = {"key": " ", "code": "Space", "windowsVirtualKeyCode": 32}
VISIBLE = """() => [...document.querySelectorAll(".word span")]
    .filter((word) => getComputedStyle(word).visibility === "visible").map((word) => word.textContent)"""
PLACES = """() => [...document.querySelectorAll(".word")].map((word) => [word.offsetLeft, word.offsetTop])"""
LINE_STARTS = """() => [...document.querySelectorAll(".word")]
    .flatMap((word, at, all) => (word.offsetTop === all[at - 1]?.offsetTop ? [] : [at]))"""
IN_VIEW = """() => {
    const box = (part) => document.querySelector(part).getBoundingClientRect();
    const [own, text] = [box(".shown"), box(".text")];
    return own.top >= text.top && own.bottom <= text.bottom && own.left >= text.left - 1
        && own.right <= text.right + 1 && text.bottom <= innerHeight && scrollY === 0;
}"""


class Keyboard:
    """Presses that carry their own times, as a keyboard's do, so that a busy machine changes nothing."""

    def __init__(self, page):
        self.page, self.session, self.clock = page, page.context.new_cdp_session(page), 0

    def space(self, after_ms=200, held=0):
        """The first press of a sentence comes well after it has appeared."""
        if not self.page.evaluate(VISIBLE):
            self.page.locator(".text").wait_for()
            self.clock = time.time() + 1
        self.clock += after_ms / 1000
        for at, kind in enumerate(["keyDown"] * (1 + held) + ["keyUp"]):
            repeat = {"autoRepeat": 0 < at <= held, "text": " " * (kind == "keyDown")}
            self.session.send(
                "Input.dispatchKeyEvent", {"type": kind, "timestamp": self.clock} | SPACE | repeat
            )

    def read(self, presses):
        for _ in range(presses):
            self.space()


def details(folder):
    return stored(folder).responses["detail"].map(json.loads).tolist()


def test_the_recorded_times_are_the_scripts_and_a_held_key_does_not_advance(tmp_path, new_page, yoked):
    sentences(tmp_path, ASKED)
    page, script = new_page(viewport={"width": 800, "height": 200}), [310, 45, 1280, 402, 97, 333, 2750]
    with served(tmp_path) as url:
        begin(page, url)
        keyboard = Keyboard(page)
        keyboard.space()
        for word, ms in zip(WORDS, script, strict=True):
            assert page.evaluate(VISIBLE) == [word]
            keyboard.space(ms, held=3)
        expect(page.locator("#prompt")).to_have_text("Did it rain?")
        assert "pilots" not in page.inner_html("#screen")
        assert page.evaluate("[scrollY, document.documentElement.scrollHeight > innerHeight]") == [0, True]
        page.keyboard.press("f")
        ending(page, "finished")
    yoked("export", tmp_path)
    exported = read_table(tmp_path / "exports" / "responses.csv")
    assert exported[["word", "response", "cut"]].to_numpy().tolist() == [[w, "yes", "false"] for w in WORDS]
    assert exported["rt_ms"].astype(float).tolist() == pytest.approx(script, abs=1)


@pytest.mark.parametrize("storage", ["open", "full"])
def test_a_reload_cuts_only_a_sentence_that_was_under_way(tmp_path, new_page, storage):
    sentences(tmp_path, *({"sentence": f"Sentence number {at}."} | ASKED for at in range(4)))
    page = new_page()
    if storage == "full":
        page.add_init_script("Storage.prototype.setItem = () => { throw new Error('full'); }")
    with served(tmp_path) as url:
        begin(page, url)
        keyboard = Keyboard(page)
        keyboard.read(4)
        page.get_by_role("button", name="No").click()
        for number, before in enumerate([0, 2, 4], 2):  # Unbegun, under way, and at the question.
            heading(page, f"Question {number} of 4")
            keyboard.read(before)
            page.reload()
            heading(page, f"Question {number} of 4")
            assert len(stored(tmp_path).responses) < number
            keyboard.read(0 if before == 4 else 4)
            page.get_by_role("button", name="No").click()
        ending(page, "finished")
    times = pytest.approx([200] * 3, abs=1)
    assert details(tmp_path) == [{"times": times, "cut": cut} for cut in (False, False, True, False)]
    assert "draft" not in page.evaluate("JSON.stringify([localStorage, history.state])")


def test_leaving_cuts_a_sentence_but_not_before_it_or_at_its_question(tmp_path, new_page):
    sentences(tmp_path, *({"sentence": f"Sentence number {at}."} | ASKED for at in range(5)))
    page = new_page()

    def blur():  # A headless page never loses the focus by itself.
        page.evaluate("dispatchEvent(new Event('blur'))")

    def hide():
        page.evaluate("document.dispatchEvent(new Event('visibilitychange'))")

    def think_of_withdrawing():
        press(page, "Withdraw from the study")
        press(page, "Go back")

    with served(tmp_path) as url:
        begin(page, url)
        keyboard = Keyboard(page)
        leaving = [(0, blur), (4, blur), (1, blur), (3, hide), (2, think_of_withdrawing)]
        for number, (before, leave) in enumerate(leaving, 1):
            heading(page, f"Question {number} of 5")
            keyboard.read(before)
            leave()
            keyboard.read(4 - before)
            page.get_by_role("button", name="No").click()
        ending(page, "finished")
    assert [detail["cut"] for detail in details(tmp_path)] == [False, False, True, True, True]


def test_a_sentence_that_another_tab_began_is_cut_and_withdrawing_leaves_no_times(tmp_path, new_page):
    sentences(tmp_path, {"sentence": "One two three."}, {"sentence": "Four five six."})
    page = new_page()
    with served(tmp_path) as url:
        begin(page, url)
        heading(page, "Question 1 of 2")
        other = page.context.new_page()
        other.goto(url)
        press(other, "Continue")
        Keyboard(other).read(2)
        other.close()
        Keyboard(page).read(4)
        heading(page, "Question 2 of 2")
        all_sent(page)
        assert [detail["cut"] for detail in details(tmp_path)] == [True]
        Keyboard(page).read(2)
        withdraw(page)
        ending(page, "withdrawn")
        for _ in range(3):
            page.keyboard.press("Space")
    assert "draft" not in page.evaluate("Object.keys(localStorage).join()")
    assert stored(tmp_path).responses.empty


@needs_axe
def test_regions_by_touch_with_practice_and_choices_of_its_own(tmp_path, new_page):
    practice = {"kind": "practice", "sentence": f"It rained {MARKUP}", "window": "word"}
    choices = {"question": f"Who? {MARKUP}", "choices": f"pilots; all|{MARKUP}", "answer": "PILOTS; all"}
    regions = {"regions": "No well-known pilots | verb: have ever landed | there."}
    settings = '[reading]\nwindow = "region"\n[wording]\nyes_label = "Ja"'
    sentences(tmp_path, practice | {"question": "Wet?", "answer": "ja"}, regions | choices, settings=settings)
    page, seen = new_page(**PHONE), []
    with served(tmp_path) as url:
        begin(page, url)
        for _ in range(7):
            page.locator(".pad").tap()
        page.get_by_role("button", name="Ja").tap()
        expect(page.locator("#feedback")).to_have_text("That’s right. The answer is Ja.")
        assert f"It rained {MARKUP}" in page.inner_text("#screen")
        press(page, "Continue")
        heading(page, "That was the practice")
        press(page, "Continue")
        for part in (".text", ".pad", "h1"):
            page.locator(f"#screen {part}").tap()
            seen.append(" ".join(page.evaluate(VISIBLE)))
        assert_accessible(page)
        page.locator(".pad").tap()
        expect(page.locator("#prompt")).to_have_text(f"Who? {MARKUP}")
        assert_accessible(page)
        page.get_by_role("button", name="pilots; all").tap()
        ending(page, "finished")
    assert seen == ["No well-known pilots", "have ever landed", "there."]
    assert stored(tmp_path).responses["response"].tolist() == ["yes", "pilots; all"]
    assert [at for at, ms in enumerate(details(tmp_path)[1]["times"], 1) if ms is not None] == [1, 4, 7]


def test_the_last_touch_does_not_answer_the_question_under_it(tmp_path, new_page):
    sentences(tmp_path, {"sentence": "Word.", "question": "Which?", "choices": "a|b|c|d", "answer": "a"})
    page = new_page(real_time=True, **PHONE)
    with served(tmp_path) as url:
        page.goto(url)
        for name in ("I agree to take part", "Continue"):
            page.get_by_role("button", name=name).wait_for()
            page.wait_for_timeout(PAUSE_MS)
            press(page, name)
        page.locator(".pad").wait_for()
        page.wait_for_timeout(PAUSE_MS)
        page.locator(".pad").tap()
        touch = page.context.new_cdp_session(page)
        touch.send("Input.dispatchTouchEvent", {"type": "touchStart", "touchPoints": [{"x": 180, "y": 215}]})
        assert page.evaluate("document.elementFromPoint(180, 215).closest('.choice') !== null")
        page.wait_for_timeout(PAUSE_MS)
        touch.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})
        page.wait_for_timeout(PAUSE_MS)
        page.get_by_role("button", name="d", exact=True).tap()
        ending(page, "finished")
    assert stored(tmp_path).responses["response"].tolist() == ["d"]


@pytest.mark.parametrize(
    ("text", "direction"),
    [
        (f"{SENTENCE} {'Donaudampfschifffahrt' * 3} ", "ltr"),
        ("لم يهبط أي طيار في New York هذا الشتاء. ", "rtl"),
    ],
    ids=["ltr", "rtl"],
)
def test_lines_stay_as_they_are_and_a_long_texts_window_stays_in_view(tmp_path, new_page, text, direction):
    sentences(tmp_path, {"sentence": text * 6})
    page, words = new_page(**PHONE | {"viewport": {"width": 568, "height": 270}}), (text * 6).split()
    with served(tmp_path) as url:
        begin(page, url)
        page.locator(".text").wait_for()
        keyboard, places, starts = Keyboard(page), page.evaluate(PLACES), page.evaluate(LINE_STARTS)
        assert (places[0][0] > places[1][0]) == (direction == "rtl")
        for word in words[:-10]:
            keyboard.space()
            assert page.evaluate(f"[({VISIBLE})(), ({IN_VIEW})(), ({PLACES})()]") == [[word], True, places]
        assert page.evaluate("document.querySelector('.text').scrollTop") > 0
        page.set_viewport_size({"width": 320, "height": 454})
        page.wait_for_function("() => document.querySelector('.text p').style.transform")
        for _ in words[-10:]:
            keyboard.space()
            assert page.evaluate(f"[({IN_VIEW})(), ({LINE_STARTS})()]") == [True, starts]
        keyboard.space()
        ending(page, "finished")
    assert stored(tmp_path).participants["status"].tolist() == ["usable"]
