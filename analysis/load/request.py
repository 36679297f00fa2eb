"""What the user asked `compare` to analyse: a study, files of answers, or a shared data set."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import pandas as pd

from analysis.load.importers.columns import NO_PARTICIPANT, Options
from analysis.load.importers.words import own_trials
from stimuli.items import item_columns
from stimuli.public_norms import PublicNorms
from stimuli.responses import with_types
from stimuli.study import Study
from stimuli.support.errors import UserError
from stimuli.support.files import File
from stimuli.support.tables import read_table, require_columns

RESPONSES = "data/description-responses_data.csv"


@dataclass(frozen=True)
class Request:
    folder: Path | None
    out: Path
    responses: Sequence[File] = ()
    vectors: Sequence[str] = ()
    waves: Sequence[str] = ()
    predictions: Sequence[File] = ()
    functions: Mapping[str, Callable[[dict[str, str]], Any]] = field(default_factory=dict)
    importing: Options = field(default_factory=Options)
    language_models: Sequence[str] = ()
    predictors: Sequence[str] = ()
    """Columns of the items or answers."""
    public_norms: PublicNorms | None = None
    """Those that the responses are. The folder then lends its models, and nothing else."""
    published: bool = False
    """The folder is a data set's, whose models' own files may not have come with it."""

    @property
    def has_folder(self) -> bool:
        if self.public_norms:
            return False
        return not self.responses or self.folder is not None or Path("study.toml").is_file()

    @property
    def names_models(self) -> bool:
        return bool(
            self.vectors or self.language_models or self.predictions or self.functions or self.predictors
        )


@dataclass(frozen=True)
class Inputs:
    """What an analysis started from, so that it can be held against a plan and made again by its rules."""

    request: Request
    responses: pd.DataFrame
    """Of every wave, before any exclusion."""
    answers_from: str
    """Names them, if they are not the study's own."""


def public_request(folder: Path, norms: PublicNorms) -> Request | None:
    """A study's models beside public norms, reported in its folder. None if they are not installed."""
    if (file := norms.read()) is None:
        return None
    out, importing = folder / f"results-{norms.name.lower()}", Options({"participant": NO_PARTICIPANT})
    return Request(folder, out, [file], importing=importing, public_norms=norms)


def results_folder(folder: Path | None, out: Path | None) -> Path:
    return out or (folder or Path()) / "results"


@dataclass(frozen=True)
class DataSet:
    """What `yoked export --format psychds` wrote. It gives the study's own numbers."""

    folder: Path

    @property
    def materials(self) -> Path:
        return self.folder / "materials"

    def responses(self, study: Study) -> pd.DataFrame:
        """As the store gives them, with the study's current keys."""
        path, columns = self.folder / RESPONSES, ("participant", *item_columns(study.task), "response")
        table = read_table(path, columns).rename(columns={"item_row_id": "row_id"})
        require_columns(table, columns, path)
        if study.task.word_rows:
            table = own_trials(table, path, study)
        return study.with_current_keys(with_types(table).reset_index(drop=True))


def with_data_set(request: Request) -> tuple[Request, DataSet | None]:
    """If a data set stands for the study or for the answers, the request for its study, and the data set."""
    folder, files = request.folder, request.responses
    if len(files) == 1 and isinstance(files[0], Path) and _is_data_set(files[0]):
        shared = DataSet(files[0])
        own = folder is not None and not _is_data_set(folder)
        return replace(
            request, folder=folder if own else shared.materials, responses=(), published=not own
        ), shared
    files = [path / RESPONSES if isinstance(path, Path) and _is_data_set(path) else path for path in files]
    if not _is_data_set(folder or Path()) or (files and folder is None):
        return replace(request, responses=files), None
    shared = DataSet(folder or Path())
    if request.out.resolve().is_relative_to((shared.folder / "data").resolve()):
        raise UserError(f"--out {request.out}: Psych-DS keeps data/ for data files. Name another folder.")
    return replace(
        request, folder=shared.materials, responses=files, published=True
    ), None if files else shared


def _is_data_set(path: Path) -> bool:
    return (path / "dataset_description.json").is_file() and (path / "materials" / "study.toml").is_file()
