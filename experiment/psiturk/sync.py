"""The routes that a task's scripts call."""

import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

from flask import Blueprint, Response, request

from experiment.messages import Refused
from experiment.psiturk import browsers
from experiment.psiturk.assignments import Assignments, Claim, Stage
from experiment.psiturk.errors import ExperimentError
from experiment.psiturk.record import WholeRecord, parse_body, sent_entries
from experiment.web.security import participant_limit

ID = re.compile(r"[A-Za-z0-9_.@-]{1,128}")
SMALL_BODY_BYTES = 2**16
SCRIPT_PARTS = ("outbox.js", "instructions.js", "psiturk.js")
# psiTurk's own client merges this reply into the record, so it must hold nothing else.
SAVED = {"status": "user data saved"}

Reply = dict[str, Any]


def claim(unique_id: str | None) -> Claim:
    if not unique_id:
        raise ExperimentError("improper_inputs")
    worker, _, assignment = unique_id.partition(":")
    if not (ID.fullmatch(worker) and ID.fullmatch(assignment)):
        worker = assignment = ""  # Nobody's.
    return Claim(worker, assignment, browsers.owner())


def sync_routes(people: Assignments) -> Blueprint:
    routes, each_browser = Blueprint("psiturk_sync", __name__), participant_limit()
    parts = ((Path(__file__).parent / "static" / name).read_text("utf-8") for name in SCRIPT_PARTS)
    # Tasks load one classic script, whose helpers must not meet their global names.
    script = '(function () {\n"use strict";\n' + "\n".join(parts) + "})();\n"

    def message(claimed: Claim) -> dict[str, Any]:
        if (request.content_length or 0) > SMALL_BODY_BYTES:
            people.check(claimed)  # A stranger cannot make the server parse megabytes.
        return parse_body(request.get_data(cache=False))

    @routes.before_request
    def limit_rate() -> None:
        each_browser.check(browsers.owner())

    @routes.get("/static/js/psiturk.js")
    def library() -> Response:
        return Response(script, mimetype="text/javascript")

    @routes.get("/sync/<unique_id>")
    def read(unique_id: str) -> Reply:
        return people.record(claim(unique_id))

    @routes.put("/sync/<unique_id>")
    def save_whole(unique_id: str) -> Reply:
        claimed = claim(unique_id)
        people.save(claimed, WholeRecord(message(claimed)))
        return SAVED

    @routes.post("/sync/<unique_id>/entries")
    def save_new(unique_id: str) -> Reply:
        claimed = claim(unique_id)
        people.save(claimed, sent_entries(message(claimed)))
        return SAVED

    @routes.post("/inexp")
    def start() -> Reply:
        claimed = claim(request.form.get("uniqueId"))
        return _outcome(lambda: people.advance(claimed, Stage.STARTED), "error, uniqueId not found")

    @routes.post("/quitter")
    def quit_early() -> Reply:
        claimed = claim(request.form["uniqueId"])
        if claimed.worker_id.startswith("debug"):
            return {"status": "not marked as quitter while debugging"}
        try:
            people.advance(claimed, Stage.QUIT)
        except Refused:
            raise ExperimentError("tried_to_quit") from None
        return {"status": "marked as quitter"}

    @routes.get("/worker_submitted")
    def submitted() -> Reply:
        if not (unique_id := request.args.get("uniqueId")):
            return {"status": "bad request"}
        return _outcome(lambda: people.submit(claim(unique_id)), "database error")

    @routes.get("/worker_complete")
    def completed() -> Reply:
        if not (unique_id := request.args.get("uniqueId")):
            return {"status": "bad request"}
        return _outcome(lambda: people.advance(claim(unique_id), Stage.COMPLETED), "database error")

    @routes.get("/check_worker_status")
    def worker_status() -> Reply:
        if not ID.fullmatch(worker := request.args.get("workerId", "")):
            return {"status": "bad request"}
        assignment, rows = request.args["assignmentId"], people.of_worker(worker)
        if people.settings.allow_repeats:
            rows = [row for row in rows if row.assignment_id == assignment]
        return {"status": max((row.status for row in rows), default=0)}

    @routes.get("/compute_bonus")
    def no_bonus() -> Reply:
        """A route in custom.py comes first. Without one, the stock task would never let anybody finish."""
        people.check(claim(request.args.get("uniqueId")))
        return {"bonusComputed": "none"}

    return routes


def _outcome(change: Callable[[], None], failure: str) -> Reply:
    try:
        change()
    except Refused:
        return {"status": failure}
    return {"status": "success"}
