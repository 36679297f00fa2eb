import numpy as np
import pandas as pd
import pingouin
import pytest
from statsmodels.stats.power import NormalIndPower

from analysis.power.curves import curves, to_recruit
from analysis.power.design import PowerDesign
from analysis.power.population import Assumptions, Population
from analysis.power.simulation import Analysed, Simulation
from analysis.stats.ceiling import noise_ceiling
from analysis.stats.mixed.design import Specification
from benchmarks.calibration import as_planned, rates


def design(kind, items=24, binary=True):
    """Two lists, and `items` at each of two levels. In a Latin square, each set has one of each."""
    every = np.arange(2 * items)
    turn = (every + every // items) % 2
    lists = {
        "crossed": [every, every],
        "nested": [every[::2], every[1::2]],
        "between": np.split(every, 2),
        "latin": [every[turn == 0], every[turn == 1]],
    }
    sets = (every % items).astype(str) if kind == "latin" else ""
    table = pd.DataFrame(
        {"factor": np.repeat(["a", "b"], items), "item_set": sets}, pd.Index(every, name="item")
    )
    model = Specification(
        [("factor",)], groups=("item_set",), varying=("participant", "item_set"), by_design=True
    )
    return PowerDesign("factor", ("a", "b"), table, lists[kind], model, binary)


def assumed(first, second, participant_sd=0.8, item_sd=0.6, slope_sd=0.5, **further):
    return Assumptions({"a": first, "b": second}, participant_sd, item_sd, slope_sd, **further)


def pearsons(items):
    return Analysed(np.ones(1), np.ones(1), np.array([items - 2]))


@pytest.mark.slow
@pytest.mark.parametrize(
    ("kind", "binary", "means"), [("latin", False, (4, 3.4)), ("between", True, (0.8, 0.6))]
)
def test_the_power_promised_is_that_of_the_reports_own_tests(kind, binary, means):
    further = {"group_sd": 1, "correlation": 0.5, "models": 3}
    simulation = Simulation(design(kind, binary=binary), assumed(*means, **further), seed=1)
    analysed, found = simulation.analysed(7), rates(lambda rng: as_planned(simulation, 10, rng), 120)
    promised = [simulation.contrast_power(10, analysed).value, simulation.likeness(10, analysed)[0].value]
    assert 0.2 < min(promised) <= max(promised) < 0.9
    assert promised == pytest.approx(found.tolist(), abs=0.11)


@pytest.mark.parametrize("kind", ["crossed", "between"])
def test_with_no_variance_power_is_that_of_two_proportions(kind):
    simulation = Simulation(design(kind, 100), assumed(0.63, 0.6, 0, 0, 0), seed=1)
    expected = NormalIndPower().power(0.03 / np.sqrt(0.615 * 0.385), 4000, 0.05)
    assert simulation.contrast_power(40 if kind == "between" else 20).value == pytest.approx(
        expected, abs=0.04
    )


def test_with_unlimited_people_a_numeric_contrast_is_a_t_test_of_items():
    simulation = Simulation(design("crossed", binary=False), assumed(4, 3.5, contrasts=3), seed=1)
    expected = pingouin.power_ttest(0.5 / 0.6, n=24, alpha=0.05 / 3)
    ratios = np.sqrt(np.random.default_rng(0).chisquare(46, 4000) / 48)
    assert simulation.contrast_power(None, Analysed(ratios, ratios, ratios)).value == pytest.approx(
        expected, abs=0.01
    )


@pytest.mark.parametrize("models", [1, 9])
def test_power_for_a_correlation_is_pearsons_once_it_is_attenuated_and_corrected(models):
    simulation = Simulation(design("crossed", 50), assumed(0.5, 0.5, models=models), seed=1)
    power, ceiling = simulation.likeness(10, pearsons(100))
    assert power.value == pytest.approx(
        pingouin.power_corr(0.3 * ceiling.value, 100, alpha=0.05 / models), abs=0.035
    )


def test_stated_accuracies_are_the_means_of_the_simulated_answers():
    population, rng = Population(design("crossed"), assumed(0.9, 0.4, 1.5, 1, 2)), np.random.default_rng(1)
    answers = population.answers(population.items(2000, rng), np.arange(48), 10, rng)
    assert [answers[..., :24].mean(), answers[..., 24:].mean()] == pytest.approx([0.9, 0.4], abs=0.008)


def test_the_expected_ceiling_is_what_split_halves_find():
    simulation, rng = Simulation(design("nested", 60), assumed(0.75, 0.6), seed=1), np.random.default_rng(2)
    found = [noise_ceiling(simulation.study(16, rng)[0], rng, splits=25).ceiling for _ in range(30)]
    assert simulation.likeness(16, pearsons(120))[1].value == pytest.approx(np.mean(found), abs=0.025)


@pytest.mark.slow
def test_the_smallest_sample_reaches_the_target_and_the_next_smaller_does_not():
    curve = curves(Simulation(design("crossed"), assumed(0.75, 0.6), 1, 500), 0.8, 100).contrast
    assert curve.points[curve.enough - 2].value < 0.8 <= curve.points[curve.enough].value


def test_recruits():
    assert [to_recruit(90, 0.1), to_recruit(50, 0.1), to_recruit(50, 0)] == [100, 56, 50]
