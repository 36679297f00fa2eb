"""create, publish and top-up."""

import shutil

import pytest

from tests.editing import append, replace
from tests.experiment.prolific.mock import new_id
from tests.serving import Person, application

pytestmark = pytest.mark.slow

FILTERS = '[prolific.filters]\nage = {min = 18, max = 40}\nfluent-languages = ["english"]'


def test_the_draft_matches_what_the_server_does(lab):
    append(lab.settings, FILTERS)
    lab.run("create")
    study = lab.study
    assert (study["reward"], study["total_available_places"], study["maximum_allowed_time"]) == (150, 5, 45)
    assert study["external_study_url"].startswith(lab.url + "/?PROLIFIC_PID={{%PROLIFIC_PID%}}&")
    assert study["device_compatibility"] == ["desktop"]
    assert study["filters"] == [
        {"filter_id": "age", "selected_range": {"lower": 18, "upper": 40}},
        {"filter_id": "fluent-languages", "selected_values": ["19"]},
    ]
    first, *others, late = (Person(lab.app, lab.folder, PROLIFIC_PID=new_id()) for _ in range(6))
    endings = [first.consent(agreed=False), first.take_part()]
    for person in others:
        person.consent()
    endings.append(late.arrive())
    actions = {code["code"]: code["actions"][0]["action"] for code in study["completion_codes"]}
    assert len(actions) == 3
    assert [actions.pop(ending["return_url"].split("?cc=")[1]) for ending in endings] == [
        "REQUEST_RETURN",
        "MANUALLY_REVIEW",
        "REQUEST_RETURN",
    ]


def test_mistakes_are_named_and_make_no_draft(lab, mock):
    append(lab.settings, FILTERS)
    for old, new, message in [
        ("reward = 1.50", "reward = 150", "not pence or cents"),
        ("reward = 1.50", "reward = 1.505", "two decimals"),
        ("reward = 1.50", "rewards = 1.50", "Did you mean 'reward'"),
        ("reward = 1.50", "# no reward", "[prolific] reward"),
        ("timeout_minutes = 45", "timeout_minutes = 28", "at least 29"),
        ('name = "prolific"', 'name = "link"', "[recruiter] name"),
        ("english", "englsh", "Did you mean 'english'"),
        ("fluent-languages", "fluent_language", "Did you mean 'fluent-languages'"),
        ("{min = 18, max = 40}", '["18"]', "takes a range"),
        ("min = 18", "min = 50", "a range such as"),
    ]:
        replace(lab.settings, old, new)
        assert message in lab.run("create", status=2).output
        replace(lab.settings, new, old)
    assert mock.studies == {}


def test_a_draft_is_updated_or_replaced_and_never_published_stale(lab, mock):
    lab.run("create")
    replace(lab.settings, "reward = 1.50", "reward = 3")
    append(lab.settings, FILTERS)
    assert "reward, filter age" in lab.run("publish", "--yes", status=2).output
    lab.run("create")
    assert [study["reward"] for study in mock.studies.values()] == [300]
    mock.studies.clear()
    lab.launch()
    assert lab.study["status"] == "ACTIVE"
    assert "already published" in lab.run("create", status=2).output


@pytest.mark.parametrize(
    ("limit", "warning"),
    [(56.0, "is 56 minutes, not 45, so someone slow"), (30, "is 30 minutes"), (None, "does not say")],
)
def test_a_time_limit_that_prolific_sets_is_shown_and_stops_nothing(lab, mock, limit, warning):
    replace(lab.settings, "minutes = 10", 'minutes = 10\ndevices = ["desktop", "tablet", "mobile"]')
    mock.overrides = {"maximum_allowed_time": limit, "reward": 150.0, "device_compatibility": []}
    assert f"at most {limit or 45:g}\n" in lab.run("create").output
    assert warning in lab.run("publish", "--yes").output
    assert lab.study["status"] == "ACTIVE"


def test_publishing_shows_the_sum_asks_and_happens_once(lab, mock, each_database):
    lab.run("create")
    assert "5 places at 1.50: 10.00 with fees" in lab.run("publish", answer="n\n", status=1).output
    replace(lab.settings, "max_spend = 100", "max_spend = 9.99")
    assert "max_spend" in lab.run("publish", "--yes", status=2).output
    assert mock.count("transition") == 0
    replace(lab.settings, "9.99", "10")
    mock.fail("transition", ({"error": {"detail": "Insufficient funds."}}, 400))
    assert "Insufficient funds" in lab.run("publish", "--yes", status=2).output
    assert "set aside: 0.00" in lab.run("status").output
    mock.fail("transition", ("Gateway time-out", 504), after_acting=True)
    assert "Published" in lab.run("publish", answer="y\n").output
    assert "already published" in lab.run("publish").output
    assert "set aside: 10.00" in lab.run("status").output


def test_a_server_with_another_database_is_not_published(lab, tmp_path):
    lab.folder = shutil.copytree(lab.folder, tmp_path / "laptop", ignore=shutil.ignore_patterns("data"))
    with application(lab.folder):
        lab.run("create")
    assert "another database" in lab.run("publish", "--yes", status=2).output
    assert lab.study["status"] == "UNPUBLISHED"


def test_a_later_wave_blocks_earlier_people_and_shares_the_cap(launched):
    person, pilot = launched.person(finish=False, status="RETURNED"), launched.study
    replace(launched.settings, "[experiment]", '[experiment]\nwave = "second"')
    replace(launched.settings, "max_spend = 100", "max_spend = 19")
    launched.run("create")
    assert launched.study["filters"] == [
        {"filter_id": "previous_studies_blocklist", "selected_values": [pilot["id"]]},
        {"filter_id": "custom_blocklist", "selected_values": [person.id]},
    ]
    assert "20.00" in launched.run("publish", "--yes", status=2).output


def test_top_up_replaces_the_paid_but_unusable_once_and_within_the_cap(launched, mock, each_database):
    lab = launched
    lab.person()
    lab.person(right=False)
    lab.person("APPROVED").post("withdraw", {})
    lab.person("ACTIVE", right=False)
    lab.person("TIMED-OUT", right=False)  # Prolific refills this place itself.
    lab.person(finish=False)  # This one may yet be returned.
    assert "3 more places: 6.00 with fees" in lab.run("top-up", answer="n\n", status=1).output
    lab.run("bonus", "--amount", "0.30", "--yes")
    replace(lab.settings, "max_spend = 100", "max_spend = 17.99")
    mock.fail("PATCH", ("", 500), after_acting=True)
    assert "leaves room for 2" in lab.run("top-up", "--yes").output
    assert "18.00, over" in lab.run("top-up", "--yes", status=2).output
    assert lab.study["total_available_places"] == 7
    replace(lab.settings, "17.99", "50")
    lab.study["status"] = "COMPLETED"
    assert "not recruiting" in lab.run("top-up", "--yes").output
    assert "No places to add" in lab.run("top-up", "--yes").output
    assert lab.study["total_available_places"] == 8
    replace(lab.settings, "max_spend = 50", "")
    assert "max_spend" in lab.run("top-up", "--yes", status=2).output


@pytest.mark.parametrize("command", ["publish", "top-up"])
def test_what_needs_a_study_or_a_token_says_so(lab, monkeypatch, command):
    assert "yoked prolific create" in lab.run(command, status=2).output
    monkeypatch.delenv("PROLIFIC_TOKEN")
    assert "PROLIFIC_TOKEN" in lab.run(command, status=2).output


def test_a_study_made_by_hand_can_be_adopted(lab, mock, monkeypatch):
    with monkeypatch.context() as patch:
        patch.delenv("PROLIFIC_TOKEN")
        printed = lab.run("create").output
    assert mock.requests == []
    assert lab.person(status=None).finish()["code"] in printed
    assert "1.50 (9.00 an hour)" in printed
    mock.studies["abc"] = {"id": "abc", "status": "ACTIVE", "reward": 300, "total_available_places": 2}
    assert "no study on record" in lab.run("approve").output
    lab.run("create", "--adopt", "abc")
    assert "set aside: 8.00" in lab.run("status").output
