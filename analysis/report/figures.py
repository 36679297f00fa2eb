"""Figures, as functions of tables. The colours are safe for colour-blind readers."""

from collections.abc import Sequence
from functools import cache
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.collections import PathCollection
from matplotlib.figure import Figure
from matplotlib.path import Path
from matplotlib.textpath import TextPath
from matplotlib.transforms import IdentityTransform

BLUE, ORANGE, GREEN, GREY = "#0072B2", "#D55E00", "#009E73", "#666666"
STYLE: dict[Any, Any] = {
    "font.size": 9,
    "axes.titlesize": 9,
    "axes.titley": 1,  # Otherwise every drawing measures all tick labels again, to place the title.
    "axes.spines.top": False,
    "axes.spines.right": False,
    "legend.frameon": False,
    "text.parse_math": False,  # A dollar sign in a user's word is a dollar sign.
    "svg.hashsalt": "yoked",
    "pdf.fonttype": 42,
}
MAX_LABELLED_LEVELS = 12
HEATMAP_POINTS = 8
PHONE_INCHES = 4.4
"""A figure of this width fits a phone without scrolling."""
POINT_AREA, MAX_POINT_AREA = 20, 300
Limits = tuple[float, float]


def panels(rows: int, columns: int, width: float = 3.2, height: float = 3) -> tuple[Figure, list[Axes]]:
    figure = Figure(figsize=(width * columns, height * rows), layout="constrained")
    return figure, list(figure.subplots(rows, columns, squeeze=False).flat)


def heatmap(axes: Axes, means: pd.Series, rows: Sequence[str], columns: Sequence[str], title: str) -> None:
    """Accuracy in each cell of a two-level index, on one scale from 0 to 1."""
    grid = means.unstack().reindex(index=rows, columns=columns).to_numpy(dtype=float)
    axes.pcolormesh(
        np.ma.masked_invalid(grid), cmap="Blues", vmin=-0.1, vmax=1, edgecolors="white", linewidth=0.5
    )
    if max(len(rows), len(columns)) <= MAX_LABELLED_LEVELS:
        _write_values(axes, grid)
    axes.set_xticks(np.arange(len(columns)) + 0.5, columns, rotation=40, ha="right", rotation_mode="anchor")
    axes.set_yticks(np.arange(len(rows)) + 0.5, rows)
    row_name, column_name = (str(name).replace("_", " ") for name in means.index.names)
    axes.set(title=title, ylabel=row_name, xlabel=column_name, ylim=(len(rows), 0))
    axes.tick_params(length=0, labelsize=HEATMAP_POINTS)
    axes.spines[:].set_visible(False)


def _write_values(axes: Axes, grid: np.ndarray) -> None:
    """As outlines in one collection, which is drawn many times faster than a text for each cell."""
    rows, columns = np.nonzero(~np.isnan(grid))
    values = grid[rows, columns]
    numbers = PathCollection(
        [_outline(f"{value:.2f}".removeprefix("0")) for value in values],
        sizes=[1],
        offsets=np.c_[columns, rows] + 0.5,
        offset_transform=axes.transData,
        transform=IdentityTransform(),
        facecolors=["white" if value > 0.6 else "black" for value in values],
        linewidths=0,
        in_layout=False,
    )
    axes.add_collection(numbers, autolim=False)


@cache
def _outline(text: str) -> Path:
    """In points, about its centre."""
    path = TextPath((0, 0), text, size=HEATMAP_POINTS)
    points = np.asarray(path.vertices)[path.codes != Path.CLOSEPOLY]
    return Path(path.vertices - (points.min(axis=0) + points.max(axis=0)) / 2, path.codes)


def scatter(
    axes: Axes,
    model: pd.Series,
    human: pd.Series,
    title: str,
    labels: tuple[str, str],
    limits: Limits = (0, 1),
    same_scale: bool = True,
) -> None:
    """Points that coincide are drawn as one, with an area in proportion to their number.

    People's axis spans the measure's `limits`, and so does the model's if it is on the `same_scale`.
    """
    points = pd.DataFrame({"model": model, "human": human}).dropna()
    counts = (points.round(3) if limits == (0, 1) and same_scale else points).value_counts().reset_index()
    areas = counts["count"] * min(POINT_AREA, MAX_POINT_AREA / counts["count"].max())
    axes.scatter(counts["model"], counts["human"], areas, BLUE, alpha=0.5, linewidths=0, clip_on=False)
    if points["model"].nunique() > 1:
        ends = points["model"].agg(["min", "max"]).to_numpy()
        axes.plot(ends, np.polyval(np.polyfit(points["model"], points["human"], 1), ends), color=ORANGE)
    axes.set(title=title, xlabel=labels[0], ylabel=labels[1])
    if np.isfinite(span := limits[1] - limits[0]):
        axes.set_ylim(limits[0] - 0.05 * span, limits[1] + 0.05 * span)
        if same_scale:
            axes.set_xlim(limits[0] - 0.08 * span, limits[1] + 0.08 * span)


def people_figure(
    means: dict[str, pd.Series], measure: str, limits: Limits, guessing: tuple[str, float]
) -> Figure:
    """A histogram of each series of means, with the named baseline unless that is NaN."""
    name, baseline = guessing
    figure, panes = panels(len(means), 1, width=PHONE_INCHES, height=1.9)
    for axes, (unit, values) in zip(panes, means.items(), strict=True):
        bounded = np.isfinite(limits).all()
        edges = np.histogram_bin_edges(values.dropna(), 10, limits if bounded else None)
        # Scores such as 3/10 fall on the edges of bins; the nudge puts them all on the same side.
        nudged = edges - np.r_[np.full(10, 1e-9), 0]
        axes.hist(values.dropna(), nudged.tolist(), color=BLUE, edgecolor="white")
        if not np.isnan(baseline):
            axes.axvline(baseline, color=GREY, linestyle="--", label=name)
        axes.set(xlabel=measure, ylabel=unit, xlim=(edges[0], edges[-1]))
        axes.yaxis.get_major_locator().set_params(integer=True)  # type: ignore[call-arg]
    if not np.isnan(baseline):
        figure.legend(*panes[0].get_legend_handles_labels(), loc="outside lower center")
    return figure
