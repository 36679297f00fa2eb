"""Which mixed models a study gets, and on which trials."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from analysis.chapters.mixed.terms import specify
from analysis.dataset import ADDED, Dataset
from analysis.settings import AnalysisSettings
from analysis.stats.mixed.design import GROUPS, NoFit, Specification, build_design
from analysis.stats.mixed.model import LINEAR, LOG_TIME, LOGISTIC, Family, MixedFit, fit_mixed
from stimuli.measures import ACCURACY, Measure
from stimuli.support.prose import plural


@dataclass(frozen=True)
class Trimmed:
    trials: pd.DataFrame
    """Those kept, with `log_rt`."""
    counts: dict[str, int]
    """Of the `right` answers (or all `answers`), those `untimed`, `too_fast`, `outlying` and `kept`."""
    sentence: str


def trim(trials: pd.DataFrame, settings: AnalysisSettings, measure: Measure = ACCURACY) -> Trimmed:
    """Without wrong answers, those that are too fast, and then those far from their participant's mean."""
    right = trials[trials[measure.column] == 1] if measure.binary else trials
    times = right["rt_ms"].astype(float)
    timed = np.isfinite(times)
    slow_enough = timed & (times >= settings.rt_min_ms) & (times > 0)
    kept = right[slow_enough].assign(log_rt=np.log(times[slow_enough]))
    own = kept.groupby("participant")["log_rt"]
    deviation = own.transform("std")
    outlying = ((kept["log_rt"] - own.transform("mean")).abs() > settings.rt_max_sd * deviation) & (
        deviation > 0
    )
    counts = {
        "right" if measure.binary else "answers": len(right),
        "untimed": int((~timed).sum()),
        "too_fast": int((timed & ~slow_enough).sum()),
        "outlying": int(outlying.sum()),
        "kept": int((~outlying).sum()),
    }
    untimed = f"{counts['untimed']:,} with no time, " if counts["untimed"] else ""
    answers = plural(len(right), "right answer" if measure.binary else "answer")
    sentence = (
        f"Of {answers}, trimming removed {untimed}{counts['too_fast']:,} under "
        f"{settings.rt_min_ms:g} ms and {counts['outlying']:,} lying over {settings.rt_max_sd:g} SD from "
        f"their participant's mean log time, which left {counts['kept']:,}."
    )
    return Trimmed(kept[~outlying], counts, sentence)


NOT_PREDICTORS = (*GROUPS, *ADDED, "kind", "response", "rt_ms", "log_rt", "simulated")
NO_CONDITION = "(none)"


@dataclass(frozen=True)
class Analysis:
    """Of one outcome, in one form of the task or in all ("")."""

    form: str
    fit: MixedFit | None
    notes: list[str] = field(default_factory=list)
    """Without a fit, the last says why."""
    trimmed: Trimmed | None = None
    """For response times."""

    @property
    def summary(self) -> dict[str, Any] | None:
        trimming = {"trimming": self.trimmed.counts} if self.trimmed else {}
        return self.fit.summary | trimming if self.fit else None

    @property
    def remarks(self) -> list[str]:
        return [*(self.fit.warnings if self.fit else []), *self.notes]


def study_specification(dataset: Dataset) -> Specification:
    items, study = dataset.items, dataset.study
    default = [*study.task.predictors, *(["condition"] if "condition" in items else [])]
    taken = (*NOT_PREDICTORS, dataset.measure.column, *dataset.people.further)
    columns = [name for name in dict.fromkeys([*items, *dataset.people.trials]) if name not in taken]
    return specify(dataset.settings, default, columns, f"{study.settings_path}, [analysis]")


def analyse(
    dataset: Dataset, specification: Specification, form: str, pooled: bool = False
) -> list[Analysis]:
    """The measure and then, if there are any, response times. `pooled` forms get one model, with no tests."""
    trials, notes = _trials(dataset, specification)
    order, measure = [word.domain for word in dataset.study.lexicon.words], dataset.measure

    def fitted(table: pd.DataFrame, outcome: str, family: Family, trimmed: Trimmed | None = None) -> Analysis:
        try:
            fit = fit_mixed(build_design(table, outcome, specification, order), family, tests=not pooled)
        except NoFit as reason:
            return Analysis(form, None, [f"No mixed model: {reason}."], trimmed)
        return Analysis(form, fit, [*notes, *fit.notes], trimmed)

    values = dataset.people.observations["value"].rename(measure.column)
    observed = trials.drop(columns=measure.column).join(values)
    analyses = [fitted(observed, measure.column, LOGISTIC if measure.binary else LINEAR)]
    if not pooled and "rt_ms" in trials and trials["rt_ms"].notna().any():
        trimmed = trim(trials, dataset.settings, measure)
        analyses.append(fitted(trimmed.trials, "log_rt", LOG_TIME, trimmed))
    return analyses


def _trials(dataset: Dataset, specification: Specification) -> tuple[pd.DataFrame, list[str]]:
    """The scored test trials. An item's columns are those of the study as it is now."""
    tests, items, notes = dataset.people.tests, dataset.items.set_index("item"), []
    trials = tests.filter([*GROUPS, dataset.measure.column, "rt_ms"])
    for name in specification.columns:
        trials[name] = tests["item"].map(items[name]) if name in items else tests[name]
    if dataset.settings.fixed_effects is None and "condition" in trials:
        # So that the default model keeps every trial of the plain one.
        plain = [name for name in dataset.study.task.predictors if len(set(trials[name]) - {""}) > 1]
        blank = trials["condition"].eq("")
        if plain and blank.any() and not blank.all():
            trials["condition"] = trials["condition"].mask(blank, NO_CONDITION)
            notes.append(f"Items without a condition are in the condition {NO_CONDITION}.")
    if specification.slopes["item"] and "item_set" in items:
        sets = tests["item"].map(items["item_set"])
        trials["item"] = ("set " + sets).where(sets != "", trials["item"])
        notes.append("With slopes by item, the versions in one item_set count as one item.")
    return trials, notes
