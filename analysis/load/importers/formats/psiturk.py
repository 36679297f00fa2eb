"""psiTurk's trialdata.csv, and its SQLite database."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from typing import Any

from analysis.load.importers.base import Fields, Format, Imported
from analysis.load.importers.formats.builder import TableBuilder
from analysis.load.importers.formats.json_data import BrokenRecord, cell, parse, shared_fields, trial_fields
from stimuli.support.errors import FileError
from stimuli.support.places import Place
from stimuli.support.prose import listed, plural
from stimuli.support.tables import NUMBER, Rows

NO_JSON = "no valid JSON in the fourth column"
DATABASE_START = b"SQLite format 3\0"
DATABASE_COLUMNS = {
    "uniqueid": "participant",
    "cond": "condition",
    **{name: name for name in ("status", "mode", "counterbalance", "codeversion", "workerid")},
}


def read_trialdata(rows: Rows, path: Path) -> Imported | None:
    """No header, and the columns id, trial number, time and a JSON value."""
    if not _is_trialdata(rows):
        return None
    builder = TableBuilder(path, Format.PSITURK)
    for line, cells in _without_empty_columns(rows):
        with builder.skipping_broken(place := Place(path, line)):
            fields = trial_fields(parse(cells[3] if len(cells) > 3 else "", NO_JSON))
            given = {"participant": cells[0].strip(), "current_trial": cells[1].strip(), "datetime": cells[2]}
            builder.add(place, given, fields)
    return builder.finish()


def _is_trialdata(rows: Rows) -> bool:
    start = [cells for _, cells in _without_empty_columns(rows[:20])]
    fitting = [_is_trial(cells) for cells in start]
    if not any(fitting):
        return False
    has_header = any(_is_header(cells) for cells in start[: fitting.index(True)])
    return sum(fitting) >= len(start) / 2 and not has_header


def _without_empty_columns(rows: Rows) -> Rows:
    filled = {at for _, cells in rows for at, cell in enumerate(cells) if cell.strip()}
    if len(filled) < 4 or filled.issuperset(range(4)):
        return rows
    return [(line, [cell for at, cell in enumerate(cells) if at in filled]) for line, cells in rows]


def _is_trial(cells: list[str]) -> bool:
    return (
        len(cells) >= 4 and bool(NUMBER.fullmatch(cells[1].strip())) and cells[3].lstrip()[:1] in ("{", "[")
    )


def _is_header(cells: list[str]) -> bool:
    """Whether the row names the columns of some other table. People do add psiTurk's own names."""
    named = len(cells) >= 4 and all(cell.strip()[:1].isalpha() for cell in cells[:4])
    return named and not cells[3].strip().casefold().endswith(("data", "datastring", "json"))


def read_database(path: Path, header: bytes) -> Imported:
    """A row for each assignment, with all its data as one JSON text."""
    builder = TableBuilder(path, Format.PSITURK_DATABASE)
    # Even a read-only connection leaves files beside a database in WAL mode, unless it is called immutable.
    settled = header[18:19] == b"\2" and not Path(f"{path}-wal").exists()
    address = f"{path.resolve().as_uri()}?mode=ro{'&immutable=1' if settled else ''}"
    count = 0
    try:
        with closing(sqlite3.connect(address, uri=True)) as database:
            database.text_factory = lambda data: data.decode("utf-8", "replace")
            for place, row in _assignments(database, path):
                count += 1
                with builder.skipping_broken(place):
                    _read_assignment(row, place, builder)
    except (sqlite3.Error, UnicodeDecodeError, MemoryError) as error:
        if not count:
            raise FileError(path, f"the database cannot be read ({error}). Copy it again.") from error
        place = Place(path).at(f"record {count + 1}")
        builder.skip("the database is damaged from here on; copy it again", place)
    imported = builder.finish()
    imported.details.append(plural(count, "record"))
    return imported


def _assignments(database: sqlite3.Connection, path: Path) -> Iterator[tuple[Place, Fields]]:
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
        raise FileError(
            path,
            f"a database, but none of its tables ({listed(tables) or 'it has none'}) has psiTurk's "
            "columns uniqueid and datastring. Export the answers as CSV.",
        )
    for table in ours:
        columns = [name for name in (*DATABASE_COLUMNS, "datastring") if name in tables[table]]
        quoted = table.replace('"', '""')
        source = Place(path).at(f"table {table}") if len(ours) > 1 else Place(path)
        for number, row in enumerate(database.execute(f'SELECT {", ".join(columns)} FROM "{quoted}"'), 1):
            yield source.at(f"record {number}"), dict(zip(columns, map(_text, row), strict=True))


def _text(value: Any) -> str:
    return value.decode("utf-8", "replace") if isinstance(value, bytes) else cell(value)


def _read_assignment(row: Fields, place: Place, builder: TableBuilder) -> None:
    text = row.pop("datastring").strip()
    record = parse(text) if text else None
    record = record if isinstance(record, dict) else {}
    trials = record["data"] if isinstance(record.get("data"), list) else []
    questions = record.get("questiondata")
    if not trials and not questions:
        raise BrokenRecord("nothing was saved")
    given = {DATABASE_COLUMNS[name]: value for name, value in row.items()}
    asked = {}
    with builder.skipping_broken(place, ", in questiondata"):
        asked = shared_fields({"question": questions} if questions else {})
    if asked and not trials:
        builder.add(place, given, asked)
    for number, trial in enumerate(trials, 1):
        with builder.skipping_broken(trial_place := place.at(f"trial {number}")):
            if not isinstance(trial, dict) or "trialdata" not in trial:
                raise BrokenRecord("a trial without trialdata")
            when = {name.lower(): cell(trial.get(name)) for name in ("current_trial", "dateTime")}
            builder.add(trial_place, {**given, **when}, {**asked, **trial_fields(trial["trialdata"])})
