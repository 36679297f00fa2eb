import numpy as np
import pandas as pd
import pingouin
import pytest

from analysis.stats.correlation import r_text
from analysis.stats.estimate import Estimate
from analysis.stats.likeness import HumanItemMeans
from analysis.stats.sampling import Sampling


def correlate(human, model):
    """With one person, whose answers are the item means."""
    human = pd.Series(human).dropna()
    sampling = Sampling(
        pd.DataFrame({"participant": 0, "item": human.index, "unit": human.index, "value": human})
    )
    return HumanItemMeans(sampling).correlation(sampling.aligned(pd.Series(model)))


@pytest.mark.parametrize(("n", "slope"), [(30, -0.5), (180, 0.1), (2000, 0.05)])
def test_unrelated_items_get_pearsons_test_or_a_slightly_more_careful_one(n, slope):
    human, noise = np.random.default_rng(n).random((2, n))
    model = slope * human + noise
    found, plain = correlate(human, model), pingouin.corr(human, model).iloc[0].to_numpy()
    assert (found.n, found.value) == pytest.approx(plain[:2])
    assert plain[3] * (1 - 1e-9) <= found.p <= plain[3] * 1.5
    assert [found.low, found.high] == pytest.approx(plain[2], abs=0.03)


def test_points_are_paired_by_item():
    human = pd.Series({"a": 0.1, "b": 0.2, "c": 0.3, "d": 0.4, "e": np.nan, "f": 0.9})
    model = pd.Series({"e": 1, "d": 0.2, "c": 0.4, "b": 0.6, "a": 0.8})
    assert r_text(correlate(human, model)) == "r = -1.00 [-1.00, -1.00], n = 4"


@pytest.mark.parametrize(
    ("human", "model", "reason"),
    [
        ([0, 1, 1], [0, 1, 0], "n = 3: there are too few items"),
        ([0, 1, 1, 0], [0, 0, 0, 0], "the model's score does not vary"),
        ([0.3, 0.1 + 0.2, 0.3, 0.3], [0, 1, 0, 1], "people's score does not vary"),
    ],
)
def test_undefined_r_says_why(human, model, reason):
    found = correlate(human, model)
    assert np.isnan(found.value)
    assert reason in r_text(found)


def test_zero_has_no_sign():
    assert r_text(Estimate(-0.001, -0.004, 0.3, n=40)) == "r = 0.00 [0.00, 0.30], n = 40"
