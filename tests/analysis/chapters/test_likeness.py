"""The part, from tables of answers and predictions to its sections and summary."""

import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from analysis.chapters.likeness.chapter import likeness_chapter
from analysis.chapters.overview import as_json
from analysis.dataset import analysed_items, build_dataset
from analysis.people import nobody, prepare
from analysis.report.blocks import Chapter, Picture, Table
from analysis.settings import AnalysisSettings
from models.base import Predictions
from stimuli.study import Study
from stimuli.support.errors import UserError
from stimuli.support.toml import validate

pytestmark = pytest.mark.drawn

TITLE = "How human are the models?"


@pytest.fixture(scope="module")
def study():
    return Study.template("analogies")


@pytest.fixture(scope="module")
def items(study):
    tests = study.items[study.items["kind"] == "test"][::3]
    return tests.assign(ease=np.random.default_rng(0).uniform(0.1, 0.9, len(tests)))


def answers(items, people, wrong="banana", flip=False, key="b_star"):
    table = pd.DataFrame({"participant": [f"{flip}{n}" for n in range(people)]}).merge(items, how="cross")
    right = (np.random.default_rng(people).random(len(table)) < table.pop("ease")) != flip
    return table.assign(response=table[key].where(right, wrong))


def model(name, items, right, wrong="banana", key="b_star", **further):
    table = items[["item"]].assign(
        method="only", covered=True, response=items[key].where(right, wrong), **further
    )
    return Predictions(name, "vectors", table, {})


def analysed(study, responses, runs, excluded=()):
    settings = AnalysisSettings()
    responses = responses.assign(status=np.where(responses["participant"].isin(excluded), "surplus", "done"))
    people = prepare(responses, study, settings)
    dataset = build_dataset(
        study, settings, "", people, analysed_items(people, study, None), runs, {}, [], {}
    )
    part = likeness_chapter(dataset)
    found = json.loads(json.dumps(as_json(part.summary), allow_nan=False))["likeness"]
    blocks = [*part.opening, *(block for section in part.sections for block in section.blocks)]
    assert all(section.blocks for section in part.sections)
    assert not any(block.shown.empty for block in blocks if isinstance(block, Table))
    assert " nan" not in " ".join([*part.headlines[TITLE], *(getattr(block, "text", "") for block in blocks)])
    return part, found, {block.name: block for block in blocks if isinstance(block, Table | Picture)}


def test_models_are_ranked_with_their_signs(study, items):
    ease = items["ease"]
    runs = [
        model("opposite", items, ease < 0.5, "pear"),
        model("constant", items, ease > 1),
        model("alike", items, ease > 0.5, rank=(20 / ease**2).where(ease > 0.45), probability=ease),
    ]
    part, (found,), blocks = analysed(study, answers(items, 20), runs)
    alike, opposite, constant = found["models"]
    assert [row["rank"] for row in found["models"]] == [1, 2, None]
    assert alike["r_low"] > 0.5
    assert opposite["r_high"] < -0.5
    assert constant["undefined"] == "the model's score does not vary"
    assert (alike["same_error"], opposite["same_error"]) == (1, 0)
    assert found["differences"][0]["p_holm"] < 0.001
    assert found["controls"] == ["source domain", "target domain", "word frequency"]
    human = answers(items, 20).pipe(
        lambda rows: rows["response"].eq(rows["b_star"]).groupby(rows["item"]).mean()
    )
    graded = {row["predictor"]: row for row in found["predictors"] if row["model"] == "alike"}
    assert graded["rank"]["items"] == (ease > 0.45).sum()  # A blank is missing.
    assert graded["rank"]["r"] > 0.4
    assert graded["probability"]["r"] == pytest.approx(np.corrcoef(np.log(ease), human[items["item"]])[0, 1])
    assert "1 reliably finds easy what people find hard; the highest is alike" in part.finding[0]
    assert part.finding[0].endswith("20 people, but not beyond these items and their 2 relations.")
    assert [label.get_text() for label in blocks["likeness"].draw().axes[0].get_yticklabels()] == [
        "alike",
        "opposite",
    ]


def test_a_control_is_shown_and_neither_ranked_nor_tested(study, items):
    ease = items["ease"]
    runs = [replace(model("control", items, ease > 0.5), control=True), model("weak", items, ease > 0.85)]
    part, (found,), _ = analysed(study, answers(items, 20), runs)
    weak, control = found["models"]
    assert control["r"] > weak["r"]
    assert (control["rank"], control["p_holm"], control["kappa_p_holm"], found["differences"]) == (
        None,
        None,
        None,
        [],
    )
    assert (weak["rank"], weak["p_holm"]) == (1, weak["p"])
    assert part.finding[0].startswith("weak ")
    assert part.warnings[0].startswith(
        f"The correlation of weak rests on only {(ease > 0.85).sum()} right answers"
    )


def test_a_conclusion_that_rests_on_exclusions_is_named(study, items):
    contrary = answers(items, 11, flip=True)
    runs = [model("alike", items, items["ease"] > 0.5)]
    part, (found,), _ = analysed(
        study, pd.concat([answers(items, 10), contrary]), runs, contrary["participant"]
    )
    assert (found["participants"], found["no_exclusions"]["participants"]) == (10, 21)
    assert "the correlation is no longer reliable" in part.headlines[TITLE][-1]


def test_without_a_key_everyone_votes_again(study, items):
    voters = answers(items.assign(ease=0), 9, "pear", flip=False)
    responses = pd.concat([answers(items.assign(ease=0), 4, flip=True), voters]).assign(b_star="")
    runs = [model("pears", items, items["ease"] > 0.5, "pear", rank=np.nan)]
    _, (found,), _ = analysed(study, responses, runs, voters["participant"])
    assert [row["predictor"] for row in found["predictors"]] == ["right or wrong"]
    wrong = (items["ease"] <= 0.5).mean()
    assert found["models"][0]["same_answer"] == pytest.approx(1 - wrong)
    assert found["no_exclusions"]["models"][0]["same_error"] == 1  # The key is now "pear".


def test_people_alone_get_a_ceiling_and_their_errors(study, items):
    responses = answers(items, 8, wrong="nobody")
    _, (found,), blocks = analysed(study, responses, [])
    assert 0.6 < found["ceiling"] < 1
    errors = responses[responses["response"] != responses["b_star"]]
    kept = blocks["likeness_error_features"].data.set_index("answers").loc["wrong"]
    assert (kept["n"], kept["quantificational"]) == (len(errors), 1)
    assert kept["domain"] == pytest.approx(errors["target_domain"].eq("person").mean())
    assert {"answer's polarity", "answer's force"} < set(blocks["likeness_error_rates"].data["factor"])


@pytest.mark.parametrize(("people", "size"), [(1, 30), (2, 2), (3, 4)])
def test_tiny_studies_say_why(study, items, people, size):
    runs = [model("a", items, items["ease"] > 0.5), model("b", items[-3:], items["ease"][-3:] > 0.5)]
    _, (found,), _ = analysed(study, answers(items[:size], people), runs)
    assert (found["ceiling"] is None) == bool(found["undefined"])
    assert found["models"][-1]["undefined"] == "there are too few items"


def test_forms_are_kept_apart():
    study = Study.template("conservativity")
    items = study.items[study.items["kind"] == "test"].groupby("form").head(30)
    items = items.assign(
        ease=np.tile([0.55, 0.99], 30), lie=items["truth"].map({"true": "false", "false": "true"})
    )
    responses = answers(items, 12, "", key="truth")
    responses["response"] = responses["response"].where(responses["response"] != "", responses.pop("lie"))
    right = (items["ease"] > 0.9) == (items["form"] == "english")
    part, found, _ = analysed(study, responses, [model("net", items, right, items["lie"], "truth")])
    assert {one["form"]: np.sign(one["models"][0]["r"]) for one in found} == {"english": 1, "nonce": -1}
    assert "same_error" not in found[0]["models"][0]
    assert [text.split(":")[0] for text in part.headlines[TITLE]] == ["English", "Made-up word"]


def test_nobody_gives_nothing(study):
    people = nobody(study)
    items = analysed_items(people, study, study.items)
    assert (
        likeness_chapter(build_dataset(study, AnalysisSettings(), "", people, items, [], {}, [], {}))
        == Chapter()
    )


def test_unknown_language_is_refused(tmp_path):
    with pytest.raises(UserError, match=r"frequency_language: there are no word frequencies for 'xx'.* en,"):
        validate(AnalysisSettings, {"frequency_language": "xx"}, tmp_path / "study.toml", "analysis")
