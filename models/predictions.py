"""Running models, with their predictions cached as one CSV and one provenance file each."""

import json
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from importlib.metadata import version
from pathlib import Path
from typing import Any

import click
import pandas as pd

from models.base import Model, ModelUnavailable
from models.sweeps.scores import read_scores, scores_are_intact, write_scores
from stimuli.files import digest, file_digest, file_stem, write_json
from stimuli.tables import numbers, read_table, truths, write_table

COLUMNS = ("model", "method", "item", "response")
NUMERIC = ("member", "rank", "similarity", "probability", "forced_probability")
FLAGS = ("covered", "trivial")


@dataclass(frozen=True)
class Predictions:
    model: str
    kind: str
    table: pd.DataFrame
    provenance: dict[str, Any]
    tables: dict[str, pd.DataFrame]


def run_models(
    models: Sequence[Model], items: pd.DataFrame, folder: Path
) -> tuple[list[Predictions], dict[str, str]]:
    """The predictions of each model that could run, and the reason for each that could not."""
    found, missing = [], {}
    for model in models:
        try:
            found.append(predictions_of(model, items, folder))
        except ModelUnavailable as error:
            missing[model.name] = error.message
    return found, missing


def predictions_of(model: Model, items: pd.DataFrame, folder: Path) -> Predictions:
    stem = file_stem(model.name)
    table_path, provenance_path = folder / f"{stem}.csv", folder / f"{stem}.json"
    task = model.study.task
    asked = items[["item", *task.required, task.key]].sort_values("item").to_numpy().tolist()
    inputs = {
        "model": model.name,
        "kind": model.kind,
        "yoked": version("yoked"),
        "settings": model.fingerprint(),
        "items_sha256": digest(asked),
        "words_sha256": digest([asdict(word) for word in model.study.lexicon.words]),
    }
    provenance = _cached_provenance(provenance_path, table_path, model.sweep_folder, inputs)
    if provenance is None or not model.cached:
        click.echo(f"Running {model.name} ...", err=True)
        answers = model.answer(items)
        table = answers.table.assign(model=model.name)
        write_table(table[[*COLUMNS, *table.columns.difference(COLUMNS, sort=False)]], table_path)
        provenance = {**inputs, **answers.facts, "predictions_sha256": file_digest(table_path)}
        provenance["tables"] = write_scores(answers.tables, model.sweep_folder)
        write_json(provenance_path, provenance)
    # Always from the file, so that a first run and a cached one cannot differ.
    tables = read_scores(provenance["tables"], model.sweep_folder)
    return Predictions(model.name, model.kind, read_predictions(table_path), provenance, tables)


def _cached_provenance(
    path: Path, table_path: Path, scores: Path, inputs: dict[str, Any]
) -> dict[str, Any] | None:
    try:
        stored = json.loads(path.read_bytes())
        intact = stored["predictions_sha256"] == file_digest(table_path)
        intact = intact and scores_are_intact(stored["tables"], scores)
        return stored if intact and all(stored[key] == value for key, value in inputs.items()) else None
    except (OSError, ValueError, KeyError, TypeError):
        return None


def read_predictions(path: Path) -> pd.DataFrame:
    table = read_table(path, COLUMNS).reset_index(drop=True)
    for column in table.columns.intersection(NUMERIC):
        table[column] = numbers(table[column])
    for column in table.columns.intersection(FLAGS):
        table[column] = truths(table[column])
    return table
