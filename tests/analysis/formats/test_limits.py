"""Input that is too large, damaged or arbitrary ends in a table or a UserError."""

import json
import os
import pickle
import sqlite3
import zipfile
from contextlib import closing

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from analysis.load.importers.exports import read_export
from analysis.load.importers.formats import folders
from analysis.load.importers.overview import contents
from stimuli.support.errors import UserError
from stimuli.support.tables import table_text

QUICK = settings(max_examples=70, deadline=None, derandomize=True, database=None)
TRIAL = '{"trial_type":"t","trial_index":0,"subject":"s","response":{"Q0":"a"}}'
SEEDS = [
    f"[{TRIAL},{TRIAL}]\n{TRIAL}{TRIAL}",
    'rt,trial_type,trial_index,responses\n1,t,0,"{""Q0"":""a""}"\n',
    'W:A,0,1,"[""a""]"\nW:A,1,2,"{""b"": 1}"\n',
    'StartDate,Status,ResponseId,Q1\nStart,Type,Id,Why?\n"{""ImportId"":1}",,,\n2024,0,R_a,x\n',
    "V1,V2,V3,Q1\nResponseID,Name,Finished,Why?\nR_a,n,1,x\n",
    "Timestamp,Why?\n2024,x\n",
    'HITId,WorkerId,Answer.taskAnswers\nH,W,"[{""a"":1}]"\n',
    "Submission id,Participant id,Status\ns,p,x\n",
    "# Line 1:\n# Col. 2: MD5 hash of participant\n# Line 2:\n# 4. Item number.\n1,a,P,1,0,t,NULL,x%2C\n",
]
PIECES = [*',;"\n\t[]{}#:\\²', "", "participant", "trial_type", "null", "\\ud800", "\\u0000", "9" * 5000]
KEYS = st.sampled_from(
    [
        *(
            "data",
            "trialdata",
            "trial_type",
            "trial_index",
            "response",
            "responses",
            "participant",
            "subject",
        ),
        *("questiondata", "studyResults", "id", "urlQueryParameters", "study_result", "", "\ud800"),
    ]
)
VALUES = st.recursive(
    st.none() | st.integers(-1, 2) | st.floats() | KEYS,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(KEYS, inner, max_size=4),
    max_leaves=10,
)


@pytest.fixture(scope="module")
def scratch(tmp_path_factory):
    return tmp_path_factory.mktemp("arbitrary") / "export"


def check(path, content=None):
    if content is not None:
        path.write_bytes(content)
    try:
        imported = read_export(path)
    except UserError as error:
        assert str(path) in error.message
        return
    table = imported.table
    assert table.index.is_unique and table.columns.is_unique and imported.places.index.equals(table.index)
    assert not table.isna().any(axis=None)
    assert "".join([table_text(table), *imported.notes(), *contents(imported)]).encode()


@pytest.mark.slow
@QUICK
@given(
    st.sampled_from(SEEDS),
    st.lists(st.tuples(st.integers(0, 150), st.integers(0, 30), st.sampled_from(PIECES)), max_size=4),
)
def test_damaged_text(scratch, text, edits):
    for at, length, piece in edits:
        at %= len(text) + 1
        text = text[:at] + piece + text[at + length :]
    check(scratch, text.encode())


@settings(QUICK, max_examples=25)
@given(VALUES, VALUES)
def test_any_json_in_any_container(scratch, zipped, first, second):
    check(scratch, f"{json.dumps(first)}\n{json.dumps(second)}".encode())
    check(
        scratch,
        zipped({"study_result_1/comp-result_1/data.txt": [first], "metadata.json": json.dumps(second)}),
    )
    scratch.unlink()
    with closing(sqlite3.connect(scratch)) as database, database:
        database.execute("PRAGMA synchronous = OFF")
        database.execute("CREATE TABLE t (uniqueid, datastring)")
        record = {"data": [{"trialdata": first}, second], "questiondata": second}
        database.executemany("INSERT INTO t VALUES ('p', ?)", [[json.dumps(first)], [json.dumps(record)]])
    check(scratch)


@QUICK
@given(st.lists(st.tuples(st.integers(0, 600), st.integers(0, 255)), min_size=1, max_size=3))
def test_damaged_archives(scratch, zipped, edits):
    data = bytearray(zipped({"study_result_1/comp-result_1/data.txt": SEEDS[0], "a.csv": SEEDS[1]}))
    for at, byte in edits:
        data[at % len(data)] = byte
    check(scratch, bytes(data))


@pytest.mark.parametrize(
    ("limit", "value", "cause"), [("MAX_FILES", 2, "limit of 2 files"), ("MAX_TOTAL_BYTES", 2**20, "1 MB")]
)
def test_an_archive_past_a_limit_is_refused_unread(read, zipped, monkeypatch, limit, value, cause):
    archive = zipped({f"{number}.csv": "0" * 400_000 for number in range(3)})
    monkeypatch.setattr(folders, limit, value)
    monkeypatch.setattr(zipfile.ZipFile, "open", lambda *_: pytest.fail("unpacked"))
    with pytest.raises(UserError, match=cause):
        read(archive)


def test_compression_that_cannot_be_bounded_is_refused(read, zipped):
    with pytest.raises(UserError, match="unusual"):
        read(zipped({"a.csv": SEEDS[1]}, zipfile.ZIP_BZIP2))


def test_a_small_file_cannot_ask_for_a_huge_table(read):
    with pytest.raises(UserError, match="limit"):
        read([{f"field{number}": 1} for number in range(11_000)])


def test_fields_repeated_on_every_row_count_towards_the_limit(read):
    with pytest.raises(UserError, match="limit"):
        read({"note": "x" * 10**6, "trials": [{"rt": 1}] * 2000})


def test_a_pickle_is_never_run(read, tmp_path):
    class Payload:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "ran"),)

    with pytest.raises(UserError):
        read(pickle.dumps(Payload()), "data.pkl")
    assert not (tmp_path / "ran").exists()
