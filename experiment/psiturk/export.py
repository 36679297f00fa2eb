"""psiTurk's three data files, and a table of participants."""

import io
import json
import re
import time
from collections.abc import Callable, Iterable
from typing import Any

import pandas as pd
import sqlalchemy as sa

from experiment.base import Export
from experiment.psiturk.assignments import FINISHED, Stage
from experiment.psiturk.record import FAULT, TRIAL, read_record, unique_id
from experiment.recruiters import MIN_SCRUBBED_LENGTH
from experiment.store.database import Database
from experiment.store.people import label
from experiment.store.schema import DROPPED, Status, assignments, entries
from stimuli.support.prose import plural
from stimuli.support.tables import rows_text

PARTICIPANT_COLUMNS = (
    *("uniqueid", "participant", "cond", "counterbalance", "codeversion", "mode", "status", "withdrawn"),
    *("bonus", "loads", "beginhit", "beginexp", "endhit", "fields"),
)


def export_files(database: Database, recruiter_ids: bool) -> Export:
    files = {name: io.StringIO() for name in ("trialdata", "eventdata", "questiondata", "participants")}

    def write(name: str, rows: Iterable[Iterable[Any]]) -> None:
        files[name].write(rows_text(rows))

    write("participants", [(*PARTICIPANT_COLUMNS, *(["hitid"] if recruiter_ids else []))])
    counts = []
    with database.read() as connection:
        for person in connection.execute(sa.select(assignments).order_by(assignments.c.id)).all():
            worker = "w" + database.derived_secret(f"worker {person.worker_id}")[:12]
            who = unique_id(person) if recruiter_ids else f"{worker}:{label(person.id)}"
            aliases = {
                unique_id(person): who,
                person.worker_id: worker,
                person.assignment_id: label(person.id),
            }
            hide, record = _hider({} if recruiter_ids else aliases), read_record(connection, person.id)
            for name, rows in record.rows(who, hide).items():
                write(name, rows)
            cell = [None, None] if person.withdrawn else [person.condition, person.counterbalance]
            about = [who, label(person.id), *cell, person.code_version, person.mode, person.status]
            about += [person.withdrawn, round(person.bonus, 6), person.loads]
            about += [*map(_moment, (person.joined_at, person.started_at, person.finished_at))]
            about += [json.dumps(hide(record.fields)), *([person.hit_id] if recruiter_ids else [])]
            write("participants", [about])
            counts += [len(record.trials)] if record.trials else []
    return Export(
        {f"{name}.csv": file.getvalue() for name, file in files.items()},
        f"{plural(sum(counts), 'trial')} from {plural(len(counts), 'participant')}.",
    )


def people_table(connection: sa.Connection, cell_name: Callable[[int, int], int | str]) -> pd.DataFrame:
    """As `Roster.people` describes it."""
    trials = sa.select(sa.func.count()).where(
        entries.c.assignment == assignments.c.id, entries.c.kind == TRIAL
    )
    query = sa.select(assignments, trials.scalar_subquery().label("answered")).order_by(assignments.c.id)
    failed = set(connection.scalars(sa.select(entries.c.assignment).where(entries.c.kind == FAULT)))
    rows: list[tuple[Any, ...]] = [
        (
            label(person.id),
            wave_name(person.mode, person.code_version),
            False,
            None if person.withdrawn else cell_name(person.condition, person.counterbalance),
            _shown_status(person),
            [],
            person.answered,
            round((person.finished_at - person.joined_at) / 60, 2) if person.finished_at else None,
            " ".join(["reloaded"] * (person.loads > 1) + ["custom_failed"] * (person.id in failed)),
        )
        for person in connection.execute(query)
    ]
    columns = [
        "participant",
        "wave",
        "simulated",
        "list",
        "status",
        "reasons",
        "answered",
        "minutes",
        "flags",
    ]
    table = pd.DataFrame(rows, columns=columns, dtype=object)
    text = dict.fromkeys(("participant", "wave", "status", "flags"), str)
    return table.astype({**text, "simulated": bool, "answered": int, "minutes": float})


def wave_name(mode: str, code_version: str) -> str:
    return f"{mode} {code_version}"


def _shown_status(person: sa.Row) -> str:
    if person.withdrawn:
        return Status.WITHDRAWN.value
    if person.status in FINISHED:
        return Status.USABLE.value
    return DROPPED if person.status == Stage.QUIT or person.expires_at <= time.time() else Status.ACTIVE.value


def _hider(aliases: dict[str, str]) -> Callable[[Any], Any]:
    """Replaces the ids that a task has copied into its own data."""
    ids = sorted((text for text in aliases if len(text) >= MIN_SCRUBBED_LENGTH), key=len, reverse=True)
    if not ids:
        return lambda value: value
    pattern = re.compile("|".join(map(re.escape, ids)))

    def hide(value: Any) -> Any:
        if isinstance(value, dict):
            return {hide(key): hide(inner) for key, inner in value.items()}
        if isinstance(value, list):
            return [hide(inner) for inner in value]
        return pattern.sub(lambda match: aliases[match[0]], value) if isinstance(value, str) else value

    return hide


def _moment(seconds: float | None) -> str:
    return "" if seconds is None else time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(seconds))
