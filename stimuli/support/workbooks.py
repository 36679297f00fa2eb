"""The sheets of an .xlsx workbook, as rows of text."""

import datetime
import io
import re
import warnings
import zipfile
from collections.abc import Iterator
from contextlib import closing
from decimal import Decimal
from pathlib import Path
from typing import Any

from stimuli.support.errors import FileError
from stimuli.support.files import APPLE_NUMBERS, MAX_FILE_BYTES, OLD_WORKBOOK_START, unix_lines
from stimuli.support.places import Place

Rows = list[tuple[int, list[str]]]
"""Non-empty rows, each with the line on which it starts."""

MAX_UNPACKED_BYTES = 200 * 2**20
MAX_PARTS = 2000
MAX_ROWS = 2**20  # Excel's own limit.
MAX_CELLS = 10_000_000
SAVE_AGAIN = "Save it as .xlsx, or as CSV in UTF-8."
MERGED = re.compile(rb'mergeCell ref="([A-Z]{1,3})(\d{1,7}):[A-Z]{1,3}(\d{1,7})"')
FORMULA = re.compile(rb"[<:]f[ >]")
# A format such as 000, "P"00 or 000-000, in which each 0 stands for a digit.
PADDED = re.compile(r'(?:0|"[^"]*"|\\.|[-_ A-Z](?<![E_]))+')
FORMAT_PART = re.compile(r'"([^"]*)"|\\(.)|(.)')


def read_sheets(data: bytes, source: Path) -> dict[str, Rows]:
    """Every visible sheet that has anything in it, by name."""
    if data.startswith(OLD_WORKBOOK_START):
        raise FileError(source, f"an old Excel workbook (.xls), or one with a password. {SAVE_AGAIN}")
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive, warnings.catch_warnings():
            # openpyxl warns of each feature that it could not write back.
            warnings.filterwarnings("ignore", module="openpyxl")
            _check_archive(archive, source)
            return _Workbook(data, archive, source).sheets()
    except FileError:
        raise
    except Exception as error:  # Damaged XML can make openpyxl raise nearly anything.
        raise FileError(
            source,
            f"the workbook is damaged or incomplete ({error!s:.100}). "
            "Fetch it again, or open it and save it again.",
        ) from error


def _check_archive(archive: zipfile.ZipFile, source: Path) -> None:
    names = archive.namelist()
    if any(name.endswith((".iwa", "Index.zip")) for name in names):
        raise FileError(source, APPLE_NUMBERS)
    if "content.xml" in names:
        raise FileError(source, f"an OpenDocument file (.ods). {SAVE_AGAIN}")
    if "xl/workbook.bin" in names:
        raise FileError(source, f"a binary Excel workbook (.xlsb). {SAVE_AGAIN}")
    if not any(name.startswith("xl/") for name in names):
        raise FileError(source, "an archive or a document, not a table. Unpack it, or save it as CSV.")
    if len(names) > MAX_PARTS or sum(part.file_size for part in archive.infolist()) > MAX_UNPACKED_BYTES:
        raise FileError(
            source,
            f"the workbook unpacks to more than the limit of {MAX_UNPACKED_BYTES // 2**20} MB or "
            f"{MAX_PARTS:,} parts. Save the sheet that is needed as CSV in UTF-8.",
        )
    for part in archive.infolist():
        with archive.open(part) as file:
            # In pieces, so that a part that understates its size fails its checksum before it fills memory.
            while piece := file.read(2**20):
                if b"<!ENTITY" in piece and part.filename.endswith((".xml", ".rels")):
                    raise ValueError("it defines XML entities")


class _Workbook:
    def __init__(self, data: bytes, archive: zipfile.ZipFile, source: Path) -> None:
        self.data, self.archive, self.source = data, archive, source
        self.cells = self.characters = 0

    def _open(self, values: bool) -> Any:
        import openpyxl

        file = io.BytesIO(self.data)
        return closing(openpyxl.load_workbook(file, read_only=True, data_only=values, keep_links=False))

    def _place(self, sheet: Any) -> Place:
        return Place(self.source).at(f"sheet '{sheet.title}'")

    def sheets(self) -> dict[str, Rows]:
        sheets: dict[str, Rows] = {}
        unsure: dict[str, set[tuple[int, int]]] = {}
        with self._open(values=True) as book:
            for sheet in book.worksheets:
                if sheet.sheet_state == "visible":
                    sheets[sheet.title], unsure[sheet.title] = self._rows(sheet)
        if any(unsure.values()):
            self._refuse_formulas_at(unsure)
        return {name: rows for name, rows in sheets.items() if rows}

    def _filled_cells(self, sheet: Any) -> Iterator[tuple[int, list[Any]]]:
        from openpyxl.cell.read_only import EMPTY_CELL

        sheet.reset_dimensions()  # The range that a sheet claims to use can be far too large, or too small.
        for line, cells in enumerate(sheet.iter_rows(), 1):
            self.cells += len(cells) or 1
            if line > MAX_ROWS or self.cells > MAX_CELLS or self.characters > MAX_FILE_BYTES:
                raise FileError(
                    self._place(sheet),
                    f"larger than the limit of {MAX_ROWS:,} rows, "
                    f"{MAX_CELLS:,} cells or {MAX_FILE_BYTES // 2**20} MB of text for a workbook. Copy the "
                    "filled cells to a new workbook, or save the sheet as CSV in UTF-8.",
                )
            if cells:
                yield line, [cell for cell in cells if cell is not EMPTY_CELL]

    def _rows(self, sheet: Any) -> tuple[Rows, set[tuple[int, int]]]:
        """The rows, and the empty cells that may be formulas which were never calculated."""
        from openpyxl.utils import column_index_from_string

        # In read-only mode openpyxl tells neither of merged cells nor whether a value is a formula's.
        xml = self.archive.read(sheet._worksheet_path)
        has_formulas = FORMULA.search(xml)
        merged = {
            (int(top), column_index_from_string(column.decode())): int(bottom)
            for column, top, bottom in MERGED.findall(xml)
        }
        rows: Rows = []
        unsure = set()
        spanning: dict[int, tuple[int, str]] = {}
        for line, cells in self._filled_cells(sheet):
            texts = {}
            for cell in cells:
                if cell.value is not None:
                    texts[cell.column] = text = cell_text(cell.value, cell.number_format)
                    if bottom := merged.get((line, cell.column)):
                        spanning[cell.column] = bottom, text
                elif has_formulas and cell.data_type != "str":
                    unsure.add((line, cell.column))
            if any(text.strip() for text in texts.values()):
                # A cell that is merged down several rows belongs to each of them.
                spanning = {column: span for column, span in spanning.items() if span[0] >= line}
                texts = {column: text for column, (_, text) in spanning.items()} | texts
                self.cells += max(max(texts) - cells[-1].column, 0)
                self.characters += sum(map(len, texts.values()))
                rows.append((line, [texts.get(column, "") for column in range(1, max(texts) + 1)]))
        width = max((len(cells) for _, cells in rows), default=0)
        if width * len(rows) <= MAX_CELLS:  # As a saved CSV would be; a stray far cell leaves them ragged.
            rows = [(line, cells + [""] * (width - len(cells))) for line, cells in rows]
        return rows, unsure

    def _refuse_formulas_at(self, places: dict[str, set[tuple[int, int]]]) -> None:
        self.cells = 0
        with self._open(values=False) as book:
            for sheet in (sheet for sheet in book.worksheets if places.get(sheet.title)):
                for line, cells in self._filled_cells(sheet):
                    for cell in cells:
                        if cell.data_type == "f" and (line, cell.column) in places[sheet.title]:
                            raise FileError(
                                self._place(sheet).at(f"cell {cell.coordinate}"),
                                "a formula that was never calculated. "
                                "Open the workbook in a spreadsheet and save it.",
                            )


def cell_text(value: object, number_format: str) -> str:
    """What the user sees, but that dates are in ISO order and numbers are neither rounded nor grouped."""
    match value:
        case bool():
            return "TRUE" if value else "FALSE"
        case int() | float():
            return _number_text(value, number_format[:255].partition(";")[0])
        case datetime.datetime():
            return value.isoformat(" ").removesuffix("" if "h" in number_format.lower() else " 00:00:00")
        case datetime.timedelta():
            minutes, seconds = divmod(abs(value).total_seconds(), 60)
            clock = f"{minutes // 60:.0f}:{minutes % 60:02.0f}:{seconds:06.3f}".removesuffix(".000")
            return clock if value.days >= 0 else "-" + clock
    text = str(value)
    if "_x00" in text:  # How a workbook spells control characters.
        text = re.sub("_x00(0[1-9A-F]|1[0-9A-F])_", lambda code: chr(int(code[1], 16)), text)
    return unix_lines(text)


def _number_text(value: float, number_format: str) -> str:
    # Spreadsheets keep 15 digits: those beyond are noise, as in 0.1 + 0.2.
    text = str(value) if isinstance(value, int) else f"{value:.15g}"
    if number_format == "General":
        return text
    if re.fullmatch(r"[#0,.]+ ?%", number_format):
        return f"{Decimal(text).scaleb(2):f}%"
    if (decimals := re.fullmatch(r"(0+)\.(0+)", number_format)) and re.fullmatch(r"-?[\d.]+", text):
        whole, _, fraction = text.partition(".")
        return f"{whole.zfill(len(decimals[1]))}.{fraction.ljust(len(decimals[2]), '0')}"
    if text.isdigit() and PADDED.fullmatch(number_format):
        parts = FORMAT_PART.findall(number_format)
        if places := sum(sign == "0" for _, _, sign in parts):
            text = text.zfill(places)
            first = len(text) - places + 1  # Digits for which the format has no place go in front.
            digits = iter([text[:first], *text[first:]])
            return "".join(next(digits) if part[2] == "0" else "".join(part) for part in parts)
    return text
