"""Filling an empty store from a backup, all or nothing."""

import sqlite3
import time
from contextlib import closing

import sqlalchemy as sa

from experiment.base import Site
from experiment.store import schema
from experiment.store.backups import Backup, replace_rows, tables_of
from experiment.store.database import Database, StoreUnavailable, cause_of
from experiment.store.ownership import Owner, is_same_study, owner_of, set_owner
from stimuli.support.errors import UserError
from stimuli.support.prose import listed

SETUP_TABLES = ("study", "list_versions", "consent_forms")
"""Filled by merely starting a server. A row in any other table is taken to be worth keeping."""
PREVIEW_TABLES = ("participants", "trials", "answers")
SECONDS_TO_DISCONNECT = 1


def restore_backup(backup: Backup, site: Site) -> dict[str, int]:
    """Gives the number of rows in each table."""
    with site.open_store(create=True) as database, backup.database.read() as source:
        names, theirs = list(tables_of(source)), owner_of(source) or Owner("", backup.title, site.task)
        if not is_same_study(source, theirs, Owner("", site.title, site.task), site.recognises):
            raise UserError(
                f"{site.folder}: the backup is of another study, '{backup.title}', whose people took none of "
                "these items. Restore it into that study's folder."
            )
        try:
            in_use = _is_in_use(database)
            with database.exclusive() as target:
                if held := _tables_worth_keeping(target, names):
                    fix = "Move the data folder aside" if database.is_sqlite else "Name a new, empty database"
                    raise UserError(
                        f"{database}: already holds {listed(held)}, and a restore overwrites nothing. {fix}."
                    )
                # A server keeps the secret that it started with, and would give out the wrong codes.
                if in_use:
                    raise UserError(f"{database}: another program has it open. Stop `yoked serve` first.")
                ours = owner_of(target)
                counts = replace_rows(source, target, names)
                set_owner(target, ours or theirs)
        except (StoreUnavailable, sa.exc.DBAPIError) as error:
            raise UserError(f"{database}: nothing was restored: {cause_of(error)}.") from error
    site.open_store().close()  # Opening it tells the folder that real people have answered.
    return counts


def _tables_worth_keeping(connection: sa.Connection, names: list[str]) -> list[str]:
    tables, people = tables_of(connection), schema.participants
    counted = connection.execute(people.select().where(people.c.kind != schema.Kind.PREVIEW).limit(1)).first()
    spare = SETUP_TABLES if counted else (*SETUP_TABLES, *PREVIEW_TABLES)
    return [
        name
        for name in names
        if name not in spare and connection.execute(tables[name].select().limit(1)).first()
    ]


def _is_in_use(database: Database) -> bool:
    database.close()  # Our own idle connections must not count. It reconnects when next used.
    if database.is_sqlite:
        with closing(
            sqlite3.connect(str(database.url.database), timeout=SECONDS_TO_DISCONNECT)
        ) as connection:
            try:
                connection.execute("PRAGMA locking_mode = EXCLUSIVE")
                connection.execute("BEGIN EXCLUSIVE")
            except sqlite3.OperationalError:
                return True
        return False
    others = sa.text(
        "SELECT count(*) FROM pg_stat_activity WHERE datname = current_database() "
        "AND usename = session_user AND backend_type = 'client backend' AND pid <> pg_backend_pid()"
    )
    deadline = time.monotonic() + SECONDS_TO_DISCONNECT
    while time.monotonic() < deadline:
        with database.read() as reading:
            if not reading.scalar(others):
                return False
        time.sleep(0.05)
    return True
