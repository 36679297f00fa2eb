"""Who holds a place, on both databases."""

import json
import secrets
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from experiment.rehearsal.client import Client
from experiment.sites import open_site
from experiment.store import schema
from tests.editing import append, replace, without_models
from tests.serving import Person, ServerProcess, application, preview, stored

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("each_database")]


@pytest.fixture
def one_place(folder, yoked):
    without_models(folder)
    replace(folder / "study.toml", "lists = 5", "lists = 1")
    replace(folder / "study.toml", "per_list = 10", "per_list = 1")
    yoked("lists", folder)
    return folder


@pytest.fixture
def come(one_place, each_database):
    with application(one_place) as app:
        yield lambda **query: Person(app, one_place, **query)


def time_out_everybody(folder):
    with open_site(folder).open_store() as database, database.write() as connection:
        connection.execute(schema.participants.update().values(expires_at=1))


def statuses(folder):
    return stored(folder).participants["status"].tolist()


def test_a_full_study_turns_newcomers_away_before_consent(come, folder):
    slow = come()
    assert slow.arrive()["state"] == "new"
    come().consent()
    assert come().arrive()["state"] == "full"
    assert slow.consent()["state"] == "full"
    assert statuses(folder) == ["active"]


@pytest.mark.parametrize("how", ["dropped", "withdrawn", "excluded"])
def test_a_place_comes_free(come, folder, how):
    first = come()
    first.consent()
    if how == "dropped":
        time_out_everybody(folder)
    elif how == "withdrawn":
        first.post("withdraw", {})
    else:
        first.answer_all(right=False)
        first.finish()
    come().take_part()
    assert statuses(folder) == [how, "usable"]
    assert come().arrive()["state"] == "full"


def test_a_late_finisher_counts_if_nobody_took_the_place(come, folder):
    late = come()
    late.consent()
    time_out_everybody(folder)
    late.answer_all()
    late.finish()
    assert statuses(folder) == ["usable"]


def test_a_late_finisher_whose_place_was_refilled_is_kept_paid_and_surplus(come, folder, yoked):
    late, next_one = come(), come()
    late.consent()
    time_out_everybody(folder)
    next_one.consent()
    late.answer_all()
    next_one.answer_all()
    assert late.finish()["code"] == next_one.finish()["code"] != ""
    assert statuses(folder) == ["surplus", "usable"]
    yoked("compare", folder)
    counts = json.loads((folder / "results" / "summary.json").read_text())["counts"]
    assert (counts["participants"], counts["included"], counts["responses"]) == (2, 1, 2 * 194)


def test_one_person_takes_part_once(come, folder):
    first = come(id="ann")
    first.take_part(right=False)
    assert first.consent()["state"] == "finished"
    assert come(ID=" ann").arrive() == come(id="ann").consent() == {"state": "taken"}
    assert len(statuses(folder)) == 1


def test_previews_and_simulated_people_take_no_real_place(come, folder, yoked):
    assert come(**preview(folder)).take_part()["code"] == "PREVIEW"
    yoked("simulate", folder)
    come().take_part()
    assert come(**preview(folder)).arrive()["state"] == "new"
    people = stored(folder).participants
    assert people[["simulated", "status"]].to_numpy().tolist() == [[True, "usable"], [False, "usable"]]


def test_simulated_people_must_know_the_secret(come, folder):
    person = come()
    person.post("consent", {"rehearsal": {"secret": "guess"}, "agreed": True, "version": person.version}, 403)
    assert statuses(folder) == []


def test_a_pilot_has_its_own_places_and_stays_out_of_the_analysis(one_place, folder, yoked):
    replace(folder / "study.toml", "per_list = 1", 'wave = "pilot"\nper_list = 1')
    with application(folder) as app:
        Person(app, folder, id="ann").take_part()
    replace(folder / "study.toml", 'wave = "pilot"', "")
    with application(folder) as app:
        assert Person(app, folder, id="ann").arrive()["state"] == "taken"
        Person(app, folder).take_part()
    assert "Wave 'pilot' is left out (1 participant)" in yoked("compare", folder).output
    assert json.loads((folder / "results" / "summary.json").read_text())["counts"]["participants"] == 1


def test_flags_and_questions_exclude_only_if_the_study_says_so(folder):
    append(folder / "study.toml", '[[questions]]\nname = "native"\ntext = "?"\nchoices = ["Yes", "No"]')

    def take_part(native, **evidence):
        with application(folder) as app:
            person = Person(app, folder)
            person.consent()
            person.answer_all(**evidence)
            person.post("save", {"answers": {"native": native}})
            person.finish()

    take_part("No", pasted=True, keystrokes=0, left_tab=True, rt_ms=90)
    replace(
        folder / "study.toml", "[exclusions]", '[exclusions]\nflags = ["pasted"]\nrequire.native = ["yes"]'
    )
    take_part("No")
    take_part("Yes", pasted=True)
    take_part("Yes", left_tab=True)
    people = stored(folder).participants
    assert people["reason"].tolist() == ["", "native is not yes", "flagged pasted", ""]
    flags = people["flags"].str.removesuffix("rushed").str.strip()  # These people are a script.
    assert flags.tolist() == ["pasted no_keystrokes left_tab too_fast", "", "pasted", "left_tab"]


def test_two_processes_never_give_out_one_place_twice(folder):
    def consent(url):
        with closing(Client(url, secrets.token_hex(32))) as client:
            return client.post("consent", {"agreed": True, "version": client.setup()["consentVersion"]})[
                "state"
            ]

    with ServerProcess(folder) as first, ServerProcess(folder) as second, ThreadPoolExecutor(60) as pool:
        states = list(pool.map(consent, [first.url, second.url] * 60))
    assert (states.count("active"), states.count("full")) == (50, 70)
    assert stored(folder).participants.groupby("list").size().tolist() == [10] * 5


def test_500_at_once_fill_each_list_exactly(folder, yoked):
    # Short lists keep this quick: places are given out and freed as often as with long ones.
    (folder / "words.csv").unlink()
    rows = [f"{'test' if n < 5 else 'catch'},a{n},b{n},c{n},d{n}" for n in range(9)]
    (folder / "items.csv").write_text("\n".join(["kind,a,a_star,b,b_star", *rows]))
    replace(folder / "study.toml", "per_list = 10", "per_list = 100")
    replace(folder / "study.toml", "max_catch_errors = 3", "max_catch_errors = 1")
    yoked("lists", folder)
    with ServerProcess(folder) as server:
        yoked("simulate", folder, "--url", server.url, "--at-once", 500, "--dropout", 0.2, "--careless", 0.1)
    people = stored(folder).participants
    assert people[people["status"] == "usable"].groupby("list").size().tolist() == [100] * 5
    shares = people["status"].value_counts(normalize=True)
    assert shares["dropped"] == pytest.approx(0.2, abs=0.06)
    assert shares["excluded"] == pytest.approx(0.11, abs=0.04)
    assert "ERROR" not in server.log.read_text()
