"""The one reader of users' tables, and the writer that it undoes.

Every cell is read as text, so *none*, *NA* and *true* stay words and ids keep their leading zeros.
"""

import csv
import io
import re
from collections import Counter
from collections.abc import Collection, Iterator
from itertools import islice
from pathlib import Path

import pandas as pd

from stimuli.cells import numbers as numbers
from stimuli.cells import truths as truths
from stimuli.errors import UserError, listed, note_once
from stimuli.files import is_workbook, read_bytes, read_text, write_text
from stimuli.workbooks import Rows as Rows
from stimuli.workbooks import read_sheets

SEPARATORS = ",;\t|"
HEADER_SEARCH_ROWS = 50
MAX_COLUMNS = 20_000
MAX_CELLS = 100_000_000  # Short rows are padded, so a small file can ask for a huge table.
MAX_CELL_CHARACTERS = 50 * 2**20
NUMBER = re.compile(r"[+-]?(\d+(\.\d*)?|\.\d+)([eE][+-]?\d+)?")
# Spreadsheets run a cell that starts like this. Leading apostrophes are matched too, so that adding
# one on writing and removing one on reading gives back every text exactly.
FORMULA = re.compile(r"'*(\s*[=+\-@]|[\t\r\n])")

csv.field_size_limit(MAX_CELL_CHARACTERS)


def column_name(header: str) -> str:
    """`Source Domain` becomes `source_domain`, and `A*` becomes `a_star`."""
    return re.sub(r"[\s\-_]+", "_", header.casefold().replace("*", " star").strip()).strip("_")


def read_table(path: Path, expected: Collection[str] = ()) -> pd.DataFrame:
    """A table of text, indexed by line number. `expected` column names help to find the header."""
    return to_table(read_rows(path, expected), path, expected)


def read_rows(path: Path, expected: Collection[str] = ()) -> Rows:
    """The rows of a text file or a workbook, whatever the file is called."""
    if is_workbook(path):
        return _chosen_sheet(read_sheets(read_bytes(path), path), path, expected)
    return split_rows(read_text(path), path, expected)


def _chosen_sheet(sheets: dict[str, Rows], source: object, expected: Collection[str]) -> Rows:
    known = {
        name: max(_known(cells, expected) for _, cells in rows[:HEADER_SEARCH_ROWS])
        for name, rows in sheets.items()
    }
    best = max(known.values(), default=0)
    # A sheet that lacks a column or two may well hold more of the same data.
    fitting = [name for name in sheets if known[name] >= best * 2 / 3]
    if len(fitting) > 1:
        raise UserError(
            f"{source}: the table could be on any of the sheets {listed(map(repr, fitting))}. "
            "Hide the others, or save each sheet that is needed as a file of its own."
        )
    if others := [name for name in sheets if name not in fitting and known[name] >= 2]:
        note_once(f"{source}: the sheet '{fitting[0]}' is read, and not {listed(map(repr, others))}.")
    return sheets[fitting[0]] if fitting else []


def split_rows(text: str, source: object, expected: Collection[str] = ()) -> Rows:
    if hint := re.match(r'"?sep=([^"\r\n])"?[ \t,;\r]*\n', text, re.IGNORECASE):
        separator, text = hint[1], "\n" + text[hint.end() :]
    else:
        start = text[: 2**20]
        separator = max(SEPARATORS, key=lambda candidate: _fit(start, candidate, expected))
    rows: Rows = []
    try:
        rows.extend(_rows(text, separator, strict=True))
    except csv.Error as error:
        line = rows[-1][0] + 1 if rows else 1
        raise UserError(
            f'{source}, line {line} or just after: a quotation mark (") is not closed properly ({error}). '
            'Write a quotation mark inside a cell as "", and put the whole cell in quotation marks.'
        ) from error
    return rows


def _rows(text: str, separator: str, strict: bool) -> Iterator[tuple[int, list[str]]]:
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=separator, strict=strict)
    line = 1
    for cells in reader:
        if "".join(cells).strip():
            yield line, cells
        line = reader.line_num + 1


def _fit(text: str, separator: str, expected: Collection[str]) -> tuple[int, int, int]:
    """How well a separator splits the text: by known headers, then by rows of one width."""
    rows = [cells for _, cells in islice(_rows(text, separator, strict=False), HEADER_SEARCH_ROWS)]
    widths = Counter(len(cells) for cells in rows if len(cells) > 1)
    width, count = max(widths.items(), key=lambda entry: entry[::-1], default=(0, 0))
    return max((_known(cells, expected) for cells in rows), default=0), count, width


def _known(cells: list[str], expected: Collection[str]) -> int:
    return len({column_name(cell) for cell in cells if len(cell) < 100}.intersection(expected))


def _filled(cells: list[str]) -> int:
    return sum(bool(cell.strip()) for cell in cells)


def find_header(rows: Rows, expected: Collection[str]) -> int:
    """The first row with the most expected names or, failing that, the first that is not a title."""
    start = [cells for _, cells in rows[:HEADER_SEARCH_ROWS]]
    known = [_known(cells, expected) for cells in start]
    if max(known) >= 2:
        return known.index(max(known))
    widest = max(map(_filled, start))
    return next(number for number, cells in enumerate(start) if _filled(cells) > widest / 2)


def to_table(rows: Rows, source: object, expected: Collection[str] = ()) -> pd.DataFrame:
    if not rows:
        raise UserError(f"{source}: the file is empty.")
    at = find_header(rows, expected)
    header_line, header = rows[at]
    names = [column_name(unescape_formula(cell)) for cell in header]
    labels = [name or f"column_{number}" for number, name in enumerate(names, 1)]
    if twice := [label for label, count in Counter(labels).items() if count > 1]:
        raise UserError(f"{source}, line {header_line}: two columns are named {listed(twice)}. Rename one.")
    width = len(names)
    if width > MAX_COLUMNS or width * (len(rows) - at - 1) > MAX_CELLS:
        raise UserError(
            f"{source}: larger than the limit of {MAX_COLUMNS:,} columns or {MAX_CELLS:,} cells. "
            "Delete the columns that are not needed, or split the file."
        )
    lines, body = [], []
    for line, cells in rows[at + 1 :]:
        if cells == header and width > 1:  # Files that were joined end to end repeat their header.
            continue
        if _filled(cells[width:]):
            raise UserError(
                f"{source}, line {line}: {len(cells)} cells, but the header has {width}. "
                "Put a cell that contains the separator in quotation marks."
            )
        lines.append(line)
        body.append([unescape_formula(cell) for cell in cells[:width]] + [""] * (width - len(cells)))
    table = pd.DataFrame(body, index=lines, columns=labels, dtype=str)
    unnamed = (label for name, label in zip(names, labels, strict=True) if not name)
    return table.drop(columns=[label for label in unnamed if table[label].str.strip().eq("").all()])


def require_columns(table: pd.DataFrame, required: Collection[str], source: object) -> None:
    if missing := [column for column in required if column not in table]:
        raise UserError(
            f"{source}: no column named {listed(missing)}. It needs {', '.join(required)}; "
            f"it has {listed(table.columns, 20)}."
        )


def escape_formula(cell: str) -> str:
    return "'" + cell if FORMULA.match(cell) and not NUMBER.fullmatch(cell) else cell


def unescape_formula(cell: str) -> str:
    return cell[1:] if cell[:1] == "'" and FORMULA.match(cell) else cell


def _writable(cell: str) -> str:
    # One NUL would make the whole file look binary to the reader.
    return escape_formula(cell.replace("\0", "\ufffd"))


def table_text(table: pd.DataFrame) -> str:
    """CSV in which no cell can run as a spreadsheet formula."""
    safe = table.copy()
    for column in safe.columns:
        if pd.api.types.is_bool_dtype(safe[column]):
            safe[column] = safe[column].map({True: "true", False: "false"})
        elif not pd.api.types.is_numeric_dtype(safe[column]):
            cells = safe[column].tolist()
            texts = {cell for cell in cells if isinstance(cell, str)}
            if changed := {text: written for text in texts if (written := _writable(text)) != text}:
                cells = [changed.get(cell, cell) if isinstance(cell, str) else cell for cell in cells]
                safe[column] = pd.Series(cells, index=safe.index, dtype=object)
    safe.columns = [escape_formula(str(column)) for column in safe.columns]
    # CRLF makes the csv module quote a bare carriage return, which would otherwise split the row.
    return safe.to_csv(index=False, lineterminator="\r\n")


def table_file_text(table: pd.DataFrame) -> str:
    text = table_text(table)
    # Excel reads UTF-8 correctly only behind a byte-order mark; plain ASCII needs none.
    return text if text.isascii() else "\ufeff" + text


def write_table(table: pd.DataFrame, path: Path) -> None:
    write_text(path, table_file_text(table))
