"""Google Forms: a timestamp, then one column for each question, headed by its text."""

import re
from collections.abc import Collection
from pathlib import Path

from analysis.load.importers.base import Imported
from analysis.load.importers.formats import headed
from analysis.load.importers.formats.collector import Collector
from stimuli.support.tables import Rows, column_name

FORMAT = "Google Forms"
TIMESTAMP = {
    *("timestamp", "zeitstempel", "horodateur", "horodatage", "marca_temporal", "marca_de_tiempo"),
    *("carimbo_de_data/hora", "informazioni_cronologiche", "tijdstempel", "tidstämpel", "sygnatura_czasowa"),
    *("отметка_времени", "タイムスタンプ", "时间戳记", "타임스탬프"),
}


def read(rows: Rows, path: Path, name: str, expected: Collection[str]) -> Imported | None:
    at = headed.header_at(rows, lambda names: len(names) > 1 and bool(names & TIMESTAMP))
    if at is None or not _is_form(rows[at][1], expected):
        return None
    header = rows[at][1]
    timestamp = next(column for column in map(column_name, header) if column in TIMESTAMP)
    collector = Collector(path, FORMAT)
    for place, fields in headed.records(collector, rows[at : at + 1], rows[at + 1 :]):
        if re.fullmatch(r"\D+", fields.get(timestamp, "").strip()):
            collector.skip("words in place of a time, as in a row of totals", place)
            continue
        participant = fields.pop("participant", "").strip() or f"{name}-{len(collector) + 1}"
        collector.add(place, {"participant": participant}, fields)
    imported = headed.finish(collector, header, header)
    imported.one_row_a_person = True
    return imported


def _is_form(header: list[str], expected: Collection[str]) -> bool:
    """A tidy table may start with a timestamp too, but its headers are names, not questions."""
    first, *others = (cell.strip() for cell in header if cell.strip())
    names = headed.short_names(others)
    is_tidy = names & {"response", "answer"} or len(names.intersection(expected)) >= 3
    asks = any(re.search(r"[?:]|\s\S+\s|[^\x00-\u2e7f]", cell[:1000]) for cell in others)
    return column_name(first) in TIMESTAMP and asks and not is_tidy
