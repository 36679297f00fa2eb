"""A small panel for each word: the share of "true" by proportion."""

import math
import textwrap
from collections.abc import Sequence

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.typing import LineStyleType

from analysis.report.figures import BLUE, GREEN, GREY, ORANGE, PHONE_INCHES
from analysis.tasks.verification.vague.acceptance import Acceptance

MODEL_STYLES: tuple[tuple[str, LineStyleType], ...] = ((ORANGE, "-"), (GREEN, "--"), ("#882255", ":"))
MAX_PANELS = 24
# In inches. Margins are set by hand, since a layout engine would take seconds over so many panels.
LEFT, RIGHT, TITLE_LINE, AXIS, LEGEND_LINE = 0.55, 0.08, 0.15, 0.45, 0.18
LETTERS_AN_INCH = 15


def acceptance_figure(words: Sequence[str], people: Acceptance, models: dict[str, Acceptance]) -> Figure:
    columns = min(len(words), 2 if len(words) <= 4 else 3 if len(words) <= 12 else 4)
    rows, width = math.ceil(len(words) / columns), (PHONE_INCHES - LEFT - RIGHT) / columns
    titles = [
        textwrap.fill(word, round(width * LETTERS_AN_INCH), max_lines=3, placeholder="…") for word in words
    ]
    handles = [Line2D([], [], color=BLUE, marker="o", markersize=4, linestyle="", label="people")]
    handles = handles * (not people.answers.empty) + [
        Line2D([], [], color=colour, linestyle=line, label=textwrap.shorten(name, 60, placeholder="…"))
        for name, (colour, line) in zip(models, MODEL_STYLES, strict=False)
    ]
    panel, above = min(0.7 * width, 1.8), 0.12 + TITLE_LINE * max(title.count("\n") + 1 for title in titles)
    legend = (0.08 + LEGEND_LINE * len(handles)) * bool(models)
    height = rows * (panel + above) + AXIS + legend
    figure = Figure(figsize=(PHONE_INCHES, height))
    margins = {"left": LEFT / PHONE_INCHES, "right": 1 - RIGHT / PHONE_INCHES, "wspace": 0.12}
    margins |= {"bottom": (AXIS + legend) / height, "top": 1 - above / height, "hspace": above / panel}
    grid = figure.add_gridspec(rows, columns, **margins)

    shares, curves = people.by_proportion, [model.by_proportion for model in models.values()]
    areas = shares["answers"] * min(6, 22 / columns * 4 / shares["answers"].max())
    for at, (word, title) in enumerate(zip(words, titles, strict=True)):
        axes = figure.add_subplot(grid[divmod(at, columns)])
        _frame(axes, title, labels_x=at + columns >= len(words), labels_y=at % columns == 0)
        _thresholds(axes, people.thresholds[people.thresholds["word"] == word])
        own = shares[shares["word"] == word]
        axes.scatter(
            100 * own["proportion"], 100 * own["share_true"], areas[own.index], BLUE, alpha=0.7, lw=0
        )
        for curve, (colour, line) in zip(curves, MODEL_STYLES, strict=False):
            own = curve[curve["word"] == word]
            marker = "x" if len(own) == 1 else ""
            axes.plot(
                100 * own["proportion"], 100 * own["share_true"], ls=line, c=colour, lw=1, marker=marker
            )
    centre = (margins["left"] + margins["right"]) / 2
    figure.supxlabel("proportion (%)", x=centre, y=(legend + 0.04) / height, fontsize=9)
    figure.supylabel("answers “true” (%)", x=0.01, y=(margins["bottom"] + margins["top"]) / 2, fontsize=9)
    if models:
        figure.legend(handles=handles, loc="lower center", borderaxespad=0, labelspacing=0.3)
    return figure


def _frame(axes: Axes, title: str, labels_x: bool, labels_y: bool) -> None:
    axes.set(xlim=(-7, 107), ylim=(-10, 110), xticks=[0, 50, 100], yticks=[0, 50, 100])
    axes.set_title(title, pad=3, fontsize=8.5)
    axes.tick_params(length=2, labelsize=8, labelbottom=labels_x, labelleft=labels_y)
    axes.axhline(50, color=GREY, linewidth=0.4, zorder=0)
    if labels_x:  # Or one panel's 100 would run into the next one's 0.
        axes.get_xticklabels()[-1].set_horizontalalignment("right")


def _thresholds(axes: Axes, thresholds: pd.DataFrame) -> None:
    for value, low, high in 100 * thresholds[["threshold", "low", "high"]].to_numpy():
        axes.axvline(value, color="black", linewidth=0.8, zorder=0)
        if not math.isnan(low):
            axes.axvspan(low, high, color=GREY, alpha=0.2, linewidth=0, zorder=0)
