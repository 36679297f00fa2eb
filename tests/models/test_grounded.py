import json
import time

import numpy as np
import pytest

from models.cache import read_predictions
from models.lstm.grounded import network
from models.lstm.grounded.model import GroundedSettings
from models.lstm.grounded.world import World
from stimuli.study import Study
from tests.editing import append, replace, without_models

ADJECTIVES = """word,domain,force
warm,heat,mild
hot,heat,strong
scalding,heat,extreme
big,size,mild
huge,size,strong
colossal,size,extreme
"""


def with_lstm(folder, **settings):
    without_models(folder)
    values = {"networks": 2, "steps": 5, "batch_size": 64, "layers": 1, "units": 16, **settings}
    lines = (f"{key} = {json.dumps(value)}" for key, value in values.items())
    append(folder / "study.toml", "\n".join(["[[models.grounded_lstm]]", *lines]))
    return folder


def provenance(folder):
    return json.loads(next(folder.glob("predictions/*.json")).read_text())


def test_truth_follows_from_the_scene():
    words = Study.template().lexicon.tested
    world = World(words)
    batch = world.draw(np.tile(np.arange(18), 50), np.random.default_rng(0))
    meanings = {
        ("universal", "increasing"): all,
        ("existential", "increasing"): any,
        ("universal", "decreasing"): lambda having: not any(having),
    }
    for number, scene, truth in zip(batch.words, world.features()[batch.entities], batch.truth, strict=True):
        word = words[number]
        having = [entity[-1] for entity in scene if entity[world.domains.index(word.domain)]]
        assert having
        assert truth == meanings[word.cell](having)


def test_a_small_network_learns(folder, yoked):
    yoked("predict", with_lstm(folder, networks=1, steps=700, units=32))
    facts = provenance(folder)
    assert facts["chance"] == 1 / 15
    assert "chance is 1/15" in facts["caveats"][0]
    # With 1 to 6 members and 0 to all of them having the property, each word has its rarer value in
    # (1/2 + ... + 1/7) / 6 of scenes.
    assert facts["majority_baseline"] == pytest.approx(1 - sum(1 / n for n in range(2, 8)) / 6, abs=0.02)
    assert facts["verification_accuracy"] > facts["majority_baseline"] + 0.05  # 7 standard errors


def test_a_run_repeats_exactly_and_follows_its_settings(folder, yoked):
    yoked("predict", with_lstm(folder))
    path = next(folder.glob("predictions/*.csv"))
    first = path.read_bytes()
    members = read_predictions(path).groupby("member")["response"].agg(tuple)
    assert len(members[1]) == 540
    assert members[1] != members[2]
    path.unlink()
    yoked("predict", folder)
    assert path.read_bytes() == first
    assert "Running" not in yoked("predict", folder).stderr
    seen = {first}
    for old, new in [("seed = 1", "seed = 2"), ("steps = 5", "steps = 6")]:
        replace(folder / "study.toml", old, new)
        yoked("predict", folder)
        assert path.read_bytes() not in seen
        seen.add(path.read_bytes())


def test_another_paradigm(folder, yoked):
    (folder / "words.csv").write_text(ADJECTIVES)
    assert "covers 12 of 12" in yoked("predict", with_lstm(folder, networks=1, steps=300)).stdout
    facts = provenance(folder)
    assert facts["chance"] == 1 / 3
    assert facts["verification_accuracy"] > facts["majority_baseline"] + 0.1
    assert "rising degrees: mild, strong, extreme" in facts["caveats"][-1]


def test_frequency_exposure_follows_the_language(folder, yoked, monkeypatch):
    heard, draw = [], World.draw

    def listening(world, words, rng):
        heard.append(words)
        return draw(world, words, rng)

    monkeypatch.setattr(World, "draw", listening)
    yoked("predict", with_lstm(folder, networks=1, steps=1, batch_size=2000, exposure="frequency"))
    counts = np.bincount(heard[0], minlength=18)
    words = [word.text for word in Study(folder).lexicon.tested]
    assert words[counts.argmax()] == "can"
    assert counts[words.index("forbid")] < 20


def test_synonyms_are_covered_and_other_words_are_not(folder, yoked):
    append(folder / "items.csv", "test,everyone,someone,always,sometimes\ntest,red,blue,always,never")
    assert "covers 181 of 182" in yoked("predict", with_lstm(folder)).stdout


@pytest.mark.parametrize(
    ("settings", "reason"),
    [
        ({"exposure": "frequency", "language": "not a language"}, "no word frequencies"),
        ({"learning_rate": 1e30}, "diverged"),
    ],
)
def test_a_network_that_cannot_train_is_missing(folder, yoked, settings, reason):
    assert reason in yoked("predict", with_lstm(folder, **settings), status=2).stderr


def test_an_interruption_stops_the_other_networks(monkeypatch):
    steps = []

    def train(world, exposure, settings, rng, on_step):
        if rng.bit_generator.seed_seq.spawn_key == (0,):
            time.sleep(0.05)
            raise KeyboardInterrupt
        for step in range(500):
            time.sleep(0.01)
            steps.append(step)
            on_step()

    monkeypatch.setattr(network, "train", train)
    study = Study.template()
    with pytest.raises(KeyboardInterrupt):
        GroundedSettings(networks=2).build(study).answer(study.items)
    assert len(steps) < 500
