"""Taking a study in a real Chromium."""

import shutil
from contextlib import contextmanager

import pytest
from playwright.sync_api import expect, sync_playwright

PHONE = {"viewport": {"width": 375, "height": 667}, "is_mobile": True, "has_touch": True}
QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]
# Dates every press a second later, so that a test need not wait out the guard against double presses.
UNHURRIED = "Object.defineProperty(MouseEvent.prototype, 'timeStamp', {get: () => performance.now() + 1000})"
PAUSE_MS = 500
"""Without that, how long a person looks at a screen."""

expect.set_options(timeout=20_000)


@contextmanager
def chromium():
    path = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
    if path is None:
        pytest.skip("needs Chromium on the PATH")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=path, args=QUIET)
        yield browser
        browser.close()


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def heading(page, text):
    expect(page.get_by_role("heading", name=text, exact=True)).to_be_visible()


def begin(page, url):
    """As far as the first trial."""
    page.goto(url)
    press(page, "I agree to take part")
    heading(page, "Instructions")
    press(page, "Continue")


def type_answer(page, text):
    expect(page.locator("#answer")).to_be_focused()
    page.keyboard.type(text)
    page.keyboard.press("Enter")


def practise(page, trials=4):
    for number in range(1, trials + 1):
        heading(page, f"Practice {number} of {trials}")
        type_answer(page, "guess")
        expect(page.locator("#feedback")).to_be_visible()
        page.keyboard.press("Enter")
    heading(page, "That was the practice")
    press(page, "Continue")


def answer(page, numbers, total=46, text=lambda number, terms: f"answer {number}"):
    """Types an answer to each of these questions, and returns what was shown and typed."""
    given = []
    for number in numbers:
        heading(page, f"Question {number} of {total}")
        terms = tuple(page.locator("#prompt strong").all_inner_texts())
        given.append((*terms, text(number, terms)))
        type_answer(page, given[-1][-1])
    return given


def all_sent(page):
    page.wait_for_function("() => !Object.values(localStorage).join().includes('rt_ms')")


def withdraw(page):
    press(page, "Withdraw from the study")
    press(page, "Withdraw and delete my answers")


def ending(page, state):
    expect(page.locator("#ending")).to_have_attribute("data-state", state)
