"""The routes that participants' browsers use."""

import re
from typing import TypeVar

from flask import Blueprint, render_template, request
from pydantic import ValidationError

from experiment import messages
from experiment.pages import to_html
from experiment.sessions import Refused, Reply, Sessions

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

    @routes.get("/")
    def page() -> str:
        return render_template(
            "study.html", title=sessions.study.title, wording=settings.wording, setup=setup
        )

    @routes.post("/api/arrive")
    def arrive() -> Reply:
        return sessions.arrive(_token(), _body(messages.Arrival))

    @routes.post("/api/consent")
    def consent() -> Reply:
        return sessions.consent(_token(), _body(messages.Consent), request.remote_addr)

    @routes.post("/api/save")
    def save() -> Reply:
        return sessions.save(_token(), _body(messages.Save))

    @routes.post("/api/finish")
    def finish() -> Reply:
        return sessions.finish(_token(), _body(messages.Arrival))

    @routes.post("/api/withdraw")
    def withdraw() -> Reply:
        _body(messages.Message)
        return sessions.withdraw(_token())

    return routes


def _token() -> str:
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
