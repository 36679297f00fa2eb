"""Turning rows that users wrote, or that a task generated, into one table of items."""

from collections.abc import Iterable
from pathlib import Path

import pandas as pd

from stimuli.folder import StudyFolder
from stimuli.measures import WORD_POSITION
from stimuli.responses import COLUMNS, DETAIL
from stimuli.support.errors import UserError
from stimuli.support.files import File, is_workbook, read_text
from stimuli.support.prose import listed
from stimuli.support.tables import read_table, require_columns
from stimuli.support.text import alternatives, fold
from stimuli.tasks import Item, Task

KINDS = ("practice", "test", "catch", "filler")
DESIGN = ("item_set", "condition")


def item_columns(task: Task) -> tuple[str, ...]:
    named = (*task.columns, *task.required, task.key, *task.factors, *task.groups, *task.predictors)
    return tuple(dict.fromkeys(filter(None, ("item", "kind", *named, task.stratify_by))))


def reserved_columns(task: Task) -> list[str]:
    """Lists and responses add these, so an item's own column of the same name would be overwritten."""
    own = [DETAIL] * bool(task.detail) + [WORD_POSITION] * (task.unit == "word")
    return [*COLUMNS, task.measure.column, *own]


def complete_item(row: Item, task: Task, study: StudyFolder) -> dict[str, str]:
    """Raises ValueError with the cause if the row is not an item of the study's task."""
    kind = fold(row.get("kind", "")) or "test"
    if kind not in KINDS:
        raise ValueError(f"kind is '{kind}', but must be {', '.join(KINDS[:-1])} or {KINDS[-1]}")
    item = {
        **{name: cell.strip() for name, cell in row.items()},
        **task.complete(row, study),
        **{name: fold(row[name]) for name in DESIGN if row.get("item_set", "").strip() and name in row},
        "kind": kind,
    }
    return item | {name: "" for name in item_columns(task) if name not in item}


def placed_rows(path: File, task: Task) -> list[tuple[str, dict[str, str]]]:
    """The rows of an items file, each with its place for messages."""
    table = read_table(path, item_columns(task))
    renamed = task.rename(table.columns)
    for old, new in renamed.items():
        if old in table and new in table and new not in renamed:
            raise UserError(f"{path}: the columns {old} and {new} mean the same. Keep one of them.")
    table = table.rename(columns=renamed)
    require_columns(table, task.required_in_items(table.columns), path)
    if taken := [column for column in reserved_columns(task) if column in table]:
        raise UserError(f"{path}: yoked uses the column name {listed(taken)} itself. Rename that column.")
    return [(f"{path}, line {line}", row) for line, row in table.to_dict("index").items()]


def placed_questions(path: Path, task: Task) -> list[tuple[str, Item]]:
    """The questions of a file in a benchmark's format, each with its place. A table has none."""
    if is_workbook(path):
        return []
    return [(f"{path}, line {line}", row) for line, row in task.test_set(read_text(path), path) or ()]


def with_questions(
    items: pd.DataFrame, questions: list[tuple[str, Item]], task: Task, study: StudyFolder
) -> pd.DataFrame:
    """Adds an item for each distinct question, in its first section and with all its right answers.

    Published benchmarks repeat and contradict themselves, and users should not have to edit them. For the
    same reason a question that is among the study's own items leaves that item as it is.
    """
    key = task.key
    own = set(items["item"])
    firsts: dict[str, tuple[str, Item]] = {}
    answers: dict[str, dict[str, str]] = {}
    for place, row in questions:
        if row["item"] not in own:
            firsts.setdefault(row["item"], (place, row))
            for answer in alternatives(row[key]):
                answers.setdefault(row["item"], {}).setdefault(fold(answer), answer)
    rows = (
        (place, {**row, key: "|".join(answers.get(item, {}).values())})
        for item, (place, row) in firsts.items()
    )
    return pd.concat([items, build_items(rows, task, study)], ignore_index=True).fillna("")


def build_items(rows: Iterable[tuple[str, Item]], task: Task, study: StudyFolder) -> pd.DataFrame:
    """One row an item. Rows with one id are merged if they agree, and an error if they do not."""
    lexicon = study.lexicon
    items: dict[str, dict[str, str]] = {}
    places: dict[str, str] = {}
    for place, row in rows:
        try:
            item = complete_item(row, task, study)
            if not study.borrowed:
                task.check(item, study)
        except ValueError as error:
            raise UserError(f"{place}: {error}{'' if str(error).endswith('?') else '.'}") from error
        needs_key = item["kind"] == "catch" or (item["kind"] == "practice" and task.practice_needs_key)
        if needs_key and not item[task.key]:
            raise UserError(f"{place}: a {item['kind']} item needs its right answer in {task.key}.")
        first = items.setdefault(item["item"], item)
        first_place = places.setdefault(item["item"], place)
        if first is item:
            continue
        same_key = task.accepted(first[task.key], lexicon) == task.accepted(item[task.key], lexicon)
        clashes = [] if same_key else [task.key]
        clashes += [
            name
            for name in ("kind", *task.factors, *DESIGN, *task.agreeing)
            if len({first.get(name, ""), item.get(name, "")} - {""}) > 1
        ]
        if clashes:
            column = clashes[0]
            raise UserError(
                f"{place}: {task.label(item)} has {column} '{item[column]}', but '{first[column]}' in "
                f"{first_place}. Keep one of them."
                + ("" if same_key or not task.typed else " Several right answers go in one cell, as x|y.")
            )
        first.update({name: cell for name, cell in item.items() if not first.get(name)})
    return item_table(items.values(), task)


def item_table(items: Iterable[Item], task: Task) -> pd.DataFrame:
    table = pd.DataFrame(list(items), dtype=str)
    standard = item_columns(task)
    return (
        table.reindex(columns=[*standard, *table.columns.difference(standard, sort=False)])
        .fillna("")
        .astype(str)
    )
