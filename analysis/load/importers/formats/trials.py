"""From a trial, stored as any JSON value, to named cells of text."""

import json
from typing import Any

MAX_NESTING = 50
MAX_SHARED_FIELDS = 500
TOO_DEEP = f"JSON nested more than {MAX_NESTING} deep"


class Broken(ValueError):
    """One record cannot be read. The message is the reason under which it is counted."""


def parse(text: str, reason: str = "not valid JSON") -> Any:
    try:
        return json.loads(text, strict=False)
    except RecursionError as error:
        raise Broken(TOO_DEEP) from error
    except ValueError as error:
        raise Broken(reason) from error


def cell(value: Any) -> str:
    if value is None:
        return ""
    if type(value) is int:
        return str(value)
    if isinstance(value, dict | list):
        _check_nesting(value)
    text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
    # JSON can hold half of a surrogate pair, which no file can.
    return text if text.isascii() else text.encode("utf-8", "replace").decode()


def _check_nesting(value: Any) -> None:
    level = [value]
    for _ in range(MAX_NESTING):
        level = [
            inner
            for outer in level
            for inner in (outer.values() if isinstance(outer, dict) else outer)
            if isinstance(inner, dict | list)
        ]
        if not level:
            return
    raise Broken(TOO_DEEP)


def trial_fields(trial: Any) -> dict[str, str]:
    if isinstance(trial, list):
        return {f"value_{number}": cell(value) for number, value in enumerate(trial, 1)}
    if not isinstance(trial, dict):
        return {"value": cell(trial)}
    _check_nesting(trial)
    fields: dict[str, str] = {}
    for name, value in _with_response(trial).items():
        _flatten(cell(name), value, fields)
    return fields


def _flatten(name: str, value: Any, fields: dict[str, str]) -> None:
    # A long name would be repeated for every field under it, so its object stays whole.
    if isinstance(value, dict) and value and name not in ("stimulus", "questions") and len(name) < 200:
        for key, inner in value.items():
            _flatten(f"{name} {cell(key)}", inner, fields)
        return
    while name in fields:
        name += " "
    fields[name] = cell(value)


def _with_response(trial: dict[str, Any]) -> dict[str, Any]:
    """A survey's answers as one `response`. jsPsych 6 calls them `responses`, and stores them as text."""
    unanswered = trial.get("response") in (None, "")
    key = "responses" if unanswered and "responses" in trial else "response"
    answers = trial.get(key)
    if "trial_type" in trial and isinstance(answers, str) and answers[:1] in ("{", "["):
        try:
            answers = parse(answers)
        except Broken:
            answers = trial[key]
    if not isinstance(answers, dict) and (key == "response" or "trial_type" not in trial):
        return trial
    rest = {name: value for name, value in trial.items() if name != key}
    if isinstance(answers, dict) and len(answers) == 1:
        [(name, answer)] = answers.items()
        return {"response_name": name, **rest, "response": cell(answer)}
    return {**rest, "response": cell(answers)}


def shared_fields(about: dict[str, Any]) -> dict[str, str]:
    """Fields that go on each of a person's rows. Too many would multiply the table, so they stay JSON."""
    fields = trial_fields(about)
    if len(fields) <= MAX_SHARED_FIELDS:
        return fields
    if len(about) <= MAX_SHARED_FIELDS:
        return {cell(name): cell(value) for name, value in about.items()}
    return {"about": cell(about)}
