"""The responses table: a row for each trial, with its item's columns and these."""

from dataclasses import dataclass

import pandas as pd

from stimuli.support.cells import numbers, truths

QUESTION_PREFIX = "participant_"
"""Starts the name of a column that holds the answer to a question about the person."""
NOBODY = ""
"""The `participant` of every row of norms, where a row is an item's mean."""
RATERS = "n"
"""How many people such a mean is of."""
DETAIL = "detail"
"""JSON text, for a task that records more than its `response`."""


@dataclass(frozen=True)
class Column:
    type: type
    meaning: str


COLUMNS = {
    "participant": Column(str, "An arbitrary label, unrelated to the order in which people took part."),
    "list": Column(int, "The stimulus list that the participant was given."),
    "position": Column(int, "The trial's place in the participant's session, from 1."),
    "response": Column(
        str, "The answer as typed or chosen. Empty for a blank, and for an example that asks nothing."
    ),
    "rt_ms": Column(int, "Milliseconds from the trial's appearance to the answer, timed in the browser."),
    "simulated": Column(bool, "Whether this is a simulated participant and not a person."),
    "wave": Column(str, "The round of data collection."),
    "status": Column(
        str,
        "The server's verdict: usable, excluded, surplus (finished after the list was full), active "
        "(under way) or dropped (ran out of time). The analysis applies the exclusion rules afresh.",
    ),
    "assigned": Column(int, "How many trials beyond practice the participant was given."),
    "automated": Column(bool, "Whether the browser said that a program controlled it."),
    "keystrokes": Column(int, "How many keys were pressed in the answer box. Empty where nothing is typed."),
    "pasted": Column(bool, "Whether text was pasted or dropped into the answer box."),
    "left_tab": Column(bool, "Whether the participant left the page during the trial."),
    "reloaded": Column(
        bool, "Whether the trial had been shown before a reload, so that its time is too short."
    ),
    "outran_clock": Column(
        bool, "Whether, by the server's clock, the participant took under half the time that they reported."
    ),
    "unknown_id": Column(bool, "Whether the recruiter was found not to know the participant's id."),
}


def with_types(table: pd.DataFrame) -> pd.DataFrame:
    """From cells of text. Numbers stay floats where one is missing or has a fraction."""
    table = table.copy()
    for name in table.columns.intersection(list(COLUMNS)):
        if COLUMNS[name].type is bool:
            table[name] = truths(table[name])
        elif COLUMNS[name].type is int:
            values = numbers(table[name])
            table[name] = values.astype(int) if values.mod(1).eq(0).all() else values
    return table
