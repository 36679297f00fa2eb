"""Exports with a row for each submission: Qualtrics, Google Forms, Mechanical Turk and Prolific."""

import re
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path

from analysis.load.importers.base import Fields, Format, Imported
from analysis.load.importers.columns import ALIASES
from analysis.load.importers.formats.builder import TableBuilder, header_at
from analysis.load.importers.formats.json_data import BrokenRecord, parse, trial_fields
from stimuli.support.prose import plural
from stimuli.support.tables import HEADER_SEARCH_ROWS, Rows, column_name, header_names

QUALTRICS_COLUMNS = {"startdate", "enddate", "recordeddate", "finished", "distributionchannel"}
IMPORT_ID = re.compile(r"""\s*\{\s*["']ImportId["']""")
# Preview, generated test response, preview marked as spam and offline preview, as codes and as labels.
PREVIEW_STATUS = re.compile(r"1|2|9|17|.*preview.*|survey test")
FINISHED = {"1": "true", "true": "true", "0": "false", "false": "false"}
PROLIFIC_COLUMNS = {
    *("submission_id", "session_id", "started_at", "started_datetime", "completed_at", "reviewed_at"),
    *("archived_at", "time_taken", "completion_code", "entered_code", "total_approvals"),
}
PROLIFIC_ID = re.compile(r"[0-9a-f]{24}", re.I)
# How Google Forms heads its first column.
TIMESTAMP = {
    *("timestamp", "zeitstempel", "horodateur", "horodatage", "marca_temporal", "marca_de_tiempo"),
    *("carimbo_de_data/hora", "informazioni_cronologiche", "tijdstempel", "tidstämpel", "sygnatura_czasowa"),
    *("отметка_времени", "タイムスタンプ", "时间戳记", "타임스탬프"),
}


def read_qualtrics(rows: Rows, path: Path) -> Imported | None:
    """A row of column names, a row of question texts and, in newer exports, a row of import ids."""
    if (at := header_at(rows, _is_qualtrics_header)) is None:
        return None
    legacy = at > 0 and "v1" in header_names(rows[at - 1][1])
    if legacy:
        at -= 1
    line, header = rows[at][0], [_respelt(cell) for cell in rows[at][1]]
    end = _end_of_headers(rows, at, header, legacy)
    labelled = end > at + 1 and not _is_import_ids(rows[at + 1][1])
    texts = (rows[at + 1][1] + [""] * len(header))[: len(header)] if labelled else header
    if legacy:
        header = [_legacy_name(cell, text) for cell, text in zip(header, texts, strict=True)]

    builder = TableBuilder(path, Format.QUALTRICS)
    for place, fields in builder.records([(line, header), *rows[at:end]], rows[end:]):
        if _is_preview(fields):
            builder.skip("a preview or a test response", place)
            continue
        if "finished" in fields:
            fields["finished"] = FINISHED.get(fields["finished"].strip().casefold(), fields["finished"])
        builder.add(place, {"participant": fields.pop("responseid", "").strip()}, fields)
    imported = builder.finish_survey(header, texts, one_row_a_person=True)
    ids = imported.table["participant"]
    if end == at + 1 and not (ids.is_unique and ids.str.startswith("R_").all()):
        return None  # Some other table, or one that its owner reshaped to a row for each answer.
    imported.details.append(plural(end - at, "header row"))
    return imported


def _respelt(cell: str) -> str:
    """Where the first header row was deleted, the labels head the columns: `Response ID`."""
    joined = column_name(cell).replace("_", "")
    return joined if joined in (*QUALTRICS_COLUMNS, "responseid") else cell


def _is_qualtrics_header(names: set[str]) -> bool:
    names = set(map(_respelt, names))
    return "responseid" in names and bool(names & QUALTRICS_COLUMNS)


def _end_of_headers(rows: Rows, at: int, header: list[str], legacy: bool) -> int:
    """People delete either of the extra header rows, so each is known by what it holds."""
    end = at + 1
    if legacy or (end < len(rows) and _is_labels(header, rows[end][1])):
        end += 1
    return end + 1 if end < len(rows) and _is_import_ids(rows[end][1]) else end


def _is_labels(header: list[str], cells: list[str]) -> bool:
    own = {column_name(name): cell.strip() for name, cell in zip(header, cells, strict=False)}
    values = "".join(own.get(name, "") for name in (*QUALTRICS_COLUMNS, "responseid"))
    is_data = re.search(r"\d", values) or own.get("responseid", "").startswith("R_")
    return bool(own.get("responseid")) and not is_data and not _is_import_ids(cells)


def _is_import_ids(cells: list[str]) -> bool:
    return any(IMPORT_ID.match(cell) for cell in cells)


def _legacy_name(cell: str, text: str) -> str:
    """The older export calls its own columns V1 to V10, and names them in the second row."""
    if not re.fullmatch(r"v([1-9]|10)", column_name(cell)):
        return cell
    return "RecipientName" if column_name(text) == "name" else text


def _is_preview(fields: Fields) -> bool:
    status, channel = (fields.get(name, "").strip().casefold() for name in ("status", "distributionchannel"))
    return channel in ("preview", "test") or (len(status) < 50 and bool(PREVIEW_STATUS.fullmatch(status)))


def read_google_form(rows: Rows, path: Path, name: str, expected: Collection[str]) -> Imported | None:
    at = header_at(rows, lambda names: len(names) > 1 and bool(names & TIMESTAMP))
    if at is None or not _is_form(rows[at][1], expected):
        return None
    header = rows[at][1]
    timestamp = next(column for column in map(column_name, header) if column in TIMESTAMP)
    builder = TableBuilder(path, Format.GOOGLE_FORMS)
    for place, fields in builder.records(rows[at : at + 1], rows[at + 1 :]):
        if re.fullmatch(r"\D+", fields.get(timestamp, "").strip()):
            builder.skip("words in place of a time, as in a row of totals", place)
            continue
        if not (participant := fields.pop("participant", "").strip()):
            builder.imported.invented_ids.add(participant := f"{name}-{len(builder) + 1}")
        builder.add(place, {"participant": participant}, fields)
    return builder.finish_survey(header, header, one_row_a_person=True)


def _is_form(header: list[str], expected: Collection[str]) -> bool:
    """A tidy table may start with a timestamp too, but its headers are names, not questions."""
    first, *others = (cell.strip() for cell in header if cell.strip())
    names = header_names(others)
    is_tidy = names & {"response", "answer"} or len(names.intersection(expected)) >= 3
    asks = any(re.search(r"[?:]|\s\S+\s|[^\x00-\u2e7f]", cell[:1000]) for cell in others)
    return column_name(first) in TIMESTAMP and asks and not is_tidy


def read_mturk(rows: Rows, path: Path) -> Imported | None:
    """Batch results, with Input.* and Answer.* columns."""
    if (at := header_at(rows, _is_mturk_header)) is None:
        return None
    builder = TableBuilder(path, Format.MTURK)
    for place, fields in builder.records(rows[at : at + 1], rows[at + 1 :]):
        builder.add(place, {"participant": fields.pop("workerid", "").strip()}, _with_form_answers(fields))
    return builder.finish_survey(rows[at][1], rows[at][1], one_row_a_person=False)


def _is_mturk_header(names: set[str]) -> bool:
    answered = "assignmentstatus" in names or any(name.startswith("answer.") for name in names)
    return {"hitid", "workerid"} <= names and answered


def _with_form_answers(fields: Fields) -> Fields:
    """A crowd-form sends all its answers in one cell of JSON. If that is broken, it stays as text."""
    with suppress(BrokenRecord):
        form = parse(fields.get("answer.taskanswers", ""))
        if isinstance(form, list) and len(form) == 1 and isinstance(form[0], dict):
            answers = {f"answer.{name}": text for name, text in trial_fields(form[0]).items()}
            del fields["answer.taskanswers"]
            return {**fields, **answers}
    return fields


def read_prolific(rows: Rows, path: Path) -> Imported | None:
    """The demographic export."""
    if (at := header_at(rows, _is_prolific_header)) is None or not (person := _prolific_id_column(rows[at:])):
        return None
    builder = TableBuilder(path, Format.PROLIFIC)
    for place, fields in builder.records(rows[at : at + 1], rows[at + 1 :]):
        builder.add(place, {"participant": fields.pop(person, "").strip()}, fields)
    return builder.finish_survey(rows[at][1], rows[at][1], one_row_a_person=True)


def _is_prolific_header(names: set[str]) -> bool:
    if "status" not in names or names & {"response", "answer"}:  # Joined to the answers already.
        return False
    as_exported = {"participant_id", "submission_id"} <= names
    has_questions = any(re.search(r"\?|::|_as_|^q\d", name) for name in names)
    older = {"participant_id", "session_id", "time_taken"} <= names
    return as_exported or older or (len(names & PROLIFIC_COLUMNS) >= 3 and not has_questions)


def _prolific_id_column(rows: Rows) -> str | None:
    """People rename it to match their own data, and then its values tell it."""
    names = [column_name(cell) for cell in rows[0][1]]
    if "participant_id" in names:
        return "participant_id"
    cells = (pair for _, row in rows[1:HEADER_SEARCH_ROWS] for pair in zip(names, row, strict=False))
    found = {name for name, cell in cells if PROLIFIC_ID.fullmatch(cell.strip())} - PROLIFIC_COLUMNS
    found = found.intersection(("participant", *ALIASES["participant"])) or found
    return found.pop() if len(found) == 1 else None
