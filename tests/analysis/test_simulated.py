"""A rehearsed study, from the store to the report."""

import re

import pytest
from scipy import stats

from stimuli.scaffold import new_study
from tests.editing import without_models

MINILM = "hf:sentence-transformers/all-MiniLM-L6-v2"


@pytest.fixture(scope="module")
def study(yoked, tmp_path_factory):
    folder = new_study(tmp_path_factory.mktemp("rehearsal") / "study").folder
    without_models(folder)
    yoked("simulate", folder, "--participants", 10)
    return folder


@pytest.fixture(scope="module")
def results(compare, study):
    return compare(study, vectors=MINILM)


def test_summary_has_its_documented_shape(results):
    summary = results.summary
    assert (summary["format"], summary["human"]["measure"]) == (1, "accuracy")
    assert summary["counts"].keys() == {"participants", "included", "responses", "items"}
    assert (summary["counts"]["participants"], summary["counts"]["responses"]) == (10, 500)
    fields = ("model", "kind", "method", "items", "covered", "correct")
    assert [tuple(model[field] for field in fields) for model in summary["models"]] == [
        (MINILM, "vectors", method, 180, 180, correct)
        for method, correct in (("baseline", 15), ("offset", 73), ("multiplication", 81))
    ]
    assert all(model["r_ci"][0] < model["r"] < model["r_ci"][1] for model in summary["models"])
    logit = summary["regression"]["logit"]
    assert logit["log_likelihood"] < 0
    assert [{"term", "estimate", "se", "p"} <= term.keys() for term in logit["terms"]] == [True] * 11
    assert summary["regression"]["mixed"] is None


def test_numbers_follow_from_the_tables(results):
    tests = results.table("trials").query("included and kind == 'test'")
    assert results.summary["human"]["accuracy"] == pytest.approx(tests["correct"].mean())
    score = f"{MINILM}, offset: score"
    items = results.table("items").set_index("item")
    items = items.assign(human=tests.groupby("item")["correct"].mean()).dropna(subset="human")
    pairs = items.groupby(["source_domain", "target_domain"])[["human", score]].mean()
    expected = stats.pearsonr(pairs["human"], pairs[score]).statistic
    assert results.summary["models"][1]["r_domain_pair"] == pytest.approx(expected)
    factors = results.table("by_factor").set_index(["factor", "level"])["people"]
    marked = items[items["target_domain"].isin(["person", "object", "place"])]
    assert factors["target_morphology", "marked"] == pytest.approx(marked["human"].mean())
    assert list(factors["source_domain"].index) == list(factors["target_domain"].index)


def test_everything_says_simulated(results):
    assert results.summary["simulated"] is True
    assert results.summary["data"] == "SIMULATED"
    assert results.printed.startswith("SIMULATED")
    files = list(results.folder.glob("*/*"))
    assert {path.parent.name for path in files} == {"tables", "figures"}
    assert [path.name for path in files if b"SIMULATED" not in path.read_bytes()] == []
    assert results.page.count(">SIMULATED<") == len(files) + 1  # Each caption, and the banner.
    assert "replicates nothing" in results.page


def test_report_needs_no_other_file(results):
    links = re.findall(r'(?:src|href)="(#|data:|[^"]*)', results.page)
    assert set(links) == {"#", "data:"}


def test_one_real_person_displaces_the_simulated_and_their_files(compare, yoked, study, csv_file, tmp_path):
    yoked("export", study, "--out", tmp_path / "export.csv")
    first = compare("--responses", tmp_path / "export.csv")
    assert first.summary["simulated"] is True
    (first.folder / "tables" / "mine.csv").write_text("kept")

    real = csv_file("participant,a,a_star,b,b_star,response", "real,x,y,z,w,w")
    second = compare("--responses", tmp_path / "export.csv", "--responses", real, out=first.folder)
    assert second.summary["counts"] == {"participants": 1, "included": 1, "responses": 1, "items": 1}
    assert "10 simulated people are left out" in second.printed
    assert [path for path in second.folder.rglob("*.*") if b"SIMULATED" in path.read_bytes()] == []
    assert (second.folder / "tables" / "mine.csv").read_text() == "kept"
