"""What a link opens: previews, a record on another device, and what a script can do with the public one."""

import time

import pandas as pd
import pytest

from analysis.people import prepare
from analysis.settings import AnalysisSettings
from experiment.sites import open_site
from experiment.store import people
from stimuli.folder import ID_FILE
from stimuli.study import Study
from tests.editing import append, replace
from tests.serving import Person, application, preview, served, stored
from yoked import compare

pytestmark = pytest.mark.slow


@pytest.fixture
def prolific(folder):
    append(folder / "study.toml", '[recruiter]\nname = "prolific"')
    replace(folder / "study.toml", "[experiment]", '[experiment]\nurl = "https://study.example.org/"')


@pytest.mark.parametrize(
    "query",
    [{"preview": "1"}, {"preview": "", "key": "0" * 16}, {"assignmentId": "ASSIGNMENT_ID_NOT_AVAILABLE"}],
)
def test_a_new_studys_previews_need_the_key(app, folder, query):
    person = Person(app, folder, **query)
    assert person.arrive() == person.consent() == {"state": "bad_link"}
    assert preview(folder)["key"] not in person.client.get("/").text
    assert Person(app, folder, **query | {"key": preview(folder)["key"]}).consent()["state"] == "active"


def test_a_study_without_the_setting_keeps_its_open_previews(folder):
    replace(folder / "study.toml", "private_previews = true", "")
    with application(folder) as app:
        assert Person(app, folder, preview="2").consent()["state"] == "active"


def test_check_takes_the_key_from_the_link_if_the_folder_gives_none(folder, yoked, tmp_path):
    yoked("new", laptop := tmp_path / "laptop")
    (laptop / ID_FILE).unlink()
    with served(folder) as url:
        assert "give the preview link" in yoked("check", laptop, "--url", url, status=2).stderr
        assert (
            " works" in yoked("check", laptop, "--url", f"{url}/?preview&key={preview(folder)['key']}").stdout
        )


def test_a_resume_link_opens_the_record_and_the_id_alone_does_not(
    prolific, app, folder, yoked, each_database
):
    first, second = Person(app, folder, PROLIFIC_PID="ann"), Person(app, folder, PROLIFIC_PID="ann")
    trials = first.consent()["trials"]
    first.save(1)
    assert second.arrive() == second.consent() == {"state": "taken"}
    address, _, second.token = yoked("resume-link", folder, "ann").stdout.strip().partition("#resume=")
    second.query, second.trials = {}, trials
    assert address == "https://study.example.org/"
    assert (second.arrive()["trials"], second.arrive()["saved"]) == (trials, [1])
    first.save(2), second.answer_all()
    assert second.finish() == first.arrive() and first.arrive()["code"]
    assert stored(folder).participants["answered"].tolist() == [50]

    yoked("resume-link", folder, "p0001", "--url", "http://localhost:8000")
    second.save(1, status=403)
    assert "no participant" in yoked("resume-link", folder, "bob", status=2).stderr


def test_a_resume_link_needs_an_address_and_someone_who_agreed(app, folder, yoked):
    Person(app, folder).consent(agreed=False)
    assert "give --url" in yoked("resume-link", folder, "p0001", status=2).stderr
    assert (
        "should look like" in yoked("resume-link", folder, "p0001", "--url", "example.org", status=2).stderr
    )
    assert (
        "declined" in yoked("resume-link", folder, "p0001", "--url", "https://example.org", status=2).stderr
    )


def test_a_finisher_who_withdraws_keeps_the_code_and_the_way_back(prolific, app, folder):
    person = Person(app, folder, PROLIFIC_PID="ann")
    ending = person.take_part() | {"state": "withdrawn"}
    assert person.post("withdraw", {}) == person.arrive() == ending
    assert ending["return_url"].endswith(ending["code"])


def test_the_servers_clock_flags_a_script_and_not_a_person(folder, yoked, each_database, monkeypatch):
    replace(folder / "study.toml", "max_unanswered = 0", 'flags = ["rushed"]')
    with application(folder) as app:
        Person(app, folder).take_part()
        person = Person(app, folder)
        person.consent()
        with monkeypatch.context() as patch:
            later = time.time() + 50 * 2
            patch.setattr(time, "time", lambda: later)
            person.answer_all(), person.finish()
    yoked("simulate", folder, "--participants", 1, "--careless", 0)
    found = stored(folder).participants
    assert found[["status", "flags"]].to_numpy().tolist() == [["excluded", "rushed"], *[["usable", ""]] * 2]


def test_unknown_ids_lose_their_places_and_are_left_out_of_the_analysis(folder, each_database):
    replace(folder / "study.toml", "per_list = 10", "per_list = 1")
    with application(folder) as app:
        crowd = [Person(app, folder) for _ in range(5)]
        crowd[0].take_part(), crowd[1].take_part(), *(person.consent() for person in crowd[2:])
        assert Person(app, folder).arrive()["state"] == "full"
        with open_site(folder).open_store() as database, database.exclusive() as connection:
            people.disown(connection, [1, 3], time.time())
        assert [Person(app, folder).consent()["state"] for _ in range(3)] == ["active", "active", "full"]
        crowd[2].answer_all(), crowd[2].finish()
    found = stored(folder)
    assert found.participants["status"].tolist()[:3] == ["excluded", "usable", "excluded"]
    analysed = prepare(found.responses, Study(folder), AnalysisSettings()).participants
    assert analysed["reason"].tolist() == [why := "the recruiter does not know their id", "", why]


def test_a_reloaded_trial_is_flagged_and_left_out_of_the_times(app, folder):
    for _ in range(2):
        person = Person(app, folder)
        person.consent(), person.save(20, rt_ms=5, reloaded=True), person.answer_all(), person.finish()
    person = Person(app, folder)
    person.consent(), person.answer_all(reloaded=True), person.finish()
    found = stored(folder)
    assert found.responses.groupby("participant")["reloaded"].sum().tolist() == [1, 1, 50]
    assert all("reloaded" in flags and "too_fast" not in flags for flags in found.participants["flags"])
    assert "36 cut by a reload" in compare(folder, vectors="none").report.read_text(encoding="utf-8")


def test_an_items_own_column_called_rushed_is_neither_refused_nor_a_flag(folder, yoked):
    items = pd.read_csv(folder / "items.csv").assign(rushed="true")
    items.to_csv(folder / "items.csv", index=False)
    yoked("lists", folder)
    yoked("simulate", folder, "--participants", 1, "--careless", 0)
    found = stored(folder)
    assert "true" in set(found.responses["rushed"]) and found.participants["flags"].tolist() == [""]
