import pandas as pd
import pytest

from analysis.load.importers.responses import read_responses
from analysis.people import prepare
from analysis.settings import AnalysisSettings
from stimuli.study import Study
from stimuli.support.errors import UserError
from tests.editing import replace

HEADER = "participant,a,a_star,b,response"


def people_in(path, study=None, **settings):
    study = study or Study.template()
    return prepare(read_responses([path], study, own_items=False)[0], study, AnalysisSettings(**settings))


def column(people, name):
    return people.participants.set_index("participant")[name].to_dict()


@pytest.fixture
def careless(csv_file):
    rows = []
    for person, errors, answer in (("three", 3, "w"), ("four", 4, "w"), ("blank", 0, " "), ("both", 5, "")):
        rows += [f"{person},x,y,c{at},{'no' if at < errors else 'w'},w,catch" for at in range(5)]
        rows += [f"{person},x,y,z,{answer},w,test", f"{person},x,y,p,,w,practice"]
    return csv_file(f"{HEADER},b_star,kind", *rows)


def test_each_exclusion_has_its_reason(careless):
    people = people_in(careless)
    assert column(people, "reason") == {
        "three": "",
        "four": "4 catch errors (limit 3)",
        "blank": "left 1 question unanswered",
        "both": "5 catch errors (limit 3); left 1 question unanswered",
    }
    assert list(people.tests["participant"]) == ["three"]


def test_limits_come_from_the_study(careless, folder):
    replace(folder / "study.toml", "max_catch_errors = 3", "max_catch_errors = 4")
    replace(folder / "study.toml", "max_unanswered = 0", "max_unanswered = -1")
    assert list(people_in(careless, Study(folder)).tests["participant"]) == ["three", "four", "blank"]


@pytest.mark.parametrize(
    ("given", "scores"),
    [
        (["cat", " CAT", "dog"], [1, 1, 0]),
        (["cat", "cat", "dog", "dog"], [0.5] * 4),
        (["cat", "dog", "emu", "ant"], [0.25] * 4),
    ],
)
def test_without_a_key_tied_answers_share_one_point(csv_file, given, scores):
    people = people_in(csv_file(HEADER, *(f"p{at},x,y,z,{answer}" for at, answer in enumerate(given))))
    assert list(people.tests["correct"]) == scores


def test_excluded_people_have_no_vote(csv_file):
    people = people_in(csv_file(HEADER, "p,x,y,z,cat", "q,x,y,z,cat", "q,x,y,other,"))
    assert pd.isna(column(people, "accuracy")["p"])
    assert "1 answer could not be scored" in people.notes[0]


def test_the_first_of_two_answers_counts(csv_file):
    people = people_in(csv_file(f"{HEADER},b_star", "p,x,y,z,no,w", "p,X,y,z,w,w"))
    assert (people.responses, column(people, "accuracy")) == (2, {"p": 0})
    assert "1 answer repeated" in people.notes[0]


def test_waves_and_surplus_people_are_left_out_unless_asked_for(csv_file):
    rows = ("p,x,y,z,w,1,main,complete", "q,x,y,z,w,1,main,surplus", "r,x,y,z,w,1,pilot,complete")
    path = csv_file(f"{HEADER},assigned,wave,status", *rows)
    assert column(people_in(path), "included") == {"p": True, "q": False}
    everyone = people_in(path, waves=["main", "pilot"], include_surplus=True)
    assert column(everyone, "included") == {"p": True, "q": True, "r": True}
    with pytest.raises(UserError, match="The answers are in: main, pilot"):
        people_in(path, waves=["second"])


def test_a_wave_that_cannot_apply_is_not_ignored_in_silence(csv_file):
    assert "all of them are analysed" in people_in(csv_file(HEADER, "p,x,y,z,w"), waves=["pilot"]).notes[0]
