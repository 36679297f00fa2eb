"""A psiTurk task folder, as something to serve."""

from pathlib import Path

import sqlalchemy as sa
from flask import Flask
from flask.json.provider import DefaultJSONProvider

from experiment.base import Export, Roster, Site
from experiment.psiturk.assignments import Assignments, erase, issue_resume_token
from experiment.psiturk.config import TaskConfig
from experiment.psiturk.custom import CUSTOM_FILE, install_custom_code
from experiment.psiturk.export import export_files, people_table, wave_name
from experiment.psiturk.pages import RESUME, TaskTemplates, page_routes
from experiment.psiturk.python2 import python2_notes
from experiment.psiturk.record import MAX_BODY_BYTES
from experiment.psiturk.sync import sync_routes
from experiment.store.database import Database, database_url
from experiment.store.people import label, number_of
from experiment.store.schema import Kind, assignments, participants
from experiment.web.security import guard
from stimuli.support.errors import UserError

# Tasks rely on inline scripts, eval, CDNs and embeds, and MTurk shows the ad in a frame.
CONTENT_POLICY = "frame-ancestors 'self' https://*.mturk.com"
# Video hosts want to know the origin. There is no nosniff, since tasks load .json files as scripts.
HEADERS = {"Referrer-Policy": "strict-origin-when-cross-origin"}
STATIC_SECONDS = 10

NEEDED_TEMPLATES = ("ad.html", "consent.html", "exp.html")


class _InGivenOrder(DefaultJSONProvider):
    sort_keys = False


def create_app(config: TaskConfig, database: Database) -> Flask:
    folder = config.folder
    app = Flask(__name__, root_path=str(folder))
    app.jinja_loader, app.json = TaskTemplates(folder), _InGivenOrder(app)
    app.secret_key = database.derived_secret("psiTurk session")
    app.config["SEND_FILE_MAX_AGE_DEFAULT"] = STATIC_SECONDS
    guard(app, database, MAX_BODY_BYTES, CONTENT_POLICY, HEADERS)
    # First, so that a route in custom.py takes the place of ours.
    choose = install_custom_code(app, config, database)
    people = Assignments(database, config.settings(), choose)
    app.register_blueprint(sync_routes(people))
    app.register_blueprint(page_routes(folder, people))
    return app


class PsiturkSite(Site):
    task, formats = "psiTurk", ("psiturk",)

    def __init__(self, folder: Path) -> None:
        self.folder, self.config = folder, TaskConfig(folder.resolve())
        self.settings = self.config.settings()
        self.title = f"{self.config.folder.name} (psiTurk)"
        self.default_port, self.behind_proxy = self.settings.port, self.settings.behind_proxy

    def store_url(self) -> sa.URL:
        return database_url(self.data_folder)

    def recognises(self, connection: sa.Connection) -> bool:
        return connection.execute(participants.select().filter_by(kind=Kind.REAL).limit(1)).first() is None

    def create_app(self, database: Database) -> Flask:
        return create_app(self.config, database)

    def launch_notes(self) -> list[str]:
        for path in (self.folder / "templates" / name for name in NEEDED_TEMPLATES):
            if not path.is_file():
                raise UserError(f"{path}: no such file. A psiTurk task needs it; restore it from the task.")
        old = self.settings.database_url
        old = old.removeprefix("sqlite:///") if old.startswith("sqlite:") else "at database_url"
        notes = [
            f"psiTurk's database ({old}) is neither read nor changed: anyone in it can take part again, and "
            f"counts for no condition. New data go to {self.data_folder}, or to YOKED_DATABASE if set."
        ]
        if not (self.folder / CUSTOM_FILE).exists():
            return [*notes, f"There is no {CUSTOM_FILE}, so /compute_bonus awards nothing."]
        notes.append(
            f"A route in {CUSTOM_FILE} sees only its visitor's records, unless it has requires_auth."
        )
        notes += python2_notes(self.folder / CUSTOM_FILE)
        if self.config.folder != Path.cwd().resolve():
            notes.append(f"If {CUSTOM_FILE} opens files by relative paths, serve from inside {self.folder}.")
        return notes

    def links(self, database: Database, address: str) -> dict[str, str]:
        return {
            "participants": f"{address}/pub?mode=live&hitId=HIT&assignmentId=ASSIGNMENT&workerId=WORKER",
            "preview": f"{address}/",
            "dashboard": f"{address}/dashboard",
        }

    def roster(self, database: Database) -> Roster:
        version = self.settings.experiment_code_version
        with database.read() as connection:
            people = people_table(connection, self._cell_name)
        # Each link names its own mode, so show the most serious one that has been used.
        waves = [wave_name(mode, version) for mode in ("live", "sandbox", "debug")]
        wave = next((wave for wave in waves if wave in set(people["wave"])), waves[0])
        cells = [self._cell_name(*cell) for cell in self.settings.cells]
        return Roster(people, list(dict.fromkeys([*cells, *people["list"].dropna()])), 0, wave)

    def export(self, database: Database, format: str, recruiter_ids: bool) -> Export:
        return export_files(database, recruiter_ids)

    def find(self, database: Database, who: str) -> list[str]:
        row = assignments.c
        # An export's pseudonym ends with the label.
        number = number_of(who.partition(":")[2] if who.startswith("w") else who)
        named = (row.id == number) | (row.worker_id == who) | (row.worker_id + ":" + row.assignment_id == who)
        with database.read() as connection:
            return [label(found) for found in connection.scalars(sa.select(row.id).where(named))]

    def resume_link(self, database: Database, label: str, address: str) -> str:
        if not address:
            raise UserError(f"{self.folder}: a psiTurk task does not know its own address. Give --url.")
        with database.exclusive() as connection:
            visit, token = issue_resume_token(connection, number_of(label))
        # In the fragment, which reaches no server's or proxy's log.
        return f"{address.rstrip('/')}{RESUME}?{visit.query}#{token}"

    def forget(self, database: Database, label: str) -> None:
        with database.exclusive() as connection:
            erase(connection, number_of(label))

    def _cell_name(self, condition: int, counterbalance: int) -> int | str:
        return (
            condition
            if self.settings.num_counters == 1 and not counterbalance
            else f"{condition}/{counterbalance}"
        )
