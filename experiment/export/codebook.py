"""What each column of a shared data set means."""

from collections.abc import Mapping

import pandas as pd

from experiment.export.people import OTHER
from experiment.settings import Question
from stimuli.exclusions import FLAGS
from stimuli.responses import COLUMNS, DETAIL, QUESTION_PREFIX
from stimuli.tasks import Task

MAX_LEVELS = 12
MEANINGS = {name: column.meaning for name, column in COLUMNS.items()} | {
    "item": "The item's id, which is made from its content.",
    "kind": "The item's role: practice, test, catch (an attention check) or filler.",
    "reason": "Why the server excluded the participant when they finished.",
    "trials": "How many trials the participant was given, practice included.",
    "answered": "How many of the participant's trials are stored.",
    "flags": f"The quality flags raised, separated by spaces: any of {', '.join(FLAGS)}.",
    "item_set": "The set of matched items, of which each list has one version.",
    "condition": "The item's experimental condition.",
    "section": "The section of the benchmark that the item is from.",
}


def codebook(tables: Mapping[str, pd.DataFrame], questions: list[Question], task: Task) -> pd.DataFrame:
    """A row for each column of each data file."""
    asked = {QUESTION_PREFIX + question.name: question for question in questions}
    rows = [
        (file, name, _description(name, asked, task), _type(table[name]), _values(table[name]))
        for file, table in tables.items()
        for name in table
    ]
    return pd.DataFrame(rows, columns=["file", "variable", "description", "type", "values"])


def _description(name: str, asked: Mapping[str, Question], task: Task) -> str:
    if meaning := MEANINGS.get(name) or task.meaning(name):
        return meaning
    if name == DETAIL and task.detail:
        return f"As JSON: {task.detail}"
    if question := asked.get(name):
        return (
            f"The answer to '{question.text}', asked {question.when} the trials. Empty if there was none, "
            f"and {OTHER} if it was in the participant's own words."
        )
    return f"The item's {name.replace('_', ' ')}, as the researcher gave it in the study's items."


def _type(cells: pd.Series) -> str:
    if pd.api.types.is_bool_dtype(cells):
        return "true or false"
    return "number" if pd.api.types.is_numeric_dtype(cells) else "text"


def _values(cells: pd.Series) -> str:
    if pd.api.types.is_bool_dtype(cells):
        return ""
    levels = sorted(set(cells.dropna()) - {""})
    if levels and pd.api.types.is_numeric_dtype(cells):
        return f"{levels[0]} to {levels[-1]}"
    return " | ".join(levels) if len(levels) <= MAX_LEVELS else f"{len(levels):,} different values"
