"""config.txt, conditions.json and custom.py."""

import pytest

from experiment.sites import open_site
from stimuli.support.errors import UserError
from tests.experiment.psiturk.workers import Worker, configure, error_number, extend, trials
from tests.serving import application

MORE = """
from datetime import datetime
myauth = PsiTurkAuthorization(config)

def listing():
    joined = Participant.query.filter(Participant.beginhit > datetime(2020, 1, 1)).order_by(Participant.cond)
    return {"count": Participant.query.count(), "ids": [p.uniqueid for p in joined],
            "workers": sorted(w for w, in db_session.query(Participant.workerid))}

custom_code.add_url_rule("/open", "open", listing)
custom_code.add_url_rule("/closed", "closed", myauth.requires_auth(nocache(listing)))

def custom_get_condition(mode):
    earlier = Participant.query.filter(Participant.mode == mode).count()
    return 10 + earlier, config.getint("Task Parameters", "k")

def init_app(app):
    app.add_url_rule("/first", "f", lambda: getattr(Participant.query.get("W1:A"), "workerid", "hidden"))
    app.add_url_rule("/version", "v", lambda: config.get("Task Parameters", "experiment_code_version"))
"""


def test_custom_code_runs_and_sees_others_only_behind_a_login(task, each_database):
    configure(task, login_username="me", login_pw="100%secret", k=7)
    extend(task, MORE)
    with application(task) as app:
        first, second = Worker(app, "W1", "A").enter(), Worker(app, "W2", "A").enter()
        assert (first.cell, second.cell) == ((10, 7), (11, 7))
        assert "Booyah" in first.visit("my_custom_view").text
        assert first.visit("version").text == "0.0.1"
        assert error_number(first.client.get("/compute_bonus")) == 1013
        assert first.visit("open").json == {"count": 1, "ids": ["W1:A"], "workers": ["W1"]}
        assert second.visit("open").json == {"count": 1, "ids": ["W2:A"], "workers": ["W2"]}
        assert (first.visit("first").text, second.visit("first").text) == ("W1", "hidden")
        visitor = app.test_client()
        assert visitor.get("/open").json == {"count": 0, "ids": [], "workers": []}
        assert visitor.get("/closed", auth=("me", "wrong")).status_code == 401
        assert visitor.get("/closed", auth=("me", "100%secret")).json["ids"] == ["W1:A", "W2:A"]


@pytest.mark.parametrize(
    ("code", "message"),
    [
        (
            "def f():\n    from psiturk.amt_services import MTurkServices",
            "psiturk.amt_services.MTurkServices",
        ),
        (
            "from psiturk.models import Hit\nimport psiturk.tasks",
            r"psiturk.models.Hit \(line \d+\), psiturk.tasks",
        ),
        ("def f(user):\n    user.datastring = ''", "writing to datastring"),
        ("PsiTurkAuthorization(config)", "needs login_username and login_pw"),
        ("1 / 0", r"custom.py, line \d+: ZeroDivisionError"),
        ("print 'old'", "SyntaxError.*Python 2"),
        ("def f():\n        a = 1\n\tb = 2", r"line \d+.*Python 2.*Indent with spaces"),
        ("import urllib2", "Python 2"),
        ("x = = 1", r"SyntaxError.*line \d+\)\.$"),
    ],
)
def test_what_cannot_run_is_named_at_launch(task, code, message):
    extend(task, f"\n{code}\n")
    with pytest.raises(UserError, match=message), application(task):
        pass


def test_a_participant_gives_their_data_as_psiturks_csv(task):
    extend(
        task,
        """
@custom_code.route("/mine")
def mine():
    user = Participant.query.one()
    return [Participant.get_trial_data(user), user.get_event_data(), user.get_question_data()]
""",
    )
    with application(task) as app:
        worker = Worker(app, "W", "A").enter()
        assert worker.visit("mine").json == ["", "", ""]
        event = {"eventtype": "focus", "value": "on", "timestamp": 9, "interval": 2}
        worker.put(data=trials(1), eventdata=[event], questiondata={"sum": "=1+1"})
        assert worker.visit("mine").json == [
            'W:A,0,0,"{""phase"": ""TEST"", ""hit"": true}"\r\n',
            "W:A,focus,2,on,9\r\n",
            "W:A,sum,=1+1\r\n",
        ]


@pytest.mark.slow
def test_a_task_without_custom_code_can_be_finished(task):
    (task / "custom.py").unlink()
    assert "awards nothing" in open_site(task).launch_notes()[1]
    with application(task) as app:
        worker = Worker(app).enter()
        worker.put(data=trials(2))
        assert worker.visit("compute_bonus").json == {"bonusComputed": "none"}


def test_settings_come_from_the_file_the_environment_and_conditions(task, monkeypatch):
    text = "[Server Parameters]\ncutoff_time = 5\nport = 1\n[HIT Configuration]\nALLOW_REPEATS = True\n"
    (task / "config.txt").write_text(text, encoding="utf-16")
    (task / ".env").write_text("PSITURK_PORT=2\nexport PSITURK_NUM_COUNTERS='4' # four\n")
    monkeypatch.setenv("PSITURK_PORT", "3")
    settings = open_site(task).settings
    assert (settings.cutoff_time, settings.allow_repeats, settings.port, len(settings.cells)) == (
        5,
        True,
        3,
        4,
    )
    (task / "conditions.json").write_text('{"a": 1, "b": 2}')
    assert open_site(task).settings.cells == [(0, 0), (1, 0)]
    configure(task, cutoff_time="soon")
    with pytest.raises(UserError, match=r"config\.txt, cutoff_time"):
        open_site(task)
