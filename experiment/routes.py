"""The routes that participants' browsers use."""

import re
from typing import TypeVar

from flask import Blueprint, render_template, request
from pydantic import ValidationError

from experiment import messages
from experiment.pages import to_html
from experiment.refusals import Refused, newcomer_limit, participant_limit
from experiment.sessions import Reply, Sessions

MessageT = TypeVar("MessageT", bound=messages.Message)
TOKEN = re.compile(r"Bearer ([0-9a-f]{64})")


def participant_routes(sessions: Sessions) -> Blueprint:
    routes = Blueprint("participant", __name__)
    settings = sessions.settings
    setup = {
        "study": sessions.database.derived_secret("browser storage")[:12],
        "task": sessions.study.task.name,
        "pages": {name: to_html(text) for name, text in sessions.pages.items()},
        "consentVersion": sessions.consent_version,
        "wording": settings.wording.model_dump(),
        "questions": [question.model_dump() for question in settings.questions],
        "recruiter": settings.recruiter.service.title,
        "parameters": list(settings.recruiter.service.parameters),
        "contact": settings.experiment.contact,
        "limits": {"response": messages.MAX_RESPONSE_CHARACTERS, "answer": messages.MAX_ANSWER_CHARACTERS},
    }

    each_participant, each_address = participant_limit(), newcomer_limit()

    def token() -> str:
        bearer = _bearer()
        each_participant.check(bearer)
        return bearer

    @routes.get("/")
    def page() -> str:
        return render_template(
            "study.html", title=sessions.study.title, wording=settings.wording, setup=setup
        )

    @routes.post("/api/arrive")
    def arrive() -> Reply:
        return sessions.arrive(token(), _body(messages.Arrival))

    @routes.post("/api/consent")
    def consent() -> Reply:
        bearer, decision = token(), _body(messages.Consent)
        if decision.rehearsal is None:  # A rehearsal adds nobody without the study's secret.
            each_address.check(request.remote_addr or "")
        return sessions.consent(bearer, decision, request.remote_addr)

    @routes.post("/api/save")
    def save() -> Reply:
        return sessions.save(token(), _body(messages.Save))

    @routes.post("/api/finish")
    def finish() -> Reply:
        return sessions.finish(token(), _body(messages.Arrival))

    @routes.post("/api/withdraw")
    def withdraw() -> Reply:
        _body(messages.Message)
        return sessions.withdraw(token())

    return routes


def _bearer() -> str:
    """The browser draws 256 random bits before its first request, so even that one is safe to repeat."""
    match = TOKEN.fullmatch(request.environ.get("HTTP_AUTHORIZATION", ""))
    if match is None:
        raise Refused(401, "Send 'Authorization: Bearer' and 64 hexadecimal digits.")
    return match[1]


def _body(kind: type[MessageT]) -> MessageT:
    try:
        return kind.model_validate_json(request.get_data(cache=False))
    except ValidationError as error:
        first = error.errors()[0]
        raise Refused(400, f"{'.'.join(map(str, first['loc']))[:100] or 'body'}: {first['msg']}") from None
