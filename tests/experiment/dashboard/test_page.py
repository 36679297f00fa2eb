"""The dashboard in a real Chromium."""

import pytest
from playwright.sync_api import expect
from werkzeug.exceptions import NotFound

from experiment.dashboard import routes
from experiment.web.server import running
from tests.browsing import press
from tests.experiment.dashboard.watching import drop_out, sign_in, watched
from tests.serving import Person


@pytest.fixture(autouse=True)
def _always_fresh(monkeypatch):
    monkeypatch.setattr(routes, "FRESH_SECONDS", 0)
    monkeypatch.setattr(routes, "REST_PER_SECOND_READ", 0)


def behind_proxy(application, prefix):
    """Strips the prefix and tells the application nothing about it, as a plain proxy does."""

    def proxy(environ, start_response):
        path = environ["PATH_INFO"]
        target = application if path.startswith(f"{prefix}/") else NotFound()
        return target({**environ, "PATH_INFO": path.removeprefix(prefix)}, start_response)

    return proxy


def test_everything_works_under_a_proxys_path(folder, new_page):
    page, problems = new_page(), []
    page.on("console", lambda message: message.type == "error" and problems.append(message.text))
    with watched(folder) as app:
        app.wsgi_app = behind_proxy(app.wsgi_app, "/lab/study")
        with running(app) as url:
            sign_in(page, f"{url}/lab/study", folder)
            assert {cookie["path"] for cookie in page.context.cookies()} == {"/lab/study/dashboard"}
            expect(page.get_by_label("Keep up to date")).to_be_visible()
            press(page, "Pause recruiting")
            expect(page.locator(".badge")).to_have_text("Paused")
            with page.expect_download() as download:
                press(page, "Download data")
            assert download.value.suggested_filename.startswith("word_analogies-")
            press(page, "Sign out")
            expect(page.get_by_label("Password")).to_be_visible()
    assert problems == []


def test_new_figures_arrive_without_moving_the_reader(folder, new_page, yoked):
    page = new_page()
    page.clock.install()
    with watched(folder) as app, running(app) as url:
        Person(app, folder).take_part(left_tab=True)
        sign_in(page, url, folder)
        expect(page.get_by_label("Keep up to date")).to_be_visible()
        summary = page.locator("summary", has_text="Left the tab")
        summary.press("Enter")
        Person(app, folder).take_part(right=False, pasted=True, left_tab=True)
        drop_out(app, folder, after=3)
        yoked("status", folder, "--pause")

        page.clock.fast_forward(10_000)
        expect(page.locator("tfoot td")).to_have_text(["1 of 50", "0", "1", "1", "0"])
        expect(summary).to_be_focused()
        expect(page.locator("details[open] li")).to_have_text(["p0001 usable", "p0002 excluded"])
        expect(page.locator("#standing")).to_have_attribute("action", "resume")
        summary.press("Enter")
        patched = page.locator("#groups").inner_text()
        page.reload()
        assert page.locator("#groups").inner_text() == patched

        fetched = []
        page.on("request", lambda request: request.resource_type == "fetch" and fetched.append(request))
        page.get_by_label("Keep up to date").uncheck()
        page.clock.fast_forward(30_000)
        page.context.set_offline(True)
        assert fetched == []
        page.get_by_label("Keep up to date").check()
        expect(page.locator("#unreachable")).to_be_visible()
        page.context.set_offline(False)
        page.context.clear_cookies()
        page.clock.fast_forward(10_000)
        expect(page.locator("#signed-out")).to_be_visible()
        expect(page.locator("#unreachable")).to_be_hidden()
