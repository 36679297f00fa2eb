import html
import re
import subprocess
import sys

import pytest

from analysis.report.output import FORMATS
from tests.editing import append, without_models

pytestmark = pytest.mark.slow

HEADER = "participant,a,a_star,b,response"
ROWS = [
    ("p,man,woman,king,queen", "queen", "sex,royal"),
    ("q,man,woman,king,Queen", "queen", "sex,royal"),
    ("r,man,woman,king,prince", "queen", "sex,royal"),
    ("p,king,queen,cat,kitten", "tabby", "royal,animal"),
    ("q,king,queen,cat,kitten", "tabby", "royal,animal"),
]


@pytest.mark.parametrize(
    ("key", "domains", "measure", "accuracy"),
    [
        (True, True, "accuracy", 2 / 5),
        (True, False, "accuracy", 2 / 5),
        (False, True, "agreement", 4 / 5),
        (False, False, "agreement", 4 / 5),
    ],
)
def test_with_and_without_key_or_domains(compare, csv_file, tiny_vectors, key, domains, measure, accuracy):
    rows = [(HEADER, "b_star", "source_domain,target_domain"), *ROWS]
    path = csv_file(*(",".join([row, *[right] * key, *[pair] * domains]) for row, right, pair in rows))
    results = compare("--responses", path, vectors=tiny_vectors)
    human, offset = results.summary["human"], results.summary["models"][1]
    assert (human["measure"], human["accuracy"]) == (measure, pytest.approx(accuracy))
    assert human["majority_baseline"] == pytest.approx(3 / 5)
    assert (offset["items"], offset["covered"], offset["correct"]) == (2, 1, 1)
    assert offset["human_accuracy"] == pytest.approx(2 / 3)
    assert (offset["r"], offset["r_ci"], results.summary["regression"]["logit"]) == (None, None, None)
    assert ("tables/by_domain_pair.csv" in results.summary["files"]) == domains
    assert "tiny vectors" not in results.page


def test_a_study_describes_the_items_in_a_file(compare, csv_file, folder):
    results = compare(folder, "--responses", csv_file(HEADER, "p,always,never,everybody,No one"))
    (item,) = results.table("items").to_dict("records")
    assert (item["b_star"], item["target_domain"], item["human"]) == ("nobody", "person", 1)


def test_people_alone_and_the_same_bytes_twice(compare, csv_file):
    path = csv_file(HEADER, *(row for row, _, _ in ROWS))
    first, second = (compare("--responses", path, formats=FORMATS) for _ in range(2))
    assert {f"figures/people.{suffix}" for suffix in ("svg", "pdf", "png")} <= set(first.summary["files"])
    assert first.summary["models"] == first.summary["missing_models"] == []
    assert not (first.folder / "predictions").exists()
    assert (first.page, first.summary) == (second.page, second.summary)


def test_nobody_included_is_a_result(compare, csv_file, tiny_vectors):
    results = compare("--responses", csv_file(HEADER, "p,man,woman,king,"), vectors=tiny_vectors)
    assert results.summary["human"]["accuracy"] is None
    assert results.summary["exclusions"] == [{"participant": "p", "reason": "left 1 question unanswered"}]
    assert " nan" not in results.printed


def test_a_model_that_covers_nothing_is_reported(compare, csv_file, tiny_vectors):
    results = compare("--responses", csv_file(f"{HEADER},b_star", "p,x,y,z,w,w"), vectors=tiny_vectors)
    assert [(model["covered"], model["accuracy"]) for model in results.summary["models"]] == [(0, None)] * 3
    assert re.search(r"offset +– +\S+ +0\n", results.printed)


@pytest.mark.parametrize("name", ["items", "level"])
def test_a_further_column_is_a_factor_whatever_its_name(compare, csv_file, name):
    rows = [f"p,x,y,z{at},{'w' if at else 'no'},w,{'easy' if at > 1 else 'hard'}" for at in range(4)]
    table = compare("--responses", csv_file(f"{HEADER},b_star,{name}", *rows)).table("by_factor")
    assert table.to_numpy().tolist() == [[name, "easy", 2, 1], [name, "hard", 2, 0.5]]


def test_users_text_stays_text(compare, csv_file):
    markup, formula = "<script>alert(1)</script>", "=1+1"
    path = csv_file(
        f"{HEADER},b_star,source_domain,target_domain",
        [markup, "x", "y", markup, formula, "w", markup, r"$\oops$"],
        [formula, "x", "y", formula, "{{ 6 * 7 }}", formula, formula, formula],
        name="a&b.csv",
    )
    results = compare("--responses", path)
    assert results.page.count("<script") == 1  # The one that sorts tables.
    for text in (markup, "{{ 6 * 7 }}", "a&b.csv"):
        assert html.escape(text) in results.page
    assert list(results.table("trials")["response"]) == [f"'{formula}", "{{ 6 * 7 }}"]
    for table in results.folder.glob("tables/*.csv"):
        assert not results.table(table.stem).map(lambda cell: str(cell).startswith("=")).any(axis=None)


@pytest.mark.parametrize(
    ("rows", "flags", "message"),
    [
        ([], [], "answers.csv: the file is empty"),
        ([HEADER], [], "answers.csv: no answers found"),
        (["participant,a,a_star,b", "p,x,y,z"], [], "no column named response"),
        ([f"{HEADER},b_star", "p,x,y,z,w,w", "q,x,y,z,w,v"], [], "line 3: x : y :: z has b_star 'v'"),
        ([f"{HEADER},kind", "p,x,y,z,w,filler"], [], "None of the answers is to a test item"),
        ([HEADER, "p,x,y,z,w"], ["--responses", "absent.csv"], "absent.csv: no such file"),
        ([HEADER, "p,x,y,z,w"], ["--vectors", "absent.bin"], "absent.bin: no such file"),
        ([HEADER, "p,x,y,z,w"], ["--vectors", "none", "--vectors", "absent.bin"], "cannot be combined"),
    ],
)
def test_a_mistake_exits_2_and_writes_nothing(yoked, csv_file, tmp_path, rows, flags, message):
    result = yoked("compare", "--responses", csv_file(*rows), *flags, "--out", tmp_path / "out", status=2)
    assert message in result.stderr
    assert not (tmp_path / "out").exists()


def test_mistakes_in_a_study(yoked, folder):
    without_models(folder)
    assert "nobody has taken this study" in yoked("compare", folder, status=2).stderr
    assert "this is a file" in yoked("compare", folder, "--out", folder / "words.csv", status=2).stderr
    append(folder / "study.toml", '[analysis]\nwave = ["pilot"]')
    assert "Did you mean 'waves'" in yoked("compare", folder, status=2).stderr
    assert not (folder / "results").exists()


def test_a_full_disk_leaves_the_last_results_whole(compare, yoked, csv_file, monkeypatch):
    def contents():
        return {path: path.read_bytes() for path in out.rglob("*") if path.is_file()}

    def full(*_):
        raise OSError(28, "No space left on device")

    out = compare("--responses", csv_file(HEADER, "p,x,y,z,w")).folder
    before = contents()
    monkeypatch.setattr("analysis.report.output.write_json", full)
    path = csv_file(HEADER, "q,x,y,z,v")
    result = yoked("compare", "--responses", path, "--vectors", "none", "--out", out, status=2)
    assert "No space left" in result.stderr
    assert contents() == before


def test_runs_as_a_module():
    command = [sys.executable, "-m", "analysis.compare", "--help"]
    assert "--responses FILE" in subprocess.run(command, capture_output=True, text=True, check=True).stdout


def test_a_model_that_cannot_be_loaded_is_named(yoked, csv_file, folder):
    without_models(folder)
    append(folder / "study.toml", '[[models.vectors]]\nsource = "absent.bin"')
    printed = yoked("compare", folder, "--responses", csv_file(HEADER, "p,x,y,z,w")).stdout
    assert "Missing model absent.bin" in printed
    assert "Missing model absent.bin" in (folder / "results" / "report.html").read_text(encoding="utf-8")
