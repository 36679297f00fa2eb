"""psiTurk's trialdata.csv: no header, and the columns id, trial number, time and a JSON value."""

import json
from pathlib import Path
from typing import Any

import pandas as pd

from analysis.importers.base import Imported
from analysis.importers.columns import our_names
from stimuli.tables import Rows, column_name
from stimuli.tasks import Task


def is_trialdata(rows: Rows) -> bool:
    start = [cells for _, cells in rows[:20]]
    fitting = sum(
        len(cells) >= 4 and cells[1].strip().isdigit() and cells[3][:1] in ("{", "[") for cells in start
    )
    return fitting > len(start) / 2 and "participant" not in our_names(map(column_name, start[0]), None)


def read_trialdata(rows: Rows, path: Path, task: Task) -> Imported:
    imported = Imported(path, "psiTurk trialdata")
    records = {}
    for line, cells in rows:
        try:
            record = _record(json.loads(cells[3]), task)
        except (IndexError, ValueError, RecursionError):
            imported.skip("no valid JSON in the fourth column", line)
            continue
        if {"response", *task.required} <= record.keys():
            records[line] = {**record, "participant": cells[0]}
        else:
            imported.skip("instructions, timing or other data that are not an answer", line)
    imported.table = pd.DataFrame(list(records.values()), list(records), dtype=str).fillna("")
    return imported


def _record(value: Any, task: Task) -> dict[str, str]:
    if isinstance(value, list) and len(value) == len(task.listed_as):
        value = dict(zip(task.listed_as, value, strict=True))
    if not isinstance(value, dict):
        return {}
    names = our_names(map(column_name, value), task)
    return {name: _text(cell) for name, cell in zip(names, value.values(), strict=True)}


def _text(cell: Any) -> str:
    if isinstance(cell, str):
        return cell.encode("utf-8", "replace").decode()  # JSON can hold half of a surrogate pair.
    return "" if cell is None else json.dumps(cell, ensure_ascii=False)
