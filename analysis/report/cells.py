"""A table's values as a reader sees them, on the page and in LaTeX alike."""

import re
from dataclasses import dataclass
from typing import Any

import pandas as pd

from analysis.report.blocks import Scored, Table

MAX_ROWS = 1000
MAX_UNBROKEN_CHARACTERS = 32
MAX_CHARACTERS = 4000
ESTIMATE = re.compile(r"[-+\d.]+ \[[-+\d.]+, [-+\d.]+\]")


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


def grid_of(table: Table) -> Grid:
    shown = (table.data if table.shown is None else table.shown).iloc[:MAX_ROWS]
    header, columns = [], []
    for name, column in shown.items():
        numeric = pd.api.types.is_numeric_dtype(column) and not pd.api.types.is_bool_dtype(column)
        is_p = _is_p_value(str(name))
        header.append(Cell(_heading(str(name)), "number" if numeric else ""))
        columns.append([_cell(value, numeric, is_p) for value in column.tolist()])
    return Grid(header, list(zip(*columns, strict=True)))


def clipped(text: str, most: int) -> str:
    return text if len(text) <= most else text[: most - 1] + "…"


def _is_p_value(column: str) -> bool:
    """`p` alone or with a qualifier, such as `equivalence_p` and `p (Holm)`."""
    return "p" in column.replace("_", " ").split()


def _heading(column: str) -> str:
    """Our column names read better with spaces; a model's name stays as it is."""
    return column.replace("_", " ") if column.isidentifier() else column


def _cell(value: Any, numeric: bool, is_p: bool) -> Cell:
    if isinstance(value, Scored):
        return _scored(value)
    text = clipped(_text(value, is_p), MAX_CHARACTERS)
    if numeric:
        return Cell(text, "number", None if pd.isna(value) else value)
    if ESTIMATE.fullmatch(text):
        return Cell(text, "estimate")
    return Cell(text, "short" if len(text) <= MAX_UNBROKEN_CHARACTERS else "long")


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
