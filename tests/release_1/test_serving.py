"""The server is upgraded while release 1's pages are open in people's browsers."""

import io
import re
import zipfile
from collections import Counter
from http.client import HTTPConnection
from urllib.parse import urlencode
from urllib.request import HTTPCookieProcessor, ProxyHandler, build_opener

import pytest

from tests.release_1.kept import SITES, copy_of, recorded, recorded_files, send
from tests.release_1.matching import assert_none, assert_same_files, losses, rows_of
from tests.serving import ServerProcess, application

pytestmark = pytest.mark.slow

TIMES_OF_THE_REPLAY = ("joined_at", "finished_at", "minutes", "endhit")


def replay(app, name):
    for number, request in enumerate(recorded(f"{name}/resuming")["requests"]):
        reply, place = send(app, request), f"request {number}, {request['path']}"
        assert reply.status_code == 200, f"{place}: {reply.text}"
        old, new = request["reply"], reply.json
        if "saved" in (old or ()):  # The page reads these as sets.
            old, new = (
                session | {key: sorted(session[key]) for key in ("saved", "answered")}
                for session in (old, new)
            )
        assert_none(losses(old, new, place))
        assert request.get("text", "") in reply.text


@pytest.mark.parametrize("name", SITES)
def test_those_who_were_halfway_finish(name, tmp_path, export):
    """One carries on, with a save whose reply was lost, and one reloads. In a study, a third withdraws
    after finishing, and a fourth agrees to the consent form that they had open.
    """
    folder = copy_of(name, tmp_path)
    with application(folder) as app:
        replay(app, name)
    files = export(folder, "--recruiter-ids")
    # The fourth is replayed from consent to the end in an instant, which the server's clock now notices.
    files["participants.csv"], rushed = re.subn(rb" ?rushed(?=\r)", b"", files["participants.csv"])
    assert bool(rushed) == (name != "psiturk")
    assert_same_files(recorded_files(f"{name}/export-after-resuming"), files, free=TIMES_OF_THE_REPLAY)
    table, key = (
        ("trialdata.csv", (0, 1)) if name == "psiturk" else ("responses.csv", ("participant", "item"))
    )
    answers = Counter(tuple(row[column] for column in key) for row in rows_of(files[table], table))
    assert set(answers.values()) == {1}


@pytest.mark.parametrize("name", SITES)
def test_they_finish_on_a_restored_backup_too(name, tmp_path, yoked, each_database):
    folder = copy_of(name, tmp_path, without=("data/",))
    yoked("restore", copy_of("backups", tmp_path) / f"{name}.sqlite", folder)
    with application(folder) as app:
        replay(app, name)


@pytest.fixture(scope="module", params=SITES)
def server(request, tmp_path_factory):
    with ServerProcess(copy_of(request.param, tmp_path_factory.mktemp("served"))) as started:
        yield started


def test_every_route_answers_a_stranger_as_it_did(server):
    old, new = recorded("routes")[server.folder.name], {}
    for route in old:
        connection = HTTPConnection("127.0.0.1", server.port, timeout=30)
        connection.request(*route.split())
        new[route] = connection.getresponse().status
        connection.close()
    assert new == old


def test_the_old_password_opens_the_dashboard(server):
    browser = build_opener(HTTPCookieProcessor(), ProxyHandler({}))

    def submit(page, route, **fields):
        token = re.search(r'name="token" value="(\w+)"', page.decode())[1]
        with browser.open(
            f"{server.url}/dashboard/{route}", urlencode(fields | {"token": token}).encode()
        ) as reply:
            return reply.read()

    with browser.open(f"{server.url}/dashboard") as reply:
        overview = submit(reply.read(), "login", password="password of a fixture")
    with zipfile.ZipFile(io.BytesIO(submit(overview, "download"))) as archive:
        files = {name: archive.read(name) for name in archive.namelist()}
    assert_same_files(recorded_files(f"{server.folder.name}/export"), files)
