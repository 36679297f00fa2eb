"""Reading a study's store whole, and noting in its folder that real people have answered."""

from dataclasses import dataclass

import pandas as pd
import sqlalchemy as sa

from experiment.store import schema
from experiment.store.database import Database
from experiment.store.tables import participants_table, responses_table
from stimuli.exclusions import quality_flags
from stimuli.study import Study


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
