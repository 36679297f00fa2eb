"""No double press skips a screen, and the guard costs no answer and no time."""

import time

import pytest
from playwright.sync_api import expect

from tests.browsing import PAUSE_MS, PHONE, all_sent, heading, press
from tests.experiment.short_studies import six_pictures, three_analogies
from tests.serving import served, stored

pytestmark = pytest.mark.slow

GAP_MS = 230
# Notes when each screen came.
STOPWATCH = """
new MutationObserver((changes) => {
    const added = changes.flatMap((change) => [...change.addedNodes]);
    if (added.some((node) => node.querySelector?.("h1")))
        window.shownAt = performance.timeOrigin + performance.now();
}).observe(document, {childList: true, subtree: true});
"""


class Hand:
    """Real input, dated as we say, so that a busy machine cannot pull a double press apart."""

    def __init__(self, new_page, **options):
        self.page = new_page(real_time=True, **options)
        self.page.add_init_script(STOPWATCH)
        self.browser = self.page.context.new_cdp_session(self.page)

    def _send(self, kind, events, after_ms):
        """So long after the screen appeared; by default, once it has been read."""
        when = (
            (self.page.evaluate("shownAt") + after_ms) / 1000 if after_ms else time.time() + PAUSE_MS / 1000
        )
        time.sleep(max(0, when - time.time()))
        for event in events:
            self.browser.send(f"Input.dispatch{kind}Event", {**event, "timestamp": when})

    def _spot(self, name):
        button = self.page.get_by_role("button", name=name, exact=True)
        button.scroll_into_view_if_needed()
        box = button.bounding_box()
        return {"x": box["x"] + box["width"] / 2, "y": box["y"] + box["height"] / 2}

    def click(self, name, after_ms=0):
        button = {**self._spot(name), "button": "left", "clickCount": 1}
        self._send(
            "Mouse", [{"type": kind, **button} for kind in ("mousePressed", "mouseReleased")], after_ms
        )

    def tap(self, name, after_ms=0):
        down = {"type": "touchStart", "touchPoints": [self._spot(name)]}
        self._send("Touch", [down, {"type": "touchEnd", "touchPoints": []}], after_ms)

    def enter(self, after_ms=0):
        key = {"key": "Enter", "windowsVirtualKeyCode": 13}
        self._send("Key", [{"type": "keyDown", "text": "\r", **key}, {"type": "keyUp", **key}], after_ms)

    def still_sees(self, text):
        self.page.wait_for_timeout(100)
        assert text in self.page.inner_text("#screen")


def test_clicking_or_pressing_enter_twice_skips_nothing(folder, new_page):
    three_analogies(folder)
    hand = Hand(new_page)
    page = hand.page
    with served(folder) as url:
        page.goto(url)
        hand.click("I agree to take part")
        heading(page, "Instructions")
        hand.click("Continue", GAP_MS)
        hand.still_sees("Instructions")
        hand.click("Continue")
        heading(page, "Practice 1 of 1")
        hand.click("Continue", GAP_MS)
        expect(page.locator("#answer")).to_be_focused()
        page.keyboard.type("queen")
        page.keyboard.press("Enter")  # At once: what has been typed is meant.
        page.locator("#feedback").wait_for()
        for presses in (1, 2):
            hand.enter(presses * GAP_MS)
        hand.still_sees("That’s right.")
        hand.enter()
        heading(page, "That was the practice")
        hand.click("Continue")
        heading(page, "Question 1 of 3")
        hand.enter()
        expect(page.locator("#warning")).to_contain_text("best guess")
        hand.enter(PAUSE_MS + GAP_MS)
        hand.still_sees("Question 1 of 3")
        hand.enter()
        heading(page, "Question 2 of 3")

        hand.click("Withdraw from the study")
        hand.click("Withdraw and delete my answers", PAUSE_MS + GAP_MS)
        expect(page.locator("dialog")).to_be_visible()
        all_sent(page)
    assert stored(folder).responses["response"].tolist() == ["queen", ""]


def test_tapping_twice_answers_one_picture_and_times_run_from_the_onset(tmp_path, new_page):
    folder, hand = six_pictures(tmp_path), Hand(new_page, **PHONE)
    page = hand.page
    with served(folder) as url:
        page.goto(url)
        for name in ("I agree to take part", "Continue", "True", "Continue", "Continue"):
            page.get_by_role("button", name=name, exact=True).wait_for()
            page.wait_for_timeout(PAUSE_MS)
            press(page, name)
        heading(page, "Question 1 of 6")
        hand.tap("True")
        for number, too_soon in ((2, GAP_MS), (3, 400)):
            heading(page, f"Question {number} of 6")
            hand.tap("True", too_soon)
            hand.still_sees(f"Question {number} of 6")
            hand.tap("True")
        heading(page, "Question 4 of 6")
        hand.tap("False", 400)  # Quick, but elsewhere, and so a decision.
        heading(page, "Question 5 of 6")
        all_sent(page)
    answers = stored(folder).responses[1:]
    assert answers["response"].tolist() == ["true", "true", "true", "false"]
    assert (answers["rt_ms"].to_numpy() >= [PAUSE_MS, GAP_MS + PAUSE_MS, 400 + PAUSE_MS, 380]).all()
