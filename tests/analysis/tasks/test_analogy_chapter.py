"""Vectors on the grounded LSTM's candidates, and by target domain, against gensim on the same vectors."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from gensim.models import KeyedVectors

from analysis.dataset import build_dataset
from analysis.people import nobody
from analysis.settings import AnalysisSettings
from analysis.tasks.analogy.chapter import analogy_chapter
from models.base import Predictions
from models.vectors.model import Vectors, VectorSettings
from models.vectors.search import METHODS
from stimuli.study import Study

pytestmark = pytest.mark.drawn

STUDY = Study.template()
ITEMS = STUDY.items.query("kind == 'test'")
WORDS = [word.text for word in STUDY.lexicon.tested]


@pytest.fixture(scope="module")
def vectors():
    """Each word is its domain, its cell and much noise, among 400 other words."""
    random, found = np.random.default_rng(0), KeyedVectors(12)
    parts = {
        part: random.normal(size=12) for word in STUDY.lexicon.tested for part in (word.domain, word.cell)
    }
    rows = [parts[word.domain] + parts[word.cell] + random.normal(size=12) for word in STUDY.lexicon.tested]
    found.add_vectors([*WORDS, *(f"w{at}" for at in range(400))], [*rows, *random.normal(size=(400, 12))])
    return found


def run_of(vectors, tmp_path):
    vectors.save_word2vec_format(tmp_path / "v.txt")
    return Vectors(STUDY, VectorSettings(source=str(tmp_path / "v.txt"))).answer(ITEMS)


def chapter_of(*runs):
    return analogy_chapter(
        build_dataset(STUDY, AnalysisSettings(), "", nobody(STUDY), ITEMS, runs, {}, [], {})
    )


def two_networks():
    """One is always right, and the other on half of the items."""
    half = ITEMS["b_star"].where(np.arange(len(ITEMS)) % 2 == 0, "wrong")
    table = pd.concat(
        ITEMS[["item"]].assign(method=method, response=responses, covered=True, member=member)
        for method in METHODS
        for member, responses in enumerate([ITEMS["b_star"], half])
    )
    return Predictions("grounded", "lstm", table.reset_index(drop=True), {"chance": 1 / 15})


def test_vectors_stand_beside_the_lstm_on_its_candidates(vectors, tmp_path):
    few = vectors.vectors_for_all(WORDS)

    def by_product(a, a_star, b):
        s = {term: 1 - few.distances(term, WORDS) / 2 for term in (a, a_star, b)}
        return pd.Series(s[a_star] * s[b] / (s[a] + 0.001), WORDS).drop([a, a_star, b]).idxmax()

    rows = ITEMS[["a", "a_star", "b", "b_star"]].to_numpy()
    offset = np.mean([few.most_similar([a_star, b], [a])[0][0] == key for a, a_star, b, key in rows])
    product = np.mean([by_product(*terms) == key for *terms, key in rows])
    chapter = chapter_of(run_of(vectors, tmp_path), two_networks())
    table = chapter.summary["analogy"]["same_candidates"].set_index(["model", "method"])
    assert list(table.loc["v.txt", "accuracy"][1:]) == pytest.approx([offset, product])
    assert list(table.loc[("grounded", "offset"), ["accuracy", "lowest", "highest"]]) == [0.75, 0.5, 1]
    assert set(zip(table["items"], table["candidates"], strict=True)) == {(180, 15)}
    whole, same = chapter.finding
    assert whole.endswith("of 180 items with the offset method, where chance is 1/415.")
    assert same.endswith(
        f"chance is 0.07, the offset method's accuracy is {offset:.2f} for v.txt and 0.75 for grounded."
    )


def test_a_synonym_stands_in_for_a_candidate_and_a_missing_one_changes_chance(vectors, tmp_path):
    kept, fewer = [word for word in WORDS if word != "never"], KeyedVectors(12)
    fewer.add_vectors([word.replace("forbid", "prohibit") for word in kept], vectors[kept])
    run = run_of(fewer, tmp_path)
    assert "forbid" in set(run.table["paradigm_response"])
    chapter = chapter_of(run, two_networks())
    assert list(chapter.summary["analogy"]["same_candidates"]["candidates"]) == [14] * 3 + [15] * 3
    assert "the same" not in " ".join(chapter.finding)


def test_predictions_of_release_1_have_no_such_score(vectors, tmp_path):
    run = run_of(vectors, tmp_path)
    chapter = chapter_of(replace(run, table=run.table.drop(columns="paradigm_response")), two_networks())
    assert chapter.summary["analogy"]["same_candidates"].empty


def test_ranks_by_target_domain(vectors, tmp_path):
    ranks = pd.Series(
        [word for word, _ in vectors.most_similar([row.a_star, row.b], [row.a], topn=500)].index(row.b_star)
        + 1
        for row in ITEMS.itertuples()
    ).groupby(ITEMS["target_domain"].to_numpy())
    table = chapter_of(run_of(vectors, tmp_path)).summary["analogy"]["by_target_domain"]
    table = table.query("method == 'offset'").set_index("target_domain")
    assert table["in_top_100"].min() < 1
    for domain, own in ranks:
        expected = [30, own.eq(1).mean(), own.le(100).mean(), own[own <= 100].mean()]
        assert list(table.loc[domain, ["items", "accuracy", "in_top_100", "mean_rank"]]) == pytest.approx(
            expected
        )
