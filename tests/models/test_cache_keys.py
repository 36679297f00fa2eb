"""Whatever a model reads of the items keys its cached predictions."""

import json

import pytest

from models.base import Predictions
from models.cache import predictions_of
from models.registry import study_models
from stimuli.scaffold import new_study
from stimuli.study import Study
from tests.editing import append, without_models


def is_run(folder, edit=lambda items: items, published=False):
    """Whether the study's first model is asked, with a stand-in for its slow work."""
    study, asked = Study(folder), []
    model, items = study_models(study)[0], edit(study.items.query("kind == 'test'"))
    table = items[["item"]].assign(method="any", response="", covered=False)
    model.answer = lambda _: asked.append(True) or Predictions(model.name, model.kind, table)
    predictions_of(model, items, folder / "predictions", published)
    return bool(asked)


@pytest.mark.parametrize(("sweep", "matters"), [("corpus size", True), ("contexts", False)])
def test_a_domain_decides_what_the_corpus_size_sweep_is_asked(folder, sweep, matters):
    without_models(folder)
    append(folder / "corpus.txt", "some words")
    append(folder / "study.toml", f'[[models.skipgram]]\ncorpus = "corpus.txt"\nsweeps = ["{sweep}"]')
    assert is_run(folder)
    assert not is_run(folder, lambda items: items[::-1])
    assert is_run(folder, lambda items: items.replace({"target_domain": {"place": "object"}})) == matters


def test_networks_are_kept_from_a_new_catch_scene(tmp_path):
    folder = new_study(tmp_path / "study", "conservativity").folder
    assert is_run(folder)
    assert not is_run(folder)
    (folder / "items.csv").write_text("kind,quantifier,scene\ncatch,all,XXOB\n")
    assert is_run(folder)


@pytest.mark.parametrize("change", [{"sentence": "Alle Kreise sind blau."}, {"form": "nonce"}])
def test_a_language_model_reads_the_sentence_and_the_form(tmp_path, change):
    folder = new_study(tmp_path / "study", "conservativity").folder
    without_models(folder)
    (folder / "lm").mkdir()
    (folder / "lm" / "config.json").write_text("{}")
    append(folder / "study.toml", '[[models.language]]\nsource = "lm"')
    assert is_run(folder)
    assert not is_run(folder)
    assert is_run(folder, lambda items: items.assign(**change))


@pytest.mark.parametrize("published", [False, True])
def test_vectors_of_release_1_are_run_again_unless_published(vector_study, published):
    is_run(vector_study)
    path = next(vector_study.glob("predictions/*.json"))
    provenance = json.loads(path.read_bytes())
    del provenance["further_inputs_sha256"]
    path.write_text(json.dumps(provenance))
    assert is_run(vector_study, published=published) != published


@pytest.mark.parametrize(("own", "language"), [("", "de"), ('language = "fr"', "fr")])
def test_the_grounded_lstm_hears_the_studys_language(folder, own, language):
    without_models(folder)
    append(folder / "study.toml", f'[wording]\nlanguage = "de"\n[[models.grounded_lstm]]\n{own}')
    assert study_models(Study(folder))[0].fingerprint()["language"] == language
