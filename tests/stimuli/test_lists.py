"""`yoked new` and `yoked lists`, checked on the files that they write."""

import csv
import os
import subprocess
import sys
from collections import Counter
from itertools import pairwise, permutations

import pytest

from stimuli.lists.files import lists_are_stale, read_lists
from stimuli.study import Study
from stimuli.support.errors import UserError
from tests.editing import append, replace

# Table 1 of Linzen et al. (2016).
PARADIGM = {
    "person": ("everybody", "somebody", "nobody"),
    "object": ("everything", "something", "nothing"),
    "place": ("everywhere", "somewhere", "nowhere"),
    "time": ("always", "sometimes", "never"),
    "modal": ("must", "can", "cannot"),
    "modal verb": ("require", "allow", "forbid"),
}
COLUMNS = ("a", "a_star", "b", "b_star", "source_domain", "target_domain")


def written(folder):
    paths = sorted((folder / "lists").glob("list_*.csv"))
    return [list(csv.DictReader(path.read_text(encoding="utf-8-sig").splitlines())) for path in paths]


def of_kind(rows, kind):
    return [row for row in rows if row["kind"] == kind]


def list_bytes(folder):
    return {path.name: path.read_bytes() for path in (folder / "lists").iterdir() if path.is_file()}


def test_each_of_the_180_analogies_is_in_one_list(folder):
    expected = [
        (PARADIGM[source][i], PARADIGM[source][j], PARADIGM[target][i], PARADIGM[target][j], source, target)
        for source, target in permutations(PARADIGM, 2)
        for i, j in permutations(range(3), 2)
    ]
    divided = [tuple(map(row.get, COLUMNS)) for rows in written(folder) for row in of_kind(rows, "test")]
    assert len(divided) == 180
    assert sorted(divided) == sorted(expected)


@pytest.mark.parametrize("seed", [1, 2, 2**32 - 1])
def test_the_template_is_balanced_and_well_ordered(folder, yoked, seed):
    replace(folder / "study.toml", "seed = 1", f"seed = {seed}")
    assert yoked("lists", folder).stderr == ""
    lists = written(folder)
    assert len(lists) == 5
    for rows in lists:
        assert Counter(row["kind"] for row in rows) == {"practice": 4, "test": 36, "catch": 10}
        assert [int(row["position"]) for row in rows] == list(range(1, 51))
        assert rows[:4] == of_kind(rows, "practice")
        pairs = [(row["source_domain"], row["target_domain"]) for row in of_kind(rows, "test")]
        assert set(pairs) == set(permutations(PARADIGM, 2))
        for side in zip(*pairs, strict=True):
            assert Counter(side) == dict.fromkeys(PARADIGM, 6)
        catch = [int(row["position"]) for row in of_kind(rows, "catch")]
        assert all(2 <= later - earlier <= 8 for earlier, later in pairwise(catch))
        assert catch[0] <= 8 and catch[-1] >= 47
        for before, row in pairwise(rows):
            assert row["b_star"] not in (before["a"], before["a_star"], before["b"])


@pytest.mark.slow
def test_the_same_seed_gives_the_same_bytes_in_another_process(folder, yoked):
    first = list_bytes(folder)
    replace(folder / "study.toml", "seed = 1", "seed = 2")
    yoked("lists", folder)
    assert all(content != first[name] for name, content in list_bytes(folder).items())
    replace(folder / "study.toml", "seed = 2", "seed = 1")
    environment = {**os.environ, "PYTHONHASHSEED": "7"}
    subprocess.run([sys.executable, "-m", "stimuli", folder], check=True, env=environment)
    assert list_bytes(folder) == first


def test_another_paradigm_with_a_gap(folder, yoked):
    (folder / "words.csv").write_text(
        "word,domain,force,length\nhere,place,near,short\nthere,place,far,long\nwhere,place,ask,long\n"
        "this,thing,near,short\nthat,thing,far,short\nwhat,thing,ask,short\n"
        "now,time,near,short\nthen,time,far,short\n"
    )
    replace(folder / "study.toml", "lists = 5", "lists = 2")
    assert yoked("lists", folder).stderr == ""
    tests = {row["item"]: row for rows in written(folder) for row in of_kind(rows, "test")}
    assert len(tests) == 2 * 6 + 4 * 2
    row = tests["here:there::now"]
    assert (row["b_star"], row["source_length"], row["target_length"]) == ("then", "long", "short")


def test_own_items_keep_several_answers_and_further_columns(folder, yoked):
    (folder / "words.csv").unlink()
    (folder / "items.csv").write_text(
        "a,a_star,b,b_star,relation\nhot,cold,big,small; little,opposite\ncat,kitten,dog,puppy|pup,young\n"
    )
    replace(folder / "study.toml", "lists = 5", "lists = 1")
    yoked("lists", folder)
    (table,) = read_lists(Study(folder)).values()
    assert dict(zip(table["relation"], table["b_star"], strict=True)) == {
        "opposite": "small|little",
        "young": "puppy|pup",
    }


@pytest.mark.parametrize("count", [1, 3, 6])
def test_other_numbers_of_lists_replace_the_old_files(folder, yoked, count):
    replace(folder / "study.toml", "lists = 5", f"lists = {count}")
    assert lists_are_stale(Study(folder))
    assert yoked("lists", folder).stderr == ""
    assert [len(of_kind(rows, "test")) for rows in written(folder)] == [180 // count] * count
    assert not lists_are_stale(Study(folder))


def test_a_design_that_cannot_be_balanced_gets_the_closest_one_and_a_note(folder, yoked):
    replace(folder / "study.toml", "lists = 5", "lists = 7")
    said = yoked("lists", folder).stderr
    for place in ("hold 25 to 26 each", "source_domain modal (4 to 5)", "missing from list 1 (lacks"):
        assert place in said
        assert place in (folder / "lists" / "notes.txt").read_text()
    assert sorted(len(of_kind(rows, "test")) for rows in written(folder)) == [25] * 2 + [26] * 5
    replace(folder / "study.toml", "lists = 7", "lists = 2")
    yoked("lists", folder)
    assert not (folder / "lists" / "notes.txt").exists()


def test_regenerating_after_real_answers_needs_force(folder, yoked):
    marker = Study(folder).answered_marker
    marker.parent.mkdir()
    marker.write_text("kept")
    before = list_bytes(folder)
    replace(folder / "study.toml", "seed = 1", "seed = 2")
    assert "--force" in yoked("lists", folder, status=2).stderr
    assert list_bytes(folder) == before
    yoked("lists", folder, "--force")
    assert list_bytes(folder) != before
    assert marker.read_text() == "kept"


def test_the_warning_says_how_much_of_each_list_changes(folder, yoked):
    marker = Study(folder).answered_marker
    marker.parent.mkdir(), marker.touch()
    assert "the same test items, in the same order" in yoked("lists", folder, status=2).stderr
    before = [{row["item"] for row in of_kind(rows, "test")} for rows in written(folder)]
    (folder / "more.csv").write_text("a,a_star,b,b_star\nup,down,in,out\n")
    replace(folder / "study.toml", "seed = 1", 'seed = 1\nitems = "more.csv"')
    warnings = [yoked("lists", folder, status=2).stderr, yoked("lists", folder, "--force").stderr]
    for number, (old, rows) in enumerate(zip(before, written(folder), strict=True), 1):
        kept = len(old & {row["item"] for row in rows})
        assert all(f"list {number} keeps {kept} of its 36" in warning for warning in warnings)
    assert all("1 test item added and 0 removed" in warning for warning in warnings)


def test_a_list_that_cannot_be_replaced_leaves_all_the_old_ones(folder, yoked):
    (folder / "lists" / "list_1.csv").unlink()
    (folder / "lists" / "list_4.csv").unlink()
    (folder / "lists" / "list_4.csv").mkdir()
    before = list_bytes(folder)
    replace(folder / "study.toml", "seed = 1", "seed = 2")
    assert "list_4.csv" in yoked("lists", folder, status=2).stderr
    assert list_bytes(folder) == before


def test_a_list_is_read_in_order_of_position(folder):
    path = folder / "lists" / "list_2.csv"
    expected = [row["item"] for row in written(folder)[1]]
    header, *rows = path.read_text().splitlines()
    path.write_text("\n".join([header, *reversed(rows)]))
    assert read_lists(Study(folder))[2]["item"].tolist() == expected
    append(path, "2,last,,test,up,down,in,out")
    with pytest.raises(UserError, match=r"list_2\.csv, line 52: no position"):
        read_lists(Study(folder))


def test_new_writes_a_study_but_never_over_one(tmp_path, folder, yoked):
    yoked("new", tmp_path / "fresh")
    assert list_bytes(tmp_path / "fresh") == list_bytes(folder)
    assert "data/" in (tmp_path / "fresh" / ".gitignore").read_text()
    (folder / "items.csv").write_text("mine")
    assert "already holds items.csv" in yoked("new", folder, status=2).stderr
    assert (folder / "items.csv").read_text() == "mine"
