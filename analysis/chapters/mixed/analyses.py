"""Which mixed models a study gets, and on which trials. A term names columns, and is never evaluated."""

import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd

from analysis.dataset import ADDED, Dataset
from analysis.item_means import ITEM_SET
from analysis.settings import MAX_TERMS, AnalysisSettings
from analysis.stats.design_matrix import Term, label
from analysis.stats.mixed.design import NoFit, Specification, build_design
from analysis.stats.mixed.model import LINEAR, LOG_TIME, LOGISTIC, Family, MixedFit, fit_mixed
from analysis.stats.mixed.random_terms import GROUPS
from stimuli.measures import ACCURACY, Measure
from stimuli.study import Study
from stimuli.support.errors import UserError
from stimuli.support.prose import listed, nearest, plural

MAX_INTERACTION, MAX_COLUMNS_LISTED = 4, 60


def specify(
    settings: AnalysisSettings, default: Sequence[str], columns: Collection[str], place: str
) -> Specification:
    """`place` is the file and section, for messages."""
    factors = {*default, "list", "condition"}

    def read(key: str, texts: Iterable[str]) -> list[Term]:
        return [_term(text, columns, factors, f"{place} {key}") for text in texts]

    written = read("fixed_effects", default if settings.fixed_effects is None else settings.fixed_effects)
    order = list(dict.fromkeys(column for term in written for column in term))

    def in_order(term: Term) -> Term:
        return tuple(column for column in order if column in term)

    fixed = list(
        dict.fromkeys(
            part
            for size in range(1, MAX_INTERACTION + 1)
            for term in written
            for part in combinations(in_order(term), size)
        )
    )
    if len(fixed) > MAX_TERMS:
        raise UserError(
            f"{place} fixed_effects: with the interactions' lower-order terms these are {len(fixed)} terms, "
            f"and the limit is {MAX_TERMS}. Remove some."
        )
    slopes = {}
    for group, texts in (("participant", settings.participant_slopes), ("item", settings.item_slopes)):
        terms = read(f"{group}_slopes", texts)
        for term in terms:
            if set(term) not in map(set, fixed):
                raise UserError(
                    f"{place} {group}_slopes: '{label(term)}' is not a fixed effect. Add it to "
                    f"fixed_effects, which are now: {listed(map(label, fixed), MAX_TERMS) or 'none'}."
                )
        slopes[group] = list(dict.fromkeys(map(in_order, terms)))
    return Specification(fixed, slopes, frozenset(factors))


def with_groups(
    specification: Specification, settings: AnalysisSettings, groups: Collection[str]
) -> Specification:
    """With the random effects that the design calls for, unless the settings choose others."""
    chosen, named = settings.model_fields_set, {name.strip().casefold() for name in settings.groups}
    varying = ["participant"] * ("participant_slopes" not in chosen)
    varying += [ITEM_SET, "item"] * ("item_slopes" not in chosen)
    varying += [name for name in groups if name.casefold() in named]
    return replace(
        specification,
        groups=tuple(groups),
        varying=tuple(varying),
        by_design=settings.random_effects == "design",
    )


def term_columns(text: str, columns: Collection[str]) -> Iterator[tuple[str, bool]]:
    """Each name in a term as written, and whether it is written as factor(NAME)."""
    for piece in [text] if text in columns else re.split("[:*]", text):
        wrapped = re.fullmatch(r"factor\((.*)\)", piece.strip())
        yield (wrapped[1] if wrapped else piece).strip(), bool(wrapped)


def _term(text: str, columns: Collection[str], factors: set[str], place: str) -> Term:
    """Adds to `factors` the columns written as factor(NAME)."""
    folded = {column.casefold(): column for column in columns}
    names = []
    for name, wrapped in term_columns(text, columns):
        if name not in columns and name.casefold() not in folded:
            raise UserError(
                f"{place}: no column '{name[:80]}'. Did you mean '{nearest(name[:80], columns)}'? Write each "
                'term apart, as in ["a", "factor(b)", "a:b"]. The columns are: '
                f"{listed(columns, MAX_COLUMNS_LISTED)}."
            )
        names.append(name if name in columns else folded[name.casefold()])
        if wrapped:
            factors.add(names[-1])
    if len(set(names)) > MAX_INTERACTION:
        raise UserError(f"{place}: '{text[:80]}' joins more than {MAX_INTERACTION} columns. Remove some.")
    return tuple(dict.fromkeys(names))


@dataclass(frozen=True)
class Trimmed:
    trials: pd.DataFrame
    """Those kept, with `log_rt`."""
    counts: dict[str, int]
    """Of the `right` answers, or all `answers`: `untimed`, `reloaded`, `too_fast`, `outlying`, `kept`."""
    sentence: str


def trim(trials: pd.DataFrame, settings: AnalysisSettings, measure: Measure = ACCURACY) -> Trimmed:
    """Without wrong, reloaded and too fast answers, and then those far from their participant's mean."""
    right = trials[trials[measure.column] > 0] if measure.binary else trials
    reloaded = right["reloaded"].eq(True) if "reloaded" in right else pd.Series(False, right.index)
    times = right["rt_ms"].astype(float).mask(reloaded)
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
        "untimed": int((~timed & ~reloaded).sum()),
        "reloaded": int(reloaded.sum()),
        "too_fast": int((timed & ~slow_enough).sum()),
        "outlying": int(outlying.sum()),
        "kept": int((~outlying).sum()),
    }
    untimed = f"{counts['untimed']:,} with no time, " if counts["untimed"] else ""
    untimed += f"{counts['reloaded']:,} cut by a reload, " if counts["reloaded"] else ""
    scoring = "agreeing answer" if measure.name == "agreement" else "right answer"
    answers = plural(len(right), scoring if measure.binary else "answer")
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


def default_effects(study: Study, items: pd.DataFrame) -> list[str]:
    return [*study.task.predictors, *(["condition"] if "condition" in items else [])]


def study_specification(dataset: Dataset) -> Specification:
    items, study = dataset.items, dataset.study
    default = default_effects(study, items)
    taken = (*NOT_PREDICTORS, dataset.measure.column, *dataset.people.further)
    columns = [name for name in dict.fromkeys([*items, *dataset.people.trials]) if name not in taken]
    specification = specify(dataset.settings, default, columns, f"{study.settings_path}, [analysis]")
    return with_groups(specification, dataset.settings, list(dataset.means.related))


def analyse(
    dataset: Dataset, specification: Specification, form: str, pooled: bool = False
) -> list[Analysis]:
    """The measure and then, if there are any, response times. `pooled` forms get one model, with no tests."""
    trials, notes = scored_trials(dataset, specification)
    order, measure = [word.domain for word in dataset.study.lexicon.words], dataset.measure

    def fitted(table: pd.DataFrame, outcome: str, family: Family, trimmed: Trimmed | None = None) -> Analysis:
        try:
            fit = fit_mixed(build_design(table, outcome, specification, order), family, tests=not pooled)
        except NoFit as reason:
            return Analysis(form, None, [f"No mixed model: {reason}."], trimmed)
        return Analysis(form, fit, [*notes, *fit.notes], trimmed)

    observed = trials.drop(columns=measure.column).join(dataset.outcomes.rename(measure.column), how="inner")
    analyses = [fitted(observed, measure.column, LOGISTIC if measure.binary else LINEAR)]
    # Where each word is observed, the whole trial's time says nothing more.
    if (
        not pooled
        and dataset.study.task.unit == "item"
        and "rt_ms" in trials
        and trials["rt_ms"].notna().any()
    ):
        trimmed = trim(trials, dataset.settings, measure)
        analyses.append(fitted(trimmed.trials, "log_rt", LOG_TIME, trimmed))
    return analyses


def scored_trials(dataset: Dataset, specification: Specification) -> tuple[pd.DataFrame, list[str]]:
    """The scored test trials. An item's columns are those of the study as it is now."""
    tests, items, notes = dataset.people.tests, dataset.items.set_index("item"), []
    trials = tests.filter([*GROUPS, dataset.measure.column, "rt_ms", "reloaded"])
    for name, cells in dataset.means.related.items():
        trials[name] = tests["item"].map(cells)
    for name in specification.columns:
        trials[name] = tests["item"].map(items[name]) if name in items else tests[name]
    if dataset.settings.fixed_effects is None and "condition" in trials:
        # So that the default model keeps every trial of the plain one.
        plain = [name for name in dataset.study.task.predictors if len(set(trials[name]) - {""}) > 1]
        blank = trials["condition"].eq("")
        if plain and blank.any() and not blank.all():
            trials["condition"] = trials["condition"].mask(blank, NO_CONDITION)
            notes.append(f"Items without a condition are in the condition {NO_CONDITION}.")
    if specification.slopes["item"] and ITEM_SET in items:
        notes.append("With slopes by item, the versions in one item_set count as one item.")
    return as_fitted(trials, specification), notes


def as_fitted(trials: pd.DataFrame, specification: Specification) -> pd.DataFrame:
    """With slopes by item, the versions in one set are one item, so that a condition varies within it."""
    if not (specification.slopes.get("item") and ITEM_SET in trials):
        return trials
    return trials.assign(item=("set " + trials[ITEM_SET]).where(trials[ITEM_SET] != "", trials["item"]))
