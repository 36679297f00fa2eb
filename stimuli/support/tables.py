"""The one reader of users' tables, and the writer that it undoes.

Every cell is read as text, so *none*, *NA* and *true* stay words and ids keep their leading zeros.
"""

import csv
import io
import math
import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from itertools import islice
from pathlib import Path

import pandas as pd

from stimuli.support.cells import numbers
from stimuli.support.errors import FileError, UserError, note_once, notes_withheld
from stimuli.support.files import File, MemoryFile, is_workbook, path_of, read_bytes, read_text, write_text
from stimuli.support.places import Place
from stimuli.support.prose import listed
from stimuli.support.workbooks import Rows, read_sheets

SEPARATORS = ",;\t|"
NO_SEPARATOR = "\x1f"
HEADER_SEARCH_ROWS = 50
MAX_COLUMNS = 20_000
MAX_CELLS = 100_000_000  # Short rows are padded, so a small file can ask for a huge table.
MAX_CELL_CHARACTERS = 50 * 2**20
NUMBER = re.compile(r"[+-]?(\d+(\.\d*)?|\.\d+)([eE][+-]?\d+)?")
# Spreadsheets run a cell that starts like this. Leading apostrophes are matched too, so that adding
# one on writing and removing one on reading gives back every text exactly.
FORMULA = re.compile(r"'*(\s*[=+\-@]|[\t\r\n])")
UNIT = re.compile(
    r"[(\[]?(ms|msec|s|sec|seconds|min|%|years|units?)[)\]]?|[(\[][^\W\d]{1,12}[)\]]", re.IGNORECASE
)
TOTALS = ("total", "totals", "grand total", "sum", "mean", "average")
# Pasting from a page, or joining files end to end, leaves these behind.
INVISIBLE = dict.fromkeys(map(ord, "\ufeff\u200b\u200e\u200f\u2060"))

csv.field_size_limit(MAX_CELL_CHARACTERS)


def column_name(header: str) -> str:
    """`Source Domain` becomes `source_domain`, and `A*` becomes `a_star`."""
    plain = header.translate(INVISIBLE).casefold().replace("*", " star")
    return re.sub(r"[\s\-_]+", "_", plain).strip("_")


def read_table(file: File, expected: Collection[str] = ()) -> pd.DataFrame:
    """A table of text, indexed by line number. `expected` column names help to find the header."""
    return to_table(read_rows(file, expected), path_of(file), expected)


def read_rows(file: File, expected: Collection[str] = ()) -> Rows:
    """The rows of a text file or a workbook, whatever the file is called."""
    path = path_of(file)
    if is_workbook(file):
        return _chosen_sheet(read_sheets(read_bytes(file), path), path, expected)
    return split_rows(read_text(file), path, expected)


def _chosen_sheet(sheets: dict[str, Rows], source: Path, expected: Collection[str]) -> Rows:
    known = {
        name: max(_known(cells, expected) for _, cells in rows[:HEADER_SEARCH_ROWS])
        for name, rows in sheets.items()
    }
    best = max(known.values(), default=0)
    # A sheet that lacks a column or two may well hold more of the same data.
    fitting = [name for name in sheets if known[name] >= best * 2 / 3]
    if len(fitting) > 1:
        raise FileError(
            source,
            f"the table could be on any of the sheets {listed(map(repr, fitting))}. "
            "Hide the others, or save each sheet that is needed as a file of its own.",
        )
    if others := [name for name in sheets if name not in fitting and known[name] >= 2]:
        note_once(f"{source}: the sheet '{fitting[0]}' is read, and not {listed(map(repr, others))}.")
    return sheets[fitting[0]] if fitting else []


def split_rows(text: str, source: Path, expected: Collection[str] = ()) -> Rows:
    hint = re.match(r'"?sep=([^"\r\n])"?[ \t,;\r]*\n', text, re.IGNORECASE)
    if hint:
        text = "\n" + text[hint.end() :]
    start = text[: 2**20]
    separator = hint[1] if hint else max(SEPARATORS, key=lambda candidate: _fit(start, candidate, expected))
    if not hint and _is_one_column(start, separator, expected):
        note_once(f"{source}: read as one column, since its first line has no '{separator}'.")
        separator = NO_SEPARATOR
    rows: Rows = []
    try:
        rows.extend(_rows(text, separator, strict=True, spaced=_is_spaced(start, separator, expected)))
    except csv.Error as error:
        near = Place(source, rows[-1][0] + 1 if rows else 1, qualifier="or just after")
        if "field limit" in str(error):
            raise FileError(
                near,
                f"a cell is larger than the limit of "
                f'{MAX_CELL_CHARACTERS // 2**20} MB. Look for a quotation mark (") that is not closed.',
            ) from error
        raise FileError(
            near,
            f'a quotation mark (") is not closed properly ({error}). '
            'Write a quotation mark inside a cell as "", and put the whole cell in quotation marks.',
        ) from error
    is_fenced = len(rows) > 2 and all(rows[end][1][0].startswith("```") for end in (0, -1))
    return rows[1:-1] if is_fenced else rows


def _is_one_column(text: str, separator: str, expected: Collection[str]) -> bool:
    """Whether a lone first cell heads sentences or numbers with punctuation, and is not a table's title."""
    rows = [cells for _, cells in islice(_rows(text, separator, strict=False), HEADER_SEARCH_ROWS)]
    split = [cells for cells in rows if len(cells) > 1]
    if not split or len(rows[0]) > 1 or separator == "\t":
        return False
    known = _known(rows[0], expected)
    if any(_known(cells, expected) > known for cells in split):
        return False
    punctuation = all(re.match(r"[ \d]", cell) for cells in split for cell in cells[1:])
    is_name = re.fullmatch(r"\w+", rows[0][0].strip())
    return bool(known or (punctuation and (is_name or re.search(r"[.?!]\W*$", split[0][-1]))))


def _is_spaced(text: str, separator: str, expected: Collection[str]) -> bool:
    """Whether the header is typed as `a, b, c`. Only then is a space that starts a cell not part of it."""
    rows = list(islice(_rows(text, separator, strict=False), HEADER_SEARCH_ROWS))
    names = [cell for cell in rows[find_header(rows, expected)][1][1:] if cell] if rows else []
    return bool(names) and all(name.startswith(" ") for name in names)


def _rows(text: str, separator: str, strict: bool, spaced: bool = False) -> Iterator[tuple[int, list[str]]]:
    lines = io.StringIO(text, newline="")
    reader = csv.reader(lines, delimiter=separator, strict=strict, skipinitialspace=spaced)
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


def header_names(cells: list[str]) -> set[str]:
    """The column names that a row would give as a header."""
    return {column_name(cell) for cell in cells if len(cell) < 100}


def _known(cells: list[str], expected: Collection[str]) -> int:
    return len(header_names(cells).intersection(expected))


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


def written_header(rows: Rows, expected: Collection[str]) -> dict[str, str]:
    """For each column name, what the user wrote."""
    header = map(unescape_formula, rows[find_header(rows, expected)][1])
    return {column_name(cell): cell.strip() for cell in header}


def to_table(rows: Rows, source: Path, expected: Collection[str] = ()) -> pd.DataFrame:
    if not rows:
        raise FileError(source, "the file is empty.")
    at = find_header(rows, expected)
    header_line, header = rows[at]
    names = [column_name(unescape_formula(cell)) for cell in header]
    labels = [name or f"column_{number}" for number, name in enumerate(names, 1)]
    if twice := [label for label, count in Counter(labels).items() if count > 1]:
        raise FileError(Place(source, header_line), f"two columns are named {listed(twice)}. Rename one.")
    width = len(names)
    if width > MAX_COLUMNS or width * (len(rows) - at - 1) > MAX_CELLS:
        raise FileError(
            source,
            f"larger than the limit of {MAX_COLUMNS:,} columns or {MAX_CELLS:,} cells. "
            "Delete the columns that are not needed, or split the file.",
        )
    lines, body = [], []
    for line, cells in _without_margins(rows[at + 1 :], source):
        # Files that were joined end to end repeat their header, and its byte-order mark.
        if width > 1 and cells[1:] == header[1:] and column_name(cells[0]).strip('"') == names[0]:
            continue
        if _filled(cells[width:]):
            raise FileError(
                Place(source, line),
                f"{len(cells)} cells, but the header has {width}. "
                "Put a cell that contains the separator in quotation marks.",
            )
        lines.append(line)
        body.append([unescape_formula(cell) for cell in cells[:width]] + [""] * (width - len(cells)))
    kept = [at for at, name in enumerate(names) if name or any(cells[at].strip() for cells in body)]
    if len(kept) < width:
        body = [[cells[at] for at in kept] for cells in body]
    return pd.DataFrame(body, index=lines, columns=[labels[at] for at in kept], dtype=str)


def _without_margins(body: Rows, source: Path) -> Rows:
    """Without a row of units at the top, or of totals at the bottom."""
    if len(body) > 1 and not body[0][1][0].strip():
        line, cells = body[0]
        if all(UNIT.fullmatch(cell.strip()) for cell in cells if cell.strip()):
            note_once(f"{Place(source, line)}: skipped as a row of units. Numbers are not converted by it.")
            body = body[1:]
    if len(body) > 1 and body[-1][1][0].strip(" :").casefold() in TOTALS:
        line, (_, *cells) = body[-1]
        only_figures = all(re.fullmatch(r"[\d\s.,%+-]*", cell) for cell in cells)
        if only_figures and 0 < _filled(cells) < _filled(body[-2][1][1:]):
            if any(_sums_up(body, at) for at, cell in enumerate(cells, 1) if cell.strip()):
                note_once(f"{Place(source, line)}: skipped as a row of totals.")
                return body[:-1]
            note_once(f"{Place(source, line)}: kept, since it has no sum or mean of the rows above.")
    return body


def _sums_up(body: Rows, at: int) -> bool:
    """Whether a column ends in its sum or mean. *Average* and *total* are also words that studies test."""
    with notes_withheld():
        values = numbers(pd.Series([cells[at] if at < len(cells) else "" for _, cells in body]))
    above, last = values.iloc[:-1].dropna(), values.iloc[-1]
    # Any cell of a column that never varies equals its mean.
    summaries = [above.sum()] * (len(above) > 1) + [above.mean()] * (above.nunique() > 1)
    return any(math.isclose(last, summary, rel_tol=0.01) for summary in summaries)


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
    # One NUL would make the whole file look binary to the reader, and UTF-8 has no half surrogate pairs.
    return escape_formula(re.sub("[\0\ud800-\udfff]", "\ufffd", cell))


def rows_text(rows: Iterable[Iterable[object]]) -> str:
    """CSV without a header, in which no cell can run as a spreadsheet formula."""
    file = io.StringIO()
    csv.writer(file).writerows(["" if cell is None else _writable(str(cell)) for cell in row] for row in rows)
    return file.getvalue()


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


def named_table(table: pd.DataFrame, name: str) -> MemoryFile:
    """For the readers, to which it is byte for byte the file that `write_table` would write."""
    return MemoryFile(Path(name), table_file_text(table).encode())
