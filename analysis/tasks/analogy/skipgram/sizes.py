"""The sweep over corpus size: Figure 3 and section 7 of Linzen et al. (2016)."""

from typing import Any

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter

from analysis.report.blocks import Block, Picture, Table, Text
from analysis.report.figures import BLUE, GREY, ORANGE, panels
from analysis.tasks.analogy.skipgram import paper
from analysis.tasks.analogy.skipgram.sweep import METHODS, ScoredSweep, by_sample
from analysis.tasks.analogy.skipgram.wording import (
    CONTEXTS,
    COVERAGE,
    LETTERS,
    accuracy_columns,
    chance,
    scored_by_people,
    span,
    sweep_file,
    sweep_table,
)
from stimuli.support.prose import plural

PAPER = (
    "The paper's text gives only this of its figure. On 100,000 and 1 million sentences, accuracy was always "
    "0, but for one model that solved 1 of the 12 items. On 3 and 10 million it was between 0.27 and 0.39 on "
    "average. Positional contexts did very badly on 3 million, and better than nonpositional on 10 million."
)
OWN_DESIGN = (
    "The paper's values stand only beside its own 12 analogies on person and object, sample sizes, rare-word "
    "thresholds and grid: 100, 300 and 500 dimensions, static windows of 2, 5 and 10, and both contexts."
)
# A colour, a marker, and a nudge along the axis so that equal means do not hide each other.
STYLES = {False: (BLUE, "o", 0.94), True: (ORANGE, "s", 1.06)}


def corpus_sizes(sweep: ScoredSweep, measure: str) -> tuple[list[Block], dict[str, Any]]:
    """The section's blocks, and its numbers for summary.json."""
    means, theirs = by_sample(sweep.scores, "positional"), paper.samples_for(sweep)
    caption = (
        f"{measure.capitalize()} on {plural(len(sweep.items), 'item')} by corpus size, after Figure 3 of "
        "Linzen et al. (2016): the mean over vector and window sizes, with a line from the lowest setting to "
        "the highest. Below, the share of items for which the vectors have all four words."
    )
    each = f"The {measure} of each setting."
    blocks: list[Block] = [
        Picture(
            sweep_file(sweep, "figure3"),
            caption,
            lambda: _figure_3(means, theirs, measure),
            scored_by_people(sweep),
        ),
        Text(OWN_DESIGN if theirs.empty else PAPER, "note"),
        _means(sweep, means, theirs, measure),
        sweep_table(sweep, "settings", each, sweep.scores.reset_index(), accuracy_columns(sweep), True),
    ]
    return blocks, {
        "by_size": by_sample(sweep.scores),
        "by_size_and_context": means,
        "settings": sweep.scores.reset_index(),
    }


def _means(sweep: ScoredSweep, means: pd.DataFrame, theirs: pd.DataFrame, measure: str) -> Table:
    shown = pd.DataFrame(
        {
            **{column: means[column].map("{:,}".format) for column in ("sentences", "tokens")},
            "context": means["positional"].map(CONTEXTS),
            "settings": means["settings"],
            **{
                column: means[column].map(lambda mean: f"{mean:,.1f}".removesuffix(".0"))
                for column in ("covered", "solvable")
            },
            "chance": means["chance"].map(chance),
            **{LETTERS[method]: means[method] for method in METHODS},
        }
    )
    if not theirs.empty:
        shown["paper's tokens"] = means["sentences"].map(theirs["tokens"].map("{:,}".format))
        ranges = theirs[["low", "high"]].apply(span, axis=1).replace("0.00", "about 0")
        shown["paper's text"] = means["sentences"].map(ranges)
    caption = (
        f"Mean {measure} of the baseline (B), offset (O) and multiplication (M) methods on "
        f"{plural(len(sweep.items), 'item')}. {COVERAGE}"
    )
    return sweep_table(sweep, "corpus_size", caption, means, shown)


def _figure_3(means: pd.DataFrame, theirs: pd.DataFrame, measure: str) -> Figure:
    figure, (upper, lower) = panels(2, 1, width=5, height=2.8)
    for positional, rows in means.groupby("positional"):
        (colour, marker, nudge), name = STYLES[bool(positional)], CONTEXTS[bool(positional)]
        at = rows["sentences"] * nudge
        upper.plot(at, rows["offset"], color=colour, marker=marker, label=f"offset, {name}")
        upper.vlines(at, rows["offset_lowest"], rows["offset_highest"], colour, linewidth=1, alpha=0.5)
        upper.plot(at, rows["baseline"], "_--", color=colour, linewidth=1, label=f"baseline, {name}")
        lower.plot(at, rows["solvable"] / rows["items"], color=colour, marker=marker)
    chances = means.groupby("sentences")["chance"].mean()
    upper.plot(chances.index, chances, "|:", color="black", linewidth=1, label="chance")
    _papers_text(upper, theirs)
    sizes = sorted({*means["sentences"], *theirs.index})
    top = max(0.5, means["offset_highest"].max(), means["baseline"].max())
    for axes, label, most in ((upper, measure, top), (lower, "share of items solvable", 1)):
        axes.set(xscale="log", xlabel="sentences", ylabel=label, xlim=(sizes[0] / 1.6, sizes[-1] * 1.6))
        axes.set_ylim(-0.04 * most, 1.04 * most)
        axes.set_xticks(sizes, [EngFormatter(sep="")(size) for size in sizes])
        axes.minorticks_off()
    if not means[list(METHODS)].any(axis=None):
        upper.text(0.03, 0.95, "No setting here solved any item", transform=upper.transAxes, va="top")
    figure.legend(*upper.get_legend_handles_labels(), loc="outside lower center", ncols=2)
    return figure


def _papers_text(axes: Axes, theirs: pd.DataFrame) -> None:
    """A box for each range that the text gives, as it gives no points."""
    if not theirs.empty:
        at = theirs.index.to_numpy(dtype=float)
        height = (theirs["high"] - theirs["low"]).clip(lower=0.02)
        bottom = (theirs["high"] + theirs["low"] - height) / 2
        label = "the paper's text: about 0; 0.27 to 0.39"
        axes.bar(
            at / 1.3, height, at * (1.3 - 1 / 1.3), bottom, align="edge", color=GREY, alpha=0.3, label=label
        )
