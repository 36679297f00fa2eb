"""Writing the results folder, with each figure in every format."""

import base64
import json
import warnings
from contextlib import suppress
from pathlib import Path
from typing import Any

import jinja2
import matplotlib.style

from analysis.report.blocks import Block, Picture, Points, Report, Table
from analysis.report.cells import grid_of
from analysis.report.figures import ORANGE, STYLE
from analysis.report.latex import latex_table
from stimuli.support.files import atomic_folder, file_digest, write_json, write_text
from stimuli.support.tables import write_table

# Without dates, the same results give the same bytes.
FORMATS: dict[str, dict[str, Any]] = {"svg": {"Date": None}, "pdf": {"CreationDate": None}, "png": {}}
PRINT_DPI, PRINT_INCHES = 300, 7
"""A figure wider than a page's text is scaled down in print, and so needs no more dots than this."""


def save_figure(picture: Picture, folder: Path, simulated: bool, earlier: Path | None = None) -> None:
    """A PDF or PNG names the SVG that it matches, so one in the folder `earlier` need not be drawn again."""
    folder.mkdir(exist_ok=True)
    # From the defaults, so that a user's matplotlibrc changes nothing.
    with matplotlib.style.context(["default", STYLE]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        figure = picture.draw()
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
        parts = {
            name: [
                {
                    "title": section.title,
                    "level": section.level,
                    "blocks": [_saved(block, scratch, out, report.simulated) for block in section.blocks],
                }
                for section in sections
            ]
            for name, sections in report.parts.items()
        }
        for name, text in report.files.items():
            write_text(scratch / name, text)
        files = sorted(_files_in(scratch))
        environment = jinja2.Environment(loader=jinja2.PackageLoader("analysis.report", "."), autoescape=True)
        page = environment.get_template("report.html").render(
            title=report.title, simulated=report.simulated, parts=parts
        )
        write_text(scratch / "report.html", page)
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


def _saved(block: Block, folder: Path, earlier: Path, simulated: bool) -> dict[str, Any]:
    """Writes the block's LaTeX or images, and returns what the page needs."""
    if isinstance(block, Table):
        marked, grid = simulated and block.of_people, grid_of(block)
        if block.latex:
            write_text(folder / "tables" / f"{block.name}.tex", latex_table(block, grid, marked))
        return {"kind": "table", "block": block, "header": grid.header, "rows": grid.rows}
    if isinstance(block, Picture):
        save_figure(block, folder / "figures", simulated and block.of_people, earlier / "figures")
        svg = (folder / "figures" / f"{block.name}.svg").read_bytes()
        return {"kind": "picture", "block": block, "svg": base64.b64encode(svg).decode()}
    return {"kind": "points" if isinstance(block, Points) else "text", "block": block}
