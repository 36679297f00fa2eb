"""What every task must pass: those that are registered, and one by the word that is defined in a test."""

import math

import pytest

import yoked as api
from analysis.report.output import FORMATS
from experiment.export.ethics import STATIC
from models.registry import Models, study_models
from stimuli.lists.files import read_lists
from stimuli.study import Study
from stimuli.tasks import TASKS
from tests.contract.studies import EFFECT, NUMERIC, oracle, templates_of
from tests.drawing import blank_figures
from tests.editing import append
from tests.serving import Person, application, stored

pytestmark = [pytest.mark.slow, pytest.mark.drawn]

REGISTERED = list(TASKS)
every_task = pytest.mark.parametrize("name", [*REGISTERED, "pace"])

MODELS = {
    "vectors": 'source = "vectors.txt"',
    "grounded_lstm": "",
    "quantifier_lstm": "",
    "skipgram": 'corpus = "vectors.txt"',
    "language_lstm": 'corpus = "vectors.txt"',
    "language": 'source = "hf:distilbert/distilgpt2"',
    "predictions": 'file = "oracle.csv"',
}


@pytest.mark.parametrize("name", REGISTERED)
def test_it_has_a_template_and_a_screen(name):
    assert templates_of(name)
    assert (STATIC / "tasks" / f"{name}.js").is_file()


@every_task
def test_every_test_item_is_on_a_list_and_no_screen_has_its_key(planted, name):
    study = Study(planted(name))
    listed = {item for table in read_lists(study).values() for item in table["item"]}
    assert listed >= set(study.items["item"][study.items["kind"] == "test"])
    for item in study.items.to_dict("records"):
        assert study.task.display(item) == study.task.display(item | {study.task.key: "another"})


@every_task
def test_what_is_sent_to_the_routes_is_what_is_observed(planted, name):
    folder = planted(name)
    study = Study(folder)
    task = study.task
    with application(folder) as app:
        person = Person(app, folder)
        person.consent()
        shown = read_lists(study)[1].to_dict("records")
        sent = [
            ({"response": "anything"} if task.measure.binary else task.as_trial(task.typical_values(item)))
            | ({"response": task.keys(item[task.key])[0]} if item[task.key] else {})
            for item in shown
        ]
        for position, trial in enumerate(sent, 1):
            person.save(position, **trial)
        assert person.finish()["state"] == "finished"
    kept = stored(folder)
    assert kept.participants["status"].tolist() == ["usable"]
    observed = task.observe(kept.responses, study.lexicon)
    assert list(observed) == ["participant", "item", "unit", "value"]
    assert observed["unit"].is_unique
    expected = [
        [1]
        if task.measure.binary
        else pytest.approx(task.typical_values(item), abs=0.5)
        if task.unit == "word"
        else [float(trial["response"])]
        for item, trial in zip(shown, sent, strict=True)
    ]
    scored = [at for at, item in enumerate(shown) if item[task.key] or not task.measure.binary]
    assert observed["value"].groupby(level=0).agg(list)[scored].tolist() == [expected[at] for at in scored]


@pytest.mark.network
@every_task
def test_each_kind_of_model_runs_on_it_or_says_why_not(planted, name):
    assert set(MODELS) == set(Models.model_fields)
    folder = planted(name)
    oracle(Study(folder)).to_csv(folder / "oracle.csv")
    (folder / "vectors.txt").write_text("a 1 0\n")
    append(folder / "study.toml", "\n".join(f"[[models.{kind}]]\n{keys}" for kind, keys in MODELS.items()))
    study = Study(folder)
    models = study_models(study)
    assert {model.kind for model in models if model.supports(study.task)} >= {"own"}
    assert all(model.scope for model in models if not model.supports(study.task))
    if name in NUMERIC:  # None of the others can give a number, and none may seem to.
        assert set(api.predict(folder)["model"]) == {"oracle"}


@every_task
def test_compare_recovers_the_planted_effect_and_the_oracle_from_shared_data_too(
    planted, yoked, name, monkeypatch
):
    monkeypatch.setattr("analysis.report.output.FORMATS", {"svg": FORMATS["svg"]})
    folder = planted(name, simulated=True)
    study = Study(folder)
    measure = study.task.measure
    yoked("export", folder, "--format", "psychds", "--out", folder / "shared")
    results = api.compare(folder, predictions=oracle(study))
    with blank_figures():
        summary, shared = results.summary, api.compare(folder / "shared", predictions=oracle(study)).summary
    assert shared["human"]["by_person"] == pytest.approx(summary["human"]["by_person"])
    assert shared["likeness"][0]["models"][0] == pytest.approx(summary["likeness"][0]["models"][0])
    assert 0 < len(summary["exclusions"]) < 8  # The careless.
    assert (summary["human"]["accuracy"] is None) == (summary["human"]["mean"] is not None) != measure.binary
    (effect,) = summary["regression"]["mixed"]["contrasts"]
    assert (effect["level"], effect["against"]) == ("up", "down")
    assert effect["p"] < 0.01
    if measure.binary:  # Guessing dilutes it.
        assert EFFECT / 3 < effect["estimate"] < math.log(effect["high"]) < 2 * EFFECT
    else:
        assert effect["low"] < EFFECT * study.task.simulated_sd < effect["high"]
    least_r = 0.9 if name == "reading" else 0.95  # Its Latin square leaves ten readers for each word.
    for form in summary["likeness"]:
        (model,) = (row for row in form["models"] if not row["control"])
        ease = next(row for row in form["predictors"] if row["predictor"] == "ease")
        assert model["r_low"] > 0
        assert ease["r"] > (0.3 if measure.binary else least_r)
    page = results.report.read_text(encoding="utf-8")
    assert ">nan" not in page
    if not measure.binary:
        assert summary["models"][0]["r"] > least_r
        prose = page[page.index("<main>") : page.index("Provenance</h2>")].split("base64,")
        text = " ".join(part.partition('"')[2] if at else part for at, part in enumerate(prose))
        for word in ("accuracy", "right answer", "odds", "κ", "chance", "majority", "hard"):
            assert word not in text.replace("may be chance", "")
