import numpy as np
import pandas as pd
import pytest

from analysis.stats.logit import fit_logit, is_separated

LEVELS = {"source": ["person", "time", "modal"], "target": ["place", "object"]}
# source, target, right, out of
CELLS = [
    ("person", "place", 17, 20),
    ("person", "object", 15, 20),
    ("time", "place", 12, 18),
    ("time", "object", 14, 22),
    ("modal", "place", 6, 19),
    ("modal", "object", 9, 21),
]
# From R 4.2.2, a row a trial: m <- glm(correct ~ source + target, binomial, control = list(epsilon = 1e-14)),
# then coef(summary(m)), exp(confint.default(m)) and logLik(m).
GLM = {
    "estimate": [1.4004912796, -0.7658716999, -1.8964979933, -0.0282739248],
    "se": [0.444229699, 0.516255950, 0.512820603, 0.401979196],
    "p": [0.001618074991, 0.137938532291, 0.000217159061, 0.943925603775],
    "low": [1.698621550, 0.169023965, 0.054934819, 0.442135593],
    "high": [9.690688636, 1.278862959, 0.410086124, 2.137401465],
}
GLM_LOG_LIKELIHOOD = -72.374018163


def fit(cells):
    rows = [(source, target, float(at < right)) for source, target, right, n in cells for at in range(n)]
    return fit_logit(pd.DataFrame(rows, columns=[*LEVELS, "value"]), LEVELS)


@pytest.mark.parametrize("cells", [CELLS, CELLS[::-1]])
def test_fit_matches_glm_in_any_row_order(cells):
    found = fit(cells)
    assert list(found.terms["term"]) == ["Intercept", "source[time]", "source[modal]", "target[object]"]
    for column, expected in GLM.items():
        assert list(found.terms[column]) == pytest.approx(expected, rel=1e-5)
    assert found.log_likelihood == pytest.approx(GLM_LOG_LIKELIHOOD)


def test_trials_without_a_domain_are_counted_out():
    found = fit([*CELLS, ("", "place", 1, 3)])
    assert found.log_likelihood == pytest.approx(GLM_LOG_LIKELIHOOD)
    assert "3 trials without source or target" in found.notes[0]


def test_a_term_that_the_others_determine_is_named():
    found = fit([CELLS[0], CELLS[3]])
    assert list(found.terms["term"]) == ["Intercept", "source[time]"]
    assert "determine them: target[object]" in found.notes[-1]


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        ([*CELLS[:4], ("modal", "place", 0, 9)], "every answer with source = modal is wrong"),
        ([*CELLS[:4], ("modal", "place", 9, 9)], "is right, so the estimates would be infinite (separation)"),
        ([("person", "place", 20, 20), CELLS[1], CELLS[2], ("time", "object", 0, 20)], "a combination"),
        ([("person", "place", 2, 3), ("time", "place", 1, 2)], "too little data. 3 right and 2 wrong"),
        ([("person", "", 9, 20), ("", "place", 9, 20)], "two or more values"),
        ([], "two or more values"),
    ],
)
def test_no_fit_says_why(cells, message):
    found = fit(cells)
    assert found.terms is None
    assert message in found.notes[0]


@pytest.mark.parametrize(("exceptions", "separated"), [([], True), ([1], False), (slice(0, None, 3), False)])
def test_one_answer_in_thousands_ends_separation(exceptions, separated):
    design = pd.DataFrame({"Intercept": 1.0, "x": np.linspace(-1, 1, 4000)})
    outcome = design["x"].gt(0).astype(float)
    outcome.iloc[exceptions] = 1 - outcome.iloc[exceptions]
    assert is_separated(design, outcome) == separated
