"""psiTurk's routes, without psiTurk's faults."""

import json
import logging
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import pytest

from experiment.psiturk import record
from experiment.sites import open_site
from experiment.store import schema
from experiment.store.schema import assignments
from tests.experiment.psiturk.workers import Worker, configure, error_number, exported, trials
from tests.serving import application

PHONE = "Mozilla/5.0 (iPhone; CPU iPhone OS 17_0 like Mac OS X) Mobile/15E148 Safari/604.1"


def change(task, table, **values):
    with open_site(task).open_store() as database, database.write() as connection:
        connection.execute(table.update().values(**values))


def test_no_put_removes_or_changes_what_is_stored(task, each_database):
    with application(task) as app:
        worker = Worker(app).enter()
        assert set(worker.record()) == {
            "condition",
            "counterbalance",
            "assignmentId",
            "workerId",
            "hitId",
            "bonus",
        }
        for count, age in ((1, "30"), (20, "31"), (41, "30"), (41, "32")):
            worker.put(data=trials(count), questiondata={"age": age}, mine=[count])
            assert worker.record()["questiondata"] == {"age": age}
        before = worker.record()
        assert (before["data"], before["currenttrial"], before["mine"]) == (trials(41), 41, [41])

        worker.put(data=trials(1), questiondata={"age": "30"}, mine=[1])
        worker.put(data=trials(41, hit=False), workerId="other")
        worker.put(data=[])
        worker.put()
        deep = b'{"x":' + b"[" * 70 + b"]" * 70 + b"}"
        bodies = [
            b"[]",
            b"",
            b"\xff",
            b'{"data":[1]}',
            b'{"x":NaN}',
            b'{"questiondata":[]}',
            deep,
            b"[" * 10**5,
        ]
        for body in bodies:
            assert worker.client.put(f"/sync/{worker.id}", data=body).status_code == 400
        assert (
            worker.client.put(f"/sync/{worker.id}", data=b" " * (record.MAX_BODY_BYTES + 1)).status_code
            == 413
        )
        assert worker.record() == before

        worker.put(data=trials(20) + trials(3, start=20, tab=1), questiondata={"age": "31"})
        assert worker.record()["questiondata"] == {"age": "32"}
        assert worker.record()["data"] == trials(41) + trials(3, start=20, tab=1)


def test_a_record_and_its_rate_have_limits(task, monkeypatch):
    monkeypatch.setattr(record, "MAX_ENTRIES", 50)
    monkeypatch.setattr("experiment.psiturk.assignments.MAX_RECORD_BYTES", 3000)
    with application(task) as app:
        worker = Worker(app).enter()
        for _ in range(5):
            worker.put(data=trials(5))
        worker.put(413, data=trials(20))
        worker.put(413, data=trials(1) * 51)
        assert worker.record()["data"] == trials(5)
        assert any(worker.client.get("/worker_complete").status_code == 429 for _ in range(2000))
        Worker(app, "other").enter().put(data=trials(1))


def test_a_record_belongs_to_the_browser_that_opened_the_task(task, each_database):
    with application(task) as app:
        owner, stranger = Worker(app).enter(), Worker(app)
        owner.put(data=trials(3))
        assert error_number(stranger.visit("exp")) == 1008
        assert stranger.client.get(f"/sync/{owner.id}").status_code == 403
        assert stranger.client.get("/sync/%00").status_code == 403
        stranger.put(403, data=trials(9))
        assert error_number(stranger.post("quitter")) == 1011
        assert error_number(stranger.visit("complete")) == 1017
        for route in ("worker_submitted", "worker_complete"):
            assert stranger.visit(route).json == {"status": "database error"}
        assert stranger.visit("compute_bonus").status_code == 404
        assert [(row["status"], row["bonus"]) for row in exported(task)["participants"]] == [("1", "0.0")]

        assert owner.visit("compute_bonus").json == {"bonusComputed": "success"}
        owner.visit("complete")
        assert "externalSubmit" in stranger.visit("ad").text
        assert stranger.visit("worker_submitted").json == {"status": "success"}
        assert [(row["status"], row["bonus"]) for row in exported(task)["participants"]] == [("4", "0.06")]


def test_statuses_move_on_and_a_completion_stands(task):
    with application(task) as app:
        worker = Worker(app)

        def status():
            return worker.visit("check_worker_status").json["status"]

        assert status() == 0
        for step, expected in [
            (worker.enter, 1),
            (lambda: worker.post("inexp"), 2),
            (lambda: worker.post("quitter"), 6),
            (worker.enter, 2),
            (lambda: worker.visit("complete"), 3),
            (lambda: worker.post("quitter"), 3),
            (lambda: worker.post("inexp"), 3),
        ]:
            step()
            assert status() == expected
        assert error_number(worker.visit("exp")) == 1008
        for route in ("ad", "consent", "exp"):
            assert error_number(worker.visit(route, assignmentId="A2")) == 1010
    configure(task, allow_repeats="true")
    with application(task) as app:
        assert Worker(app, assignment="A2").enter().cell == (0, 0)


def test_cells_fill_evenly_across_servers_and_dropouts_are_replaced(task, each_database):
    configure(task, num_conds=3, num_counters=2)
    with application(task) as first, application(task) as second:
        with ThreadPoolExecutor(8) as pool:
            workers = list(pool.map(lambda n: Worker((first, second)[n % 2], f"W{n}").enter(), range(36)))
        assert list(Counter(worker.cell for worker in workers).values()) == [6] * 6
        for worker in workers:
            if worker.cell == (2, 1):
                worker.post("quitter")
            elif worker.cell != (1, 0):
                worker.visit("complete")
        assert {Worker(first, f"X{n}").enter().cell for n in range(6)} == {(2, 1)}
        change(task, assignments, expires_at=0)
        assert Counter(Worker(first, f"Y{n}").enter().cell for n in range(12)) == {(2, 1): 6, (1, 0): 6}
    site = open_site(task)
    with site.open_store() as database:
        roster = site.roster(database)
    assert roster.people["status"].value_counts().to_dict() == {"usable": 24, "dropped": 18, "active": 12}
    assert set(roster.people["list"]) == set(roster.lists)
    assert set(roster.people["wave"]) == {roster.wave}


def test_a_pause_stops_newcomers_alone(task):
    with application(task) as app:
        worker = Worker(app).enter()
        change(task, schema.study, paused=True)
        for route in ("ad", "consent", "exp"):
            assert "paused" in Worker(app, "new").visit(route).text
        worker.enter().put(data=trials(1))
    assert len(exported(task)["participants"]) == 1


def test_links_are_checked_and_stay_text(task):
    with application(task) as app:
        worker = Worker(app)
        for route, number in (("ad", 1001), ("consent", 1002), ("exp", 1003)):
            for name in ("workerId", "hitId", "assignmentId"):
                reply = worker.visit(route, **{name: "');alert(1)//"}, errornum="7", request="x")
                assert error_number(reply) == number and "alert(1)" not in reply.text
            assert worker.visit(route, mode='"<').status_code == 400
        for target in ("https://example.org", "https://www.mturk.com.example.org", "http://www.mturk.com"):
            assert worker.visit("ad", turkSubmitTo=target).status_code == 400
        del worker.query["mode"]
        assert "&mode=sandbox" in worker.visit("pub", turkSubmitTo="https://workersandbox.mturk.com").text
        preview = {"assignmentId": "ASSIGNMENT_ID_NOT_AVAILABLE"}
        assert "Call for participants" in worker.visit("ad", workerId="", **preview).text
        assert error_number(worker.visit("exp", mode="live", **preview)) == 1003
        assert error_number(worker.client.get("/ad", headers={"User-Agent": PHONE})) == 1014
        for path in ("/config.txt", "/../config.txt", "/static/../custom.py", "/%2e%2e/data/study.sqlite"):
            assert worker.client.get(path).status_code == 404
    assert exported(task)["participants"] == []


def test_the_export_is_psiturks_but_safe(task, yoked, caplog, each_database):
    old = task / "participants.db"
    old.write_bytes(b"earlier data")
    caplog.set_level(logging.INFO)
    with application(task) as app:
        odd, worker = Worker(app, "odd").enter(), Worker(app).enter()
        odd.put(data=[{}], eventdata=[{}], questiondata={"\0": "\ud800"})
        worker.put(
            data=[{"current_trial": 0, "dateTime": 5, "trialdata": {"who": worker.id, "word": "é"}}],
            eventdata=[{"eventtype": "window_resize", "value": [8, 6], "timestamp": 9, "interval": 0}],
            questiondata={"sum": "=1+1", "ok": True, "none": None, "id": "I am WORKER0001", "n": -3},
        )
        worker.visit("complete")

    yoked("export", task, "--format", "psiturk", "--recruiter-ids")
    lines = {path.stem: path.read_bytes().decode().split("\r\n") for path in (task / "exports").iterdir()}
    assert lines["trialdata"][1] == rf'{worker.id},0,5,"{{""who"": ""{worker.id}"", ""word"": ""\u00e9""}}"'
    assert lines["eventdata"][1] == f'{worker.id},window_resize,0,"[8, 6]",9'
    answers = ["sum,'=1+1", "ok,True", "none,", "id,I am WORKER0001", "n,-3"]
    assert lines["questiondata"][1:-1] == [f"{worker.id},{answer}" for answer in answers]

    hidden = exported(task, recruiter_ids=False)
    pseudonym, *_, data = hidden["trialdata"][1]
    assert json.loads(data)["who"] == pseudonym and pseudonym.endswith(":p0002")
    assert hidden == exported(task, recruiter_ids=False)
    for private in ("WORKER0001", "ASSIGN0001"):
        assert private not in str(hidden) + caplog.text
    assert "p0002: completed" in caplog.text
    assert old.read_bytes() == b"earlier data"


@pytest.mark.parametrize("who", ["p0001", "WORKER0001", "WORKER0001:ASSIGN0001"])
def test_forget_keeps_only_what_payment_needs(task, yoked, who):
    with application(task) as app:
        worker, other = Worker(app).enter(), Worker(app, "other").enter()
        worker.put(data=trials(2, word="private"))
        other.put(data=trials(1))
        worker.visit("compute_bonus")
        yoked("forget", task, who, "--yes")
        worker.put(410, data=trials(3, word="private"))
    tables = exported(task)
    assert [row[0] for row in tables["trialdata"]] == [other.id]
    assert [tables["participants"][0][name] for name in ("uniqueid", "bonus")] == [worker.id, "0.04"]
    assert not any(b"private" in path.read_bytes() for path in (task / "data").iterdir())


def test_our_pages_stand_in_for_those_that_an_older_task_lacks(task):
    for name in ("default", "error", "complete", "closepopup", "thanks-mturksubmit"):
        (task / "templates" / f"{name}.html").unlink()
    with application(task) as app:
        worker = Worker(app, mode="sandbox").enter()
        assert "Begin at the ad" in worker.visit("").text
        assert "opener.location.reload()" in worker.visit("complete").text
        assert "You can close this window" in worker.visit("complete", mode="debug").text
        assert "https://workersandbox.mturk.com/mturk/externalSubmit" in worker.visit("ad").text
        assert "Error 1008" in worker.visit("exp").text
