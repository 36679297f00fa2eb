"""The main job from end to end: load, predict, analyse, write."""

import platform
from collections.abc import Sequence
from importlib.metadata import version
from pathlib import Path

from analysis import sources
from analysis.findings import Findings, find
from analysis.importers.responses import read_responses
from analysis.items import analysed_items
from analysis.people import prepare
from analysis.report.output import write_results
from analysis.settings import AnalysisSettings
from stimuli.errors import UserError
from stimuli.files import file_digest
from stimuli.study import Study

LIBRARIES = ("yoked", "numpy", "pandas", "scipy", "statsmodels", "pingouin")


def run(
    folder: Path | None, files: Sequence[Path], vectors: Sequence[str], waves: Sequence[str], out: Path
) -> Findings:
    if out.is_file():
        raise UserError(f"--out {out}: this is a file. Name a folder.")
    has_folder = not files or folder is not None or Path("study.toml").is_file()
    study = Study(folder or Path()) if has_folder else Study.template()
    settings = study.section("analysis", AnalysisSettings)
    if waves:
        settings = settings.model_copy(update={"waves": list(waves)})

    if files:
        responses, notes = read_responses(files, study, own_items=has_folder)
    else:
        responses, notes = study.with_current_keys(sources.stored_responses(study)), []
    people = prepare(responses, study, settings)
    items = analysed_items(people, study, planned=None if files else study.items)
    if items.empty:
        raise UserError("None of the answers is to a test item. Check the kind column.")

    cache = (out if files else study.folder) / "predictions"
    runs, missing = sources.model_runs(
        study, items, vectors, cache, vectors_only=bool(vectors) and not has_folder
    )
    inputs = [
        *files,
        *(study.folder / name for name in ("study.toml", "words.csv", "items.csv") if has_folder),
    ]
    provenance = {
        "seed": study.seed,
        "versions": {"python": platform.python_version()} | {name: version(name) for name in LIBRARIES},
        "inputs": [{"file": path.name, "sha256": file_digest(path)} for path in inputs if path.is_file()],
        "models": [model.provenance for model in runs],
    }
    title = study.title if has_folder else ", ".join(path.name for path in files)
    findings = find(study, title, people, items, runs, missing, notes, provenance)
    write_results(findings, out)
    return findings
