"""Mistakes in study.toml."""

import pytest

from tests.editing import replace


def contents(folder):
    return {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")}


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("seed = 1", "sead = 1", "unknown key 'sead'. Did you mean 'seed'?"),
        ("[design]", "[Design]", "Did you mean 'design'?"),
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


def test_a_folder_without_a_study(tmp_path, yoked):
    assert "yoked new" in yoked("lists", tmp_path, status=2).stderr
    assert contents(tmp_path) == {}


def test_a_study_without_test_items(folder, yoked):
    (folder / "words.csv").unlink()
    assert "no test items" in yoked("lists", folder, status=2).stderr
