"""From text to JSON documents, some of them broken, and from a trial to named cells of text."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from string import ascii_uppercase, digits
from typing import Any

from analysis.load.importers.base import Fields

START = re.compile(r'\A\s*(?:\{\s*["}]|\[\s*[\[{\]])|\A(?:.*\n){1,3}\[?\{"')
GAP = re.compile(r"[\s,\ufeff]*")
UNINDENTED = re.compile(r"\n(?=[\[{])")
MAX_FAULTS = 100  # In one document. Each costs a pass over its text.
DECODER = json.JSONDecoder(strict=False)
MAX_NESTING = 50
MAX_SHARED_FIELDS = 500
# jsPsych 6 stores a key's code, where later versions store its name.
KEY_NAMES = {
    **{str(ord(key)): key.lower() for key in f" {digits}{ascii_uppercase}"},
    **{"13": "enter", "37": "arrowleft", "38": "arrowup", "39": "arrowright", "40": "arrowdown"},
}
TOO_DEEP = f"JSON nested more than {MAX_NESTING} deep"


class BrokenRecord(ValueError):
    """One record cannot be read. The message is the reason under which it is counted."""


@dataclass
class Document:
    line: int
    value: Any
    broken: bool = False
    """If so, `value` lists the whole records that could be saved from it."""


def is_json(text: str) -> bool:
    return bool(START.match(text[: 2**20]))


def documents(text: str) -> Iterator[Document]:
    """A text may hold one, one a line, or several run together."""
    found, at, line = _before_fault(text, 1)
    yield from found
    # After a fault, a line that opens a bracket starts afresh, so that one fault spoils one document.
    for chunk in UNINDENTED.split(text[at:]):
        found, stop, stop_line = _before_fault(chunk, line)
        yield from found
        if chunk[stop:].strip("] \t\n"):
            yield Document(stop_line, _salvaged(chunk[stop:]), broken=True)
        line += chunk.count("\n") + 1


def _before_fault(text: str, line: int) -> tuple[list[Document], int, int]:
    """The documents before the first fault, with the position and line at which they end."""
    found: list[Document] = []
    at = counted = 0
    while True:
        if gap := GAP.match(text, at):
            at = gap.end()
        line += text.count("\n", counted, at)
        counted = at
        if not text.startswith(("[", "{"), at):
            return found, at, line
        try:
            value, at = DECODER.raw_decode(text, at)
        except (ValueError, RecursionError):
            return found, at, line
        found.append(Document(line, value))


def _salvaged(text: str) -> list[Any]:
    """Past a fault, an object may be a mere part of a record, so only jsPsych's trials are trusted."""
    records = []
    at = faults = 0
    while faults < MAX_FAULTS and (at := text.find("{", at)) >= 0:
        try:
            record, at = DECODER.raw_decode(text, at)
        except json.JSONDecodeError as error:
            at, faults = max(error.pos, at + 1), faults + 1
        except (ValueError, RecursionError):
            break
        else:
            if not faults or "trial_type" in record:
                records.append(record)
    return records


def parse(text: str, reason: str = "not valid JSON") -> Any:
    try:
        return json.loads(text, strict=False)
    except RecursionError as error:
        raise BrokenRecord(TOO_DEEP) from error
    except ValueError as error:
        raise BrokenRecord(reason) from error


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
    raise BrokenRecord(TOO_DEEP)


def trial_fields(trial: Any) -> Fields:
    if isinstance(trial, list):
        return {f"value_{number}": cell(value) for number, value in enumerate(trial, 1)}
    if not isinstance(trial, dict):
        return {"value": cell(trial)}
    _check_nesting(trial)
    fields: Fields = {}
    for name, value in _with_response(trial).items():
        _flatten(cell(name), value, fields)
    if "trial_type" in fields and not fields.get("response") and (pressed := _pressed(fields)):
        fields["response"] = pressed
    return fields


def _pressed(fields: Fields) -> str:
    """The key or button of a jsPsych 6 trial, as later versions put it in `response`."""
    for name, names in (("key_press", KEY_NAMES), ("button_pressed", {})):
        if (code := fields.get(name, "").removesuffix(".0")) not in ("", "null", "NA", "-1"):
            return names.get(code, code)
    return ""


def _flatten(name: str, value: Any, fields: Fields) -> None:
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
        except BrokenRecord:
            answers = trial[key]
    if not isinstance(answers, dict) and (key == "response" or "trial_type" not in trial):
        return trial
    rest = {name: value for name, value in trial.items() if name != key}
    if isinstance(answers, dict) and len(answers) == 1:
        [(name, answer)] = answers.items()
        return {"response_name": name, **rest, "response": cell(answer)}
    return {**rest, "response": cell(answers)}


def shared_fields(about: dict[str, Any]) -> Fields:
    """Fields that go on each of a person's rows. Too many would multiply the table, so they stay JSON."""
    fields = trial_fields(about)
    if len(fields) <= MAX_SHARED_FIELDS:
        return fields
    if len(about) <= MAX_SHARED_FIELDS:
        return {cell(name): cell(value) for name, value in about.items()}
    return {"about": cell(about)}
