"""Real people's judgements give the values in each set's SOURCE.txt, with no file edited and no flag."""

import pandas as pd
import pytest

import yoked
from analysis.load.importers.columns import Options
from analysis.load.importers.exports import read_exports
from analysis.load.importers.fitting import study_for

pytestmark = [pytest.mark.slow, pytest.mark.network]
GPT2 = "hf:openai-community/gpt2"


def analysed(shared, tmp_path_factory, name, file="responses.csv", **options):
    return yoked.compare(
        responses=shared / "data/human" / name / file, out=tmp_path_factory.mktemp(name), **options
    )


@pytest.fixture(scope="module")
def acceptability_norms(shared, tmp_path_factory):
    return analysed(shared, tmp_path_factory, "acceptability-norms", "norms.csv", language_models=GPT2)


@pytest.fixture(scope="module")
def cloze(shared, tmp_path_factory):
    return analysed(shared, tmp_path_factory, "cloze")


@pytest.fixture(scope="module")
def minimal_pairs(shared, tmp_path_factory):
    return analysed(shared, tmp_path_factory, "minimal-pairs", language_models=GPT2)


@pytest.fixture(scope="module")
def relation_ratings(shared, tmp_path_factory):
    folder = tmp_path_factory.mktemp("settings-alone")
    (folder / "study.toml").write_text(
        'format = 1\ntask = "rating"\n[analysis]\nrandom_effects = "intercepts"\n'
    )
    return analysed(shared, tmp_path_factory, "relation-ratings", folder=folder)


def test_acceptability_norms(acceptability_norms):
    summary = acceptability_norms.summary
    assert summary["counts"] == {"participants": 0, "included": 0, "responses": 250, "items": 250}
    assert summary["human"]["mean"] == pytest.approx(2.775, abs=5e-4)
    assert summary["likeness"][0]["undefined"] == "norms have no participants"
    found = {row["method"]: row["pearson"] for row in summary["rating"]["correlations"]}
    assert (found["log probability"], found["mean log probability"]) == pytest.approx(
        (0.303, 0.394), abs=1e-3
    )


def test_cloze(cloze):
    summary = cloze.summary
    assert summary["counts"] == {"participants": 105, "included": 105, "responses": 5250, "items": 50}
    assert summary["human"]["accuracy"] == pytest.approx(0.430, abs=5e-4)
    assert "94 answers could not be scored: left blank." in summary["notes"]
    items = cloze.tables["items"]
    fish = items[items["stem"].str.startswith("The men wanted to fish")].iloc[0]
    assert (fish["answers"], fish["people"]) == ("bait (51), poles (19), rods (7)", 104)


def test_minimal_pairs(minimal_pairs):
    summary = minimal_pairs.summary
    assert summary["counts"] == {"participants": 345, "included": 345, "responses": 6976, "items": 348}
    assert summary["human"]["accuracy"] == pytest.approx(0.873, abs=5e-4)
    assert summary["likeness"][0]["reliability"] == pytest.approx(0.78, abs=0.015)
    assert {row["method"]: row["correct"] for row in summary["models"]}["log probability"] == 292
    predictors = minimal_pairs.tables["likeness_predictors"].set_index(["method", "predictor"])
    assert predictors.loc[("log probability", "difference"), "r"] == pytest.approx(0.454, abs=1e-3)


def test_relation_ratings(relation_ratings):
    summary = relation_ratings.summary
    assert summary["counts"] == {"participants": 300, "included": 300, "responses": 15000, "items": 1000}
    assert summary["human"]["mean"] == pytest.approx(4.202, abs=5e-4)
    assert summary["likeness"][0]["reliability"] == pytest.approx(0.89, abs=0.01)
    mixed = summary["regression"]["mixed"]
    assert mixed["log_likelihood"] == pytest.approx(-29974.307, abs=0.01)
    assert [term["estimate"] for term in mixed["terms"]] == pytest.approx([3.680, -0.858, 1.422], abs=1e-3)


@pytest.mark.parametrize(
    ("name", "task"), [("relation-ratings", "rating"), ("quantifier-judgements", "verification")]
)
def test_the_columns_tell_the_task(shared, name, task):
    exports = read_exports([shared / "data/human" / name / "responses.csv"], Options())
    assert study_for(exports, None, Options()).task.name == task
    assert exports[0].remarks == []


def test_reading_times(shared, tmp_path_factory):
    results = analysed(shared, tmp_path_factory, "reading-times", language_models=GPT2)
    counts, reading = results.summary["counts"], results.summary["reading"]
    assert (counts["included"], counts["items"], reading["trimming"]["kept"]) == (800, 36, 16_000)
    assert [row["region"] for row in reading["regions"]][::2] == ["verb", "spillover 1", "spillover 2"]
    means = [row["mean_ms"] for row in reading["regions"]]
    assert means == pytest.approx([373.6, 400.1, 387.6, 463.8, 385.3, 416.0], abs=0.05)
    fit = reading["region_models"][1]
    assert (fit["terms"][1]["estimate"], fit["terms"][1]["se"]) == pytest.approx((0.1200, 0.0113), abs=5e-5)
    assert fit["log_likelihood"] == pytest.approx(-2695.865, abs=1e-3)

    assert reading["effects"][0]["difference"] == pytest.approx(7.4, abs=0.05)
    theirs = pd.read_csv(shared / "data/human/reading-times/gpt2-surprisal.csv")
    words = results.tables["reading_words"].merge(results.tables["items"][["item", "sentence"]])
    both = words.merge(theirs, on=["sentence", "word_position", "word"])
    assert len(both) == len(theirs)
    ours = both["openai-community/gpt2, surprisal"].tolist()
    assert ours == pytest.approx(both["corrected"].tolist(), abs=2e-3)
    assert "in bits, with the word-boundary correction" in (results.report.parent / "methods.txt").read_text(
        "utf-8"
    )
