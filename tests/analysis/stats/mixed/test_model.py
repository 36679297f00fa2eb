"""Pinned values are from lme4 on `planted_trials`, with `age` centred and s = (condition == "y") - 0.5.

glmer had `family = binomial, control = glmerControl("bobyqa", tolPwrss = 1e-10)`, and lmer had
`REML = FALSE, control = lmerControl("bobyqa")`.
"""

import numpy as np
import pytest
from statsmodels.stats.multitest import multipletests

from analysis.chapters.mixed.sentences import headline
from analysis.stats.mixed import laplace
from analysis.stats.mixed.design import NoFit, Specification, build_design
from analysis.stats.mixed.model import LOG_TIME, LOGISTIC, fit_mixed
from benchmarks.mixed import DOMAIN_MODEL, beside_glmer, planted_trials

pytestmark = pytest.mark.slow

SLOPES = {"participant": [("condition",)], "item": [("age",)]}
CONDITION = Specification([("condition",)])
BY_SOURCE = Specification([("condition",), ("source",), ("condition", "source")])


def fit(trials, specification=DOMAIN_MODEL, outcome="correct", tests=True):
    return fit_mixed(
        build_design(trials, outcome, specification), LOGISTIC if outcome == "correct" else LOG_TIME, tests
    )


def assert_matches(found, estimates, errors, log_likelihood, deviations):
    assert found.converged
    assert list(found.terms["estimate"]) == pytest.approx(estimates, abs=0.001)
    assert list(found.terms["se"]) == pytest.approx(errors, rel=0.005)
    assert found.log_likelihood == pytest.approx(log_likelihood, abs=0.005)
    assert list(found.variances["sd"]) == pytest.approx(deviations, abs=0.001)


@pytest.mark.usefixtures("rscript")
@pytest.mark.parametrize(("participants", "by_design"), [(50, False), (20, True)])
def test_a_live_glmer_agrees(participants, by_design):
    gaps = beside_glmer(participants, by_design)
    assert gaps["coefficient_gap"] < 0.01
    assert gaps["se_gap_percent"] < 5
    assert gaps["log_likelihood_gap"] < 0.05


def test_500_participants_match_glmer():
    # glmer(correct ~ source + target + (1 | participant) + (1 | item))
    assert_matches(
        fit(planted_trials(500), tests=False),
        [0.9191, -0.1839, -0.0382, -0.2862, -1.0697, -0.9303, -0.1103, 0.1298, 0.0119, 0.1541, 0.4354],
        [0.1965, 0.1911, 0.2071, 0.2161, 0.1957, 0.2000, 0.2162, 0.2022, 0.1976, 0.1899, 0.1972],
        -10448.53693,
        [0.86092, 0.73511],
    )


def test_tests_and_contrasts_match_glmer():
    # m <- glmer(correct ~ source + target + (1 | participant) + (1 | item)); drop1(m, test = "Chisq")
    found = fit(planted_trials(50).sample(frac=1, random_state=1))
    assert list(found.tests["chi_square"]) == pytest.approx([30.007, 12.666], abs=0.002)
    assert list(found.tests["p"]) == pytest.approx([1.47e-5, 0.02672], rel=0.005)
    assert found.warnings == []
    # From fixef(m) and vcov(m). The interval holds jointly over 15 contrasts: qnorm(1 - 0.025 / 15) = 2.9352.
    contrasts = found.contrasts.query("factor == 'source'")
    one = contrasts.set_index(["level", "against"]).loc["f", "b"]
    assert (one["estimate"], one["se"]) == pytest.approx((-0.473687, 0.232110), abs=0.001)
    assert one["low"] == pytest.approx(np.exp(-0.473687 - 2.9352 * 0.232110), abs=0.001)
    assert list(contrasts["p"]) == pytest.approx(multipletests(contrasts["p_uncorrected"], method="holm")[1])


def test_slopes_match_glmer_and_a_zero_variance_is_named():
    # glmer(correct ~ condition + age + (1 + s || participant) + (1 + age || item)), which is singular
    found = fit(planted_trials(50), Specification([("condition",), ("age",)], SLOPES), tests=False)
    deviations = [0.69397, 0.86239, 0.72719, 0]
    assert_matches(found, [0.44392, 0.71892, 0.00911], [0.15384, 0.20481, 0.0079062], -1091.56996, deviations)
    assert found.singular
    assert "singular: the variance is estimated as zero for age by item" in found.notes[-1]


def test_response_times_match_lmer():
    # lmer(log_rt ~ condition * age + source + (1 + s || participant) + (1 + age || item))
    terms = [("condition",), ("age",), ("source",), ("condition", "age")]
    found = fit(planted_trials(50), Specification(terms, SLOPES), "log_rt")
    assert_matches(
        found,
        [7.76327, -0.14222, -0.00364, 0.01115, 0.05849, 0.10704, 0.2438, 0.22703, 0.00116],
        [0.049696, 0.043612, 0.0022054, 0.051473, 0.057133, 0.059613, 0.053248, 0.055199, 0.0026118],
        -1094.808705,
        [0.171604, 0.198954, 0.167232, 0.005849, 0.398582],
    )
    # Twice the differences in logLik. The interaction is in neither model when condition or age is tested.
    assert list(found.tests["chi_square"]) == pytest.approx([10.11572, 2.70860, 35.25978, 0.19745], abs=0.001)


def test_a_covariates_unit_changes_only_its_coefficient():
    trials, model = planted_trials(20), Specification([("age",)], {"item": [("age",)]})
    years, seconds = (fit(trials.assign(age=trials["age"] * unit), model) for unit in (1, 3e7))
    assert seconds.log_likelihood == pytest.approx(years.log_likelihood)
    assert seconds.terms["estimate"][1] * 3e7 == pytest.approx(years.terms["estimate"][1], rel=1e-3)


def test_contrasts_average_over_an_interaction_whatever_the_reference():
    trials = planted_trials(20)
    first, second = (
        fit_mixed(build_design(trials, "log_rt", BY_SOURCE, order), LOG_TIME).contrasts.loc[0]
        for order in ("a", "d")
    )
    assert (first["estimate"], first["se"]) == pytest.approx((second["estimate"], second["se"]), abs=1e-4)


def test_an_empty_cell_loses_only_the_contrasts_that_need_it():
    found = fit(planted_trials(20).query("source != 'f' or condition != 'y'"), BY_SOURCE, "log_rt")
    assert len(found.contrasts) == 10
    assert "determine them: condition[y]:source[f]" in found.notes[-2]
    assert found.notes[-1].startswith("6 contrasts cannot be estimated")
    assert list(found.tests["df"]) == [1, 5, 4]


def test_what_is_left_out_is_noted():
    trials = planted_trials(20).astype({"age": str}).assign(same="x")
    trials.loc[trials["participant"] == "p0", "age"] = "NA"
    found = fit(trials, Specification([("age",), ("same",)], {"participant": [("age",)]}))
    assert list(found.terms["term"]) == ["Intercept", "age"]
    for expected in (
        "36 trials without age",
        "two values in these trials: same",
        "No slope for age by participant",
    ):
        assert expected in " ".join(found.notes)


def test_a_fit_that_stops_early_says_so(monkeypatch):
    monkeypatch.setattr(laplace, "MAX_ITERATIONS", 1)
    found = fit(planted_trials(20))
    assert not found.summary["converged"]
    assert "did not converge" in found.warnings[0]
    assert found.tests["p"].isna().all()


def test_people_who_are_always_right_or_always_wrong_are_not_a_finding():
    trials = planted_trials(20)
    found = fit(trials.assign(correct=trials["participant"].lt("p17").astype(float)), CONDITION)
    assert "all but separated by participant" in " ".join(found.warnings)
    assert "cannot be relied on" in headline(found)


@pytest.mark.parametrize(
    ("change", "outcome", "message"),
    [
        (
            lambda t: t.assign(correct=t["correct"].mask(t["condition"] == "y", 1)),
            "correct",
            "y is right.*separation",
        ),
        (lambda t: t.assign(correct=1.0), "correct", "too little data"),
        (lambda t: t[t["participant"] == "p0"], "correct", "two or more participants"),
        (lambda t: t.drop_duplicates("participant"), "log_rt", "more than one answer"),
        (lambda t: t[:0], "log_rt", "two or more participants"),
        (lambda t: t.assign(log_rt=7.0), "log_rt", "do not vary"),
        (lambda t: t.assign(condition=t["item"]), "correct", "180 coefficients"),
    ],
)
def test_no_fit_says_why(change, outcome, message):
    with pytest.raises(NoFit, match=message):
        fit(change(planted_trials(10)), CONDITION, outcome)
