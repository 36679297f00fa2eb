"""The Flask application for one study: the routes that participants' browsers use."""

import json
import re
from typing import TypeVar

from flask import Flask, Response, render_template, request
from pydantic import ValidationError

from experiment import messages
from experiment.messages import MAX_BODY_BYTES, Refused
from experiment.sessions import Reply, Sessions
from experiment.store.database import Database
from experiment.web.security import guard, newcomer_limit, participant_limit
from experiment.wording import to_html
from stimuli.study import Study

MessageT = TypeVar("MessageT", bound=messages.Message)
TOKEN = re.compile(r"Bearer ([0-9a-f]{64})")


def add_participant_routes(app: Flask, sessions: Sessions) -> None:
    settings = sessions.settings
    setup = {
        "study": sessions.database.derived_secret("browser storage")[:12],
        "task": sessions.study.task.name,
        "pages": {name: to_html(text) for name, text in sessions.pages.items()},
        "consentVersion": sessions.consent_version,
        **settings.for_the_page(),
    }

    each_participant, each_address = participant_limit(), newcomer_limit()

    def token() -> str:
        bearer = _bearer()
        each_participant.check(bearer)
        return bearer

    @app.get("/")
    def page() -> str:
        return render_template(
            "study.html", title=sessions.study.title, wording=settings.wording, setup=setup
        )

    @app.post("/api/arrive")
    def arrive() -> Reply:
        return sessions.arrive(token(), _body(messages.Arrival))

    @app.post("/api/consent")
    def consent() -> Reply:
        bearer, decision = token(), _body(messages.Consent)
        if decision.rehearsal is None:  # A rehearsal adds nobody without the study's secret.
            each_address.check(request.remote_addr or "")
        return sessions.consent(bearer, decision, request.remote_addr)

    @app.post("/api/save")
    def save() -> Response:  # Made here, which is quicker than Flask's way with a dict.
        reply = sessions.save(token(), _body(messages.Save))
        return Response(json.dumps(reply).encode(), content_type="application/json")

    @app.post("/api/finish")
    def finish() -> Reply:
        return sessions.finish(token(), _body(messages.Arrival))

    @app.post("/api/withdraw")
    def withdraw() -> Reply:
        _body(messages.Message)
        return sessions.withdraw(token())


def _bearer() -> str:
    """The browser draws 256 random bits before its first request, so even that one is safe to repeat."""
    match = TOKEN.fullmatch(request.environ.get("HTTP_AUTHORIZATION", ""))
    if match is None:
        raise Refused(401, "Send 'Authorization: Bearer' and 64 hexadecimal digits.")
    return match[1]


def _body(kind: type[MessageT]) -> MessageT:
    try:
        return kind.model_validate_json(request.stream.read(request.content_length or 0))
    except ValidationError as error:
        first = error.errors()[0]
        raise Refused(400, f"{'.'.join(map(str, first['loc']))[:100] or 'body'}: {first['msg']}") from None


def create_app(study: Study, database: Database) -> Flask:
    app = Flask("experiment")  # Its static/ and templates/ also serve the ethics pack.
    guard(app, database, MAX_BODY_BYTES)
    add_participant_routes(app, Sessions(study, database))
    return app
