"""The rehearsal's report in a real browser."""

import pytest

from tests.accessibility import assert_accessible, needs_axe
from tests.browsing import PHONE

pytestmark = pytest.mark.slow


@pytest.fixture
def page(new_page, rehearsal):
    opened = new_page(offline=True)
    opened.goto((rehearsal.folder / "report.html").as_uri())
    return opened


def column(page, at):
    return page.locator(f"#table-items tbody td:nth-child({at})").all_text_contents()


def test_it_asks_for_nothing_and_reads_from_the_top_down(page):
    requests = []
    page.on("request", lambda request: requests.append(request.url))
    page.reload()
    assert [url for url in requests if not url.startswith("data:")] == [page.url]
    assert page.evaluate("[...document.images].every((image) => image.naturalWidth > 0)")
    headings = page.locator("h2").all_text_contents()
    order = ["Summary", "How human are the models?", "People", "Regression", "Methods", "Items", "Provenance"]
    assert [heading for heading in headings if heading in order] == order
    assert page.evaluate("[...document.links].every((link) => document.querySelector(link.hash))")


def test_items_sort_from_the_keyboard(page):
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
    page.goto((results.folder / "report.html").as_uri())
    page.locator("#table-items").get_by_role("button", name="n", exact=True).click()
    assert column(page, 3) == ["0", "2", "9", "10"]
    for _ in range(2):
        page.locator("#table-items").get_by_role("button", name="people's agreement").click()
        assert column(page, 4)[-1] == "–"


@needs_axe
def test_it_is_accessible_and_fits_a_phone(page):
    # A few rows stand for the rest, which would take axe many seconds.
    page.evaluate("document.querySelectorAll('tbody tr:nth-child(n+5)').forEach((row) => row.remove())")
    page.evaluate("document.querySelectorAll('details').forEach((details) => (details.open = true))")
    assert_accessible(page)
    page.set_viewport_size(PHONE["viewport"])
    assert page.evaluate("document.documentElement.scrollWidth") <= PHONE["viewport"]["width"]


def test_no_table_is_cut_off_in_print(page):
    a4_less_margins = 688
    page.emulate_media(media="print")
    page.set_viewport_size({"width": a4_less_margins, "height": 1000})
    assert page.evaluate("document.documentElement.scrollWidth") <= a4_less_margins
    assert page.locator(".scroll:has(#table-items)").bounding_box()["height"] > 1000
