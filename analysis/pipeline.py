"""The main job from end to end: load, predict, analyse, write."""

import platform
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path
from typing import Any

import pandas as pd

from analysis.chapters.likeness.chapter import likeness_part
from analysis.chapters.mixed.chapter import mixed_part
from analysis.chapters.overview import summary
from analysis.chapters.prompts import prompts_part
from analysis.chapters.typed.chapter import typed_part
from analysis.chapters.typed.sheet import update_sheet
from analysis.dataset import Dataset, analysed_items, find
from analysis.load import psychds, sources
from analysis.load.importers.columns import Options
from analysis.load.importers.exports import read_exports
from analysis.load.importers.responses import best_fitting, to_responses
from analysis.load.request import Request
from analysis.parts import Part
from analysis.people import People, nobody, prepare
from analysis.predictors import ModelRun
from analysis.report.output import write_results
from analysis.settings import AnalysisSettings
from analysis.views import VIEWS
from analysis.views.base import TaskPart
from stimuli.study import Study
from stimuli.support.errors import NobodyYet, UserError
from stimuli.support.files import file_digest

LIBRARIES = ("yoked", "numpy", "pandas", "scipy", "statsmodels", "pingouin", "wordfreq")


@dataclass(frozen=True)
class Outcome:
    dataset: Dataset
    part: TaskPart
    others: list[Part]
    tables: dict[str, pd.DataFrame]

    @property
    def summary(self) -> dict[str, Any]:
        return summary(self.dataset, [part.summary for part in (self.part, *self.others)])


def run(request: Request) -> Outcome:
    request, shared = psychds.opened(request)
    folder, files, out, has_folder = request.folder, request.responses, request.out, request.has_folder
    if out.is_file():
        raise UserError(f"--out {out}: this is a file. Name a folder.")
    if not files and request.importing != Options():
        raise UserError("--column and --items describe answers collected elsewhere. Add --responses FILE.")
    exports = read_exports(files, request.importing)
    if has_folder:
        study = Study(folder or Path())
    else:
        templates = [Study.template(view.template) for view in VIEWS.values()]
        study = best_fitting(exports, templates, request.importing)
    study.settle_decisions(None if has_folder else out)
    view = VIEWS[study.task.name]
    settings = study.section("analysis", AnalysisSettings)
    if request.waves:
        settings = settings.model_copy(update={"waves": list(request.waves)})

    if files:
        responses, notes = to_responses(exports, study, has_folder, request.importing)
        people = prepare(responses, study, settings)
    elif shared:
        people, notes = prepare(shared.responses(study), study, settings), []
    else:
        people, notes = _stored_people(study, settings, optional="none" not in request.vectors), []
    items = analysed_items(people, study, planned=None if files else study.items)
    if items.empty:
        raise UserError("None of the answers is to a test item. Check the kind column.")

    cache = (out if files else study.folder) / "predictions"
    named_only = not has_folder and (request.names_models or view.models_stand_alone)
    runs, missing = sources.model_runs(study, items, request, cache, named_only)
    if people.trials.empty and not runs and not view.models_stand_alone:
        raise UserError(
            f"{study.folder}: nobody has taken this study yet, and it has no model to report on. Collect "
            "answers with `yoked serve`, rehearse with `yoked simulate`, or name a model with --vectors."
            + "".join(f"\nMissing model {name}: {reason}" for name, reason in missing.items())
        )
    if view.models_stand_alone and not has_folder:
        notes.append(
            "No networks are trained without a study folder. Make one with "
            f"`yoked new DIR --template {view.template}`, and name it before --responses."
        )
    title = study.title if has_folder else ", ".join(path.name for path in files)
    dataset = find(
        study, settings, title, people, items, runs, missing, notes, _provenance(request, study, runs)
    )
    if not shared:  # A published data set stays as it is.
        update_sheet(dataset)
    part = view.part(dataset)
    others = [branch(dataset) for branch in (likeness_part, mixed_part, prompts_part, typed_part)]
    return Outcome(dataset, part, others, write_results(dataset, part, others, out))


def _provenance(request: Request, study: Study, runs: list[ModelRun]) -> dict[str, Any]:
    inputs = [
        *(
            file
            for path in request.responses
            for file in (sorted(path.rglob("*")) if path.is_dir() else [path])
        ),
        *([request.importing.items] if request.importing.items else []),
        *([study.settings_path, study.words_path, *study.item_files] if request.has_folder else []),
    ]
    return {
        "seed": study.seed,
        "versions": {"python": platform.python_version()} | {name: version(name) for name in LIBRARIES},
        "inputs": [{"file": path.name, "sha256": file_digest(path)} for path in inputs if path.is_file()],
        "models": [model.provenance for model in runs],
    }


def _stored_people(study: Study, settings: AnalysisSettings, optional: bool) -> People:
    try:
        responses = sources.stored_responses(study)
    except NobodyYet:
        if optional:
            return nobody(study)
        raise
    if optional and responses.empty:
        return nobody(study)
    return prepare(study.with_current_keys(responses), study, settings)
