"""Each recruiter's way in and way out, through the routes."""

import pytest

from experiment.sites import open_site
from stimuli.support.errors import UserError
from tests.editing import append, replace
from tests.serving import Person, application, preview, stored

PROLIFIC = "https://app.prolific.com/submissions/complete"
SONA = "https://school.sona-systems.com/webstudy_credit.aspx?experiment_id=7&credit_token=ab12"


def recruit_with(folder, **settings):
    append(folder / "study.toml", "[recruiter]\n" + "".join(f'{k} = "{v}"\n' for k, v in settings.items()))


def test_a_plain_link_takes_an_optional_id(folder):
    recruit_with(folder, completion_url="https://lab.invalid/thanks", completion_code="THANKS")
    with application(folder) as app:
        assert Person(app, folder).consent(agreed=False)["return_url"] == ""
        ending = Person(app, folder).take_part()
        assert (ending["code"], ending["return_url"]) == ("THANKS", "https://lab.invalid/thanks")
        assert Person(app, folder, id="ann").consent()["state"] == "active"
        assert Person(app, folder, id="ann").consent()["state"] == "taken"


@pytest.mark.parametrize("done", [{"completion_code": "DONE"}, {"completion_url": f"{PROLIFIC}?cc=DONE"}])
def test_prolific_has_a_code_for_each_outcome(folder, done):
    recruit_with(folder, name="prolific", no_consent_code="NO", full_code="FULL", **done)
    replace(folder / "study.toml", "per_list = 10", "per_list = 1")
    with application(folder) as app:
        for query in ({}, {"PROLIFIC_PID": "{{%PROLIFIC_PID%}}"}, {"SESSION_ID": "s"}):
            assert Person(app, folder, **query).consent() == {"state": "bad_link"}
        finisher = Person(app, folder, prolific_pid="a", STUDY_ID="t", SESSION_ID="s")
        assert finisher.take_part(right=False)["return_url"] == f"{PROLIFIC}?cc=DONE"
        assert Person(app, folder, PROLIFIC_PID="b").consent(False)["return_url"] == f"{PROLIFIC}?cc=NO"
        holders = [Person(app, folder, PROLIFIC_PID=f"c{number}") for number in range(5)]
        for person in holders:
            person.consent()
        assert Person(app, folder, PROLIFIC_PID="d").arrive()["return_url"] == f"{PROLIFIC}?cc=FULL"
        assert holders[0].post("withdraw", {})["return_url"] == f"{PROLIFIC}?cc=NO"
    parameters = stored(folder, recruiter_ids=True).participants["recruiter_parameters"]
    assert parameters[0] == "PROLIFIC_PID=a STUDY_ID=t SESSION_ID=s"


@pytest.mark.parametrize("ending", ["", "&survey_code=XXXX"])
def test_sona_credits_only_a_finisher(folder, ending):
    recruit_with(folder, name="sona", completion_url=SONA + ending)
    with (site := open_site(folder)).open_store(create=True) as database:
        assert site.links(database, "http://127.0.0.1:1")["participants"].endswith("/?id=%SURVEY_CODE%")
    with application(folder) as app:
        assert "ab12" not in app.test_client().get("/").text
        assert Person(app, folder, id="%SURVEY_CODE%").arrive() == {"state": "bad_link"}
        assert Person(app, folder, id="30404").consent(agreed=False)["return_url"] == ""
        assert "ab12" not in str(Person(app, folder, **preview(folder)).take_part())
        assert Person(app, folder, id="30405").take_part()["return_url"] == f"{SONA}&survey_code=30405"


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"name": "sona"}, "SONA needs completion_url"),
        ({"name": "sona", "completion_url": "https://a.invalid/SonaAPI.svc/x?credit_token=1"}, "client-side"),
        ({"name": "prolific", "completion_code": "A", "full_code": "A"}, "two codes"),
        ({"name": "prolific", "completion_url": f"{PROLIFIC}?cc=A", "full_code": "A"}, "two codes"),
        (
            {"name": "prolific", "completion_url": f"{PROLIFIC}?cc=A", "completion_code": "B"},
            "different code",
        ),
    ],
)
def test_settings_that_would_strand_people_are_refused(folder, settings, message):
    recruit_with(folder, **settings)
    with pytest.raises(UserError, match=message):
        open_site(folder)
