"""A table that no known tool wrote."""

import re
from collections.abc import Collection
from pathlib import Path

import pandas as pd

from analysis.load.importers.base import Format, Imported
from analysis.load.importers.columns import filled
from stimuli.support.cells import MISSING
from stimuli.support.places import Place
from stimuli.support.tables import HEADER_SEARCH_ROWS, NUMBER, Rows, to_table, written_header

ASKS = re.compile(r"\W*\w.*(\?|__)", re.S)


def read_table(rows: Rows, path: Path, expected: Collection[str]) -> Imported:
    table = to_table(rows, path, expected)
    written = written_header(rows, expected)
    places = pd.Series([Place(path, line) for line in table.index], table.index, dtype=object)
    questions = {column: written.get(column, column) for column in table.columns}
    imported = Imported(path, Format.TABLE, table, places, questions=questions)
    if len(table) > 1:
        _check_second_header(imported)
    return imported


def _check_second_header(imported: Imported) -> None:
    """Survey tools put each question's text under its name, where it would count as a person."""
    table, place = imported.table, imported.places.iloc[0]
    first = filled(table.iloc[0]).str.strip()
    if any(map(NUMBER.fullmatch, first)):
        return
    below = table.iloc[1:HEADER_SEARCH_ROWS].to_dict("list")
    odd = [text for name, text in first.items() if _stands_out(text, below[name])]
    questions = [text for text in odd if ASKS.match(text[:1000]) or len(text.split()) > 2]
    if questions and len(questions) >= len(first) / 2:
        imported.skip("the questions' texts, as a second header", place)
        imported.table, imported.places = table.iloc[1:], imported.places.iloc[1:]
        imported.questions |= first.to_dict()
    elif questions or len(odd) > 1:
        imported.remarks.append(
            f"Line {place.line} is read as data, though it has words unlike the cells below them. If it is "
            "a second header, delete it."
        )


def _stands_out(text: str, below: list[str]) -> bool:
    """Words above numbers, or a question above none."""
    cells = [cell.strip()[:1000] for cell in below if cell.strip().casefold() not in MISSING]
    if not cells or text.casefold() in MISSING or not any(map(str.isalpha, text)):
        return False
    return all(map(NUMBER.fullmatch, cells)) or (
        bool(ASKS.match(text[:1000])) and not any(map(ASKS.match, cells))
    )
