"""The figures of the conservativity study."""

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
from analysis.report.figures import BLUE, GREEN, GREY, ORANGE, panels, scatter
from analysis.stats.correlation import MIN_POINTS, correlate, r_text
from analysis.stats.estimate import POINTS
from analysis.tasks.verification.gaps import AT_THE_END, NO_CLAIM
from analysis.tasks.verification.networks import TrainingDesign
from analysis.tasks.verification.sentences import design_title, with_interval
from stimuli.tasks.verification.task import FORM_TITLES

PINK, AMBER, SKY = "#CC79A7", "#E69F00", "#56B4E9"
FIGURE_WIDTH = 10


def learning_figure(design: TrainingDesign) -> Figure:
    """Where labels are not balanced, a second row has the score that the base rate cannot inflate."""
    scores = ["accuracy"] if design.run.provenance["balanced"] else ["accuracy", "balanced_accuracy"]
    conditions = list(design.by_condition.groupby("condition"))
    figure = Figure(figsize=(FIGURE_WIDTH, 0.8 + 2.2 * len(scores)), layout="constrained")
    grid = figure.subplots(len(scores), len(conditions), sharex=True, sharey=True, squeeze=False)
    styles = _line_styles(design)
    curves = design.curves.groupby(["condition", "quantifier"])
    conservative = design.gaps.groupby("condition")["conservative_words"].first()
    for column, (condition, rows) in zip(grid.T, conditions, strict=True):
        words = rows["role"].eq("training").sum()
        column[0].set_title(f"{condition} ({conservative[condition]} : {words - conservative[condition]})")
        column[-1].set_xlabel("step")
        majority = rows["majority"][rows["role"] == "testing"].mean()
        for axes, score in zip(column, scores, strict=True):
            for name in rows["quantifier"]:
                curve, style = curves.get_group((condition, name)), styles[name]
                median, low, high = (POINTS * curve[score + end] for end in ("", "_low", "_high"))
                axes.plot(curve["step"], median, **style)
                opacity = 0.2 if name in design.pair else 0.1
                axes.fill_between(curve["step"], low, high, color=style["color"], alpha=opacity, linewidth=0)
            level = majority if score == "accuracy" else 0.5
            axes.axhline(POINTS * level, color="black", linestyle=":", linewidth=1, zorder=4)
    for axes, score in zip(grid[:, 0], scores, strict=True):
        axes.set_ylabel(f"{score.replace('_', ' ')} (%)")
    grid[0, 0].set_ylim(max(grid[0, 0].get_ylim()[0], 0), 101)
    handles = [Line2D([], [], label=name, **style) for name, style in styles.items()]
    handles.append(Line2D([], [], color="black", linestyle=":", label="testing words' majority baseline"))
    figure.legend(handles=handles, loc="outside lower center", ncols=6)
    return figure


def _line_styles(design: TrainingDesign) -> dict[str, dict[str, Any]]:
    """The testing words stand out. Training words are thin, and dashed if they are not conservative."""
    styles: dict[str, dict[str, Any]] = {
        name: {"color": colour, "linewidth": 1.8, "zorder": 3}
        for name, colour in zip(design.pair, (BLUE, ORANGE), strict=True)
    }
    training = design.networks[design.networks["role"] == "training"]
    for conservative, group in training.groupby("conservative", sort=False):
        # A word and its mirror image are in equally many conditions, and so get the same colour.
        commonest = group["quantifier"].value_counts(sort=False).sort_values(ascending=False, kind="stable")
        for name, colour in zip(commonest.index, cycle((GREEN, PINK, AMBER, GREY, SKY))):
            styles[name] = {"color": colour, "linewidth": 0.9, "linestyle": "-" if conservative else "--"}
    return styles


def gap_figure(design: TrainingDesign, margin: float) -> Figure:
    figure = Figure(figsize=(FIGURE_WIDTH, 3.1), layout="constrained")
    during, *by_measure = figure.subplots(1, 3, width_ratios=[1.5, 1, 1])
    by_measure[1].sharey(by_measure[0])
    tests = design.tests[design.tests["first"].eq(design.pair[0]) & design.tests["second"].eq(design.pair[1])]
    shades = matplotlib.colormaps["viridis"](np.linspace(0, 0.9, tests["condition"].nunique()))
    colours = dict(zip(sorted(set(tests["condition"])), shades, strict=True))
    for condition, rows in tests.groupby("condition"):
        during.plot(rows["step"], rows["gap"], color=colours[condition], linewidth=1, label=condition)
        marked = rows[rows["significant"]]
        during.scatter(marked["step"], marked["gap"], 9, color=colours[condition], zorder=3)
    title = f"{tests['significant'].sum():,} of {len(tests):,} t-tests significant"
    during.set(title=title, xlabel="step", ylabel=f"{design.contrast} (points)")
    figure.legend(loc="outside left center", title="condition")
    for axes, slope in zip(by_measure, design.slopes.itertuples(), strict=True):
        gaps = design.gaps[design.gaps["measure"] == slope.measure]
        words = gaps["conservative_words"]
        axes.axhspan(-margin, margin, color=GREY, alpha=0.12, linewidth=0)
        centre = [np.average(values, weights=gaps["networks"]) for values in (words, gaps["gap"])]
        axes.plot(words, centre[1] + slope.slope * (words - centre[0]), color=GREY, linewidth=1)
        for row in gaps.itertuples():
            _point(axes, row.conservative_words, row, colours[row.condition], row.verdict != NO_CLAIM)
        title = f"{slope.measure.capitalize()}\nslope {with_interval(slope.slope, slope.low, slope.high)}"
        axes.set(title=title, xlabel="conservative training words", xticks=words)
    for axes in (during, *by_measure):
        axes.axhline(0, color="black", linewidth=0.6, zorder=1)
    return figure


def _point(axes: Axes, at: float, row: Any, colour: Any, filled: bool = True, marker: str = "o") -> None:
    axes.plot([at, at], [row.low, row.high], color=colour, linewidth=1.4)
    axes.plot(
        at, row.gap, marker=marker, markersize=5, color=colour, markerfacecolor=colour if filled else "white"
    )


def beside_figure(people: pd.DataFrame, networks: pd.DataFrame, designs: Sequence[TrainingDesign]) -> Figure:
    """A contrast has one colour and marker, for people and for the networks that answered the same items."""
    figure = Figure(figsize=(FIGURE_WIDTH, 3.6), layout="constrained")
    left, *others = figure.subplots(1, 1 + len(designs), sharey=True, width_ratios=[1, *[2] * len(designs)])
    looks = zip(cycle((BLUE, ORANGE, GREEN, PINK)), cycle("osD^"))
    styles = {(row.form, row.contrast): look for row, look in zip(people.itertuples(), looks, strict=False)}
    for at, row in enumerate(people.itertuples()):
        colour, marker = styles[row.form, row.contrast]
        _point(left, at, row, colour, marker=marker)
    left.set(title="People", ylabel="gap (points)", xticks=[], xlim=(-0.7, len(people) - 0.3))
    for axes, design in zip(others, designs, strict=True):
        own = design.gaps[design.gaps["measure"] == AT_THE_END]
        places = {condition: at for at, condition in enumerate(own["condition"])}
        series = list(networks[networks["design"] == design.name].groupby(["form", "contrast"]))
        offsets = 0.2 * (np.arange(len(series) + 1) - len(series) / 2)
        for row in own.itertuples():
            _point(axes, places[row.condition] + offsets[-1], row, GREY, row.verdict != NO_CLAIM, "v")
        for offset, (key, rows) in zip(offsets, series, strict=False):
            colour, marker = styles[key]
            for row in rows.itertuples():
                _point(axes, places[row.condition] + offset, row, colour, row.beats_baselines, marker)
        axes.set_xticks(list(places.values()), list(places))
        axes.set(title=design_title(design), xlabel="networks' condition", xlim=(-0.5, len(places) - 0.5))
    for axes in (left, *others):
        axes.axhline(0, color="black", linewidth=0.6, zorder=1)
    labels = {f"{FORM_TITLES[form]}: {contrast}": look for (form, contrast), look in styles.items()}
    labels[f"Networks' own test scenes: {designs[0].contrast}"] = (GREY, "v")
    handles = [Line2D([], [], color=c, marker=marker, label=label) for label, (c, marker) in labels.items()]
    figure.legend(handles=handles, loc="outside lower center", ncols=min(len(handles), 3))
    return figure


def agreement_figure(items: pd.DataFrame, models: Sequence[ScoredPredictions]) -> Figure:
    """`items` is indexed by item. The row by quantifier needs enough of them to correlate."""
    units = ["quantifier", "scene"] if items["quantifier"].nunique() >= MIN_POINTS else ["scene"]
    figure, axes = panels(len(units), len(models))
    for panel, (by, model) in zip(axes, product(units, models), strict=True):
        scenes = items[["quantifier", "human"]].assign(model=model.scores).dropna()
        points = scenes.groupby("quantifier").mean() if by == "quantifier" else scenes
        title = f"{model.run.name}\n{r_text(correlate(points['human'], points['model']), why=False)}"
        scatter(
            panel,
            points["model"],
            points["human"],
            title,
            (f"model's accuracy by {by}", "people's accuracy"),
        )
    return figure
