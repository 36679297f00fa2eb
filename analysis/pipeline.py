"""The main job from end to end: load, observe, write the chapters, and save them."""

import gc
import platform
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from importlib.metadata import version
from pathlib import Path
from typing import Any

import pandas as pd

from analysis.chapters.details import data_chapter, provenance_chapter
from analysis.chapters.learning.chapter import learning_chapter
from analysis.chapters.likeness.chapter import likeness_chapter
from analysis.chapters.mixed.chapter import mixed_chapter
from analysis.chapters.overview import assemble
from analysis.chapters.people import people_chapter
from analysis.chapters.prompts import prompts_chapter
from analysis.chapters.regression import regression_chapter
from analysis.chapters.scores import scores_chapter
from analysis.chapters.typed.chapter import typed_chapter
from analysis.chapters.typed.sheet import update_sheet
from analysis.dataset import Dataset, analysed_items, build_dataset, with_completions
from analysis.load import sources
from analysis.load.importers.columns import Options
from analysis.load.importers.exports import read_exports
from analysis.load.importers.fitting import study_for
from analysis.load.importers.responses import to_responses
from analysis.load.item_numbers import item_numbers, refuse_copies, without_answers
from analysis.load.request import Inputs, Request, with_data_set
from analysis.people import nobody, prepare
from analysis.preregistration.chapter import exploratory, preregistration_chapter
from analysis.report.blocks import Chapter, Report
from analysis.report.output import write_results
from analysis.settings import AnalysisSettings
from analysis.tasks import task_chapter
from models.base import Predictions
from stimuli.study import Study
from stimuli.support.errors import NobodyYet, UserError
from stimuli.support.files import file_digest

LIBRARIES = ("yoked", "numpy", "pandas", "scipy", "statsmodels", "pingouin", "wordfreq")


CHAPTERS = (
    likeness_chapter,
    people_chapter,
    scores_chapter,
    learning_chapter,
    task_chapter,
    regression_chapter,
    mixed_chapter,
    prompts_chapter,
    typed_chapter,
    data_chapter,
    provenance_chapter,
)
"""In the order of the report, after the planned comparisons, which draw on two of them."""


def run(request: Request) -> Report:
    dataset = load(request)
    with _old_objects_frozen():
        report = assemble(dataset, chapters(dataset))
        write_results(report, request.out)
    return report


@contextmanager
def _old_objects_frozen() -> Iterator[None]:
    """Tables and figures make so many objects that the collector would keep searching the libraries'."""
    gc.freeze()
    try:
        yield
    finally:
        gc.unfreeze()


def chapters(dataset: Dataset) -> list[Chapter]:
    # A share says nothing of what was answered, which is what these are about.
    shares = dataset.people.norms and dataset.measure.binary
    skipped = (task_chapter, regression_chapter, typed_chapter) if shares else ()
    written = {chapter: chapter(dataset) for chapter in CHAPTERS if chapter not in skipped}
    tests = written[likeness_chapter].summary | written[mixed_chapter].summary
    planned = preregistration_chapter(dataset, tests)
    return (
        [replace(planned, leads=True), *map(exploratory, written.values())]
        if planned.summary
        else [*written.values()]
    )


def load(request: Request) -> Dataset:
    request, shared = with_data_set(request)
    folder, files, out, has_folder = request.folder, request.responses, request.out, request.has_folder
    if out.is_file():
        raise UserError(f"--out {out}: this is a file. Name a folder.")
    if not files and request.importing != Options(task=request.importing.task):
        raise UserError("--column and --items describe answers collected elsewhere. Add --responses FILE.")
    exports = read_exports(files, request.importing)
    study = study_for(exports, (folder or Path()) if has_folder else None, request.importing)
    if request.public_norms and folder:
        study.borrow_models(Study(folder))
    study.settle_decisions(None if has_folder else out)
    stand_alone = study.task.models_stand_alone
    settings = study.section("analysis", AnalysisSettings)
    if request.waves:
        settings = settings.model_copy(update={"waves": list(request.waves)})

    responses: pd.DataFrame | None
    if files:
        responses, notes = to_responses(exports, study, has_folder, request.importing)
    else:
        responses, notes = shared.responses(study) if shared else _stored_responses(study, request), []
    people = nobody(study) if responses is None else prepare(responses, study, settings)
    items = analysed_items(people, study, planned=None if files else study.items)
    if items.empty:
        raise UserError("None of the answers is to a test item. Check the kind column.")

    cache = (out if files else study.folder) / "predictions"
    named_only = not has_folder and (request.names_models or stand_alone)
    request, answer_files = without_answers(request)
    columns, on_columns = item_numbers(items, people.trials, study.task, request, answer_files)
    notes += on_columns
    runs, missing = sources.model_runs(
        study, with_completions(items, people, study), request, cache, named_only
    )
    if people.norms:
        refuse_copies(runs, people.unit_means)
    runs += columns
    if people.trials.empty and not runs and not stand_alone:
        raise UserError(
            f"{study.folder}: nobody has taken this study yet, and it has no model to report on. Collect "
            "answers with `yoked serve`, rehearse with `yoked simulate`, or name a model with --vectors."
            + "".join(f"\nMissing model {name}: {reason}" for name, reason in missing.items())
        )
    if stand_alone and not has_folder and items[study.task.key].ne("").any():
        notes.append(
            "No networks are trained without a study folder. Make one with "
            f"`yoked new DIR --template {study.folder.name}`, and name it before --responses."
        )
    if request.public_norms:
        notes.insert(0, request.public_norms.credit)
    title = study.title if has_folder else ", ".join(path.name for path in files)
    dataset = build_dataset(
        study, settings, title, people, items, runs, missing, notes, _provenance(request, study, runs)
    )
    if not (shared or people.norms):  # A published data set stays as it is, and norms hold nobody's words.
        update_sheet(dataset)
    elsewhere = [shared.folder.resolve()] if shared and not request.published else files
    answers_from = ", ".join(path.name for path in elsewhere)
    inputs = Inputs(request, people.trials if responses is None else responses, answers_from)
    served = dataset.answered and not (files or shared)
    return replace(dataset, inputs=inputs, collection=sources.collection(study, served))


def _provenance(request: Request, study: Study, runs: list[Predictions]) -> dict[str, Any]:
    inputs = [
        *(
            file
            for path in request.responses
            for file in (sorted(path.rglob("*")) if isinstance(path, Path) and path.is_dir() else [path])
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


def _stored_responses(study: Study, request: Request) -> pd.DataFrame | None:
    """None if nobody has answered, and there may be models to report on."""
    optional = "none" not in request.vectors
    try:
        responses = sources.stored_responses(study)
    except NobodyYet:
        if optional:
            return None
        raise
    return None if optional and responses.empty else study.with_current_keys(responses)
