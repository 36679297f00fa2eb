"""What every application that yoked serves has: a size limit, headers, a health route and a safe log."""

import logging
import mimetypes
import traceback
from typing import Any

import sqlalchemy as sa
from flask import Flask, Response, request
from werkzeug.exceptions import HTTPException

from experiment.refusals import Refused
from experiment.store import schema
from experiment.store.database import Database

CONTENT_POLICY = (
    "default-src 'self'; img-src 'self' data:; object-src 'none'; base-uri 'none'; form-action 'self'; "
    "frame-ancestors 'none'"
)

log = logging.getLogger("yoked")
"""Takes participants' labels, routes and kinds of error; never an answer, id, address or query."""

# The Windows registry often says text/plain, which browsers refuse to run.
mimetypes.add_type("text/javascript", ".js")


def guard(app: Flask, database: Database, max_body_bytes: int, content_policy: str = CONTENT_POLICY) -> None:
    app.config["MAX_CONTENT_LENGTH"] = max_body_bytes
    headers = {
        "Content-Security-Policy": content_policy,
        "Referrer-Policy": "same-origin",
        "X-Content-Type-Options": "nosniff",
        "Cache-Control": "no-store",
    }

    @app.get("/health")
    def health() -> dict[str, str]:
        with database.read() as connection:
            connection.execute(sa.select(schema.study.c.id))
        return {"status": "ok"}

    @app.after_request
    def add_headers(response: Response) -> Response:
        for name, value in headers.items():
            response.headers.setdefault(name, value)
        return response

    app.register_error_handler(Exception, _failure)


def _failure(error: Exception) -> Any:
    if isinstance(error, HTTPException):
        return error
    if isinstance(error, Refused):
        return {"error": str(error)}, error.status, {"Retry-After": "1"} if error.status == 429 else {}
    if isinstance(error, sa.exc.OperationalError | sa.exc.TimeoutError):
        # Only the first line: later ones can quote a row.
        cause = str(getattr(error, "orig", error)).split("\n")[0]
        log.error("%s: the database failed: %s", request.url_rule, cause)
        return {"error": "The database is not available."}, 503
    # An exception's own message may quote what a participant sent.
    frames = "".join(traceback.format_tb(error.__traceback__))
    log.error("%s: %s\n%s", request.url_rule, type(error).__name__, frames)
    return {"error": "The server failed."}, 500
