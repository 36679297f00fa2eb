"""Reading times through the sentence, and each effect beside the predicted one. Both fit a phone."""

import textwrap
from collections.abc import Mapping
from itertools import cycle

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from analysis.report.figures import BLUE, GREEN, GREY, ORANGE, PHONE_INCHES, panels

COLOURS = (BLUE, ORANGE, GREEN, GREY, "#CC79A7", "#E69F00")
MARKERS, LINES = "osD^v", ("-", "--", ":", "-.")
LABEL_WIDTH, DODGE = 22, 0.3
MAX_EFFECTS, MAX_MODELS = 16, 4


def _short(text: str) -> str:
    return text if len(text) <= LABEL_WIDTH else f"{text[: LABEL_WIDTH - 1]}…"


def _offsets(count: int, span: float) -> np.ndarray:
    return (np.arange(count) - (count - 1) / 2) * span / max(count - 1, 1)


def regions_figure(means: pd.DataFrame, measure: str) -> Figure:
    regions, conditions = pd.Index(means["region"].unique()), means.groupby("condition")
    figure, (axes,) = panels(1, 1, PHONE_INCHES, 3 + 0.09 * len(conditions))
    styles = zip(_offsets(len(conditions), DODGE), cycle(COLOURS), cycle(MARKERS), cycle(LINES))
    for (condition, own), (offset, colour, marker, line) in zip(conditions, styles, strict=True):
        at = regions.get_indexer(own["region"]) + offset
        axes.vlines(at, own["mean_ms_low"], own["mean_ms_high"], color=colour, linewidth=1)
        axes.plot(
            at,
            own["mean_ms"],
            color=colour,
            marker=marker,
            linestyle=line,
            markersize=4,
            label=_short(condition),
        )
    axes.set_xticks(
        range(len(regions)), map(_short, regions), rotation=35, ha="right", rotation_mode="anchor"
    )
    axes.set(ylabel=measure, xlim=(-0.5, len(regions) - 0.5))
    if len(conditions) > 1:
        # Named outright, since matplotlib would skip a condition that starts with an underscore.
        figure.legend(
            axes.lines, [str(one.get_label()) for one in axes.lines], loc="outside lower center", ncols=2
        )
    return figure


def effects_figure(observed: pd.DataFrame, predicted: Mapping[str, pd.DataFrame]) -> Figure:
    """Each model's table has the rows of `observed`."""
    series = [("people", observed, "observed_ms")]
    series += [(title, table, "predicted_ms") for title, table in predicted.items()][:MAX_MODELS]
    shown = observed[:MAX_EFFECTS]
    figure, (axes,) = panels(
        1, 1, PHONE_INCHES, 0.9 + (0.2 + 0.1 * len(series)) * len(shown) + 0.1 * len(series)
    )
    axes.axvline(0, color=GREY, linewidth=0.8, linestyle=":")
    styles = zip(_offsets(len(series), 0.15 * (len(series) - 1)), COLOURS, MARKERS, strict=False)
    for (title, table, name), (offset, colour, marker) in zip(series, styles, strict=True):
        own, at = table[:MAX_EFFECTS], np.arange(len(shown)) + offset
        axes.hlines(at, own[f"{name}_low"], own[f"{name}_high"], color=colour, linewidth=1)
        axes.plot(
            own[name],
            at,
            marker,
            color=colour,
            markersize=4,
            label=textwrap.shorten(title, 40, placeholder="…"),
        )
    several = len(shown[["condition", "against"]].drop_duplicates()) > 1
    labels = [_short(row.region) + f"\n{_short(row.condition)}" * several for row in shown.itertuples()]
    axes.set_yticks(range(len(shown)), labels, linespacing=0.95)
    axes.set(ylim=(len(shown) - 0.5, -0.5), xlabel="effect (ms)")
    figure.legend(loc="outside lower center", ncols=2)
    return figure
