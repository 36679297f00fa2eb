"""The main job from end to end: load, predict, analyse, write."""

import platform
from collections.abc import Sequence
from importlib.metadata import version
from pathlib import Path

from analysis import sources
from analysis.findings import Findings, find
from analysis.importers.responses import best_fitting, read_responses
from analysis.items import analysed_items
from analysis.likeness.part import likeness_part
from analysis.mixed.part import mixed_part
from analysis.people import People, nobody, prepare
from analysis.report.output import write_results
from analysis.settings import AnalysisSettings
from analysis.typed.part import typed_part
from analysis.views import VIEWS
from analysis.views.base import TaskPart
from stimuli.errors import NobodyYet, UserError
from stimuli.files import file_digest
from stimuli.study import Study

LIBRARIES = ("yoked", "numpy", "pandas", "scipy", "statsmodels", "pingouin")


def run(
    folder: Path | None, files: Sequence[Path], vectors: Sequence[str], waves: Sequence[str], out: Path
) -> tuple[Findings, TaskPart]:
    if out.is_file():
        raise UserError(f"--out {out}: this is a file. Name a folder.")
    has_folder = not files or folder is not None or Path("study.toml").is_file()
    if has_folder:
        study = Study(folder or Path())
    else:
        study = best_fitting(files[0], [Study.template(view.template) for view in VIEWS.values()])
    view = VIEWS[study.task.name]
    settings = study.section("analysis", AnalysisSettings)
    if waves:
        settings = settings.model_copy(update={"waves": list(waves)})

    if files:
        responses, notes = read_responses(files, study, own_items=has_folder)
        people = prepare(responses, study, settings)
    else:
        people, notes = _stored_people(study, settings, optional="none" not in vectors), []
    items = analysed_items(people, study, planned=None if files else study.items)
    if items.empty:
        raise UserError("None of the answers is to a test item. Check the kind column.")

    cache = (out if files else study.folder) / "predictions"
    vectors_only = not has_folder and (bool(vectors) or view.models_stand_alone)
    runs, missing = sources.model_runs(study, items, vectors, cache, vectors_only)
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
    inputs = [
        *files,
        *([study.settings_path, study.folder / "words.csv", *study.item_files] if has_folder else []),
    ]
    provenance = {
        "seed": study.seed,
        "versions": {"python": platform.python_version()} | {name: version(name) for name in LIBRARIES},
        "inputs": [{"file": path.name, "sha256": file_digest(path)} for path in inputs if path.is_file()],
        "models": [model.provenance for model in runs],
    }
    title = study.title if has_folder else ", ".join(path.name for path in files)
    findings = find(study, settings, title, people, items, runs, missing, notes, provenance)
    part = view.part(findings)
    others = [branch(findings) for branch in (likeness_part, mixed_part, typed_part)]
    write_results(findings, part, others, out)
    return findings, part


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
