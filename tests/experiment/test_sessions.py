"""One participant's way through the routes, on both databases."""

import pytest
import sqlalchemy as sa
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext

from experiment.sites import open_site
from experiment.store import schema
from stimuli.support.errors import UserError
from tests.editing import replace
from tests.serving import Person, application, stored

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("each_database")]


def test_migrations_build_the_schema_that_the_code_uses(folder):
    with open_site(folder).open_store(create=True) as database, database.read() as connection:
        assert compare_metadata(MigrationContext.configure(connection), schema.metadata) == []


def test_a_database_from_a_later_release_is_refused(folder):
    with open_site(folder).open_store(create=True) as database, database.write() as connection:
        connection.execute(sa.text("UPDATE alembic_version SET version_num = '9999'"))
    with pytest.raises(UserError, match="newer yoked"):
        open_site(folder).open_store()


def test_newcomers_get_the_least_filled_list(app, folder):
    for _ in range(12):
        Person(app, folder).consent()
    assert stored(folder).participants["list"].tolist() == [1, 2, 3, 4, 5, 1, 2, 3, 4, 5, 1, 2]


def test_only_practice_keys_reach_the_browser(app, folder):
    person = Person(app, folder)
    person.consent()
    assert [trial["practice"]["answer"] for trial in person.trials[:4]] == [
        "queen",
        "dogs",
        "right",
        "jumped",
    ]
    assert len(person.trials) == 50
    for trial in person.trials[4:]:
        assert set(trial) == {"position", "item"}
        assert set(trial["item"]) == {"a", "a_star", "b"}
    assert "stronger" not in person.client.get("/").text


def test_a_repeated_save_changes_nothing(app, folder):
    person = Person(app, folder)
    person.consent()
    person.save(1, " First ", rt_ms=812)
    person.save(1, "second", rt_ms=5)
    assert stored(folder).responses[["response", "rt_ms"]].to_numpy().tolist() == [[" First ", 812]]


def test_coming_back_resumes_the_same_list(app, folder):
    person = Person(app, folder)
    first = person.consent()
    person.save(1)
    person.save(2)
    assert person.arrive() == person.consent() == {**first, "saved": [1, 2]}
    assert len(stored(folder).participants) == 1


def test_declining_is_recorded_and_takes_no_place(app, folder):
    person = Person(app, folder)
    assert person.consent(agreed=False)["state"] == "declined"
    person.save(1, status=403)
    Person(app, folder).consent()
    people = stored(folder).participants
    assert people["status"].tolist() == ["declined", "active"]
    assert people["list"].tolist()[1] == 1
    assert people["consent_version"].tolist() == [person.version] * 2


def test_no_code_until_every_trial_is_stored(app, folder):
    person = Person(app, folder)
    person.consent()
    for position in range(1, 50):
        person.save(position)
    assert person.finish()["state"] == "active"
    person.save(50)
    assert len(person.finish()["code"]) == 8


def test_an_excluded_person_gets_the_same_code(app, folder):
    assert Person(app, folder).take_part(right=False) == Person(app, folder).take_part()
    people = stored(folder).participants
    assert people["status"].tolist() == ["excluded", "usable"]
    assert people["reason"].tolist() == ["10 catch errors (limit 3)", ""]


def test_each_participant_can_have_an_order_of_their_own(folder):
    replace(folder / "study.toml", 'order = "fixed"', 'order = "per-participant"')
    with application(folder) as app:
        for _ in range(6):
            Person(app, folder).take_part()
    responses = stored(folder).responses
    first, sixth = (responses[responses["participant"] == name] for name in ("p0001", "p0006"))
    assert set(first["item"]) == set(sixth["item"])
    assert first["item"].tolist() != sixth["item"].tolist()
    assert sixth["kind"].tolist()[:4] == ["practice"] * 4
    assert responses["response"].equals(responses["b_star"])


def test_regenerated_lists_change_no_stored_answer(folder, yoked):
    with application(folder) as app:
        person = Person(app, folder)
        person.consent()
        person.save(7, "kept")
    before = stored(folder).responses
    replace(folder / "study.toml", "seed = 1", "seed = 2")
    assert "--force" in yoked("lists", folder, status=2).output
    yoked("lists", folder, "--force")
    with application(folder) as app:
        person.client = app.test_client()
        assert person.arrive()["trials"] == person.trials
    assert stored(folder).responses.equals(before)
