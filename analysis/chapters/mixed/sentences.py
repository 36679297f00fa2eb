"""The mixed models in words."""

from collections.abc import Sequence

from analysis.chapters.mixed.analyses import Analysis
from analysis.forms import form_title
from analysis.stats.mixed.design import GROUPS, MixedDesign, label
from analysis.stats.mixed.model import MixedFit
from stimuli.support.prose import joined, plural

MAX_TESTS_IN_HEADLINE = 4


def outcome_name(analysis: Analysis, measure: str) -> str:
    outcome = "Response times" if analysis.trimmed else measure.capitalize()
    return f"{outcome} ({form_title(analysis.form)})" if analysis.form else outcome


def finding(fit: MixedFit) -> str:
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
        unit = "log odds" if fit.binary else "log time"
        parts = [f"the SD is {people:.2f} among people and {items:.2f} among items, in {unit}"]
    return "; ".join(parts) + (". The fit is singular." if fit.singular else ".")


def _size(fit: MixedFit, predictor: str) -> str:
    rows = [row for row in fit.contrasts.to_dict("records") if row["factor"] == predictor]
    if len(rows) != 1 or len(fit.design.levels[predictor]) != 2:
        return ""
    (row,) = rows
    return (
        f" ({row['level']} against {row['against']}: {fit.ratio.replace('_', ' ')} {row[fit.ratio]:.2f}, "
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


def size(fit: MixedFit) -> str:
    trials = fit.design.trials
    people, items = (plural(trials[group].nunique(), group) for group in GROUPS)
    return f"{plural(len(trials), 'trial')} of {people} on {items}"


def methods(analyses: Sequence[Analysis], measure: str) -> list[str]:
    sentences, fits = [], []
    for analysis in analyses:
        if not (fit := analysis.fit):
            continue
        fits.append(fit)
        form = f" ({form_title(analysis.form)})" if analysis.form else ""
        what = (
            f"{measure.capitalize()}{form} was analysed with a mixed logistic model"
            if fit.binary
            else f"Log response times{form} were analysed with a linear mixed model"
        )
        sentences.append(f"{what} ({size(fit)}), with {structure(fit.design)}.")
        sentences += [analysis.trimmed.sentence] if analysis.trimmed else []
        sentences += ["That fit was singular."] if fit.singular else []
        sentences += [] if fit.converged else ["That fit did not converge."]
    if fits:
        sentences.append(
            "Mixed models were fitted by maximum likelihood (Laplace's approximation, if logistic)."
        )
    if any(len(fit.tests) for fit in fits):
        sentences.append("Each predictor was tested by a likelihood ratio (type II).")
    if any(len(levels) > 2 for fit in fits for levels in fit.design.levels.values()):
        sentences.append("Pairwise contrasts were Wald tests, with Holm's correction within each factor.")
    return sentences
