"""Choosing the reader for one file, by what is in it."""

import csv
from collections.abc import Collection
from pathlib import Path

from analysis.load.importers.base import Imported
from analysis.load.importers.formats import (
    documents,
    google_forms,
    jspsych,
    mturk,
    pcibex,
    plain,
    prolific,
    psiturk,
    psiturk_database,
    qualtrics,
)
from stimuli.support.errors import UserError
from stimuli.support.files import WORKBOOK_STARTS, decode, read_bytes, unix_lines
from stimuli.support.tables import Rows, read_rows, split_rows

# Qualtrics comes before the recruiters, whose ids it often stores as columns of its own.
TOOLS = (qualtrics.read, jspsych.read_table, mturk.read, prolific.read)
MAX_BROKEN_QUOTES = 100


def read_file(path: Path, name: str, expected: Collection[str]) -> Imported:
    """`name` stands for the participant where the file names none."""
    data = read_bytes(path)
    if data.startswith(psiturk_database.START):
        return psiturk_database.read_database(path, data[:100])
    if data.startswith(WORKBOOK_STARTS):
        rows = read_rows(path, expected)
        return _from_a_tool(rows, path, name, expected) or plain.read_plain(rows, path, expected)
    return read_data(data, path, name, expected)


def read_data(data: bytes, path: Path, name: str, expected: Collection[str]) -> Imported:
    text = unix_lines(decode(data, path))
    if documents.is_json(text):
        return jspsych.read_json(text, path, name)
    if pcibex.is_results(text):
        return pcibex.read_results(text, path)
    try:
        rows = split_rows(text, path, expected)
    except UserError:
        rows, broken = _around_broken_quotes(text)
        if not (imported := _from_a_tool(rows, path, name, expected)):
            raise
        imported.skip("cut off, or a quotation mark is not closed", *(f"{path}, line {n}" for n in broken))
        return imported
    return _from_a_tool(rows, path, name, expected) or plain.read_plain(rows, path, expected)


def _from_a_tool(rows: Rows, path: Path, name: str, expected: Collection[str]) -> Imported | None:
    for read in TOOLS:
        if imported := read(rows, path, name):
            return imported
    if psiturk.is_trialdata(rows):
        return psiturk.read_trialdata(rows, path)
    return google_forms.read(rows, path, name, expected)


def _around_broken_quotes(text: str) -> tuple[Rows, list[int]]:
    """The whole rows of a comma-separated export, and the lines on which the others start."""
    lines = text.split("\n")
    rows: Rows = []
    broken: list[int] = []
    done = 0
    while len(broken) <= MAX_BROKEN_QUOTES:
        start = done
        reader = csv.reader((lines[at] + "\n" for at in range(start, len(lines))), strict=True)
        try:
            for cells in reader:
                if "".join(cells).strip():
                    rows.append((done + 1, cells))
                done = start + reader.line_num
        except csv.Error:
            done += 1
            broken.append(done)
        else:
            return (rows, broken) if broken else ([], [])
    return [], []
