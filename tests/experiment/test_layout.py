"""Every trial fits a phone either way up, and Markdown is laid out."""

import pytest
from playwright.sync_api import expect

from stimuli.lists.files import write_lists
from stimuli.study import Study
from tests.browsing import PHONE, begin, heading, press, type_answer
from tests.editing import append, replace
from tests.experiment.short_studies import sentences, six_pictures, three_analogies
from tests.serving import served

pytestmark = pytest.mark.slow

# What is left of phones' screens between the browser's bars.
SIZES = [(667, 325), (568, 270), (844, 340), (320, 454), (390, 750)]
OFF_SCREEN = """() => [...document.querySelectorAll("#screen :is(h1, p, svg, input, button)")]
.filter((part) => {
    const {top, left, bottom, right} = part.getBoundingClientRect();
    return top < 0 || left < 0 || bottom > window.size[1] || right > window.size[0];
}).map((part) => part.outerHTML.slice(0, 60))"""


def resize(page, width, height):
    page.set_viewport_size({"width": width, "height": height})
    page.evaluate(
        "size => new Promise((done) => requestAnimationFrame(done, (window.size = size)))", [width, height]
    )


def assert_fits(page, marker):
    page.locator(marker).first.wait_for()
    for size in SIZES:
        resize(page, *size)
        assert page.evaluate(OFF_SCREEN) == [], size
        assert page.locator("#turn").is_hidden(), size


def test_analogies_fit(folder, new_page):
    three_analogies(folder)
    page = new_page(**PHONE)
    with served(folder) as url:
        resize(page, *SIZES[0])  # So that the instructions have to be scrolled.
        begin(page, url)
        assert_fits(page, "#answer")
        type_answer(page, "")
        assert_fits(page, "#warning:has-text('best guess')")
        type_answer(page, "guess")
        assert_fits(page, "#feedback")


def test_the_longest_sentence_to_read_and_its_question_fit(tmp_path, new_page):
    items = Study.template("reading").items
    longest = {name: max(items[name], key=len) for name in ("sentence", "question")}
    sentences(tmp_path, longest | {"answer": "no"})
    page = new_page(**PHONE)
    with served(tmp_path) as url:
        begin(page, url)
        assert_fits(page, ".text")
        for _ in range(len(longest["sentence"].split()) + 1):
            page.locator(".pad").tap()
        assert_fits(page, "#prompt")


def test_timed_pictures_and_their_feedback_fit(tmp_path, new_page):
    folder, page = six_pictures(tmp_path, display_ms=60_000), new_page(**PHONE)
    replace(folder / "items.csv", "There is a blue circle.", "Exactly half of the blue shapes are circles.")
    write_lists(Study(folder))
    with served(folder) as url:
        resize(page, *SIZES[0])
        begin(page, url)
        assert_fits(page, "#frame")
        press(page, "Show the picture")
        assert_fits(page, ".scene")
        press(page, "True")
        assert_fits(page, "#feedback")


def test_examples_fit(tmp_path, new_page):
    page = new_page(**PHONE)
    with served(six_pictures(tmp_path, "nonce")) as url:
        begin(page, url)
        assert_fits(page, "#label")


def test_a_sentence_too_long_for_a_sideways_phone_asks_to_turn_it(tmp_path, new_page):
    folder, page = six_pictures(tmp_path), new_page(**PHONE)
    replace(folder / "items.csv", "There is a blue circle.", "There is a blue circle and " * 10)
    write_lists(Study(folder))
    with served(folder) as url:
        resize(page, *SIZES[0])
        begin(page, url)
        expect(page.locator("#turn")).to_be_in_viewport(ratio=1)
        expect(page.locator(".scene")).to_be_in_viewport(ratio=1)
        resize(page, 390, 664)
        expect(page.locator("#turn")).to_be_hidden()
        assert page.evaluate(OFF_SCREEN) == []


def test_a_table_is_ruled_and_aligned_and_scrolls_by_itself(folder, new_page):
    rows = ["| Part | Minutes |" + " Unabbreviated |" * 4, "|---|--:|" + ":-:|" * 4, "| Practice | 2 |"]
    append(folder / "pages" / "consent.md", "\n".join(rows))
    page = new_page(**PHONE)
    with served(folder) as url:
        page.goto(url)
        heading(page, "Consent to take part")
        expect(page.get_by_role("cell", name="2")).to_have_css("text-align", "right")
        expect(page.get_by_role("cell", name="2")).to_have_css("border-bottom-width", "1px")
        assert page.locator(".table").evaluate("table => table.scrollWidth > table.clientWidth")
        assert page.evaluate("document.documentElement.scrollWidth") == PHONE["viewport"]["width"]
