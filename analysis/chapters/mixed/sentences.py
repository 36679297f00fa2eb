"""The mixed models in words."""

from collections.abc import Sequence
from dataclasses import dataclass

from analysis.chapters.mixed.analyses import Analysis
from analysis.dataset import Dataset
from analysis.stats.design_matrix import label
from analysis.stats.mixed.design import GROUPS, MixedDesign
from analysis.stats.mixed.model import LINEAR, LOG_TIME, LOGISTIC, Family, MixedFit
from stimuli.support.prose import joined, plural

MAX_TESTS_IN_HEADLINE = 4


@dataclass(frozen=True)
class FamilyWords:
    model: str
    scale: str
    """That the coefficients are on."""
    direction: str
    intercept: str


def words_for(family: Family, measure: str) -> FamilyWords:
    return {
        LOGISTIC: FamilyWords(
            "logistic model",
            "log odds",
            "Above 1, answers are more often right.",
            "the odds of a right answer",
        ),
        LOG_TIME: FamilyWords(
            "linear model of log response time",
            "log milliseconds",
            "Above 1, answers are slower.",
            "a time in milliseconds",
        ),
        LINEAR: FamilyWords(
            f"linear model of {measure}",
            f"units of {measure}",
            f"Above 0, {measure} is higher.",
            f"the {measure} at the reference levels",
        ),
    }[family]


def outcome_name(analysis: Analysis, dataset: Dataset) -> str:
    outcome = "Response times" if analysis.trimmed else dataset.measure.name.capitalize()
    return outcome + _in_form(analysis, dataset)


def _in_form(analysis: Analysis, dataset: Dataset) -> str:
    return f" ({dataset.stratum_title(analysis.form)})" if analysis.form else ""


def finding(fit: MixedFit, measure: str = "accuracy") -> str:
    """Each predictor's test, with its size where that is one number; or else the variances."""
    if not fit.reliable:
        return "the fit cannot be relied on. Its section says why."
    parts = []
    for test in fit.tests.dropna().itertuples():
        p = "p < .001" if test.p < 0.001 else f"p = {test.p:.3f}".replace("0.", ".", 1)
        statistic = f"χ²({test.df}) = {test.chi_square:.1f}"
        parts.append(f"{test.predictor.replace('_', ' ')} {statistic}, {p}{_size(fit, test.predictor)}")
    if more := parts[MAX_TESTS_IN_HEADLINE:]:
        parts = [*parts[:MAX_TESTS_IN_HEADLINE], f"and {plural(len(more), 'more test')}"]
    if not parts:
        people, items = fit.variances["sd"][fit.variances["term"] == "Intercept"]
        unit = words_for(fit.family, measure).scale
        parts = [f"the SD is {people:.2f} among people and {items:.2f} among items, in {unit}"]
    return "; ".join(parts) + (". The fit is singular." if fit.singular else ".")


def _size(fit: MixedFit, predictor: str) -> str:
    rows = [row for row in fit.contrasts.to_dict("records") if row["factor"] == predictor]
    if len(rows) != 1 or len(fit.design.levels[predictor]) != 2:
        return ""
    (row,), effect = rows, fit.family.ratio.replace("_", " ") or "difference"
    return (
        f" ({row['level']} against {row['against']}: {effect} {row[fit.family.effect]:.2f}, "
        f"95% interval {row['low']:.2f} to {row['high']:.2f})"
    )


def structure(design: MixedDesign) -> str:
    terms = [label(term) for term in design.terms]
    fixed = f"fixed effects for {joined(terms)}" if terms else "no fixed effect but the intercept"
    slopes = [
        f"by {group} for {', '.join(dict.fromkeys(label(dict(column)) for column in design.slopes[group]))}"
        for group in GROUPS
        if design.slopes[group]
    ]
    further = f", with uncorrelated random slopes {' and '.join(slopes)}" if slopes else ""
    return f"{fixed}, and crossed random intercepts for participants and items{further}"


def size(fit: MixedFit, dataset: Dataset) -> str:
    trials = fit.design.table
    people, items = (plural(trials[group].nunique(), group) for group in GROUPS)
    row = "trial" if dataset.study.task.unit == "item" or fit.family is LOG_TIME else "observation"
    return f"{plural(len(trials), row)} of {people} on {items}"


def methods(analyses: Sequence[Analysis], dataset: Dataset) -> list[str]:
    sentences, fits = [], []
    for analysis in analyses:
        if not (fit := analysis.fit):
            continue
        fits.append(fit)
        kind = "mixed logistic" if fit.family.binary else "linear mixed"
        subject = f"{outcome_name(analysis, dataset)} was"
        if analysis.trimmed:
            subject = f"Log response times{_in_form(analysis, dataset)} were"
        what = f"{subject} analysed with a {kind} model"
        sentences.append(f"{what} ({size(fit, dataset)}), with {structure(fit.design)}.")
        sentences += [analysis.trimmed.sentence] if analysis.trimmed else []
        sentences += ["That fit was singular."] if fit.singular else []
        sentences += [] if fit.converged else ["That fit did not converge."]
    if fits:
        laplace = " (Laplace's approximation, if logistic)" * dataset.measure.binary
        sentences.append(f"Mixed models were fitted by maximum likelihood{laplace}.")
    if any(len(fit.tests) for fit in fits):
        sentences.append("Each predictor was tested by a likelihood ratio (type II).")
    if any(len(levels) > 2 for fit in fits for levels in fit.design.levels.values()):
        sentences.append("Pairwise contrasts were Wald tests, with Holm's correction within each factor.")
    return sentences
