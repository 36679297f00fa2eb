"""Whatever breaks in custom.py, people finish and the researcher is told."""

import pytest

from experiment.sites import open_site
from tests.editing import replace
from tests.experiment.psiturk.workers import Worker, error_number, exported, extend, flags, trials
from tests.serving import application

FAULTS = {
    "condition": "def custom_get_condition(mode): return 1 / 0",
    "no-condition": "def custom_get_condition(mode): pass",
    "complete": "custom_code.add_url_rule('/complete', 'done', lambda: 1 / 0)",
    "no-reply": "custom_code.add_url_rule('/complete', 'done', lambda: None)",
    "before": "custom_code.before_app_request(lambda: 1 / 0)",
    "after": "def init_app(app): app.after_request(lambda response: 1 / 0)",
    "context": "custom_code.app_context_processor(lambda: 1 / 0)",
}


@pytest.mark.parametrize("code", FAULTS.values(), ids=FAULTS)
def test_a_crash_stops_nobody(task, caplog, code):
    extend(task, f"\n{code}\n")
    with application(task) as app:
        worker = Worker(app).enter()
        worker.put(data=trials(2))
        assert worker.visit("complete").status_code == 200
        assert worker.record()["data"] == trials(2) and "route" not in worker.record()
    assert exported(task)["participants"][0]["status"] == "3"
    assert flags(task) == ["custom_failed"]
    assert "custom.py failed for p0001" in caplog.text


def test_python_2_in_the_bonus_is_named_at_launch_and_when_it_fails(task, caplog, yoked, each_database):
    replace(task / "custom.py", "'uniqueId' in request.args", "request.args.has_key('uniqueId')")
    assert any("has_key is Python 2" in note for note in open_site(task).launch_notes())
    with application(task) as app:
        worker, _ = Worker(app).enter(), Worker(app, "other").enter()
        for _ in range(2):
            assert worker.visit("compute_bonus").json == {"bonusComputed": "none"}
    assert 'custom.py", line' in caplog.text and "AttributeError" in caplog.text
    assert flags(task) == ["custom_failed", ""]
    assert "p0001" in yoked("status", task).output


def test_a_route_that_crashes_while_writing_holds_nobody_up(task, each_database):
    extend(
        task,
        """
@custom_code.route("/complete")
def complete():
    Participant.query.one().bonus = 1
    db_session.flush()
    1 / 0
""",
    )
    with application(task) as app:
        assert Worker(app).enter().visit("complete").status_code == 200
    assert exported(task)["participants"][0]["status"] == "3"


def test_a_refusal_is_no_fault_and_a_broken_guard_opens_nothing(task):
    extend(task, "\ndef custom_get_condition(mode): raise ExperimentError('already_did_exp_hit')\n")
    extend(task, "custom_code.before_app_request(lambda: 1 / 0)\n")
    with application(task) as app:
        assert error_number(Worker(app).visit("exp")) == 1010
        assert Worker(app).visit("my_custom_view").status_code == 500


def test_a_store_that_fails_inside_a_route_is_an_outage_and_no_fault(task):
    with application(task) as app:
        worker = Worker(app).enter()
        worker.put(data=trials(2))
        (task / "data").rename(task / "away")
        assert worker.visit("compute_bonus").status_code == 503
        worker.put(503, data=trials(3))
        (task / "away").rename(task / "data")
        assert worker.visit("compute_bonus").json == {"bonusComputed": "success"}
    assert flags(task) == [""]
