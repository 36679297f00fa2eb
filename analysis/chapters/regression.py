"""The plain logistic regression of Linzen et al. (2016), for a binary measure."""

from analysis.chapters.scores import pooled
from analysis.dataset import Dataset, levels_of
from analysis.report.blocks import Chapter, Section, Table, Text
from analysis.stats.logit import LogitFit, fit_logit
from stimuli.support.prose import joined, plural


def regression_chapter(dataset: Dataset) -> Chapter:
    study, measure, fit = dataset.study, dataset.measure.name, LogitFit()
    # Items without a key seldom have the task's predictors, and then nobody misses the regression.
    unasked = measure == "agreement" and dataset.items[list(study.task.predictors)].eq("").all(axis=None)
    if dataset.measure.binary and study.task.predictors and not unasked:
        items = dataset.items.set_index("item")[list(study.task.predictors)]
        trials = (
            dataset.observations[["item"]].assign(value=dataset.outcomes).join(items, on="item", how="inner")
        )
        fit = fit_logit(trials, {factor: levels_of(items, factor, study) for factor in items})
    summary = {"regression": {"logit": fit.summary, "mixed": None, "notes": fit.notes}}
    if fit.terms is None:
        return Chapter(summary=summary, notes=fit.notes if dataset.answered else [])
    caption = (
        f"Logistic regression of people's {measure} on {fit.trials:,} trials (log-likelihood "
        f"{fit.log_likelihood:.1f}), with odds ratios and their 95% intervals. It treats trials as "
        "independent, so its standard errors are too small where people or items differ."
    )
    table = pooled(Table("logit", caption, fit.terms), dataset)
    factors = joined(name.replace("_", " ") for name in fit.factors) or "an intercept"
    method = (
        f"A plain logistic regression of {measure} on {factors} treated the {plural(fit.trials, 'trial')} as "
        "independent."
    )
    section = Section("Regression", [table, *(Text(note, "note") for note in fit.notes)])
    return Chapter([section], summary, methods={"analysis": [method]})
