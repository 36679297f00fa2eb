"""A study folder as something to serve, and telling one from a psiTurk task."""

from pathlib import Path

import sqlalchemy as sa
from flask import Flask

from experiment.base import Export, Roster, Site
from experiment.psiturk.config import CONFIG_FILE
from experiment.settings import read_settings
from experiment.store import people
from experiment.store.database import Database, database_url
from experiment.store.records import broken_rules, mark_if_answered, snapshot
from experiment.store.schema import Status
from experiment.web.app import create_app
from stimuli.exclusions import worded
from stimuli.lists.files import STALE, list_numbers, lists_are_stale
from stimuli.study import Study
from stimuli.support.errors import UserError
from stimuli.support.prose import plural
from stimuli.support.tables import table_file_text


def _refuse_ids(format: str, recruiter_ids: bool) -> None:
    if recruiter_ids and format in ("psychds", "ethics"):
        raise UserError(
            f"The {format} export is for others to read, so it never has recruiter ids. "
            "Export without them, or as csv."
        )


class StudySite(Site):
    formats = ("csv", "psychds", "psiturk", "ethics")

    def __init__(self, folder: Path) -> None:
        self.folder, self.study = folder, Study(folder)
        self.settings = read_settings(self.study)
        self.title, self.behind_proxy = self.study.title, self.settings.experiment.behind_proxy

    def store_url(self) -> sa.URL:
        return database_url(self.data_folder, self.settings.experiment.database)

    def open_store(self, create: bool = False) -> Database:
        database = super().open_store(create)
        mark_if_answered(self.study, database)
        return database

    def create_app(self, database: Database) -> Flask:
        return create_app(self.study, database)

    def launch_notes(self) -> list[str]:
        if not lists_are_stale(self.study):
            return []
        # Once people are taking part, nothing may stand in the way of a restart.
        if not self.study.answered_marker.exists():
            raise UserError(f"{self.folder}: {STALE} Run `yoked lists`.")
        return [f"{STALE} Participants get the lists as they are."]

    def links(self, address: str) -> dict[str, str]:
        url = self.settings.experiment.url.rstrip("/") or address
        return {
            "participants": self.settings.recruiter.link(url),
            "preview": f"{url}/?preview",
            "dashboard": f"{url}/dashboard",
        }

    def roster(self, database: Database) -> Roster:
        experiment = self.settings.experiment
        stored = snapshot(database, self.study)
        table = stored.participants
        broken = broken_rules(stored.responses[stored.responses["status"] == Status.EXCLUDED], self.study)
        # Where rules or keys have changed since, the verdict stays in the words that it was given in.
        table["reasons"] = [
            [reason.heading for reason in broken[person]]
            if worded(broken.get(person, [])) == said != ""
            else [said]
            for person, said in zip(table["participant"], table["reason"], strict=True)
        ]
        return Roster(table, [*list_numbers(self.study)], experiment.per_list, experiment.wave)

    def open_and_export(self, format: str, recruiter_ids: bool) -> Export:
        _refuse_ids(format, recruiter_ids)
        return self._ethics_pack() if format == "ethics" else super().open_and_export(format, recruiter_ids)

    def _ethics_pack(self) -> Export:
        from experiment.export.ethics import ethics_pack

        return ethics_pack(self.study, self.settings)

    def export(self, database: Database, format: str, recruiter_ids: bool) -> Export:
        from experiment.export.psiturk import psiturk_files
        from experiment.export.psychds import data_set

        _refuse_ids(format, recruiter_ids)
        if format == "ethics":
            return self._ethics_pack()
        if format == "psychds":
            return data_set(self.study, self.settings, database)
        if format == "psiturk":
            return psiturk_files(self.study, database, recruiter_ids)
        stored = snapshot(database, self.study, recruiter_ids)
        tables = {"responses.csv": stored.responses, "participants.csv": stored.participants}
        answered = stored.responses.drop_duplicates("participant")
        simulated = f" ({count} SIMULATED)" if (count := answered["simulated"].sum()) else ""
        return Export(
            {name: table_file_text(table) for name, table in tables.items()},
            f"{plural(len(stored.responses), 'response')} from {plural(len(answered), 'participant')}"
            f"{simulated}.",
        )

    def find(self, database: Database, who: str) -> list[str]:
        with database.read() as connection:
            return [people.label(number) for number in people.known_as(connection, who)]

    def forget(self, database: Database, label: str) -> None:
        with database.exclusive() as connection:
            people.erase(connection, people.number_of(label))


def open_site(folder: Path) -> Site:
    if (folder / CONFIG_FILE).is_file() and not (folder / "study.toml").exists():
        from experiment.psiturk.site import PsiturkSite

        return PsiturkSite(folder)
    return StudySite(folder)
