"""Tidy and wide tables that no particular tool wrote."""

from collections.abc import Collection
from pathlib import Path

import pandas as pd

from analysis.load.importers.base import Imported
from stimuli.support.tables import Rows, column_name, find_header, to_table, unescape_formula

FORMAT = "table"


def read_plain(rows: Rows, path: Path, expected: Collection[str]) -> Imported:
    table = to_table(rows, path, expected)
    header = [unescape_formula(cell) for cell in rows[find_header(rows, expected)][1]]
    written = {column_name(cell): cell.strip() for cell in header}
    return Imported(
        path,
        FORMAT,
        table,
        places=pd.Series([f"{path}, line {line}" for line in table.index], table.index, dtype=str),
        questions={column: written.get(column, column) for column in table.columns},
    )
