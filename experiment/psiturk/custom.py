"""Running a task's custom.py against our stand-ins for the psiturk package."""

import ast
import sys
import traceback
from collections.abc import Callable, Iterator
from functools import wraps
from pathlib import Path
from types import ModuleType
from typing import Any

from flask import Blueprint, Flask, Response, make_response, request

from experiment.credentials import matches
from experiment.psiturk.assignments import ConditionChooser
from experiment.psiturk.config import MAX_FILE_BYTES, TaskConfig
from experiment.psiturk.errors import ExperimentError, InvalidUsageError
from experiment.psiturk.faults import containing_faults, excused
from experiment.psiturk.participant import ATTRIBUTES, participant_model, see_everyone
from experiment.psiturk.python2 import python2_advice
from experiment.store.database import Database
from experiment.web.security import RateLimit
from stimuli.support.errors import UserError
from stimuli.support.files import read_text

CUSTOM_FILE = "custom.py"

View = Callable[..., Any]
Api = dict[str, dict[str, Any]]


class PsiTurkAuthorization:
    """HTTP Basic authentication with config.txt's login. A route behind it sees every record."""

    def __init__(self, config: TaskConfig) -> None:
        settings = config.settings()
        if not (settings.login_username and settings.login_pw):
            raise UserError(
                f"{config.path}: PsiTurkAuthorization needs login_username and login_pw. Set both."
            )
        self._login = f"{settings.login_username}:{settings.login_pw}"
        self._attempts = RateLimit(burst=30, per_second=0.5)

    def requires_auth(self, view: View) -> View:
        @wraps(view)
        def protected(*arguments: Any, **options: Any) -> Any:
            self._attempts.check(request.remote_addr or "")
            given = request.authorization
            if given is None or not matches(f"{given.username}:{given.password}", self._login):
                return Response("Please log in.", 401, {"WWW-Authenticate": 'Basic realm="Study"'})
            see_everyone()
            return view(*arguments, **options)

        return protected


def nocache(view: View) -> View:
    @wraps(view)
    def uncached(*arguments: Any, **options: Any) -> Response:
        response = make_response(view(*arguments, **options))
        response.headers["Cache-Control"] = "no-store"
        return response

    return uncached


def install_custom_code(app: Flask, config: TaskConfig, database: Database) -> ConditionChooser | None:
    """Adds custom.py's routes to the app, and returns its `custom_get_condition` if it has one."""
    path = config.folder / CUSTOM_FILE
    if not path.exists():
        return None
    participant, session = participant_model(database)
    api: Api = {
        "psiturk": {},
        "psiturk.psiturk_config": {"PsiturkConfig": lambda: config},
        "psiturk.experiment_errors": {
            "ExperimentError": ExperimentError,
            "InvalidUsageError": InvalidUsageError,
            "InvalidUsage": InvalidUsageError,
        },
        "psiturk.user_utils": {"PsiTurkAuthorization": PsiTurkAuthorization, "nocache": nocache},
        # The tables are there before custom.py runs, so init_db has nothing left to do.
        "psiturk.db": {"db_session": session, "init_db": lambda: None},
        "psiturk.models": {"Participant": participant},
    }
    app.teardown_request(lambda _: session.remove())

    @app.errorhandler(InvalidUsageError)
    def invalid_usage(error: InvalidUsageError) -> tuple[dict[str, Any], int]:
        return error.to_dict(), error.status_code

    try:
        custom = _run(path, api)
        with containing_faults(app, database, session):
            if isinstance(blueprint := custom.get("custom_code"), Blueprint):
                app.register_blueprint(blueprint)
            if "init_app" in custom:
                custom["init_app"](app)
    except UserError:
        raise
    except Exception as error:
        lines = [
            frame.lineno for frame in traceback.extract_tb(error.__traceback__) if frame.filename == str(path)
        ]
        place = f", line {lines[-1]}" if lines else ""
        cause = f"{type(error).__name__}: {str(error).rstrip('.')}.{python2_advice(error)}"
        raise UserError(f"{path}{place}: {cause}") from error
    finally:
        session.remove()
    if "custom_get_condition" not in custom:
        return None

    def choose(mode: str) -> tuple[int, int]:
        see_everyone()
        condition, counterbalance = custom["custom_get_condition"](mode)
        return int(condition), int(counterbalance)

    return excused(choose)


def _run(path: Path, api: Api) -> dict[str, Any]:
    tree = ast.parse(read_text(path, MAX_FILE_BYTES), str(path))
    if lacking := [f"{name} (line {line})" for line, name in sorted(_lacking(tree, api))]:
        offered = ", ".join(name for names in api.values() for name in names)
        raise UserError(
            f"{path}: yoked lacks this part of psiTurk's Python API: {', '.join(lacking)}. "
            f"Take it out. What yoked has: {offered}."
        )
    # They stay in place, since a route may import them later.
    for name, members in api.items():
        sys.modules[name] = ModuleType(name)
        vars(sys.modules[name]).update(members)
        if "." in name:
            setattr(sys.modules["psiturk"], name.removeprefix("psiturk."), sys.modules[name])
    if str(path.parent) not in sys.path:
        sys.path.append(str(path.parent))
    module = sys.modules["custom"] = ModuleType("custom")
    module.__file__ = str(path)
    exec(compile(tree, str(path), "exec"), vars(module))
    return vars(module)


def _lacking(tree: ast.AST, api: Api) -> Iterator[tuple[int, str]]:
    """Found by reading, so that what only a route would use fails at launch and not on a participant."""
    known = {*api, *(f"{module}.{name}" for module, names in api.items() for name in (*names, "*"))}
    for node in ast.walk(tree):
        if isinstance(node, ast.Import | ast.ImportFrom):
            package = f"{node.module}." if isinstance(node, ast.ImportFrom) else ""
            for name in (package + alias.name for alias in node.names):
                if name.split(".")[0] == "psiturk" and name not in known:
                    yield node.lineno, name
        elif isinstance(node, ast.Attribute):
            if ast.unparse(node.value) == "Participant" and node.attr not in ATTRIBUTES:
                yield node.lineno, f"Participant.{node.attr}"
            elif node.attr == "datastring" and isinstance(node.ctx, ast.Store):
                yield node.lineno, "writing to datastring"
