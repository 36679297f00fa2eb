"""psiTurk's record of one participant, taken apart into append-only entries and put together again."""

import json
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import Any

import sqlalchemy as sa

from experiment.messages import Refused
from experiment.store.schema import entries
from stimuli.support.files import digest

MAX_BODY_BYTES = 8 * 2**20
MAX_RECORD_BYTES = 64 * 2**20
MAX_DEPTH = 64
MAX_ENTRIES = 100_000
"""In one request."""

KINDS = ("trial", "amendment", "event", "question", "field", "fault")
"""A fault says that custom.py failed for this person. It is no part of their record."""
TRIAL, AMENDMENT, EVENT, QUESTION, FIELD, FAULT = KINDS
SERVER_FIELDS = {
    "id",
    "workerId",
    "assignmentId",
    "hitId",
    "currenttrial",
    "data",
    "eventdata",
    "questiondata",
}


@dataclass(frozen=True)
class Entry:
    kind: str
    fingerprint: str
    body: str


@dataclass
class Record:
    trials: dict[str, dict[str, Any]] = field(default_factory=dict)
    events: dict[str, dict[str, Any]] = field(default_factory=dict)
    """Both by fingerprint, in the order of arrival."""
    questions: dict[str, Any] = field(default_factory=dict)
    fields: dict[str, Any] = field(default_factory=dict)
    history: set[str] = field(default_factory=set)
    """A digest of each value that a question or a field has ever had."""

    def as_json(self, person: sa.Row) -> dict[str, Any]:
        record = {
            "condition": person.condition,
            "counterbalance": person.counterbalance,
            "assignmentId": person.assignment_id,
            "workerId": person.worker_id,
            "hitId": person.hit_id,
            "bonus": person.bonus,
        }
        if self == Record():
            return record
        numbers = [trial.get("current_trial") for trial in self.trials.values()]
        return {
            **record,
            **self.fields,
            "id": unique_id(person),
            "currenttrial": max([len(numbers), *(n + 1 for n in numbers if isinstance(n, int))]),
            "data": list(self.trials.values()),
            "eventdata": list(self.events.values()),
            "questiondata": self.questions,
        }

    def rows(self, who: str, hide: Callable[[Any], Any] = lambda value: value) -> dict[str, list[list[Any]]]:
        """This person's part of psiTurk's three data files."""
        event_columns = ("eventtype", "interval", "value", "timestamp")
        return {
            "trialdata": [
                [who, one.get("current_trial"), one.get("dateTime"), json.dumps(hide(one.get("trialdata")))]
                for one in self.trials.values()
            ],
            "eventdata": [[who, *map(hide, map(one.get, event_columns))] for one in self.events.values()],
            "questiondata": [[who, *map(hide, answer)] for answer in self.questions.items()],
        }


def unique_id(person: sa.Row) -> str:
    return f"{person.worker_id}:{person.assignment_id}"


def read_record(connection: sa.Connection, assignment: int) -> Record:
    query = sa.select(*entries.c["kind", "fingerprint", "body"]).where(entries.c.assignment == assignment)
    record, amendments = Record(), {}
    for kind, fingerprint, body in connection.execute(query.order_by(entries.c.id)):
        value = json.loads(body)
        if kind == TRIAL:
            record.trials[fingerprint] = value
        elif kind == AMENDMENT:
            amendments[_trial_fingerprint(value)] = value
        elif kind == EVENT:
            record.events[fingerprint] = value
        elif kind != FAULT:
            (record.questions if kind == QUESTION else record.fields).update(value)
            record.history.update(digest([kind, *item]) for item in value.items())
    record.trials |= amendments
    return record


def parse_body(body: bytes) -> dict[str, Any]:
    too_deep = Refused(400, f"The body is nested more than {MAX_DEPTH} deep.")
    try:
        message = json.loads(body)
    except RecursionError:
        raise too_deep from None
    except ValueError:
        raise Refused(400, "The body is not JSON.") from None
    if not isinstance(message, dict):
        raise Refused(400, "The body must be a JSON object.")
    level: list[Any] = [message]
    for _ in range(MAX_DEPTH):
        children = (child for node in level for child in (node.values() if type(node) is dict else node))
        level = [child for child in children if type(child) in (dict, list)]
        if not level:
            return message
    raise too_deep


def sent_entries(message: dict[str, Any]) -> list[Entry]:
    """What our psiturk.js sends: `{"entries": [{"id", "kind", "value"}]}`."""
    found = []
    for sent in _objects(message.get("entries"), "entries"):
        kind, value, name = sent.get("kind"), sent.get("value"), sent.get("id")
        if kind not in KINDS or not isinstance(value, dict) or not isinstance(name, str):
            raise Refused(400, f"An entry needs an id, an object as value, and a kind: {', '.join(KINDS)}.")
        found.append(_entry(kind, _own_fields(value) if kind == FIELD else value, name))
    return found


class WholeRecord:
    """A PUT of the whole record, which may be older than what is stored."""

    def __init__(self, message: dict[str, Any]) -> None:
        self.logged = [_entry(TRIAL, trial) for trial in _objects(message.get("data", []), "data")]
        self.logged += [_entry(EVENT, event) for event in _objects(message.get("eventdata", []), "eventdata")]
        self.fields, self.questions = _own_fields(message), message.get("questiondata", {})
        if not isinstance(self.questions, dict):
            raise Refused(400, "questiondata must be an object.")

    def news(self, stored: Record, salt: str) -> list[Entry]:
        """A record that lacks something stored is behind, and can never put an old answer back.

        If it also logs something new, it comes from another tab, and may give an answer not given before.
        """
        known = stored.trials.keys() | stored.events.keys()
        new = [entry for entry in self.logged if entry.fingerprint not in known]
        complete = known <= {entry.fingerprint for entry in self.logged}
        current = complete and stored.questions.keys() <= self.questions.keys()
        other_tab = bool(new)
        for kind, sent, kept in (
            (QUESTION, self.questions, stored.questions),
            (FIELD, self.fields, stored.fields),
        ):
            changed = {
                key: value
                for key, value in sent.items()
                if key not in kept
                or (current and digest(kept[key]) != digest(value))
                or (other_tab and digest([kind, key, value]) not in stored.history)
            }
            new += [_entry(kind, changed, salt)] if changed else []
        return new


def fault_entry(route: str) -> Entry:
    return _entry(FAULT, {"route": route})


def _own_fields(message: dict[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in message.items() if key not in SERVER_FIELDS}


def _objects(values: Any, name: str) -> Iterable[dict[str, Any]]:
    if not isinstance(values, list) or not all(isinstance(value, dict) for value in values):
        raise Refused(400, f"{name} must be a list of objects.")
    if len(values) > MAX_ENTRIES:
        raise Refused(413, f"{name} has more than {MAX_ENTRIES} items.")
    return values


def _trial_fingerprint(trial: dict[str, Any]) -> str:
    """Two tabs can reach the same trial number, but not in the same millisecond."""
    identity = [trial.get("current_trial"), trial.get("dateTime")]
    return digest([TRIAL, trial if None in identity else identity])


def _entry(kind: str, value: dict[str, Any], name: str = "") -> Entry:
    try:
        body = json.dumps(value, allow_nan=False, separators=(",", ":"))
    except ValueError:
        raise Refused(400, "JSON has no NaN or Infinity.") from None
    if kind == TRIAL:
        return Entry(kind, _trial_fingerprint(value), body)
    # An answer can return to a value that it had before, so its content alone does not identify it.
    return Entry(kind, digest([kind, value, "" if kind == EVENT else name]), body)
