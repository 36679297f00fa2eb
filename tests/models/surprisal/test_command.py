"""`yoked surprisal` and `yoked.surprisal`, with their cache."""

import io
import math
import shutil
import subprocess
import sys

import pandas as pd
import pytest

from models.surprisal import cache, lines
from models.surprisal.causal import CausalScorer
from models.surprisal.scorer import TextScore, open_scorer, slor
from stimuli.texts import Text
from yoked import UserError, surprisal

pytestmark = pytest.mark.slow

TEXT = 'The cat sat.\n\n=The "café" sat, too\n'


@pytest.fixture(autouse=True)
def _empty_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("YOKED_CACHE", str(tmp_path / "cache"))


@pytest.fixture
def file(tmp_path):
    path = tmp_path / "texts.txt"
    path.write_text(TEXT, encoding="utf-8")
    return path


@pytest.fixture
def scored(monkeypatch):
    """The texts that reach the model."""
    texts, usual = [], CausalScorer.score_words

    def score_words(self, chunk, corrected):
        texts.extend(text.text for text in chunk)
        return usual(self, chunk, corrected)

    monkeypatch.setattr(CausalScorer, "score_words", score_words)
    return texts


@pytest.mark.parametrize("corrected", [True, False])
def test_a_row_for_each_word(yoked, llama, file, tmp_path, corrected):
    flags = [] if corrected else ["--uncorrected"]
    yoked("surprisal", llama, file, "--out", tmp_path / "out.csv", *flags)
    table = pd.read_csv(tmp_path / "out.csv")
    assert table.drop(columns="surprisal").to_dict("list") == {
        "line": [1, 1, 1, 3, 3, 3, 3],
        "word_position": [1, 2, 3, 1, 2, 3, 4],
        "word": ["The", "cat", "sat.", "'=The", '"café"', "sat,", "too"],
    }
    first, _, last = open_scorer(llama).words(map(Text, TEXT.splitlines()), corrected)
    assert table["surprisal"].tolist() == pytest.approx(first + last, abs=0.001)
    assert pd.read_csv(io.StringIO(yoked("surprisal", llama, file, *flags).stdout)).equals(table)
    from_python = surprisal(llama, TEXT.splitlines(), corrected=corrected)
    pd.testing.assert_frame_equal(from_python.drop(columns="word"), table.drop(columns="word"), atol=0.001)


def test_encodings_and_spaces_change_nothing(yoked, llama, file):
    usual = yoked("surprisal", llama, file).stdout
    for data in (
        *(TEXT.encode(encoding) for encoding in ("utf-8-sig", "utf-16", "cp1252")),
        *(TEXT.replace("\n", ending).encode() for ending in ("\r\n", "\r", " \t\n\ufeff")),
        TEXT.replace(" ", "\u00a0 \u2028").strip().encode(),
    ):
        file.write_bytes(data)
        assert yoked("surprisal", llama, file).stdout == usual


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b" \n\n", "there is no text in it"),
        (b"PK\x03\x04", "a workbook or an archive"),
        (b"The cat sat on the mat.\nThe\0dog sat on the mat.\n", "line 2: a NUL character"),
        (b"A\n" + b"a " * lines.MAX_CHARACTERS, "line 2: it has over 1,000,000 characters"),
        ("é\n".encode() * 400_000 + b"caf\xe9", "line 400001: a character is damaged"),
    ],
)
def test_a_bad_file_is_refused_before_the_model_loads(yoked, llama, file, monkeypatch, data, message):
    monkeypatch.delattr(cache, "open_scorer")
    file.write_bytes(data)
    assert message in yoked("surprisal", llama, file, status=2).stderr


def test_mistakes_leave_files_as_they_were(yoked, llama, file, tmp_path):
    assert "no such file" in yoked("surprisal", llama, tmp_path / "absent.txt", status=2).stderr
    assert "The source is hf:REPO" in yoked("surprisal", "gpt2", file, status=2).stderr
    assert "this is the file of texts" in yoked("surprisal", llama, file, "--out", file, status=2).stderr
    (tmp_path / "config.json").write_text('{"model_type": "t5"}')
    (out := tmp_path / "out.csv").write_text("earlier")
    result = yoked("surprisal", tmp_path, file, "--out", out, status=2)
    assert f"{tmp_path}: it is an encoder-decoder model" in result.stderr
    assert (out.read_text(), file.read_text(encoding="utf-8")) == ("earlier", TEXT)


def test_a_repeated_run_does_not_load_torch(yoked, llama, file):
    first = yoked("surprisal", llama, file).stdout
    command = [sys.executable, "-X", "importtime", "-m", "yoked", "surprisal", llama, file]
    again = subprocess.run(command, capture_output=True, encoding="utf-8", check=True)
    assert again.stdout == first
    assert not {line.split("|")[-1].strip() for line in again.stderr.splitlines()} & {"torch", "transformers"}


def test_only_what_changed_is_scored_again(llama, tmp_path, scored):
    model = shutil.copytree(llama, tmp_path / "model")
    surprisal(model, ["a", "b"])
    surprisal(model, ["b", "c", "a"])
    assert scored == ["a", "b", "c"]
    for change in ({"contexts": "The"}, {"corrected": False}, {"context_tokens": 9}):
        surprisal(model, "a", **change)
    (model / "model.safetensors").touch()
    surprisal(model, "a")
    assert scored[3:] == ["a"] * 4


def test_a_damaged_cache_costs_only_time(llama, tmp_path, capsys):
    first = surprisal(llama, "The cat")
    next(tmp_path.rglob("*.sqlite")).write_bytes(b"damaged" * 100)
    assert surprisal(llama, "The cat").equals(first)
    assert "scores are not cached" in capsys.readouterr().err


def test_a_row_for_each_text(llama):
    items = pd.DataFrame({"text": ["The cat sat.", "The cat sat.", ""], "context": [None, "Look.", None]})
    table = surprisal(llama, items["text"], contexts=items["context"], by="text")
    scores = open_scorer(llama).texts([Text("The cat sat."), Text("The cat sat.", "Look.")])
    for line, (total, tokens) in enumerate(scores, 1):
        assert table.iloc[line - 1].to_dict() == pytest.approx(
            {
                "line": line,
                "text": "The cat sat.",
                "words": 3,
                "tokens": tokens,
                "log_probability": total,
                "mean_log_probability": total / tokens,
                "slor": slor(TextScore(total, tokens), "The cat sat.", "en"),
            },
            abs=0.001,
        )
    assert table.loc[2, "log_probability":].isna().all()
    assert list(surprisal(llama, [])) == ["line", "word_position", "word", "surprisal"]


@pytest.mark.parametrize(
    ("texts", "options", "message"),
    [
        (["a", math.nan], {}, "text 2 is nan, not a string"),
        (["a"], {"contexts": [3]}, "context 1 is 3"),
        (["a", "b"], {"contexts": ["c"]}, "2 texts but 1 context"),
        (pd.DataFrame({"sentence": ["a"]}), {}, "not a table"),
        ("a", {"by": "token"}, 'by is "word" or "text"'),
    ],
)
def test_bad_arguments_are_named(llama, texts, options, message):
    with pytest.raises(UserError, match=message):
        surprisal(llama, texts, **options)
