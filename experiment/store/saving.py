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
MAX_FORMER_QUESTIONS = 100
_HASHES: Any = sa.bindparam("hashes", expanding=True)
# The lock keeps an erasure from passing a save; taking it in order of id rules out deadlock.
_SENDERS = (
    sa.select(*participants.c["id", "token_hash", "resume_hash", "kind", "status", "trial_count"])
    .where(participants.c.token_hash.in_(_HASHES) | participants.c.resume_hash.in_(_HASHES))
    .where(participants.c.status != Status.DECLINED)
    .order_by(participants.c.id)
    .with_for_update()
)


@dataclass(frozen=True)
class _Pending:
    token_hash: str
    save: Save
    sender: Future[sa.Row] = field(default_factory=Future)


class Saver:
    def __init__(self, database: Database, questions: Collection[str]) -> None:
        self._database, self._questions = database, set(questions)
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
        return pending.sender.result()

    def _settle(self) -> None:
        with self._waiting_lock:
            batch, self._waiting = self._waiting, []
        try:
            outcomes = self._write(batch)
        except Exception as error:
            outcomes = [error] * len(batch)
        for pending, outcome in zip(batch, outcomes, strict=True):
            if isinstance(outcome, Exception):
                pending.sender.set_exception(outcome)
            else:
                pending.sender.set_result(outcome)

    def _write(self, batch: list[_Pending]) -> list[sa.Row | Exception]:
        trials: list[dict[str, Any]] = []
        outcomes: list[sa.Row | Exception] = []
        now = time.time()
        with self._database.write() as connection:
            found = connection.execute(_SENDERS, {"hashes": [pending.token_hash for pending in batch]})
            senders = {key: person for person in found for key in (person.token_hash, person.resume_hash)}
            for pending in batch:
                if (person := senders.get(pending.token_hash)) is None:
                    outcomes.append(Refused(403, UNKNOWN_TOKEN))
                    continue
                save = Save(trials=[], answers={}) if person.status == Status.WITHDRAWN else pending.save
                refusal = self._refusal(connection, save, person)
                outcomes.append(refusal or person)
                if refusal:
                    continue
                owner = {"participant_id": person.id}
                trials += [{**vars(trial), **owner, "received_at": now} for trial in save.trials]
                if answers := [{**owner, "question": q, "answer": text} for q, text in save.answers.items()]:
                    connection.execute(self._insert_answers, answers)
            if trials:
                connection.execute(self._insert_trials, trials)
        return outcomes

    def _refusal(self, connection: sa.Connection, save: Save, person: sa.Row) -> Refused | None:
        if not all(1 <= trial.position <= person.trial_count for trial in save.trials):
            return Refused(400, f"Positions run from 1 to {person.trial_count}.")
        # A question may have been renamed since the page loaded. Its answer is kept under the old name.
        if not self._questions.issuperset(save.answers):
            theirs = sa.select(schema.answers.c.question).where(schema.answers.c.participant_id == person.id)
            if len({*connection.scalars(theirs), *save.answers} - self._questions) > MAX_FORMER_QUESTIONS:
                return Refused(
                    400, f"Over {MAX_FORMER_QUESTIONS} answers are to questions that are not asked."
                )
        return None
