"""Mistakes in study.toml."""

import os

import pytest

from stimuli.study import Study
from tests.editing import replace


def contents(folder):
    return {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")}


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("seed = 1", "sead = 1", "unknown key 'sead'. Did you mean 'seed'?"),
        ("[design]", "[Desing]", "Did you mean 'design'?"),
        ("seed = 1", "seed = 1\nSeed = 2", "'seed' is given twice"),
        ("lists = 5", "lists = 5\nlists = 6", "is there twice"),
        ("max_unanswered = 0", "min_median_rt_ms = 400,5", "decimal point"),
        ("seed = 1", "seed = True", "Write true or false, in lower case"),
        ("seed = 1", "seed =\xa01", "no-break"),
        ("format = 1", 'format = "1"', "without quotation marks"),
        ("seed = 1", 'items = "~no such user/x"', "items: no file"),
        ("seed = 1", '["at line 999"]\n["at line 999"]', "is there twice"),
        pytest.param("format = 1", "format = 0x" + "f" * 5000, "more than 100 digits", id="long number"),
        pytest.param("seed = 1", "a." * 400_000 + "a = 1", "nested too deeply", id="long key"),
        ("[design]", "[[design]]", "[design]: this should be a [table]"),
        ("lists = 5", "list = 5", "[design]: unknown key 'list'. Did you mean 'lists'?"),
        ("max_catch_errors", "max_catch", "Did you mean 'max_catch_errors'?"),
        ("lists = 5", 'lists = "5"', "[design] lists: input should be a valid integer, not '5'"),
        ("lists = 5", "lists = 0", "[design] lists: input should be greater than or equal to 1"),
        ("lists = 5", "lists = 181", "there are 180"),
        ("seed = 1", f"seed = {2**64}", "seed: input should be less than 4294967296"),
        ('order = "fixed"', 'order = "random"', "'fixed' or 'per-participant'"),
        ('task = "analogy"', 'task = "analogies"', "Did you mean 'analogy'?"),
        ("max_unanswered = 0", 'flags = ["paste"]', "[exclusions] flags.1: input should be 'pasted'"),
        ("format = 1", "format = 2", "reads format 1"),
        ("format = 1", "", "format: this key is required"),
        ('"Word analogies"', "“Word analogies”", "straight quotation marks"),
        ('"Word analogies"', r'"C:\Users"', "forward slashes"),
        pytest.param('"Word analogies"', "[" * 5000, "nested too deeply", id="deep"),
        pytest.param("Word analogies", "x" * 2**20, "limit of 1 MB", id="large"),
    ],
)
def test_a_mistake_is_named_and_nothing_is_written(folder, yoked, old, new, message):
    replace(folder / "study.toml", old, new)
    before = contents(folder)
    said = yoked("lists", folder, status=2).stderr
    assert "study.toml" in said
    assert message in said
    assert contents(folder) == before


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-le", "cp1252"])
def test_settings_in_any_encoding_and_letter_case(tmp_path, encoding):
    text = 'Format = 1\r\nTITLE = "Café"\r\ntask = "Analogy"\r\n[Design]\r\nOrder = "Per-Participant"\r\n'
    text += '[exclusions]\r\nflags = ["PASTED"]\r\nrequire = { Native = ["Yes"] }'
    (tmp_path / "study.toml").write_bytes(text.encode(encoding))
    study = Study(tmp_path)
    assert (study.title, study.design.order) == ("Café", "per-participant")
    assert (study.rules.flags, study.rules.require) == (["pasted"], {"Native": ["Yes"]})


@pytest.mark.parametrize("name", ["Items.CSV", "items.tsv", "items.csv.txt", "items.csv.csv"])
def test_items_under_another_name(folder, name):
    before = Study(folder).items
    (folder / "items.csv").rename(folder / name)
    assert Study(folder).items.equals(before)


def test_files_that_would_be_ignored_are_named(folder, yoked):
    (folder / "items.numbers").touch()
    os.utime(folder / "items.csv", (0, 0))
    assert "items.numbers is not read" in yoked("lists", folder).stderr
    (folder / "words.xlsx").touch()
    assert "words.csv, words.xlsx all stand for words.csv" in yoked("lists", folder, status=2).stderr
    (folder / "study.toml").rename(folder / "study.toml.txt")
    assert "study.toml.txt: the settings must be called" in yoked("lists", folder, status=2).stderr


def test_decisions_saved_as_a_workbook_are_named(folder, capsys):
    (folder / "typed-answers.xlsx").touch()
    Study(folder).settle_decisions()
    assert "save it as typed-answers.csv" in capsys.readouterr().err


def test_a_label_with_a_stray_full_stop(folder, yoked):
    replace(folder / "words.csv", "nobody,person,universal", "nobody,person,universal.")
    assert "'universal.', but 'universal' on line 2" in yoked("lists", folder, status=2).stderr


def test_a_folder_without_a_study(tmp_path, yoked):
    assert "yoked new" in yoked("lists", tmp_path, status=2).stderr
    assert contents(tmp_path) == {}


def test_a_study_without_test_items(folder, yoked):
    (folder / "words.csv").unlink()
    assert "no test items" in yoked("lists", folder, status=2).stderr
