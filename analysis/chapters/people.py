"""The participant flow: who answered, who was excluded and why, and which trials were analysed."""

import re
import textwrap
from collections import Counter
from dataclasses import dataclass

import pandas as pd
from matplotlib.figure import Figure

from analysis.dataset import Dataset
from analysis.report.figures import BLUE, GREY
from stimuli.support.prose import plural

# In inches.
LINE, PADDING, GAP, TOP = 0.17, 0.09, 0.14, 0.35
MAIN, SIDE = (0.1, 2.7), (3.0, 6.5)
SIDE_CHARACTERS = 50


@dataclass(frozen=True)
class Step:
    name: str
    unit: str
    count: int
    lost: dict[str, int]
    """Those that leave before the next step, by reason."""


def participant_flow(dataset: Dataset) -> list[Step]:
    people, trials = dataset.people.participants, dataset.people.trials
    answers = trials[trials["included"]]
    tests = answers["kind"].eq("test")
    unused = {f"{kind} trials": int(count) for kind, count in answers["kind"][~tests].value_counts().items()}
    if unscored := int(answers["correct"][tests].isna().sum()):
        unused["no key and nobody to agree with"] = unscored
    reasons = Counter(_rule(reason, dataset) for reason in people["reason"][~people["included"]])
    return [
        Step("answered", "participant", len(people), dict(reasons.most_common())),
        Step("included", "participant", dataset.counts["included"], {}),
        Step("of included people", "trial", len(answers), unused),
        Step("analysed", "test trial", len(dataset.people.tests), {}),
    ]


def _rule(reasons: str, dataset: Dataset) -> str:
    """The first rule that a person broke, without their own count, so that each is counted once."""
    first, rules = reasons.split("; ")[0], dataset.study.rules
    if re.match(r"[\d,]+ catch error", first):
        return f"more than {plural(rules.max_catch_errors, 'catch error')}"
    if first.startswith("did not finish"):
        return "did not finish"
    if re.match(r"left [\d,]+ question", first):
        limit = rules.max_unanswered
        return f"more than {plural(limit, 'question')} unanswered" if limit else "left a question unanswered"
    return first


def flow_table(steps: list[Step]) -> pd.DataFrame:
    rows = []
    for step in steps:
        rows.append((step.name, f"{step.unit}s", step.count))
        rows += [(f"left out: {reason}", f"{step.unit}s", count) for reason, count in step.lost.items()]
    return pd.DataFrame(rows, columns=["stage", "unit", "count"])


def flow_figure(steps: list[Step], room_for_title: bool) -> Figure:
    figure = Figure()
    axes = figure.add_axes((0, 0, 1, 1))
    axes.set_axis_off()
    centre = sum(MAIN) / 2

    def box(sides: tuple[float, float], top: float, lines: list[str], colour: str, fill: str) -> float:
        bottom = top + LINE * len(lines) + 2 * PADDING
        axes.fill_between(sides, top, bottom, facecolor=fill, edgecolor=colour, linewidth=0.9)
        x, align = (centre, "center") if sides == MAIN else (sides[0] + PADDING, "left")
        for at, line in enumerate(lines):
            axes.text(x, top + PADDING + LINE * (at + 0.55), line, ha=align, va="center")
        return bottom

    def arrow(start: tuple[float, float], end: tuple[float, float]) -> None:
        style = {"arrowstyle": "-|>", "color": GREY, "shrinkA": 0, "shrinkB": 0, "linewidth": 0.9}
        axes.annotate("", end, start, arrowprops=style)

    top = TOP if room_for_title else GAP
    for step in steps:
        bottom = box(MAIN, top, [f"{plural(step.count, step.unit)} {step.name}"], BLUE, "#E8F1F8")
        top = bottom + 2 * GAP
        if step.lost:
            end = box(SIDE, bottom, _losses(step), GREY, "white")
            arrow((centre, (bottom + end) / 2), (SIDE[0], (bottom + end) / 2))
            top = end
        if step is not steps[-1]:
            arrow((centre, bottom), (centre, top))
    width = MAIN[0] + (SIDE if any(step.lost for step in steps) else MAIN)[1]
    figure.set_size_inches(width, bottom + GAP)
    axes.set(xlim=(0, width), ylim=(bottom + GAP, 0))
    return figure


def _losses(step: Step) -> list[str]:
    lines = [f"{sum(step.lost.values()):,} {'excluded' if step.unit == 'participant' else 'not analysed'}"]
    for reason, count in step.lost.items():
        text = f"{reason}: {count:,}"
        lines += textwrap.wrap(text, SIDE_CHARACTERS, initial_indent="  • ", subsequent_indent="     ")
    return lines
