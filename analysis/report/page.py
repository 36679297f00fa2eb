"""report.html: the first screen, and all the rest in folds."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import jinja2

from analysis.report.blocks import Picture, Points, Report, Section, Table
from analysis.report.cells import Cell, Grid
from stimuli.support.prose import plural

PIXELS_AN_INCH, POINTS_AN_INCH = 96, 72
LEGIBLE_PIXELS = 9
PHONE_CHARACTERS = 52
"""The width of a phone's screen, in a table's characters."""
MAX_STACKED_ROWS = 60


@dataclass(frozen=True)
class Image:
    svg: str
    """In base 64."""
    width: float
    height: float
    """In inches."""
    smallest_text: float
    """In points."""

    @property
    def pixels(self) -> tuple[int, int]:
        return round(self.width * PIXELS_AN_INCH), round(self.height * PIXELS_AN_INCH)

    @property
    def least_pixels(self) -> int:
        """The width at which its smallest text is still legible. On a narrower screen it scrolls."""
        return round(self.width * POINTS_AN_INCH * LEGIBLE_PIXELS / self.smallest_text)


@dataclass(frozen=True)
class Fold:
    sections: list[tuple[str, Section]]
    """A section and its subsections, each with its id on the page."""

    @property
    def holds(self) -> str:
        """What a reader would find on opening it."""
        (_, first), *subsections = self.sections
        blocks = [block for _, section in self.sections for block in section.blocks]
        titles = [section.title for _, section in subsections]
        titles = titles or [block.heading for block in first.blocks if isinstance(block, Points)]
        counts = {
            noun: sum(isinstance(block, kind) for block in blocks)
            for noun, kind in (("figure", Picture), ("table", Table))
        }
        return " · ".join([*filter(None, titles), *(plural(n, noun) for noun, n in counts.items() if n)])


def page(report: Report, grids: Mapping[str, Grid], images: Mapping[str, Image]) -> str:
    """`grids` and `images` are those of the report's tables and pictures, by name."""
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("analysis.report", "."), autoescape=True, undefined=jinja2.StrictUndefined
    )
    environment.filters |= {"worded": report.glossary.prose, "kind": lambda block: type(block).__name__}
    ids: set[str] = set()
    return environment.get_template("report.html").render(
        report=report,
        parts={name: _folds(sections, ids) for name, sections in report.parts.items()},
        grids=grids,
        images=images,
        stacked_widths=stacked_widths,
    )


def _folds(sections: Sequence[Section], ids: set[str]) -> list[Fold]:
    folds: list[Fold] = []
    for section in sections:
        # From the title, so that a link to a section outlasts a change in those before it.
        name = "section-" + re.sub(r"\W+", "-", section.title.casefold()).strip("-")
        while name in ids:
            name += "-again"
        ids.add(name)
        if section.level == 2 or not folds:
            folds.append(Fold([]))
        folds[-1].sections.append((name, section))
    return folds


def stacked_widths(table: Table, grid: Grid) -> list[str]:
    """A row too wide for a phone becomes a block of labelled values, each on a "half" or a "full" line.

    Empty for a table that stays in columns: one that fits, or data to sort or search, which scroll.
    """
    columns = list(zip(grid.header, *grid.rows, strict=True))[table.grouped :]
    if table.sortable or not 0 < len(grid.rows) <= MAX_STACKED_ROWS:
        return []
    if sum(1.5 + max(map(_unbroken, column)) for column in columns) <= PHONE_CHARACTERS:
        return []
    lengths = (len(heading.text) + max(len(cell.text) for cell in cells) for heading, *cells in columns)
    return ["half" if length + 3 <= PHONE_CHARACTERS / 2 else "full" for length in lengths]


def _unbroken(cell: Cell) -> int:
    """Its longest run of characters. A line may break at a space or hyphen, but not within an interval."""
    if cell.style == "short":
        return len(cell.text)
    return max(map(len, re.split(r"(?: |(?<=\w)-)(?![^[]*\])", cell.text)))
