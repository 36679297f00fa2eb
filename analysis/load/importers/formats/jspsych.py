"""jsPsych 6, 7 and 8, as CSV or JSON. JATOS's text export is such JSON, with one document a line."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from analysis.load.importers.base import Imported
from analysis.load.importers.formats import headed
from analysis.load.importers.formats.collector import Collector
from analysis.load.importers.formats.documents import documents
from analysis.load.importers.formats.runs import Runs
from analysis.load.importers.formats.trials import Broken, parse, shared_fields, trial_fields
from stimuli.support.tables import Rows

FORMAT, JATOS, OTHER_JSON = "jsPsych", "JATOS", "JSON"
OWN_COLUMNS = {"trial_index", "time_elapsed", "internal_node_id", "plugin_version"}
TRIAL_LISTS = ("trials", "data", "trialdata", "trial_data", "results", "responses", "values")


def read_table(rows: Rows, path: Path, name: str) -> Imported | None:
    first = headed.header_at(rows, _is_header)
    if first is None:
        return None
    collector = Collector(path, FORMAT)
    runs = Runs(collector, name)
    # Files that were joined end to end bring a header each, and not always the same one.
    later = [at for at in range(first + 1, len(rows)) if _is_later_header(rows[at][1])]
    for start, end in zip([first, *later], [*later, len(rows)], strict=True):
        runs.start()
        for place, cells in headed.records(collector, rows[start : start + 1], rows[start + 1 : end]):
            if not any(cells.get(column, "").strip() for column in ("trial_type", "response", "responses")):
                collector.skip("not a trial, since it has no trial_type", place)
                continue
            if cells.get("rt") == "null":  # Nobody answered, so this null is not the word.
                cells.update({column: "" for column in ("rt", "response") if cells.get(column) == "null"})
            try:
                runs.add(place, trial_fields(cells))
            except Broken as broken:
                collector.skip(str(broken), place)
    return runs.finish()


def _is_header(names: set[str]) -> bool:
    return "trial_type" in names and bool(names & OWN_COLUMNS)


def _is_later_header(cells: list[str]) -> bool:
    return "trial_type" in cells and _is_header(headed.short_names(cells))


def read_json(text: str, path: Path, name: str) -> Imported:
    collector = Collector(path, OTHER_JSON)
    runs = Runs(collector, name)
    found = list(documents(text))
    last_line = 0
    for document in found:
        source = f"{path}, line {document.line}" if len(found) > 1 or document.broken else str(path)
        if document.broken:
            collector.skip("JSON that is broken or cut off; the whole trials in it were kept", source)
        elif not document.value:
            collector.skip("an empty record", source)
            continue
        if document.line > last_line and not (_is_trial(document.value) and "trial_index" in document.value):
            runs.start()
        last_line = document.line
        _read_document(document.value, source, runs)
    imported = runs.finish()
    if len(found) > 1:
        imported.format = JATOS
    elif "trial_type" in imported.table:
        imported.format = FORMAT
    return imported


def _read_document(value: Any, source: str, runs: Runs) -> None:
    number = 0
    for at, (about, trials) in enumerate(_sessions(value)):
        if at:
            runs.start()
        try:
            shared = shared_fields(about)
        except Broken as broken:
            shared = {}
            runs.collector.skip(f"{broken}, beside the trials", source)
        for trial in trials:
            number += 1
            place = f"{source}, record {number}"
            if not trial:
                runs.collector.skip("an empty record", place)
                continue
            try:
                runs.add(place, {**shared, **trial_fields(trial)})
            except Broken as broken:
                runs.collector.skip(str(broken), place)


def _sessions(value: Any) -> Iterator[tuple[dict[str, Any], list[Any]]]:
    """Each list of trials, with the fields that stand beside it and so hold for all of them."""
    parts = value if isinstance(value, list) else [value]
    sessions = [_session(part) for part in parts]
    if any(sessions) and not any(map(_is_trial, parts)):
        yield from (session or ({}, [part]) for session, part in zip(sessions, parts, strict=True))
    else:
        yield {}, parts


def _session(value: Any) -> tuple[dict[str, Any], list[Any]] | None:
    if _is_trial_list(value):
        return {}, value
    if isinstance(value, dict) and not _is_trial(value):
        for key, inner in value.items():
            if key.casefold() not in TRIAL_LISTS and not (_is_trial_list(inner) and _is_trial(inner[0])):
                continue
            with suppress(Broken):
                trials = parse(inner) if isinstance(inner, str) else inner
                if _is_trial_list(trials):
                    return {name: field for name, field in value.items() if name != key}, trials
    return None


def _is_trial_list(value: Any) -> bool:
    return isinstance(value, list) and any(isinstance(trial, dict) for trial in value)


def _is_trial(value: Any) -> bool:
    return isinstance(value, dict) and "trial_type" in value
