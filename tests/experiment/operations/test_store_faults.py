"""An acknowledged answer is in the database that `export` reads, and /health says whether a save would be."""

import os
import resource
import shutil
import signal
import socket
import sqlite3
import subprocess
import sys
import time
from contextlib import closing

import pandas as pd
import pytest
import sqlalchemy as sa
import urllib3

from experiment.sites import open_site
from experiment.store import database as store
from stimuli.support.files import scratch_folder
from tests.editing import append, replace
from tests.serving import Person, ServerProcess, application, stored

pytestmark = pytest.mark.slow

SECRET = "zqxjkv-a-name-nobody-else-types"


def health(app):
    return app.test_client().get("/health").status_code


def on_disk(folder):
    """Read by another process, since closing a file here would drop this one's locks on it."""
    return subprocess.run(["grep", "-rlF", SECRET, folder], capture_output=True, text=True).stdout.split()


def restore_over(folder, yoked):
    yoked("backup", folder, "--out", folder / "saved.sqlite")
    (folder / "data").rename(folder / "data-old")
    yoked("restore", folder / "saved.sqlite", folder)


@pytest.mark.parametrize(
    "mishap",
    [
        lambda folder, _: shutil.rmtree(folder / "data"),
        lambda folder, _: (folder / "data").rename(folder / "elsewhere"),
        lambda folder, _: (folder / "data" / "study.sqlite").unlink(),
        lambda folder, _: (folder / "data" / "study.sqlite-wal").unlink(),
        restore_over,
    ],
    ids=["deleted", "moved", "file", "log", "restored"],
)
def test_nothing_is_acknowledged_into_a_database_that_is_gone(app, folder, yoked, mishap):
    finisher, person = Person(app, folder), Person(app, folder)
    finisher.consent(), finisher.answer_all(), person.consent()
    assert health(app) == 200
    mishap(folder, yoked)
    assert health(app) == 503
    person.save(1, status=503)
    finisher.post("finish", {}, status=503)
    person.post("withdraw", {}, status=503)
    newcomer = Person(app, folder)
    newcomer.post("consent", {"agreed": True, "version": newcomer.version}, status=503)


def test_it_recovers_when_the_data_folder_is_put_back(app, folder):
    person = Person(app, folder)
    person.consent(), person.save(1)
    (folder / "data").rename(folder / "elsewhere")
    person.save(2, status=503)
    (folder / "elsewhere").rename(folder / "data")
    person.save(2)
    assert (health(app), stored(folder).responses["position"].tolist()) == (200, [1, 2])


def test_stopping_the_server_rescues_what_a_deleted_log_held(folder):
    with application(folder) as app:
        Person(app, folder).take_part()
        (folder / "data" / "study.sqlite-wal").unlink()
    assert len(stored(folder).responses) == 50


def test_the_old_server_leaves_a_restored_database_whole(folder, yoked):
    with application(folder) as old:
        Person(old, folder).take_part()
        restore_over(folder, yoked)
        new = open_site(folder).open_store()
        Person(open_site(folder).create_app(new), folder).take_part()
    with new:
        assert stored(folder).participants["status"].tolist() == ["usable", "usable"]


@pytest.mark.parametrize("each_database", ["postgresql"], indirect=True)
@pytest.mark.parametrize(
    "mishap", ["DROP SCHEMA public CASCADE", "ALTER DATABASE {} SET default_transaction_read_only = on"]
)
def test_a_database_that_is_emptied_or_read_only(folder, each_database, mishap):
    with (site := open_site(folder)).open_store() as database:
        person = Person(app := site.create_app(database), folder)
        person.consent()
        with database.write() as connection:
            connection.execute(sa.text(mishap.format(database.url.database)))
        database.close()
        person.save(1, status=503)
        assert health(app) == 503


def test_health_follows_a_full_disk(folder):
    def status(url):
        return urllib3.request("GET", f"{url}/health", retries=False).status

    with ServerProcess(folder) as server:
        assert status(server.url) == 200
        room = (folder / "data" / "study.sqlite-wal").stat().st_size
        resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE, (room, resource.RLIM_INFINITY))
        time.sleep(store.PROBE_SECONDS)
        assert status(server.url) == 503
        resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE, (resource.RLIM_INFINITY,) * 2)
        assert status(server.url) == 200


@pytest.mark.parametrize("command", [("forget", "p0001", "--yes"), ("status", "--pause"), ("backup",)])
def test_a_command_on_a_full_disk_says_so_in_a_line(app, folder, command):
    Person(app, folder).take_part()
    done = subprocess.run(
        [sys.executable, "-m", "yoked", command[0], folder, *command[1:]],
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (0, 0)),
        capture_output=True,
        text=True,
    )
    assert (done.returncode, done.stderr.count("\n"), done.stdout) == (2, 1, ""), done.stderr
    assert stored(folder).participants["status"].tolist() == ["usable"]


def test_asking_for_health_leaves_nothing_behind(app, folder, each_database):
    assert health(app) == 200
    with open_site(folder).open_store() as database, database.read() as connection:
        assert connection.scalar(sa.text("SELECT count(*) FROM consent_forms")) == 1


def test_an_answer_to_a_renamed_question_is_kept_under_its_old_name(folder, each_database):
    append(folder / "study.toml", '[[questions]]\nname = "age"\ntext = "Age?"')
    with application(folder) as app:
        person = Person(app, folder)
        person.consent(), person.answer_all()
    replace(folder / "study.toml", '"age"', '"years"')
    with application(folder) as app:
        person.client = app.test_client()
        person.post("save", {"answers": {"age": "31"}})
        person.finish()
        person.post("save", {"answers": {"age": "99", "years": "32"}})  # From a second tab.
        person.post("save", {"answers": {f"q{at}": "" for at in range(100)}}, status=400)
        person.post("save", {"answers": {"=A1": ""}}, status=400)
    assert stored(folder).responses.filter(like="participant_").iloc[0].to_dict() == {
        "participant_age": "31",
        "participant_years": "32",
    }


def test_forget_says_when_a_reader_keeps_the_text_on_disk(app, folder, yoked):
    person = Person(app, folder)
    person.consent(), person.save(1, SECRET)
    with closing(sqlite3.connect(folder / "data" / "study.sqlite")) as reader:
        reader.execute("BEGIN"), reader.execute("SELECT * FROM trials").fetchall()
        assert "still in" in yoked("forget", folder, "p0001", "--yes").stderr
        assert on_disk(folder)
    assert "still in" not in yoked("forget", folder, "p0001", "--yes").stderr
    assert not on_disk(folder)


def test_a_withdrawal_leaves_the_disk_once_the_reader_has_gone(app, folder, monkeypatch):
    monkeypatch.setattr(store, "SCRUB_PAUSE_SECONDS", 0.05)
    person = Person(app, folder)
    person.consent(), person.save(1, SECRET)
    with closing(sqlite3.connect(folder / "data" / "study.sqlite")) as reader:
        reader.execute("BEGIN"), reader.execute("SELECT * FROM trials").fetchall()
        person.post("withdraw", {})
        assert on_disk(folder)
    deadline = time.monotonic() + 20
    while on_disk(folder):
        assert time.monotonic() < deadline
        time.sleep(0.05)


@pytest.mark.parametrize("each_database", ["postgresql"], indirect=True)
def test_forget_names_postgresqls_own_copies(app, folder, yoked, each_database):
    Person(app, folder).take_part()
    assert "write-ahead log" in yoked("forget", folder, "p0001", "--yes").stderr


def test_a_decided_answer_of_an_erased_person_is_pointed_out(app, folder, yoked):
    replace(folder / "study.toml", "max_unanswered = 0", "max_unanswered = -1")
    replace(folder / "study.toml", "max_catch_errors = 3", "max_catch_errors = -1")
    one, other = Person(app, folder), Person(app, folder)
    one.consent(), one.save(20, SECRET.upper()), other.take_part(right=False)
    yoked("compare", folder, "--vectors", "none")
    sheet = pd.read_csv(folder / "typed-answers.csv").assign(decision="reject")
    sheet.to_csv(folder / "typed-answers.csv", index=False)
    line = sheet["answer"].tolist().index(SECRET) + 2
    assert f"only p0001 typed, on line {line}." in yoked("forget", folder, "p0001", "--yes").stderr
    assert "keeps 1 row that you wrote in" in yoked("compare", folder, "--vectors", "none").output


STOPPED_WHILE_WRITING = """
import os, pathlib, sys
from yoked.cli import main
pathlib.Path.replace = lambda *_: os.kill(os.getpid(), int(sys.argv[1])) or __import__("time").sleep(60)
main(sys.argv[2:])
"""


@pytest.mark.parametrize("stop", [signal.SIGTERM, signal.SIGKILL])
@pytest.mark.parametrize("command", ["export", "backup"])
def test_a_stopped_command_leaves_no_hidden_answers(app, folder, yoked, command, stop):
    Person(app, folder).take_part()
    done = subprocess.run([sys.executable, "-c", STOPPED_WHILE_WRITING, str(int(stop)), command, folder])
    assert done.returncode
    assert bool(list(folder.rglob(".partial-*"))) == (stop == signal.SIGKILL)
    yoked(command, folder)
    assert not list(folder.rglob(".partial-*"))


def test_only_abandoned_scratch_folders_are_removed(tmp_path):
    for name in (".partial-0a1b2c3d", ".partial-x_9kq2zz", ".partial-notes"):
        (tmp_path / name).mkdir()
    with scratch_folder(tmp_path) as in_use, scratch_folder(tmp_path):
        assert in_use.is_dir()
    assert list(tmp_path.iterdir()) == [tmp_path / ".partial-notes"]


@pytest.mark.parametrize("slip", ['titel = "x"', 'title = "unclosed', "[wording]\nnext = 1"])
def test_backup_and_pause_need_only_the_database(folder, yoked, each_database, monkeypatch, slip):
    if address := os.environ.get("YOKED_DATABASE"):
        monkeypatch.delenv("YOKED_DATABASE")
        replace(folder / "study.toml", "[experiment]", f'[experiment]\ndatabase = "{address}"')
    append(folder / "study.toml", '# database = "postgresql:///former"')
    with application(folder) as app:
        Person(app, folder).take_part()
        append(folder / "study.toml", f"[design.x]\n{slip}")
        done = yoked("backup", folder)
        assert "trials 50" in done.stdout and "study.toml" in done.stderr
        assert yoked("status", folder, "--pause").stdout.startswith("Word analogies\nPaused")
        assert Person(app, folder).arrive()["state"] == "paused"
        yoked("status", folder, "--resume")
        assert Person(app, folder).arrive()["state"] == "new"
        yoked("status", folder, status=2)


def test_a_port_that_is_in_use_is_refused(folder, yoked, monkeypatch):
    monkeypatch.setattr("experiment.web.server.tune_process", lambda: None)
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert "Cannot listen" in yoked("serve", folder, "--port", taken.getsockname()[1], status=2).stderr


def test_every_route_has_the_same_security_headers(app, folder):
    person = Person(app, folder)
    person.consent()
    bearer = {"Authorization": f"Bearer {person.token}"}
    page = person.client.get("/").headers
    for reply in (person.client.post("/api/save", json={}, headers=bearer), person.client.post("/api/save")):
        for name in ("Content-Security-Policy", "Referrer-Policy", "X-Content-Type-Options", "Cache-Control"):
            assert reply.headers.getlist(name) == [page[name]]
