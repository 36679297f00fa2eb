"""A database belongs to one study, which can still be edited, moved and restored."""

import re
import shutil

import pytest
import sqlalchemy as sa

from experiment.sites import open_site
from stimuli.folder import ID_FILE
from stimuli.scaffold import new_study
from tests.editing import append, replace
from tests.serving import Person, application, stored

pytestmark = pytest.mark.slow

on_postgresql = pytest.mark.parametrize("each_database", ["postgresql"], indirect=True)
OTHER_WORDS = "word,domain,force\n" + "".join(f"{a}{b},{a},{b}\n" for a in "pqr" for b in "xyz")


@pytest.fixture
def answered(folder, each_database):
    with application(folder) as app:
        Person(app, folder).take_part()
    return folder


def as_release_1(folder):
    with open_site(folder).open_store() as database, database.write() as connection:
        connection.execute(sa.text("UPDATE study SET owner = NULL"))
    (folder / ID_FILE).unlink()


def retitle(folder):
    replace(folder / "study.toml", "Word analogies", "Another title")


@on_postgresql
def test_a_second_study_is_refused_though_it_has_the_same_template(answered, tmp_path, yoked):
    second = new_study(tmp_path / "second").folder
    for command, *flags in (
        ["status"],
        ["export"],
        ["backup"],
        ["simulate"],
        ["status", "--pause"],
        ["compare"],
    ):
        refusal = yoked(command, second, *flags, status=2).stderr
        assert "belongs to another study, 'Word analogies'" in refusal
    append(second / "study.toml", "mistyped")
    assert "belongs to another" in yoked("status", second, "--pause", status=2).stderr
    assert "Open." in yoked("status", answered).stdout
    (second / ID_FILE).write_text(re.search(r"write (\w+) into", refusal)[1])
    assert "trials 50" in yoked("backup", second).stdout


def test_another_studys_data_folder_is_refused(app, folder, tmp_path, yoked):
    second = new_study(tmp_path / "second").folder
    (second / "data").symlink_to(folder / "data")
    assert "belongs to another study" in yoked("export", second, status=2).stderr


def test_a_study_can_be_edited_and_moved(answered, tmp_path, yoked):
    retitle(answered)
    replace(answered / "study.toml", "seed = 1", "seed = 2")
    yoked("lists", answered, "--force")
    moved = answered.rename(tmp_path / "moved")
    assert len(stored(moved).responses) == 50
    (moved / "words.csv").write_text(OTHER_WORDS)
    assert len(stored(moved).responses) == 50


def test_a_copy_that_is_made_into_another_study_is_refused(answered, tmp_path, yoked):
    copy = shutil.copytree(answered, tmp_path / "copy")
    retitle(copy)
    (copy / "words.csv").write_text(OTHER_WORDS)
    assert "holds answers to 'Word analogies'" in yoked("export", copy, status=2).stderr
    assert len(stored(answered).responses) == 50


def test_a_rehearsed_study_can_become_any_other(folder, yoked):
    yoked("simulate", folder, "--participants", 1)
    retitle(folder)
    (folder / "words.csv").write_text(OTHER_WORDS)
    assert yoked("status", folder).stdout.startswith("Another title")


@on_postgresql
def test_a_database_of_release_1_goes_to_the_study_that_people_took(answered, tmp_path, yoked):
    as_release_1(answered)
    second_machine, other = (shutil.copytree(answered, tmp_path / name) for name in ("machine", "other"))
    retitle(other)
    (other / "words.csv").write_text(OTHER_WORDS)
    assert "belongs to another study." in yoked("export", other, status=2).stderr
    assert len(stored(answered).responses) == len(stored(second_machine).responses) == 50
    assert (answered / ID_FILE).read_text() == (second_machine / ID_FILE).read_text()
    assert "belongs to another study, 'Word analogies'" in yoked("export", other, status=2).stderr


def test_a_backup_goes_into_a_new_copy_of_its_study_but_not_into_another(app, folder, tmp_path, yoked):
    Person(app, folder).take_part()
    yoked("backup", folder, "--out", saved := tmp_path / "saved.sqlite")
    other = new_study(tmp_path / "other", "conservativity").folder
    assert "the backup is of another study" in yoked("restore", saved, other, status=2).stderr
    assert stored(other).participants.empty
    yoked("restore", saved, again := new_study(tmp_path / "again").folder)
    assert len(stored(again).responses) == 50
