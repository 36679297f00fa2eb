"""A sweep's tables as CSV files, which are read back with the types that they had."""

from pathlib import Path
from typing import Any

import pandas as pd

from stimuli.support.files import file_digest
from stimuli.support.tables import unescape_formula, write_table

Manifest = dict[str, dict[str, Any]]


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
