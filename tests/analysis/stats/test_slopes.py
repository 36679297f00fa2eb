"""Slopes and held-out fits, against statsmodels and scipy."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import norm

from analysis.stats.likeness import HumanItemMeans
from analysis.stats.sampling import Sampling
from analysis.stats.slopes import held_out, weighted_slope


def data(seed, count=120):
    rng = np.random.default_rng(seed)
    lags, controls = rng.normal(8, 3, (count, 3)), rng.normal(size=(count, 2))
    lags[:, 1] += lags[:, 0] / 2
    return 300 + lags @ [3, 2, 1] + controls @ [10, -5] + rng.normal(0, 20, count), lags, controls


def norms(values):
    units = [f"{at:04d}" for at in range(len(values))]
    observed = pd.DataFrame({"participant": "", "item": units, "unit": units, "value": values})
    return HumanItemMeans(Sampling(observed), binary=False)


@given(st.integers(0, 999), st.lists(st.integers(-3, 3), min_size=3, max_size=3).filter(any))
def test_a_weighted_slope_is_that_of_least_squares(seed, weights):
    values, lags, controls = data(seed)
    lags[:5] = np.nan
    theirs = sm.OLS(values[5:], sm.add_constant(np.c_[lags, controls][5:])).fit().t_test([0, *weights, 0, 0])
    ours = weighted_slope(norms(values), lags[None], controls, np.array(weights, float))
    assert (ours.n, ours.value) == (115, pytest.approx(theirs.effect[0]))
    # The jackknife may widen the classical error, and never narrows it.
    assert 0.999 < ours.se / theirs.sd.item() < 1.35
    assert (ours.p < 0.05) == (ours.low * ours.high > 0)


def test_a_slope_that_the_controls_determine_is_undefined():
    values, lags, controls = data(0)
    found = weighted_slope(norms(values), lags[None, :, :1], np.c_[controls, 2 * lags[:, 0]], np.ones(1))
    assert np.isnan(found.value)
    assert "beyond the controls" in found.undefined


def test_seeds_that_disagree_widen_the_interval():
    values, lags, controls = data(1)
    noise = np.random.default_rng(0).normal(0, 4, (3, *lags.shape))
    members = lags + noise - noise.mean(axis=0)
    one, several = (weighted_slope(norms(values), own, controls, np.ones(3)) for own in (lags[None], members))
    assert several.value == pytest.approx(one.value)
    assert several.se > one.se


def test_the_gain_is_that_of_leaving_out_each_group():
    values, lags, controls = data(2)
    groups, densities = np.arange(120) // 12, []
    for columns in (controls, np.c_[controls, lags]):
        design, total = sm.add_constant(columns), 0
        for held in (groups == one for one in range(10)):
            fit = sm.OLS(values[~held], design[~held]).fit()
            total += norm.logpdf(values[held], fit.predict(design[held]), np.sqrt(fit.scale)).sum()
        densities.append(total / 120)
    found = held_out(values, lags, controls, groups)
    assert found.gain.value == pytest.approx(densities[1] - densities[0])
    assert 0 < found.gain.low < found.gain.value
    assert found.r2_controls < found.r2


def test_noise_gains_nothing_on_average_even_where_each_word_is_there_twice():
    gains = []
    for seed in range(30):
        values, _, controls = data(seed, 60)
        twice = [np.repeat(one, 2, axis=0) for one in (values, data(seed + 99, 60)[1], controls)]
        gains.append(held_out(*twice, np.arange(120) // 6).gain.value)
    assert np.mean(gains) < 0


def test_a_single_text_is_cut_into_runs_and_a_short_one_is_refused():
    values, lags, controls = data(3)
    runs = held_out(values, lags, controls, np.arange(120) // 12)
    assert held_out(values, lags, controls, np.zeros(120)) == runs
    assert held_out(values[:12], lags[:12], controls[:12], np.arange(12)).gain.undefined


def test_a_control_that_varies_only_in_the_held_out_fold_does_no_harm():
    values, lags, controls = data(4)
    groups = np.arange(120) // 12
    plain, marked = (
        held_out(values, lags, own, groups) for own in (controls, np.c_[controls, np.eye(120)[1]])
    )
    assert marked.r2 == pytest.approx(plain.r2, abs=0.02)
