"""Finding, recording and erasing a participant, and who holds a place on which list."""

import hashlib
import itertools
import re
import secrets
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from typing import Any

import sqlalchemy as sa

from experiment.recruiters import Recruit
from experiment.store.schema import FINISHED, Kind, Status, answers, participants, recruits, trials
from stimuli.exclusions import Reason

_BY_TOKEN = sa.select(participants).where(
    (participants.c.token_hash == sa.bindparam("hash")) | (participants.c.resume_hash == sa.bindparam("hash"))
)
_BY_TOKEN_LOCKED = _BY_TOKEN.with_for_update()


def token_hash(token: str) -> str:
    """Only hashes are stored, so a copy of the database lets nobody act as a participant."""
    return hashlib.sha256(token.encode()).hexdigest()


def label(participant_id: int) -> str:
    """The participant's name in exports and reports."""
    return f"p{participant_id:04d}"


def number_of(label: str) -> int:
    """Undoes `label`. Gives 0, which is nobody's number, for any other text."""
    match = re.fullmatch(r"p([0-9]{4,9})", label)
    return int(match[1]) if match else 0


def known_as(connection: sa.Connection, who: str) -> list[int]:
    """The participants with this label, or this id at a recruiter."""
    named = (participants.c.id == number_of(who)) | (recruits.c.identifier == who)
    return list(connection.scalars(sa.select(participants.c.id).outerjoin(recruits).where(named)))


def by_token(connection: sa.Connection, token: str, lock: bool = False) -> sa.Row | None:
    return connection.execute(_BY_TOKEN_LOCKED if lock else _BY_TOKEN, {"hash": token_hash(token)}).first()


def has_taken_part(connection: sa.Connection, recruit: Recruit) -> bool:
    same = (recruits.c.recruiter == recruit.recruiter) & (recruits.c.identifier == recruit.identifier)
    return connection.execute(sa.select(recruits.c.participant_id).where(same)).first() is not None


def identifier_of(connection: sa.Connection, participant_id: int) -> str:
    query = sa.select(recruits.c.identifier).where(recruits.c.participant_id == participant_id)
    return connection.execute(query).scalar() or ""


def change(connection: sa.Connection, participant_id: int, **values: Any) -> None:
    connection.execute(participants.update().where(participants.c.id == participant_id).values(**values))


def erase(connection: sa.Connection, participant_id: int) -> None:
    """Deletes all but what payment needs: the recruiter's ids, and when they started and finished."""
    cleared = {column.name: None for column in participants.c if not column.info["kept"]}
    # First, because the lock that this takes keeps a save in flight from adding a trial afterwards.
    change(connection, participant_id, status=Status.WITHDRAWN, **cleared)
    for table in (trials, answers):
        connection.execute(table.delete().where(table.c.participant_id == participant_id))
    connection.execute(
        recruits.update().where(recruits.c.participant_id == participant_id).values(ip_address=None)
    )


def issue_resume_token(connection: sa.Connection, participant_id: int) -> str:
    """A second token, in place of any issued before. The first browser's goes on working."""
    token = secrets.token_hex(32)
    change(connection, participant_id, resume_hash=token_hash(token))
    return token


def disown(connection: sa.Connection, participant_ids: Collection[int], now: float) -> None:
    """Frees the places of people whose ids the recruiter does not know. Their answers stay, excluded."""
    these = participants.update().where(participants.c.id.in_(participant_ids))
    status = participants.c.status
    connection.execute(these.where(status == Status.ACTIVE).values(unknown_id=True, expires_at=now))
    excluded = {"unknown_id": True, "status": Status.EXCLUDED, "reason": str(Reason("unknown_id"))}
    connection.execute(these.where(status.in_(FINISHED)).values(excluded))


def discard_simulated(connection: sa.Connection, kept_lists: list[str]) -> int:
    """Deletes the simulated people who took any other version of a list, and says how many they were."""
    outdated = (participants.c.kind == Kind.SIMULATED) & participants.c.list_version.not_in(kept_lists)
    for table in (trials, answers):
        connection.execute(
            table.delete().where(table.c.participant_id.in_(sa.select(participants.c.id).where(outdated)))
        )
    return connection.execute(participants.delete().where(outdated)).rowcount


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


def free_turn(connection: sa.Connection, cohort: Cohort, list_number: int, now: float) -> int:
    """The lowest that nobody on the list holds, so that a replacement gets the orders of whoever left."""
    on_list = participants.c.list_number == list_number
    held = set(
        connection.scalars(sa.select(participants.c.turn).where(_among(cohort), on_list, _holding(now)))
    )
    return next(turn for turn in itertools.count() if turn not in held)


def has_place(connection: sa.Connection, cohort: Cohort, person: sa.Row, now: float) -> bool:
    """Whether a finisher counts. One who is late gives way to whoever has their place by now."""
    rivals = _holding(now) if person.expires_at <= now else participants.c.status == Status.USABLE
    query = sa.select(sa.func.count()).where(
        _among(cohort), participants.c.list_number == person.list_number, rivals
    )
    return not 0 < cohort.per_list <= connection.execute(query).scalar_one()
