"""What every application that yoked serves has: limits, headers, a health route and a safe log."""

import logging
import mimetypes
import threading
import time
import traceback
from collections import OrderedDict
from typing import Any

from flask import Flask, request
from werkzeug.exceptions import HTTPException

from experiment.messages import Refused
from experiment.store.database import Database, StoreUnavailable, cause_of

CONTENT_POLICY = (
    "default-src 'self'; img-src 'self' data:; object-src 'none'; base-uri 'none'; form-action 'self'; "
    "frame-ancestors 'none'"
)
STRICT_HEADERS = {"Referrer-Policy": "same-origin", "X-Content-Type-Options": "nosniff"}

log = logging.getLogger("yoked")
"""Takes participants' labels, routes and kinds of error; never an answer, id, address or query."""

# The Windows registry often says text/plain, which browsers refuse to run.
mimetypes.add_type("text/javascript", ".js")

MAX_TRACKED_KEYS = 100_000


def guard(
    app: Flask,
    database: Database,
    max_body_bytes: int,
    content_policy: str = CONTENT_POLICY,
    other_headers: dict[str, str] = STRICT_HEADERS,
) -> None:
    app.config["MAX_CONTENT_LENGTH"] = max_body_bytes
    headers = {"Content-Security-Policy": content_policy, **other_headers, "Cache-Control": "no-store"}

    @app.get("/health")
    def health() -> dict[str, str]:
        database.require_writable()
        return {"status": "ok"}

    application = app.wsgi_app

    # Around Flask, since Werkzeug's checks on each header would slow every save.
    def with_headers(environ: dict[str, Any], start_response: Any) -> Any:
        def start(status: str, own: list[tuple[str, str]], *error: Any) -> Any:
            present = {name.lower() for name, _ in own}
            added = [pair for pair in headers.items() if pair[0].lower() not in present]
            return start_response(status, own + added, *error)

        return application(environ, start)

    app.wsgi_app = with_headers  # type: ignore[method-assign]

    app.register_error_handler(Exception, _failure)


def _failure(error: Exception) -> Any:
    if isinstance(error, HTTPException):
        return error
    if isinstance(error, Refused):
        return {"error": str(error)}, error.status, {"Retry-After": "1"} if error.status == 429 else {}
    if isinstance(error, StoreUnavailable):
        log.error("%s: the database failed: %s", request.url_rule, cause_of(error))
        return {"error": "The database is not available."}, 503
    log_exception(error)
    return {"error": "The server failed."}, 500


def log_exception(error: Exception) -> None:
    """Without its message, which may quote what a participant sent."""
    frames = "".join(traceback.format_tb(error.__traceback__))
    log.error("%s: %s\n%s", request.url_rule, type(error).__name__, frames)


class RateLimit:
    """A token bucket for each key, in this process's memory.

    A check takes constant time, and a flood of new keys cannot grow it past MAX_TRACKED_KEYS.
    """

    def __init__(self, burst: int, per_second: float) -> None:
        self.burst, self.per_second = burst, per_second
        self._buckets: OrderedDict[str, tuple[float, float]] = OrderedDict()
        self._lock = threading.Lock()

    def check(self, key: str) -> None:
        now = time.monotonic()
        with self._lock:
            left, then = self._buckets.pop(key, (self.burst, now))
            left = min(self.burst, left + (now - then) * self.per_second)
            self._buckets[key] = (left - 1 if left >= 1 else left, now)
            if len(self._buckets) > MAX_TRACKED_KEYS:
                self._buckets.popitem(last=False)
        if left < 1:
            raise Refused(429, "Too many requests. Please wait a moment.")


def participant_limit() -> RateLimit:
    """For all the requests of one participant."""
    return RateLimit(burst=600, per_second=20)


def newcomer_limit() -> RateLimit:
    """For the requests from one address that can add a participant. Saves never count against it."""
    return RateLimit(burst=2000, per_second=10)
