"""No bonus is paid twice, though the mock would do it."""

import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from experiment.prolific import bonuses, transport
from experiment.prolific.api import Api
from experiment.prolific.bonuses import read_bonuses
from experiment.prolific.context import ProlificContext, open_context
from experiment.prolific.review import Record
from stimuli.support.errors import UserError
from tests.editing import replace

pytestmark = pytest.mark.slow

HALF = ("bonus", "--amount", "0.50", "--yes")


def test_the_mock_pays_again_on_a_repeat(mock):
    api = Api(transport.Transport.from_environment())
    mock.submit("s", "abc")
    quote = api.quote_bonuses("s", {"abc": 150})
    api.pay_bonuses(quote)
    api.pay_bonuses(quote)
    assert mock.paid == {"abc": 300}


def test_a_flat_bonus_reaches_each_finisher_once(launched, mock, each_database):
    early = launched.person(right=False)
    launched.person(finish=False)
    asked = launched.run("bonus", "--amount", "0.50", answer="n\n", status=1)
    assert "1 bonus, 0.50 before fees: 0.67 with fees" in asked.output
    assert not mock.paid
    launched.run(*HALF)
    late = launched.person()
    launched.run(*HALF)
    assert "2 of them a different amount" in launched.run("bonus", "--amount", "1", "--yes").output
    assert mock.paid == {early.id: 50, late.id: 50}
    mock.move_money()
    launched.run(*HALF, "--name", "thanks")
    assert mock.paid == {early.id: 100, late.id: 100}


@pytest.mark.parametrize("fault", ["time-out", "crash", 429, 502])
def test_an_unknown_outcome_is_never_sent_again(launched, mock, monkeypatch, fault):
    person, pay, over = launched.person(), Api.pay_bonuses, threading.Event()

    def interrupted(api, quote):
        with monkeypatch.context() as patch:
            patch.setattr(transport, "TIMEOUT_SECONDS", 0.3 if fault == "time-out" else 60)
            pay(api, quote)
        raise KeyboardInterrupt

    if fault == "time-out":
        mock.fail("/pay/", lambda: str(over.wait(10)), after_acting=True)
    elif fault != "crash":
        mock.fail("/pay/", ("<html>", fault), after_acting=True)
    monkeypatch.setattr(Api, "pay_bonuses", interrupted)
    launched.run(*HALF, status=1 if fault == "crash" else 2)
    over.set()
    assert "unsettled" in launched.run(*HALF, status=2).output
    assert "may still go through" in launched.run("settle", "--unpaid", "--yes", status=2).output
    mock.move_money()
    assert "went through" in launched.run("status").output
    assert "No bonuses to pay" in launched.run(*HALF).output
    assert (mock.paid, mock.count("/pay/")) == ({person.id: 50}, 1)


def test_a_payment_that_never_happened_can_be_made(launched, mock, monkeypatch, each_database):
    person = launched.person()
    launched.run(*HALF, "--name", "earlier")
    mock.fail("/pay/", ({"error": {"detail": "Insufficient funds."}}, 400))
    assert "Insufficient funds. Nothing was paid" in launched.run(*HALF, status=2).output
    mock.fail("/pay/", ("", 503))
    launched.run(*HALF, status=2)
    mock.move_money()  # The earlier bonus, of the same amount, is no evidence for this one.
    assert f"{person.id},0.50" in launched.run("settle").output
    monkeypatch.setattr(bonuses, "IN_FLIGHT_MINUTES", 0)
    launched.run("settle", "--unpaid", "--yes")
    launched.run(*HALF)
    assert mock.paid == {person.id: 100}


@pytest.mark.parametrize("names", [("bonus", "bonus"), ("one", "two")])
def test_of_two_commands_at_once_only_one_pays(launched, mock, monkeypatch, each_database, names):
    person, both_asked = launched.person(), threading.Barrier(2)
    if len(set(names)) == 2:  # Either fits under the cap, but not both.
        replace(launched.settings, "max_spend = 100", "max_spend = 11")
    monkeypatch.setattr(ProlificContext, "confirm", lambda *_: both_asked.wait(20))

    def pay(name):
        with open_context(launched.folder) as context:
            bonuses.bonus(context, 50, name, "main", already_paid=False)

    with ThreadPoolExecutor(2) as pool:
        errors = [run.exception() for run in [pool.submit(pay, name) for name in names]]
    assert {type(error) for error in errors} == {UserError, type(None)}
    assert mock.paid == {person.id: 50}


def test_pasted_bonuses_are_recorded(launched, mock, monkeypatch, each_database):
    person = launched.person()
    with monkeypatch.context() as patch:
        patch.delenv("PROLIFIC_TOKEN")
        assert launched.run(*HALF).stdout == f"{person.id},0.50\n"
        launched.run(*HALF, status=2)
        launched.run("settle", "--unpaid", "--yes")
        assert launched.run(*HALF).stdout == f"{person.id},0.50\n"
        launched.run("settle", "--paid", "--yes")
        assert launched.run(*HALF).stdout == ""
    launched.run(*HALF)
    assert not mock.paid


def test_a_bonus_that_the_ledger_missed_is_counted_and_not_repeated(launched, mock):
    launched.person().submission["bonus_payments"].append(50)
    assert "set aside: 10.67" in launched.run("status").output
    assert "not on record here" in launched.run(*HALF, status=2).output
    launched.run(*HALF, "--already-paid")
    launched.run(*HALF)
    assert "set aside: 10.67" in launched.run("status").output
    assert not mock.paid


@pytest.mark.parametrize("absent", [True, False], ids=["absent", "null"])
def test_bonuses_that_prolific_does_not_report_are_unknown(launched, mock, absent):
    person = launched.person()
    person.submission["bonus_payments"].append(50)
    assert "set aside: 10.67" in launched.run("status").output
    person.submission["bonus_payments"] = None
    mock.not_in_details = {"bonus_payments"} if absent else set()
    assert f"does not say what bonuses it has paid to {person.id}" in launched.run(*HALF, status=2).output
    output = launched.run("status").output
    assert "may be higher" in output and "set aside: 10.67" in output
    assert not mock.paid


def test_many_bonuses_go_200_at_a_time_and_a_failure_repeats_none(launched, mock, tmp_path):
    mock.page_size, ids = 100, [f"id{number}" for number in range(401)]
    for person in ids:
        mock.submit(launched.study["id"], person)
    (tmp_path / "bonuses.csv").write_text("".join(f"{person},0.03\n" for person in ids))
    command = ("bonus", "--file", tmp_path / "bonuses.csv", "--yes")
    mock.fail("/pay/", ("", 202), after_acting=True)
    mock.fail("/pay/", ("", 502), after_acting=True)
    output = launched.run(*command, status=2).output
    assert "Paid 200 bonuses" in output and "200 bonuses may have been paid" in output
    mock.move_money()
    assert "Paid 1 bonus," in launched.run(*command).output
    assert (mock.paid, mock.count("/pay/")) == (dict.fromkeys(ids, 3), 3)


def test_a_file_is_paid_whole_or_not_at_all(launched, mock, tmp_path):
    first, second, path = launched.person(), launched.person(finish=False), tmp_path / "bonuses.csv"
    for amount, who, message in [("150", second.id, "not pence"), ("1", "abc", "is by abc")]:
        path.write_text(f"participant,bonus\np0001,{amount}\n{who},0.07\n")
        assert message in launched.run("bonus", "--file", path, "--yes", status=2).output
    path.write_text(f"participant,bonus\np0001,1.15\n{second.id},0.07\n")
    mock.bonus_unit = 10_000
    assert "Prolific asks 162.67" in launched.run("bonus", "--file", path, "--yes", status=2).output
    mock.bonus_unit = 100
    launched.run("bonus", "--file", path, "--yes")
    assert mock.paid == {first.id: 115, second.id: 7}


def _read(tmp_path, text):
    (tmp_path / "bonuses.csv").write_text(text, encoding="utf-8")
    records = [Record("p0001", "abc", "main", True), Record("p0002", "ghi", "pilot", True)]
    return read_bonuses(tmp_path / "bonuses.csv", records, "main")


@pytest.mark.parametrize(
    "text",
    [
        "abc,1.50\ndef,2\n",
        "\ufeffBonuses\n\nParticipant;Bonus\nP0001;1,50\n DEF ;2\np0009;0\n",
        "Prolific ID\tscore\tAmount\nabc\t9\t£1.50\ndef\t7\t2.00\nxyz\t1\t\n",
    ],
)
def test_files_as_people_save_them(tmp_path, text):
    assert _read(tmp_path, text) == {"abc": 150, "def": 200}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("p0001,1\nabc,1\n", "line 2: the same person as on line 1"),
        ("p0002,1\n", "nobody from Prolific in wave 'main'"),
        ("participant,bonus\nabc,-1\n", "line 2: '-1' is not a sum"),
        ("participant,bonus\n,1\n", "neither a label"),
        ("who,what\nabc,1\n", "needs a column"),
        ("", "empty"),
    ],
)
def test_mistakes_in_a_file(tmp_path, text, message):
    with pytest.raises(UserError, match=message):
        _read(tmp_path, text)
