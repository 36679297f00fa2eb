"""Each model's correlation beside its ceiling, and its error consistency beside people's."""

import textwrap

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from analysis.report.figures import BLUE, GREY, ORANGE
from analysis.stats.likeness import labels
from stimuli.measures import Measure

MAX_ROWS = 24
LABEL_WIDTH = 42


def likeness_figure(tables: dict[str, pd.DataFrame], measure: Measure, unit: str) -> Figure:
    """A row of panels for each titled table of `r`, `ceiling` and, if binary, `kappa` and `kappa_people`."""
    tables = {title: table[:MAX_ROWS] for title, table in tables.items()}
    heights, columns = [len(table) + 0.6 for table in tables.values()], 1 + measure.binary
    size = (3 + 3 * columns, 1.2 + 0.34 * sum(heights) + 0.3 * len(tables))
    figure = Figure(figsize=size, layout="constrained")
    grid = figure.subplots(
        len(tables), columns, squeeze=False, sharex="col", sharey="row", height_ratios=heights
    )
    legend = "noise ceiling (left); between two people (right)" if measure.binary else "noise ceiling"
    for (left, *right), (title, table) in zip(grid, tables.items(), strict=True):
        _panel(left, table, "r", "ceiling", legend)
        for axes in right:
            _panel(axes, table, "kappa", "kappa_people", legend)
        names = [textwrap.fill(label, LABEL_WIDTH, max_lines=2, placeholder="…") for label in labels(table)]
        left.set_yticks(range(len(table)), names)
        left.set_ylim(len(table) - 0.4, -0.6)
        left.set_title(title, loc="left", weight="bold")
    grid[-1, 0].set_xlim(right=1.02)
    axis_labels = (
        f"correlation with people's {measure.name} by {unit} (r)",
        "error consistency with a person (κ)",
    )
    for axes, label in zip(grid[-1], axis_labels, strict=False):
        axes.set_xlabel(label)
    figure.legend(*grid[0, 0].get_legend_handles_labels(), loc="outside lower right", ncols=2)
    return figure


def _panel(axes: Axes, table: pd.DataFrame, model: str, people: str, label: str) -> None:
    rows = np.arange(len(table))
    low, high = table[f"{people}_low"], table[f"{people}_high"]
    axes.axvline(0, color=GREY, linewidth=0.8, linestyle=":")
    known = low.notna().to_numpy()
    axes.barh(rows[known], (high - low)[known], 0.8, low[known], color=ORANGE, alpha=0.16, linewidth=0)
    axes.hlines(rows, table[f"{model}_low"], table[f"{model}_high"], color=BLUE)
    axes.plot(table[model], rows, "o", color=BLUE, markersize=5, label="model", zorder=3)
    axes.plot(table[people], rows, "|", color=ORANGE, markersize=15, markeredgewidth=2, label=label)
    axes.locator_params(axis="x", nbins=5, steps=[1, 2, 5, 10])
    axes.use_sticky_edges = False
    axes.tick_params(axis="y", length=0)
    axes.spines["left"].set_visible(False)
