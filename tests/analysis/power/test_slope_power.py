"""Planning for a model's slope, with made-up bits on the reading template's words."""

import shutil
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from analysis.people import nobody
from analysis.power.design import study_design
from analysis.power.slope import SlopeSimulation, modelled_words
from benchmarks.calibration import rates, slope_as_planned, with_made_up_bits
from stimuli.scaffold import new_study
from stimuli.study import Study
from tests.editing import without_models

pytestmark = [pytest.mark.slow, pytest.mark.drawn]

CONTRAST = ("--contrast", "adverb", "ever", "recently")


@pytest.fixture(scope="module")
def reading(tmp_path_factory):
    return with_made_up_bits(tmp_path_factory.mktemp("power") / "study").folder


@pytest.fixture(scope="module")
def simulation(reading):
    study = Study(reading)
    words = modelled_words(study, study_design(study, CONTRAST[1:], None))
    return SlopeSimulation(words, 4, 5, 25, 110, 80, tests=2, seed=1)


@pytest.fixture(autouse=True)
def _few_analysed(monkeypatch):
    monkeypatch.setattr("analysis.power.simulation.ANALYSED", 3)
    monkeypatch.setattr("analysis.power.slope.ANALYSED", 15)


def test_the_true_error_is_the_spread_of_the_slopes(simulation):
    """Least squares is linear in the words' means, so these are the report's slopes."""
    rng, modelled = np.random.default_rng(0), simulation.modelled
    weights = modelled.least_squares(first := simulation.study(2, rng))["weight"]

    def slope(observed):
        return (observed.groupby("unit")["value"].mean() * weights).sum()

    assert slope(first) == pytest.approx(modelled.reported_slope(first).value)
    slopes = [slope(simulation.study(2, rng)) for _ in range(200)]
    assert np.mean(slopes) == pytest.approx(4, abs=0.5)
    assert np.std(slopes) == pytest.approx(simulation.true_error(2), rel=0.12)


def test_the_power_promised_is_that_of_the_reports_own_test(simulation):
    promised = simulation.power(4, simulation.analysed(3)).value
    assert 0.2 < promised < 0.8
    found = rates(lambda rng: slope_as_planned(simulation, 4, rng), 70)["slope found"]
    assert promised == pytest.approx(found, abs=0.15)


def test_a_pilot_recovers_what_was_planted(simulation):
    observed, pilot = (
        simulation.study(40, np.random.default_rng(1)),
        nobody(simulation.modelled.dataset.study),
    )
    trials = observed.assign(included=True, kind="test").merge(simulation.modelled.dataset.study.items)
    pilot = replace(
        pilot, trials=trials.drop(columns=["unit", "value"]), observations=trials[["unit", "value"]]
    )
    found = simulation.modelled.estimates(pilot)
    assert found.pop("model_slope") == pytest.approx(4, abs=2.5 * simulation.true_error(40))
    assert found == pytest.approx({"model_slope_sd": 5, "word_sd": 25, "word_residual_sd": 110}, rel=0.2)


def test_the_command_plans_for_the_slope_and_for_no_correlation(yoked, reading, tmp_path):
    flags = ("--model-slope", 7, "--max-participants", 40, "--out", tmp_path)
    printed = yoked("power", reading, *CONTRAST, *flags).stdout
    table = pd.read_csv(tmp_path / "power.csv")
    assert set(table["measure"]) == {"contrast power", "slope power"}
    enough = table.query("measure == 'slope power' and value >= 0.8").iloc[0]
    assert f"{enough['participants']} usable participants" in printed.partition("A slope of 7 ms a unit")[2]
    assert "--word-sd 25 (default)" in printed and "correlat" not in printed


def test_without_a_model_only_the_contrast_is_planned_for(yoked, reading, tmp_path):
    folder = shutil.copytree(reading, tmp_path / "study")
    without_models(folder)
    printed = yoked("power", folder, *CONTRAST, "--max-participants", 12).stdout
    assert "No slope is planned for: the study has no model." in printed and "--model" not in printed


def test_a_flag_of_the_other_test_is_refused(yoked, reading, tmp_path):
    assert "with --model-slope" in yoked("power", reading, *CONTRAST, "--correlation", 0.3, status=2).stderr
    analogies = new_study(tmp_path / "analogies").folder
    assert "with --correlation" in yoked("power", analogies, "--word-sd", 20, status=2).stderr
