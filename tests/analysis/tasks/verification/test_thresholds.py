"""Thresholds against independent fits, and where there is none."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from statsmodels.discrete.discrete_model import Logit

from analysis.tasks.verification.vague.thresholds import model_thresholds, people_thresholds

LEVELS = np.linspace(0, 1, 11)


def answers(curve, people=20, sd=0.0, seed=0):
    rng = np.random.default_rng(seed)
    who, shown = np.repeat(np.arange(people), len(LEVELS)), np.tile(LEVELS, people)
    true = rng.random(len(who)) < curve(shown - rng.normal(0, sd, people)[who])
    return pd.DataFrame({"participant": who, "proportion": shown, "true": true})


def found(table):
    return people_thresholds(table, np.random.default_rng(0))


@pytest.mark.parametrize("slope", [9, -9])
def test_it_is_where_a_logistic_regression_crosses_one_half(slope):
    table = answers(lambda x: expit(slope * (x - 0.37)), people=200)
    fit = Logit(table["true"], table[["proportion"]].assign(one=1)).fit(disp=False).params
    (one,) = found(table)
    assert one.rising == (slope > 0)
    assert one.value == pytest.approx(-fit["one"] / fit["proportion"], abs=0.005)


def test_a_word_for_the_middle_has_two():
    lower, upper = found(answers(lambda x: expit(30 * (x - 0.25)) * expit(-15 * (x - 0.75)), people=100))
    assert (lower.rising, upper.rising) == (True, False)
    assert [lower.value, upper.value] == pytest.approx([0.25, 0.75], abs=0.03)


@pytest.mark.parametrize(
    "curve", [lambda x: 1, lambda x: 0, lambda x: 0.5, lambda x: 0.35 * x, lambda x: 1 - 0.3 * x]
)
def test_none_is_reported_that_the_answers_do_not_bracket(curve):
    assert found(answers(curve, people=40)) == []


def test_one_proportion_has_none():
    assert found(answers(lambda x: 0.5).assign(proportion=0.3)) == []


def test_under_separation_the_interval_spans_the_gap():
    table = answers(lambda x: x > 0.55)
    (one,) = found(table[~table["proportion"].between(0.35, 0.55)])
    assert one.value == pytest.approx(0.45) and one.low <= 0.3001 and one.high >= 0.5999
    (few,) = found(table[table["participant"] < 4])
    assert few.value == pytest.approx(0.55) and np.isnan(few.low)


def test_slips_far_away_do_not_hide_a_threshold_at_the_end():
    (one,) = found(answers(lambda x: np.where(x > 0.95, 0.95, 0.06)))
    assert 0.9 < one.value < 1


@pytest.mark.slow
def test_intervals_cover_when_people_differ():
    studies = [found(answers(lambda x: expit(40 * (x - 0.5)), 15, 0.2, seed))[0] for seed in range(100)]
    assert 0.9 <= np.mean([one.low <= 0.5 <= one.high for one in studies]) < 1


def test_a_models_crossings_are_interpolated():
    def crossings(true):
        table = pd.DataFrame({"proportion": LEVELS, "true": true})
        return [(one.rising, round(one.value, 3)) for one in model_thresholds(table)]

    assert crossings(LEVELS == 1) == [(True, 0.95)]
    assert crossings(abs(LEVELS - 0.5) < 0.15) == [(True, 0.35), (False, 0.65)]
    assert crossings(0.5 + (0.33 - LEVELS) / 20) == [(False, 0.33)]
    assert crossings(0.6 + LEVELS / 5) == crossings(np.arange(11) % 2) == []
