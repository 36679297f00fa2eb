"""The mixed models in words."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from analysis.chapters.mixed.analyses import Analysis
from analysis.dataset import Dataset
from analysis.stats.design_matrix import label
from analysis.stats.estimate import ALPHA, holm
from analysis.stats.groups import ALONE, nouns
from analysis.stats.mixed.design import MixedDesign
from analysis.stats.mixed.model import LINEAR, LOG_TIME, LOGISTIC, Family, MixedFit
from analysis.stats.mixed.random_terms import GROUPS, described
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
            f"Above 1, answers {'agree more often' if measure == 'agreement' else 'are more often right'}.",
            f"the odds of {'agreeing' if measure == 'agreement' else 'a right answer'}",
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
    if (task := dataset.study.task).unit == "word":
        return f" over {task.critical_words}"
    return f" ({dataset.stratum_title(analysis.form)})" if analysis.form else ""


def in_words(predictor: str) -> str:
    return predictor.replace("_", " ").replace(":", " × ")


def headline(fit: MixedFit, measure: str = "accuracy") -> str:
    """Each predictor's test, with its size where that is one number; or else the variances."""
    if not fit.reliable:
        return "the fit cannot be relied on. Its section says why."
    parts = []
    for test in fit.tests.dropna(subset="p").itertuples():
        statistic = f"χ²({test.df}) = {test.chi_square:.1f}"
        if math.isfinite(test.denominator_df):
            statistic = f"F({test.df}, {test.denominator_df:.0f}) = {test.f:.2f}"
        parts.append(
            f"{in_words(test.predictor)} {statistic}, {_p(test.p)}{_size(fit, test.predictor)}, "
            f"generalising over {test.over}"
        )
    if more := parts[MAX_TESTS_IN_HEADLINE:]:
        parts = [*parts[:MAX_TESTS_IN_HEADLINE], f"and {plural(len(more), 'more test')}"]
    if not parts:
        intercepts = fit.variances[
            fit.variances["term"].eq("Intercept")
            & fit.variances["group"].isin(list(fit.design.random.allowed))
        ]
        spreads = joined(f"{row.sd:.2f} among {nouns(row.group)[1]}" for row in intercepts.itertuples())
        parts = [f"the SD is {spreads}, in {words_for(fit.family, measure).scale}"]
    return "; ".join(parts) + "."


def _p(p: float) -> str:
    return "p < .001" if p < 0.001 else f"p = {p:.3f}".replace("0.", ".", 1)


def finding(analysis: Analysis, dataset: Dataset) -> str:
    """Plainly, with Holm's correction since it is about any of the predictors. Empty without a test."""
    fit = analysis.fit
    if fit is None or not fit.reliable or (tests := fit.tests.dropna(subset="p")).empty:
        return ""
    whose = f"People's {dataset.measure.name}{_in_form(analysis, dataset)}"
    reliable = tests[holm(tests["p"]) < ALPHA]
    if reliable.empty:
        if (tests["p"] < ALPHA).any():
            whose = f"After correction for {len(tests)} tests, p{whose[1:]}"
        return f"{whose} was not shown to depend on {joined(map(in_words, tests['predictor']), 'or')}."
    effects = joined(f"{in_words(test.predictor)} ({_p(test.p)})" for test in reliable.itertuples())
    return f"{whose} reliably depends on {effects}, generalising over {narrowest(reliable['over'])}."


def narrowest(scopes: Iterable[str]) -> str:
    """Of what several tests generalise over, that which holds for all."""
    return min(scopes, key=lambda text: (ALONE not in text, " if " not in text, len(text)))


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
    terms = [in_words(label(term)) for term in design.terms]
    fixed = f"fixed effects for {joined(terms)}" if terms else "no fixed effect but the intercept"
    groups = described(design.random.terms)
    slopes = [
        f"by {in_words(group)} in {joined(map(in_words, effects))}"
        for group, effects in groups.items()
        if effects
    ]
    intercepts = joined(
        f"{in_words(term.group)}s" if term.group in GROUPS else nouns(term.group)[1]
        for term in design.random.terms
        if not term.term
    )
    further = f"; and uncorrelated random variation {', and '.join(slopes)}" if slopes else ""
    return f"{fixed}{';' if slopes else ', and'} crossed random intercepts for {intercepts}{further}"


def size(fit: MixedFit, dataset: Dataset) -> str:
    trials = fit.design.table
    people, items = (plural(trials[group].nunique(), group) for group in GROUPS)
    each = ", each as one mean" * (dataset.study.task.unit == "word")
    return f"{plural(len(trials), 'trial')} of {people} on {items}{each}"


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
        sentences += ["The design's full model could not be fitted, and was simplified."] * fit.simplified
        sentences += ["That fit was singular, and the variances estimated as zero were kept."] * fit.singular
        sentences += [] if fit.converged else ["That fit did not converge."]
    if fits:
        laplace = " (Laplace's approximation, if logistic)" * dataset.measure.binary
        sentences.append(f"Mixed models were fitted by maximum likelihood{laplace}.")
    if any(len(fit.tests) for fit in fits):
        small = ", referred to an F distribution with containment degrees of freedom"
        small *= dataset.settings.random_effects == "design"
        sentences.append(f"Each predictor was tested by a likelihood ratio (type II){small}.")
    if any(len(levels) > 2 for fit in fits for levels in fit.design.levels.values()):
        sentences.append("Pairwise contrasts were Wald tests, with Holm's correction within each factor.")
    return sentences
