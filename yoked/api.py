"""The Python API. Each function does what the command of its name does, and returns tables."""

import os
import tempfile
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeAlias

import pandas as pd

from analysis import pipeline
from analysis.load import sources
from analysis.load.importers.columns import Options
from analysis.load.request import Request, results_folder
from stimuli.study import Study
from stimuli.support.errors import UserError, note
from stimuli.support.tables import write_table

Place = str | os.PathLike[str]
Data: TypeAlias = Place | pd.DataFrame
OwnModel = Callable[[dict[str, str]], Any]


@dataclass(frozen=True)
class Results:
    """What `compare` found. `summary` is summary.json, and `tables` holds each of tables/*.csv by name."""

    summary: dict[str, Any] = field(repr=False)
    tables: dict[str, pd.DataFrame] = field(repr=False)
    report: Path


def items(folder: Place = ".") -> pd.DataFrame:
    """Every item of the study, with its current key."""
    return Study(Path(folder)).items


def responses(folder: Place = ".") -> pd.DataFrame:
    """Every stored answer, as in `yoked export`: simulated and excluded people too."""
    return sources.stored_responses(Study(Path(folder)))


def predict(folder: Place = ".", *, models: Mapping[str, OwnModel] | None = None) -> pd.DataFrame:
    """The answers of the study's models, and of `models`, to its test items, scored as `correct`."""
    study = Study(Path(folder))
    tests = study.items[study.items["kind"] == "test"]
    request = Request(study.folder, results_folder(study.folder, None), functions=models or {})
    runs, missing = sources.model_runs(study, tests, request, study.folder / "predictions")
    for name, reason in missing.items():
        note(f"Missing model {name}: {reason}")
    if not runs:
        raise UserError(f"{study.settings_path}: no model could be run.")
    table = pd.concat([run.table for run in runs], ignore_index=True)
    keyed = table.assign(**{study.task.key: table["item"].map(tests.set_index("item")[study.task.key])})
    responded = keyed[keyed["covered"] & pd.concat([run.responds for run in runs], ignore_index=True)]
    return table.assign(**{study.task.measure.column: study.task.observe(responded, study.lexicon)["value"]})


def compare(
    folder: Place | None = None,
    *,
    responses: Data | Sequence[Data] = (),
    columns: Mapping[str, str] | None = None,
    items: Data | None = None,
    vectors: Place | Sequence[Place] = (),
    predictions: Data | Sequence[Data] = (),
    models: Mapping[str, OwnModel] | None = None,
    waves: str | Sequence[str] = (),
    out: Place | None = None,
) -> Results:
    """Compares people with models, and writes the report.

    `columns` says which column of the `responses` holds what, as in {"response": "Answer.text"}, and
    `items` adds their keys, kinds and factors.

    `models` adds functions by name. Each gets an item as a dict, and returns its answer, None if it has
    none, or a dict with `response` and any of `probability`, `rank` and `similarity`.
    """
    study_folder = None if folder is None else Path(folder)
    with tempfile.TemporaryDirectory() as scratch:
        described = None if items is None else _files(items, Path(scratch, "items.csv"))[0]
        request = Request(
            study_folder,
            results_folder(study_folder, None if out is None else Path(out)),
            responses=_files(responses, Path(scratch, "responses.csv")),
            vectors=[os.fspath(source) for source in _several(vectors)],
            waves=_several(waves),
            predictions=_files(predictions, Path(scratch, "predictions.csv")),
            functions=models or {},
            importing=Options(columns or {}, described),
        )
        report = pipeline.run(request)
    return Results(report.summary, report.tables, request.out / "report.html")


def _several(value: Any) -> list[Any]:
    return [value] if isinstance(value, str | os.PathLike | pd.DataFrame) else list(value)


def _files(data: Data | Sequence[Data], first: Path) -> list[Path]:
    """A DataFrame goes through a file, so that it is read exactly as a file would be."""
    paths = []
    for number, entry in enumerate(_several(data), 1):
        if isinstance(entry, pd.DataFrame):
            paths.append(first.with_stem(f"{first.stem}-{number}") if number > 1 else first)
            write_table(entry, paths[-1])
        else:
            paths.append(Path(entry))
    return paths
