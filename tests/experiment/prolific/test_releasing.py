"""Made-up ids give up their places, and nobody else does."""

import pytest

from experiment.prolific.api import Api
from experiment.prolific.context import ProlificContext
from experiment.sites import open_site
from tests.editing import replace
from tests.experiment.prolific.mock import new_id
from tests.serving import Person

pytestmark = pytest.mark.slow


def standing(lab):
    site = open_site(lab.folder)
    with site.open_store() as database:
        return site.roster(database).people


def test_unknown_ids_are_freed_and_their_answers_kept(launched, mock, each_database):
    lab = launched
    lab.person()
    lab.person("RETURNED", finish=False)
    elsewhere, _, under_way = lab.person(None), lab.person(None), lab.person(None, finish=False)
    newcomer, before = Person(lab.app, lab.folder, PROLIFIC_PID=new_id()), standing(lab)
    assert newcomer.arrive()["state"] == "full"
    replace(lab.settings, "[experiment]", '[experiment]\nwave = "second"')
    lab.launch()
    mock.submit(lab.study["id"], elsewhere.id.upper())

    assert "2 ids on record here. `yoked prolific release`" in lab.run("status").output
    assert f"p0005  '{under_way.id}'" in lab.run("release", answer="n\n", status=1).output
    assert standing(lab)["status"].equals(before["status"])
    assert "Released 2 people" in lab.run("release", "--yes").output
    after = standing(lab)
    assert after["status"].tolist() == ["usable", "active", "usable", "excluded", "dropped"]
    assert after["answered"].equals(before["answered"])
    assert newcomer.arrive()["state"] != "full"
    under_way.take_part()
    assert standing(lab)["status"][4] == "excluded"
    assert "No places to free" in lab.run("release").output
    assert "release" not in lab.run("status").output


def test_whoever_arrives_or_becomes_known_meanwhile_stays(launched, mock, monkeypatch):
    lab, submissions = launched, Api.submissions
    late = lab.person(None, finish=False)

    def overtaken(api, study_id):
        listed = submissions(api, study_id)
        lab.person(None, finish=False)
        return listed

    monkeypatch.setattr(Api, "submissions", overtaken)
    monkeypatch.setattr(ProlificContext, "confirm", lambda *_: mock.submit(lab.study["id"], late.id))
    assert "Released 0 people" in lab.run("release").output
    assert standing(lab)["status"].tolist() == ["active"] * 3


def test_nobody_is_freed_without_prolifics_whole_list(lab, mock):
    lab.person(None, finish=False)
    lab.run("create")
    assert "cannot be checked" in lab.run("release", "--yes").output
    lab.run("publish", "--yes")
    mock.fail("GET /submissions/", ("", 502), times=9)
    lab.run("release", "--yes", status=2)
    assert standing(lab)["status"].tolist() == ["active"]
