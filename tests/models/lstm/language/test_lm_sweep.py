"""[[models.language_lstm]], from study.toml to the report."""

import json
import random
import shutil
from itertools import product

import numpy as np
import pandas as pd
import pytest
import tomli_w

import yoked as api
from models.lstm.language.network import Network
from models.vectors.store import open_space
from tests.editing import append, replace, study_of
from tests.models.lstm.language import grammar

pytestmark = [pytest.mark.slow, pytest.mark.drawn]


def swept(folder, task, items, corpus, **settings):
    table = {
        "corpus": str(corpus),
        "networks": 2,
        "words": [3000],
        "training": grammar.SMALL,
        "device": "cpu",
    }
    models = tomli_w.dumps({"design": {"lists": 1}, "models": {"language_lstm": [table | settings]}})
    return study_of(folder, task, items, models).folder


def checkpoints(folder):
    (path,) = (folder / "sweeps").glob("lstm-*/checkpoints.csv")
    table = pd.read_csv(path)
    return table.assign(file=[path.parent / str(file) for file in table["file"]])


def compared(yoked, folder, rows):
    yoked("sweep", folder, "--workers", 1)
    pd.DataFrame(rows).to_csv(folder / "answers.csv", index=False)
    return api.compare(folder, responses=folder / "answers.csv", out=folder / "results")


def point(results, learner, method, place):
    (curve,) = results.summary["learning_curves"]
    return [row for row in curve["points"] if (row["learner"], row["method"]) == (learner, method)][place]


def test_likeness_to_people_grows_with_the_words_seen(yoked, tmp_path):
    rng = random.Random(1)
    pairs = [
        [grammar.sentence(noun, plural, "", "", False, verb, number) for number in (plural, not plural)]
        for noun, plural, verb in product(grammar.NOUNS[:4], (False, True), grammar.VERBS)
    ]
    sentences = [*(text for pair in pairs for text in pair), "The yak falls."]
    items = "\n".join(["sentence", *sentences])
    (tmp_path / "corpus.txt").write_text(grammar.corpus(8000, with_other=0))
    folder = swept(tmp_path, "rating", items, "corpus.txt", words=[3000, 10**9])
    rows = [
        {"participant": person, "sentence": text, "response": (6, 2)[at % 2] + rng.randint(-1, 1)}
        for person in range(4)
        for at, text in enumerate(sentences)
    ]
    results, saved = compared(yoked, folder, rows), checkpoints(folder)
    people = pd.DataFrame(rows).groupby("sentence", sort=False)["response"].mean().to_numpy()[:-1]
    for place, (_, own) in enumerate(saved.groupby("words")):
        logs = [api.surprisal(file, sentences[:-1], by="text")["log_probability"] for file in own["file"]]
        assert not np.allclose(*logs)
        found = point(results, "LSTM", "log probability", place)
        assert found["r"] == pytest.approx(np.corrcoef(np.mean(logs, 0), people)[0, 1], abs=1e-3)
        assert found["n"] == len(people)
    assert list(saved["words_seen"][:2]) == [0, pytest.approx(3000 + 160, abs=160)]
    gain = results.summary["learning_curves"][0]["against_untrained"][0]
    assert abs(gain["untrained_r"]) < 0.3 and gain["r"] > 0.8
    assert gain["low"] < gain["difference"] == pytest.approx(gain["r"] - gain["untrained_r"])
    assert results.summary["models"][0]["r"] == pytest.approx(gain["r"])
    page = results.report.read_text("utf-8")
    assert "checkpoints at 1,000,000,000 words" in page and "It does not know 1 word: yak" in page
    assert "skip-gram" not in page
    assert (folder / "results" / "figures" / "learning_curve.png").is_file()


def test_on_reading_times_each_word_is_a_unit(yoked, short_corpus, tmp_path):
    sentences = [*(pair[0] for pair in grammar.minimal_pairs()[::4]), "The yak falls."]
    folder = swept(tmp_path, "reading", "\n".join(["sentence", *sentences]), short_corpus, words=[])
    rng = random.Random(1)
    rows = [
        {
            "participant": person,
            "sentence": text,
            "word_position": at,
            "word": word,
            "rt_ms": rng.uniform(250, 450),
        }
        for person in range(3)
        for text in sentences
        for at, word in enumerate(text.split(), 1)
    ]
    results, saved = compared(yoked, folder, rows), checkpoints(folder)
    people = pd.DataFrame(rows).groupby(["sentence", "word_position"], sort=False)["rt_ms"].mean()
    for place, (_, own) in enumerate(saved.groupby("words")):
        bits = pd.Series(np.mean([api.surprisal(file, sentences)["surprisal"] for file in own["file"]], 0))
        found = point(results, "LSTM", "surprisal", place)
        assert found["r"] == pytest.approx(bits.corr(people.reset_index(drop=True)), abs=1e-3)
        assert found["n"] == len(people) - 1
    (trained,), untrained = results.summary["reading"]["models"], point(results, "LSTM", "surprisal", 0)
    for name in ("gain", "gain_low", "slope", "slope_high"):
        assert untrained[name] != found[name] == pytest.approx(trained[name])
    assert "has a held-out gain of" in results.report.read_text("utf-8")


def test_a_sweep_that_covers_no_item_says_so(yoked, short_corpus, tmp_path):
    folder = swept(tmp_path, "rating", "sentence\nYaks graze.", short_corpus, networks=1, words=[])
    assert "LSTM covers none of the items" in yoked("compare", folder).output


ANALOGIES = "\n".join(
    ["a,a_star,b,b_star", *(f"{a},{a}s,{b},{b}s" for a, b in grammar.UNSEEN), "dog,dogs,yak,yaks"]
)
SKIPGRAM = {"subsample": 0.0, "min_count": 60}


@pytest.fixture(scope="module")
def analogies(yoked, short_corpus, tmp_path_factory):
    folder = tmp_path_factory.mktemp("analogies")
    swept(folder, "analogy", ANALOGIES, short_corpus, words=[50, 3000], skipgram=SKIPGRAM)
    yoked("sweep", folder, "--workers", 1)
    return folder


def test_skipgram_stands_beside_it_on_the_same_words(analogies):
    results, saved = api.compare(analogies), checkpoints(analogies)
    seen = saved.pivot(index=["words", "member"], columns="learner", values="words_seen").drop(0)
    assert list(seen["LSTM"]) == list(seen["skip-gram"])
    for learner in ("LSTM", "skip-gram"):
        own, scores = saved[saved["learner"].eq(learner) & saved["words"].eq(saved["words"].max())], []
        for space in map(open_space, own["file"].map(str)):
            unit = dict(zip(space.words, space.vectors, strict=True))
            scores.append(0)
            for a, b in grammar.UNSEEN:
                target = unit[f"{a}s"] - unit[a] + unit[b]
                scores[-1] += max(set(unit) - {a, f"{a}s", b}, key=lambda x: unit[x] @ target) == f"{b}s"
        found = point(results, learner, "offset", -1)
        expected = np.array([np.mean(scores), min(scores), max(scores)]) / len(grammar.UNSEEN)
        assert [found["accuracy"], found["lowest"], found["highest"]] == pytest.approx(expected)
    nothing = point(results, "skip-gram", "offset", 0)
    assert (nothing["covered"], nothing["accuracy"]) == (0, 0)


def test_new_items_are_scored_without_training_again(yoked, analogies, tmp_path, monkeypatch):
    folder = shutil.copytree(analogies, tmp_path / "more")
    append(folder / "items.csv", "fall,falls,wait,waits")
    monkeypatch.delattr(Network, "learn")
    yoked("sweep", folder, "--workers", 1)
    assert api.predict(folder)["item"].nunique() == len(grammar.UNSEEN) + 2


def test_a_cluster_gives_the_same_bytes(yoked, analogies, tmp_path):
    distributed = pytest.importorskip("distributed")
    folder = shutil.copytree(
        analogies, tmp_path / "s", ignore=shutil.ignore_patterns("sweeps", "predictions")
    )
    options = {"host": "127.0.0.1", "protocol": "tcp", "dashboard_address": None, "processes": False}
    with distributed.LocalCluster(n_workers=1, threads_per_worker=2, **options) as cluster:
        yoked("sweep", folder, "--scheduler", cluster.scheduler_address)
    ours, theirs = (next(own.glob("sweeps/*/learning_curve.csv")).read_bytes() for own in (analogies, folder))
    assert ours == theirs


def test_a_plan_pins_its_corpus_and_a_shared_data_set_needs_none(yoked, analogies, short_corpus, tmp_path):
    folder = shutil.copytree(analogies, tmp_path / "planned")
    for page in ("consent", "debrief"):
        (folder / "pages" / f"{page}.md").write_text("Words.")
    yoked("lists", folder)
    yoked("freeze", folder)
    plan = next(folder.rglob("plan-1.json")).read_text()
    assert len(json.loads(plan)["study"]["models"]["LSTM"]["revision"]) == 64
    assert str(short_corpus.parent) not in plan
    yoked("simulate", folder, "--participants", 5)
    replace(folder / "study.toml", 'device = "cpu"', 'device = "cpu"\nthreads = 2')
    here = api.compare(folder).summary
    assert [one["setting"] for one in here["preregistration"]["deviations"]] == ["models.LSTM.threads"]
    yoked("export", folder, "--format", "psychds", "--out", tmp_path / "shared")
    assert not [*(tmp_path / "shared").rglob("*.safetensors")]
    there = api.compare(tmp_path / "shared").summary
    assert there["missing_models"] == here["missing_models"]
    assert (
        pd.DataFrame(there["learning_curves"][0]["points"])
        .round(6)
        .equals(pd.DataFrame(here["learning_curves"][0]["points"]).round(6))
    )
