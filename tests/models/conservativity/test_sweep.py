"""Small sweeps of real networks: on this machine, interrupted, and on a cluster."""

import json
import shutil
import subprocess
import sys
import time
from contextlib import ExitStack

import numpy as np
import pandas as pd
import pytest

from models.cache import predictions_of
from models.lstm.quantifier.jobs import NetworkJob
from models.registry import study_models
from models.sweeps import workers
from stimuli.scaffold import new_study
from stimuli.study import Study
from stimuli.tasks.verification.scenes import LETTERS
from tests.editing import append, replace, without_models

pytestmark = pytest.mark.slow

SMALL = """[[models.quantifier_lstm]]
designs = ["paper"]
runs = 2
networks = 4
training_items = 400
testing_items = 100
test_items = 100
steps = 301
"""


def small_study(folder, settings=SMALL):
    new_study(folder, "conservativity")
    without_models(folder)
    append(folder / "study.toml", settings)
    return folder


def checkpoints(folder):
    return sorted(folder.glob("sweeps/*/checkpoints/*.json.gz"))


def results(folder):
    return {
        path.name: path.read_bytes()
        for path in [*folder.glob("sweeps/*/*.csv"), *folder.glob("predictions/*.csv")]
    }


def model_and_items(folder):
    study = Study(folder)
    return study_models(study)[0], study.items[study.items["kind"] == "test"]


@pytest.fixture(scope="module")
def swept(tmp_path_factory, yoked):
    folder = small_study(tmp_path_factory.mktemp("swept") / "study")
    yoked("sweep", folder, "--workers", 1)
    assert len(results(folder)) == 3
    return folder


def test_no_test_scene_and_no_scene_of_peoples_is_trained_on(tmp_path):
    model, items = model_and_items(
        small_study(tmp_path / "s", "[[models.quantifier_lstm]]\nmax_entities = 12")
    )
    plan = model.experiment(items).plan(model.jobs()[0])

    def spelled(examples):
        scenes = ("".join(LETTERS[zone] for zone in row if zone >= 0) for row in examples.entities.tolist())
        return set(zip(examples.words.tolist(), scenes, strict=True))

    training, test, probes = map(spelled, (plan.training, plan.test, plan.probes))
    assert (len(training), len(test), plan.batches.shape) == (25_500, 4500, (12_750, 8))
    assert not training & test
    assert probes and not {scene for _, scene in training} & set(items["scene"])
    assert set(np.bincount(plan.batches.ravel())) == {4}
    assert plan.evaluate_after[[0, 1, 60, -1]].tolist() == [1, 51, 3001, 12_750]


def test_baselines_agree_with_a_count_by_hand(swept):
    model, items = model_and_items(swept)
    baselines = predictions_of(model, items, swept / "predictions").tables["baselines"]
    plan = model.experiment(items).plan(model.jobs()[0])
    training, test = (
        pd.DataFrame({"word": part.words, "length": (part.entities >= 0).sum(axis=1), "truth": part.truth})
        for part in (plan.training, plan.test)
    )
    share = test["word"].map(training.groupby("word")["truth"].mean())
    at_length = test.join(
        training.groupby(["word", "length"])["truth"].mean().rename("at"), on=["word", "length"]
    )["at"]
    at_length = at_length.where(at_length.ne(0.5) & at_length.notna(), share)
    for column, guess in (("majority", share), ("length_only", at_length)):
        expected = test["truth"].eq(guess > 0.5).groupby(test["word"]).mean()
        assert baselines[column][:6].tolist() == pytest.approx(expected.tolist())


def test_balanced_networks_learn_a_researchers_own_quantifier(tmp_path):
    settings = """[[quantifiers]]
name = "=two"
expression = "a_only >= 2"
[[models.quantifier_lstm]]
designs = ["balanced"]
training = ["=two"]
runs = 1
networks = 1
max_entities = 12
testing_items = 3000
steps = 1500
evaluate_every = 500
learning_rate = 0.01"""
    model, items = model_and_items(small_study(tmp_path / "s", settings))
    model.workers = workers.LocalWorkers(1)
    found = predictions_of(model, items, tmp_path / "predictions")
    curves, baselines = found.tables["curves"], found.tables["baselines"]
    assert baselines["quantifier"].tolist() == ["=two", "all", "only", "mirror of =two", "all", "only"]
    assert baselines["conservative_words"].tolist() == [1, 1, 1, 0, 0, 0]
    assert set(baselines["majority"]) == set(baselines["length_only"]) == {0.5}
    assert curves["balanced_accuracy"][curves["step"] == 1500].min() > 0.9
    answers = found.table.merge(items)
    assert set(answers["quantifier"][answers["covered"]]) == {"all", "only"}
    answers = answers[answers["covered"]]
    assert answers["response"].eq(answers["truth"]).mean() > 0.9
    assert answers["response"].eq(answers["truth"]).equals(answers["probability"] > 0.5)


def test_an_interrupted_sweep_resumes_and_workers_do_not_matter(swept, tmp_path, yoked, monkeypatch):
    folder, run, done = small_study(tmp_path / "s"), NetworkJob.__call__, []

    def interrupted(experiment, job):
        if done:
            raise KeyboardInterrupt
        done.append(job)
        return run(experiment, job)

    with monkeypatch.context() as patch:
        patch.setattr(NetworkJob, "__call__", interrupted)
        yoked("sweep", folder, "--workers", 1, status=1)
    assert results(folder) == {}
    damaged, *kept = checkpoints(folder)
    assert len(kept) == len(done) - 1
    damaged.write_bytes(damaged.read_bytes()[:50])
    times = [path.stat().st_mtime_ns for path in kept]
    yoked("sweep", folder, "--workers", 3)
    assert [path.stat().st_mtime_ns for path in kept] == times
    assert results(folder) == results(swept)


def test_more_networks_add_jobs_and_another_setting_starts_afresh(swept, tmp_path, yoked):
    folder = shutil.copytree(swept, tmp_path / "s")
    replace(folder / "study.toml", "networks = 4", "networks = 5")
    yoked("sweep", folder, "--workers", 1)
    assert len(checkpoints(folder)) == 50
    replace(folder / "study.toml", "steps = 301", "steps = 2")
    yoked("sweep", folder, "--workers", 1)
    assert len(checkpoints(folder)) == 100


def test_a_cluster_that_loses_a_worker_gives_the_same_bytes(swept, tmp_path):
    distributed = pytest.importorskip("distributed")
    folder, address_file = small_study(tmp_path / "s"), tmp_path / "scheduler.json"
    loopback = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]

    def wait_for(condition):
        deadline = time.monotonic() + 180
        while not (found := condition()):
            assert time.monotonic() < deadline
            time.sleep(0.01)
        return found

    with ExitStack() as stack:

        def start(*arguments):
            process = stack.enter_context(subprocess.Popen([sys.executable, "-m", *arguments], cwd=tmp_path))
            stack.callback(process.kill)
            return process

        start("dask", "scheduler", "--port", "0", "--scheduler-file", address_file, *loopback)
        wait_for(lambda: address_file.exists() and address_file.read_text().endswith("}"))
        address = json.loads(address_file.read_text())["address"]
        victim, _ = (
            start("dask", "worker", address, "--name", name, "--nthreads", "1", "--no-nanny", *loopback)
            for name in ("victim", "survivor")
        )
        client = stack.enter_context(distributed.Client(address, set_as_default=False))
        client.wait_for_workers(2, timeout=120)
        where = next(
            at for at, about in client.scheduler_info()["workers"].items() if about["name"] == "victim"
        )
        sweep = start("yoked", "sweep", folder, "--scheduler", address)
        wait_for(lambda: client.processing()[where])
        victim.kill()
        assert len(checkpoints(folder)) < 40
        assert sweep.wait(180) == 0
    assert results(folder) == results(swept)


@pytest.mark.parametrize(
    ("setting", "cause"),
    [
        ('training = ["notall"]', "Did you mean 'not all'?"),
        ('training = ["all"]', "'all' twice"),
        ("max_entities = 4", "too few"),
        ('designs = ["balanced"]\ntest_items = 75', "even numbers"),
        ("epochs = 1000000", "too many"),
    ],
)
def test_an_impossible_design_is_named(tmp_path, yoked, setting, cause):
    folder = small_study(tmp_path / "s", f"[[models.quantifier_lstm]]\n{setting}")
    assert cause in yoked("sweep", folder, "--workers", 1, status=2).stderr
    assert not (folder / "sweeps").exists()


def test_an_absent_scheduler_is_named(swept, yoked, monkeypatch):
    pytest.importorskip("distributed")
    monkeypatch.setattr(workers, "CONNECT_SECONDS", 0.2)
    assert "no Dask scheduler" in yoked("sweep", swept, "--scheduler", "tcp://127.0.0.1:1", status=2).stderr
