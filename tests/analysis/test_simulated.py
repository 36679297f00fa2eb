"""A rehearsed study, from the store to the report."""

import re

import pytest
from scipy import stats

pytestmark = pytest.mark.drawn

MINILM = "hf:sentence-transformers/all-MiniLM-L6-v2"


def test_summary_has_its_documented_shape(rehearsal):
    summary = rehearsal.summary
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


def test_numbers_follow_from_the_tables(rehearsal):
    tests = rehearsal.table("trials").query("included and kind == 'test'")
    assert rehearsal.summary["human"]["accuracy"] == pytest.approx(tests["correct"].mean())
    score = f"{MINILM}, offset: score"
    items = rehearsal.table("items").set_index("item")
    items = items.assign(human=tests.groupby("item")["correct"].mean()).dropna(subset="human")
    pairs = items.groupby(["source_domain", "target_domain"])[["human", score]].mean()
    expected = stats.pearsonr(pairs["human"], pairs[score]).statistic
    assert rehearsal.summary["models"][1]["r_domain_pair"] == pytest.approx(expected)
    factors = rehearsal.table("by_factor").set_index(["factor", "level"])["people"]
    marked = items[items["target_domain"].isin(["person", "object", "place"])]
    assert factors["target_morphology", "marked"] == pytest.approx(marked["human"].mean())
    assert list(factors["source_domain"].index) == list(factors["target_domain"].index)


def test_everything_says_simulated(rehearsal):
    assert rehearsal.summary["simulated"] is True
    assert rehearsal.summary["data"] == "SIMULATED"
    assert rehearsal.printed.startswith("SIMULATED")
    files = [rehearsal.folder / name for name in rehearsal.summary["files"]]
    assert {path.suffix for path in files} >= {".csv", ".tex", ".svg", ".txt"}
    assert [path.name for path in files if b"SIMULATED" not in path.read_bytes()] == [
        "same_candidates.csv",
        "same_candidates.tex",
        "settings.csv",
    ]
    captions = re.findall(r'<(?:figcaption|summary|p class="caption")>(.{30})', rehearsal.page)
    assert sum("SIMULATED" not in caption for caption in captions) == 2 < len(captions)
    assert "replicates nothing" in rehearsal.page


def test_report_needs_no_other_file(rehearsal):
    links = re.findall(r'(?:src|href)="(#|data:|[^"]*)', rehearsal.page)
    assert set(links) == {"#", "data:"}


@pytest.mark.slow
def test_one_real_person_displaces_the_simulated_and_their_files(
    compare, yoked, rehearsed_study, csv_file, tmp_path
):
    yoked("export", rehearsed_study, "--out", tmp_path / "export.csv")
    first = compare("--responses", tmp_path / "export.csv")
    assert first.summary["simulated"] is True
    (first.folder / "tables" / "mine.csv").write_text("kept")

    real = csv_file("participant,a,a_star,b,b_star,response", "real,x,y,z,w,w")
    second = compare("--responses", tmp_path / "export.csv", "--responses", real, out=first.folder)
    assert second.summary["counts"] == {"participants": 1, "included": 1, "responses": 1, "items": 1}
    assert "10 simulated people are left out" in second.printed
    assert [path for path in second.folder.rglob("*.*") if b"SIMULATED" in path.read_bytes()] == []
    assert (second.folder / "tables" / "mine.csv").read_text() == "kept"
