"""Each model's likeness to people beside the most that could be expected. It is narrow, to suit a phone."""

import textwrap

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from analysis.report.figures import BLUE, GREY, ORANGE

MAX_ROWS = 24
LABEL_WIDTH = 27


def likeness_figure(
    tables: dict[str, pd.DataFrame], value: str, reference: str, labels: tuple[str, str]
) -> Figure:
    """A panel for each titled table, whose rows have a `title` and say which are a `control`.

    `labels` are those of the `value`'s axis and of the `reference`.
    """
    tables = {title: table[:MAX_ROWS] for title, table in tables.items()}
    heights = [len(table) + 0.2 for table in tables.values()]
    figure = Figure(figsize=(4.6, 0.95 + 0.31 * sum(heights) + 0.25 * len(tables)), layout="constrained")
    panes = figure.subplots(len(tables), squeeze=False, sharex=True, height_ratios=heights)[:, 0]
    for axes, (title, table) in zip(panes, tables.items(), strict=True):
        _panel(axes, table, value, reference, labels[1])
        axes.set_title(title, loc="left", weight="bold")
    panes[-1].set_xlabel(labels[0])
    keys = {
        label: mark for axes in panes for mark, label in zip(*axes.get_legend_handles_labels(), strict=True)
    }
    figure.legend(
        keys.values(), keys, loc="outside lower center", ncols=3, handletextpad=0.1, columnspacing=1
    )
    return figure


def _panel(axes: Axes, table: pd.DataFrame, value: str, reference: str, label: str) -> None:
    rows = np.arange(len(table))
    low, high = (table.get(f"{reference}_{end}", pd.Series(np.nan, table.index)) for end in ("low", "high"))
    axes.axvline(0, color=GREY, linewidth=0.8, linestyle=":")
    known = low.notna().to_numpy()
    axes.barh(rows[known], (high - low)[known], 0.8, low[known], color=ORANGE, alpha=0.16, linewidth=0)
    for control, name, colour, fill in ((False, "model", BLUE, BLUE), (True, "control", GREY, "white")):
        if (at := table["control"].eq(control).to_numpy()).any():
            axes.hlines(rows[at], table[f"{value}_low"][at], table[f"{value}_high"][at], color=colour)
            axes.plot(
                table[value][at], rows[at], "o", color=colour, mfc=fill, markersize=5, label=name, zorder=3
            )
    axes.plot(table[reference], rows, "|", color=ORANGE, markersize=13, markeredgewidth=2, label=label)
    names = [
        textwrap.fill(name, LABEL_WIDTH, max_lines=2, placeholder="…", break_on_hyphens=False)
        for name in table["title"]
    ]
    axes.set_yticks(rows, names, linespacing=0.95)
    axes.set_ylim(len(table) - 0.4, -0.6)
    axes.locator_params(axis="x", nbins=5, steps=[1, 2, 5, 10])
    axes.use_sticky_edges = False
    axes.tick_params(axis="y", length=0)
    axes.spines["left"].set_visible(False)
