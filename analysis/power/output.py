"""The table and the plot."""

import warnings
from pathlib import Path
from typing import Any

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, NullFormatter, StrMethodFormatter

from analysis.power.curves import Curve, Curves, curve_table
from analysis.power.plan import Plan
from analysis.power.sentences import power_text
from analysis.report.figures import BLUE, GREY, ORANGE, STYLE, panels
from stimuli.support.files import atomic_folder, write_text
from stimuli.support.tables import write_table

# Without dates, the same results give the same bytes.
FORMATS: dict[str, dict[str, Any]] = {"svg": {"Date": None}, "pdf": {"CreationDate": None}, "png": {}}


def write_power(plan: Plan, found: Curves, out: Path) -> None:
    table = curve_table(found, len(plan.design.lists), plan.values["excluded"])
    with atomic_folder(out) as scratch, matplotlib.rc_context(STYLE), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        write_table(table.assign(data="SIMULATED") if plan.simulated else table, scratch / "power.csv")
        write_text(scratch / "power.txt", power_text(plan, found) + "\n")
        figure = power_figure(plan, found)
        for suffix, metadata in FORMATS.items():
            figure.savefig(scratch / f"power.{suffix}", metadata=metadata, dpi=200)


def power_figure(plan: Plan, found: Curves) -> Figure:
    figure, (left, middle, right) = panels(1, 3, height=3.4)
    design, assumed = plan.design, plan.assumed
    levels = " against ".join(f"{level} ({assumed.accuracies[level]:.2f})" for level in design.levels)
    where = f", {design.where[0]} {design.where[1]}" if design.where else ""
    _draw(left, found.contrast, f"{design.factor.replace('_', ' ')}{where}\n{levels}", "power")
    _draw(middle, found.correlation, f"Model–human correlation of {plan.values['correlation']:g}", "power")
    _draw(right, found.ceiling, "Expected noise ceiling", "highest expected r")
    for axes, curve in ((left, found.contrast), (middle, found.correlation)):
        axes.axhline(plan.target, color=GREY, linestyle="--", linewidth=1, label="target")
        axes.axhline(curve.limit.value, color=ORANGE, linestyle=":", label="with unlimited participants")
        if curve.enough:
            axes.vlines(curve.enough, 0, curve.points[curve.enough].value, color=GREY, linewidth=1)
            side = "right" if curve.enough**2 > min(curve.points) * max(curve.points) else "left"
            axes.annotate(f" n = {curve.enough} ", (curve.enough, 0.04), ha=side)
    figure.legend(*left.get_legend_handles_labels(), loc="outside lower center", ncols=3)
    if plan.simulated:
        figure.suptitle("SIMULATED pilot", color=ORANGE, weight="bold")
    return figure


def _draw(axes: Axes, curve: Curve, title: str, measure: str) -> None:
    sizes, points = list(curve.points), curve.points.values()
    axes.plot(
        sizes,
        [one.value for one in points],
        "o-",
        color=BLUE,
        markersize=3,
        label="estimate, with its 95% Monte-Carlo interval",
    )
    axes.fill_between(
        sizes, [one.low for one in points], [one.high for one in points], color=BLUE, alpha=0.2, linewidth=0
    )
    axes.set(title=title, xlabel="usable participants", ylabel=measure, xscale="log", ylim=(0, 1.02))
    axes.xaxis.set_major_locator(LogLocator(subs=(1, 2, 5)))
    axes.xaxis.set_major_formatter(StrMethodFormatter("{x:g}"))
    axes.xaxis.set_minor_formatter(NullFormatter())
