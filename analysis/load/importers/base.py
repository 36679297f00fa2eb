"""What every importer returns."""

import os
from dataclasses import dataclass, field
from pathlib import Path

import pandas as pd

from stimuli.support.prose import listed, plural


@dataclass
class Imported:
    path: Path
    format: str
    table: pd.DataFrame = field(default_factory=pd.DataFrame)
    """Text cells, with a `participant` column wherever the format tells who. The index is unique."""
    skipped: dict[str, list[int | str]] = field(default_factory=dict)
    """For each reason, what was not used: a row's index (in a plain table, its line), or a place."""
    places: pd.Series = field(default_factory=lambda: pd.Series(dtype=str))
    """Where each row came from, as "file, line N" or "file, record N", on the table's index."""
    questions: dict[str, str] = field(default_factory=dict)
    """For each column, its header or question as it was written."""
    one_row_a_person: bool = False
    details: list[str] = field(default_factory=list)
    """Counts in the format's own terms, such as "4 HITs"."""
    remarks: list[str] = field(default_factory=list)
    """What else the user should know, such as which columns were dropped."""

    def skip(self, reason: str, *rows: int | str) -> None:
        if rows:
            self.skipped.setdefault(reason, []).extend(rows)

    def notes(self) -> list[str]:
        unused = [
            f"{plural(len(rows), 'row')} not used: {reason} ({self._where(rows)})."
            for reason, rows in self.skipped.items()
        ]
        return [f"{self.path.name or self.path}: {note}" for note in (*unused, *self.remarks)]

    def place(self, row: int | str) -> str:
        return row if isinstance(row, str) else str(self.places.get(row, f"{self.path}, line {row}"))

    def _where(self, rows: list[int | str], most: int = 3) -> str:
        shown = [self.place(row).removeprefix(f"{self.path}{os.sep}") for row in rows[:most]]
        shown = [place.removeprefix(f"{self.path}, ") for place in shown]
        if all(place.startswith("line ") for place in shown):
            shown[1:] = [place.removeprefix("line ") for place in shown[1:]]
        return listed([*shown, *rows[most:]], most)
