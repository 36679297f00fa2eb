"""Trials that hold several answers, and rows that repeat an item without holding its answer."""

import json
import re
from dataclasses import replace
from typing import Any

import pandas as pd

from analysis.load.importers.base import PSYCHOPY_FORMATS, Format, Imported
from analysis.load.importers.columns import ColumnError, column_flag, loose_name
from analysis.load.importers.formats.gorilla import TIMED_OUT
from analysis.load.importers.formats.json_data import BrokenRecord, cell, parse
from stimuli.support.prose import listed
from stimuli.tasks import Task

# jsPsych's plugins that take a key press or a click at most.
NOTHING_TYPED = r"keyboard-response|button-response|instructions|preload|fullscreen|call-function"
# What PennController logs of an element, from the most to the least final.
LOGGED_ANSWERS = ("final", "enterreturn", "choice", "selection", "pressedkey")


def one_answer_a_row(table: pd.DataFrame, format: Format) -> pd.DataFrame:
    """Splits a `response` that is a JSON object. Each part gets its `response_name` and its own question."""
    if format == Format.GORILLA and "response_name" in table:  # It has a row for each already.
        keys = list(table.columns.intersection(["participant", "tree_node_key", "display", "trial_number"]))
        return table.assign(_trial=table.groupby(keys).ngroup().astype(str))
    if "response" not in table or (format == Format.TABLE and "trial_type" not in table):
        return table
    prompts = list(table.columns.intersection(["stimulus", "questions", "question"]))
    table = table.reset_index(drop=True)
    is_json = table[["response", *prompts]].apply(lambda cells: cells.str.startswith(("{", "["))).any(axis=1)
    parts, origins = [], []
    for at, row in zip(table.index[is_json], table[is_json].to_dict("records"), strict=True):
        answers = _json(row["response"])
        if not isinstance(answers, dict) or not answers:
            answers = {row.get("response_name", ""): row["response"]}
        questions = {column: _json(row[column]) for column in prompts}
        for name, answer in answers.items():
            own = {column: _own_question(asked, name) or row[column] for column, asked in questions.items()}
            place = row["_place"] if len(answers) == 1 else replace(row["_place"], qualifier=cell(name))
            parts.append(
                {**row, **own, "response_name": cell(name), "response": cell(answer), "_place": place}
            )
            origins.append(at)
    if not parts:
        return table
    split = pd.concat([table[~is_json], pd.DataFrame(parts, origins)]).sort_index(kind="stable")
    split = split.fillna("").astype(dict.fromkeys(split.columns.drop("_place"), str))
    return split.assign(_trial=split.index.astype(str)).reset_index(drop=True)


def _json(text: str) -> Any:
    try:
        value = parse(text) if text[:1] in ("{", "[") else None
        cell(value)  # Refuses what is nested too deeply.
    except BrokenRecord:
        return None
    return value


def button_labels(choices: str) -> list[str]:
    """From a jsPsych trial's `choices`, which are there only if the script saved them."""
    return list(map(cell, labels)) if isinstance(labels := _json(choices), list) else []


def _own_question(asked: Any, name: str) -> str:
    """jsPsych names unnamed questions Q0, Q1, ... in the order of its list."""
    if isinstance(asked, list):
        by_name = {f"Q{number}": entry for number, entry in enumerate(asked)}
        asked = by_name | {str(entry.get("name")): entry for entry in asked if isinstance(entry, dict)}
    if not isinstance(asked, dict):
        return ""
    question = asked.get(name, next(iter(asked.values())) if len(asked) == 1 and not name else "")
    if isinstance(question, dict):
        return cell(question.get("prompt", json.dumps(question)))
    return cell(question)


def answer_rows(imported: Imported, table: pd.DataFrame, task: Task) -> pd.Series:
    """Of rows that name an item, those that answer it. Tools copy its columns onto its other screens."""
    kept = pd.Series(True, table.index)
    blank = pd.Series(False, table.index)
    if imported.format == Format.GORILLA and "response_name" in table:
        blank = table["response_name"] == TIMED_OUT
        kept = table["response_name"].ne("") & ~blank
        # A display that nobody ever answers, such as a timed example, asks nothing.
        kept |= blank & kept.groupby(table.get("display", kept.notna())).transform("any")
    elif imported.format in (Format.MAGPIE, *PSYCHOPY_FORMATS):
        blank = table["response"].str.strip() == ""
    elif "trial_type" in table:
        pressed = table["trial_type"].str.contains(NOTHING_TYPED)
        answers = table["response"].str.strip()
        # A longer response there was put in by the researcher's own code, from a box in the stimulus.
        untyped = answers.str.fullmatch(r"\S?|\d+|null|enter|space|arrow\w+", flags=re.I)
        if task.typed:
            typed_there = (~untyped).groupby(table["trial_type"]).transform("any")
            kept &= ~pressed | typed_there
        blank = answers.isin(("", "null")) & pressed
    if blank.any():  # Such a screen is a blank answer only if the person has no other to the item.
        same = [table[column] for column in ("participant", *table.columns.intersection(task.columns))]
        kept &= ~blank | (blank | ~kept).groupby(same).transform("all")
    if "parameter" in table and "value" in imported.table:
        logged = table["parameter"].str.casefold()
        if final := next((name for name in LOGGED_ANSWERS if logged.eq(name).any()), None):
            kept &= logged == final
    return kept


def main_answers(imported: Imported, table: pd.DataFrame, task: Task) -> pd.Series:
    """Where one trial asks several things about one item, the answer proper."""
    if "_trial" not in table:
        return pd.Series(True, table.index)
    several = table.groupby(["_trial", *task.required])["response_name"].transform("nunique") > 1
    main = table["response_name"].map(loose_name).isin(("response", "answer"))
    if several.any() and not main[several].any():
        names = table["response_name"][several].unique()
        raise ColumnError(
            imported,
            f"a trial has several answers about one item: {listed(names)}",
            f"Name the one to analyse, such as {column_flag('response', names[0])}",
        )
    return ~several | main
