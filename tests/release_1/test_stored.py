"""Study folders, databases and backups of release 1 open whole."""

import json

import pytest

from tests.release_1.calls import IMPORT_FLAGS
from tests.release_1.kept import (
    SITES,
    STUDIES,
    copy_of,
    files_in,
    recorded,
    recorded_files,
    recruiter_id,
    stored_files,
)
from tests.release_1.matching import assert_same_files, rows_of
from tests.serving import ServerProcess

FINISHER = recruiter_id("PROLIFIC_PID person1")


def under(prefix, files, suffix=".csv"):
    return {name: files[name] for name in files if name.startswith(prefix) and name.endswith(suffix)}


@pytest.mark.parametrize("name", SITES)
def test_exports_have_every_row_and_column(name, tmp_path, export):
    folder = copy_of(name, tmp_path)
    anonymous = export(folder)
    assert_same_files(recorded_files(f"{name}/export"), anonymous)
    ids = (FINISHER, recruiter_id("id person1"), "WORKER0001")
    assert [who for who in ids for content in anonymous.values() if who.encode() in content] == []
    assert_same_files(recorded_files(f"{name}/export-with-ids"), export(folder, "--recruiter-ids"))


@pytest.mark.parametrize("name", STUDIES)
def test_a_study_is_still_exported_as_psiturks_files(name, tmp_path, export):
    files = export(copy_of(name, tmp_path), "--format", "psiturk")
    assert_same_files(recorded_files(f"{name}/psiturk"), files)


def test_the_data_set_is_exported_again_as_it_was(tmp_path, export):
    files, old = export(copy_of("analogy", tmp_path), "--format", "psychds"), stored_files("psychds")
    assert_same_files(under("data/", old), files)
    name = "dataset_description.json"
    assert json.loads(old[name]).keys() <= json.loads(files[name]).keys()


@pytest.mark.parametrize("name", STUDIES)
def test_those_who_were_halfway_still_hold_their_places(name, tmp_path, export, monkeypatch):
    folder, stopped = copy_of(name, tmp_path), recorded(f"{name}/resuming")["stopped_at"]
    monkeypatch.setattr("time.time", lambda: stopped + 60)
    people = rows_of(export(folder)["participants.csv"])
    assert [person["answered"] for person in people if person["status"] == "active"] == ["5", "6"]


@pytest.mark.parametrize("name", STUDIES)
def test_lists_regenerate_the_same(name, tmp_path, yoked):
    folder = copy_of(name, tmp_path, without=("lists/",))
    yoked("lists", folder, status=2)  # It still knows that real people have answered.
    yoked("lists", folder, "--force")
    old, new = under("lists/", stored_files(name)), under("lists/", files_in(folder))
    assert old.keys() == new.keys()
    assert_same_files(old, new)


@pytest.mark.parametrize("name", STUDIES)
def test_lists_are_not_stale(name, tmp_path):
    # Until somebody has answered, `serve` refuses to start with stale lists.
    with ServerProcess(copy_of(name, tmp_path, without=("data/",))) as server:
        assert server.process.is_alive()


@pytest.mark.parametrize("name", SITES)
def test_a_backup_restores(name, tmp_path, yoked, export, each_database):
    folder = copy_of(name, tmp_path, without=("data/",))
    yoked("restore", copy_of("backups", tmp_path) / f"{name}.sqlite", folder)
    assert_same_files(recorded_files(f"{name}/export-with-ids"), export(folder, "--recruiter-ids"))


@pytest.mark.parametrize("name", SITES)
def test_an_old_database_can_be_backed_up(name, tmp_path, yoked, export):
    yoked("backup", copy_of(name, tmp_path), "--out", tmp_path / "backup.sqlite")
    empty = copy_of(name, tmp_path / "elsewhere", without=("data/",))
    yoked("restore", tmp_path / "backup.sqlite", empty)
    assert_same_files(recorded_files(f"{name}/export"), export(empty))


@pytest.mark.parametrize("restored", [False, True], ids=["database", "backup"])
def test_a_bonus_that_was_paid_is_not_paid_again(restored, tmp_path, yoked):
    folder = copy_of("analogy", tmp_path, without=("data/",) if restored else ())
    if restored:
        yoked("restore", copy_of("backups", tmp_path) / "analogy.sqlite", folder)
    bonus = ("prolific", "bonus", folder, "--amount", "0.50", "--yes")
    assert FINISHER not in yoked(*bonus).output
    assert FINISHER in yoked(*bonus, "--name", "another").output


def test_somebody_is_forgotten_by_their_old_id(tmp_path, yoked, export):
    folder = copy_of("analogy", tmp_path)
    yoked("forget", folder, FINISHER, "--yes")
    old, new = (
        rows_of(files["responses.csv"]) for files in (recorded_files("analogy/export"), export(folder))
    )
    assert {row["participant"] for row in old} - {row["participant"] for row in new} == {"p0012"}


@pytest.mark.parametrize("cached", [True, False], ids=["cached", "afresh"])
def test_predict_leaves_the_same_files(cached, tmp_path, yoked):
    quick = ("predictions/tiny-vectors", "predictions/my-table")
    folder = copy_of("analogy", tmp_path, without=() if cached else quick)
    yoked("predict", folder)
    assert_same_files(under(quick, stored_files("analogy")), files_in(folder), rounding=True)


def test_import_writes_the_same_table(tmp_path, yoked):
    source, out = copy_of("analogy", tmp_path) / "elsewhere.csv", tmp_path / "imported"
    yoked("import", source, *IMPORT_FLAGS, "--out", out / "responses.csv")
    assert_same_files(recorded_files("analogy/imported"), files_in(out))
