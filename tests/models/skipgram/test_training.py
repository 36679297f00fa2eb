from collections import Counter

import numpy as np
import pytest

from models.skipgram import kernel, training
from models.skipgram.corpus import tokenise
from models.skipgram.pairs import BOUNDARY, GAP
from models.skipgram.settings import SkipGramSettings
from models.skipgram.training import train
from models.skipgram.vocabulary import Noise, Vocabulary
from stimuli.support.errors import UserError


def settings(**changes):
    return SkipGramSettings(
        **{"dims": 20, "window": 2, "negatives": 5, "min_count": 1, "subsample": 0} | changes
    )


def corpus_of(lines, folder):
    (folder / "text.txt").write_text("\n".join(lines))
    return tokenise(folder / "text.txt", folder / "corpus")


@pytest.fixture(scope="module")
def topics(tmp_path_factory):
    """Each sentence keeps to the words with one first letter."""
    rng = np.random.default_rng(0)
    lines = [" ".join(f"{topic}{n}" for n in rng.integers(10, size=8)) for topic in "abcde" * 600]
    return corpus_of(lines, tmp_path_factory.mktemp("topics"))


@pytest.fixture(autouse=True)
def _many_blocks(monkeypatch):
    monkeypatch.setattr(training, "BLOCK_PAIRS", 8000)


@pytest.fixture
def calls(monkeypatch):
    """The batches, negatives and rates that reach the kernel."""
    seen, update = [], kernel.shared_update
    monkeypatch.setattr(kernel, "shared_update", lambda *given: (seen.append(given[2:]), update(*given)))
    return seen


def cosines(vectors):
    units = vectors / np.linalg.norm(vectors, axis=1, keepdims=True)
    return units @ units.T


@pytest.mark.parametrize(
    "changes", [{}, {"exact": True}, {"threads": 3}, {"positional": True, "static": True}]
)
def test_words_of_a_topic_come_together(topics, changes):
    words, vectors = train(topics, settings(**changes))
    assert vectors.shape == (50, 20)
    same = np.equal.outer(*[[word[0] for word in words]] * 2)
    assert cosines(vectors)[same].min() > cosines(vectors)[~same].max() + 0.3


def test_only_positional_contexts_tell_before_from_after(tmp_path):
    lines = [
        line for n in range(4000) for line in (f"early x{n % 9}", f"x{n % 9} late", f"y{n % 7} z{n % 5}")
    ]
    corpus, similarity = corpus_of(lines, tmp_path), {}
    for positional in (False, True):
        words, vectors = train(corpus, settings(positional=positional))
        similarity[positional] = cosines(vectors)[words.index("early"), words.index("late")]
    assert similarity[False] > 0.95
    assert similarity[True] < 0.5


@pytest.mark.parametrize("exact", [False, True])
def test_one_thread_and_one_seed_repeat_exactly(topics, exact):
    first, again, other = (
        train(topics, settings(seed=seed, exact=exact, subsample=0.01))[1] for seed in (1, 1, 2)
    )
    assert first.tobytes() == again.tobytes() != other.tobytes()


def test_each_epoch_trains_every_pair_once_at_a_falling_rate(topics, calls, monkeypatch):
    monkeypatch.setattr(training, "CALL_NEGATIVES", 1000)
    train(topics, settings(epochs=3))
    assert sum(batches.sizes.sum() for batches, _, _ in calls) == 3 * 3000 * 2 * (7 + 6)
    rates = np.concatenate([rates for _, _, rates in calls])
    np.testing.assert_allclose(rates, np.linspace(0.025, 0, len(rates)), atol=1e-4)


def test_negatives_come_from_the_pairs_position_by_smoothed_frequency(tmp_path, calls):
    train(corpus_of(["a " * 16 + "b"] * 1000, tmp_path), settings(positional=True))
    drawn = Counter()
    for batches, negatives, _ in calls:
        assert (negatives // 2 == batches.contexts[:, :1, None] // 2).all()
        drawn.update(negatives.ravel().tolist())
    assert [drawn[row] / (drawn[row] + drawn[row - 1]) for row in (1, 3, 5, 7)] == pytest.approx(
        [1 / 9] * 4, abs=0.01
    )


def test_noise_follows_its_weights():
    weights = 1 / np.arange(1, 200) ** 0.75
    expected = 10**6 * weights / weights.sum()
    counts = np.bincount(Noise(weights).draw((10**6,), np.random.default_rng(0)))
    assert (abs(counts - expected) < 4.5 * expected**0.5).all()


def test_rare_words_go_and_frequent_ones_are_thinned_by_the_square_root(tmp_path):
    corpus = corpus_of(["rare", *["seldom"] * 1000, *["often " * 9] * 1000, *["most " * 90] * 1000], tmp_path)
    vocabulary = Vocabulary(corpus, settings(min_count=1000, subsample=0.01))
    assert corpus.spell(vocabulary.numbers) == ["most", "often", "seldom"]
    ranks = vocabulary.thinned(np.concatenate(list(corpus.blocks())), np.random.default_rng(0))
    kept = Counter(ranks.tolist())
    assert (ranks[0], kept[BOUNDARY], kept[2]) == (GAP, 3001, 1000)
    assert (kept[0], kept[1]) == pytest.approx((90_000 / 90**0.5, 9000 / 3), rel=0.04)


def test_divergence_is_reported(topics):
    with pytest.raises(UserError, match=r"diverged.*--learning-rate"):
        train(topics, settings(learning_rate=1, negatives=200))


def test_a_text_without_pairs_gives_no_random_vectors(tmp_path):
    with pytest.raises(UserError, match="nothing to learn"):
        train(corpus_of(["a", "list", "of", "words"], tmp_path), settings())
