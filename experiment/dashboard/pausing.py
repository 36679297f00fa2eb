"""The switch that turns newcomers away, on every server that uses the database."""

import sqlalchemy as sa

from experiment.store import schema
from experiment.store.database import Database


def is_paused(database: Database) -> bool:
    with database.read() as connection:
        return bool(connection.execute(sa.select(schema.study.c.paused)).scalar_one())


def set_paused(database: Database, paused: bool) -> None:
    with database.exclusive() as connection:
        connection.execute(schema.study.update().values(paused=paused))


def standing(paused: bool, needed: int, target: int) -> tuple[str, str]:
    """A word for the state of recruitment, and what it means."""
    if paused:
        return "Paused", "Newcomers are turned away. People who have started can finish."
    if target and not needed:
        return "Complete", "Every list has its target of usable participants."
    return "Open", "Newcomers can join while a list has a free place." if target else "Newcomers can join."
