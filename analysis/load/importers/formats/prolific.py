"""Prolific's demographic export: one row for each submission."""

from pathlib import Path

from analysis.load.importers.base import Imported
from analysis.load.importers.formats import headed
from analysis.load.importers.formats.collector import Collector
from stimuli.support.tables import Rows

FORMAT = "Prolific"


def read(rows: Rows, path: Path, name: str) -> Imported | None:
    at = headed.header_at(rows, _is_header)
    if at is None:
        return None
    collector = Collector(path, FORMAT)
    for place, fields in headed.records(collector, rows[at : at + 1], rows[at + 1 :]):
        collector.add(place, {"participant": fields.pop("participant_id", "").strip()}, fields)
    imported = headed.finish(collector, rows[at][1], rows[at][1])
    imported.one_row_a_person = True
    return imported


def _is_header(names: set[str]) -> bool:
    submission = "submission_id" in names or {"session_id", "time_taken"} <= names  # The older name.
    joined_to_answers = names & {"response", "answer"}
    return {"participant_id", "status"} <= names and submission and not joined_to_answers
