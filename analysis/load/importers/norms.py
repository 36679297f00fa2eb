"""Norms: a table with a mean for each item, and no participants."""

import pandas as pd

from analysis.load.importers.base import Format, Imported
from analysis.load.importers.columns import NO_PARTICIPANT, ColumnError, column_flag
from analysis.load.importers.values import mostly_numbers, scale_points
from stimuli.measures import unit_ids
from stimuli.responses import NOBODY, RATERS
from stimuli.support.cells import numbers
from stimuli.support.errors import UserError
from stimuli.support.prose import listed, plural
from stimuli.tasks import Task

MEAN_NAMES = ("mean", "mean_response", "mean_rating", "share", "proportion", "accuracy")


def as_norms(imported: Imported, table: pd.DataFrame, task: Task) -> pd.DataFrame:
    """Of a table that names no participant. Raises ColumnError if it looks like people's own answers."""
    if imported.format != Format.TABLE or not mostly_numbers(table["response"]):
        raise _no_participant(imported)
    if task.measure.binary:
        shares = scale_points(table["response"]).dropna()
        if shares.max() > 1:
            raise _no_participant(imported, "Norms of this task are shares from 0 to 1, or end in %.")
        # Ones and zeros alone may be one person's answers.
        if shares.isin((0, 1)).all() and not (RATERS in table or _declared(imported)):
            raise _no_participant(imported)
    imported.norms = True
    return table.assign(participant=NOBODY)


def check_repeats(imported: Imported, table: pd.DataFrame, task: Task) -> None:
    """An item that recurs is the sign of a forgotten participant column."""
    units, unit = unit_ids(table, task.unit), task.unit
    if (repeats := units[units.duplicated()].nunique()) and not _declared(imported):
        raise _no_participant(
            imported,
            f"Norms have one row for each {unit}, but {plural(repeats, f'{unit} has', f'{unit}s have')} "
            f"more. If they are means too, add {column_flag('participant', NO_PARTICIPANT)} to average them.",
        )
    one = "an item" if unit == "item" else "a word"
    imported.remarks.append(f"With no participant column, it is read as norms: each row is {one}'s mean.")


def _declared(imported: Imported) -> bool:
    return imported.roles.get("participant") == NO_PARTICIPANT


def _no_participant(imported: Imported, *more: str) -> ColumnError:
    column, file = column_flag("participant", "COLUMN"), column_flag("participant", "file")
    fix = f"Add {column}, or {file} if each file is one person's."
    return ColumnError(imported, "no column named participant", fix, *more)


def one_row_an_item(
    table: pd.DataFrame, sources: list[Imported], task: Task
) -> tuple[pd.DataFrame, list[str]]:
    """The joined norms, with an item's means averaged: by their `n` if each has one."""
    if answers := [source.path for source in sources if not source.norms]:
        norms = next(source.path for source in sources if source.norms)
        raise UserError(
            f"{norms} has no participant column, and so holds norms, but {answers[0]} holds people's own "
            f"answers. Analyse them apart, or add {column_flag('participant', 'COLUMN')}."
        )
    if task.measure.binary and len(keyless := table["_place"][table[task.key] == ""]):
        raise UserError(
            f"{keyless.iloc[0]}: this share is of no known answer. Say in a column called {task.key} which "
            "answer each share is of, here or in --items."
        )
    notes = _reversed_pairs(table, task)
    units = unit_ids(table, task.unit)
    if not (repeated := units.duplicated(keep=False)).any():
        return table, notes
    rows = table[repeated]
    item, means = units[repeated], numbers(rows["response"])
    raters = numbers(rows.get(RATERS, pd.Series("", rows.index))).where(means.notna(), 0)
    counted = raters.notna().groupby(item).transform("all")
    weights = raters.where(counted, 1).where(means.notna(), 0)
    totals = weights.groupby(item).transform("sum")
    pooled = (means * weights).groupby(item).transform("sum") / totals
    table = table.copy()
    table.loc[repeated, "response"] = pooled.round(10).astype(str).fillna("")
    if RATERS in table:
        table.loc[repeated, RATERS] = totals.map("{:.0f}".format).where(counted, "")
    labels = map(task.label, rows.drop_duplicates("item").to_dict("records"))
    which = plural(item.nunique(), f"{task.unit} has", f"{task.unit}s have")
    note = f"{which} several means, which are averaged"
    return table[~units.duplicated()], [f"{note}: {listed(labels, 3)}.", *notes]


def _reversed_pairs(table: pd.DataFrame, task: Task) -> list[str]:
    rows = table.drop_duplicates("item").to_dict("records")
    pairs = {(pair[0].casefold(), pair[1].casefold()) for pair in map(task.word_pair, rows) if pair}
    if not (both := sorted(pair for pair in pairs if pair[0] < pair[1] and pair[::-1] in pairs)):
        return []
    return [
        f"{plural(len(both), 'pair is', 'pairs are')} there in both orders, and each order is an item: "
        f"{listed(map(' / '.join, both), 3)}."
    ]
