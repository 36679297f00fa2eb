"""The dashboard's routes. All who watch share one reading of the store, so they cannot starve saves."""

import io
import threading
import time
import zipfile
from collections.abc import Callable
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any

from flask import Blueprint, Flask, Response, request, send_file
from jinja2 import Environment, PackageLoader, StrictUndefined
from werkzeug.utils import secure_filename

from experiment import credentials
from experiment.base import Site
from experiment.dashboard.access import Access
from experiment.dashboard.overview import ABOUT_FLAGS, Group, groups, is_paused, set_paused, standing
from experiment.messages import Refused
from experiment.store.database import Database
from experiment.web.security import log
from stimuli.support.errors import UserError
from stimuli.support.prose import plural

FRESH_SECONDS = 5
REST_PER_SECOND_READ = 10
"""However large the store, reading it takes under a tenth of the server's time."""

NAME = "yoked_dashboard"
MAX_FORM_BYTES = 4096
DOWNLOAD_NAMES = {"psychds": "anonymised-psychds", "ethics": "ethics-pack"}
"""Every other format is called raw, so that nobody shares it by mistake."""
OPEN_TO_ALL = {f"{NAME}.{view}" for view in ("entrance", "static", "login_form", "login")}
HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; img-src data:; "
        "base-uri 'none'; form-action 'self'; frame-ancestors 'none'"
    ),
    "Cache-Control": "no-store",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}

_templates = Environment(
    loader=PackageLoader("experiment.dashboard"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_templates.globals.update(plural=plural, about_flags=ABOUT_FLAGS, password_file=credentials.DASHBOARD)


@dataclass(frozen=True)
class Reading:
    groups: list[Group]
    taken_at: datetime
    stale_at: float


class Readings:
    def __init__(self, read: Callable[[], list[Group]]) -> None:
        self._read = read
        self._latest: Reading | None = None
        self._reading = threading.Lock()

    def latest(self) -> Reading:
        # Waiting for another request's reading would take up a thread that a save could use.
        if self._latest is not None and self._reading.locked():
            return self._latest
        with self._reading:
            started = time.monotonic()
            if self._latest is None or started >= self._latest.stale_at:
                taken_at, groups = datetime.now(UTC), self._read()
                ended = time.monotonic()
                rest = max(FRESH_SECONDS, REST_PER_SECOND_READ * (ended - started))
                self._latest = Reading(groups, taken_at, ended + rest)
            return self._latest


class Downloads:
    def __init__(self, site: Site, database: Database) -> None:
        self._site, self._database = site, database
        self._exporting = threading.Lock()

    def archive(self, format: str, recruiter_ids: bool) -> Response:
        if format not in self._site.formats:
            raise Refused(400, f"This study can be downloaded as {' or '.join(self._site.formats)}.")
        # One at a time, which leaves the server's other threads to participants.
        if not self._exporting.acquire(blocking=False):
            raise Refused(429, "Another download is being prepared. Try again in a moment.")
        try:
            content = io.BytesIO()
            with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED) as archive:
                for name, text in self._site.export(self._database, format, recruiter_ids).files.items():
                    archive.writestr(name, text)
        except UserError as error:
            raise Refused(400, error.message) from error
        finally:
            self._exporting.release()
        content.seek(0)
        stem = secure_filename(self._site.title.lower())[:60] or "study"
        holds = DOWNLOAD_NAMES.get(format, f"raw-{format}") + "-with-recruiter-ids" * recruiter_ids
        name = f"{stem}-{datetime.now(UTC):%Y%m%d-%H%M}-{holds}.zip"
        return send_file(content, "application/zip", as_attachment=True, download_name=name)


def mount(app: Flask, site: Site, database: Database) -> None:
    """Adds everything under /dashboard, and generates the password if there is none."""
    routes = Blueprint(NAME, __name__, static_folder="static", static_url_path="/dashboard/static")
    access, downloads = Access(site.data_folder, database), Downloads(site, database)
    readings = Readings(lambda: groups(site.roster(database)))

    def render(template: str, **values: Any) -> str:
        return _templates.get_template(template).render(title=site.title, **values)

    @routes.before_request
    def admit() -> Response | None:
        request.max_content_length = MAX_FORM_BYTES
        if request.endpoint in OPEN_TO_ALL:
            return None
        if not access.signed_in():
            return _redirect("login")
        if request.method == "POST" and not access.is_own_form():
            raise Refused(403, "That form was out of date, so nothing was done. Please try again.")
        return None

    @routes.after_request
    def add_headers(response: Response) -> Response:
        response.headers.update(HEADERS)
        return response

    @routes.errorhandler(Refused)
    def refuse(error: Refused) -> tuple[str, int]:
        return render("problem.html", problem=str(error)), error.status

    @routes.errorhandler(UserError)
    def report_mistake(error: UserError) -> tuple[str, int]:
        log.error("dashboard: %s", error.message)  # It names paths, which a stranger should not see.
        return refuse(Refused(503, "A file in the study folder needs mending. The server's log says how."))

    @routes.get("/dashboard")
    def entrance() -> Response:
        return _redirect("dashboard/")

    @routes.get("/dashboard/login")
    def login_form(problem: str = "", status: int = 200) -> Response:
        if not problem and access.signed_in():
            return _redirect("./")
        response = Response(status=status, mimetype="text/html")
        response.set_data(render("login.html", token=access.login_token(response), problem=problem))
        return response

    @routes.post("/dashboard/login")
    def login() -> Response:
        if not access.is_own_form(login=True):
            return login_form("That form was out of date, or cookies are off. Please try again.", 403)
        response = _redirect("./")
        try:
            access.sign_in(request.form.get("password", ""), response)
        except Refused as refusal:
            return login_form(str(refusal), refusal.status)
        log.info("dashboard: signed in")
        return response

    @routes.post("/dashboard/logout")
    def logout() -> Response:
        access.sign_out(response := _redirect("login"))
        return response

    @routes.get("/dashboard/")
    def overview() -> str:
        reading, paused = readings.latest(), is_paused(database)
        return render(
            "overview.html",
            reading=reading,
            paused=paused,
            standing=standing(paused, reading.groups[0]),
            formats=site.formats,
            token=access.form_token(),
        )

    @routes.post("/dashboard/pause", defaults={"paused": True}, endpoint="pause")
    @routes.post("/dashboard/resume", defaults={"paused": False}, endpoint="resume")
    def switch(paused: bool) -> Response:
        set_paused(database, paused)
        log.info("dashboard: %s", "paused" if paused else "resumed")
        return _redirect("./")

    @routes.post("/dashboard/download")
    def download() -> Response:
        recruiter_ids = request.form.get("recruiter_ids") == "yes"
        archive = downloads.archive(request.form.get("format", site.formats[0]), recruiter_ids)
        log.info("dashboard: downloaded %s recruiter ids", "with" if recruiter_ids else "without")
        return archive

    app.register_blueprint(routes)


def _redirect(location: str) -> Response:
    return Response(status=303, headers={"Location": location})
