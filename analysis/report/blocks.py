"""What a report is made of. Every table is also saved as CSV and LaTeX, and every figure as image files."""

from collections.abc import Callable
from dataclasses import dataclass, field

import pandas as pd
from matplotlib.figure import Figure


@dataclass(frozen=True)
class Text:
    text: str
    style: str = ""


@dataclass(frozen=True)
class Points:
    heading: str
    sentences: list[str]


@dataclass(frozen=True)
class Scored:
    """A cell of a shown table: an answer, marked and sorted by its score."""

    score: float
    answer: str


@dataclass(frozen=True)
class Table:
    name: str
    caption: str
    data: pd.DataFrame
    shown: pd.DataFrame | None = None
    """For the page, where that should be shorter or more readable than the file."""
    folded: bool = False
    grouped: bool = False
    """On the page, the first column becomes a heading above each run of rows that share it."""
    of_people: bool = True
    """Whether it is marked when the people are simulated."""
    sortable: bool = False
    latex: bool = True
    """False for raw data, which no paper would print."""


@dataclass(frozen=True)
class Picture:
    name: str
    caption: str
    draw: Callable[[], Figure]
    of_people: bool = True
    description: str = ""
    """For those who cannot see it, where the caption would not do."""


Block = Text | Points | Table | Picture


@dataclass(frozen=True)
class Section:
    title: str
    blocks: list[Block] = field(default_factory=list)
    level: int = 2
