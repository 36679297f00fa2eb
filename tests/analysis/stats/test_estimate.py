import math

import numpy as np
import pandas as pd
import pingouin
import pytest
from scipy import stats

from analysis.stats.estimate import difference_of, mean_of, slope_of


@pytest.mark.parametrize("shift", [-2.5, -1, 0, 1.7])
def test_a_paired_gap_matches_scipy_and_pingouin(shift):
    first, second = np.random.default_rng(1).normal([[shift], [0]], 1.5, (2, 20))
    gap, expected = mean_of(pd.Series(first - second)), stats.ttest_rel(first, second)
    assert (gap.p, gap.low, gap.high) == pytest.approx((expected.pvalue, *expected.confidence_interval()))
    assert gap.equivalence_p(2) == pytest.approx(pingouin.tost(first, second, 2, paired=True)["pval"].item())


def test_a_gap_between_groups_is_welchs():
    first, second = pd.Series([90.0, 70, 85, 60, 100, 95]), pd.Series([50.0, 55, 45, 52])
    gap, expected = difference_of(first, second), stats.ttest_ind(first, second, equal_var=False)
    assert (gap.p, gap.low, gap.high) == pytest.approx((expected.pvalue, *expected.confidence_interval()))


def test_a_slope_has_the_jackknifes_error():
    """HC3 is the root of the summed squared changes in the slope as each point is left out."""
    x = np.repeat(np.arange(5), 6)
    y = np.random.default_rng(2).normal(0.5 * x, 1 + x)
    slope = stats.linregress(x, y).slope
    changes = [stats.linregress(np.delete(x, at), np.delete(y, at)).slope - slope for at in range(len(x))]
    found = slope_of(pd.Series(y), pd.Series(x))
    assert (found.value, found.se, found.df) == pytest.approx((slope, np.linalg.norm(changes), 28))


@pytest.mark.slow
def test_intervals_cover_a_planted_slope_and_a_gap_at_the_margin_is_rarely_called_equivalent():
    random, x = np.random.default_rng(3), pd.Series(np.repeat(np.arange(5), 10))
    slopes = [slope_of(0.7 * x + random.normal(0, 1 + abs(x - 2)), x) for _ in range(400)]
    assert np.mean([slope.low < 0.7 < slope.high for slope in slopes]) == pytest.approx(0.95, abs=0.03)
    claims = [mean_of(pd.Series(random.normal(2, 2, 30))).equivalence_p(2) < 0.05 for _ in range(1000)]
    assert np.mean(claims) == pytest.approx(0.05, abs=0.02)


def test_too_little_data_gives_no_test():
    one, none = pd.Series([3.0]), pd.Series([], dtype=float)
    for estimate in (mean_of(one), mean_of(none), difference_of(one, one), difference_of(one, none)):
        assert np.isnan([estimate.p, estimate.equivalence_p(2), estimate.low, estimate.high]).all()
    assert math.isnan(slope_of(pd.Series([1.0, 2, 3]), pd.Series([2, 2, 2])).value)


def test_units_that_do_not_vary_have_no_t_test_but_are_within_the_margin_or_not():
    same = mean_of(pd.Series([1.0] * 5))
    assert math.isnan(same.p)
    assert (same.equivalence_p(2), same.equivalence_p(0.5)) == (0, 1)
