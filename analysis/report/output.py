"""Writing the results folder."""

import base64
import json
import warnings
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import jinja2
import matplotlib
import pandas as pd

from analysis.findings import Findings
from analysis.parts import Part
from analysis.report.blocks import Block, Picture, Points, Table
from analysis.report.figures import ORANGE, STYLE
from analysis.report.sections import report_sections
from analysis.summary import summary
from analysis.views.base import TaskPart
from stimuli.files import filling, write_json, write_text
from stimuli.tables import write_table

# Without dates, the same results give the same bytes.
IMAGE_FORMATS: dict[str, dict[str, Any]] = {"svg": {"Date": None}}
MAX_UNBROKEN_CHARACTERS = 32
P_VALUES = ("p", "equivalence_p")


@dataclass(frozen=True)
class Cell:
    text: str
    numeric: bool

    @property
    def style(self) -> str:
        return "number" if self.numeric else "short" if len(self.text) <= MAX_UNBROKEN_CHARACTERS else "long"


def write_results(findings: Findings, part: TaskPart, others: list[Part], out: Path) -> None:
    simulated = findings.people.simulated
    earlier = _files_of_last_run(out)
    with filling(out) as scratch:
        sections = [
            {
                "title": section.title,
                "level": section.level,
                "blocks": [_saved(block, scratch, simulated) for block in section.blocks],
            }
            for section in [
                *report_sections(findings, part),
                *(s for other in others for s in other.sections),
            ]
        ]
        for other in others:
            for name, text in other.files.items():
                write_text(scratch / name, text)
        files = sorted(path.relative_to(scratch).as_posix() for path in scratch.glob("*/*"))
        environment = jinja2.Environment(loader=jinja2.PackageLoader("analysis.report", "."), autoescape=True)
        page = environment.get_template("report.html").render(
            title=findings.title, simulated=simulated, sections=sections
        )
        write_text(scratch / "report.html", page)
        further = [one.summary for one in (part, *others)]
        write_json(scratch / "summary.json", {**summary(findings, further), "files": files})
    # A table left from an earlier run, perhaps of simulated people, would pass for one of this run's.
    for path in [*out.glob("tables/*"), *out.glob("figures/*")]:
        if path.relative_to(out).as_posix() in earlier.difference(files):
            path.unlink()


def _files_of_last_run(out: Path) -> set[str]:
    with suppress(OSError, ValueError, KeyError, TypeError):
        return set(json.loads((out / "summary.json").read_bytes())["files"])
    return set()


def _saved(block: Block, folder: Path, simulated: bool) -> dict[str, Any]:
    """Writes the block's own files, and returns what the page needs."""
    if isinstance(block, Table):
        write_table(
            block.data.assign(data="SIMULATED") if simulated and block.of_people else block.data,
            folder / "tables" / f"{block.name}.csv",
        )
        shown = block.data if block.shown is None else block.shown
        columns = [_cells(shown.iloc[:, at]) for at in range(shown.shape[1])]
        header = [Cell(_heading(name), _is_numeric(shown.iloc[:, at])) for at, name in enumerate(shown)]
        return {"kind": "table", "block": block, "header": header, "rows": list(zip(*columns, strict=True))}
    if isinstance(block, Picture):
        path = _saved_figure(block, folder / "figures", simulated and block.of_people)
        return {"kind": "picture", "block": block, "svg": base64.b64encode(path.read_bytes()).decode()}
    return {"kind": "points" if isinstance(block, Points) else "text", "block": block}


def _saved_figure(picture: Picture, folder: Path, simulated: bool) -> Path:
    folder.mkdir(exist_ok=True)
    with matplotlib.rc_context(STYLE), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        figure = picture.draw()
        if simulated:
            figure.suptitle("SIMULATED people", color=ORANGE, weight="bold")
        for suffix, metadata in IMAGE_FORMATS.items():
            figure.savefig(folder / f"{picture.name}.{suffix}", metadata=metadata)
    return folder / f"{picture.name}.svg"


def _heading(column: str) -> str:
    """Our column names read better with spaces; a model's name stays as it is."""
    return column.replace("_", " ") if column.isidentifier() else column


def _is_numeric(column: pd.Series) -> bool:
    return pd.api.types.is_numeric_dtype(column) and not pd.api.types.is_bool_dtype(column)


def _cells(column: pd.Series) -> list[Cell]:
    numeric = _is_numeric(column)
    return [Cell(_text(value, column.name in P_VALUES), numeric) for value in column.tolist()]


def _text(value: Any, is_p: bool) -> str:
    if pd.isna(value):
        return "–"
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, float):
        return ("< 0.001" if value < 0.001 else f"{value:.3f}") if is_p else f"{value:z.2f}"
    return str(value)
