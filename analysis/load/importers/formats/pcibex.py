"""PCIbex and Ibex results: rows without quoting, whose columns are named by the comments above them."""

import hashlib
import re
from collections.abc import Iterator
from pathlib import Path

from analysis.load.importers.base import Fields, Format, Imported, UniqueNames
from analysis.load.importers.formats.builder import TableBuilder, check_size
from stimuli.support.errors import FileError
from stimuli.support.places import Place
from stimuli.support.tables import column_name, split_rows

USUAL_COLUMNS = (
    *("time_results_were_received", "ip_hash", "controller_name"),
    *("item_number", "element_number", "type", "group"),
)
ITEM_COLUMNS = ("item_number", "order_number_of_item")
SIGNATURE = re.compile(
    r'^[",;\t]{0,9}#.{0,20}2\. MD5 hash of participant|\A\d{10},[0-9a-f]{32},\w+,\d+,\d+,', re.M | re.I
)
RAW = re.compile(r'\A\s*(?:#.*\n\s*)++\[(?:true|false),\s*\w+,\s*\["')
# A spreadsheet pads the comments to the width of the rows, quotes cells, or changes the separator.
RESAVED = re.compile(r'^(?:[,;\t]{0,9}"#|[,;\t]{1,9}#|#[,;\t]|"\d{10}"|\d{10}[;\t])', re.M)
COLUMN = re.compile(r"(?:Col\. )?(\d{1,5})[.:] (.+)")
ESCAPE = re.compile("%(2C|25|0A|0D|22)", re.I)


def is_results(text: str) -> bool:
    return bool(SIGNATURE.search(text[: 2**16]) or RAW.match(text[: 2**12]))


class _ColumnNames:
    """The column names in force. Rows that come in groups take turns through several sets of them."""

    def __init__(self) -> None:
        self._sets: list[dict[int, str]] = [dict(enumerate(USUAL_COLUMNS))]
        self._turn = 0

    def read_comment(self, comment: str) -> None:
        if comment.startswith("Columns below") or comment == "Line 1:":
            self._sets, self._turn = self._sets[-1:], 0
        elif re.fullmatch(r"Line \d+:", comment):
            self._sets.append({})
        elif column := COLUMN.fullmatch(comment):
            # Newer versions list only the columns that changed, so the others stay.
            if column[1] == "1":
                self._sets[-1] = {}
            self._sets[-1][int(column[1]) - 1] = column_name(column[2].removesuffix("."))

    def fields(self, cells: list[str]) -> Fields:
        layout = self._sets[self._turn % len(self._sets)]
        self._turn += 1
        names = UniqueNames()
        return {
            names.new(layout.get(at) or f"column_{at + 1}"): _unescaped(cell)
            for at, cell in enumerate(cells)
            if at != 1 and (cell or at in layout)  # The hash of an IP address is easily undone.
        }


def read_results(text: str, path: Path) -> Imported:
    if RAW.match(text[: 2**12]):
        raise FileError(path, "Ibex's raw_results, a copy of what browsers sent. Give the file `results`.")
    builder, columns, ids = TableBuilder(path, Format.PCIBEX), _ColumnNames(), UniqueNames()
    participants: dict[tuple[str, str], str] = {}
    for line, cells in _rows(text, path):
        if cells[0].lstrip().startswith("#") and not "".join(cells[3:5]).isdigit():
            columns.read_comment(",".join(cells).strip("#, \t"))
            continue
        place = Place(path, line)
        check_size(1, len(cells), path)
        fields = columns.fields(cells)
        if len(cells) < len(USUAL_COLUMNS) or not re.search(r"\d", cells[0]):
            builder.skip("not a whole row of results", place)
            continue
        time, address = submission = cells[0].strip(), cells[1].strip()
        if submission not in participants:
            # Four digits tell apart people who finish in one second, and fit 65,536 addresses each.
            participants[submission] = ids.new(f"{time}-{hashlib.sha256(address.encode()).hexdigest()[:4]}")
        builder.add(place, {"participant": participants[submission]}, fields)
    builder.imported.remarks.append("Left out, since it identifies people: the hash of the IP address.")
    return builder.finish()


def _rows(text: str, path: Path) -> Iterator[tuple[int, list[str]]]:
    if not RESAVED.search(text[: 2**16]):
        lines = enumerate(text.split("\n"), 1)
        return ((number, line.split(",")) for number, line in lines if line.strip(", \t"))
    rows = split_rows(text, path, ("penncontroller", "null"))
    margin = min((next((at for at, cell in enumerate(cells) if cell), 0) for _, cells in rows), default=0)
    return ((line, cells[margin:]) for line, cells in rows)


def _unescaped(cell: str) -> str:
    return ESCAPE.sub(lambda match: chr(int(match[1], 16)), cell) if "%" in cell else cell
