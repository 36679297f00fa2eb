"""Mechanical Turk's batch results: one row for each assignment, with Input.* and Answer.* columns."""

from contextlib import suppress
from pathlib import Path

from analysis.load.importers.base import Imported
from analysis.load.importers.formats import headed
from analysis.load.importers.formats.collector import Collector
from analysis.load.importers.formats.trials import Broken, parse, trial_fields
from stimuli.support.tables import Rows

FORMAT = "MTurk batch results"


def read(rows: Rows, path: Path, name: str) -> Imported | None:
    at = headed.header_at(rows, _is_header)
    if at is None:
        return None
    collector = Collector(path, FORMAT)
    for place, fields in headed.records(collector, rows[at : at + 1], rows[at + 1 :]):
        participant = fields.pop("workerid", "").strip()
        collector.add(place, {"participant": participant}, _with_form_answers(fields))
    return headed.finish(collector, rows[at][1], rows[at][1])


def _is_header(names: set[str]) -> bool:
    answered = "assignmentstatus" in names or any(name.startswith("answer.") for name in names)
    return {"hitid", "workerid"} <= names and answered


def _with_form_answers(fields: dict[str, str]) -> dict[str, str]:
    """A crowd-form sends all its answers in one cell of JSON. If that is broken, it stays as text."""
    with suppress(Broken):
        form = parse(fields.get("answer.taskanswers", ""))
        if isinstance(form, list) and len(form) == 1 and isinstance(form[0], dict):
            answers = {f"answer.{name}": cell for name, cell in trial_fields(form[0]).items()}
            del fields["answer.taskanswers"]
            return {**fields, **answers}
    return fields
