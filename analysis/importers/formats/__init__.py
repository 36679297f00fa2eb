"""Recognising another tool's export by its content, and reading it as a table of text."""

from collections.abc import Collection
from pathlib import Path

from analysis.importers.base import Imported
from analysis.importers.formats import plain, psiturk
from stimuli.tables import read_rows


def read_export(path: Path, expected: Collection[str] = ()) -> Imported:
    """A file or a folder of any known format. `expected` column names help to find a table's header."""
    rows = read_rows(path, expected)
    if psiturk.is_trialdata(rows):
        return psiturk.read_trialdata(rows, path)
    return plain.read_plain(rows, path, expected)
