"""Who answered, who was excluded and why, which trials were analysed, and how people did."""

import textwrap
from collections import Counter
from dataclasses import dataclass

import pandas as pd
from matplotlib.figure import Figure

from analysis.dataset import Dataset
from analysis.report.blocks import Block, Chapter, Picture, Section, Table, Text
from analysis.report.figures import BLUE, GREY, people_figure
from stimuli.support.prose import joined, plural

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


def people_chapter(dataset: Dataset) -> Chapter:
    people, binary = dataset.people.participants, dataset.measure.binary
    excluded = people.loc[~people["included"], ["participant", "reason"]]
    summary = {
        "human": {
            "measure": dataset.measure.name,
            "accuracy": dataset.human_mean if binary else None,
            "mean": None if binary else dataset.human_mean,
            "majority_baseline": dataset.majority,
            "by_person": dataset.people.means.agg(["mean", "median", "std", "min", "max"]).to_dict(),
        },
        "exclusions": excluded.to_dict("records"),
    }
    if not dataset.answered:
        alone = f"The study had {plural(len(dataset.items), 'test item')}, and no participants."
        return Chapter(summary=summary, methods={"participants": [alone]})
    section = Section("People", [*_flow(dataset, excluded), *_spread(dataset)])
    return Chapter([section], summary, methods={"participants": _methods(dataset)})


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
        text += f" Always giving the one answer that scores most often would score {dataset.majority:.2f}."
    both = {"participants": means, f"{unit}s": dataset.human}
    return [
        Text(text),
        Picture(
            "people",
            f"People's {measure.name}, by participant and by {unit}.",
            lambda: people_figure(both, measure.name, measure.limits, dataset.majority),
        ),
    ]


def _methods(dataset: Dataset) -> list[str]:
    counts, tests = dataset.counts, dataset.people.tests
    who = "SIMULATED participant" if dataset.people.simulated else "participant"
    sentences = [
        f"In all, {plural(counts['participants'], who)} gave {plural(counts['responses'], 'response')} to "
        f"{plural(counts['items'], 'item')}."
    ]
    if repeats := counts["responses"] - len(dataset.people.trials):
        sentences.append(
            f"Only a person's first answer to an item counted, which set aside {plural(repeats, 'repeat')}."
        )
    if rules := _rules(dataset):
        sentences.append(f"Participants were excluded if they {joined(rules, 'or')}.")
    lost = participant_flow(dataset)[0].lost
    reasons = "; ".join(f"{reason}: {count:,}" for reason, count in lost.items())
    excluded = f"We excluded {sum(lost.values()):,} ({reasons})" if lost else "Nobody was excluded"
    sentences.append(
        f"{excluded}, leaving {plural(counts['included'], 'participant')} and "
        f"{plural(len(tests), 'scored trial')} on {plural(tests['item'].nunique(), 'test item')}."
    )
    keyless = int(dataset.items[dataset.study.task.key].eq("").sum()) * dataset.measure.binary
    if dataset.study.task.typed and keyless < len(dataset.items):
        sentences.append("An answer was right if it matched the key or a listed synonym.")
    if keyless:
        sentences.append(
            f"For the {plural(keyless, 'test item')} without a key, we scored agreement with the included "
            "participants' commonest answer, judging each person by the others alone and counting all ties."
        )
    return sentences


def _rules(dataset: Dataset) -> list[str]:
    """Those that could exclude somebody here."""
    rules, trials = dataset.study.rules, dataset.people.trials
    phrases = []
    if rules.max_catch_errors >= 0 and trials["kind"].eq("catch").any():
        phrases.append(f"made more than {plural(rules.max_catch_errors, 'error')} on catch trials")
    if rules.max_unanswered >= 0:
        limit = f"more than {plural(rules.max_unanswered, 'question')}" if rules.max_unanswered else ""
        phrases.append(f"left {limit or 'any question'} unanswered")
    if rules.flags:
        phrases.append(f"were flagged as {joined(rules.flags, 'or')}")
    phrases += [
        f"did not answer {joined(answers, 'or')} to “{question}”"
        for question, answers in rules.require.items()
        if answers
    ]
    return phrases


def participant_flow(dataset: Dataset) -> list[Step]:
    people, trials = dataset.people.participants, dataset.people.trials
    answers = trials[trials["included"]]
    tests = answers["kind"].eq("test")
    unused = {f"{kind} trials": int(count) for kind, count in answers["kind"][~tests].value_counts().items()}
    if unscored := int(tests.sum()) - len(dataset.people.tests):
        measure = dataset.measure
        unused["no key and nobody to agree with" if measure.binary else f"not {measure.valid}"] = unscored
    broken = map(dataset.people.reasons.__getitem__, people["participant"][~people["included"]])
    reasons = Counter(rules[0].heading for rules in broken)  # The first, so that each is counted once.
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
