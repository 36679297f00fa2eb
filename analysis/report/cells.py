"""A table's values as a reader sees them, on the page and in LaTeX alike."""

import re
from dataclasses import dataclass
from typing import Any

import pandas as pd

from analysis.report.blocks import Scored, Table
from analysis.report.glossary import AS_WRITTEN, Glossary

MAX_ROWS = 1000
MAX_UNBROKEN_CHARACTERS, MAX_ORDINARY_CHARACTERS = 12, 32
MAX_CHARACTERS = 4000
ESTIMATE = re.compile(r"[-+−\d.]+ \[[-+−\d.]+, [-+−\d.]+\]")


@dataclass(frozen=True)
class Cell:
    text: str
    style: str
    key: float | None = None
    """What it sorts by, since the text is rounded."""


@dataclass(frozen=True)
class Grid:
    header: list[Cell]
    rows: list[tuple[Cell, ...]]


def grid_of(table: Table, glossary: Glossary = AS_WRITTEN) -> Grid:
    glossary = AS_WRITTEN if table.verbatim else glossary
    shown = (table.data if table.shown is None else table.shown).iloc[:MAX_ROWS]
    header, columns = [], []
    for name, column in shown.items():
        numeric = pd.api.types.is_numeric_dtype(column) and not pd.api.types.is_bool_dtype(column)
        is_p = _is_p_value(str(name))
        header.append(Cell(_heading(str(name), glossary), "number" if numeric else ""))
        columns.append([_cell(value, numeric, is_p, glossary) for value in column.tolist()])
    return Grid(header, list(zip(*columns, strict=True)))


def clipped(text: str, most: int) -> str:
    return text if len(text) <= most else text[: most - 1] + "…"


def _is_p_value(column: str) -> bool:
    """`p` alone or with a qualifier, such as `equivalence_p` and `p (Holm)`."""
    return "p" in column.replace("_", " ").split()


def _heading(column: str, glossary: Glossary) -> str:
    """Our column names read better with spaces; a model's name keeps its underscores."""
    if column.isidentifier() and column not in glossary.models:
        return glossary.columns.get(column) or column.replace("_", " ").replace("p holm", "p (Holm)")
    return glossary.label(column)


def _cell(value: Any, numeric: bool, is_p: bool, glossary: Glossary) -> Cell:
    if isinstance(value, Scored):
        return _scored(value)
    text = clipped(glossary.cell(value) if isinstance(value, str) else _text(value, is_p), MAX_CHARACTERS)
    if numeric:
        return Cell(text, "number", None if pd.isna(value) else value)
    if ESTIMATE.fullmatch(text):
        return Cell(text, "estimate")
    if len(text) <= MAX_UNBROKEN_CHARACTERS:
        return Cell(text, "short")
    return Cell(text, "" if len(text) <= MAX_ORDINARY_CHARACTERS else "long")


def _scored(value: Scored) -> Cell:
    if value.score in (0, 1):
        mark, style = ("✓", "right") if value.score else ("✗", "wrong")
        return Cell(f"{mark}\N{NO-BREAK SPACE}{value.answer}", f"scored {style}", value.score)
    share = min(max(value.score, 0.01), 0.99)  # Rounding must not turn "some" into "none" or "all".
    return Cell(f"{value.answer} ({share:.0%}\N{NO-BREAK SPACE}✓)", "scored", value.score)


def _text(value: Any, is_p: bool) -> str:
    if pd.api.types.is_scalar(value) and pd.isna(value):
        return "–"
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, float):
        return ("< 0.001" if value < 0.001 else f"{value:.3f}") if is_p else f"{value:z.2f}"
    return str(value)
