"""Writing the results folder, with each figure in every format."""

import base64
import json
import warnings
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import matplotlib.style
from matplotlib.figure import Figure
from matplotlib.text import Text
from matplotlib.ticker import FixedLocator

from analysis.report.blocks import Picture, Report, Table
from analysis.report.cells import grid_of
from analysis.report.figures import ORANGE, STYLE
from analysis.report.glossary import AS_WRITTEN, Glossary
from analysis.report.latex import latex_table
from analysis.report.page import Image, page
from stimuli.support.files import atomic_folder, file_digest, write_json, write_text
from stimuli.support.tables import write_table

# Without dates, the same results give the same bytes.
FORMATS: dict[str, dict[str, Any]] = {"svg": {"Date": None}, "pdf": {"CreationDate": None}, "png": {}}
PRINT_DPI, PRINT_INCHES = 300, 7
"""A figure wider than a page's text is scaled down in print, and so needs no more dots than this."""


def save_figure(
    picture: Picture,
    folder: Path,
    simulated: bool,
    earlier: Path | None = None,
    glossary: Glossary = AS_WRITTEN,
) -> Image:
    """A PDF or PNG names the SVG that it matches, so one in the folder `earlier` need not be drawn again."""
    folder.mkdir(exist_ok=True)
    # From the defaults, so that a user's matplotlibrc changes nothing.
    with matplotlib.style.context(["default", STYLE]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        figure = picture.draw()
        _reword(figure, glossary)
        if simulated:
            figure.suptitle("SIMULATED people", color=ORANGE)
        # Layout costs more than drawing, and matplotlib would do it again for each format.
        if engine := figure.get_layout_engine():
            engine.execute(figure)
        dpi = PRINT_DPI * min(1, PRINT_INCHES / figure.get_figwidth())
        about = {"Title": f"SIMULATED: {picture.name}" if simulated else picture.name}
        for suffix, metadata in FORMATS.items():
            path = folder / f"{picture.name}.{suffix}"
            if earlier and "Subject" in about and _copied(earlier / path.name, path, about["Subject"]):
                continue
            figure.set_layout_engine(None)
            figure.savefig(path, dpi=dpi, metadata=metadata | about)
            if suffix == "svg":
                about["Subject"] = f"SVG SHA-256 {file_digest(path)}"
    sizes = [float(text.get_fontsize()) for text in figure.findobj(Text) if text.get_text()]
    svg = base64.b64encode((folder / f"{picture.name}.svg").read_bytes()).decode()
    return Image(svg, figure.get_figwidth(), figure.get_figheight(), min(sizes, default=STYLE["font.size"]))


def _reword(figure: Figure, glossary: Glossary) -> None:
    """Titles, axis labels and named ticks read as the page's tables do."""
    for axes in figure.axes:
        for text in (axes.title, axes.xaxis.label, axes.yaxis.label):
            text.set_text(glossary.prose(text.get_text()))
        for axis in (axes.xaxis, axes.yaxis):
            if isinstance(locator := axis.get_major_locator(), FixedLocator):
                names = axis.get_major_formatter().format_ticks(list(locator()))
                if (words := list(map(glossary.label, names))) != names:
                    axis.set_ticklabels(words)


def _copied(source: Path, target: Path, mark: str) -> bool:
    data = source.read_bytes() if source.is_file() else b""
    if matches := mark.encode() in data:
        target.write_bytes(data)
    return matches


def write_results(report: Report, out: Path) -> None:
    earlier = _files_of_last_run(out)
    with atomic_folder(out) as scratch:
        for name, table in report.tables.items():
            write_table(table, scratch / "tables" / f"{name}.csv")
        grids, images = {}, {}
        for block in report.blocks:
            if isinstance(block, Table):
                grids[block.name] = grid = grid_of(block, report.glossary)
                if block.latex:
                    worded = replace(block, caption=report.glossary.prose(block.caption))
                    text = latex_table(worded, grid, report.simulated and block.of_people)
                    write_text(scratch / "tables" / f"{block.name}.tex", text)
            elif isinstance(block, Picture):
                marked = report.simulated and block.of_people
                images[block.name] = save_figure(
                    block, scratch / "figures", marked, out / "figures", report.glossary
                )
        for name, text in report.files.items():
            write_text(scratch / name, text)
        files = sorted(_files_in(scratch))
        write_text(scratch / "report.html", page(report, grids, images))
        write_json(scratch / "summary.json", {**report.summary, "files": files})
    # A file left from an earlier run, perhaps of simulated people, would pass for one of this run's.
    for name in earlier.difference(files).intersection(_files_in(out)):
        (out / name).unlink()


def _files_in(folder: Path) -> list[str]:
    paths = [*folder.glob("*"), *folder.glob("*/*")]
    return [path.relative_to(folder).as_posix() for path in paths if path.is_file()]


def _files_of_last_run(out: Path) -> set[str]:
    with suppress(OSError, ValueError, KeyError, TypeError):
        return set(json.loads((out / "summary.json").read_bytes())["files"])
    return set()
