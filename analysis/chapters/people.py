"""Who answered, who was excluded and why, which trials were analysed, and how people did."""

import math
import textwrap
from collections import Counter
from dataclasses import dataclass, replace
from typing import Any

import pandas as pd
from matplotlib.figure import Figure

from analysis.dataset import Dataset
from analysis.people import unscored_reasons
from analysis.report.blocks import Block, Chapter, Picture, Section, Table, Text
from analysis.report.figures import BLUE, GREY, PHONE_INCHES, people_figure
from stimuli.exclusions import Flag
from stimuli.responses import QUESTION_PREFIX
from stimuli.support.prose import joined, plural

NEARLY_ALL = 0.9
"""Where the data do not say how many trials were due, fewer than this share of the usual is a stop."""
OWN_LIST_PEOPLE, OWN_LIST_SHARE = 5, 0.1
"""So many with one number of trials may have had a shorter list, where a stop would have scattered them."""
MAX_LISTED = 6
FLAG_COLUMNS: dict[Flag, str] = {"no_keystrokes": "keystrokes", "too_fast": "rt_ms", "rushed": "outran_clock"}
"""The evidence for each flag that is not a column of its own name."""

# In inches, for a figure that fits a phone.
LINE, PADDING, GAP, TOP = 0.17, 0.08, 0.12, 0.35
MAIN, SIDE, SPINE = (0.05, 2.75), (0.75, PHONE_INCHES - 0.05), 0.4
SIDE_CHARACTERS = 42


@dataclass(frozen=True)
class Step:
    name: str
    unit: str
    count: int
    lost: dict[str, int]
    """Those that leave before the next step, by reason."""


def people_chapter(dataset: Dataset) -> Chapter:
    people, binary = dataset.people.participants, dataset.measure.binary
    excluded = people.loc[~people["included"], ["participant", "reason"]]
    summary = {
        "human": {
            "measure": dataset.measure.name,
            "accuracy": dataset.human_mean if binary else None,
            "mean": None if binary else dataset.human_mean,
            "majority_baseline": dataset.majority,
            "norms": dataset.people.norms,
            "by_person": dataset.people.means.agg(["mean", "median", "std", "min", "max"]).to_dict(),
        },
        "exclusions": excluded.to_dict("records"),
    }
    if not dataset.answered:
        return Chapter(summary=summary)
    if dataset.people.norms:
        return _norms_chapter(dataset, summary)
    spread = _spread(dataset)
    return Chapter(
        [Section("People", [*_flow(dataset, excluded), *spread])],
        summary,
        notes=[*early_stops(dataset), *_rules_not_applied(dataset)],
        # With no model to set beside them, people's own scores are the result.
        opening=[] if dataset.scored else [block for block in spread if isinstance(block, Picture)],
    )


def _norms_chapter(dataset: Dataset, summary: dict[str, Any]) -> Chapter:
    """There is nobody to count or to exclude, and the means are all that can be shown."""
    means, measure, unit = dataset.human, dataset.measure, dataset.study.task.unit
    if means.empty:
        return Chapter(summary=summary)
    text = (
        f"{norms_sentence(dataset)} By {unit}, {measure.name} has mean {means.mean():.2f}, median "
        f"{means.median():.2f} and range {means.min():.2f} to {means.max():.2f}."
    )
    picture = Picture(
        "people",
        f"People's mean {measure.name} by {unit}.",
        lambda: people_figure({f"{unit}s": means}, measure.name, measure.limits, dataset.guessing),
    )
    return Chapter(
        [Section("People", [Text(text), picture])], summary, opening=[] if dataset.scored else [picture]
    )


def norms_sentence(dataset: Dataset) -> str:
    raters, items = dataset.people.raters, dataset.people.tests["item"].nunique()
    words = f"{plural(len(dataset.human), 'word')} in " * ((unit := dataset.study.task.unit) == "word")
    text = f"The human data were norms: a mean for each of {words}{plural(items, 'test item')}"
    if len(raters):
        fewest = f"{raters.min():,} to " * (raters.nunique() > 1)
        text += f", of {fewest}{plural(raters.max(), 'answer')}" + " where that was given" * (
            len(raters) < items
        )
    return (
        f"{text}. Nobody's own answers were known, so we could exclude nobody, and {unit}s had equal weight."
    )


def _flow(dataset: Dataset, excluded: pd.DataFrame) -> list[Block]:
    steps = participant_flow(dataset)
    flow = flow_table(steps)
    several = any(len(rules) > 1 for rules in dataset.people.reasons.values())
    blocks: list[Block] = [
        Picture(
            "participant_flow",
            "Participant flow." + (" A person who broke several rules counts under the first." * several),
            lambda: flow_figure(steps, dataset.people.simulated),
            description="; ".join(f"{stage}, {unit}: {count:,}" for stage, unit, count in flow.to_numpy()),
        ),
        Table("participant_flow", "The participant flow as a table.", flow, folded=True),
    ]
    if not excluded.empty:
        blocks.append(Table("exclusions", "Who was excluded, and why.", excluded, folded=True, latex=False))
    return blocks


def _spread(dataset: Dataset) -> list[Block]:
    means, measure, unit = dataset.people.means, dataset.measure, dataset.study.task.unit
    if means.empty:
        return []
    deviation = f", SD {means.std():.2f}" if len(means) > 1 else ""
    text = (
        f"By included participant, {measure.name} on test trials has mean {means.mean():.2f}, median "
        f"{means.median():.2f}{deviation} and range {means.min():.2f} to {means.max():.2f}."
    )
    if measure.binary:
        name, score = dataset.guessing
        how = (
            "Choosing at random"
            if name == "chance"
            else "Always giving the one answer that scores most often"
        )
        text += f" {how} would score {score:.2f}."
    both = {"participants": means, f"{unit}s": dataset.human}
    return [
        Text(text),
        Picture(
            "people",
            f"People's {measure.name}, by participant and by {unit}.",
            lambda: people_figure(both, measure.name, measure.limits, dataset.guessing),
        ),
    ]


def early_stops(dataset: Dataset) -> list[str]:
    """A sentence on included people who did not reach the end, if there are any."""
    trials = dataset.people.trials
    people = trials[trials["kind"] != "practice"].groupby("participant")
    reached = people.size()
    if known := "assigned" in trials and trials["assigned"].notna().all():
        due = people["assigned"].first()
        short = reached < due
    else:
        due = _usual_lengths(dataset, reached)
        short = reached < NEARLY_ALL * due
    short &= people["included"].first().astype(bool)
    if not short.any():
        return []
    counts, totals = reached[short].sort_values(), due[short]
    few = len(counts) <= MAX_LISTED
    after = joined(f"{n:,}" for n in counts) if few else f"{counts.min():,} to {counts.max():,}"
    total = f"{totals.min():,.0f}" + f" to {totals.max():,.0f}" * (totals.nunique() > 1)
    who = f"Of the included participants, {len(counts):,}"
    if known:
        return [f"{who} stopped early, after {after} of their {total} trials. Their answers count."]
    return [
        f"{who} seem{'s' * (len(counts) == 1)} to have stopped early, after {after} of the usual {total} "
        "trials. Their answers count."
    ]


def _usual_lengths(dataset: Dataset, reached: pd.Series) -> pd.Series:
    """The commonest number of trials among those of the same list and form, if most of them come near it."""
    trials = dataset.people.trials
    tests = trials[trials["kind"] == "test"].drop_duplicates("participant").set_index("participant")
    alike = tests.filter(["list", dataset.study.task.stratify_by]).assign(everybody=0).reindex(reached.index)

    def usual(counts: pd.Series) -> pd.Series:
        mode = counts.mode().max()
        agree = counts.between(NEARLY_ALL * mode, mode / NEARLY_ALL).mean() > 0.5
        same = counts.map(counts.value_counts())
        own_list = same.ge(max(OWN_LIST_PEOPLE, OWN_LIST_SHARE * len(counts)))
        return pd.Series(mode if agree else math.nan, counts.index).mask(own_list, counts)

    return reached.groupby([alike[name] for name in alike], dropna=False).transform(usual)


def _rules_not_applied(dataset: Dataset) -> list[str]:
    trials, rules = dataset.people.trials, dataset.study.rules
    names = [f"the flag {flag}" for flag in rules.flags if not can_raise(flag, trials)]
    names += [f"the question {name}" for name in rules.require if QUESTION_PREFIX + name not in trials]
    note = f"These answers do not record what is needed for {joined(names, 'or')}, so that excluded nobody."
    return [note] if names else []


def can_raise(flag: Flag, trials: pd.DataFrame) -> bool:
    column = FLAG_COLUMNS.get(flag, flag)
    return column in trials and bool(trials[column].notna().any())


def participant_flow(dataset: Dataset) -> list[Step]:
    people, trials = dataset.people.participants, dataset.people.trials
    answers = trials[trials["included"]]
    tests = answers["kind"].eq("test")
    unused = {f"{kind} trials": int(count) for kind, count in answers["kind"][~tests].value_counts().items()}
    unscored = answers[tests].drop(index=dataset.people.tests.index)
    unused |= unscored_reasons(unscored, dataset.people.tests, dataset.study, False).value_counts().to_dict()
    broken = map(dataset.people.reasons.__getitem__, people["participant"][~people["included"]])
    firsts = (rules[0] for rules in broken)  # So that each person is counted once.
    reasons = Counter(replace(first, name=first.name.replace("_", " ")).heading for first in firsts)
    return [
        Step("answered", "participant", len(people), dict(reasons.most_common())),
        Step("included", "participant", dataset.counts["included"], {}),
        Step("of included people", "trial", len(answers), unused),
        Step("analysed", "test trial", len(dataset.people.tests), {}),
    ]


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

    def box(sides: tuple[float, float], top: float, lines: list[str], colour: str, fill: str) -> float:
        bottom = top + LINE * len(lines) + 2 * PADDING
        axes.fill_between(sides, top, bottom, facecolor=fill, edgecolor=colour, linewidth=0.9)
        for at, line in enumerate(lines):
            axes.text(sides[0] + PADDING, top + PADDING + LINE * (at + 0.55), line, va="center")
        return bottom

    def arrow(start: tuple[float, float], end: tuple[float, float]) -> None:
        style = {"arrowstyle": "-|>", "color": GREY, "shrinkA": 0, "shrinkB": 0, "linewidth": 0.9}
        axes.annotate("", end, start, arrowprops=style)

    top = TOP if room_for_title else GAP
    for step in steps:
        bottom = box(MAIN, top, [f"{plural(step.count, step.unit)} {step.name}"], BLUE, "#E8F1F8")
        top = bottom + 2 * GAP
        if step.lost:
            end = box(SIDE, bottom + GAP, _losses(step), GREY, "white")
            arrow((SPINE, (bottom + GAP + end) / 2), (SIDE[0], (bottom + GAP + end) / 2))
            top = end + GAP
        if step is not steps[-1]:
            arrow((SPINE, bottom), (SPINE, top))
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
