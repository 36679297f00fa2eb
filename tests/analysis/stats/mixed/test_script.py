import numpy as np
import pytest

from analysis.chapters.mixed.chapter import refit_files
from analysis.stats.mixed.design import Specification, build_design
from analysis.stats.mixed.model import LOG_TIME, LOGISTIC, fit_mixed
from benchmarks.mixed import planted_trials
from stimuli.support.files import write_text

pytestmark = pytest.mark.slow

REFIT = """
invisible(capture.output(source("model.R")))
cat(format(c(logLik(model), nobs(model), coef(summary(model))[, 1:2]), digits = 12))
"""
COLUMN = 'kind`"\nfile.create("ran") #'
LEVELS = ["-ing", "NA", 'a"); file.create("ran"); c("', "größe\\ 😀", "two\r\nlines", " 007"]


@pytest.mark.parametrize(
    ("outcome", "binary", "by_design"),
    [("correct", True, False), ("log_rt", False, False), ("log_rt", False, True)],
)
def test_r_refits_the_same_model_whatever_the_names(rscript, tmp_path, outcome, binary, by_design):
    trials = planted_trials(15)
    trials[COLUMN] = trials["source"].map(dict(zip("abcdef", LEVELS, strict=True)))
    trials = trials.assign(**{"if": trials["age"] / 10, "participant": "=" + trials["participant"]})
    terms = [(COLUMN,), ("condition",), ("if",), ("condition", "if")]
    model = Specification(terms, {"participant": [("condition",)]})
    if by_design:
        trials["for each"] = trials["item"].str[-1].map(dict(zip("123456", LEVELS, strict=True))).fillna("")
        model = Specification(
            terms, groups=("for each",), varying=("participant", "for each"), by_design=True
        )
    design = build_design(trials, outcome, model)
    for name, text in refit_files(design, binary, "model", simulated=True).items():
        assert "SIMULATED" in text
        write_text(tmp_path / name, text)
    (tmp_path / "refit.R").write_text(REFIT)

    log_likelihood, count, *numbers = map(float, rscript(tmp_path, "refit.R").split())
    estimates, errors = np.reshape(numbers, (2, -1))
    fit = fit_mixed(design, LOGISTIC if binary else LOG_TIME, tests=False)
    assert not (tmp_path / "ran").exists()
    assert (count, log_likelihood) == (len(trials), pytest.approx(fit.log_likelihood, abs=0.01))
    assert list(fit.terms["estimate"]) == pytest.approx(estimates, abs=0.002)
    assert list(fit.terms["se"]) == pytest.approx(errors, rel=0.01)
