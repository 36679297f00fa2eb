"""Opening the database, migrating it, and the three kinds of transaction."""

import hmac
import math
import os
import secrets
import threading
import time
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import sqlalchemy as sa
from alembic import command
from alembic.config import Config
from alembic.migration import MigrationContext
from alembic.script import ScriptDirectory
from sqlalchemy.dialects import postgresql, sqlite

from experiment.credentials import private_folder
from experiment.store import schema
from stimuli.support.errors import UserError

SQLITE_FILE = "study.sqlite"
POOL = {"pool_size": 16, "max_overflow": 0}
MIGRATIONS = str(Path(__file__).parent / "migrations")
MIGRATION_LOCK = 0x796F6B6564
PROBE_BYTES, PROBE_SECONDS = 2**15, 1
SCRUB_PAUSE_SECONDS = 10
SQLITE_PRAGMAS = (
    "journal_mode = WAL",  # Readers see a snapshot and never hold up a save.
    "synchronous = FULL",  # A commit is on the disk before the participant is told so.
    "fullfsync = ON",  # On macOS, only this reaches the disk.
    "foreign_keys = ON",
    "secure_delete = ON",  # Erased answers are overwritten, not just unlinked.
)


def database_url(data_folder: Path, setting: str = "") -> sa.URL:
    """YOKED_DATABASE, or else the setting, or else a SQLite file in the data folder."""
    text = os.environ.get("YOKED_DATABASE") or setting
    if not text:
        return sa.URL.create("sqlite", database=str((data_folder / SQLITE_FILE).absolute()))
    try:
        url = sa.make_url(text)
    except (sa.exc.ArgumentError, ValueError):
        url = None
    if url is None or url.get_backend_name() not in ("postgresql", "postgres"):
        raise UserError(
            "[experiment] database, or YOKED_DATABASE, must look like postgresql://USER@HOST/NAME."
        )
    return url.set(drivername="postgresql+psycopg")


def database_exists(url: sa.URL) -> bool:
    return url.drivername != "sqlite" or Path(url.database or "").is_file()


def cause_of(error: Exception) -> str:
    """Only the first line: later ones can quote a row."""
    cause = error.__cause__ or error if isinstance(error, StoreUnavailable) else error
    return str(getattr(cause, "orig", cause)).strip().split("\n")[0]


def require_known_revision(revision: str | None, what: str) -> None:
    if revision not in {None, *(script.revision for script in ScriptDirectory(MIGRATIONS).walk_revisions())}:
        raise UserError(f"{what} was written by a newer yoked. Upgrade yoked.")


class StoreUnavailable(UserError):
    """Nothing was stored. The server answers 503, so that pages keep their answers and try again."""


@dataclass(frozen=True)
class _Anchor:
    """While one connection stays open, SQLite keeps its log, so both files must stay the same ones."""

    connection: sa.Connection
    files: list[tuple[int, int]]


def _identities(path: str) -> list[tuple[int, int]]:
    found, real = [], os.path.realpath(path)
    with suppress(OSError):
        for status in map(os.stat, (real, f"{real}-wal")):
            found.append((status.st_dev, status.st_ino))
    return found


class Database:
    def __init__(self, url: sa.URL) -> None:
        self.url = url
        self.is_sqlite = url.drivername == "sqlite"
        # SQLite makes a second writer sleep and retry; queueing here instead keeps waits short and fair.
        self._one_writer: AbstractContextManager[Any] = threading.Lock() if self.is_sqlite else nullcontext()
        self._anchor: _Anchor | None = None
        self._retry: threading.Timer | None = None
        self._probed_at = -math.inf
        try:
            self.engine = _sqlite_engine(url) if self.is_sqlite else _postgresql_engine(url)
        except ImportError as error:
            raise UserError("PostgreSQL needs psycopg: pip install 'psycopg[binary]'") from error
        try:
            self._migrate()
            with self.read() as connection:
                self._secret: str = connection.execute(sa.select(schema.study.c.secret)).scalar_one()
        except StoreUnavailable as error:
            self.close()
            raise StoreUnavailable(
                f"{self}: cannot open the database: {cause_of(error)}"
            ) from error.__cause__

    def __str__(self) -> str:
        return str(self.url.database if self.is_sqlite else self.url)

    def __enter__(self) -> "Database":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """It connects again if it is used again."""
        if self._anchor:
            self._anchor.connection.close()
        self._anchor = None
        self.engine.dispose()

    @contextmanager
    def _available(self) -> Iterator[None]:
        try:
            self._require_own_files()
            yield
            self._require_own_files()
        except (sa.exc.IntegrityError, sa.exc.DataError):
            raise
        except (sa.exc.DBAPIError, sa.exc.TimeoutError) as error:
            self._probed_at = -math.inf
            raise StoreUnavailable(f"{self}: the database failed: {cause_of(error)}.") from error

    def _require_own_files(self) -> None:
        """SQLite goes on writing to a file that was deleted or moved, where no export will look."""
        if not self.is_sqlite:
            return
        if self._anchor is None:
            connection = self.engine.connect()
            connection.exec_driver_sql("SELECT count(*) FROM sqlite_master").all()  # This opens the log.
            self._anchor = _Anchor(connection, _identities(str(self)))
        elif self._anchor.files != _identities(str(self)):
            raise StoreUnavailable(
                f"{self}: this file or its -wal was deleted, moved or replaced while in use, so nothing is "
                "stored. Put the data folder back, or restart."
            )

    @contextmanager
    def read(self) -> Iterator[sa.Connection]:
        """A consistent snapshot, however long it is held."""
        with self._available(), self.engine.connect() as connection:
            if self.is_sqlite:
                connection.exec_driver_sql("BEGIN")
            else:
                connection.execution_options(isolation_level="REPEATABLE READ")
            yield connection

    @contextmanager
    def write(self) -> Iterator[sa.Connection]:
        """A transaction that is durable when the block ends."""
        with self._one_writer, self._available(), self.engine.begin() as connection:
            if self.is_sqlite:
                connection.exec_driver_sql("BEGIN IMMEDIATE")
            yield connection

    @contextmanager
    def exclusive(self) -> Iterator[sa.Connection]:
        """A `write` that no other `exclusive` overlaps, in any process on any machine."""
        with self.write() as connection:
            connection.execute(sa.select(schema.study.c.id).with_for_update())
            yield connection

    def insert_new(self, table: sa.Table) -> sa.Insert:
        """An insert that leaves an existing row as it is."""
        if self.is_sqlite:
            return sqlite.insert(table).on_conflict_do_nothing()
        return postgresql.insert(table).on_conflict_do_nothing()

    def derived_secret(self, purpose: str) -> str:
        """Unguessable, and the same on every server that uses this database."""
        return hmac.new(self._secret.encode(), purpose.encode(), "sha256").hexdigest()

    def require_writable(self) -> None:
        """Raises unless a save would succeed: by writing more than one does, and leaving nothing behind."""
        if time.monotonic() - self._probed_at < PROBE_SECONDS:  # So that asking often costs no writes.
            with self.read() as connection:
                connection.execute(sa.select(schema.study.c.id))
            return
        forms, version = schema.consent_forms, secrets.token_hex(16)
        with self.write() as connection:
            connection.execute(
                forms.insert().values(version=version, text=secrets.token_hex(PROBE_BYTES // 2))
            )
            connection.execute(forms.delete().where(forms.c.version == version))
        self._probed_at = time.monotonic()

    def scrub(self) -> bool:
        """Clears erased rows out of SQLite's files. False if a reader, or a full disk, keeps them there."""
        if not self.is_sqlite:
            return False
        try:
            with self._one_writer, self._available(), self.engine.connect() as connection:
                connection.exec_driver_sql("PRAGMA busy_timeout = 1000")
                blocked = connection.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)").scalar()
                connection.invalidate()
        except StoreUnavailable:
            return False
        return not blocked

    def scrub_when_possible(self) -> None:
        """For a server: it tries again until it succeeds, or the database is closed."""
        if self._retry:
            self._retry.cancel()
        if self._anchor and not self.scrub():
            self._retry = threading.Timer(SCRUB_PAUSE_SECONDS, self.scrub_when_possible)
            self._retry.daemon = True
            self._retry.start()

    def _migrate(self) -> None:
        with self.read() as connection:
            current = MigrationContext.configure(connection).get_current_revision()
        if current == ScriptDirectory(MIGRATIONS).get_current_head():
            return
        require_known_revision(current, f"{self}: this database")
        with self.write() as connection:
            if not self.is_sqlite:
                connection.execute(sa.select(sa.func.pg_advisory_xact_lock(MIGRATION_LOCK)))
            config = Config(attributes={"connection": connection})
            config.set_main_option("script_location", MIGRATIONS.replace("%", "%%"))
            command.upgrade(config, "head")


def _sqlite_engine(url: sa.URL) -> sa.Engine:
    private_folder(Path(url.database or "").parent)
    # With no isolation level the driver starts no transaction itself, so `read` and `write` can choose.
    options = {"timeout": 60, "isolation_level": None}
    engine = sa.create_engine(url, hide_parameters=True, connect_args=options, **POOL)

    @sa.event.listens_for(engine, "connect")
    def configure(connection: Any, _: object) -> None:
        for pragma in SQLITE_PRAGMAS:
            connection.execute(f"PRAGMA {pragma}")

    return engine


def _postgresql_engine(url: sa.URL) -> sa.Engine:
    engine = sa.create_engine(url, hide_parameters=True, connect_args={"connect_timeout": 10}, **POOL)

    @sa.event.listens_for(engine, "connect")
    def configure(connection: Any, _: object) -> None:
        connection.execute("SET synchronous_commit = on")  # Whatever the server's default.
        connection.commit()

    return engine
