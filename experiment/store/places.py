"""Who holds a place on which list.

A place is held by a usable finisher, or by an active participant whose time has not run out. Real people,
simulated people and each wave have places of their own. Call these inside `Database.exclusive`.
"""

from collections.abc import Iterable
from dataclasses import dataclass

import sqlalchemy as sa

from experiment.store.schema import Kind, Status, participants


@dataclass(frozen=True)
class Cohort:
    kind: Kind
    wave: str
    per_list: int
    """0 for no limit."""


def _among(cohort: Cohort) -> sa.ColumnElement[bool]:
    return (participants.c.kind == cohort.kind) & (participants.c.wave == cohort.wave)


def _holding(now: float) -> sa.ColumnElement[bool]:
    status = participants.c.status
    return (status == Status.USABLE) | ((status == Status.ACTIVE) & (participants.c.expires_at > now))


def least_filled(connection: sa.Connection, cohort: Cohort, lists: Iterable[int], now: float) -> int | None:
    """The list for a newcomer, or None if every list is full."""
    number = participants.c.list_number
    query = sa.select(number, sa.func.count()).where(_among(cohort), _holding(now)).group_by(number)
    held = {number: count for number, count in connection.execute(query)}  # noqa: C416
    best = min(lists, key=lambda number: held.get(number, 0))
    return None if 0 < cohort.per_list <= held.get(best, 0) else best


def has_place(connection: sa.Connection, cohort: Cohort, person: sa.Row, now: float) -> bool:
    """Whether a finisher counts. One who is late gives way to whoever has their place by now."""
    rivals = _holding(now) if person.expires_at <= now else participants.c.status == Status.USABLE
    query = sa.select(sa.func.count()).where(
        _among(cohort), participants.c.list_number == person.list_number, rivals
    )
    return not 0 < cohort.per_list <= connection.execute(query).scalar_one()
