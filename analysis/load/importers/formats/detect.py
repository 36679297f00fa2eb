"""Choosing the reader for one file, by what is in it."""

import csv
from collections.abc import Collection
from pathlib import Path

from analysis.load.importers.base import Imported
from analysis.load.importers.formats import (
    gorilla,
    jspsych,
    magpie,
    pcibex,
    plain,
    psiturk,
    psychopy,
    surveys,
)
from analysis.load.importers.formats.json_data import is_json
from stimuli.support.errors import FileError
from stimuli.support.files import WORKBOOK_STARTS, File, decode, path_of, read_bytes, unix_lines
from stimuli.support.places import Place
from stimuli.support.tables import Rows, read_rows, split_rows

MAX_BROKEN_QUOTES = 100


def read_file(file: File, name: str, expected: Collection[str]) -> Imported:
    """`name` stands for the participant where the file names none. In memory, only text is read."""
    data, path = read_bytes(file), path_of(file)
    if isinstance(file, Path) and data.startswith(psiturk.DATABASE_START):
        return psiturk.read_database(path, data[:100])
    if isinstance(file, Path) and data.startswith(WORKBOOK_STARTS):
        rows = read_rows(path, expected)
        return _from_a_tool(rows, path, name, expected) or plain.read_table(rows, path, expected)
    text = unix_lines(decode(data, path))
    if is_json(text):
        return jspsych.read_json(text, path, name)
    if pcibex.is_results(text):
        return pcibex.read_results(text, path)
    try:
        rows = split_rows(text, path, expected)
    except FileError:
        rows, broken = _around_broken_quotes(text)
        if not (imported := _from_a_tool(rows, path, name, expected)):
            raise
        imported.skip("cut off, or a quotation mark is not closed", *(Place(path, line) for line in broken))
        return imported
    return _from_a_tool(rows, path, name, expected) or plain.read_table(rows, path, expected)


def _from_a_tool(rows: Rows, path: Path, name: str, expected: Collection[str]) -> Imported | None:
    # Qualtrics comes before the recruiters, whose ids it often stores as columns of its own.
    return (
        surveys.read_qualtrics(rows, path)
        or gorilla.read_export(rows, path)
        or magpie.read_results(rows, path)
        or jspsych.read_csv(rows, path, name)
        or psychopy.read_summary(rows, path, name)
        or psychopy.read_trials(rows, path, name)
        or surveys.read_mturk(rows, path)
        or surveys.read_prolific(rows, path)
        or psiturk.read_trialdata(rows, path)
        or surveys.read_google_form(rows, path, name, expected)
    )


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
