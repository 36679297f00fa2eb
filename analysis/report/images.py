"""Saving a figure in each format."""

import warnings
from pathlib import Path
from typing import Any

import matplotlib.style

from analysis.report.blocks import Picture
from analysis.report.figures import ORANGE, STYLE
from stimuli.support.files import file_digest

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
