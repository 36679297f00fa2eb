import numpy as np
import pandas as pd
import pytest
from scipy import stats
from statsmodels.stats.power import NormalIndPower

from analysis.power.curves import curves, to_recruit
from analysis.power.design import PowerDesign
from analysis.power.simulation import Assumptions, Population, Simulation, contrast_p_without_noise
from analysis.stats.ceiling import noise_ceiling
from analysis.stats.correlation import pearson, pearson_p


def design(kind, items=24):
    """Two lists, and `items` at each of two levels."""
    every = np.arange(2 * items)
    lists = {"crossed": [every, every], "nested": [every[::2], every[1::2]], "between": np.split(every, 2)}
    return PowerDesign("factor", ("a", "b"), np.repeat(["a", "b"], items), lists[kind])


def assumed(first, second, participant_sd=0.8, item_sd=0.6, slope_sd=0.5):
    return Assumptions({"a": first, "b": second}, participant_sd, item_sd, slope_sd)


@pytest.mark.parametrize("kind", ["crossed", "nested", "between"])
@pytest.mark.parametrize("per_list", [15, None])
def test_false_positives_are_near_5_percent_though_items_vary(kind, per_list):
    simulation = Simulation(design(kind, 12), assumed(0.7, 0.7, 1, 1, 1), seed=1, studies=4000)
    assert 0.037 < simulation.contrast_power(per_list).value < 0.063
    assert 0.037 < simulation.likeness(per_list, 0)[0].value < 0.063


@pytest.mark.parametrize("kind", ["crossed", "between"])
def test_with_no_variance_power_is_that_of_two_proportions(kind):
    found = Simulation(design(kind, 100), assumed(0.63, 0.6, 0, 0, 0), seed=1).contrast_power(
        40 if kind == "between" else 20
    )
    expected = NormalIndPower().power(0.03 / np.sqrt(0.615 * 0.385), 4000, 0.05)
    assert expected - 0.06 < found.value < expected + 0.02  # The test errs on the safe side at a boundary.


def test_power_for_a_correlation_is_fishers_once_it_is_attenuated():
    power, ceiling = Simulation(design("crossed", 50), assumed(0.5, 0.5), seed=1).likeness(10, 0.3)
    expected = stats.norm.cdf(np.arctanh(0.3 * ceiling.value) * np.sqrt(100 - 3) - 1.96)
    assert power.value == pytest.approx(expected, abs=0.035)


def test_the_tests_match_scipy():
    first, second = np.random.default_rng(1).normal(size=(2, 5, 48))
    welch = stats.ttest_ind(first[:, :24], first[:, 24:], axis=1, equal_var=False).pvalue
    assert contrast_p_without_noise(design("crossed"), first) == pytest.approx(welch)
    assert pearson_p(pearson(first, second), 48) == pytest.approx(
        stats.pearsonr(first, second, axis=1).pvalue
    )


def test_stated_accuracies_are_the_means_of_the_simulated_answers():
    population, rng = Population(design("crossed"), assumed(0.9, 0.4, 1.5, 1, 2)), np.random.default_rng(1)
    answers = population.answers(population.items(2000, rng), np.arange(48), 10, rng)
    assert [answers[..., :24].mean(), answers[..., 24:].mean()] == pytest.approx([0.9, 0.4], abs=0.008)


def test_the_expected_ceiling_is_what_split_halves_find():
    simulation, rng = Simulation(design("nested", 60), assumed(0.75, 0.6), seed=1), np.random.default_rng(2)
    population, found = simulation.whole, []
    for items in population.items(30, rng):
        rows = [
            (f"{number} {person}", number, asked[place], float(right))
            for number, asked in enumerate(population.design.lists)
            for (_, person, place), right in np.ndenumerate(population.answers(items[None], asked, 16, rng))
        ]
        trials = pd.DataFrame(rows, columns=["participant", "list", "unit", "value"])
        found.append(noise_ceiling(trials, rng, splits=25).ceiling)
    assert simulation.likeness(16, 0)[1].value == pytest.approx(np.mean(found), abs=0.025)


def test_the_smallest_sample_reaches_the_target_and_the_next_smaller_does_not():
    curve = curves(Simulation(design("crossed"), assumed(0.75, 0.6), 1, 500), 0.3, 0.8, 100).contrast
    assert curve.points[curve.enough - 2].value < 0.8 <= curve.points[curve.enough].value


def test_recruits():
    assert [to_recruit(90, 0.1), to_recruit(50, 0.1), to_recruit(50, 0)] == [100, 56, 50]
