"""psiTurk's SQLite database: one row for each assignment, with all its data as one JSON text."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from typing import Any

from analysis.load.importers.base import Imported
from analysis.load.importers.formats.collector import Collector
from analysis.load.importers.formats.trials import Broken, cell, parse, shared_fields, trial_fields
from stimuli.support.errors import UserError
from stimuli.support.prose import listed, plural

FORMAT = "psiTurk database"
START = b"SQLite format 3\0"
KEPT = {
    "uniqueid": "participant",
    "cond": "condition",
    **{name: name for name in ("status", "mode", "counterbalance", "codeversion", "workerid")},
}


def read_database(path: Path, header: bytes) -> Imported:
    collector = Collector(path, FORMAT)
    # Even a read-only connection leaves files beside a database in WAL mode, unless it is called immutable.
    settled = header[18:19] == b"\2" and not Path(f"{path}-wal").exists()
    address = f"{path.resolve().as_uri()}?mode=ro{'&immutable=1' if settled else ''}"
    count = 0
    try:
        with closing(sqlite3.connect(address, uri=True)) as database:
            database.text_factory = lambda data: data.decode("utf-8", "replace")
            for place, row in _rows(database, path):
                count += 1
                try:
                    _read_record(row, place, collector)
                except Broken as broken:
                    collector.skip(str(broken), place)
    except (sqlite3.Error, UnicodeDecodeError, MemoryError) as error:
        if not count:
            raise UserError(f"{path}: the database cannot be read ({error}). Copy it again.") from error
        collector.skip("the database is damaged from here on; copy it again", f"{path}, record {count + 1}")
    imported = collector.finish()
    imported.details.append(plural(count, "record"))
    return imported


def _rows(database: sqlite3.Connection, path: Path) -> Iterator[tuple[str, dict[str, str]]]:
    """The table may have any name. Views and virtual tables are passed over, since they can run code."""
    query = "SELECT name FROM sqlite_master WHERE type = 'table' AND rootpage > 0"
    tables = {
        _text(name): {
            _text(column).lower()
            for (column,) in database.execute("SELECT name FROM pragma_table_info(?)", [name])
        }
        for (name,) in database.execute(query).fetchall()
    }
    ours = [name for name, columns in tables.items() if {"uniqueid", "datastring"} <= columns]
    if not ours:
        raise UserError(
            f"{path}: a database, but none of its tables ({listed(tables) or 'it has none'}) has psiTurk's "
            "columns uniqueid and datastring. Export the answers as CSV."
        )
    for table in ours:
        columns = [name for name in (*KEPT, "datastring") if name in tables[table]]
        quoted = table.replace('"', '""')
        source = f"{path}, table {table}" if len(ours) > 1 else path
        for number, row in enumerate(database.execute(f'SELECT {", ".join(columns)} FROM "{quoted}"'), 1):
            yield f"{source}, record {number}", dict(zip(columns, map(_text, row), strict=True))


def _text(value: Any) -> str:
    return value.decode("utf-8", "replace") if isinstance(value, bytes) else cell(value)


def _read_record(row: dict[str, str], place: str, collector: Collector) -> None:
    text = row.pop("datastring").strip()
    record = parse(text) if text else None
    trials, questions = (
        (record.get("data"), record.get("questiondata")) if isinstance(record, dict) else ([], {})
    )
    trials = trials if isinstance(trials, list) else []
    if not trials and not questions:
        raise Broken("nothing was saved")
    given = {KEPT[name]: value for name, value in row.items()}
    try:
        asked = shared_fields({"question": questions} if questions else {})
    except Broken as broken:
        asked = {}
        collector.skip(f"{broken}, in questiondata", place)
    if asked and not trials:
        collector.add(place, given, asked)
    for number, trial in enumerate(trials, 1):
        trial_place = f"{place}, trial {number}"
        try:
            if not isinstance(trial, dict) or "trialdata" not in trial:
                raise Broken("a trial without trialdata")
            when = {
                "current_trial": cell(trial.get("current_trial")),
                "datetime": cell(trial.get("dateTime")),
            }
            collector.add(trial_place, {**given, **when}, {**asked, **trial_fields(trial["trialdata"])})
        except Broken as broken:
            collector.skip(str(broken), trial_place)
