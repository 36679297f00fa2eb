"""Gathering records with differing fields into one table."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import pandas as pd

from analysis.load.importers.base import Fields, Format, Imported, UniqueNames
from analysis.load.importers.formats.json_data import BrokenRecord
from stimuli.support.errors import UserError
from stimuli.support.places import Place
from stimuli.support.prose import plural
from stimuli.support.tables import (
    HEADER_SEARCH_ROWS,
    MAX_CELLS,
    MAX_COLUMNS,
    Rows,
    column_name,
    header_names,
    unescape_formula,
)

MAX_CHARACTERS = 10**9  # What is said once of a person is repeated on each of their rows.


class TableBuilder:
    def __init__(self, path: Path, format: Format) -> None:
        self.imported = Imported(path, format)
        self.skip = self.imported.skip
        self._places: list[Place] = []
        self._characters = 0
        self._given: dict[str, dict[int, str]] = {"participant": {}}
        self._found: dict[str, dict[int, str]] = {}

    def __len__(self) -> int:
        return len(self._places)

    def add(self, place: Place, given: Fields, found: Fields) -> None:
        """`given` is what the tool knows of the row. Its names come before those `found` in the data."""
        self._places.append(place)
        row = len(self._places)
        for columns, fields in ((self._given, given), (self._found, found)):
            self._characters += sum(map(len, fields.values()))
            for name, cell in fields.items():
                columns.setdefault(name, {})[row] = cell
        check_size(row, len(self._given) + len(self._found), self.imported.path, self._characters)

    @contextmanager
    def skipping_broken(self, place: Place, suffix: str = "") -> Iterator[None]:
        """Counts a record that cannot be read, under its reason and `suffix`, and goes on."""
        try:
            yield
        except BrokenRecord as broken:
            self.skip(f"{broken}{suffix}", place)

    def records(self, headers: Rows, body: Rows) -> Iterator[tuple[Place, Fields]]:
        """Each row's place and cells. The first of `headers` names them."""
        path, header = self.imported.path, headers[0][1]
        check_size(len(body), len(header), path)
        names = _column_names(header)
        written = {name for name, text in zip(names, header, strict=True) if text.strip()}
        later_names = [cells[1:] for _, cells in headers]
        for line, cells in body:
            place = Place(path, line)
            if cells[1:] in later_names:  # The first cell may have a byte-order mark before it.
                self.skip("a repeated header", place)
            elif "".join(cells[len(header) :]).strip():
                self.skip("more cells than the header has", place)
            else:
                pairs = zip(names, map(unescape_formula, cells), strict=False)
                yield place, {name: text for name, text in pairs if name in written or text.strip()}

    def finish(self) -> Imported:
        columns = dict(self._given)
        names = UniqueNames(columns)
        for written, cells in self._found.items():
            name = column_name(written) or "unnamed"
            # `RT` and `rt` are one column, unless some row has both.
            if name in columns and name not in self._given and columns[name].keys().isdisjoint(cells.keys()):
                columns[name].update(cells)
            else:
                columns[names.new(name)] = cells
        index = pd.RangeIndex(1, len(self) + 1)
        self.imported.table = pd.DataFrame(columns, index, dtype=str).fillna("")
        self.imported.places = pd.Series(self._places, index, dtype=object)
        return self.imported

    def finish_survey(self, header: list[str], questions: list[str], one_row_a_person: bool) -> Imported:
        """For an export in which each column is a question."""
        imported = self.finish()
        asked = zip(_column_names(header), questions, strict=False)
        imported.questions = {name: text.strip() for name, text in asked if name in imported.table}
        imported.one_row_a_person = one_row_a_person
        imported.details.append(plural(len(header), "column"))
        return imported


def header_at(rows: Rows, fits: Callable[[set[str]], bool]) -> int | None:
    start = enumerate(rows[:HEADER_SEARCH_ROWS])
    return next((at for at, (_, cells) in start if fits(header_names(cells))), None)


def _column_names(header: Sequence[str]) -> list[str]:
    """Survey tools let two questions share a name, so repeats are numbered, not refused."""
    names = UniqueNames()
    return [
        names.new(column_name(unescape_formula(cell)) or f"column_{number}")
        for number, cell in enumerate(header, 1)
    ]


def check_size(rows: int, columns: int, source: Path, characters: int = 0) -> None:
    if columns > MAX_COLUMNS or rows * columns > MAX_CELLS or characters > MAX_CHARACTERS:
        raise UserError(
            f"{source}: its table would be larger than the limit of {MAX_COLUMNS:,} columns, "
            f"{MAX_CELLS:,} cells or {MAX_CHARACTERS:,} characters. Export fewer fields, or fewer "
            "participants at a time."
        )
