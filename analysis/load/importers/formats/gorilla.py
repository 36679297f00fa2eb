"""Gorilla's tasks and questionnaires, from either builder: a row for each event, or for each person."""

import re
from pathlib import Path

from analysis.load.importers.base import Fields, Format, Imported
from analysis.load.importers.formats.builder import TableBuilder, header_at
from stimuli.support.cells import TRUE
from stimuli.support.tables import Rows

TIMED_OUT = "timed out"
"""The `response_name` of a screen that ended without an answer. An event that is neither has none."""
MARK = re.compile(r"(BEGIN|END) (TASK|QUESTIONNAIRE)")
FROM_SPREADSHEET = "spreadsheet:_"
# How the newer questionnaires end the header of a question's column.
OBJECT = re.compile(r" object-\d+ (Response|Value)$", re.I)


def read_export(rows: Rows, path: Path) -> Imported | None:
    if (at := header_at(rows, _is_header)) is None:
        return None
    builder, header = TableBuilder(path, Format.GORILLA), rows[at][1]
    long = any(cell.strip().casefold() == "response" for cell in header)
    for place, fields in builder.records(rows[at : at + 1], rows[at + 1 :]):
        if _is_mark(fields):
            builder.skip("Gorilla's mark of a beginning or an end", place)
            continue
        given = {"participant": fields.get("participant_private_id", "").strip()}
        if long:
            given["response_name"] = _response_name(fields)
        builder.add(place, given, fields)
    imported = builder.finish_survey(header, [OBJECT.sub("", cell) for cell in header], not long)
    bare = {name: name.removeprefix(FROM_SPREADSHEET) for name in imported.table.columns}
    bare = {name: short for name, short in bare.items() if short not in imported.table}
    imported.table = imported.table.rename(columns=bare)
    imported.questions = {bare.get(name, name): text for name, text in imported.questions.items()}
    return imported


def _is_header(names: set[str]) -> bool:
    own = names & {"event_index", "participant_public_id"}
    return "participant_private_id" in names and bool(own) and "participant" not in names


def _is_mark(fields: Fields) -> bool:
    if fields.get("response_type") == "info":
        return fields.get("response") in ("BEGIN", "END")
    if not fields.get("participant_private_id", "").strip():
        return "END OF FILE" in map(str.strip, fields.values())
    return any(MARK.fullmatch(fields.get(name, "")) for name in ("trial_number", "question_key"))


def _response_name(fields: Fields) -> str:
    """What took the answer. Sounds that start, fixations and a choice's number are events, not answers."""

    def first(*names: str) -> str:
        return next((text for name in names if (text := fields.get(name, "").strip())), "")

    if key := first("question_key"):
        return "" if key.endswith("-quantised") else key
    kind = first("zone_type", "response_type").casefold()
    if kind.startswith("response") and not kind.endswith("changed"):
        if first("key").endswith("quantised"):
            return ""
        component = first("zone_type", "component_name")
        # Each button of one choice is a zone or an object of its own.
        part = component if re.search("button|click", component, re.I) else first("zone_name", "object_name")
        return f"{first('screen_name', 'screen')} {part or component or first('object_id') or kind}".strip()
    timed_out = kind == "timedout" or first("timed_out").casefold() in ("1", "1.0", *TRUE)
    if timed_out and not first("response"):
        return TIMED_OUT
    return "response" if first("response") and not kind else ""
