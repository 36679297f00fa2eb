"""One analysis held against the study's plans: which plan, what deviates, and the result by its rules."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import pandas as pd

from analysis.chapters.likeness.chapter import likeness_chapter
from analysis.chapters.mixed.chapter import mixed_chapter
from analysis.chapters.overview import as_json
from analysis.dataset import Dataset
from analysis.load import sources
from analysis.load.request import Inputs
from analysis.preregistration.deviations import (
    Deviation,
    analysis_deviations,
    decision_deviations,
    sample_deviations,
    study_deviations,
)
from analysis.preregistration.outcomes import Outcome, Row, outcomes, untested
from analysis.preregistration.plan import Comparison, Plan, Record
from analysis.preregistration.record import record
from analysis.preregistration.restore import frozen_acceptances, restored
from stimuli.answers.scoring import acceptances
from stimuli.support.errors import UserError
from stimuli.support.prose import joined, listed


@dataclass(frozen=True)
class Timing:
    """Who had answered when a plan was frozen."""

    answered: dict[str, int] | None
    """As `Plan.answered`, but with anybody who began earlier and whom the plan's database lacked."""
    analysed: int
    """How many of them are in the waves that this analysis or the plan is about."""
    unverifiable: bool
    """The answers come from elsewhere, and may be older than the plan."""

    @property
    def before_any_answer(self) -> bool:
        return self.answered == {} and not self.unverifiable


@dataclass(frozen=True)
class Audit:
    plan: Plan
    timing: Timing
    deviations: list[Deviation]
    current: list[Outcome]
    """The plan's comparisons, under today's rules."""
    frozen: list[Outcome] | None
    """And under its own, unless nothing that deviates can be undone or bears on them."""
    not_restored: list[str]
    unchecked: list[str]


@dataclass(frozen=True)
class Review:
    audits: list[Audit]
    """Of the latest plan and then, if it came after some of these answers, of the last that saw fewest."""
    timings: dict[int, Timing]
    revisions: dict[int, list[Deviation]]
    """How each plan differs from the one before."""


def review(plans: Sequence[Plan], dataset: Dataset, inputs: Inputs, summary: Row) -> Review:
    stored = not (inputs.answers_from or inputs.request.published)
    people = sources.real_participants(dataset.study) if stored else None
    timings = {plan.number: _timing(plan, dataset, inputs, people) for plan in plans}

    def seen(plan: Plan) -> float:
        timing = timings[plan.number]
        return math.inf if timing.answered is None else timing.analysed

    unknown = inputs.answers_from or all(seen(plan) == math.inf for plan in plans)
    least_informed = plans[0] if unknown else min(reversed(plans), key=seen)
    audited = [plans[-1], *([least_informed] if least_informed is not plans[-1] else [])]
    current = record(dataset, inputs.request)
    return Review(
        [_audit(plan, timings[plan.number], current, dataset, inputs, summary) for plan in audited],
        timings,
        {later.number: revisions(earlier.study, later.study) for earlier, later in pairwise(plans)},
    )


def revisions(earlier: Record, later: Record) -> list[Deviation]:
    return [*study_deviations(earlier, later), *decision_deviations(earlier.accepted, later.accepted)]


def _timing(plan: Plan, dataset: Dataset, inputs: Inputs, people: pd.DataFrame | None) -> Timing:
    answered = plan.answered
    if people is not None:  # The plan may have been frozen in a copy of the folder, without the database.
        earlier = people["wave"][pd.to_datetime(people["joined_at"], utc=True) < plan.frozen_at]
        for wave, count in earlier.value_counts().items():
            answered = (answered or {}) | {wave: max(count, (answered or {}).get(wave, 0))}
    waves = {*dataset.settings.waves, *plan.study.setting("analysis", "waves")}
    analysed = sum(count for wave, count in (answered or {}).items() if wave in waves)
    return Timing(answered, analysed, bool(inputs.answers_from))


def _audit(
    plan: Plan, timing: Timing, current: Record, dataset: Dataset, inputs: Inputs, summary: Row
) -> Audit:
    frozen, study = plan.study, dataset.study
    accepted = frozen_acceptances(frozen, dataset, inputs.responses)
    deviations = [
        *study_deviations(frozen, current),
        *decision_deviations(accepted, acceptances(study.task, study.lexicon)),
        *analysis_deviations(frozen, current, dataset, inputs.request, inputs.answers_from),
    ]
    if not inputs.request.responses:  # Only files of answers are read by [import], and a data set lacks it.
        deviations = [one for one in deviations if not one.setting.startswith("import.")]
    lacking = dict.fromkeys(frozen.models.keys() - current.models.keys(), "was left out of this analysis")
    lacking |= dict.fromkeys(dataset.missing, "could not be run")
    compared = {method.model for one in plan.comparisons for method in one.methods}
    changed = {one.model for one in deviations if one.kind == "model"}.intersection(compared) - set(lacking)
    unusable = lacking | dict.fromkeys(changed, "has changed, and the planned one was not run")

    as_frozen, as_planned = None, dataset
    if plan.comparisons and dataset.answered and any(one.kind in ("rule", "materials") for one in deviations):
        try:
            as_planned = restored(frozen, current, dataset, inputs.responses, accepted)
            tests = _tests(plan.comparisons, as_planned)
            as_frozen = outcomes(plan.comparisons, as_planned, tests, unusable)
        except UserError as error:
            # It may name the study's folder, and the report is published.
            why = error.message.replace(str(study.folder / "x")[:-1], "").partition(". ")[0].rstrip(".")
            as_frozen = untested(plan.comparisons, f"the frozen rules cannot be applied: {why}")
    elif changed:
        as_frozen = outcomes(plan.comparisons, dataset, summary, unusable)
    now = outcomes(plan.comparisons, dataset, summary, lacking)
    unchecked = _unchecked(plan, current, dataset)
    # The frozen rules may include other people, and so reach the planned number or miss it.
    not_restored = _not_restored([*deviations, *sample_deviations(frozen, as_planned)], frozen, compared)
    deviations += sample_deviations(frozen, dataset)
    return Audit(
        plan, timing, deviations, now, as_frozen, not_restored if plan.comparisons else [], unchecked
    )


def _tests(comparisons: Sequence[Comparison], dataset: Dataset) -> dict[str, Any]:
    """Only the chapters that the comparisons need."""
    kinds = (one for one in comparisons if one.kind != "slope")
    chapters = {likeness_chapter if one.methods else mixed_chapter for one in kinds}
    return as_json({key: value for chapter in chapters for key, value in chapter(dataset).summary.items()})


def _not_restored(deviations: Sequence[Deviation], frozen: Record, compared: set[str]) -> list[str]:
    def names(*kinds: str) -> str:
        return listed(dict.fromkeys(one.setting for one in deviations if one.kind in kinds))

    sentences = []
    models = dict.fromkeys(one.model for one in deviations if one.kind == "model" and one.model in compared)
    if models:
        short = joined(frozen.models[name].short_name for name in models)
        sentences.append(f"The planned version of {short} was not run.")
    if shown := names("materials", "procedure"):
        sentences.append(
            f"What people were shown cannot be undone{', and no model was run again' * bool(compared)}, so "
            f"any effect of these on the answers remains: {shown}."
        )
    if answers := names("answers"):
        sentences.append(f"The answers are those at hand, whatever the plan says about: {answers}.")
    return sentences


def _unchecked(plan: Plan, current: Record, dataset: Dataset) -> list[str]:
    sentences = [
        f"Whether {model.short_name} is the planned version cannot be checked: its revision "
        + ("was not resolved when the plan was frozen." if model.revision is None else "is not known here.")
        for name, model in plan.study.models.items()
        if name in current.models
        and name not in dataset.missing
        and None in (model.revision, current.models[name].revision)
    ]
    if plan.yoked != (version := dataset.provenance["versions"]["yoked"]):
        sentences.append(
            f"Plan {plan.number} was frozen with yoked {plan.yoked}, but these tests are {version}'s."
        )
    return sentences
