"""The Python API. Each function does what the command of its name does, and returns tables."""

import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal, TypeAlias

import pandas as pd

from analysis import pipeline
from analysis.load import sources
from analysis.load.importers.columns import Options
from analysis.load.request import Request, results_folder
from models.surprisal.cache import CachedScores
from models.surprisal.tables import given_texts, text_table, word_table
from stimuli.study import Study
from stimuli.support.errors import UserError, note
from stimuli.support.files import File
from stimuli.support.tables import named_table

Place = str | os.PathLike[str]
Data: TypeAlias = Place | pd.DataFrame
OwnModel = Callable[[dict[str, str]], Any]


@dataclass(frozen=True)
class Results:
    """What `compare` found.

    `summary` is summary.json, in which an undefined number is None. `tables` holds the report's tables by
    name, as tables/*.csv has them, and `report` is the path of report.html.
    """

    summary: dict[str, Any] = field(repr=False)
    tables: dict[str, pd.DataFrame] = field(repr=False)
    report: Path


def items(folder: Place = ".") -> pd.DataFrame:
    """Every item of the study, with its current key.

    A row an item, all as text: `item` (an id made from its content), `kind` (practice, test, catch or
    filler), the task's own columns, and any that items.csv adds. An item without a key has "" for one.
    Raises UserError if the folder is not a study or has no test item.
    """
    return Study(Path(folder)).items


def responses(folder: Place = ".") -> pd.DataFrame:
    """Every stored answer, as in `yoked export`: simulated and excluded people too.

    A row a trial: `participant, list, position`, the item's columns as it was shown, `response, rt_ms,
    simulated, wave, status, assigned, automated, keystrokes, pasted, left_tab`, and `participant_NAME` for
    each question. Reading times have a row a word, with `word_position, word, region, rt_ms, cut`, and the
    trial's own time as `trial_rt_ms`. Nothing is scored. Raises UserError if the study has never been served
    or simulated.
    """
    study = Study(Path(folder))
    return study.task.as_rows(sources.stored_responses(study))


def predict(folder: Place = ".", *, models: Mapping[str, OwnModel] | None = None) -> pd.DataFrame:
    """The answers of the study's models, and of `models` (as in `compare`), to its test items.

    A row for each model, method, item and member of an ensemble: `model, method, item, response, covered`,
    whatever else the model gives, and `correct`. That is 1 or 0 by the function that scores people, and NaN
    where the item is not covered or has no key, or the model gives no response. A model that cannot run is
    named on standard error. Raises UserError if none can.
    """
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
    task: str | None = None,
    vectors: Place | Sequence[Place] = (),
    language_models: Place | Sequence[Place] = (),
    predictions: Data | Sequence[Data] = (),
    predictors: str | Sequence[str] = (),
    models: Mapping[str, OwnModel] | None = None,
    waves: str | Sequence[str] = (),
    out: Place | None = None,
) -> Results:
    """Compares people with models, and writes the report to `out` (by default the folder's results/).

    People are those in the study's database, in `waves`, or else the `responses`. `columns` says which of
    their columns holds what, as in {"response": "Answer.text"}, and `items` adds keys, kinds and factors.
    `task` names their task, where the columns do not settle it.

    `vectors` take the place of the study's. `language_models` adds models by their source, `predictions` as
    tables, and `models` as functions by name.

    A function gets an item as a dict of text, and returns its answer, None if it has
    none, or a dict of `response` and numbers, each of which is a predictor. `probability`, `rank` and
    `similarity` are taken to be the right answer's. `predictors` names columns of the answers or items that
    have a number for each item.

    A model's r is Pearson's, between its score and people's mean over the items that both have. It is None
    with under four of those, or where either does not vary. The manual gives every statistic's method.
    Raises UserError for a mistake that the caller can mend.
    """
    study_folder = None if folder is None else Path(folder)
    request = Request(
        study_folder,
        results_folder(study_folder, None if out is None else Path(out)),
        responses=_files(responses, "responses"),
        vectors=[os.fspath(source) for source in _several(vectors)],
        language_models=[os.fspath(source) for source in _several(language_models)],
        waves=_several(waves),
        predictions=_files(predictions, "predictions"),
        predictors=_several(predictors),
        functions=models or {},
        importing=Options(columns or {}, None if items is None else _files(items, "items")[0], task or ""),
    )
    report = pipeline.run(request)
    return Results(report.summary, report.tables, request.out / "report.html")


def surprisal(
    source: Place,
    texts: str | Iterable[str],
    *,
    contexts: str | Iterable[str | None] | None = None,
    by: Literal["word", "text"] = "word",
    corrected: bool = True,
    language: str = "en",
    context_tokens: int | None = None,
    device: Literal["auto", "cpu"] = "auto",
) -> pd.DataFrame:
    """What a causal or masked language model (hf:REPO or a folder) makes of the texts, with no prompt.

    By word: `line, word_position, word, surprisal`, in bits, with the word-boundary correction if
    `corrected`. `line` counts the texts from 1, and words are split at spaces.
    By text: `line, text, words, tokens, log_probability, mean_log_probability, slor`, in natural logs and
    never corrected. The mean is by token, and SLOR uses the word frequencies of `language`.

    `contexts`, one for all texts or one for each, are read first and not scored. Raises UserError if the
    model cannot be used.
    """
    if by not in ("word", "text") or device not in ("auto", "cpu"):
        raise UserError(f'by is "word" or "text", and device "auto" or "cpu", not {by!r} and {device!r}.')
    given = given_texts(texts, contexts)
    scores = CachedScores(os.fspath(source), device == "cpu", context_tokens)
    return word_table(scores, given, corrected) if by == "word" else text_table(scores, given, language)


def _several(value: Any) -> list[Any]:
    return [value] if isinstance(value, str | os.PathLike | pd.DataFrame) else list(value)


def _files(data: Data | Sequence[Data], stem: str) -> list[File]:
    """DataFrames are named by their position: responses.csv, responses-2.csv."""
    return [
        named_table(entry, f"{stem}-{number}.csv" if number > 1 else f"{stem}.csv")
        if isinstance(entry, pd.DataFrame)
        else Path(entry)
        for number, entry in enumerate(_several(data), 1)
    ]
