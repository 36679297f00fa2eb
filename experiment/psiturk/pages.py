"""The pages that a participant passes through, from the ad to the submit form."""

import re
from pathlib import Path
from typing import Any

from flask import Blueprint, Response, make_response, render_template, request, send_from_directory
from jinja2 import Environment, FileSystemLoader

from experiment.messages import Refused
from experiment.psiturk import browsers
from experiment.psiturk.assignments import FINISHED, Assignments, Paused, Stage, Visit
from experiment.psiturk.errors import ExperimentError
from experiment.psiturk.sync import ID, claim
from experiment.web.security import newcomer_limit

PREVIEW = "ASSIGNMENT_ID_NOT_AVAILABLE"
RESUME = "/yoked/resume"
MODE_BY_SUBMIT_HOST = {"www.mturk.com": "live", "workersandbox.mturk.com": "sandbox"}
WORKER_IN_LINK = re.compile(r"workerId=\{\{\s*workerid\s*\}\}")
TEMPLATE_NAMES = {"template_name_or_list", "config", "g", "request", "session", "url_for", "range", "dict"}
"""What Flask and Jinja give a template, and so no query parameter may replace."""
OWN_TEMPLATES = Path(__file__).parent / "templates"


class TaskTemplates(FileSystemLoader):
    """The task's templates, then ours. The links in an ad or a consent form gain the mode."""

    def __init__(self, folder: Path) -> None:
        super().__init__([folder / "templates", OWN_TEMPLATES], encoding="utf-8-sig")

    def get_source(self, environment: Environment, template: str) -> Any:
        source, path, is_current = super().get_source(environment, template)
        if template in ("ad.html", "consent.html"):
            source = WORKER_IN_LINK.sub(r"\g<0>&mode={{ mode }}", source)
        return source, path, is_current


def page_routes(folder: Path, people: Assignments) -> Blueprint:
    routes, settings, each_address = Blueprint("psiturk_pages", __name__), people.settings, newcomer_limit()
    contact = settings.contact_email_on_error

    def check_browser() -> None:
        if browsers.is_excluded(request.user_agent.string, settings.browser_exclude_rule):
            raise ExperimentError("browser_type_not_allowed")

    @routes.get("/")
    def front() -> str:
        return render_template("default.html")

    @routes.get("/ad")
    @routes.get("/pub")
    def ad() -> str:
        check_browser()
        visit = _visit("hit_assign_worker_id_not_set_in_mturk", accepted=False)
        person = people.screen(visit)
        if person is not None and person.status in (Stage.COMPLETED, Stage.SUBMITTED):
            return _render("thanks-mturksubmit.html", visit, using_sandbox=visit.mode == "sandbox")
        if person is not None and person.status in FINISHED and not visit.is_debug:
            raise ExperimentError("status_incorrectly_set")
        return _render("ad.html", visit)

    @routes.get("/consent")
    def consent() -> Response:
        visit = _visit("hit_assign_worker_id_not_set_in_consent")
        people.screen(visit)
        # With the cookie set this early, a reply from /exp that gets lost locks nobody out.
        return browsers.remember(make_response(_render("consent.html", visit)))

    @routes.get("/exp")
    def task() -> Response:
        if not request.args.keys() & {"mode", "turkSubmitTo"}:
            raise ExperimentError("hit_assign_worker_id_not_set_in_exp")
        visit = _visit("hit_assign_worker_id_not_set_in_exp")
        each_address.check(request.remote_addr or "")
        person = people.enter(visit, browsers.owner())
        page = render_template(
            "exp.html",
            uniqueId=f"{person.worker_id}:{person.assignment_id}",
            condition=person.condition,
            counterbalance=person.counterbalance,
            adServerLoc="/complete",
            mode=person.mode,
            codeversion=person.code_version,
            contact_address=contact,
        )
        return browsers.remember(make_response(page))

    @routes.get(RESUME)
    def offer_resume() -> Response:
        """It takes a press of the button, so that a mail scanner's visit does not use the link up."""
        check_browser()
        return browsers.remember(make_response(render_template("yoked-resume.html", contact_address=contact)))

    @routes.post(RESUME)
    def resume() -> Response:
        visit = _visit("hit_assign_worker_id_not_set_in_exp")
        each_address.check(request.remote_addr or "")
        if not browsers.sent_cookie():
            raise ExperimentError("Please allow cookies for this site, and open the link again.")
        people.hand_over(visit, request.form.get("token", ""), browsers.owner())
        # The ad leads back into the task, or to the submit form.
        return Response(status=303, headers={"Location": f"/ad?{visit.query}"})

    @routes.get("/complete")
    def complete() -> str:
        claimed, mode = claim(request.args.get("uniqueId")), _mode()
        try:
            people.advance(claimed, Stage.COMPLETED)
        except Refused:
            raise ExperimentError("error_setting_worker_complete") from None
        if mode in MODE_BY_SUBMIT_HOST.values():
            return render_template("closepopup.html")
        return render_template(
            "complete.html", allow_repeats=settings.allow_repeats, worker_id=claimed.worker_id
        )

    @routes.get("/favicon.ico")
    def icon() -> Response:
        return send_from_directory(folder / "static", "favicon.ico")

    @routes.get("/<path:name>")
    def fragment(name: str) -> Response:
        return send_from_directory(folder / "templates", name)

    @routes.app_errorhandler(ExperimentError)
    def numbered_error(error: ExperimentError) -> str:
        given: dict[str, Any] = {name: value for name, value in request.args.items() if ID.fullmatch(value)}
        given |= {"errornum": error.errornum, "errordesc": error.errordesc, "contact_address": contact}
        return render_template("error.html", **{key: given[key] for key in given.keys() - TEMPLATE_NAMES})

    @routes.app_errorhandler(Paused)
    def paused(_: Paused) -> str:
        return render_template("paused.html", contact_address=contact)

    return routes


def _render(template: str, visit: Visit, **more: Any) -> str:
    ids = {"hitid": visit.hit_id, "assignmentid": visit.assignment_id, "workerid": visit.worker_id}
    return render_template(template, mode=visit.mode, **ids, **more)


def _visit(error: str, accepted: bool = True) -> Visit:
    """Templates put ids straight into scripts and links, so only plain ones get that far."""
    hit, assignment, worker = (request.args.get(name, "") for name in ("hitId", "assignmentId", "workerId"))
    needed = (hit, assignment, worker) if accepted or worker else (hit, assignment)
    if not all(map(ID.fullmatch, needed)) or (accepted and assignment == PREVIEW):
        raise ExperimentError(error)
    return Visit(hit, assignment, worker, _mode("live" if assignment == PREVIEW else ""))


def _mode(default: str = "") -> str:
    if target := request.args.get("turkSubmitTo"):
        host = re.fullmatch(r"https://([a-z.]+)(/[\w/]*)?", target)
        if host is None or host[1] not in MODE_BY_SUBMIT_HOST:
            raise Refused(400, f"turkSubmitTo must be at {' or '.join(MODE_BY_SUBMIT_HOST)}.")
        default = MODE_BY_SUBMIT_HOST[host[1]]
    mode = request.args.get("mode", default)
    if not ID.fullmatch(mode):
        raise Refused(400, "The link needs a mode: debug, sandbox or live.")
    return mode
