"""Pausing, downloading, and sharing a server with participants and with another application."""

import io
import threading
import time
import zipfile
from concurrent.futures import ThreadPoolExecutor

import pytest
from flask import Flask

from experiment.dashboard import routes
from experiment.dashboard.routes import mount
from experiment.sites import StudySite, open_site
from experiment.web.security import guard
from tests.experiment.dashboard.watching import Researcher, watched
from tests.serving import Person

pytestmark = pytest.mark.slow


def unzipped(reply):
    with zipfile.ZipFile(io.BytesIO(reply.data)) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def test_a_pause_reaches_every_server_at_once(each_database, folder):
    with watched(folder) as app, watched(folder) as other:
        researcher = Researcher(app, folder).sign_in()
        for action, state, offer in [("pause", "paused", "resume")] * 2 + [("resume", "new", "pause")]:
            assert researcher.post(action).location == "./"
            assert Person(other, folder).arrive()["state"] == state
            assert f'action="{offer}"' in researcher.client.get("/dashboard/").text


def test_a_download_is_the_export_and_names_nobody_unless_asked(each_database, folder, yoked):
    with watched(folder) as app:
        person = Person(app, folder, id="recruit-77")
        person.consent()
        person.save(1, "=café", pasted=True)
        researcher = Researcher(app, folder).sign_in()
        assert "recruit-77" not in researcher.client.get("/dashboard/").text
        plain, named = researcher.post("download"), researcher.post("download", recruiter_ids="yes")
        assert researcher.post("download", format="../x").status_code == 400
    yoked("export", folder)
    assert unzipped(plain) == {path.name: path.read_bytes() for path in (folder / "exports").glob("*.csv")}
    assert not any(b"recruit-77" in content for content in unzipped(plain).values())
    assert b"recruit-77" in unzipped(named)["participants.csv"]
    assert named.headers["Content-Disposition"].endswith("-with-recruiter-ids.zip")
    assert plain.headers["Cache-Control"] == "no-store"


def test_a_downloads_name_says_whether_it_is_anonymised(folder):
    with watched(folder) as app:
        person = Person(app, folder)
        person.consent()
        person.save(1, "queen")
        researcher = Researcher(app, folder).sign_in()
        for format, ending in {
            "csv": "-raw-csv.zip",
            "psiturk": "-raw-psiturk.zip",
            "psychds": "-anonymised-psychds.zip",
        }.items():
            assert researcher.post("download", format=format).headers["Content-Disposition"].endswith(ending)


def test_watchers_share_one_reading_and_never_wait_for_the_next(folder, monkeypatch):
    reads, started, go_on = [], threading.Event(), threading.Event()
    roster = StudySite.roster

    def slow_roster(site, database):
        reads.append(site)
        if len(reads) > 1:
            started.set()
            assert go_on.wait(20)
        return roster(site, database)

    monkeypatch.setattr(StudySite, "roster", slow_roster)
    monkeypatch.setattr(routes, "FRESH_SECONDS", 1000)
    with watched(folder) as app, ThreadPoolExecutor() as pool:
        first, second = (Researcher(app, folder).sign_in() for _ in range(2))
        assert first.signed_in
        assert second.signed_in
        assert len(reads) == 1
        Person(app, folder).take_part(pasted=True)
        monotonic = time.monotonic
        monkeypatch.setattr(time, "monotonic", lambda: monotonic() + 1001)
        slow = pool.submit(first.client.get, "/dashboard/")
        assert started.wait(20)
        assert "p0001" not in second.client.get("/dashboard/").text
        go_on.set()
        assert "p0001" in slow.result().text
        assert len(reads) == 2


def test_it_borrows_nothing_from_the_application_that_it_joins(folder, tmp_path):
    for name in ("templates/login.html", "templates/base.html", "static/dashboard.css"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text("the task's own")
    app, site = Flask("task", root_path=tmp_path), open_site(folder)
    app.add_url_rule("/<path:page>", "page", lambda page: "the task's own")
    site.title = "<script>{{ 7 * 7 }}"
    with site.open_store(create=True) as database:
        guard(app, database, 10**7, "default-src * 'unsafe-inline'")
        mount(app, site, database)
        researcher = Researcher(app, folder)
        pages = [researcher.client.get("/dashboard/login"), researcher.sign_in().client.get("/dashboard/")]
        assert all("&lt;script&gt;{{ 7 * 7 }}" in page.text for page in pages)
        for reply in [*pages, researcher.client.get("/dashboard/static/dashboard.css", buffered=True)]:
            assert reply.status_code == 200
            assert "the task's own" not in reply.text
            assert reply.headers["Content-Security-Policy"].startswith("default-src 'none'")
        assert "unsafe-inline" in researcher.client.get("/exp").headers["Content-Security-Policy"]


def test_it_watches_a_psiturk_task(tmp_path, yoked):
    (tmp_path / "config.txt").write_text("[Task Parameters]\nnum_conds = 2\nnum_counters = 1\n")
    (tmp_path / "templates").mkdir()
    (tmp_path / "templates" / "exp.html").write_text("The task")
    link = "/exp?mode=live&hitId=H&assignmentId=A{0}&workerId=W{0}"
    with watched(tmp_path) as app:
        assert "All 0 0 0 0 0" in " ".join(yoked("status", tmp_path).stdout.split())
        worker = app.test_client()
        assert [worker.get(link.format(1)).text for _ in range(2)] == ["The task"] * 2
        researcher = Researcher(app, tmp_path).sign_in()
        assert "at any point of a psiTurk task" in researcher.client.get("/dashboard/").text
        assert "trialdata.csv" in unzipped(researcher.post("download"))
        researcher.post("pause")
        assert app.test_client().get(link.format(2)).text != "The task"
    assert "All 0 1 0 0 0" in " ".join(yoked("status", tmp_path).stdout.split())
