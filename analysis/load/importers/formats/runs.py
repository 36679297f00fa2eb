"""Telling whose trials are whose, in data that need not say."""

from collections.abc import Mapping
from functools import lru_cache

import pandas as pd

from analysis.load.importers.base import Imported
from analysis.load.importers.formats.collector import Collector
from stimuli.support.tables import column_name

# In order of preference, and without underscores, so that `subjectID` and `subject_id` both fit.
ID_FIELDS = (
    *("participant", "participantid", "prolificpid", "prolificid", "subjectid", "subjid", "workerid"),
    *("subject", "subjectnr", "subj", "pid", "runid"),
)
# What a page stores when its address lacks the id.
NO_ID = {"", "undefined", "null", "{{%prolific_pid%}}"}


@lru_cache(maxsize=4096)
def _plain(name: str) -> str:
    return column_name(name).replace("_", "")


def ids_in(fields: Mapping[str, str]) -> dict[str, str]:
    ids = {_plain(name): cell.strip() for name, cell in fields.items() if _plain(name) in ID_FIELDS}
    return {name: cell for name, cell in ids.items() if cell.casefold() not in NO_ID}


class Runs:
    """Trials in the order stored. A run is one person's pass through the experiment."""

    def __init__(self, collector: Collector, name: str) -> None:
        self.collector = collector
        self._name = name
        self._runs: list[list[dict[str, str]]] = [[]]
        self._last: tuple[int, str] | None = None

    def start(self) -> None:
        if self._runs[-1]:
            self._runs.append([])
        self._last = None

    def add(self, place: str, fields: dict[str, str]) -> None:
        index = fields.get("trial_index", "").strip().removesuffix(".0")
        if index.isdecimal() and len(index) < 10:
            now = int(index), fields.get("time_elapsed", "")
            if self._last and now[0] <= self._last[0] and now != self._last:
                self.start()
            self._last = now
        self._runs[-1].append(ids_in(fields))
        self.collector.add(place, {}, {name: cell for name, cell in fields.items() if name != "participant"})

    def finish(self) -> Imported:
        imported = self.collector.finish()
        runs = [run for run in self._runs if run]
        field = self._id_field(runs)
        participants = []
        unnamed = 0
        for number, run in enumerate(runs, 1):
            current = next((ids[field] for ids in run if field in ids), "")
            unnamed += not current
            current = current or (f"{self._name}-{number}" if len(runs) > 1 else self._name)
            for ids in run:
                current = ids.get(field, current)
                participants.append(current)
        imported.table["participant"] = pd.Series(participants, imported.table.index, str)
        if unnamed and len(runs) > 1:
            imported.remarks.append(
                f"No participant id in {unnamed:,} of {len(runs):,} runs of trials, so each of those is "
                "taken to be another person."
            )
        return imported

    def _id_field(self, runs: list[list[dict[str, str]]]) -> str:
        for field in ID_FIELDS:
            values = {ids[field] for run in runs for ids in run if field in ids}
            # A subject that changes within one numbered run is a sentence's, not the experiment's.
            grammatical = field in ("subject", "subj") and len(values) > 1 and len(runs) == 1 and self._last
            if values and not grammatical:
                return field
        return ""
