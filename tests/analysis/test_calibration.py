"""A short run of benchmarks/calibration.py. Its bounds are those that so few studies can hold."""

import pytest
from scipy.stats import binom

from analysis.settings import AnalysisSettings
from benchmarks import calibration

pytestmark = pytest.mark.slow


def most(studies, rate):
    """What a true rate would pass in 99 runs of 100."""
    return binom.ppf(0.99, studies, rate) / studies


@pytest.fixture(scope="module")
def scenarios(tmp_path_factory):
    return calibration.scenarios(tmp_path_factory.mktemp("calibration"), real_models=False)


@pytest.mark.parametrize(
    ("name", "studies"),
    [
        ("relation", 40),
        ("every group", 60),
        ("quantifiers", 40),
        ("skill by domain", 20),
        ("slopes in a Latin square", 60),
        ("ratings with item sets", 30),
        ("reading times with item sets", 25),
        ("no key, 10 people", 100),
        ("no key, 30 people", 100),
        ("no key, 10 people, own draws", 200),
    ],
)
def test_what_is_not_so_is_seldom_claimed(scenarios, name, studies):
    found = calibration.rates(scenarios[name], studies)
    covering = found.index.str.endswith("covers")
    assert found[~covering].max() <= most(studies, 0.05), found
    assert (found[covering] >= 1 - most(studies, 0.05)).all(), found


def test_what_is_so_is_found(scenarios):
    model = next(scenario for name, scenario in scenarios.items() if name.startswith("a model"))
    assert calibration.rates(model, 100)["found"] >= 0.9
    assert calibration.rates(scenarios["an effect in a Latin square"], 50)["found"] >= 0.7


def test_the_same_check_fails_a_model_with_intercepts_alone(tmp_path):
    materials = calibration.template(
        "conservativity", tmp_path, AnalysisSettings(random_effects="intercepts")
    )
    found = calibration.rates(lambda rng: calibration.conservativity(materials, rng), 40)
    assert found["mixed model"] > most(40, 0.05)
