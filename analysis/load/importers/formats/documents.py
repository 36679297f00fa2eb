"""Finding the JSON documents in a text: one, one a line, or several run together, some of them broken."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

START = re.compile(r'\A\s*(?:\{\s*["}]|\[\s*[\[{\]])|\A(?:.*\n){1,3}\[?\{"')
GAP = re.compile(r"[\s,\ufeff]*")
UNINDENTED = re.compile(r"\n(?=[\[{])")
MAX_FAULTS = 100  # In one document. Each costs a pass over its text.
DECODER = json.JSONDecoder(strict=False)


@dataclass
class Document:
    line: int
    value: Any
    broken: bool = False
    """If so, `value` lists the whole records that could be saved from it."""


def is_json(text: str) -> bool:
    return bool(START.match(text[: 2**20]))


def documents(text: str) -> Iterator[Document]:
    found, at, line = _whole(text, 1)
    yield from found
    # After a fault, a line that opens a bracket starts afresh, so that one fault spoils one document.
    for chunk in UNINDENTED.split(text[at:]):
        found, stop, stop_line = _whole(chunk, line)
        yield from found
        if chunk[stop:].strip("] \t\n"):
            yield Document(stop_line, _saved(chunk[stop:]), broken=True)
        line += chunk.count("\n") + 1


def _whole(text: str, line: int) -> tuple[list[Document], int, int]:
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


def _saved(text: str) -> list[Any]:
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
