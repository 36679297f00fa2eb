"""Accuracy and likeness to people against words seen."""

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter

from analysis.report.figures import BLUE, GREY, ORANGE, PHONE_INCHES, panels
from models.base import LSTM

MEASURES = {"accuracy": ("lowest", "highest"), "gain": ("gain_low", "gain_high"), "r": ("r_low", "r_high")}
# A colour, a marker, and a nudge along the axis so that equal values do not hide each other.
STYLES = {True: (BLUE, "o", 0.96), False: (ORANGE, "s", 1.04)}
LEAST_RANGE = 0.1
UNTRAINED_GAP = 4
"""A logarithmic axis has no 0, so the untrained networks stand this many times left of the first point."""


def drawn(points: pd.DataFrame) -> list[tuple[str, str]]:
    """The method and the measure of each panel."""
    if points.empty:
        return []
    methods = points[~points["control"]].groupby("method", sort=False)
    names = [name for name in MEASURES if name in points]
    return [(str(method), name) for method, own in methods for name in names if own[name].notna().any()]


def learning_figure(points: pd.DataFrame, measure: str, chance: float | None) -> Figure:
    shown = drawn(points)
    columns = 2 if len(shown) == 2 * len({method for method, _ in shown}) else 1
    figure, panes = panels(len(shown) // columns, columns, PHONE_INCHES / columns, 2.1)
    figure.set_figheight(figure.get_figheight() + 1)
    amounts = points["words_seen"][points["words"] > 0]
    zero = amounts.min() / UNTRAINED_GAP
    for axes, (method, name) in zip(panes, shown, strict=True):
        for learner, own in points.groupby("learner", sort=False):
            _learner(axes, str(learner), own, method, name, zero)
        if name != "accuracy":
            axes.axhline(0, color=GREY, linewidth=0.5)
        else:
            top = max(points["highest"].max(), chance or 0, LEAST_RANGE)
            axes.set_ylim(-0.05 * top, 1.05 * top)
            if chance:
                axes.axhline(chance, color="black", linestyle=":", linewidth=1, label="chance")
        axes.set(title=method, xscale="log", xlabel="words seen", xlim=(zero / 1.6, amounts.max() * 1.6))
        axes.set_ylabel({"r": "r with people", "gain": "held-out gain (nats a word)"}.get(name, measure))
        powers = [10**power for power in range(13) if 2 * zero <= 10**power <= 1.6 * amounts.max()]
        ticks = powers[:: 1 + len(powers) * columns // 8] or [float(f"{amounts.max():.2g}")]
        axes.set_xticks([zero, *ticks], ["0", *map(EngFormatter(sep=""), ticks)])
        axes.minorticks_off()
    legend = {
        label: handle
        for axes in panes
        for handle, label in zip(*axes.get_legend_handles_labels(), strict=True)
    }
    figure.legend(legend.values(), legend, loc="outside lower center", ncols=2)
    return figure


def _learner(axes: Axes, learner: str, points: pd.DataFrame, method: str, name: str, zero: float) -> None:
    colour, marker, nudge = STYLES[learner == LSTM]
    points = points.assign(at=points["words_seen"].where(points["words"] > 0, zero) * nudge)
    own, (low, high) = points[points["method"] == method], MEASURES[name]
    trained, untrained = own[own["words"] > 0], own[own["words"] == 0]
    axes.vlines(own["at"], own[low], own[high], colour, linewidth=1, alpha=0.5)
    axes.plot(trained["at"], trained[name], color=colour, marker=marker, markersize=4, label=learner)
    if len(untrained):
        label = f"untrained {learner}"
        axes.plot(untrained["at"], untrained[name], marker, color=colour, mfc="white", ms=4, label=label)
    if name == "accuracy":
        for control, rows in points[points["control"] & points["words"].gt(0)].groupby("method"):
            axes.plot(rows["at"], rows[name], "--", color=colour, linewidth=1, label=f"{learner}, {control}")
