"""Reading a study's store as tidy tables."""

import time
from dataclasses import dataclass

import pandas as pd
import sqlalchemy as sa

from experiment.store import schema
from experiment.store.database import Database
from experiment.store.people import label
from experiment.store.schema import DROPPED, Kind, Status
from stimuli.exclusions import Reason, exclusion_reasons, quality_flags
from stimuli.items import item_table
from stimuli.responses import DETAIL, QUESTION_PREFIX
from stimuli.study import Study
from stimuli.tasks import Item, Task

TRIAL_COLUMNS = ("response", "rt_ms", "keystrokes", "pasted", "left_tab")
CLOCK_SLACK_SECONDS = 1


def shown_status(person: sa.Row, now: float) -> str:
    return DROPPED if person.status == Status.ACTIVE and person.expires_at <= now else person.status


def list_items(connection: sa.Connection, version: str) -> list[Item]:
    lists = schema.list_versions
    return connection.execute(sa.select(lists.c.trials).where(lists.c.version == version)).scalar_one()


def responses_table(connection: sa.Connection, task: Task, participant_id: int | None = None) -> pd.DataFrame:
    """A row for each stored trial, with the item as it was shown. Previews appear only if named."""
    people, trials = schema.participants, schema.trials
    chosen = people.c.kind != Kind.PREVIEW if participant_id is None else people.c.id == participant_id
    members = connection.execute(sa.select(people).where(chosen, people.c.list_version.is_not(None))).all()
    items: list[Item] = []
    starts, assigned = {}, {}
    for version in dict.fromkeys(person.list_version for person in sorted(members, key=lambda row: row.id)):
        starts[version] = len(items)
        items += list_items(connection, version)
        assigned[version] = sum(item["kind"] != "practice" for item in items[starts[version] :])

    now, rushed = time.time(), _rushed(connection, chosen)
    about = {
        person.id: {
            "participant": label(person.id),
            "list": person.list_number,
            "simulated": person.kind == Kind.SIMULATED,
            "wave": person.wave,
            "status": shown_status(person, now),
            "assigned": assigned[person.list_version],
            "automated": bool(person.automated),
            "outran_clock": person.id in rushed,
            "unknown_id": bool(person.unknown_id),
        }
        for person in members
    }
    query = sa.select(schema.answers).join(people).where(chosen).order_by(schema.answers.c.question)
    for person, question, answer in connection.execute(query):
        about[person][QUESTION_PREFIX + question] = answer
    standard = ["participant", "list", "simulated", "wave", "status", "assigned", "automated"]
    doubts = ["outran_clock", "unknown_id"]
    questions = sorted({name for facts in about.values() for name in facts}.difference(standard, doubts))
    facts = pd.DataFrame(list(about.values()), list(about), [*standard, *doubts, *questions])
    facts = facts.fillna(dict.fromkeys(questions, "")).astype({"participant": str, "simulated": bool})

    columns = ("participant_id", "position", *TRIAL_COLUMNS)
    detail = sa.func.coalesce(sa.cast(trials.c.detail, sa.Text), "")
    query = sa.select(*trials.c[columns], sa.func.coalesce(trials.c.reloaded, False), detail).join(people)
    rows = connection.execute(query.where(chosen).order_by(*trials.c[columns[:2]])).all()
    stored = pd.DataFrame(rows, columns=[*columns, "reloaded", DETAIL])
    stored = stored.astype({"response": str, "keystrokes": "Int64"})
    plans = {person.id: (starts[person.list_version], person.trial_order) for person in members}
    places = zip(stored["participant_id"].tolist(), stored["position"].tolist(), strict=True)
    shown = item_table(items, task).iloc[
        [plans[person][0] + plans[person][1][at - 1] for person, at in places]
    ]
    who = facts.loc[stored["participant_id"]].reset_index(drop=True)
    parts = [
        who[standard[:2]],
        stored["position"],
        shown.reset_index(drop=True),
        stored[list(TRIAL_COLUMNS[:2])],
        who[standard[2:]],
        stored[[*TRIAL_COLUMNS[2:], "reloaded", *([DETAIL] if task.detail else [])]],
        who[[*doubts, *questions]],
    ]
    return pd.concat(parts, axis=1)


def _rushed(connection: sa.Connection, chosen: sa.ColumnElement[bool]) -> set[int]:
    """Whose last answer arrived in under half the time that their browser reports, as a script's do."""
    people, trials = schema.participants.c, schema.trials.c
    elapsed = sa.func.max(trials.received_at) - sa.func.min(people.joined_at) + CLOCK_SLACK_SECONDS
    query = sa.select(people.id).join(schema.trials).where(chosen, people.kind == Kind.REAL)
    return set(
        connection.scalars(query.group_by(people.id).having(sa.func.sum(trials.rt_ms) > 2000 * elapsed))
    )


def participants_table(connection: sa.Connection, recruiter_ids: bool = False) -> pd.DataFrame:
    """A row for everybody who agreed or declined, previews aside."""
    people, trials, recruits = schema.participants, schema.trials, schema.recruits
    answered = sa.select(sa.func.count()).where(trials.c.participant_id == people.c.id).scalar_subquery()
    query = sa.select(people, answered.label("answered"), recruits).outerjoin(recruits)
    now = time.time()
    rows = [
        {
            "participant": label(person.id),
            "simulated": person.kind == Kind.SIMULATED,
            "wave": person.wave,
            "list": person.list_number,
            "status": shown_status(person, now),
            "reason": person.reason or "",
            "answered": person.answered,
            "trials": person.trial_count,
            "consent_version": person.consent_version,
            "joined_at": person.joined_at,
            "finished_at": person.finished_at,
            "recruiter_id": person.identifier,
            "recruiter_parameters": " ".join(
                f"{name}={value}" for name, value in (person.parameters or {}).items()
            ),
            "ip_address": person.ip_address,
        }
        for person in connection.execute(query.where(people.c.kind != Kind.PREVIEW).order_by(people.c.id))
    ]
    columns = ["participant", "simulated", "wave", "list", "status", "reason", "answered", "trials"]
    columns += ["consent_version", "joined_at", "finished_at"]
    columns += ["recruiter_id", "recruiter_parameters", "ip_address"] if recruiter_ids else []
    table = pd.DataFrame(rows, columns=columns).astype(
        {"list": "Int64", "trials": "Int64", "simulated": bool}
    )
    times = table[["joined_at", "finished_at"]].astype(float)
    table["minutes"] = ((times["finished_at"] - times["joined_at"]) / 60).round(2)
    for column in times:
        table[column] = pd.to_datetime(times[column], unit="s").dt.strftime("%Y-%m-%dT%H:%M:%SZ")
    return table


def broken_rules(responses: pd.DataFrame, study: Study) -> dict[str, list[Reason]]:
    """By today's keys. A required question that nobody has answered counts as a blank."""
    required = (QUESTION_PREFIX + name for name in study.rules.require)
    trials = responses.assign(**{name: responses.get(name, "") for name in required})
    return exclusion_reasons(study.with_current_keys(trials), study.rules, study.task, study.lexicon)


@dataclass(frozen=True)
class Snapshot:
    responses: pd.DataFrame
    participants: pd.DataFrame


def mark_if_answered(study: Study, database: Database) -> None:
    """For a folder whose database was filled by another machine, or restored from a backup."""
    real = sa.select(schema.trials.c.position).join(schema.participants)
    with database.read() as connection:
        if connection.execute(real.where(schema.participants.c.kind == schema.Kind.REAL).limit(1)).first():
            mark_answered(study)


def mark_answered(study: Study) -> None:
    if not study.answered_marker.exists():
        study.data_folder.mkdir(mode=0o700, exist_ok=True)
        study.answered_marker.write_text("While this file exists, `yoked lists` needs --force.\n")


def snapshot(database: Database, study: Study, recruiter_ids: bool = False) -> Snapshot:
    """Both tables at one instant, even while the server is saving."""
    with database.read() as connection:
        responses = responses_table(connection, study.task)
        participants = participants_table(connection, recruiter_ids)
    raised = quality_flags(responses, study.rules.min_median_rt_ms)
    flags = {
        person: " ".join(raised.columns[row])
        for person, row in zip(raised.index, raised.to_numpy(), strict=True)
    }
    participants["flags"] = [flags.get(person, "") for person in participants["participant"]]
    return Snapshot(responses, participants)
