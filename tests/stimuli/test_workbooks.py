import datetime
import io
import zipfile

import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from stimuli.study import Study
from stimuli.support import workbooks
from stimuli.support.errors import UserError
from stimuli.support.tables import read_rows, read_table

COLUMNS = ["participant", "item", "response"]
TABLE = [COLUMNS, ["p1", "x", "none"]]
SHEET = "xl/worksheets/sheet1.xml"


@pytest.fixture
def path(tmp_path):
    return tmp_path / "book.csv"  # The content decides.


def workbook(**sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    return book


def parts(book):
    book.save(saved := io.BytesIO())
    with zipfile.ZipFile(saved) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def pack(path, contents):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in contents.items():
            archive.writestr(name, content)
    return path


def edited(path, old, new, rows=TABLE):
    contents = parts(workbook(data=rows))
    assert old in contents[SHEET]
    return pack(path, contents | {SHEET: contents[SHEET].replace(old, new)})


def test_cells_read_as_they_are_seen(path):
    cases = [
        (True, "General", "TRUE"),
        ("007", "@", "007"),
        (7, "000", "007"),
        (1234, "000", "1234"),
        (7, '"P"00', "P07"),
        (1002, "000\\-000", "001-002"),
        (0.1 + 0.2, "General", "0.3"),
        (1.5, "0.00", "1.50"),
        (812.3456, "0.0", "812.3456"),
        (1234, "#,##0", "1234"),
        (1200, "0E+00", "1200"),
        (0.07, "0%", "7%"),
        (datetime.date(2024, 2, 1), "dd/mm/yyyy", "2024-02-01"),
        (datetime.datetime(2024, 2, 1, 9, 30), "m/d/yy h:mm", "2024-02-01 09:30:00"),
        (datetime.time(9, 30), "h:mm", "09:30:00"),
        (datetime.timedelta(hours=26, seconds=5), "[h]:mm:ss", "26:00:05"),
        ("#N/A", "General", "#N/A"),
        ("two_x000D_\nlines", "General", "two\nlines"),
    ]
    book = workbook(data=[[value] for value, _, _ in cases])
    for (cell,), (_, number_format, _) in zip(book["data"].rows, cases, strict=True):
        cell.number_format = number_format
    book.save(path)
    assert [cells[0] for _, cells in read_rows(path)] == [text for _, _, text in cases]


def test_the_table_is_found_among_titles_and_other_sheets(path):
    data = [["Pilot"], [], [None, "Participant", "Item", "Response"], [None, "p1", "x"], [None, None, "y", 2]]
    book = workbook(notes=[["response", "what was typed"]], empty=[], data=data, old=TABLE)
    book["old"].sheet_state = "hidden"
    book["data"].merge_cells("B4:B5")
    book.save(path)
    table = read_table(path, COLUMNS).to_dict("split")
    assert table == {"index": [4, 5], "columns": COLUMNS, "data": [["p1", "x", ""], ["p1", "y", "2"]]}


def test_two_sheets_that_fit_are_named(path):
    workbook(monday=TABLE, tuesday=[row[1:] for row in TABLE]).save(path)
    with pytest.raises(UserError, match="sheets 'monday', 'tuesday'"):
        read_table(path, COLUMNS)


def test_a_formula_gives_its_saved_value(path):
    rows = [COLUMNS, ["p1", "x", "=1+1"]]
    workbook(data=rows).save(path)
    with pytest.raises(UserError, match="cell C2: a formula that was never calculated"):
        read_rows(path)
    assert read_rows(edited(path, b"</f>", b"</f><v>2</v>", rows))[1][1] == ["p1", "x", "2"]
    assert read_rows(edited(path, b'r="C2"', b'r="C2" t="str"', rows))[1][1] == ["p1", "x", ""]


@pytest.mark.parametrize("claimed", [b"A1:XFD1048576", b"A1:A1"])
def test_the_range_that_a_sheet_claims_does_not_matter(path, claimed):
    assert read_rows(edited(path, b"A1:C2", claimed)) == list(enumerate(TABLE, 1))


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        (b'<row r="2"', b'<row r="99999999999"', "limit of 1,000 rows"),
        (b"</sheetData>", b'<row><c r="XFD1"/></row>' * 9 + b"</sheetData>", "100,000 cells"),
        (b"</sheetData>", b" " * 2**21 + b"</sheetData>", "unpacks to more than the limit of 1 MB"),
        (b"<worksheet", b'<!DOCTYPE a [<!ENTITY b "c">]><worksheet', "XML entities"),
        (b"</sheetData>", b"", "damaged"),
    ],
    ids=range(5),
)
def test_limits(path, monkeypatch, old, new, message):
    for limit, value in {"MAX_ROWS": 1000, "MAX_CELLS": 100_000, "MAX_UNPACKED_BYTES": 2**20}.items():
        monkeypatch.setattr(workbooks, limit, value)
    with pytest.raises(UserError, match=message):
        read_rows(edited(path, old, new))


def test_other_formats_are_named(path):
    for part, message in {"content.xml": ".ods", "Index/Document.iwa": "Numbers", "a.csv": "Unpack"}.items():
        with pytest.raises(UserError, match=message):
            read_rows(pack(path, {part: b""}))
    path.write_bytes(b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1")
    with pytest.raises(UserError, match=r"\(\.xls\).*Save it as \.xlsx"):
        read_rows(path)


def test_a_study_kept_in_workbooks(folder):
    before = Study(folder).items
    for name in ("words", "items"):
        workbook(data=[cells for _, cells in read_rows(folder / f"{name}.csv")]).save(folder / f"{name}.xlsx")
        (folder / f"{name}.csv").unlink()
    assert Study(folder).items.equals(before)


WHOLE = parts(workbook(data=[*TABLE, [1.5, True, datetime.date(2024, 2, 1)]]))


@given(
    st.sampled_from([SHEET, SHEET, "xl/styles.xml", "xl/workbook.xml"]),
    st.integers(0, 10**4),
    st.sampled_from([b"", b"9", b"-", b"e", b"A", b"<", b'"', b"\xff"]),
)
def test_a_damaged_workbook_gives_text_or_a_message(path, part, at, new):
    at %= len(WHOLE[part])
    try:
        rows = read_rows(pack(path, WHOLE | {part: WHOLE[part][:at] + new + WHOLE[part][at + 1 :]}), COLUMNS)
    except UserError as error:
        assert str(path) in error.message
    else:
        assert all(isinstance(cell, str) for _, cells in rows for cell in cells)
