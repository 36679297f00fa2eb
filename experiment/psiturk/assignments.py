"""Giving out conditions, moving through psiTurk's statuses, and storing what a browser sends."""

import secrets
import time
from collections.abc import Callable
from dataclasses import asdict, dataclass
from enum import IntEnum
from typing import Any
from urllib.parse import urlencode

import sqlalchemy as sa

from experiment.messages import Refused
from experiment.psiturk.config import TaskSettings
from experiment.psiturk.errors import ExperimentError
from experiment.psiturk.record import MAX_RECORD_BYTES, Entry, WholeRecord, read_record
from experiment.store import schema
from experiment.store.database import Database
from experiment.store.people import label, token_hash
from experiment.store.schema import assignments, entries
from experiment.web.security import log
from stimuli.support.errors import UserError

ConditionChooser = Callable[[str], tuple[int, int] | None]
"""From the mode to a condition and a counterbalance, or None to leave it to the balancing."""
ROW_BYTES = 200
"""What an entry costs besides its body, so that tiny entries count against a record's limit too."""


class Stage(IntEnum):
    ALLOCATED = 1
    STARTED = 2
    COMPLETED = 3
    SUBMITTED = 4
    CREDITED = 5
    QUIT = 6
    BONUSED = 7


FINISHED = (Stage.COMPLETED, Stage.SUBMITTED, Stage.CREDITED, Stage.BONUSED)

_BY_IDS = sa.select(assignments).where(
    assignments.c.worker_id == sa.bindparam("worker"),
    assignments.c.assignment_id == sa.bindparam("assignment"),
)
_BY_IDS_LOCKED = _BY_IDS.with_for_update()
_CHANGE = assignments.update().where(assignments.c.id == sa.bindparam("number"))


class Paused(Exception):
    """The study takes no newcomers for now."""


@dataclass(frozen=True)
class Visit:
    hit_id: str
    assignment_id: str
    worker_id: str
    mode: str

    @property
    def is_debug(self) -> bool:
        return self.hit_id.startswith("debug")

    @property
    def query(self) -> str:
        ids = {"hitId": self.hit_id, "assignmentId": self.assignment_id, "workerId": self.worker_id}
        return urlencode({**ids, "mode": self.mode})


@dataclass(frozen=True)
class Claim:
    """A browser's word that an assignment is its own."""

    worker_id: str
    assignment_id: str
    token_hash: str


class Assignments:
    def __init__(self, database: Database, settings: TaskSettings, choose: ConditionChooser | None) -> None:
        self.database, self.settings, self.choose = database, settings, choose
        self._add = database.insert_new(entries).returning(sa.func.length(entries.c.body))

    def of_worker(self, worker_id: str) -> list[sa.Row]:
        with self.database.read() as connection:
            return _of_worker(connection, worker_id)

    def screen(self, visit: Visit) -> sa.Row | None:
        """The visitor's assignment. If there is none yet, raises unless they may have one."""
        with self.database.read() as connection:
            return self._screen(connection, visit)

    def enter(self, visit: Visit, browser_hash: str) -> sa.Row:
        """Opens the task, for the first time or again."""
        with self.database.exclusive() as connection:
            if self._screen(connection, visit) is None:
                self._allocate(connection, visit, browser_hash)
            try:
                person = _owned(
                    connection, Claim(visit.worker_id, visit.assignment_id, browser_hash), lock=True
                )
            except Refused:
                raise ExperimentError("already_started_exp") from None
            if person.status in FINISHED and not person.hit_id.startswith("debug"):
                raise ExperimentError("already_started_exp")
            self._keep_place(connection, person, loads=person.loads + 1)
            return person

    def hand_over(self, visit: Visit, resume_token: str, browser_hash: str) -> None:
        """Uses up a resume link. The browser keeps its own token, and so its other assignments."""
        with self.database.write() as connection:
            person = _find(connection, Claim(visit.worker_id, visit.assignment_id, browser_hash), lock=True)
            if person is None or person.token_hash not in (token_hash(resume_token), browser_hash):
                raise ExperimentError("resume_link_spent")
            _change(connection, person.id, token_hash=browser_hash)

    def check(self, claim: Claim) -> None:
        with self.database.read() as connection:
            _owned(connection, claim)

    def record(self, claim: Claim) -> dict[str, Any]:
        with self.database.read() as connection:
            person = _owned(connection, claim)
            return read_record(connection, person.id).as_json(person)

    def save(self, claim: Claim, sent: list[Entry] | WholeRecord) -> None:
        with self.database.write() as connection:
            person = _owned(connection, claim, lock=True)
            if isinstance(sent, WholeRecord):
                sent = sent.news(read_record(connection, person.id), salt=secrets.token_hex(8))
            if not sent:
                return
            rows = [{**vars(entry), "assignment": person.id, "received_at": time.time()} for entry in sent]
            sizes = connection.scalars(self._add, rows).all()
            stored_bytes = person.stored_bytes + sum(sizes) + ROW_BYTES * len(sizes)
            if stored_bytes > MAX_RECORD_BYTES:
                raise Refused(413, f"A record holds at most {MAX_RECORD_BYTES // 2**20} MB.")
            if sizes:
                self._keep_place(connection, person, stored_bytes=stored_bytes)

    def advance(self, claim: Claim, stage: Stage) -> None:
        """Nothing undoes a completion, and only the first start and finish are timed."""
        with self.database.write() as connection:
            person, now = _owned(connection, claim, lock=True), time.time()
            if person.status in FINISHED:
                return
            if stage == Stage.STARTED:
                self._keep_place(connection, person, status=stage, started_at=person.started_at or now)
            else:
                _change(connection, person.id, status=stage, finished_at=now if stage in FINISHED else None)
        log.info("%s: %s", label(person.id), stage.name.lower())

    def submit(self, claim: Claim) -> None:
        """Anyone may mark a completed assignment as submitted: MTurk's frame lacks the pop-up's cookie."""
        with self.database.write() as connection:
            person = _find(connection, claim, lock=True)
            if person is not None and person.status in FINISHED:
                _change(connection, person.id, status=max(person.status, Stage.SUBMITTED))
                return
        self.advance(claim, Stage.SUBMITTED)

    def _screen(self, connection: sa.Connection, visit: Visit) -> sa.Row | None:
        earlier = _of_worker(connection, visit.worker_id)
        person = next((row for row in earlier if row.assignment_id == visit.assignment_id), None)
        if person is None and not visit.is_debug:
            if earlier and not self.settings.allow_repeats:
                raise ExperimentError("already_did_exp_hit")
            if connection.scalar(sa.select(schema.study.c.paused)):
                raise Paused
        return person

    def _allocate(self, connection: sa.Connection, visit: Visit, browser_hash: str) -> None:
        chosen = self.choose(visit.mode) if self.choose else None
        condition, counterbalance = chosen or self._emptiest(connection, visit)
        new = assignments.insert().values(
            **asdict(visit),
            token_hash=browser_hash,
            code_version=self.settings.experiment_code_version,
            condition=condition,
            counterbalance=counterbalance,
            status=Stage.ALLOCATED,
            withdrawn=False,
            bonus=0,
            loads=0,
            stored_bytes=0,
            joined_at=time.time(),
            expires_at=time.time(),
        )
        connection.execute(new)

    def _emptiest(self, connection: sa.Connection, visit: Visit) -> tuple[int, int]:
        row, cell = assignments.c, (assignments.c.condition, assignments.c.counterbalance)
        active = (row.status != Stage.QUIT) & (row.expires_at > time.time())
        query = sa.select(*cell, sa.func.count()).where(
            row.code_version == self.settings.experiment_code_version,
            row.mode == visit.mode,
            ~row.withdrawn,
            row.status.in_(FINISHED) | active,
        )
        held = {(first, second): count for first, second, count in connection.execute(query.group_by(*cell))}
        cells = self.settings.cells
        fewest = min(held.get(each, 0) for each in cells)
        return secrets.choice([each for each in cells if held.get(each, 0) == fewest])

    def _keep_place(self, connection: sa.Connection, person: sa.Row, **values: Any) -> None:
        """A sign of life restarts the clock, and takes back the quit that a reload reports."""
        if person.status == Stage.QUIT:
            values.setdefault("status", Stage.STARTED if person.started_at else Stage.ALLOCATED)
        _change(connection, person.id, expires_at=time.time() + 60 * self.settings.cutoff_time, **values)


def erase(connection: sa.Connection, number: int) -> None:
    """Deletes all but what payment needs: the ids, the status, the bonus and the times."""
    # First, because the lock that this takes keeps a save in flight from adding an entry afterwards.
    _change(connection, number, withdrawn=True, stored_bytes=0, condition=0, counterbalance=0, loads=0)
    connection.execute(entries.delete().where(entries.c.assignment == number))


def issue_resume_token(connection: sa.Connection, number: int) -> tuple[Visit, str]:
    """It takes the place of the browser's token, and of any issued before."""
    person = connection.execute(sa.select(assignments).filter_by(id=number)).one()
    if person.withdrawn:
        raise UserError(f"{label(number)} has been erased, so there is nothing to resume.")
    token = secrets.token_hex(32)
    _change(connection, number, token_hash=token_hash(token))
    return Visit(person.hit_id, person.assignment_id, person.worker_id, person.mode), token


def _of_worker(connection: sa.Connection, worker_id: str) -> list[sa.Row]:
    return list(connection.execute(sa.select(assignments).where(assignments.c.worker_id == worker_id)))


def _find(connection: sa.Connection, claim: Claim, lock: bool) -> sa.Row | None:
    ids = {"worker": claim.worker_id, "assignment": claim.assignment_id}
    return connection.execute(_BY_IDS_LOCKED if lock else _BY_IDS, ids).first()


def _owned(connection: sa.Connection, claim: Claim, lock: bool = False) -> sa.Row:
    person = _find(connection, claim, lock)
    if person is None or person.token_hash != claim.token_hash:
        raise Refused(403, "This browser did not open that assignment.")
    if person.withdrawn:
        raise Refused(410, "This record has been erased.")
    return person


def _change(connection: sa.Connection, number: int, **values: Any) -> None:
    connection.execute(_CHANGE, {"number": number, **values})
