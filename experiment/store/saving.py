"""Appending trials and answers. The first value for a position or question stays for good.

Saves that arrive while one is being written share the next transaction, and so its wait for the disk.
"""

import threading
import time
from collections.abc import Collection
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, field
from typing import Any

import sqlalchemy as sa

from experiment.messages import Refused, Save
from experiment.store import schema
from experiment.store.database import Database
from experiment.store.people import token_hash
from experiment.store.schema import Status, participants

UNKNOWN_TOKEN = "This token belongs to no participant."
# The lock keeps an erasure from passing a save; taking it in order of id rules out deadlock.
_SENDERS = (
    sa.select(*participants.c["id", "token_hash", "kind", "status", "trial_count"])
    .where(participants.c.token_hash.in_(sa.bindparam("hashes")), participants.c.status != Status.DECLINED)
    .order_by(participants.c.id)
    .with_for_update()
)


@dataclass(frozen=True)
class _Pending:
    token_hash: str
    save: Save
    sender: Future[sa.Row | None] = field(default_factory=Future)


class Saver:
    def __init__(self, database: Database, questions: Collection[str]) -> None:
        self._database, self._questions = database, questions
        self._insert_trials = database.insert_new(schema.trials)
        self._insert_answers = database.insert_new(schema.answers)
        self._waiting: list[_Pending] = []
        self._waiting_lock = threading.Lock()
        self._writer = ThreadPoolExecutor(1, "saver")

    def save(self, token: str, save: Save) -> sa.Row:
        """Returns the sender once all is on the disk. Nothing is stored for one who has withdrawn."""
        pending = _Pending(token_hash(token), save)
        with self._waiting_lock:
            self._waiting.append(pending)
            if len(self._waiting) == 1:
                self._writer.submit(self._settle)
        person = pending.sender.result()
        if person is None:
            raise Refused(403, UNKNOWN_TOKEN)
        if person.status != Status.WITHDRAWN and not _fits(save, person):
            raise Refused(400, f"Positions run from 1 to {person.trial_count}.")
        return person

    def _settle(self) -> None:
        with self._waiting_lock:
            batch, self._waiting = self._waiting, []
        try:
            senders = self._write(batch)
        except Exception as error:
            for pending in batch:
                pending.sender.set_exception(error)
        else:
            for pending in batch:
                pending.sender.set_result(senders.get(pending.token_hash))

    def _write(self, batch: list[_Pending]) -> dict[str, sa.Row]:
        trials: list[dict[str, Any]] = []
        answers: list[dict[str, Any]] = []
        now = time.time()
        with self._database.write() as connection:
            found = connection.execute(_SENDERS, {"hashes": [pending.token_hash for pending in batch]})
            senders = {person.token_hash: person for person in found}
            for pending in batch:
                person, save = senders.get(pending.token_hash), pending.save
                if person is None or person.status == Status.WITHDRAWN or not _fits(save, person):
                    continue
                trials += [
                    {**vars(trial), "participant_id": person.id, "received_at": now} for trial in save.trials
                ]
                # A question may have left study.toml since the page loaded. To refuse would strand them.
                answers += [
                    {"participant_id": person.id, "question": name, "answer": answer}
                    for name, answer in save.answers.items()
                    if name in self._questions and person.status == Status.ACTIVE
                ]
            for insert, rows in ((self._insert_trials, trials), (self._insert_answers, answers)):
                if rows:
                    connection.execute(insert, rows)
        return senders


def _fits(save: Save, person: sa.Row) -> bool:
    return all(1 <= trial.position <= person.trial_count for trial in save.trials)
