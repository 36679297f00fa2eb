"""The figures of the conservativity study. None is wider than two panels, so that a phone can show it."""

import textwrap
from collections.abc import Sequence
from itertools import cycle, product
from typing import Any

import matplotlib
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from analysis.predictors import ScoredPredictions
from analysis.report.figures import GREY, MAX_POINT_AREA, POINT_AREA
from analysis.stats.correlation import MIN_POINTS, r_text
from analysis.stats.estimate import POINTS
from analysis.tasks.verification.gaps import AT_THE_END, MEASURES, NO_CLAIM
from analysis.tasks.verification.networks import TrainingDesign
from analysis.tasks.verification.sentences import design_title
from analysis.tasks.verification.styles import Style, Styles
from stimuli.tasks.verification.task import FORM_TITLES

WIDTH = 5.4
LEGEND_ROW = 0.22
"""Both in inches."""
NO_QUANTIFIER = Style("black", True)


def _grid(count: int, height: float, legend_rows: int, **shared: Any) -> tuple[Figure, list[Axes]]:
    rows = -(-count // 2)
    figure = Figure(figsize=(WIDTH, 0.3 + rows * height + legend_rows * LEGEND_ROW), layout="constrained")
    axes = list(figure.subplots(rows, min(count, 2), squeeze=False, **shared).flat)
    for unused in axes[count:]:
        unused.set_axis_off()
    return figure, axes[:count]


def _words_by_condition(design: TrainingDesign) -> dict[str, str]:
    """Each condition with its conservative : non-conservative training words."""
    training = design.networks[design.networks["role"] == "training"].drop_duplicates(
        ["condition", "quantifier"]
    )
    return {
        str(condition): f"{condition} ({words.sum()} : {len(words) - words.sum()})"
        for condition, words in training.groupby("condition")["conservative"]
    }


def learning_figure(design: TrainingDesign, styles: Styles) -> Figure:
    """Where labels are not balanced, a second column has the score that the base rate cannot inflate."""
    scores = ["accuracy"] if design.run.provenance["balanced"] else ["accuracy", "balanced_accuracy"]
    titles, curves = _words_by_condition(design), design.curves.groupby(["condition", "quantifier"])
    lines: dict[str, dict[str, Any]] = {
        name: {"color": style.colour, "linestyle": style.line}
        | ({"linewidth": 1.8, "zorder": 3} if name in design.pair else {"linewidth": 0.9})
        for name, style in styles.items()
        if name in set(design.by_quantifier["quantifier"])
    }
    figure, panels = _grid(len(titles) * len(scores), 1.55, len(lines) // 3 + 1, sharey=True)
    for axes, (condition, score) in zip(panels, product(titles, scores), strict=True):
        rows = design.by_condition[design.by_condition["condition"] == condition]
        for name in rows["quantifier"]:
            curve, line = curves.get_group((condition, name)), lines[name]
            median, low, high = (POINTS * curve[score + end] for end in ("", "_low", "_high"))
            axes.plot(curve["step"], median, **line)
            opacity = 0.2 if name in design.pair else 0.1
            axes.fill_between(curve["step"], low, high, color=line["color"], alpha=opacity, linewidth=0)
        level = rows["majority"][rows["role"] == "testing"].mean() if score == "accuracy" else 0.5
        axes.axhline(POINTS * level, color="black", linestyle=":", linewidth=1, zorder=4)
        axes.set(title=titles[condition], ylabel=score.replace("_", "\n") + " (%)")
    for axes in panels[-2:]:
        axes.set_xlabel("step")
    panels[0].set_ylim(max(panels[0].get_ylim()[0], 0), 101)
    handles = [Line2D([], [], label=name, **line) for name, line in lines.items()]
    handles.append(Line2D([], [], color="black", linestyle=":", label="majority baseline"))
    figure.legend(handles=handles, loc="outside lower center", ncols=3)
    return figure


def gap_figure(design: TrainingDesign, margin: float) -> Figure:
    """No line joins the conditions, since each is one set of words and not a point on a scale."""
    figure = Figure(figsize=(WIDTH, 4.9), layout="constrained")
    panels = figure.subplot_mosaic([["during", "during"], [*MEASURES]])
    during, titles = panels["during"], _words_by_condition(design)
    tests = design.tests[design.tests["first"].eq(design.pair[0]) & design.tests["second"].eq(design.pair[1])]
    colours = dict(
        zip(titles, matplotlib.colormaps["viridis"](np.linspace(0, 0.9, len(titles))), strict=True)
    )
    for condition, rows in tests.groupby("condition"):
        colour = colours[str(condition)]
        during.plot(rows["step"], rows["gap"], color=colour, linewidth=1, label=titles[str(condition)])
        marked = rows[rows["significant"]]
        during.scatter(marked["step"], marked["gap"], 9, color=colour, zorder=3)
    title = f"{design_title(design)}: {tests['significant'].sum():,} of {len(tests):,} t-tests significant"
    during.set(title=title, xlabel="step", ylabel=f"{design.contrast} (points)")
    figure.legend(
        loc="outside lower center",
        ncols=min(len(titles), 5),
        columnspacing=1,
        handlelength=1.2,
        title="condition (conservative : non-conservative training words)",
    )
    for measure, gaps in design.gaps.groupby("measure"):
        axes = panels[str(measure)]
        axes.axhspan(-margin, margin, color=GREY, alpha=0.12, linewidth=0)
        for at, row in enumerate(gaps.itertuples()):
            _point(axes, at, row, colours[str(row.condition)], row.verdict != NO_CLAIM)
        axes.set_xticks(range(len(gaps)), gaps["condition"])
        axes.set(title=str(measure).capitalize(), xlabel="condition", xlim=(-0.5, len(gaps) - 0.5))
    first, second = (panels[measure] for measure in MEASURES)
    second.sharey(first)
    second.autoscale(axis="y")
    first.set_ylabel(f"{design.contrast} (points)")
    for axes in panels.values():
        axes.axhline(0, color="black", linewidth=0.6, zorder=1)
    return figure


def _point(axes: Axes, at: float, row: Any, colour: Any, filled: bool = True, marker: str = "o") -> None:
    axes.plot([at, at], [row.low, row.high], color=colour, linewidth=1.4)
    axes.plot(
        at, row.gap, marker=marker, markersize=5, color=colour, markerfacecolor=colour if filled else "white"
    )


def beside_figure(people: pd.DataFrame, networks: pd.DataFrame, designs: Sequence[TrainingDesign]) -> Figure:
    """A contrast has one marker, for people and networks alike. Colours are left to the quantifiers."""
    figure, (left, *others) = _grid(1 + len(designs), 2.3, len(people) + 1, sharey=True)
    markers = {(row.form, row.contrast): mark for row, mark in zip(people.itertuples(), cycle("osD^"))}
    for at, row in enumerate(people.itertuples()):
        _point(left, at, row, "black", marker=markers[row.form, row.contrast])
    left.set(title="People", xticks=[], xlim=(-0.7, len(people) - 0.3))
    for axes, design in zip(others, designs, strict=True):
        own = design.gaps[design.gaps["measure"] == AT_THE_END]
        places = {condition: at for at, condition in enumerate(own["condition"])}
        series = list(networks[networks["design"] == design.name].groupby(["form", "contrast"]))
        offsets = 0.25 * (np.arange(len(series) + 1) - len(series) / 2)
        for row in own.itertuples():
            _point(axes, places[row.condition] + offsets[-1], row, "#999999", row.verdict != NO_CLAIM, "v")
        for offset, (key, rows) in zip(offsets, series, strict=False):
            for row in rows.itertuples():
                _point(axes, places[row.condition] + offset, row, "black", row.beats_baselines, markers[key])
        axes.set_xticks(list(places.values()), list(places))
        axes.set(title=design_title(design), xlabel="networks' condition", xlim=(-0.5, len(places) - 0.5))
    for at, axes in enumerate((left, *others)):
        axes.axhline(0, color="black", linewidth=0.6, zorder=1)
        axes.set_ylabel("" if at % 2 else "gap (points)")
    labels = {
        f"{FORM_TITLES[form]}: {contrast}": ("black", mark) for (form, contrast), mark in markers.items()
    }
    labels[f"Networks' own test scenes: {designs[0].contrast}"] = ("#999999", "v")
    handles = [Line2D([], [], color=c, marker=marker, label=label) for label, (c, marker) in labels.items()]
    figure.legend(handles=handles, loc="outside lower center")
    return figure


def agreement_figure(items: pd.DataFrame, models: Sequence[ScoredPredictions], styles: Styles) -> Figure:
    """`items`, indexed by item, and `models` are of one form. Few quantifiers have no correlation to show."""
    used = {name: style for name, style in styles.items() if name in set(items["quantifier"])}
    units = ["quantifier", "scene"] if len(used) >= MIN_POINTS else ["scene"]
    figure, panels = _grid(len(units) * len(models), 2.4, len(used) // 3 + 1)
    for axes, (model, by) in zip(panels, product(models, units), strict=True):
        points = items[["quantifier", "human"]].assign(model=model.scores).dropna()
        if by == "quantifier":
            points = points[points["quantifier"] != ""].groupby("quantifier", as_index=False).mean()
        counts = points.round(3).value_counts().reset_index()
        counts["area"] = counts["count"] * min(POINT_AREA, MAX_POINT_AREA / counts["count"].max())
        for name, rows in counts.groupby("quantifier"):
            style = used.get(str(name), NO_QUANTIFIER)
            look: dict[str, Any] = {"facecolors": style.fill, "edgecolors": style.colour, "clip_on": False}
            axes.scatter(rows["model"], rows["human"], rows["area"], alpha=0.75, **look)
        found = model.by_group if by == "quantifier" else model.by_unit
        title = f"{textwrap.fill(model.title, 34)}\n{r_text(found, why=False)}"
        axes.set_title(title, size=8.5, pad=10)
        axes.set(xlabel=f"model's accuracy by {by}", ylabel="people's accuracy")
        axes.set(xlim=(-0.08, 1.08), ylim=(-0.05, 1.05))
    handles = [
        Line2D([], [], linestyle="", marker="o", color=style.colour, markerfacecolor=style.fill, label=name)
        for name, style in used.items()
    ]
    figure.legend(handles=handles, loc="outside lower center", ncols=3)
    return figure
