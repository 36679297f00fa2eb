"""A study folder as something to serve, and telling one from a psiTurk task."""

import re
from contextlib import ExitStack
from pathlib import Path

import pandas as pd
import sqlalchemy as sa
from flask import Flask

from experiment.base import Export, Roster, Site, open_database
from experiment.psiturk.config import CONFIG_FILE
from experiment.sessions import required_preview_key
from experiment.settings import read_settings
from experiment.store import people
from experiment.store.database import Database, database_url
from experiment.store.ownership import owner_of, require_same_id
from experiment.store.records import broken_rules, mark_if_answered, responses_table, snapshot
from experiment.store.schema import Kind, Status, assignments, list_versions, participants
from experiment.web.app import create_app
from experiment.wording import unknown_placeholders
from stimuli.answers.decisions import read_sheet
from stimuli.exclusions import worded
from stimuli.lists.files import STALE, list_numbers, lists_are_stale
from stimuli.study import Study
from stimuli.support.errors import UserError, note
from stimuli.support.prose import listed, plural
from stimuli.support.tables import table_file_text
from stimuli.support.text import fold

# Outside a comment, and whatever else is wrong with the file.
DATABASE_ADDRESS = re.compile(r"""^[^#\n]{0,200}?(postgres\w*://[^\s"']+)""", re.MULTILINE)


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
        self.settings, self.task = read_settings(self.study), self.study.task.name
        self.title, self.behind_proxy = self.study.title, self.settings.experiment.behind_proxy

    def store_url(self) -> sa.URL:
        return database_url(self.data_folder, self.settings.experiment.database)

    def open_store(self, create: bool = False) -> Database:
        database = super().open_store(create)
        mark_if_answered(self.study, database)
        return database

    def recognises(self, connection: sa.Connection) -> bool:
        if connection.execute(assignments.select().limit(1)).first():
            return False
        taken = sa.select(participants.c.list_version).filter_by(kind=Kind.REAL)
        lists = connection.scalars(
            sa.select(list_versions.c.trials).where(list_versions.c.version.in_(taken))
        )
        shown = {item["item"] for items in lists for item in items if item["kind"] == "test"}
        return not shown or not shown.isdisjoint(self.study.items["item"])

    def create_app(self, database: Database) -> Flask:
        self._wording_notes()  # A rehearsal is refused too.
        return create_app(self.study, database)

    def launch_notes(self) -> list[str]:
        notes = self._wording_notes()
        if lists_are_stale(self.study):
            self._refuse_before_launch(f"{self.folder}: {STALE} Run `yoked lists`.")
            notes.append(f"{STALE} Participants get the lists as they are.")
        return notes

    def _wording_notes(self) -> list[str]:
        notes = [
            f"{self.study.settings_path}, {fault}" for fault in unknown_placeholders(self.settings.wording)
        ]
        if notes:
            self._refuse_before_launch("\n".join(notes))
        return notes

    def _refuse_before_launch(self, message: str) -> None:
        """Once people are taking part, nothing may stand in the way of a restart."""
        if not self.study.answered_marker.exists():
            raise UserError(message)

    def links(self, database: Database, address: str) -> dict[str, str]:
        url = self.settings.experiment.url.rstrip("/") or address
        key = required_preview_key(self.settings, database)
        return {
            "participants": self.settings.recruiter.link(url),
            "preview": f"{url}/?preview" + (f"&key={key}" if key else ""),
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
        rows = self.study.task.as_rows(stored.responses)
        tables = {"responses.csv": rows, "participants.csv": stored.participants}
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

    def resume_link(self, database: Database, label: str, address: str) -> str:
        if not (address := address or self.settings.experiment.url):
            raise UserError(f"{self.study.settings_path}: no [experiment] url. Set it, or give --url.")
        with database.exclusive() as connection:
            number = people.number_of(label)
            if connection.scalar(sa.select(participants.c.status).filter_by(id=number)) == Status.DECLINED:
                raise UserError(
                    f"{label} declined, so there is nothing to resume. They can use the usual link."
                )
            # In the fragment, which reaches no server's or proxy's log.
            return f"{address.rstrip('/')}/#resume={people.issue_resume_token(connection, number)}"

    def traces(self, database: Database, label: str) -> list[str]:
        study, path = self.study, self.study.decisions_path
        if path is None or not path.exists():
            return []
        with database.read() as connection:
            responses = responses_table(connection, study.task)

        def pairs(table: pd.DataFrame, column: str) -> list[tuple[str, str]]:
            rows = table[["item", column]].to_numpy()
            return [(fold(item), study.task.normalise(text, study.lexicon)) for item, text in rows]

        own = responses["participant"] == label
        theirs_alone = {*pairs(responses[own], "response")} - {*pairs(responses[~own], "response")}
        try:
            sheet = read_sheet(path)
        except UserError:
            return [f"{path} cannot be read, and may quote what {label} typed."]
        lines = sheet.index[[pair in theirs_alone for pair in pairs(sheet, "answer")]].tolist()
        where = f"{'line' if len(lines) == 1 else 'lines'} {listed(lines, len(lines))}"
        return [f"{path} quotes what only {label} typed, on {where}. Delete that there."] if lines else []

    def forget(self, database: Database, label: str) -> None:
        with database.exclusive() as connection:
            people.erase(connection, people.number_of(label))


def open_site(folder: Path) -> Site:
    if (folder / CONFIG_FILE).is_file() and not (folder / "study.toml").exists():
        from experiment.psiturk.site import PsiturkSite

        return PsiturkSite(folder)
    return StudySite(folder)


def open_store_alone(folder: Path, create: bool = False) -> tuple[Database, str]:
    """The store and the study's title, for what must work even while the settings are mistyped."""
    settings = folder / "study.toml"
    try:
        site = open_site(folder)
    except UserError as error:
        if not (settings.is_file() or (folder / CONFIG_FILE).is_file()):
            raise
        note(f"going on with the database alone. {error.message}")
    else:
        return site.open_store(create), site.title
    written = settings.read_bytes().replace(b"\0", b"").decode(errors="replace") if settings.is_file() else ""
    named = DATABASE_ADDRESS.search(written)
    with ExitStack() as unless_refused:
        url = database_url(folder / "data", named[1] if named else "")
        database = unless_refused.enter_context(open_database(url, folder, create))
        with database.read() as connection:
            if owner := owner_of(connection):
                require_same_id(database, folder, owner)
        unless_refused.pop_all()
    return database, owner.title if owner else folder.resolve().name
