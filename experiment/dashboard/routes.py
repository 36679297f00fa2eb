"""The dashboard's routes.

They borrow nothing from the application that they join, which may be a researcher's own psiTurk task.
Every address in a page or a redirect is relative, so a proxy can serve the study under any path.
"""

from typing import Any

from flask import Blueprint, Flask, Response, request
from jinja2 import Environment, PackageLoader, StrictUndefined

from experiment import credentials
from experiment.dashboard.access import Access
from experiment.dashboard.downloads import Downloads
from experiment.dashboard.overview import ABOUT_FLAGS, groups
from experiment.dashboard.pausing import is_paused, set_paused, standing
from experiment.dashboard.readings import Readings
from experiment.guards import log
from experiment.refusals import Refused
from experiment.sites.base import Site
from experiment.store.database import Database
from stimuli.support.errors import UserError
from stimuli.support.prose import plural

NAME = "yoked_dashboard"
MAX_FORM_BYTES = 4096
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
        main = reading.groups[0]
        return render(
            "overview.html",
            reading=reading,
            paused=paused,
            standing=standing(paused, main.needed, main.total.target),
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
