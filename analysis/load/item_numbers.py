"""The items' own columns of numbers as predictors, such as a researcher's surprisal beside the answers."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from analysis.load.request import Request
from models.base import Predictions, value_column
from stimuli.items import DESIGN, item_columns
from stimuli.measures import WORD_POSITION, unit_ids
from stimuli.support.cells import MISSING, numbers
from stimuli.support.errors import UserError, notes_withheld
from stimuli.support.files import File, file_digest
from stimuli.support.prose import joined, listed, nearest
from stimuli.support.tables import column_name
from stimuli.tasks import Task
from stimuli.words import word_numbers

NAME = "your columns"
FEWEST_COPIED = 10
TAKEN = ("model", "method", "member", "covered")
"""Columns that mean something else in a table of predictions."""
# These number or name an item, and measure nothing.
COUNTING = r"(.*_)?(id|no|number|index|order)|label|(column|unnamed:)_\d+"


def without_answers(request: Request) -> tuple[Request, list[File]]:
    """Sets apart any of --predictions that is a file of the answers: its `response` is no model's."""
    answers = {file_digest(file) for file in request.responses if request.predictions and file.is_file()}
    same = [
        file for file in request.predictions if answers and file.is_file() and file_digest(file) in answers
    ]
    return replace(request, predictions=[file for file in request.predictions if file not in same]), same


def refuse_copies(runs: Sequence[Predictions], means: pd.Series) -> None:
    """A copy of the norms, saved with a column of values, would otherwise be a perfect model."""
    for run in (run for run in runs if run.kind == "own"):
        rows = run.table[run.table["covered"]]
        units = unit_ids(rows, "word" if WORD_POSITION in rows else "item")
        rows, units = rows[units.isin(means.index)], units[units.isin(means.index)]
        with notes_withheld():
            same = np.isclose(numbers(rows["response"]), units.map(means).astype(float))
        if len(same) >= FEWEST_COPIED and same.all():
            raise UserError(
                f"The model {run.name}: its response is people's own mean on every item. Delete that column "
                "from the predictions, or give that file to --responses and name its values with --predictor."
            )


def item_numbers(
    items: pd.DataFrame, trials: pd.DataFrame, task: Task, request: Request, files: Sequence[File]
) -> tuple[list[Predictions], list[str]]:
    """The columns of --predictor as a model, with notes. Answers given as predictions, `files`, name all."""
    further = items.columns.difference(item_columns(task), sort=False)
    measures = further[~further.str.fullmatch(COUNTING) & ~further.isin(DESIGN)]
    units = _by_word(items, task) if task.unit == "word" else items
    varying = [name for name in measures if items[name].nunique() > 1 or "|" in items[name].iloc[0]]
    offered = [name for name in varying if _not_numbers(units[name]).empty]
    chosen, notes = [_column(name, units, trials, offered) for name in request.predictors], []
    if files:
        if not offered:
            raise UserError(
                f"--predictions {files[0]}: these are people's answers, so their response is no model's, and "
                f"no other column has one number for each {task.unit}. Give the model's values in a column "
                "or a file."
            )
        chosen += offered
        notes.append(
            f"{files[0].name} holds people's answers, so its response is not taken for a model's. The "
            f"predictors are the items' columns of numbers: {listed(offered, 20)}."
        )
    elif request.responses and task.computed and (unused := [name for name in offered if name not in chosen]):
        notes.append(
            f"Not used as {'predictors' if len(unused) > 1 else 'a predictor'}: {listed(unused)}. To "
            f"correlate one with people, add --predictor {unused[0]}."
        )
    if not chosen:
        return [], notes
    methods = {name: f"your {name}" if name in TAKEN else name for name in chosen}
    named = units.filter(["item", WORD_POSITION] if task.unit == "word" else ["item"])
    parts = [
        named.assign(method=method, response="", **{value_column(method): numbers(units[name])})
        for name, method in methods.items()
    ]
    table = pd.concat(parts, ignore_index=True)
    table["covered"] = table.select_dtypes(float).notna().any(axis=1)
    return [Predictions(NAME, "own", table, {"values_only": list(methods.values())})], notes


def _by_word(items: pd.DataFrame, task: Task) -> pd.DataFrame:
    """A row for each word, with its own entry of a cell that lists one for each.

    Any other cell holds for each window, whose value is the sum of its words'.
    """
    rows = []
    for item in items.to_dict("records"):
        text = item[task.required[0]]
        positions = range(1, len(text.split()) + 1)
        starts = {window[0] for window in task.windows(item)} if task.computed else {*positions}
        # The start of a long text is enough to tell that it is no number.
        cells = {
            name: word_numbers(cell, text)
            or [cell[:100] if at in starts else cell and "0" for at in positions]
            for name, cell in item.items()
        }
        rows.append(pd.DataFrame(cells | {"item": item["item"], WORD_POSITION: positions}))
    return pd.concat(rows, ignore_index=True)


def _not_numbers(cells: pd.Series) -> pd.Series:
    with notes_withheld():
        return cells[numbers(cells).isna() & ~cells.str.strip().str.casefold().isin(MISSING)]


def _column(written: str, items: pd.DataFrame, trials: pd.DataFrame, offered: list[str]) -> str:
    name, place = column_name(written), f"--predictor {written}"
    if name in items:
        if len(text := _not_numbers(items[name])):
            raise UserError(f"{place}: '{text.iloc[0][:40]}' is not a number. Correct it, or empty the cell.")
        return name
    if name in trials:
        values = trials.groupby("item")[name].nunique()
        if values.gt(1).any() and name != "response":
            raise UserError(
                f"{place}: it has {values.max():,} different values for the item '{values.idxmax()}', and a "
                "predictor has one for each item. Make them agree, or give them in --items."
            )
        raise UserError(f"{place}: this column describes people's answers, and not the items. Name another.")
    fix = f"Did you mean '{nearest(name, offered)}'? There are {joined(offered)}." if offered else ""
    raise UserError(f"{place}: no such column. {fix or 'The items have no column of numbers.'}")
