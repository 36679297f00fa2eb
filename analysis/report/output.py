"""Writing the results folder."""

import base64
import json
from contextlib import suppress
from pathlib import Path
from typing import Any

import jinja2
import pandas as pd

from analysis.chapters.overview import methods_paragraph, report_chapters, summary
from analysis.dataset import Dataset
from analysis.parts import Part
from analysis.report.blocks import Block, Picture, Points, Table
from analysis.report.cells import grid_of
from analysis.report.images import save_figure
from analysis.report.latex import latex_table
from analysis.views.base import TaskPart
from stimuli.support.files import atomic_folder, write_json, write_text
from stimuli.support.tables import write_table


def write_results(dataset: Dataset, part: TaskPart, others: list[Part], out: Path) -> dict[str, pd.DataFrame]:
    """Returns the tables by name. The first of `others` holds the main finding, and leads the report."""
    simulated = dataset.people.simulated
    earlier = _files_of_last_run(out)
    methods = methods_paragraph(dataset, [part, *others])
    content = report_chapters(dataset, part, others, methods)
    with atomic_folder(out) as scratch:
        chapters = {
            name: [
                {
                    "title": section.title,
                    "level": section.level,
                    "blocks": [_saved(block, scratch, out, simulated) for block in section.blocks],
                }
                for section in sections
            ]
            for name, sections in content.items()
        }
        write_text(scratch / "methods.txt", methods + "\n")
        for one in (part, *others):
            for name, text in one.files.items():
                write_text(scratch / name, text)
        files = sorted(_files_in(scratch))
        environment = jinja2.Environment(loader=jinja2.PackageLoader("analysis.report", "."), autoescape=True)
        page = environment.get_template("report.html").render(
            title=dataset.title, simulated=simulated, chapters=chapters
        )
        write_text(scratch / "report.html", page)
        further = [one.summary for one in (part, *others)]
        write_json(scratch / "summary.json", {**summary(dataset, further), "files": files})
    # A file left from an earlier run, perhaps of simulated people, would pass for one of this run's.
    for name in earlier.difference(files).intersection(_files_in(out)):
        (out / name).unlink()
    blocks = (block for sections in content.values() for section in sections for block in section.blocks)
    return {block.name: _marked(block, simulated) for block in blocks if isinstance(block, Table)}


def _marked(table: Table, simulated: bool) -> pd.DataFrame:
    return table.data.assign(data="SIMULATED") if simulated and table.of_people else table.data


def _files_in(folder: Path) -> list[str]:
    paths = [*folder.glob("*"), *folder.glob("*/*")]
    return [path.relative_to(folder).as_posix() for path in paths if path.is_file()]


def _files_of_last_run(out: Path) -> set[str]:
    with suppress(OSError, ValueError, KeyError, TypeError):
        return set(json.loads((out / "summary.json").read_bytes())["files"])
    return set()


def _saved(block: Block, folder: Path, earlier: Path, simulated: bool) -> dict[str, Any]:
    """Writes the block's own files, and returns what the page needs."""
    if isinstance(block, Table):
        marked, grid = simulated and block.of_people, grid_of(block)
        write_table(_marked(block, simulated), folder / "tables" / f"{block.name}.csv")
        if block.latex:
            write_text(folder / "tables" / f"{block.name}.tex", latex_table(block, grid, marked))
        return {"kind": "table", "block": block, "header": grid.header, "rows": grid.rows}
    if isinstance(block, Picture):
        save_figure(block, folder / "figures", simulated and block.of_people, earlier / "figures")
        svg = (folder / "figures" / f"{block.name}.svg").read_bytes()
        return {"kind": "picture", "block": block, "svg": base64.b64encode(svg).decode()}
    return {"kind": "points" if isinstance(block, Points) else "text", "block": block}
