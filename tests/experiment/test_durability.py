"""No acknowledged trial is lost, and none is doubled."""

import random
import secrets
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest
import sqlalchemy as sa
from playwright.sync_api import expect

from experiment.rehearsal.client import Client
from experiment.sites import open_site
from tests.browsing import answer, begin, ending, heading, practise, type_answer
from tests.editing import replace
from tests.serving import Person, ServerProcess, served, stored

pytestmark = pytest.mark.slow


def answer_until(stop, url, acknowledged):
    """One person after another, each answer unlike any other."""
    while not stop.is_set():
        token = secrets.token_hex(32)
        with closing(Client(url, token)) as client:
            session = client.post("consent", {"agreed": True, "version": client.setup()["consentVersion"]})
            for trial in session["trials"]:
                response = f"{token[:12]} {trial['position']}"
                client.post(
                    "save", {"trials": [{"position": trial["position"], "response": response, "rt_ms": 1}]}
                )
                acknowledged.append(response)
            assert client.post("finish", {})["state"] == "finished"


def test_the_server_is_killed_20_times(folder, each_database):
    replace(folder / "study.toml", "per_list = 10", "per_list = 0")
    stop, acknowledged, rng = threading.Event(), [], random.Random(1)
    with ServerProcess(folder) as server, ThreadPoolExecutor(8) as pool:
        people = [pool.submit(answer_until, stop, server.url, acknowledged) for _ in range(8)]
        try:
            for _ in range(20):
                # Each kill falls while saves are under way.
                target, deadline = len(acknowledged) + rng.randrange(5, 60), time.monotonic() + 60
                while len(acknowledged) < target:
                    assert time.monotonic() < deadline
                    time.sleep(0.002)
                server.kill()
                server.start()
        finally:
            stop.set()
        for person in people:
            person.result()
    responses = stored(folder).responses
    assert sorted(responses["response"]) == sorted(acknowledged)
    assert responses["response"].str.split().str[1].astype(int).equals(responses["position"])
    assert len(stored(folder).participants) * 50 == len(acknowledged)


def test_an_export_during_saves_is_one_instant(folder, each_database):
    replace(folder / "study.toml", "per_list = 10", "per_list = 0")
    stop, sizes = threading.Event(), set()
    with ServerProcess(folder) as server, ThreadPoolExecutor(3) as pool:
        people = [pool.submit(answer_until, stop, server.url, []) for _ in range(3)]
        try:
            while len(sizes) < 8 and not any(person.done() for person in people):
                snapshot = stored(folder)
                counted = snapshot.participants.set_index("participant")["answered"]
                assert (
                    snapshot.responses["participant"].value_counts().to_dict()
                    == counted[counted > 0].to_dict()
                )
                sizes.add(len(snapshot.responses))
        finally:
            stop.set()
    assert len(sizes) == 8


def test_a_commit_waits_for_the_disk(folder, each_database):
    query, expected = {"sqlite": ("PRAGMA synchronous", 2), "postgresql": ("SHOW synchronous_commit", "on")}[
        each_database
    ]
    with open_site(folder).open_store(create=True) as database, database.write() as connection:
        assert connection.execute(sa.text(query)).scalar() == expected


@pytest.mark.parametrize("each_database", ["postgresql"], indirect=True)
def test_a_lost_database_connection_asks_for_a_retry(app, folder, each_database):
    person = Person(app, folder)
    person.consent()
    with open_site(folder).open_store() as database, database.write() as connection:
        others = "datname = current_database() AND pid <> pg_backend_pid()"
        connection.execute(
            sa.text(f"SELECT pg_terminate_backend(pid, 5000) FROM pg_stat_activity WHERE {others}")
        )
    person.save(1, status=503)
    person.save(1)
    assert len(stored(folder).responses) == 1


def typed(folder):
    return stored(folder).responses["response"].tolist()[4:]


def test_offline_and_a_closed_tab_lose_nothing_and_the_code_waits(folder, new_page):
    page = new_page()
    profile = page.context
    with served(folder) as url:
        begin(page, url)
        practise(page)
        answer(page, range(1, 6))
        profile.set_offline(True)
        answer(page, range(6, 21))
        expect(page.locator("#offline")).to_be_visible()
        heading(page, "Question 21 of 46")
        assert len(typed(folder)) <= 5
        page.close()

        profile.set_offline(False)
        page = profile.new_page()
        page.goto(url)
        answer(page, range(21, 41))
        profile.set_offline(True)
        answer(page, range(41, 47))
        heading(page, "Saving your answers")
        expect(page.locator("#offline")).to_be_visible()
        expect(page.locator("#code")).to_have_count(0)
        profile.set_offline(False)
        ending(page, "finished")
        expect(page.locator("#offline")).to_be_hidden()
    assert typed(folder) == [f"answer {number}" for number in range(1, 47)]


def test_lost_replies_and_a_login_page_in_the_servers_place(folder, new_page):
    page, calls = new_page(), []

    def unreliable(route):
        calls.append(route.request.url)
        if calls.count(route.request.url) == 1:
            route.fetch()
            route.abort()
        elif calls.count(route.request.url) == 2:
            route.fulfill(status=200, body="<h1>Sign in to the Wi-Fi</h1>")
        else:
            route.continue_()

    page.route("**/api/*", unreliable)
    with served(folder) as url:
        begin(page, url)
        practise(page)
        answer(page, range(1, 47))
        ending(page, "finished")
    assert typed(folder) == [f"answer {number}" for number in range(1, 47)]
    assert len(stored(folder).participants) == 1


def test_two_tabs_neither_double_nor_overwrite(folder, new_page):
    first = new_page()
    with served(folder) as url:
        begin(first, url)
        practise(first)
        second = first.context.new_page()
        second.goto(url)
        heading(second, "Question 1 of 46")
        first.bring_to_front()
        answer(first, range(1, 4))
        heading(first, "Question 4 of 46")
        second.bring_to_front()
        second.wait_for_function("() => Object.keys(localStorage).some((key) => key.endsWith('trial 7'))")
        type_answer(second, "from the other tab")
        answer(second, range(4, 47))
        ending(second, "finished")
    assert typed(folder) == [f"answer {number}" for number in range(1, 47)]


def test_a_browser_that_blocks_storage_can_still_finish(folder, new_page):
    page = new_page()
    page.add_init_script(
        "Object.defineProperty(window, 'localStorage', {get() { throw new Error('blocked'); }})"
    )
    with served(folder) as url:
        begin(page, url)
        practise(page)
        answer(page, range(1, 47))
        ending(page, "finished")
    assert len(typed(folder)) == 46
