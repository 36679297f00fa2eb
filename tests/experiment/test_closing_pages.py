"""The last page says what will happen, and leaves time to read it."""

import pytest
from playwright.sync_api import expect

from tests.browsing import answer, ending, press, withdraw
from tests.editing import append
from tests.experiment.short_studies import three_analogies, to_the_first_question
from tests.serving import served

pytestmark = pytest.mark.slow

RECRUITER = "http://127.0.0.1/back"


@pytest.fixture
def link(folder):
    codes = 'completion_code = "DONE"\nfull_code = "FULL"'
    three_analogies(folder, f'[recruiter]\nname = "prolific"\ncompletion_url = "{RECRUITER}"\n{codes}')
    append(folder / "pages" / "debrief.md", "word " * 600)
    with served(folder) as url:
        yield f"{url}/?PROLIFIC_PID=ann"


@pytest.fixture
def page(new_page):
    opened = new_page()
    opened.route(f"{RECRUITER}*", lambda route: route.fulfill(body="The recruiter"))
    opened.clock.install()
    return opened


def stays_for(page, duration):
    page.clock.fast_forward(duration)
    page.wait_for_timeout(200)
    assert page.locator("#ending").is_visible()


def finish(page, link):
    to_the_first_question(page, link)
    answer(page, [1, 2, 3], 3)
    ending(page, "finished")


def test_a_long_debriefing_counts_down_for_long_and_can_be_kept(page, link):
    finish(page, link)
    expect(page.locator("#leaving")).to_be_in_viewport()
    expect(page.locator("#leaving")).to_contain_text("taken back automatically in 6:")
    press(page, "Stay on this page")
    stays_for(page, "30:00")
    page.reload()
    ending(page, "finished")
    stays_for(page, "05:00")
    page.clock.fast_forward("02:00")
    expect(page).to_have_url(f"{RECRUITER}?cc=DONE")


def test_the_code_and_the_way_back_outlast_a_withdrawal_on_the_debriefing(page, link):
    def still_there(state):
        ending(page, state)
        expect(page.locator("#code")).to_have_text("DONE")
        expect(page.locator("#return")).to_have_attribute("href", f"{RECRUITER}?cc=DONE")

    finish(page, link)
    page.context.set_offline(True)
    withdraw(page)
    stays_for(page, "30:00")
    still_there("withdrawing")
    page.context.set_offline(False)
    still_there("withdrawn")
    page.reload()
    still_there("withdrawn")


def test_nobody_gives_up_their_submission_unasked(folder, page, link, yoked):
    yoked("status", folder, "--pause")
    page.goto(link)
    expect(page.locator("#ending")).to_contain_text("you will be asked to return your submission")
    stays_for(page, "30:00")
    page.get_by_role("link", name="Return to Prolific").click()
    expect(page).to_have_url(f"{RECRUITER}?cc=FULL")
