"""Qualtrics: a row of column names, a row of question texts and, in newer exports, a row of import ids."""

import re
from pathlib import Path

from analysis.load.importers.base import Imported
from analysis.load.importers.formats import headed
from analysis.load.importers.formats.collector import Collector
from stimuli.support.prose import plural
from stimuli.support.tables import Rows, column_name

FORMAT = "Qualtrics"
OWN_COLUMNS = {"startdate", "enddate", "recordeddate", "finished", "distributionchannel"}
IMPORT_ID = re.compile(r"""\s*\{\s*["']ImportId["']""")
# Preview, generated test response, preview marked as spam and offline preview, as codes and as labels.
PREVIEW_STATUS = re.compile(r"1|2|9|17|.*preview.*|survey test")
FINISHED = {"1": "true", "true": "true", "0": "false", "false": "false"}


def read(rows: Rows, path: Path, name: str) -> Imported | None:
    at = headed.header_at(rows, _is_header)
    if at is None:
        return None
    legacy = at > 0 and "v1" in headed.short_names(rows[at - 1][1])
    if legacy:
        at -= 1
    line, header = rows[at][0], [_respelt(cell) for cell in rows[at][1]]
    end = _end_of_headers(rows, at, header, legacy)
    labelled = end > at + 1 and not _is_import_ids(rows[at + 1][1])
    texts = (rows[at + 1][1] + [""] * len(header))[: len(header)] if labelled else header
    if legacy:
        header = [_legacy_name(cell, text) for cell, text in zip(header, texts, strict=True)]

    collector = Collector(path, FORMAT)
    for place, fields in headed.records(collector, [(line, header), *rows[at:end]], rows[end:]):
        if _is_preview(fields):
            collector.skip("a preview or a test response", place)
            continue
        if "finished" in fields:
            fields["finished"] = FINISHED.get(fields["finished"].strip().casefold(), fields["finished"])
        collector.add(place, {"participant": fields.pop("responseid", "").strip()}, fields)
    imported = headed.finish(collector, header, texts)
    ids = imported.table["participant"]
    if end == at + 1 and not (ids.is_unique and ids.str.startswith("R_").all()):
        return None  # Some other table, or one that its owner reshaped to a row for each answer.
    imported.one_row_a_person = True
    imported.details.append(plural(end - at, "header row"))
    return imported


def _respelt(cell: str) -> str:
    """Where the first header row was deleted, the labels head the columns: `Response ID`."""
    joined = column_name(cell).replace("_", "")
    return joined if joined in (*OWN_COLUMNS, "responseid") else cell


def _is_header(names: set[str]) -> bool:
    names = set(map(_respelt, names))
    return "responseid" in names and bool(names & OWN_COLUMNS)


def _end_of_headers(rows: Rows, at: int, header: list[str], legacy: bool) -> int:
    """People delete either of the extra header rows, so each is known by what it holds."""
    end = at + 1
    if legacy or (end < len(rows) and _is_labels(header, rows[end][1])):
        end += 1
    return end + 1 if end < len(rows) and _is_import_ids(rows[end][1]) else end


def _is_labels(header: list[str], cells: list[str]) -> bool:
    own = {column_name(name): cell.strip() for name, cell in zip(header, cells, strict=False)}
    values = "".join(own.get(name, "") for name in (*OWN_COLUMNS, "responseid"))
    is_data = re.search(r"\d", values) or own.get("responseid", "").startswith("R_")
    return bool(own.get("responseid")) and not is_data and not _is_import_ids(cells)


def _is_import_ids(cells: list[str]) -> bool:
    return any(IMPORT_ID.match(cell) for cell in cells)


def _legacy_name(cell: str, text: str) -> str:
    """The older export calls its own columns V1 to V10, and names them in the second row."""
    if not re.fullmatch(r"v([1-9]|10)", column_name(cell)):
        return cell
    return "RecipientName" if column_name(text) == "name" else text


def _is_preview(fields: dict[str, str]) -> bool:
    status, channel = (fields.get(name, "").strip().casefold() for name in ("status", "distributionchannel"))
    return channel in ("preview", "test") or (len(status) < 50 and bool(PREVIEW_STATUS.fullmatch(status)))
