"""What a report is made of. Every table is also saved as CSV and LaTeX, and every figure as image files."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, Literal

import pandas as pd
from matplotlib.figure import Figure

from analysis.report.glossary import Glossary


@dataclass(frozen=True)
class Text:
    text: str
    style: str = ""
    verbatim: bool = False
    """Whether it keeps models' long names and columns' own names, as a source or a command must."""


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
    verbatim: bool = False
    """Whether the page keeps models' long names and columns' own names, as a record of the run must."""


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


Topic = Literal["participants", "materials", "procedure", "models", "analysis"]


@dataclass(frozen=True)
class Chapter:
    """All that one question of the analysis adds to the results. An empty one adds nothing."""

    sections: list[Section] = field(default_factory=list)
    summary: dict[str, Any] = field(default_factory=dict)
    """Keys of summary.json. One that an earlier chapter filled with a table of keys is extended."""
    headlines: dict[str, list[str]] = field(default_factory=dict)
    """Sentences under their headings: the results with their statistics, folded below the first screen."""
    methods: dict[Topic, list[str]] = field(default_factory=dict)
    """Sentences for each part of the methods, in the past tense."""
    files: dict[str, str] = field(default_factory=dict)
    """Further text files, by their path within the results folder."""
    notes: list[str] = field(default_factory=list)
    """Folded on the page, and in the terminal as far as they fit."""
    terminal: list[str] = field(default_factory=list)
    """Lines that the terminal has in place of a table."""
    appendix: bool = False
    """Whether it belongs among the details at the end."""
    finding: list[str] = field(default_factory=list)
    """Plain sentences for the first screen and the terminal, the most important first."""
    opening: list[Block] = field(default_factory=list)
    """What follows the finding on the first screen: the report's one figure, or its table of scores."""
    warnings: list[str] = field(default_factory=list)
    """What a reader must know before believing the finding. Never folded, and always in the terminal."""
    leads: bool = False
    """Whether its finding and opening come before those of the general chapters."""


@dataclass(frozen=True)
class Opening:
    """The first screen, which is never folded."""

    lead: list[Text]
    finding: list[str]
    warnings: list[str]
    picture: Picture | None
    beside: list[Block]
    """The tables of scores, which stand beside the picture where there is room."""


@dataclass(frozen=True)
class Report:
    title: str
    simulated: bool
    opening: Opening
    parts: dict[str, list[Section]]
    """Each section of level 2 is folded away, with those of level 3 that follow it."""
    glossary: Glossary
    files: dict[str, str]
    summary: dict[str, Any]
    terminal: str

    @property
    def blocks(self) -> list[Block]:
        first = [self.opening.picture] if self.opening.picture else []
        folded = (block for part in self.parts.values() for section in part for block in section.blocks)
        return [*first, *self.opening.beside, *folded]

    @property
    def tables(self) -> dict[str, pd.DataFrame]:
        """By name, as their files hold them."""
        return {
            block.name: block.data.assign(data="SIMULATED")
            if self.simulated and block.of_people
            else block.data
            for block in self.blocks
            if isinstance(block, Table)
        }
