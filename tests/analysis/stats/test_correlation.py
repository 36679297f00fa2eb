import numpy as np
import pandas as pd
import pytest
from statsmodels.api import OLS, add_constant

from analysis.stats.correlation import correlate, r_text
from analysis.stats.estimate import Estimate


@pytest.mark.parametrize(("n", "slope"), [(4, 1), (30, -0.5), (180, 0.1)])
def test_matches_a_regression_and_fishers_formula(n, slope):
    human, noise = np.random.default_rng(n).random((2, n))
    model = slope * human + noise
    found, line = correlate(pd.Series(human), pd.Series(model)), OLS(human, add_constant(model)).fit()
    r = np.sign(line.params[1]) * np.sqrt(line.rsquared)
    assert (found.n, found.value, found.p) == pytest.approx((n, r, line.pvalues[1]))
    ends = np.tanh(np.arctanh(r) + np.array([-1.959964, 1.959964]) / np.sqrt(n - 3))
    assert [found.low, found.high] == pytest.approx(ends, abs=1e-6)


def test_points_are_paired_by_item():
    human = pd.Series({"a": 0.1, "b": 0.2, "c": 0.3, "d": 0.4, "e": np.nan, "f": 0.9})
    model = pd.Series({"e": 1, "d": 0.2, "c": 0.4, "b": 0.6, "a": 0.8})
    assert r_text(correlate(human, model)) == "r = -1.00 [-1.00, -1.00], n = 4"


@pytest.mark.parametrize(
    ("human", "model", "reason"),
    [
        ([0, 1, 1], [0, 1, 0], "n = 3: too few points"),
        ([0, 1, 1, 0], [0, 0, 0, 0], "the model's score does not vary"),
        ([0.3, 0.1 + 0.2, 0.3, 0.3], [0, 1, 0, 1], "people's score does not vary"),
    ],
)
def test_undefined_r_says_why(human, model, reason):
    found = correlate(pd.Series(human), pd.Series(model))
    assert np.isnan(found.value)
    assert reason in r_text(found)


def test_zero_has_no_sign():
    assert r_text(Estimate(-0.001, -0.004, 0.3, n=40)) == "r = 0.00 [0.00, 0.30], n = 40"
