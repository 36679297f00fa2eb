"""Known truths are recovered, and intervals and tests keep their stated rates."""

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

from analysis.stats.consistency import error_consistency
from analysis.stats.likeness import HumanItemMeans
from analysis.stats.sampling import Sampling
from tests.analysis.stats.likeness.crowds import World, binary_model, graded_model, unrelated_model

pytestmark = pytest.mark.slow

STUDIES = 200
# Of 200 studies at a true 95%, fewer than 1 in 500 runs falls outside these.
LEAST, MOST = 0.90, 0.995
WORLD = World()


def covers(found, truth):
    return found.low <= truth <= found.high


@pytest.fixture(scope="module")
def studies():
    rng = np.random.default_rng(5)
    ease, true, ceiling = WORLD.population()
    truths = {model: WORLD.true_r(model) for model in (graded_model, binary_model, unrelated_model)}
    right = binary_model(ease, rng)
    kappa = 2 * np.cov(right, true)[0, 1] / (right.mean() + true.mean() - 2 * right.mean() * true.mean())
    rows = []
    for seed in range(STUDIES):
        trials, ease = WORLD.study(rng)
        means, row = HumanItemMeans(Sampling(trials), seed, splits=25), {}
        for model, truth in truths.items():
            found = means.correlation(model(ease, rng))
            row |= {model.__name__: covers(found, truth), f"{model.__name__} error": found.value - truth}
        top = means.ceiling(means.everywhere)
        share = means.share_of_best(graded_model(ease, rng))
        design = sparse.csr_array(np.column_stack([np.ones(len(ease)), ease, ease**2, ease**3]))
        row |= {
            "ceiling": covers(top, ceiling),
            "ceiling error": top.value - ceiling,
            "share": covers(share, truths[graded_model] / ceiling),
            "kappa": covers(error_consistency(means.sampling, binary_model(ease, rng)), kappa),
            "no kappa": covers(error_consistency(means.sampling, unrelated_model(ease, rng)), 0),
            "no partial": covers(means.correlation(graded_model(ease, rng), design), 0),
            "no difference": means.difference(binary_model(ease, rng), binary_model(ease, rng))[2].p >= 0.05,
            "power": means.difference(ease, unrelated_model(ease, rng))[2].p < 0.05,
        }
        rows.append(row)
    return pd.DataFrame(rows).mean()


@pytest.mark.slow
@pytest.mark.parametrize("what", ["graded_model", "binary_model", "unrelated_model", "ceiling"])
def test_true_value_is_recovered(studies, what):
    assert abs(studies[f"{what} error"]) < 0.025


@pytest.mark.parametrize(
    "what",
    [
        "graded_model",
        "binary_model",
        "unrelated_model",
        "ceiling",
        "share",
        "kappa",
        "no kappa",
        "no partial",
    ],
)
def test_interval_covers_at_about_its_rate(studies, what):
    assert LEAST <= studies[what] <= MOST


def test_difference_holds_its_level_and_has_power(studies):
    assert LEAST <= studies["no difference"] <= MOST
    assert studies["power"] > 0.95


@pytest.mark.slow
def test_few_unlike_people_widen_the_interval():
    """With many items, nearly all the uncertainty is in who took part, which Fisher's interval misses."""
    world, rng = World(items=600, lists=1, per_list=12, slope_sd=0.8), np.random.default_rng(3)
    truth, ours, fishers = world.true_r(graded_model), [], []
    for seed in range(100):
        trials, ease = world.study(rng)
        found = HumanItemMeans(Sampling(trials), seed).correlation(graded_model(ease, rng))
        ours.append(covers(found, truth))
        fishers.append(abs(np.arctanh(found.value) - np.arctanh(truth)) < 1.96 / np.sqrt(world.items - 3))
    assert np.mean(fishers) < 0.8
    assert np.mean(ours) >= 0.87
