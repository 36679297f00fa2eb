"""The fixed effects of a mixed model, drawn."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, LogLocator, MaxNLocator, NullLocator

from analysis.report.figures import BLUE, GREY, panels

MAX_LABEL, WIDEST_RATIO = 48, 1e4


def effects_figure(terms: pd.DataFrame, ratio: str) -> Figure:
    """Each term's ratio and interval, on a log scale."""
    figure, (axes,) = panels(1, 1, width=6.5, height=1.1 + 0.22 * len(terms))
    middle, low, high = (terms[name].clip(1 / WIDEST_RATIO, WIDEST_RATIO) for name in (ratio, "low", "high"))
    rows = np.arange(len(terms))
    axes.axvline(1, color=GREY, linestyle="--", linewidth=0.8)
    axes.hlines(rows, low, high, color=BLUE)
    axes.plot(middle, rows, "o", color=BLUE, markersize=4)
    axes.set_yticks(
        rows, [term if len(term) <= MAX_LABEL else f"{term[:MAX_LABEL]}…" for term in terms["term"]]
    )
    axes.set(xscale="log", ylim=(len(terms) - 0.5, -0.5), xlabel=f"{ratio.replace('_', ' ')} (log scale)")
    span = max(high.max(), 1) / min(low.min(), 1)
    steps = (1, 2, 5) if span < 1000 else (1,)
    axes.xaxis.set_major_locator(MaxNLocator(7, steps=[1, 2, 5, 10]) if span < 8 else LogLocator(subs=steps))
    if span < 8:  # The reference needs a tick, whatever the others.
        ticks, limits = axes.get_xticks(), axes.get_xlim()
        ticks = np.append(ticks[abs(ticks - 1) > (ticks[1] - ticks[0]) / 2], 1)
        axes.set_xticks(ticks[(limits[0] <= ticks) & (ticks <= limits[1])])
    axes.xaxis.set_minor_locator(NullLocator())
    axes.xaxis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:g}"))
    return figure
