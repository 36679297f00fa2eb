"""Keeping a fault in custom.py from stopping a participant, and telling the researcher of it."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import sqlalchemy as sa
from flask import Flask, Response, current_app, g, request
from sqlalchemy.orm import scoped_session
from werkzeug.exceptions import HTTPException

from experiment.messages import Refused
from experiment.psiturk import browsers
from experiment.psiturk.errors import ExperimentError, InvalidUsageError
from experiment.psiturk.record import fault_entry
from experiment.store.database import Database, StoreUnavailable
from experiment.store.people import label
from experiment.store.schema import assignments, entries
from experiment.web.security import log, log_exception

NOT_FAULTS = (HTTPException, ExperimentError, InvalidUsageError, Refused, StoreUnavailable)


def excused(
    function: Callable[..., Any], instead: Callable[..., Any] = lambda *_: None
) -> Callable[..., Any]:
    """The function, with `instead` to answer for it if it crashes."""

    def call(*arguments: Any) -> Any:
        try:
            return function(*arguments)
        except NOT_FAULTS:
            raise
        except Exception as error:
            if request.endpoint in current_app.extensions["custom_routes"]:
                raise  # It may be what guards that route.
            log_exception(error)
            g.custom_failed = True
            return instead(*arguments)

    return call


@contextmanager
def containing_faults(app: Flask, database: Database, session: scoped_session) -> Iterator[None]:
    """Covers the routes and hooks that are added to the app inside the block."""

    @app.after_request  # Added first, so that it runs last.
    def review(response: Response) -> Response:
        try:
            session.remove()  # A route that crashed may still hold a lock.
            return _reviewed(response, database)
        except Exception as error:  # Flask's error handlers have had their turn by now.
            return app.make_response(app.handle_user_exception(error))

    hooks: list[tuple[list[Any], Callable[..., Any]]] = [
        (app.before_request_funcs[None], lambda: None),
        (app.after_request_funcs[None], lambda response: response),
        (app.teardown_request_funcs[None], lambda _: None),
        (app.template_context_processors[None], dict),
    ]
    own_routes, own_hooks = set(app.view_functions), [len(functions) for functions, _ in hooks]
    yield
    app.extensions["custom_routes"] = app.view_functions.keys() - own_routes
    for (functions, instead), own in zip(hooks, own_hooks, strict=True):
        functions[own:] = [excused(function, instead) for function in functions[own:]]


def _reviewed(response: Response, database: Database) -> Response:
    status, crashed = response.status_code, False
    if status >= 400 and request.endpoint in current_app.extensions["custom_routes"]:
        # Routes often turn every error into a 404. If the store was the cause, the page must try again.
        database.require_writable()
        crashed = status >= 500 and status != 503
    if crashed or g.get("custom_failed"):
        _report(database)
    if crashed and (view := _replaced_view()):
        return current_app.make_response(view(**(request.view_args or {})))
    return response


def _replaced_view() -> Callable[..., Any] | None:
    """Our own route at this address, if there is one."""
    for rule in current_app.url_map.iter_rules():
        same = str(rule) == str(request.url_rule) and request.method in (rule.methods or ())
        if same and rule.endpoint not in current_app.extensions["custom_routes"]:
            return current_app.view_functions[rule.endpoint]
    return None


def _report(database: Database) -> None:
    """In the log, and as a flag on this browser's latest assignment."""
    own = (assignments.c.token_hash == browsers.owner()) & ~assignments.c.withdrawn
    with database.write() as connection:
        if number := connection.scalar(sa.select(sa.func.max(assignments.c.id)).where(own)):
            row = {**vars(fault_entry(str(request.url_rule))), "assignment": number}
            connection.execute(database.insert_new(entries), {**row, "received_at": time.time()})
    who = label(number) if number else "a visitor"
    log.error("%s: custom.py failed for %s. Mend it, and restart.", request.url_rule, who)
