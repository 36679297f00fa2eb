"""A study's answers as psiTurk's three headerless files."""

import json
from typing import Any

import sqlalchemy as sa

from experiment.base import Export
from experiment.store import schema
from experiment.store.database import Database
from experiment.store.people import label
from experiment.store.records import responses_table
from stimuli.study import Study
from stimuli.support.prose import plural
from stimuli.support.tables import rows_text


def psiturk_files(study: Study, database: Database, recruiter_ids: bool) -> Export:
    trials, people = schema.trials.c, schema.participants
    with database.read() as connection:
        responses = responses_table(connection, study.task)
        times = connection.execute(sa.select(trials.participant_id, trials.position, trials.received_at))
        received = {(label(person), position): round(1000 * time) for person, position, time in times}
        query = sa.select(people.c.id, people.c.joined_at, schema.recruits).outerjoin(schema.recruits)
        members = {label(person.id): person for person in connection.execute(query)}
        answers = connection.execute(sa.select(schema.answers).order_by(*schema.answers.primary_key)).all()

    ids = {name: _unique_id(members[name], recruiter_ids) for name in responses["participant"].unique()}
    records = json.loads(responses.drop(columns="participant").to_json(orient="records"))
    trialdata = (
        [ids[name], record["position"] - 1, received[name, record["position"]], json.dumps(record)]
        for name, record in zip(responses["participant"], records, strict=True)
    )
    questiondata = (
        [ids[label(person)], question, answer] for person, question, answer in answers if label(person) in ids
    )
    eventdata = (
        [who, "initialized", 0, "", round(1000 * members[name].joined_at)] for name, who in ids.items()
    )
    files: dict[str, Any] = {"trialdata": trialdata, "eventdata": eventdata, "questiondata": questiondata}
    simulated = responses["participant"][responses["simulated"]].nunique()
    return Export(
        {f"{name}.csv": rows_text(rows) for name, rows in files.items()},
        f"{plural(len(responses), 'trial')} from {plural(len(ids), 'participant')}"
        f"{f' ({simulated} SIMULATED)' if simulated else ''}.",
        "psiturk",
    )


def _unique_id(person: sa.Row, recruiter_ids: bool) -> str:
    """psiTurk's worker:assignment."""
    name = label(person.id)
    if not recruiter_ids:
        return f"{name}:{name}"
    return f"{person.identifier or name}:{(person.parameters or {}).get('SESSION_ID', name)}"
