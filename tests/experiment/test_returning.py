"""Coming back to a study: after withdrawing, without local storage, and by a link from the researcher."""

import pytest
from playwright.sync_api import expect

from tests.browsing import all_sent, answer, ending, heading, withdraw
from tests.experiment.short_studies import three_analogies, to_the_first_question
from tests.serving import served, stored

pytestmark = pytest.mark.slow

BLOCKED = "Object.defineProperty(window, 'localStorage', {get() { throw new Error('blocked'); }});"
NO_COOKIES = "Object.defineProperty(document, 'cookie', {get: () => '', set() {}});"
FILL = """for (let size = 2 ** 22, at = 0; size >= 1; at++) {
    try { localStorage.setItem(at, "x".repeat(size)); } catch { size = Math.floor(size / 2); }
}"""


@pytest.fixture
def url(folder):
    three_analogies(folder)
    with served(folder) as address:
        yield address


def requests_from_now(page):
    routes = []
    page.context.on("request", lambda sent: "/api/" in sent.url and routes.append(sent.url.split("/")[-1]))
    return routes


def answer_and_wait(page, number):
    with page.expect_response(lambda reply: f"answer {number}" in (reply.request.post_data or "")):
        answer(page, [number], 3)


def typed(folder):
    return stored(folder).responses["response"].tolist()


@pytest.mark.parametrize("storage", ["", BLOCKED], ids=["with storage", "without"])
def test_a_withdrawal_made_offline_is_sent_first_and_no_answer_after_it(folder, url, new_page, storage):
    page = new_page()
    profile = page.context
    profile.add_init_script(storage)
    to_the_first_question(page, url)
    answer_and_wait(page, 1)
    profile.set_offline(True)
    answer(page, [2], 3)
    expect(page.locator("#offline")).to_be_visible()
    withdraw(page)
    ending(page, "withdrawing")
    expect(page.locator("#offline")).to_be_hidden()
    assert storage or "answer 2" not in page.evaluate("JSON.stringify(localStorage)")
    page.on("dialog", lambda warning: warning.accept())
    # The browser puts a page online for a moment as it unloads.
    page.evaluate("navigator.sendBeacon = () => false; window.fetch = () => Promise.reject(Error()); 0")
    page.goto("about:blank")
    page.close()
    assert typed(folder) == ["queen", "answer 1"]

    profile.set_offline(False)
    page = profile.new_page()
    routes = requests_from_now(page)
    page.goto(url)
    ending(page, "withdrawn")
    assert routes == ["withdraw"]
    assert typed(folder) == [] and stored(folder).participants["status"].tolist() == ["withdrawn"]


def test_another_tab_stops_and_drops_the_save_that_it_was_retrying(folder, url, new_page):
    first = new_page()
    to_the_first_question(first, url)
    second = first.context.new_page()
    second.goto(url)
    heading(second, "Question 1 of 3")
    first.context.set_offline(True)
    answer(second, [1], 3)
    expect(second.locator("#offline")).to_be_visible()
    withdraw(first)
    ending(second, "withdrawing")
    first.close()
    routes = requests_from_now(second)
    second.context.set_offline(False)
    ending(second, "withdrawn")
    assert set(routes) == {"withdraw"} and typed(folder) == []


def test_someone_who_is_erased_meanwhile_is_told(folder, url, new_page, yoked):
    page = new_page()
    to_the_first_question(page, url)
    all_sent(page)
    yoked("forget", folder, "p0001", "--yes")
    answer(page, [1], 3)
    ending(page, "withdrawn")
    assert typed(folder) == []


@pytest.mark.parametrize("storage", [BLOCKED, FILL], ids=["blocked", "full"])
def test_a_cookie_resumes_when_storage_refuses(folder, url, new_page, storage):
    page, link = new_page(), f"{url}/?id=ann"
    page.context.add_init_script(f"if (location.host) {{ {storage} }}")
    to_the_first_question(page, link)
    answer_and_wait(page, 1)
    page.reload()
    answer_and_wait(page, 2)
    heading(page, "Question 3 of 3")
    assert sorted(cookie["name"].split("%20")[-1] for cookie in page.context.cookies()) == ["shown", "token"]
    page.close()
    page = page.context.new_page()
    page.goto(link)
    answer(page, [3], 3)
    ending(page, "finished")
    assert typed(folder) == ["queen", "answer 1", "answer 2", "answer 3"]
    assert stored(folder).responses["reloaded"].tolist() == [False, False, True, True]


def test_without_cookies_too_a_reload_keeps_the_place_and_unsent_answers(folder, url, new_page):
    page = new_page()
    page.add_init_script(BLOCKED + NO_COOKIES)
    page.on("dialog", lambda warning: warning.accept())
    to_the_first_question(page, f"{url}/?id=ann")
    page.route("**/api/save", lambda route: route.fulfill(status=503, json={"error": "The store is gone."}))
    answer(page, [1], 3)
    heading(page, "Question 2 of 3")
    page.reload()
    heading(page, "Question 2 of 3")
    page.unroute("**/api/save")
    answer(page, [2, 3], 3)
    ending(page, "finished")
    assert typed(folder) == ["queen", "answer 1", "answer 2", "answer 3"]


def test_a_resume_link_carries_on_beside_someone_elses_queue(folder, url, new_page, yoked):
    def issue():
        return yoked("resume-link", folder, "ann", "--url", url).stdout.strip()

    ann, bob = new_page(), new_page()
    to_the_first_question(ann, f"{url}/?id=ann")
    answer_and_wait(ann, 1)
    assert ann.context.cookies() == []
    to_the_first_question(bob, url)
    bob.route("**/api/save", lambda route: route.abort())
    answer(bob, [1, 2], 3, lambda *_: "Bob's")

    page, link = bob.context.new_page(), issue()
    page.goto(f"{url}/?id=ann")
    ending(page, "taken")
    page.goto(link)
    answer(page, [2], 3)
    heading(page, "Question 3 of 3")
    all_of_bobs = page.evaluate("Object.values(localStorage).filter((entry) => entry.includes('Bob'))")
    page.on("dialog", lambda warning: warning.accept())
    page.reload()
    answer(page, [3], 3)
    ending(page, "finished")
    hers = stored(folder).responses.query("participant == 'p0001'")
    assert hers["response"].tolist() == ["queen", "answer 1", "answer 2", "answer 3"]
    assert hers["reloaded"].tolist() == [False, False, True, True]
    assert len(all_of_bobs) == 2 and set(all_of_bobs) < set(page.evaluate("Object.values(localStorage)"))

    code, newer = page.inner_text("#code"), issue()
    withdraw(page)  # By a link that has been replaced, so nothing is deleted, and the page must not say so.
    ending(page, "bad_resume")
    page.goto(newer)
    expect(page.locator("#code")).to_have_text(code)


@pytest.mark.parametrize("token", ["0" * 64, "abc"], ids=["unknown", "cut short"])
def test_a_bad_resume_link_never_offers_consent(url, new_page, token):
    page = new_page()
    page.goto(f"{url}/#resume={token}")
    ending(page, "bad_resume")
    expect(page.locator("#screen button")).to_have_count(0)
