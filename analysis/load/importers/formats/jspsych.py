"""jsPsych 6, 7 and 8, as CSV or JSON. JATOS's text export is such JSON, with one document a line."""

from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache
from itertools import count
from pathlib import Path
from typing import Any

import pandas as pd

from analysis.load.importers.base import Fields, Format, Imported, UniqueNames, same_person_remarks
from analysis.load.importers.formats.builder import TableBuilder, header_at
from analysis.load.importers.formats.json_data import (
    BrokenRecord,
    documents,
    parse,
    shared_fields,
    trial_fields,
)
from stimuli.support.places import Place
from stimuli.support.tables import Rows, column_name, header_names

OWN_COLUMNS = {"trial_index", "time_elapsed", "internal_node_id", "plugin_version"}
TRIAL_LISTS = ("trials", "data", "trialdata", "trial_data", "results", "responses", "values")
# In order of preference, and without underscores, so that `subjectID` and `subject_id` both fit.
ID_FIELDS = (
    *("participant", "participantid", "prolificpid", "prolificid", "subjectid", "subjid", "workerid"),
    *("subject", "subjectnr", "subj", "pid", "runid"),
)
# What a page stores when its address lacks the id.
NO_ID = {"", "undefined", "null", "{{%prolific_pid%}}"}


def read_csv(rows: Rows, path: Path, name: str) -> Imported | None:
    if (first := header_at(rows, _is_header)) is None:
        return None
    runs = _Runs(path, Format.JSPSYCH, name)
    # Files that were joined end to end bring a header each, and not always the same one.
    later = [at for at in range(first + 1, len(rows)) if _is_later_header(rows[at][1])]
    for start, end in zip([first, *later], [*later, len(rows)], strict=True):
        runs.start()
        for place, cells in runs.records(rows[start : start + 1], rows[start + 1 : end]):
            if not any(cells.get(column, "").strip() for column in ("trial_type", "response", "responses")):
                runs.skip("not a trial, since it has no trial_type", place)
                continue
            if cells.get("rt") == "null":  # Nobody answered, so this null is not the word.
                cells.update({column: "" for column in ("rt", "response") if cells.get(column) == "null"})
            with runs.skipping_broken(place):
                runs.add_trial(place, trial_fields(cells))
    return runs.finish()


def _is_header(names: set[str]) -> bool:
    return "trial_type" in names and bool(names & OWN_COLUMNS)


def _is_later_header(cells: list[str]) -> bool:
    return "trial_type" in cells and _is_header(header_names(cells))


def read_json(text: str, path: Path, name: str) -> Imported:
    runs = _Runs(path, Format.JSON, name)
    found = list(documents(text))
    last_line = 0
    for document in found:
        source = Place(path, document.line if len(found) > 1 or document.broken else None)
        if document.broken:
            runs.skip("JSON that is broken or cut off; the whole trials in it were kept", source)
        elif not document.value:
            runs.skip("an empty record", source)
            continue
        if document.line > last_line and not (_is_trial(document.value) and "trial_index" in document.value):
            runs.start()
        last_line = document.line
        _read_document(document.value, source, runs)
    imported = runs.finish()
    if len(found) > 1:
        imported.format = Format.JATOS
    elif "trial_type" in imported.table:
        imported.format = Format.JSPSYCH
    return imported


def _read_document(value: Any, source: Place, runs: "_Runs") -> None:
    numbers = count(1)
    for at, (about, trials) in enumerate(_sessions(value)):
        if at:
            runs.start()
        shared = {}
        with runs.skipping_broken(source, ", beside the trials"):
            shared = shared_fields(about)
        for trial in trials:
            place = source.at(f"record {next(numbers)}")
            with runs.skipping_broken(place):
                if not trial:
                    raise BrokenRecord("an empty record")
                runs.add_trial(place, {**shared, **trial_fields(trial)})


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
            with suppress(BrokenRecord):
                trials = parse(inner) if isinstance(inner, str) else inner
                if _is_trial_list(trials):
                    return {name: field for name, field in value.items() if name != key}, trials
    return None


def _is_trial_list(value: Any) -> bool:
    return isinstance(value, list) and any(isinstance(trial, dict) for trial in value)


def _is_trial(value: Any) -> bool:
    return isinstance(value, dict) and "trial_type" in value


@lru_cache(maxsize=4096)
def _id_name(name: str) -> str:
    return column_name(name).replace("_", "")


def ids_in(fields: Fields) -> Fields:
    ids = {_id_name(name): cell.strip() for name, cell in fields.items() if _id_name(name) in ID_FIELDS}
    return {name: cell for name, cell in ids.items() if cell.casefold() not in NO_ID}


class _Runs(TableBuilder):
    """Tells whose trials are whose, in data that need not say. A run is one pass through the experiment."""

    def __init__(self, path: Path, format: Format, name: str) -> None:
        super().__init__(path, format)
        self._name = name
        self._runs: list[list[Fields]] = [[]]
        self._last: tuple[int, str] | None = None

    def start(self) -> None:
        if self._runs[-1]:
            self._runs.append([])
        self._last = None

    def add_trial(self, place: Place, fields: Fields) -> None:
        index = fields.get("trial_index", "").strip().removesuffix(".0")
        if index.isdecimal() and len(index) < 10:
            now = int(index), fields.get("time_elapsed", "")
            if self._last and now[0] <= self._last[0] and now != self._last:
                self.start()
            self._last = now
        self._runs[-1].append(ids_in(fields))
        self.add(place, {}, {name: cell for name, cell in fields.items() if name != "participant"})

    def finish(self) -> Imported:
        imported = super().finish()
        runs = [run for run in self._runs if run]
        field = self._id_field(runs)
        participants = []
        for number, run in enumerate(runs, 1):
            if not (current := next((ids[field] for ids in run if field in ids), "")):
                current = f"{self._name}-{number}" if len(runs) > 1 else self._name
                imported.invented_ids.add(current)
            for ids in run:
                current = ids.get(field, current)
                participants.append(current)
        imported.table["participant"] = pd.Series(participants, imported.table.index, str)
        if (unnamed := len(imported.invented_ids)) and len(runs) > 1:
            imported.assumed.append(
                f"No participant id in {unnamed:,} of {len(runs):,} runs of trials, so each of those is "
                "taken to be another person. If several runs are one person's, name a field of each "
                "person's first run that tells them apart, with --column participant=FIELD."
            )
        self._note_shared_ids(runs, field)
        return imported

    def _note_shared_ids(self, runs: list[list[Fields]], field: str) -> None:
        """Two runs with one id are parts of a session, or two people who were given the same number."""
        table = self.imported.table
        each = ({ids[field] for ids in run if field in ids} for run in runs if len(run) > 1)
        uses = Counter(person for people in each for person in people)
        for remark in same_person_remarks([person for person in uses if uses[person] > 1], "run of trials"):
            column = UniqueNames(table.columns).new("run")
            table[column] = [f"{self._name}-{number}" for number, run in enumerate(runs, 1) for _ in run]
            self.imported.assumed.append(
                f"{remark} If each run is a person, add --column participant={column}."
            )

    def _id_field(self, runs: list[list[Fields]]) -> str:
        for field in ID_FIELDS:
            values = {ids[field] for run in runs for ids in run if field in ids}
            # A subject that changes within one numbered run is a sentence's, not the experiment's.
            grammatical = field in ("subject", "subj") and len(values) > 1 and len(runs) == 1 and self._last
            if values and not grammatical:
                return field
        return ""
