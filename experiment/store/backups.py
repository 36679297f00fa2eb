"""The backup file: a SQLite store, plus one table that marks it as a backup and holds its checksum."""

import hashlib
import json
import os
import shutil
import sqlite3
import tempfile
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

import sqlalchemy as sa

from experiment.store.database import Database, StoreUnavailable, cause_of, require_known_revision
from stimuli.support.errors import UserError
from stimuli.support.files import scratch_folder

LABEL_TABLE = "yoked_backup"
SQLITE_START = b"SQLite format 3\0"

ROWS_AT_A_TIME = 2000


@dataclass(frozen=True)
class Backup:
    database: Database
    """A scratch copy, migrated to today's tables."""
    title: str
    made_at: str


def dated_path(folder: Path) -> Path:
    """A free name in `folder`."""
    stem = f"yoked-{datetime.now(UTC):%Y%m%dT%H%M%SZ}"
    path, number = folder / f"{stem}.sqlite", 1
    while path.exists():
        number += 1
        path = folder / f"{stem}_{number}.sqlite"
    return path


def write_backup(database: Database, path: Path, title: str) -> tuple[dict[str, int], list[str]]:
    """Gives the number of rows in each table, and the names of other programs' tables, which are left out."""
    if path.exists():
        raise UserError(f"{path}: already exists, and a backup replaces nothing. Choose another --out.")
    with scratch_folder(path.parent) as scratch:
        scratch.chmod(0o700)
        draft = Path(scratch, "backup.sqlite").absolute()
        try:
            with _store_in(draft) as copy, database.read() as source, copy.write() as target:
                counts = replace_rows(source, target, list(tables_of(target)))
                strangers = [name for name in tables_of(source) if name not in counts]
            seal(draft, title)
        except (StoreUnavailable, sa.exc.DBAPIError, sqlite3.Error) as error:
            raise UserError(f"{path}: no backup was written: {cause_of(error)}.") from error
        draft.chmod(0o600)
        with draft.open("rb+") as file:
            os.fsync(file.fileno())
        draft.replace(path)
    return counts, strangers


def seal(path: Path, title: str) -> None:
    """Turns a closed SQLite store into a backup."""
    with closing(sqlite3.connect(path)) as connection:
        connection.execute("PRAGMA journal_mode = DELETE")  # One file, with no log beside it.
        with connection:
            connection.execute(f"CREATE TABLE {LABEL_TABLE} (title TEXT, made_at TEXT, checksum TEXT)")
            label = (title, f"{datetime.now(UTC):%Y-%m-%d %H:%M:%S} UTC", _checksum(connection))
            connection.execute(f"INSERT INTO {LABEL_TABLE} VALUES (?, ?, ?)", label)


@contextmanager
def opened_backup(path: Path) -> Iterator[Backup]:
    """Checks the file and migrates a copy of it. The file itself is only read."""
    if not path.is_file():
        cause = "this is a folder, not a file" if path.is_dir() else "no such file"
        raise UserError(f"{path}: {cause}. Name the backup first: yoked restore FILE [DIR].")
    with path.open("rb") as file:
        if file.read(len(SQLITE_START)) != SQLITE_START:
            raise _foreign(path)
    with scratch_folder(Path(tempfile.gettempdir())) as scratch:
        scratch.chmod(0o700)
        copy = shutil.copyfile(path, Path(scratch, "backup.sqlite"))
        try:
            with closing(sqlite3.connect(copy)) as connection:
                title, made_at = _verified_label(connection, path)
                connection.execute(f"DROP TABLE {LABEL_TABLE}")
        except (sqlite3.Error, UnicodeDecodeError) as error:
            raise _damaged(path) from error
        with _store_in(copy) as database:
            yield Backup(database, title, made_at)


def _store_in(path: Path) -> Database:
    return Database(sa.URL.create("sqlite", database=str(path)))


def _verified_label(connection: sqlite3.Connection, path: Path) -> tuple[str, str]:
    if LABEL_TABLE not in _table_names(connection):
        raise _foreign(path)
    if connection.execute("PRAGMA integrity_check(1)").fetchone() != ("ok",):
        raise _damaged(path)
    label = connection.execute(f"SELECT title, made_at, checksum FROM {LABEL_TABLE}").fetchone()
    if label is None or label[2] != _checksum(connection):
        raise _damaged(path)
    (revision,) = connection.execute("SELECT version_num FROM alembic_version").fetchone()
    require_known_revision(revision, f"{path}: this backup")
    return label[0], label[1]


def _table_names(connection: sqlite3.Connection) -> list[str]:
    query = "SELECT name FROM sqlite_master WHERE type = 'table' AND name NOT GLOB 'sqlite_*' ORDER BY name"
    return [name for (name,) in connection.execute(query)]


def _checksum(connection: sqlite3.Connection) -> str:
    """SQLite's own check covers the file's structure, and would not notice a changed answer."""
    checksum = hashlib.sha256()
    for name in _table_names(connection):
        if name != LABEL_TABLE:
            quoted = str(name).replace('"', '""')
            rows = connection.execute(f'SELECT * FROM "{quoted}" NOT INDEXED')
            checksum.update(json.dumps([quoted, *(column[0] for column in rows.description)]).encode())
            for row in rows:
                checksum.update(json.dumps(row, default=bytes.hex).encode())
    return checksum.hexdigest()


def _foreign(path: Path) -> UserError:
    return UserError(f"{path}: not a yoked backup. Name a file that `yoked backup` wrote.")


def _damaged(path: Path) -> UserError:
    return UserError(
        f"{path}: this backup is damaged, cut short or edited. Copy it again, or use an earlier one."
    )


def tables_of(connection: sa.Connection) -> dict[str, sa.Table]:
    """By name, parents first. The database itself is asked, so that no table can be overlooked."""
    found = sa.MetaData()
    found.reflect(connection)
    return {table.name: table for table in found.sorted_tables if table.name != "alembic_version"}


def replace_rows(source: sa.Connection, target: sa.Connection, names: list[str]) -> dict[str, int]:
    """Makes the named tables, given parents first, the same in `target` as in `source`. Counts their rows."""
    origins, destinations = tables_of(source), tables_of(target)
    for name in reversed(names):
        target.execute(destinations[name].delete())
    return {name: _copy(source, origins[name], target, destinations[name]) for name in names}


def _copy(source: sa.Connection, origin: sa.Table, target: sa.Connection, destination: sa.Table) -> int:
    # JSON travels as its text. Decoding it would confuse JSON's null with SQL's.
    read = [column.cast(sa.Text) if _is_json(column) else column for column in origin.c]
    written = [sa.column(column.name, None if _is_json(column) else column.type) for column in destination.c]
    insert, names = sa.table(destination.name, *written).insert(), origin.c.keys()
    query = sa.select(*read).order_by(*origin.primary_key).execution_options(yield_per=ROWS_AT_A_TIME)
    count = 0
    with source.execute(query) as result:
        for rows in result.partitions():
            target.execute(insert, [dict(zip(names, row, strict=True)) for row in rows])
            count += len(rows)
    if target.dialect.name == "postgresql":
        _advance_sequence(target, destination)
    return count


def _is_json(column: sa.Column) -> bool:
    return isinstance(column.type, sa.JSON)


def _advance_sequence(connection: sa.Connection, table: sa.Table) -> None:
    """Otherwise PostgreSQL would give the next newcomer an id that a copied row already has."""
    column = table.autoincrement_column
    if column is not None:
        quoted = connection.dialect.identifier_preparer.format_table(table)
        sequence = sa.func.pg_get_serial_sequence(quoted, column.name)
        following = sa.func.coalesce(sa.func.max(column), 0) + 1
        connection.execute(sa.select(sa.func.setval(sequence, following, False)))
