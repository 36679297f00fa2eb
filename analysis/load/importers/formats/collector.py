"""Gathering records with differing fields into one table."""

from collections.abc import Iterable, Mapping
from pathlib import Path

import numpy as np
import pandas as pd

from analysis.load.importers.base import Imported
from stimuli.support.errors import UserError
from stimuli.support.tables import MAX_CELLS, MAX_COLUMNS, column_name

Fields = Mapping[str, str]
MAX_CHARACTERS = 10**9  # What is said once of a person is repeated on each of their rows.


class TooLarge(UserError):
    """The input as a whole is past a limit, so setting one file or record aside would not help."""


class Names:
    """Hands out column names, numbering any that is asked for again: rt, rt_2."""

    def __init__(self, taken: Iterable[str] = ()) -> None:
        self._uses = dict.fromkeys(taken, 1)

    def new(self, wanted: str) -> str:
        name = wanted
        while name in self._uses:
            self._uses[wanted] += 1
            name = f"{wanted}_{self._uses[wanted]}"
        self._uses[name] = 1
        return name


class Collector:
    def __init__(self, path: Path, format: str) -> None:
        self.imported = Imported(path, format)
        self._places: list[str] = []
        self._characters = 0
        self._given: dict[str, dict[int, str]] = {"participant": {}}
        self._found: dict[str, dict[int, str]] = {}

    def __len__(self) -> int:
        return len(self._places)

    def add(self, place: str, given: Fields, found: Fields) -> None:
        """`given` is what the tool knows of the row. Its names come before those `found` in the data."""
        row = len(self._places)
        self._places.append(place)
        for columns, fields in ((self._given, given), (self._found, found)):
            self._characters += sum(map(len, fields.values()))
            for name, cell in fields.items():
                columns.setdefault(name, {})[row] = cell
        check_size(row + 1, len(self._given) + len(self._found), self.imported.path, self._characters)

    def skip(self, reason: str, place: str) -> None:
        self.imported.skip(reason, place)

    def finish(self) -> Imported:
        columns = dict(self._given)
        names = Names(columns)
        for written, cells in self._found.items():
            name = column_name(written) or "unnamed"
            # `RT` and `rt` are one column, unless some row has both.
            if name in columns and name not in self._given and columns[name].keys().isdisjoint(cells.keys()):
                columns[name].update(cells)
            else:
                columns[names.new(name)] = cells
        index = pd.RangeIndex(1, len(self) + 1)
        texts = {name: _filled(cells, len(self)) for name, cells in columns.items()}
        self.imported.table = pd.DataFrame(texts, index, dtype=str)
        self.imported.places = pd.Series(self._places, index, dtype=str)
        return self.imported


def _filled(cells: dict[int, str], length: int) -> np.ndarray:
    column = np.full(length, "", dtype=object)
    column[list(cells)] = np.array(list(cells.values()), dtype=object)
    return column


def check_size(rows: int, columns: int, source: object, characters: int = 0) -> None:
    if columns > MAX_COLUMNS or rows * columns > MAX_CELLS or characters > MAX_CHARACTERS:
        raise TooLarge(
            f"{source}: its table would be larger than the limit of {MAX_COLUMNS:,} columns, "
            f"{MAX_CELLS:,} cells or {MAX_CHARACTERS:,} characters. Export fewer fields, or fewer "
            "participants at a time."
        )
