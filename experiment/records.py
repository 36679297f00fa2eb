"""Opening a study's store, and reading it whole."""

from dataclasses import dataclass

import pandas as pd
import sqlalchemy as sa

from experiment.settings import read_settings
from experiment.store import schema
from experiment.store.database import Database, database_exists, database_url
from experiment.store.tables import participants_table, responses_table
from stimuli.errors import UserError
from stimuli.study import Study


@dataclass(frozen=True)
class Snapshot:
    responses: pd.DataFrame
    participants: pd.DataFrame


def store_url(study: Study) -> sa.URL:
    return database_url(study.data_folder, read_settings(study).experiment.database)


def open_store(study: Study, create: bool = False) -> Database:
    url = store_url(study)
    if not create and not database_exists(url):
        raise UserError(
            f"{study.folder}: nobody has taken this study yet. "
            "Run `yoked serve`, or rehearse with `yoked simulate`."
        )
    database = Database(url)
    real = sa.select(schema.trials.c.position).join(schema.participants)
    with database.read() as connection:
        if connection.execute(real.where(schema.participants.c.kind == schema.Kind.REAL).limit(1)).first():
            mark_answered(study)
    return database


def mark_answered(study: Study) -> None:
    if not study.answered_marker.exists():
        study.data_folder.mkdir(mode=0o700, exist_ok=True)
        study.answered_marker.write_text("While this file exists, `yoked lists` needs --force.\n")


def snapshot(database: Database, study: Study, recruiter_ids: bool = False) -> Snapshot:
    """Both tables at one instant, even while the server is saving."""
    with database.read() as connection:
        return Snapshot(
            responses_table(connection, study.task), participants_table(connection, recruiter_ids)
        )
