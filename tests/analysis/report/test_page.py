"""The rehearsal's report in a real browser."""

import base64
import re

import pytest
from playwright.sync_api import expect

from tests.accessibility import assert_accessible, needs_axe
from tests.analysis.conftest import MINILM
from tests.browsing import PHONE

pytestmark = [pytest.mark.slow, pytest.mark.drawn]


A4_LESS_MARGINS = {"width": 688, "height": 1000}


@pytest.fixture
def address(rehearsal):
    return (rehearsal.folder / "report.html").as_uri()


@pytest.fixture
def page(new_page, address):
    opened = new_page(offline=True)
    opened.goto(address)
    return opened


def open_everything(page):
    page.evaluate("document.querySelectorAll('details').forEach((details) => (details.open = true))")


def column(page, at):
    return page.locator(f"#table-items tbody td:nth-child({at})").all_text_contents()


def test_it_asks_for_nothing_and_reads_from_the_top_down(page):
    requests = []
    page.on("request", lambda request: requests.append(request.url))
    page.reload()
    assert [url for url in requests if not url.startswith("data:")] == [page.url]
    assert page.evaluate("[...document.images].every((image) => image.naturalWidth > 0)")
    headings = page.locator("h2").all_text_contents()
    order = ["Results", "How human are the models?", "People", "Regression", "Methods", "Items", "Provenance"]
    assert [heading for heading in headings if heading in order] == order
    assert page.evaluate("[...document.links].every((link) => document.querySelector(link.hash))")


def test_sections_open_from_the_keyboard_from_a_link_or_all_at_once(page, address):
    items, flow = page.locator("#table-items"), page.locator("#section-people figure").first
    expect(flow).to_be_hidden()
    page.locator("summary", has=page.get_by_role("heading", name="People", exact=True)).press("Enter")
    expect(flow).to_be_visible()
    page.get_by_text("Contents", exact=True).click()
    page.get_by_role("link", name="Procedure").click()
    expect(page.get_by_role("heading", name="Procedure")).to_be_in_viewport()
    expect(items).to_be_hidden()
    page.get_by_role("button", name="Open all").click()
    expect(items).to_be_visible()
    page.get_by_role("button", name="Close all").click()
    expect(flow).to_be_hidden()
    page.goto(f"{address}#section-items")
    expect(items).to_be_in_viewport()


def test_without_scripts_it_opens_warns_of_scrolling_and_prints(new_page, address):
    page = new_page(java_script_enabled=False, **PHONE)
    page.goto(address)
    expect(page.get_by_role("button")).to_have_count(0)
    page.get_by_role("heading", name="Items", exact=True).click()
    expect(page.locator(".frame:has(#table-items) .more")).to_be_visible()
    expect(page.locator("#table-provenance")).to_be_hidden()
    page.emulate_media(media="print")
    expect(page.locator("#table-provenance")).to_be_visible()
    expect(page.locator("#table-trials")).to_be_hidden()
    expect(page.get_by_text("See tables/trials.csv.")).to_be_visible()


def test_on_a_phone_text_is_legible_and_what_is_cut_off_says_so(page):
    page.set_viewport_size({"width": 390, "height": 800})
    open_everything(page)
    for image in page.locator("img").all():
        svg = base64.b64decode(image.get_attribute("src").partition(",")[2]).decode()
        points = float(re.search(r'<svg[^>]* width="([\d.]+)pt"', svg)[1])
        # Matplotlib scales outlines of 100 points down to each text's size.
        smallest = 100 * min(map(float, re.findall(r"scale\(([\d.]+) -\1\)", svg)))
        assert smallest * image.bounding_box()["width"] / points >= 8.9
    expect(page.locator(".frame:has(#table-items) .more")).to_be_visible()
    frames = page.evaluate(
        """[...document.querySelectorAll('.scroll')].map((each) => [
            each.ariaLabel, each.scrollWidth > each.clientWidth + 1, each.previousSibling.checkVisibility()
        ])"""
    )
    assert [name for name, cut, marked in frames if cut != marked] == []
    whole = {name for name, cut, _ in frames if not cut}
    assert whole >= {"Table: models", "Table: logit", "Figure: people", "Figure: participant flow"}


def test_only_the_record_of_the_run_has_long_names(page, rehearsal):
    open_everything(page)
    assert MINILM in page.locator("#table-provenance").inner_text()
    assert MINILM in set(rehearsal.table("models")["model"])
    page.evaluate(
        "document.querySelectorAll('#section-provenance, #section-models + p').forEach((e) => e.remove())"
    )
    text = page.locator("main").inner_text()
    assert "all-MiniLM-L6-v2" in text and "target domain: time" in text
    assert [name for name in (MINILM, "source_domain", "target_domain[") if name in text] == []


def test_items_sort_from_the_keyboard(page):
    open_everything(page)
    items = sorted(column(page, 1))
    heading = page.locator("#table-items th", has_text="people's accuracy")
    heading.get_by_role("button").focus()
    for key, direction in (("Enter", "ascending"), ("Space", "descending")):
        page.keyboard.press(key)
        assert heading.get_attribute("aria-sort") == direction
        scores = [float(text) for text in column(page, 4)]
        assert scores == sorted(scores, reverse=direction == "descending")
        assert scores[0] != scores[-1]
    page.locator("#table-items th", has_text="offset").get_by_role("button").click()
    assert "".join(text[0] for text in column(page, 6)) == "✗" * 107 + "✓" * 73
    assert heading.get_attribute("aria-sort") is None
    assert sorted(column(page, 1)) == items


def test_numbers_sort_by_value_and_gaps_come_last(compare, csv_file, new_page):
    rows = [f"p{at},x,y,z{people},w,w" for people in (10, 9, 2) for at in range(people)]
    results = compare("--responses", csv_file("participant,a,a_star,b,b_star,response", *rows, "p0,x,y,z,,w"))
    page = new_page()
    page.goto((results.folder / "report.html").as_uri() + "#section-items")
    page.locator("#table-items").get_by_role("button", name="n", exact=True).click()
    assert column(page, 3) == ["0", "2", "9", "10"]
    for _ in range(2):
        page.locator("#table-items").get_by_role("button", name="people's agreement").click()
        assert column(page, 4)[-1] == "–"


@needs_axe
def test_it_is_accessible_and_fits_a_phone(page):
    # A few rows stand for the rest, which would take axe many seconds.
    page.evaluate("document.querySelectorAll('tbody tr:nth-child(n+5)').forEach((row) => row.remove())")
    assert_accessible(page)
    open_everything(page)
    assert_accessible(page)
    page.set_viewport_size(PHONE["viewport"])
    assert_accessible(page)


def test_no_table_is_cut_off_in_print(page):
    page.emulate_media(media="print")
    page.set_viewport_size(A4_LESS_MARGINS)
    assert page.evaluate("document.documentElement.scrollWidth") <= A4_LESS_MARGINS["width"]
    assert page.locator(".scroll:has(#table-items)").bounding_box()["height"] > 1000
