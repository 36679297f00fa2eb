"""Freezing a study: checking what it plans, and writing that down."""

import difflib
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path

from analysis.chapters.mixed.analyses import study_specification
from analysis.dataset import Dataset, unanswered_dataset
from analysis.load import sources
from analysis.load.request import Request, results_folder
from analysis.preregistration.audit import revisions
from analysis.preregistration.deviations import Deviation
from analysis.preregistration.document import document
from analysis.preregistration.plan import Plan, Record, now, plan_path, read_plans, sealed, write_plan
from analysis.preregistration.primary import named_columns, planned_comparisons, with_columns
from analysis.preregistration.record import record
from analysis.stats.design_matrix import label
from stimuli.lists.files import STALE, list_numbers, lists_are_stale, read_lists
from stimuli.responses import COLUMNS, QUESTION_PREFIX
from stimuli.study import Study
from stimuli.support.errors import UserError
from stimuli.support.files import read_text, write_text
from stimuli.support.prose import listed

MAX_POWER_BYTES = 2**20
LIKELY_SLIP = 0.8


@dataclass(frozen=True)
class Frozen:
    plan: Plan
    dataset: Dataset
    """The study with nobody's answers, and no model run."""
    new: bool
    changes: list[Deviation]
    """Since the plan before."""
    notes: list[str]


def freeze(folder: Path) -> Frozen:
    study = Study(folder)
    study.settle_decisions()
    if study.plans_folder.is_file():
        raise UserError(
            f"{study.plans_folder}: this is a file, and plans go in a folder of that name. Move it."
        )
    answered, request = _answered(study), Request(folder, results_folder(folder, None))
    notes = _check_lists(study)
    dataset = unanswered_dataset(study, lambda items: (sources.tabled_runs(study, items, request), {}))
    current = record(dataset, request)
    expected, unknown = _expected_columns(dataset, current)
    dataset = with_columns(dataset, [*expected, *unknown])
    fixed_effects = [label(term) for term in study_specification(dataset).fixed]
    comparisons = planned_comparisons(dataset, current.models, expected)
    for one in comparisons:
        if one.fault:
            raise UserError(f"{study.settings_path}, [analysis] primary, '{one.written[:80]}': {one.fault}")

    plans = read_plans(study.plans_folder)
    plan = Plan(
        number=plans.last_number + 1,
        frozen_at=now(),
        yoked=version("yoked"),
        title=study.title,
        answered=answered,
        comparisons=comparisons,
        fixed_effects=fixed_effects,
        power=_power(request.out / "power" / "power.txt"),
        study=current,
    )
    notes += [
        f"{plan_path(study.plans_folder, at)} {fault}. It stays as it is."
        for at, fault in plans.damaged.items()
    ]
    notes += [f"{listed(unknown)} must come with the answers: no item or question has that name."] * bool(
        unknown
    )
    last = plans.intact[-1] if plans.intact else None
    changes = revisions(last.study, current) if last else []
    if last and last.number == plans.last_number and not changes and not _adds_to(last, plan):
        if not (path := plan_path(study.plans_folder, last.number, "md")).exists():
            write_text(path, document(last, dataset))
        return Frozen(last, dataset, False, [], [*notes, *_gaps(last)])
    plan = sealed(plan)
    write_plan(study.plans_folder, plan, document(plan, dataset))
    return Frozen(plan, dataset, True, changes, [*notes, *_gaps(plan)])


def _answered(study: Study) -> dict[str, int] | None:
    waves = sources.real_participants(study)["wave"]
    if waves.empty and study.answered_marker.exists():
        return None
    return waves.value_counts().sort_index().to_dict()


def _check_lists(study: Study) -> list[str]:
    if list_numbers(study):
        read_lists(study)  # Refuses a damaged one, which a record would pass over.
    if not lists_are_stale(study):
        return []
    if not study.answered_marker.exists():
        raise UserError(f"{study.folder}: {STALE} Run `yoked lists`, and then freeze.")
    return [f"{STALE} The plan has the lists as they are."]


def _expected_columns(dataset: Dataset, current: Record) -> tuple[dict[str, list[str]], list[str]]:
    """The columns that the answers will have, with any known values, and other columns that are named.

    Another tool's answers may bring any column, so only one that resembles a known name is taken for a slip,
    and left for the model's specification to refuse.
    """
    expected = {name: ["1"] if column.type is int else [] for name, column in COLUMNS.items()}
    expected["list"] = [str(number) for number in current.lists]
    for table, settings in current.settings.items():
        if table.startswith("questions."):
            expected[QUESTION_PREFIX + settings.values["name"]] = settings.values["choices"]
    known = [name.casefold() for name in (*expected, *dataset.items)]
    unknown = [
        name
        for name in named_columns(dataset)
        if name.isidentifier()
        and QUESTION_PREFIX + name.casefold() not in known
        and not difflib.get_close_matches(name.casefold(), known, cutoff=LIKELY_SLIP)
    ]
    return expected, unknown


def _power(path: Path) -> str:
    """Without the notes on a pilot's files, which can quote paths, ids and answers."""
    return read_text(path, MAX_POWER_BYTES).partition("\nNote: ")[0].strip() if path.is_file() else ""


def _adds_to(last: Plan, plan: Plan) -> bool:
    """A new power result, or a revision that is now known, is worth a plan although nothing deviates."""
    resolved = (
        model.revision and not last.study.models[name].revision for name, model in plan.study.models.items()
    )
    return plan.power not in ("", last.power) or any(resolved)


def _gaps(plan: Plan) -> list[str]:
    notes = []
    if not plan.comparisons:
        notes.append("[analysis] primary names no comparison, so every result will be exploratory.")
    controls = dict.fromkeys(one.title for each in plan.comparisons for one in each.methods if one.control)
    notes += [
        f"{name} is a control. It will not be tested, yet counts in the correction." for name in controls
    ]
    if not plan.study.sample_size:
        notes.append("The plan has no sample size. That takes lists, and [experiment] per_list.")
    notes += [
        f"The revision of {model.short_name} could not be resolved, so a change to it would go unnoticed. "
        "Run `yoked predict`, and freeze again."
        for model in plan.study.models.values()
        if model.revision is None
    ]
    if "SIMULATED" in plan.power:
        notes.append("The power result is of a SIMULATED pilot, and the document says so.")
    return notes
