"""What is stored about a person, who sees it, and how it is erased."""

import csv
import logging

import pytest
import sqlalchemy as sa

from experiment.sessions import Sessions
from experiment.sites import open_site
from experiment.store import schema
from stimuli.support.tables import read_table
from tests.editing import append, replace
from tests.serving import Person, application, stored

pytestmark = pytest.mark.slow


def everything_stored(folder):
    with open_site(folder).open_store() as database, database.read() as connection:
        return str([connection.execute(sa.select(table)).all() for table in schema.metadata.sorted_tables])


def exported(folder):
    return "".join(path.read_text() for path in (folder / "exports").iterdir())


def test_ids_are_exported_only_on_request_and_addresses_and_tokens_not_stored(
    app, folder, yoked, each_database
):
    person = Person(app, folder, id="ann-lee")
    person.take_part()
    assert "127.0.0.1" not in everything_stored(folder)
    assert person.token not in everything_stored(folder)
    yoked("export", folder)
    assert "ann-lee" not in exported(folder)
    yoked("export", folder, "--recruiter-ids")
    assert read_table(folder / "exports" / "participants.csv")["recruiter_id"].tolist() == ["ann-lee"]
    assert "ann-lee" not in (folder / "exports" / "responses.csv").read_text()


def test_addresses_are_stored_if_the_study_says_so(folder):
    replace(folder / "study.toml", "[experiment]", "[experiment]\nstore_ip = true")
    with application(folder) as app:
        Person(app, folder).consent()
    assert stored(folder, recruiter_ids=True).participants["ip_address"].tolist() == ["127.0.0.1"]


def test_formulas_stay_text_and_read_back_whole(app, folder, yoked, each_database):
    answers = ["=1+1", "+cmd", "-x", "@SUM(A1)", "\t=1", "none", 'a,"b"\nc', "🙂"]
    person = Person(app, folder)
    person.consent()
    for position, text in enumerate(answers, 1):
        person.save(position, text)
    yoked("export", folder, "--out", folder / "answers.csv")
    with (folder / "answers.csv").open(encoding="utf-8-sig", newline="") as file:
        assert [row["response"][0] for row in csv.DictReader(file)][:5] == ["'"] * 5
    assert read_table(folder / "answers.csv")["response"].tolist() == answers


def test_each_person_keeps_the_consent_form_that_they_saw(folder, each_database):
    with application(folder) as app:
        early = Person(app, folder)
    append(folder / "pages" / "consent.md", "A new paragraph.")
    with application(folder) as app:
        early.client, late = app.test_client(), Person(app, folder)
        early.consent()
        late.consent()
    assert early.version != late.version
    assert stored(folder).participants["consent_version"].tolist() == [early.version, late.version]
    assert everything_stored(folder).count("Consent to take part") == 2


@pytest.mark.parametrize("who", ["withdraw", "p0001", "ann-lee"])
def test_erasing_keeps_only_what_payment_needs(folder, yoked, each_database, who):
    append(folder / "study.toml", '[[questions]]\nname = "comments"\ntext = "Comments?"')
    with application(folder) as app:
        person, other = Person(app, folder, id="ann-lee"), Person(app, folder)
        person.consent()
        person.save(1, "private-answer")
        person.post("save", {"answers": {"comments": "private-comment"}})
        person.answer_all()
        person.finish()
        other.take_part()
        if who == "withdraw":
            person.post("withdraw", {})
        else:
            yoked("forget", folder, who, "--yes")
        assert person.save(2, "private-late") == {"state": "withdrawn"}
        assert "private-" not in everything_stored(folder)
        assert not any(b"private-" in path.read_bytes() for path in (folder / "data").iterdir())
    snapshot = stored(folder, recruiter_ids=True)
    assert snapshot.responses["participant"].tolist() == ["p0002"] * 50
    kept = snapshot.participants.iloc[0]
    assert (kept["status"], kept["recruiter_id"], kept["finished_at"][-1]) == ("withdrawn", "ann-lee", "Z")


def test_forget_asks_first_and_needs_somebody(app, folder, yoked):
    Person(app, folder).take_part()
    assert "no participant" in yoked("forget", folder, "p0002", "--yes", status=2).output
    assert "for good?" in yoked("forget", folder, "p0001", status=1).output
    assert len(stored(folder).responses) == 50


def test_the_log_holds_no_personal_data_even_after_a_failure(app, folder, caplog, monkeypatch):
    def fail(self, token, save):
        raise ValueError(save.trials[0].response)

    caplog.set_level(logging.INFO, "yoked")
    person = Person(app, folder, id="ann-lee")
    person.take_part()
    monkeypatch.setattr(Sessions, "save", fail)
    person.save(1, "private-answer", status=500)
    assert "p0001 (real) finished: usable" in caplog.text
    assert "/api/save: ValueError" in caplog.text
    for secret in ("ann-lee", "private-answer", "127.0.0.1", person.token):
        assert secret not in caplog.text
