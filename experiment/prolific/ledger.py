"""Claims on money. Each is checked and stored under the database's one lock, before Prolific is asked."""

import secrets
import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

import sqlalchemy as sa

from experiment.prolific.money import money
from experiment.prolific.transport import Declined
from experiment.store.database import Database
from experiment.store.schema import BatchState, approvals, bonus_batches, bonuses
from experiment.store.schema import prolific_studies as studies
from stimuli.support.errors import UserError

IN_FLIGHT_MINUTES = 15
"""How long a request may take to show on Prolific."""


@dataclass(frozen=True)
class Batch:
    id: str
    wave: str
    state: str
    created_at: float
    amounts: dict[str, int]


class Ledger:
    def __init__(self, database: Database, cap: int | None) -> None:
        self.database, self.cap = database, cap

    def study_ids(self) -> dict[str, str]:
        """By wave."""
        with self.database.read() as connection:
            rows = connection.execute(sa.select(studies).order_by(studies.c.wave))
            return {row.wave: row.study_id for row in rows}

    def record_study(self, wave: str, study_id: str) -> bool:
        """False if the wave has another study, or the study another wave."""
        row = {"wave": wave, "study_id": study_id, "places_cents": 0, "outside_bonus_cents": 0}
        with self.database.exclusive() as connection:
            connection.execute(self.database.insert_new(studies), row)
        return self.study_ids().get(wave) == study_id

    def drop_draft(self, study_id: str) -> bool:
        """False if money was ever committed to it."""
        unspent = studies.delete().where(studies.c.study_id == study_id, studies.c.places_cents == 0)
        with self.database.exclusive() as connection:
            return connection.execute(unspent).rowcount > 0

    def record_costs(self, wave: str, places_cents: int, outside_bonus_cents: int, all_bonuses: bool) -> None:
        """What Prolific reports. It never lowers a claim, which may still be on its way there."""
        with self.database.exclusive() as connection:
            if not all_bonuses:
                seen = connection.scalar(sa.select(studies.c.outside_bonus_cents).filter_by(wave=wave))
                outside_bonus_cents = max(outside_bonus_cents, seen or 0)
            places_cents = max(places_cents, _places_cents(connection, wave))
            _change_study(
                connection, wave, places_cents=places_cents, outside_bonus_cents=outside_bonus_cents
            )

    def committed(self, but_for_places_of: str = "") -> int:
        with self.database.read() as connection:
            return _committed(connection) - _places_cents(connection, but_for_places_of)

    def check_cap(self, total: int) -> None:
        if self.cap is not None and total > self.cap:
            raise UserError(
                f"This would bring the study's spending to {money(total)}, over [prolific] max_spend of "
                f"{money(self.cap)}. Nothing was spent. Raise max_spend in study.toml to go on."
            )

    @contextmanager
    def claiming_places(self, wave: str, cents: int) -> Iterator[None]:
        """Commits `cents` to all of a wave's places, unless Prolific declines inside the block."""
        with self.database.exclusive() as connection:
            before = _places_cents(connection, wave)
            cents = max(cents, before)
            self.check_cap(_committed(connection) - before + cents)
            _change_study(connection, wave, places_cents=cents)
        try:
            yield
        except Declined:
            with self.database.exclusive() as connection:
                if _places_cents(connection, wave) == cents:
                    _change_study(connection, wave, places_cents=before)
            raise

    @contextmanager
    def claiming_approvals(self, submission_ids: list[str]) -> Iterator[list[str]]:
        """Yields those that no other command has just asked Prolific to approve."""
        now = time.time()
        with self.database.exclusive() as connection:
            stale = approvals.c.requested_at <= now - 60 * IN_FLIGHT_MINUTES
            connection.execute(approvals.delete().where(stale))
            asked = set(connection.scalars(sa.select(approvals.c.submission_id)))
            claimed = [submission for submission in submission_ids if submission not in asked]
            if claimed:
                rows = [{"submission_id": submission, "requested_at": now} for submission in claimed]
                connection.execute(approvals.insert(), rows)
        try:
            yield claimed
        except Declined:
            with self.database.exclusive() as connection:
                connection.execute(approvals.delete().where(approvals.c.submission_id.in_(claimed)))
            raise

    def bonuses_named(self, name: str) -> dict[str, int]:
        with self.database.read() as connection:
            return _amounts(connection, bonuses.c.name == name)

    def bonuses_in(self, wave: str) -> defaultdict[str, list[int]]:
        """Every bonus that each person has, or may have, been paid."""
        paid = defaultdict(list)
        query = sa.select(bonuses).join(bonus_batches).where(bonus_batches.c.wave == wave)
        with self.database.read() as connection:
            for row in connection.execute(query):
                paid[row.prolific_id].append(row.cents)
        return paid

    def open_batch(self) -> Batch | None:
        """The bonuses whose outcome is unknown. There is at most one such batch."""
        with self.database.read() as connection:
            return _open_batch(connection)

    def claim_bonuses(
        self, wave: str, name: str, amounts: dict[str, int], total: int, state: BatchState
    ) -> str:
        batch = secrets.token_hex(16)
        with self.database.exclusive() as connection:
            if _open_batch(connection) or amounts.keys() & _amounts(connection, bonuses.c.name == name):
                raise UserError("Another command has just paid bonuses, so this one stopped. Run it again.")
            if state != BatchState.PAID:  # Money that is already spent must be recorded, cap or not.
                self.check_cap(_committed(connection) + total)
            connection.execute(
                bonus_batches.insert().values(
                    id=batch, wave=wave, state=state, total_cents=total, created_at=time.time()
                )
            )
            common = {"name": name, "batch_id": batch}
            rows = [{"prolific_id": person, "cents": cents, **common} for person, cents in amounts.items()]
            connection.execute(bonuses.insert(), rows)
        return batch

    def settle(self, batch_id: str, paid: bool) -> None:
        """Closes a batch. One that is recorded as paid stays so for good."""
        still_open = (bonus_batches.c.id == batch_id) & (bonus_batches.c.state != BatchState.PAID)
        with self.database.exclusive() as connection:
            if paid:
                connection.execute(bonus_batches.update().where(still_open).values(state=BatchState.PAID))
            elif connection.execute(sa.select(bonus_batches).where(still_open)).first():
                connection.execute(bonuses.delete().where(bonuses.c.batch_id == batch_id))
                connection.execute(bonus_batches.delete().where(still_open))


def _places_cents(connection: sa.Connection, wave: str) -> int:
    return connection.scalar(sa.select(studies.c.places_cents).where(studies.c.wave == wave)) or 0


def _change_study(connection: sa.Connection, wave: str, **values: int) -> None:
    connection.execute(studies.update().where(studies.c.wave == wave).values(**values))


def _committed(connection: sa.Connection) -> int:
    columns = (studies.c.places_cents, studies.c.outside_bonus_cents, bonus_batches.c.total_cents)
    return sum(int(connection.scalar(sa.select(sa.func.sum(column))) or 0) for column in columns)


def _amounts(connection: sa.Connection, chosen: sa.ColumnElement[bool]) -> dict[str, int]:
    rows = connection.execute(sa.select(bonuses).where(chosen).order_by(bonuses.c.prolific_id))
    return {row.prolific_id: row.cents for row in rows}


def _open_batch(connection: sa.Connection) -> Batch | None:
    row = connection.execute(sa.select(bonus_batches).where(bonus_batches.c.state != BatchState.PAID)).first()
    if row is None:
        return None
    amounts = _amounts(connection, bonuses.c.batch_id == row.id)
    return Batch(row.id, row.wave, row.state, row.created_at, amounts)
