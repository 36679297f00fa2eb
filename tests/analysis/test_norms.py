"""Items' means with no participants, and the items' own numbers as predictors."""

import re

import numpy as np
import pandas as pd
import pytest

import yoked
from analysis.load.request import Request, public_request
from analysis.pipeline import load
from stimuli.study import Study

RNG = np.random.default_rng(0)
NORMS = pd.DataFrame(
    {
        "sentence": [f"Sentence {'very ' * (at % 3)}number {at}." for at in range(12)],
        "response": RNG.uniform(1, 7, 12).round(2),
        "n": [10, 20] * 6,
        "Surprisal": RNG.uniform(10, 50, 12).round(2),
    }
)


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    return yoked.compare(responses=NORMS, predictions=NORMS, out=tmp_path_factory.mktemp("norms"))


def loaded(csv_file, tmp_path, *lines, **request):
    return load(Request(None, tmp_path / "out", [csv_file(*lines)], **request))


def test_the_report_invents_no_participant(results):
    summary = results.summary
    assert summary["counts"]["participants"] == summary["likeness"][0]["participants"] == 0
    assert summary["human"]["mean"] == pytest.approx(NORMS["response"].mean())
    assert set(summary["human"]["by_person"].values()) == {None}
    assert summary["regression"]["mixed"] is None
    assert not {"participants", "participant_flow", "trials", "exclusions"} & set(results.tables)
    assert results.tables["items"]["people"].tolist() == NORMS["n"].tolist()
    methods = results.report.with_name("methods.txt").read_text()
    assert "of 10 to 20 answers" in methods and "norms have no participants" in methods
    page = results.report.read_text()
    assert not re.search(r"\b[01] (participant|person|people)|random splits|between participants", page)


def test_the_answers_own_file_gives_predictors_and_no_model(results):
    (own,) = [model for model in results.summary["models"] if model["kind"] == "own"]
    assert own["method"] == "surprisal"
    assert own["r"] == pytest.approx(NORMS["response"].corr(NORMS["Surprisal"]))
    assert own["over"] == "12 items, but not over people"
    assert any("not taken for a model's" in note for note in results.summary["notes"])


def test_a_copy_of_the_norms_is_no_model(tmp_path):
    with pytest.raises(yoked.UserError, match="people's own mean on every item"):
        yoked.compare(responses=NORMS, predictions=NORMS.assign(mine=range(12)), out=tmp_path)


def test_a_predictor_has_one_number_for_each_item(csv_file, tmp_path):
    lines = [
        "participant,sentence,response,bits,trial,verb",
        "p,A b.,1,3,1,go",
        "q,A b.,2,3,2,go",
        "q,C d.,2,4,1,go",
    ]
    assert any("--predictor bits" in note for note in loaded(csv_file, tmp_path, *lines).notes)
    assert loaded(csv_file, tmp_path, *lines, predictors=["Bits"]).scored[0].scores.tolist() == [3, 4]
    for name, cause in (
        ("trial", "2 different values"),
        ("verb", "'go' is not a number"),
        ("bit", "mean 'bits'"),
    ):
        with pytest.raises(yoked.UserError, match=cause):
            loaded(csv_file, tmp_path, *lines, predictors=[name])


def test_shares_of_a_binary_task_are_held_against_a_models_answers(tmp_path):
    pairs = pd.DataFrame({"option_1": NORMS["sentence"], "option_2": "No.", "key": 1})
    shares, model = (
        pairs.assign(accuracy=NORMS["response"] / 7),
        pairs.assign(response=["No."] * 6 + [*NORMS["sentence"][6:]]),
    )
    summary = yoked.compare(responses=shares, predictions=model, out=tmp_path).summary
    assert summary["human"]["accuracy"] == pytest.approx(shares["accuracy"].mean())
    assert summary["models"][0]["r"] == pytest.approx(
        np.corrcoef(shares["accuracy"], [0] * 6 + [1] * 6)[0, 1]
    )
    assert "kappa" not in (tmp_path / "methods.txt").read_text()


@pytest.mark.parametrize(
    ("lines", "cause"),
    [
        (["sentence,response", "A b.,1", "A b.,2"], "(?s)no column named participant.*participant=none"),
        (["stem,response", "A __.,cat"], "no column named participant"),
        (["option_1,option_2,key,response", "x,y,1,1", "v,w,1,2"], "shares from 0 to 1"),
        (["option_1,option_2,key,response", "x,y,1,1"], "no column named participant"),
        (["option_1,option_2,response", "x,y,0.5"], "column called key"),
    ],
)
def test_what_cannot_be_norms_is_refused(csv_file, tmp_path, lines, cause):
    with pytest.raises(yoked.UserError, match=cause):
        loaded(csv_file, tmp_path, *lines)


def test_declared_norms_average_repeats_by_their_n(yoked, csv_file, tmp_path):
    path = csv_file("word1,word2,mean,n", "a,b,1,30", "A,b,5,10", "b,a,3,10")
    printed = yoked("import", path, "--column", "participant=none", "--out", tmp_path / "tidy.csv").stdout
    assert (
        "several means, which are averaged: a / b" in printed and "1 pair is there in both orders" in printed
    )
    table = pd.read_csv(tmp_path / "tidy.csv")
    assert "participant" not in table and table[["response", "n"]].to_numpy().tolist() == [[2, 40], [3, 10]]


def test_public_norms_borrow_a_studys_models_and_nothing_else(tmp_path):
    (tmp_path / "items.csv").write_text("word1,word2,kind\nlove,sex,filler\ncat,dog,test\n")
    (tmp_path / "mine.csv").write_text("word1,word2,cosine\nlove,sex,0.5\n")
    (tmp_path / "study.toml").write_text(
        'format = 1\ntask = "rating"\n[[models.predictions]]\nfile = "mine.csv"'
    )
    wordsim, simlex = Study(tmp_path).task.public_norms
    if (request := public_request(tmp_path, wordsim)) is None:
        pytest.skip("needs gensim, so Python 3.13 at most")
    dataset = load(request)
    assert len(dataset.human) == 352 and dataset.human.max() == 10 and len(dataset.scored[0].scores) == 1
    assert "Finkelstein" in dataset.notes[0] and "averaged: money / cash" in " ".join(dataset.notes)
    assert simlex.read().data.count(b"\n") == 1000
