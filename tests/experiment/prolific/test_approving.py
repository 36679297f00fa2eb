"""Everybody who finished is paid, and everybody else is named."""

import time

import pytest

from experiment.prolific import ledger
from experiment.sites import open_site
from experiment.store import people

pytestmark = pytest.mark.slow


def test_exclusion_never_withholds_pay(launched, mock, yoked):
    lab = launched
    usable, excluded, surplus, withdrawn, forgotten = (lab.person(right=n != 1) for n in range(5))
    withdrawn.post("withdraw", {})
    yoked("forget", lab.folder, forgotten.id, "--yes")
    with open_site(lab.folder).open_store() as database, database.write() as connection:
        people.change(connection, people.known_as(connection, surplus.id)[0], status="surplus")
    second = mock.submit(lab.study["id"], usable.id)
    timed_out, unsubmitted, unfinished = lab.person("TIMED-OUT"), lab.person(None), lab.person(finish=False)

    assert "5 submissions at 1.50: 10.00 with fees" in lab.run("approve", answer="n\n", status=1).output
    assert mock.count("bulk-approve") == 0
    mock.fail("bulk-approve", ("", 429))
    output = lab.run("approve", "--yes").output
    assert "5 approved" in output
    approved = [row["participant_id"] for row in mock.submissions if row["status"] == "APPROVED"]
    assert approved == [person.id for person in (usable, excluded, surplus, withdrawn, forgotten)]
    assert f"{timed_out.id} (p0006) finished here, but is timed out" in output
    assert f"{unsubmitted.id} (p0007) finished here, but has no submission" in output
    assert f"{unfinished.id} awaits review with no finished record" in output
    assert f"{usable.id} awaits review with a second submission" in output
    assert "Nobody is waiting" in lab.run("approve", "--yes").output
    assert second["status"] == "AWAITING REVIEW"
    assert "5 approved, 2 awaiting review, 1 timed out" in lab.run("status").output


def test_a_slow_approval_is_not_asked_for_again_until_it_is_stale(launched, mock, monkeypatch, each_database):
    person = launched.person()
    mock.fail("bulk-approve", ({"error": {"detail": "No."}}, 400))
    launched.run("approve", "--yes", status=2)
    mock.approval_delay = 1000
    for _ in range(2):
        assert "yet to confirm 1 approval" in launched.run("approve", "--yes").output
    assert mock.approving == [person.submission["id"]]
    monkeypatch.setattr(ledger, "IN_FLIGHT_MINUTES", 0)
    time.sleep(0.02)
    launched.run("approve", "--yes")
    assert len(mock.approving) == 2


def test_a_missing_status_is_not_taken_for_unpaid(launched, mock):
    doubtful, other = launched.person(), launched.person()
    mock.submit(launched.study["id"], doubtful.id, None)
    output = launched.run("approve", "--yes").output
    assert f"{doubtful.id} (p0001) finished here, but Prolific left out" in output
    assert (doubtful.submission["status"], other.submission["status"]) == ("AWAITING REVIEW", "APPROVED")


def test_without_a_token_the_finishers_are_listed(lab, mock, monkeypatch):
    monkeypatch.delenv("PROLIFIC_TOKEN")
    finishers = [lab.person(None, right=right).id for right in (True, False)]
    lab.person(None, finish=False)
    result = lab.run("approve")
    assert result.stdout.split() == sorted(finishers)
    assert "3.00 before fees" in result.stderr
    assert "2 finished here" in lab.run("status").output
    assert mock.requests == []
