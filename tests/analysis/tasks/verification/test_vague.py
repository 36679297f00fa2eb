"""`compare` on judgements without a key: real people's, and a rehearsal beside keyed items and models."""

import json
import re
from dataclasses import replace

import pandas as pd
import pytest
from scipy import stats

from analysis.load.request import Request
from analysis.pipeline import load
from analysis.tasks.verification.vague.chapter import vague_chapter
from stimuli.tasks.verification.vague import proportion
from tests.stimuli.test_verification import study_in

pytestmark = [pytest.mark.slow, pytest.mark.drawn]

LIMITS = {"few": -0.22, "many": 0.62, "most": 0.52, "almost all": 0.92}
"""The planted model's thresholds, negative where the word is accepted below."""


def test_real_judgements_give_their_sources_values(compare, shared):
    results = compare("--responses", shared / "data/human/quantifier-judgements/responses.csv")
    summary = results.summary
    assert summary["counts"] == {"participants": 40, "included": 40, "responses": 1600, "items": 486}
    found = summary["acceptance"]
    assert (found["answers"], round(found["share_true"], 3), len(found["words"])) == (1600, 0.409, 20)
    for table in (results.table("acceptance"), pd.DataFrame(found["by_proportion"])):
        most = table[table["word"] == "most"]
        sums = most.groupby(pd.cut(round(25 * most["proportion"]), [0, 12, 15, 24]))[
            ["true", "answers"]
        ].sum()
        assert sums.to_numpy().tolist() == [[1, 32], [12, 18], [21, 22]]
    thresholds = results.table("thresholds").set_index("word")
    assert thresholds["direction"][["few", "many", "about half"]].tolist() == [
        "falling",
        "rising",
        "rising",
        "falling",
    ]
    assert thresholds.loc["most", "low"] < 0.5 < thresholds.loc["most", "threshold"] < 0.6
    assert results.printed.splitlines()[2].startswith("People answered “true” in 40.9% of 1,600")
    assert results.page.index("How often each word was judged true") < results.page.index("In brief")
    assert not re.search(r"right answer|wrong answer|networks|conservative", results.page)


@pytest.fixture(scope="module")
def study(yoked, tmp_path_factory):
    folder = tmp_path_factory.mktemp("vague")
    settings = f'quantifiers = ["all", "only"]\nscenes = 4\nvague = {json.dumps(list(LIMITS))}'
    study = study_in(folder, settings, lists=1)
    items = study.items.query("kind == 'test' and truth == ''")
    limits = items["word"].map(LIMITS)
    shares = pd.Series(map(proportion, items.to_dict("records")), items.index)
    likely = 0.5 + (shares.where(limits > 0, -shares) - limits) / 2
    table = items[["item"]].assign(model="firm", response=(likely > 0.5).map({True: "Yes", False: "No"}))
    others = [
        table.assign(model="graded", probability_true=likely),
        table.assign(model="yes", response="true"),
    ]
    pd.concat([table, *others]).to_csv(folder / "mine.csv", index=False)
    yoked("lists", folder)
    yoked("simulate", folder, "--participants", 8)
    return study


@pytest.fixture(scope="module")
def results(compare, study):
    return compare(study.folder, "--predictions", study.folder / "mine.csv")


def test_keyed_items_are_scored_apart_and_drawn_beside(results):
    summary = results.summary
    words = {row["word"]: row["keyed"] for row in summary["acceptance"]["words"]}
    assert words == dict.fromkeys(LIMITS, False) | {"all": True}
    keyed = results.table("trials").query("kind == 'test' and included and truth.notna()")
    assert summary["conservativity"]["forms"][0]["accuracy"] == pytest.approx(keyed["correct"].mean())
    people = results.table("thresholds").set_index("word")
    assert people["threshold"][["few", "many"]].tolist() == pytest.approx([0.35, 0.45], abs=0.1)
    assert set(people["data"]) == {"SIMULATED"}


def test_models_thresholds_stand_beside_peoples(results):
    own = results.table("model_thresholds").set_index(["model", "word"])["threshold"]
    assert own["graded"].to_dict() == pytest.approx({word: abs(limit) for word, limit in LIMITS.items()})
    assert own["firm"].to_dict() == pytest.approx(
        {"few": 0.25, "many": 0.65, "most": 0.55, "almost all": 0.95}
    )
    people = results.table("thresholds").set_index("word")["threshold"][own["graded"].index]
    alike = results.table("threshold_likeness").set_index("model")
    expected = stats.pearsonr(people, own["graded"])
    assert alike.loc["graded", ["r", "r_low", "r_high", "mean_difference"]].tolist() == pytest.approx(
        [expected.statistic, *expected.confidence_interval(), (own["graded"] - people).mean()]
    )
    assert alike["thresholds"].to_dict() == {"firm": 4, "graded": 4, "yes": 0}
    assert "yes has none in the same direction" in results.page


def test_a_prompted_models_probability_is_used(study, tmp_path):
    dataset = load(Request(folder=study.folder, out=tmp_path, predictions=(study.folder / "mine.csv",)))
    graded = next(model for model in dataset.scored if model.run.name == "graded")
    cells = [json.dumps({"true": p, "false": 1 - p}) for p in graded.answers["probability_true"]]
    answers = graded.answers.drop(columns="probability_true").assign(option_probabilities=cells)
    chapter = vague_chapter(replace(dataset, scored=[replace(graded, answers=answers)]))
    found = chapter.summary["acceptance"]["model_thresholds"].set_index("word")
    assert found.loc["few", ["basis", "threshold"]].tolist() == ["probability of true", pytest.approx(0.22)]


def test_what_cannot_be_placed_is_counted(tmp_path):
    rows = ["AX,true", "AAX,maybe", "BO,false"]
    lines = ["participant,word,sentence,scene,response", *(f"p1,few,Few are blue.,{row}" for row in rows)]
    (tmp_path / "answers.csv").write_text("\n".join(lines))
    chapter = vague_chapter(load(Request(None, tmp_path / "out", [tmp_path / "answers.csv"], ["none"])))
    assert "1 answer neither true nor false" in chapter.notes[0]
    assert "1 item with no proportion: few::BO" in chapter.notes[1]
    assert (
        chapter.summary["acceptance"]["answers"] == 2 and "no word showed a threshold" in chapter.finding[0]
    )
