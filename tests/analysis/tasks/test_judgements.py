"""The chapters on ratings, choices and completions, against pingouin, SciPy, R and sums done by hand."""

import json
import math

import numpy as np
import pandas as pd
import pingouin
import pytest
from gensim.models import KeyedVectors
from scipy.stats import entropy, zscore
from wordfreq import zipf_frequency

import yoked
from analysis.baselines import baseline_predictions
from tests.editing import study_of

pytestmark = [pytest.mark.slow, pytest.mark.drawn]
WORDS = "cat dog house river blue seven walk never under stone bread music cloud".split()  # noqa: SIM905


@pytest.fixture(scope="module")
def rated(tmp_path_factory):
    """Twenty people rate pairs of words by their cosine and condition. The last word has no vector."""
    folder, rng = tmp_path_factory.mktemp("rated"), np.random.default_rng(1)
    vectors = KeyedVectors(4)
    vectors.add_vectors(WORDS[:-1], rng.normal(size=(len(WORDS) - 1, 4)))
    vectors.save_word2vec_format(folder / "vectors.txt")
    pairs = [(one, other) for at, one in enumerate(WORDS) for other in WORDS[at + 1 : at + 4]]
    items = pd.DataFrame(pairs, columns=["word_1", "word_2"])
    items["cosine"] = [vectors.similarity(*pair) if pair[1] in vectors else np.nan for pair in pairs]
    items["condition"] = np.resize(["near", "far"], len(items))
    trials = items.merge(pd.DataFrame({"participant": range(20), "bias": rng.normal(0, 0.6, 20)}), "cross")
    felt = 3.5 + 2 * trials["cosine"].fillna(0) + trials["condition"].eq("near") + trials["bias"]
    trials["response"] = (felt + rng.normal(size=len(felt))).round().clip(1, 7).astype(int)
    trials["z"] = trials.groupby("participant")["response"].transform(zscore, ddof=1)
    results = yoked.compare(
        responses=trials.drop(columns=["cosine", "bias", "z"]),
        vectors=folder / "vectors.txt",
        out=folder / "results",
    )
    return trials, results, folder / "results"


def test_means_and_z_scores_by_condition(rated):
    trials, results, _ = rated
    found = pd.DataFrame(results.summary["rating"]["conditions"]).set_index("level").sort_index()
    expected = trials.groupby("condition")[["response", "z"]].mean()
    assert found[["mean", "z"]].to_numpy() == pytest.approx(expected.to_numpy())
    assert ((found["mean_low"] < found["mean"]) & (found["mean"] < found["mean_high"])).all()


def test_cosines_correlate_as_in_pingouin_over_the_pairs_that_have_vectors(rated):
    trials, results, _ = rated
    means = trials.groupby(["word_1", "word_2"])[["cosine", "response", "z"]].mean().dropna()
    (found,) = (row for row in results.summary["rating"]["correlations"] if row["method"] == "cosine")
    assert found["items"] == len(means) == 30
    for name, column, method in (
        ("pearson", "response", "pearson"),
        ("spearman", "response", "spearman"),
        ("pearson_z", "z", "pearson"),
    ):
        expected = pingouin.corr(means["cosine"], means[column].round(9), method=method)["r"].iloc[0]
        assert found[name] == pytest.approx(expected, abs=1e-5)
    ranked = results.summary["likeness"][0]["models"]
    assert {row["method"] for row in ranked if row["control"]} == {"length", "word frequency"}


@pytest.mark.reference
def test_r_fits_the_ordinal_model_and_finds_the_same_effect(rated, rscript):
    _, results, out = rated
    printed = rscript(out / "tables", "mixed_ordinal.R")
    (line,) = (line for line in printed.split("Coefficients:")[1].splitlines() if line.startswith("cond"))
    term = results.summary["regression"]["mixed"]["terms"][1]
    assert "Cumulative Link Mixed Model" in printed
    assert float(line.split()[3]) == pytest.approx(term["estimate"] / term["se"], rel=0.2)


def test_baselines_choose_the_shortest_option_and_the_commonest_words(tmp_path):
    study = study_of(tmp_path, "choice", "option_1,option_2,key\nit is the one,marmots hibernate,2\n")
    run = baseline_predictions(study.items.assign(expected=study.items["key"]), study)
    assert list(run.table["response"]) == ["marmots hibernate", "it is the one"]
    rare, common = (
        np.mean([zipf_frequency(word, "en") for word in text.split()]) for text in run.table["response"]
    )
    assert list(run.tables["held"].iloc[0]) == pytest.approx([-1, (rare - common) / 2])


def test_choices_are_set_against_chance_where_each_item_has_its_own_options(tmp_path):
    rows = [
        (person, f"yes {item}", f"no {item}", 1, 1 if person > item % 4 else 2)
        for person in range(8)
        for item in range(12)
    ]
    trials = pd.DataFrame(rows, columns=["participant", "option_1", "option_2", "key", "response"])
    results = yoked.compare(responses=trials, out=tmp_path)
    assert "(chance 0.50)" in (tmp_path / "report.html").read_text(encoding="utf-8")
    options = results.tables["choice_options"].set_index("option")
    assert list(options.loc[["yes 3", "no 3", "yes 4"], "people"]) == [4, 4, 7]
    assert all(row["same_answer_chance"] >= 0.5 for row in results.summary["likeness"][0]["models"])


def test_completions_have_their_probabilities_entropy_and_distance(tmp_path):
    given = {"We had no": ["Bait.", "bait", "rods", "time", ""], "It was": ["cold"] * 5}
    rows = [(at, stem, word) for stem, words in given.items() for at, word in enumerate(words)]
    trials = pd.DataFrame(rows, columns=["participant", "stem", "response"])
    own = {"We had no": {"bait": 0.125, "Bait": 0.125, "rods": 0.25, "time": 0.0}, "It was": {"cold": 1.0}}

    mine = pd.DataFrame({"stem": own.keys(), "option_probabilities": map(json.dumps, own.values())})
    mine = mine.assign(model="mine", response="cold")
    results = yoked.compare(responses=trials, predictions=mine, out=tmp_path)
    stems = results.tables["cloze_stems"].set_index("stem").loc[list(given)]
    people, theirs = np.array([0.5, 0.25, 0.25, 0]), np.array([0.25, 0.25, 0, 0.5])
    middle = (people + theirs) / 2
    distance = math.sqrt((entropy(people, middle, base=2) + entropy(theirs, middle, base=2)) / 2)
    assert list(stems["entropy_bits"]) == pytest.approx([1.5, 0])
    assert list(stems["mine: distance"]) == pytest.approx([distance, 0])
    assert results.summary["cloze"]["models"][0]["same_word"] == 1
    with pytest.raises(yoked.UserError, match="with a sum of at most 1"):
        yoked.compare(responses=trials, predictions=mine.assign(option_probabilities="[1]"), out=tmp_path)


def test_an_ensembles_probabilities_are_its_members_mean(tmp_path):
    answers = pd.DataFrame({"participant": [*"abc"], "stem": "Salt and ___.", "response": ["pepper"] * 3})
    members = pd.DataFrame(
        {"stem": "Salt and ___.", "member": [1, 2, 3], "response": ["pepper", "pepper", "oil"]}
    )
    members["option_probabilities"] = [json.dumps({"pepper": share}) for share in (0.9, 0.5, 0.1)]
    (found,) = yoked.compare(responses=answers, predictions=members, out=tmp_path).summary["cloze"]["models"]
    assert (found["same_word"], found["mass_on_completions"]) == (1, pytest.approx(0.5))
