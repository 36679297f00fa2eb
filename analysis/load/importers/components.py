"""Which of a PsychoPy trial's components holds its answer, and which its time."""

import pandas as pd

from analysis.load.importers.base import Imported
from analysis.load.importers.columns import TIME_ROLES, ColumnError, column_flag, find_column
from stimuli.support.prose import listed
from stimuli.tasks import Task

ANSWERS = (".text", ".keys", ".response", ".rating", ".clicked_name")
TIMES = (".rt", ".time", ".timeson")
MOVING_ON = ("", "space", "return", "enter")


def with_answers(imported: Imported, table: pd.DataFrame, task: Task) -> pd.DataFrame:
    """The rows of items with a `response` and `rt_s`, as far as the user has not named them."""
    if "response" in imported.roles:
        columns = [find_column(imported, imported.roles["response"]) or "response"]
    else:
        columns = _answer_columns(imported, table, task)
        table = table.assign(response=table[columns].sum(axis=1))
        imported.remarks.append(f"Answers were read from {listed(columns)}.")
    if table.columns.intersection([*TIME_ROLES, "rt"]).empty and (times := _filled(table, TIMES)):
        components = {column.rpartition(".")[0] for column in columns}
        # A text box has no time of its own, so that of the key or button that ends the trial counts.
        times = [column for column in times if column.rpartition(".")[0] in components] or times
        if _one_a_row(table, times):
            imported.remarks.append(f"Times were read from {listed(times)}, in seconds.")
            return table.assign(rt_s=table[times].sum(axis=1))
        fixes = " or ".join(column_flag("rt_s", column) for column in times[:6])
        imported.remarks.append(f"No times were read, since a trial has several. Add {fixes}.")
    return table


def _answer_columns(imported: Imported, table: pd.DataFrame, task: Task) -> list[str]:
    """Several where each loop has a component of its own."""
    found = [name for name in _filled(table, ANSWERS) if not table[name].isin(MOVING_ON).all()]
    if task.typed:
        found = [name for name in found if name.endswith(".text")]
    if "response" in table:  # The researcher's own: a copy of the answer, or the right one.
        copied = found and table[found].sum(axis=1).str.strip().equals(table["response"].str.strip())
        found = found if copied else [*found, "response"]
    if found and _one_a_row(table, found):
        return found
    likely = found or _filled(table, (*ANSWERS, "answer")) or ["COLUMN"]
    raise ColumnError(
        imported,
        "it is not clear which component holds the answer",
        f"Add {' or '.join(column_flag('response', name) for name in likely[:6])}",
    )


def _filled(table: pd.DataFrame, endings: tuple[str, ...]) -> list[str]:
    return [name for name in table.columns if name.endswith(endings) and table[name].ne("").any()]


def _one_a_row(table: pd.DataFrame, columns: list[str]) -> bool:
    return bool(table[columns].ne("").sum(axis=1).le(1).all())
