"""Running models, with their predictions cached as one CSV and one provenance file each."""

import json
from collections.abc import Sequence
from dataclasses import asdict
from importlib.metadata import version
from pathlib import Path
from typing import Any

import click
import pandas as pd

from models.base import Model, ModelUnavailable, Predictions
from stimuli.measures import WORD_POSITION
from stimuli.support.cells import numbers, truths
from stimuli.support.files import digest, file_digest, file_stem, write_json
from stimuli.support.tables import read_table, unescape_formula, write_table

COLUMNS = ("model", "method", "item", "response")
NUMERIC = ("member", WORD_POSITION, "rank", "similarity", "probability", "forced_probability")
FLAGS = ("covered", "trivial")

Manifest = dict[str, dict[str, Any]]


def run_models(
    models: Sequence[Model], items: pd.DataFrame, folder: Path, published: bool = False
) -> tuple[list[Predictions], dict[str, str]]:
    """The predictions of each model that could run, and the reason for each that could not.

    In a `published` data set, a model that cannot run has the predictions that came with it, if they are
    of these very items.
    """
    found, missing = [], {}
    for model in models:
        try:
            found.append(predictions_of(model, items, folder, published))
        except ModelUnavailable as error:
            if published and (shipped := _cached_provenance(model, folder, _cache_key(model, items), {})):
                found.append(_stored(model, folder, shipped))
            else:
                missing[model.name] = error.message
    return found, missing


def predictions_of(model: Model, items: pd.DataFrame, folder: Path, published: bool = False) -> Predictions:
    if not model.supports(model.study.task):
        raise ModelUnavailable(model.scope)
    inputs = {**_cache_key(model, items), "yoked": version("yoked"), "settings": model.fingerprint()}
    further_inputs = model.further_inputs(items.sort_values("item"))
    later = {"further_inputs_sha256": digest(further_inputs)} if further_inputs else {}
    inputs |= later
    # Release 1 did not record these. Its predictions are made again, unless they are part of a publication.
    provenance = (
        _cached_provenance(model, folder, inputs, later if published else {}) if model.cached else None
    )
    if provenance is None:
        click.echo(f"Running {model.name} ...", err=True)
        answers, path = model.answer(items), _table_path(model, folder)
        table = answers.table.assign(model=model.name)
        first = [name for name in COLUMNS if name in table]
        write_table(table[[*first, *table.columns.drop(first)]], path)
        provenance = {**inputs, **answers.provenance, "predictions_sha256": file_digest(path)}
        if further := [name for name in answers.predictor_columns if name not in NUMERIC]:
            provenance["predictors"] = further
        provenance["tables"] = write_scores(answers.tables, model.sweep_folder)
        write_json(path.with_suffix(".json"), provenance)
    # Always from the files, so that a first run and a cached one cannot differ.
    return _stored(model, folder, provenance)


def _cache_key(model: Model, items: pd.DataFrame) -> dict[str, Any]:
    """The model and a hash of the items and words, which key the prediction cache."""
    task = model.study.task
    asked = items[["item", *task.required, task.key]].sort_values("item").to_numpy().tolist()
    return {
        "model": model.name,
        "kind": model.kind,
        "items_sha256": digest(asked),
        "words_sha256": digest([asdict(word) for word in model.study.lexicon.words]),
    }


def _table_path(model: Model, folder: Path) -> Path:
    return folder / f"{file_stem(model.name)}.csv"


def _cached_provenance(
    model: Model, folder: Path, inputs: dict[str, Any], assumed: dict[str, Any]
) -> dict[str, Any] | None:
    """None unless the files are intact and were made from the `inputs`, of which `assumed` may be absent."""
    path = _table_path(model, folder)
    try:
        stored = json.loads(path.with_suffix(".json").read_bytes())
        intact = stored["predictions_sha256"] == file_digest(path)
        intact = intact and scores_are_intact(stored["tables"], model.sweep_folder)
        recorded = assumed | stored
        return stored if intact and all(recorded[key] == value for key, value in inputs.items()) else None
    except (OSError, ValueError, KeyError, TypeError):
        return None


def _stored(model: Model, folder: Path, provenance: dict[str, Any]) -> Predictions:
    table = read_predictions(_table_path(model, folder), provenance.get("predictors", ()))
    tables = read_scores(provenance["tables"], model.sweep_folder)
    return Predictions(model.name, model.kind, table, provenance, tables, model.control)


def read_predictions(path: Path, predictors: Sequence[str] = ()) -> pd.DataFrame:
    table = read_table(path, COLUMNS).reset_index(drop=True)
    for column in table.columns.intersection([*NUMERIC, *predictors]):
        table[column] = numbers(table[column])
    for column in table.columns.intersection(FLAGS):
        table[column] = truths(table[column])
    return table


def write_scores(tables: dict[str, pd.DataFrame], folder: Path) -> Manifest:
    manifest = {}
    for name, table in tables.items():
        write_table(table, folder / f"{name}.csv")
        text = [column for column in table if not pd.api.types.is_numeric_dtype(table[column])]
        manifest[name] = {"sha256": file_digest(folder / f"{name}.csv"), "text_columns": text}
    return manifest


def scores_are_intact(manifest: Manifest, folder: Path) -> bool:
    return all(file_digest(folder / f"{name}.csv") == entry["sha256"] for name, entry in manifest.items())


def read_scores(manifest: Manifest, folder: Path) -> dict[str, pd.DataFrame]:
    """The files are our own and can be long, so this skips the care that `read_table` takes."""
    tables = {}
    for name, entry in manifest.items():
        text = entry["text_columns"]
        table = pd.read_csv(
            folder / f"{name}.csv", dtype=dict.fromkeys(text, str), keep_default_na=False, na_values=[""]
        )
        for column in text:
            cells = table[column].fillna("")
            table[column] = cells.map({cell: unescape_formula(cell) for cell in cells.unique()})
        tables[name] = table
    return tables
