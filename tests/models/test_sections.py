"""Scores on Google's questions-words.txt, against gensim's `evaluate_word_analogies`."""

import json
from pathlib import Path

import numpy as np
import pytest
from gensim.models import KeyedVectors
from gensim.test.utils import datapath
from threadpoolctl import threadpool_limits

from models.vectors.analogies import section_report
from models.vectors.store import open_space

pytestmark = pytest.mark.slow

MINILM = "hf:sentence-transformers/all-MiniLM-L6-v2"


def predicted_sections(yoked, folder, source, settings=""):
    (folder / "study.toml").write_text(f'format = 1\n[[models.vectors]]\nsource = "{source}"\n{settings}\n')
    yoked("predict", folder)
    return json.loads(next(folder.glob("predictions/*.json")).read_bytes())["sections"]


def assert_agrees(ours, words, vectors, path, most_frequent):
    keyed = KeyedVectors(vectors.shape[1])
    keyed.add_vectors(words, vectors)
    with threadpool_limits(1):  # Threads slow its thousands of small products on a busy machine.
        _, (*theirs, total) = keyed.evaluate_word_analogies(str(path), restrict_vocab=most_frequent)
    assert total["correct"] and total["incorrect"]
    assert [(row["section"], row["offset"], row["scored"] - row["offset"]) for row in ours] == [
        (row["section"], len(row["correct"]), len(row["incorrect"])) for row in theirs
    ]


@pytest.mark.network
def test_the_whole_file_on_real_vectors(yoked, tmp_path):
    path = tmp_path / "questions-words.txt"
    path.write_bytes(Path(datapath(path.name)).read_bytes())
    ours = predicted_sections(yoked, tmp_path, MINILM, "most_frequent = 6000")
    assert sum(row["questions"] for row in ours) == 19_544
    space = open_space(MINILM)
    assert_agrees(ours, space.words, space.vectors, path, 6000)


def test_cased_vectors_and_contradictory_lines(yoked, tmp_path):
    rng = np.random.default_rng(1)
    words = rng.permutation([f"{letter}{number}" for letter in "wW" for number in range(12)]).tolist()
    vectors = rng.standard_normal((len(words), 8), np.float32)
    (tmp_path / "vectors.txt").write_text(
        "".join(f"{word} {' '.join(map(str, row))}\n" for word, row in zip(words, vectors, strict=True))
    )
    lines = [" ".join(f"{rng.choice(['w', 'W'])}{n}" for n in rng.permutation(13)[:4]) for _ in range(900)]
    path = tmp_path / "questions-words.txt"
    path.write_text("\n".join([": one", *lines[:600], ": two", *lines[300:]]))
    ours = predicted_sections(yoked, tmp_path, "vectors.txt", 'most_frequent = 13\nterm_case = "commonest"')
    assert_agrees(ours, words, vectors, path, 13)


@pytest.fixture
def small(tmp_path):
    (tmp_path / "vectors.txt").write_text("a 1 0 0\nb 1 1 0\nc 0 0 1\nd 0 1 1\ne -1 -1 0\n")
    (tmp_path / "questions-words.txt").write_text(": one\na b c d\na b c e\n: two\na b c f\nf b c d\n")
    return tmp_path


def test_the_report(yoked, small):
    report = section_report(predicted_sections(yoked, small, "vectors.txt"))
    assert [" ".join(line.split()) for line in report.split("\n")] == [
        "questions scored baseline offset multiplication",
        "one 2 2 1 (50.0%) 1 (50.0%) 1 (50.0%)",
        "two 2 0 - - -",
        "all sections 4 2 1 (50.0%) 1 (50.0%) 1 (50.0%)",
    ]


def test_a_renamed_section_is_not_served_from_the_cache(yoked, small):
    predicted_sections(yoked, small, "vectors.txt")
    path = small / "questions-words.txt"
    path.write_text(path.read_text().replace("two", "three"))
    assert [row["section"] for row in predicted_sections(yoked, small, "vectors.txt")] == ["one", "three"]


def test_vectors_without_any_of_the_words_score_nothing(yoked, small):
    (small / "vectors.txt").write_text("x 1 0\ny 0 1\n")
    assert [row["scored"] for row in predicted_sections(yoked, small, "vectors.txt")] == [0, 0]


def test_a_line_is_scored_by_its_own_key_beside_the_studys_item(yoked, small):
    (small / "items.csv").write_text("a,b,c,d\na,b,c,f\n")
    one, _ = predicted_sections(yoked, small, "vectors.txt")
    assert (one["scored"], one["offset"]) == (2, 1)
