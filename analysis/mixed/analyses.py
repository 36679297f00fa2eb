"""Which mixed models a study gets, and on which trials."""

from dataclasses import dataclass, field
from typing import Any

import pandas as pd

from analysis.findings import Findings
from analysis.items import ADDED
from analysis.mixed.design import GROUPS, NoFit, build_design
from analysis.mixed.model import MixedFit, fit_mixed
from analysis.mixed.terms import Specification, specify
from analysis.mixed.times import Trimmed, trim

NOT_PREDICTORS = (*GROUPS, *ADDED, "kind", "response", "correct", "rt_ms", "log_rt", "simulated")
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


def study_specification(findings: Findings) -> Specification:
    items, study = findings.items, findings.study
    default = [*study.task.predictors, *(["condition"] if "condition" in items else [])]
    columns = [
        name for name in dict.fromkeys([*items, *findings.people.trials]) if name not in NOT_PREDICTORS
    ]
    return specify(findings.settings, default, columns, f"{study.settings_path}, [analysis]")


def analyse(
    findings: Findings, specification: Specification, form: str, pooled: bool = False
) -> list[Analysis]:
    """Accuracy and then, if there are any, response times. `pooled` forms get one model, with no tests."""
    trials, notes = _trials(findings, specification)
    order = [word.domain for word in findings.study.lexicon.words]

    def fitted(table: pd.DataFrame, trimmed: Trimmed | None) -> Analysis:
        try:
            design = build_design(table, "log_rt" if trimmed else "correct", specification, order)
            fit = fit_mixed(design, binary=trimmed is None, tests=not pooled)
        except NoFit as reason:
            return Analysis(form, None, [f"No mixed model: {reason}."], trimmed)
        return Analysis(form, fit, [*notes, *fit.notes], trimmed)

    analyses = [fitted(trials, None)]
    if not pooled and "rt_ms" in trials and trials["rt_ms"].notna().any():
        trimmed = trim(trials, findings.settings)
        analyses.append(fitted(trimmed.trials, trimmed))
    return analyses


def _trials(findings: Findings, specification: Specification) -> tuple[pd.DataFrame, list[str]]:
    """The scored test trials. An item's columns are those of the study as it is now."""
    tests, items, notes = findings.people.tests, findings.items.set_index("item"), []
    trials = tests.filter([*GROUPS, "correct", "rt_ms"])
    for name in specification.columns:
        trials[name] = tests["item"].map(items[name]) if name in items else tests[name]
    if findings.settings.fixed_effects is None and "condition" in trials:
        # So that the default model keeps every trial of the plain one.
        plain = [name for name in findings.study.task.predictors if len(set(trials[name]) - {""}) > 1]
        blank = trials["condition"].eq("")
        if plain and blank.any() and not blank.all():
            trials["condition"] = trials["condition"].mask(blank, NO_CONDITION)
            notes.append(f"Items without a condition are in the condition {NO_CONDITION}.")
    if specification.slopes["item"] and "item_set" in items:
        sets = tests["item"].map(items["item_set"])
        trials["item"] = ("set " + sets).where(sets != "", trials["item"])
        notes.append("With slopes by item, the versions in one item_set count as one item.")
    return trials, notes
