import gzip
import signal
import subprocess
import sys
import time

import pytest
from gensim.models import KeyedVectors

from models.skipgram import memory
from models.skipgram.corpus import tokenise
from models.skipgram.settings import SkipGramSettings
from models.skipgram.training import train


@pytest.fixture
def text(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    path = tmp_path / "text.gz"
    path.write_bytes(gzip.compress(b"No-one can't see the cat, the dog. " * 200 + b"\xff\xfe rare"))
    return path


@pytest.mark.slow
def test_it_reports_and_writes_what_its_options_ask_for(yoked, text, tmp_path):
    numbers = {"dims": 9, "window": 2, "negatives": 3, "min_count": 2, "subsample": 0.1, "epochs": 2}
    numbers |= {"threads": 1, "seed": 7, "smoothing": 0.5, "learning_rate": 0.01}
    options = [f"--{name.replace('_', '-')}={value}" for name, value in numbers.items()]
    result = yoked("train-vectors", text, "out.bin", *options, "--positional", "--static", "--exact")
    for fact in ("1,401 tokens in 201 sentences", "2 stray bytes", "GB of memory", "6 words, 9 dimensions"):
        assert fact in result.output
    assert {path.name for path in tmp_path.iterdir()} == {"text.gz", "out.bin"}
    settings = SkipGramSettings(**numbers, positional=True, static=True, exact=True)
    words, vectors = train(tokenise(text, tmp_path / "corpus"), settings)
    written = KeyedVectors.load_word2vec_format("out.bin", binary=True)
    assert written.index_to_key == words == ["the", "no-one", "can't", "see", "cat", "dog"]
    assert (written.vectors == vectors).all()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("missing.txt out.bin", "no such file"),
        ("text.gz .", "this is a folder"),
        ("text.gz missing/out.bin", "there is no folder"),
        ("text.gz text.gz", "part of the corpus"),
        (". text.gz", "part of the corpus"),
        ("text.gz out.kv.xz", "cannot be compressed"),
        (f"text.gz {'x' * 250}", "cannot be written"),
        ("text.gz out.bin --min-count 401", "commonest occurs 400 times"),
        ("text.gz out.bin --subsample 1e-12", "nothing to learn"),
        ("text.gz out.bin --dims 0", "--dims"),
        ("text.gz out.bin --learning-rate 0", "--learning-rate"),
        ("text.gz out.bin --subsample nan", "--subsample"),
        ("text.gz out.bin --seed 4294967296", "--seed"),
    ],
)
def test_a_mistake_is_named_and_leaves_nothing(yoked, text, tmp_path, arguments, message):
    assert message in yoked("train-vectors", *arguments.split(), status=2).stderr
    assert list(tmp_path.iterdir()) == [text]


def test_too_little_memory_stops_it_before_training(yoked, text, tmp_path, monkeypatch):
    monkeypatch.setattr(memory, "available_bytes", lambda: 0)
    result = yoked("train-vectors", text, "out.bin", status=2)
    assert "Training needs" in result.stderr
    assert "Training on" not in result.stdout
    assert list(tmp_path.iterdir()) == [text]


@pytest.mark.slow
@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no such signals")
@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupted_run_stops_and_leaves_nothing(text, tmp_path, stop):
    hours_of_work = ["--subsample=0", "--dims=10000", "--negatives=1000", "--epochs=1000", "--exact"]
    with subprocess.Popen(
        [sys.executable, "-m", "yoked", "train-vectors", text, "out.bin", *hours_of_work],
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),  # A background job would ignore it.
    ) as process:
        try:
            assert any(line.startswith("Training on") for line in process.stdout)
            time.sleep(0.5)
            process.send_signal(stop)
            errors = process.communicate(timeout=30)[1]
        finally:
            process.kill()
    assert process.returncode == 1
    assert "Traceback" not in errors
    assert list(tmp_path.iterdir()) == [text]
