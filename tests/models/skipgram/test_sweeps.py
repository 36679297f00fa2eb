"""The paper's sweeps, on a generated corpus in which its analogies are planted."""

import json
import random

import pytest
from gensim.models import KeyedVectors

from models.cache import predictions_of
from models.registry import study_models
from models.skipgram import corpus, training
from models.sweeps.workers import LocalWorkers
from stimuli.answers.scoring import score
from stimuli.study import Study
from tests.editing import append, replace, without_models

pytestmark = pytest.mark.slow


def plant(folder, sentences):
    """Each word stands among cues to its domain and cues to its meaning."""
    rng, words = random.Random(0), Study(folder).lexicon.tested
    domains, cells = (
        {key: n for n, key in enumerate(sorted(set(keys)))}
        for keys in zip(*((w.domain, w.cell) for w in words), strict=True)
    )
    lines = []
    for _ in range(sentences):
        word = rng.choice(words)
        cues = [
            f"{kind}{number}x{rng.randrange(6)}"
            for kind, number in (("d", domains[word.domain]), ("c", cells[word.cell])) * 2
        ]
        rng.shuffle(cues)
        lines.append(" ".join([*cues[:2], word.text, *cues[2:]]))
    (folder / "planted.txt").write_text("\n".join(lines))


@pytest.fixture
def planted(folder):
    without_models(folder)
    plant(folder, 20_000)
    append(
        folder / "study.toml",
        '[[models.skipgram]]\ncorpus = "planted.txt"\ngrid.dims = [24]\ntraining.subsample = 0.01',
    )
    return folder


def swept(folder):
    study = Study(folder)
    items, found = study.items[study.items["kind"] == "test"], []
    for model in study_models(study):
        model.workers = LocalWorkers(1)
        run = predictions_of(model, items, folder / "predictions")
        answers = run.tables["answers"].merge(items[["item", "b_star"]])
        answers["correct"] = score(answers, study.task, study.lexicon)
        found.append((run, answers.pivot_table("correct", "setting", "method")))
    return found


def test_all_12_settings_recover_planted_analogies(planted, yoked):
    ((run, accuracy),) = swept(planted)
    settings = run.tables["settings"]
    assert len(settings.drop_duplicates(["window", "positional", "static"])) == len(accuracy) == 12
    assert accuracy[["offset", "multiplication"]].min(axis=None) >= 0.95
    assert accuracy["baseline"].max() <= 0.5
    files = [next(planted.glob("sweeps/skip*")) / name for name in settings["file"]]
    assert len({path.read_bytes() for path in files}) == 12
    assert "nobody" in KeyedVectors.load_word2vec_format(files[0], binary=True)
    yoked("compare", planted)
    summary = json.loads((planted / "results" / "summary.json").read_text())
    assert summary["models"][1]["correct"] >= 171
    assert summary["analogy"]["same_candidates"][1]["accuracy"] >= 0.95


def test_both_sweeps_share_one_tokenising_and_new_items_train_nothing(planted, monkeypatch):
    grid = "grid.window = [2]\ngrid.positional = [true]\ngrid.sentences = [3, 10000, 3000000]"
    append(planted / "study.toml", f'sweeps = ["contexts", "corpus size"]\n{grid}')
    tokenise, calls = corpus.tokenise, []
    monkeypatch.setattr(corpus, "tokenise", lambda *paths: calls.append(paths) or tokenise(*paths))
    _, (run, accuracy) = swept(planted)
    assert len(calls) == 1
    columns = ["sentences", "tokens", "min_count", "static"]
    assert run.tables["settings"][columns].to_numpy().tolist() == [
        [3, 15, 10, True],
        [10_000, 50_000, 10, True],
    ]
    assert accuracy["offset"].tolist() == [0, 1]
    assert (run.provenance["skipped_sentences"], run.provenance["best_setting"]) == ([3_000_000], 2)
    assert (len(run.table), run.table["covered"].sum()) == (3 * 180, 3 * 12)

    monkeypatch.setattr(training, "train", None)
    append(planted / "items.csv", "test,d0x0,d0x1,d1x0,d1x1")
    assert swept(planted)[0][0].table["covered"].sum() == 3 * 181
    assert len(calls) == 1


def test_mistakes_are_named(planted, yoked):
    append(planted / "study.toml", "training.window = 3")
    assert "grid.window" in yoked("sweep", planted, status=2).stderr
    replace(planted / "study.toml", "training.window = 3", "")
    (planted / "planted.txt").unlink()
    assert "planted.txt: no such file" in yoked("sweep", planted, status=2).stderr
