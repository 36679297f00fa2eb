"""From the files given to --responses to one responses table."""

from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from analysis.importers import columns, psiturk
from analysis.importers.base import Imported
from stimuli.errors import UserError, listed, plural
from stimuli.items import complete_item, item_columns
from stimuli.study import Study
from stimuli.tables import column_name, find_header, numbers, read_rows, require_columns, to_table, truths

NUMBERS = ("rt_ms", "assigned", "keystrokes")
TRUTHS = ("simulated", "pasted", "left_tab", "automated")


def read_responses(paths: Sequence[Path], study: Study, own_items: bool) -> tuple[pd.DataFrame, list[str]]:
    """The answers, and notes on what was not used. With `own_items`, the study's items describe them."""
    imports = [_with_items(_read(path, study), study) for path in dict.fromkeys(paths)]
    notes = [note for imported in imports for note in imported.notes()]
    tables = [
        imported.table.assign(_place=f"{imported.path}, line " + imported.table.index.astype(str))
        for imported in imports
    ]
    table = pd.concat(tables, ignore_index=True).fillna("")

    files = pd.concat(
        [imported.table["participant"].drop_duplicates() for imported in imports]
    ).value_counts()
    if shared := files.index[files > 1].tolist():
        notes.append(
            f"{plural(len(shared), 'participant id')} found in more than one file, and taken to be the same "
            f"person in each: {listed(shared)}."
        )
    if own_items:
        known = study.items.set_index("item").drop(columns=list(study.task.required))
        for column in known.columns:
            ours = table["item"].map(known[column]).astype(str).fillna("")
            table[column] = ours.where(ours != "", table.get(column, ""))
    table = _one_key_each(table, study).drop(columns="_place")
    for column in table.columns.intersection(NUMBERS):
        table[column] = numbers(table[column])
    for column in table.columns.intersection(TRUTHS):
        table[column] = truths(table[column])
    return table, notes


def best_fitting(path: Path, studies: Sequence[Study]) -> Study:
    """The study whose task the file's answers are to. The first, if nothing tells them apart."""
    names = [name for study in studies for name in item_columns(study.task)]
    expected = (*columns.KNOWN, *names)
    rows = read_rows(path, expected)
    if not rows:
        return studies[0]
    if psiturk.is_trialdata(rows):
        return max(studies, key=lambda study: len(psiturk.read_trialdata(rows, path, study.task).table))
    header = [column_name(cell) for cell in rows[find_header(rows, expected)][1]]

    def fit(study: Study) -> float:
        required = set(study.task.required)
        return len(required.intersection(columns.our_names(header, study.task))) / len(required)

    return max(studies, key=fit)


def _read(path: Path, study: Study) -> Imported:
    expected = (*columns.KNOWN, *item_columns(study.task))
    rows = read_rows(path, expected)
    if rows and psiturk.is_trialdata(rows):
        return psiturk.read_trialdata(rows, path, study.task)
    table = to_table(rows, path, expected)
    table.columns = columns.our_names(table.columns, study.task)
    require_columns(table, ("participant", *study.task.required, "response"), path)
    return Imported(path, "tidy table", table)


def _with_items(imported: Imported, study: Study) -> Imported:
    """Cleans each row's item and adds its id, setting aside the rows that have no item or no person."""
    table = imported.table
    if not table.empty:
        table["participant"] = table["participant"].str.strip()
        imported.skip("no participant", *table.index[table["participant"] == ""])
        table = table[table["participant"] != ""]
        described = list(table.columns.intersection(item_columns(study.task)[1:]))
        variants = table.groupby(described, sort=False).ngroup()
        items = {}
        for variant, row in enumerate(table[described].drop_duplicates().to_dict("records")):
            try:
                items[variant] = complete_item(row, study)
            except ValueError as error:
                imported.skip(str(error), *table.index[variants == variant])
        table, variants = table[variants.isin(items)], variants[variants.isin(items)]
        cleaned = (
            pd.DataFrame(list(items.values()), list(items), dtype=str)
            .fillna("")
            .loc[variants]
            .set_axis(table.index)
        )
        derived = cleaned.columns.difference(item_columns(study.task))
        cleaned = cleaned.drop(columns=derived.intersection(table.columns))
        table = table.assign(**{column: cleaned[column] for column in cleaned})
    if table.empty:
        needed = ", ".join((*study.task.required, "response"))
        raise UserError(
            " ".join([f"{imported.path}: no answers found. An answer needs {needed}.", *imported.notes()])
        )
    imported.table = table
    return imported


def _one_key_each(table: pd.DataFrame, study: Study) -> pd.DataFrame:
    """A key or factor given on any row of an item holds for all of its rows."""
    task = study.task
    first: dict[str, tuple[str, str]] = {}
    keyed = table[table[task.key] != ""].drop_duplicates(["item", task.key])
    for row in keyed.to_dict("records"):
        key, place = first.setdefault(row["item"], (row[task.key], row["_place"]))
        if task.accepted(key, study.lexicon) != task.accepted(row[task.key], study.lexicon):
            raise UserError(
                f"{row['_place']}: {task.label(row)} has {task.key} '{row[task.key]}', but '{key}' in "
                f"{place}. Give it one key; several right answers go in one cell, as x|y."
            )
    for column in (task.key, *task.factors):
        given = table[table[column] != ""].drop_duplicates("item").set_index("item")[column]
        table[column] = table["item"].map(given).astype(str).fillna("")
    return table
