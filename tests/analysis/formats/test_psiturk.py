import json
import sqlite3
from contextlib import closing

import pytest

from analysis.load.importers.exports import read_export
from analysis.load.importers.overview import contents
from stimuli.support.errors import UserError


def test_trialdata_goes_on_past_broken_rows(read):
    imported = read(
        'W:A,0,1,"[""a"", null, 3]"\nW:A,1,2,"{""cut\nW:B,0,3,"{""Word"": ""none""}"\nW:B,1,4,{oops}\n'
    )
    assert imported.table[["participant", "value_1", "value_2", "value_3", "word"]].to_numpy().tolist() == [
        ["W:A", "a", "", "3", ""],
        ["W:B", "", "", "", "none"],
    ]
    assert sorted(note[-9:] for note in imported.notes()) == ["(line 2).", "(line 4)."]


def test_trialdata_as_a_spreadsheet_saves_it(read):
    table = read(';W:A;0.0;1;"[""a""]"\n;W:B;1.0;2;"[""b""]"\n').table
    assert table[["participant", "value_1"]].to_numpy().tolist() == [["W:A", "a"], ["W:B", "b"]]


@pytest.mark.parametrize(
    ("table", "journal"), [("assignments", "delete"), ("turkdemo", "wal"), ('my "study"', "delete")]
)
def test_a_database_is_read_and_left_untouched(tmp_path, table, journal):
    path = tmp_path / "a ?é#.db"
    trial = {"current_trial": 0, "dateTime": 5, "trialdata": {"answer": "é", "status": "own"}}
    good = json.dumps({"data": [trial, 7], "questiondata": {"age": "31"}})
    records = [None, "{}", '{"data": [', "[]", good, good.encode()]
    name = '"' + table.replace('"', '""') + '"'
    with closing(sqlite3.connect(path)) as database, database:
        database.execute(f"PRAGMA journal_mode = {journal}")
        database.execute(f"CREATE TABLE {name} (uniqueid, ipaddress, cond, status, mode, datastring)")
        database.executemany(
            f"INSERT INTO {name} VALUES (?, '203.0.113.1', 1, 3, 'live', ?)", list(enumerate(records))
        )
    before = path.read_bytes()
    imported = read_export(path)
    assert imported.table["participant"].tolist() == ["4", "5"]
    assert imported.table.loc[1].to_dict() == {
        **{"participant": "4", "condition": "1", "status": "3", "mode": "live", "current_trial": "0"},
        **{"datetime": "5", "question_age": "31", "answer": "é", "status_2": "own"},
    }
    assert {reason: len(rows) for reason, rows in imported.skipped.items()} == {
        "nothing was saved": 3,
        "not valid JSON": 1,
        "a trial without trialdata": 2,
    }
    assert contents(imported) == ["2 rows", "2 trials", "6 records"]
    assert path.read_bytes() == before and list(tmp_path.iterdir()) == [path]


def test_another_database_names_its_tables(tmp_path):
    with closing(sqlite3.connect(tmp_path / "other.db")) as database:
        database.execute("CREATE TABLE books (title)")
    with pytest.raises(UserError, match="books"):
        read_export(tmp_path / "other.db")
