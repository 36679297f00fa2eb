"""Error rates on a numeric measure, by simulation. People differ in their means and items in their noise."""

import numpy as np
import pandas as pd
import pingouin
import pytest
from scipy import stats

from analysis.stats.correlation import pearson
from analysis.stats.likeness import HumanItemMeans
from analysis.stats.mixed.design import Specification, build_design
from analysis.stats.mixed.model import LINEAR, fit_mixed
from analysis.stats.sampling import Sampling

pytestmark = pytest.mark.slow

ITEMS, PEOPLE, PERSON_SD = 60, 12, 0.7


def study(rng, words=1, lists=1):
    """Observations, and each unit's true mean. The words of an item share half of their variance."""
    true = (rng.normal(size=(ITEMS, 1)) + rng.normal(size=(ITEMS, words))) / np.sqrt(2)
    people = PEOPLE * lists
    noise = rng.normal(size=(people, ITEMS, words)) * rng.choice([1, 3], size=(ITEMS, 1))
    values = true + PERSON_SD * rng.normal(size=(people, 1, 1)) + noise
    person, item, word = np.indices(values.shape).reshape(3, -1)
    table = {"participant": person, "list": person % lists, "item": item, "unit": item * words + word}
    return pd.DataFrame(table | {"value": values.ravel()})[person % lists == item % lists], true.ravel()


def covers(found, truth):
    return found.low <= truth <= found.high


@pytest.mark.parametrize("lists", [1, 3])
def test_the_ceiling_and_r_cover_their_true_values(lists):
    rng, rows = np.random.default_rng(0), []
    # Between lists, but not within one, people's own means add to the noise of the item means.
    ceiling = (1 + (5 + PERSON_SD**2 * (1 - 1 / lists)) / PEOPLE) ** -0.5
    for seed in range(200):
        observed, true = study(rng, lists=lists)
        means = HumanItemMeans(Sampling(observed), seed, binary=False, splits=25)
        top, model = means.ceiling(means.everywhere), true + rng.normal(size=ITEMS)
        r, share = means.correlation(model), means.share_of_best(model)
        rows.append([top.value, covers(top, ceiling), covers(r, ceiling / 2**0.5), covers(share, 0.5**0.5)])
    found, *coverage = np.mean(rows, axis=0)
    assert found == pytest.approx(ceiling, abs=0.015)
    assert min(coverage) >= 0.91
    assert max(coverage) <= 0.99


def test_the_words_of_one_item_are_not_taken_as_independent():
    rng, ours, naive = np.random.default_rng(1), [], []
    for seed in range(200):
        observed, _ = study(rng, words=10)
        means, unrelated = (
            HumanItemMeans(Sampling(observed), seed, binary=False),
            rng.normal(size=ITEMS).repeat(10),
        )
        ours.append(means.correlation(unrelated).p < 0.05)
        naive.append(stats.pearsonr(unrelated, means.sampling.human).pvalue < 0.05)
    assert np.mean(ours) <= 0.085
    assert np.mean(naive) > 0.2


def test_a_linear_mixed_model_holds_its_level():
    rng, p = np.random.default_rng(2), []
    for _ in range(200):
        observed, _ = study(rng)
        observed["condition"] = np.where(observed["item"] % 2, "a", "b")
        p.append(
            fit_mixed(build_design(observed, "value", Specification([("condition",)])), LINEAR).tests["p"][0]
        )
    assert np.mean(np.array(p) < 0.05) == pytest.approx(0.05, abs=0.035)


def test_reliability_is_cronbachs_alpha():
    observed, _ = study(np.random.default_rng(3))
    alpha, _ = pingouin.cronbach_alpha(observed.pivot(index="item", columns="participant", values="value"))
    means = HumanItemMeans(Sampling(observed), 0, binary=False)
    assert means.split_half(means.everywhere).reliability == pytest.approx(alpha, abs=0.02)


@pytest.mark.parametrize(("scale", "shift"), [(1e-4, 0), (1e3, 1e6), (-1, 7)])
def test_nothing_depends_on_the_measures_unit(scale, shift):
    observed, true = study(np.random.default_rng(4))
    plain, moved = (
        HumanItemMeans(Sampling(observed.assign(value=values)), 0, binary=False)
        for values in (observed["value"], shift + scale * observed["value"])
    )
    for one, other in (
        (plain.correlation(true), moved.correlation(scale * true)),
        (plain.ceiling(plain.everywhere), moved.ceiling(moved.everywhere)),
    ):
        assert (other.value, other.low, other.high) == pytest.approx((one.value, one.low, one.high), abs=1e-6)
    assert pearson(scale * true, moved.sampling.human) == pytest.approx(plain.correlation(true).value)
