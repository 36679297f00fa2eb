"""The CSV of magpie's server: a row for each trial, with the submission that it came in."""

from pathlib import Path

from analysis.load.importers.base import Format, Imported
from analysis.load.importers.formats.builder import TableBuilder, header_at
from analysis.load.importers.formats.jspsych import ids_in
from stimuli.support.prose import plural
from stimuli.support.tables import Rows

OWN_COLUMNS = {"experiment_id", "experiment_start_time", "experiment_duration", "trial_name", "timespent"}
RECRUITERS_IDS = ("prolificpid", "prolificid", "workerid")
NOT_RECORDED = "NA"  # What magpie puts in the columns that only other trials have.


def read_results(rows: Rows, path: Path) -> Imported | None:
    if (at := header_at(rows, _is_header)) is None:
        return None
    builder, emptied = TableBuilder(path, Format.MAGPIE), 0
    for place, cells in builder.records(rows[at : at + 1], rows[at + 1 :]):
        fields = {name: "" if text == NOT_RECORDED else text for name, text in cells.items()}
        emptied += sum(text == NOT_RECORDED for text in cells.values())
        ids, submission = ids_in(fields), fields.get("submission_id", "").strip()
        person = next((ids[name] for name in RECRUITERS_IDS if name in ids), submission)
        builder.add(place, {"participant": person}, {**fields, "submission_id": submission})
    imported = builder.finish()
    imported.table["submission_id"] = imported.table.get("submission_id", "")
    imported.details.append(plural(imported.table["submission_id"].nunique(), "submission"))
    if emptied:
        imported.remarks.append(f"{plural(emptied, 'cell')} with magpie's {NOT_RECORDED} read as empty.")
    return imported


def _is_header(names: set[str]) -> bool:
    return "submission_id" in names and bool(names & OWN_COLUMNS) and "participant" not in names
