"""The power analysis in words, as a table and as a plot."""

import textwrap
import warnings
from pathlib import Path
from typing import Any

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, NullFormatter, StrMethodFormatter

from analysis.power.curves import Curve, Curves, curve_table, to_recruit
from analysis.power.plan import PowerPlan, effect_name
from analysis.report.figures import BLUE, GREY, ORANGE, PHONE_INCHES, STYLE, panels
from analysis.stats.estimate import ALPHA
from analysis.stats.groups import nouns
from analysis.word_regression import slope_unit
from stimuli.support.files import atomic_folder, write_text
from stimuli.support.prose import joined, plural
from stimuli.support.tables import write_table

WIDTH = 100


def power_text(plan: PowerPlan, found: Curves) -> str:
    design = plan.design
    first, second = ((design.sides == side).sum() for side in (1, -1))
    where = f" where {design.where[0]} is {design.where[1]}" if design.where else ""
    scope = [f"{plural(len(design.sides), 'test item')} on {plural(len(design.lists), 'list')}{where}."]
    if design.where:
        scope.append("Participants on any other lists come on top. Choose other items with --where.")
    compared = f"{'Within' if design.within else 'Between'} participants, on {first} and {second} items."
    family = "planned comparisons" if plan.planned else "pairs of levels"
    paragraphs = {
        "Design": scope,
        "Assumed": _assumptions(plan),
        f"Contrast in {design.factor}: {' against '.join(design.levels)}": [
            compared,
            f"The report's mixed model tests it{_correction(plan.assumed.contrasts, family)}.",
            _verdict(found.contrast, plan),
        ],
        **_model_paragraphs(plan, found),
    }
    lines = ["SIMULATED pilot: these numbers say nothing about real people.", ""] if plan.simulated else []
    for heading, sentences in paragraphs.items():
        lines.append(heading)
        lines += [
            textwrap.fill(one, WIDTH, initial_indent="  ", subsequent_indent="    ") for one in sentences
        ]
        lines.append("")
    lines.append(f"Two-sided tests at {ALPHA}. Intervals are 95%, and cover only the simulation's own noise.")
    return "\n".join(
        [*lines, *(f"Note: {note}" for note in (*design.notes, *(plan.pilot.notes if plan.pilot else ())))]
    )


def _model_paragraphs(plan: PowerPlan, found: Curves) -> dict[str, list[str]]:
    values = plan.values
    corrected = _correction(plan.assumed.models, "tests")
    if found.slope:
        sentence = f"The report tests it by word, beyond length, frequency and position{corrected}."
        return {_slope(plan): [sentence, _verdict(found.slope, plan)]}
    if not (found.correlation and found.ceiling):
        return {}
    ceilings = found.ceiling.points
    chosen = {found.contrast.enough, found.correlation.enough, min(ceilings), max(ceilings)}
    return {
        f"A model that correlates {values['correlation']:g} with the true item {effect_name(plan.design)}": [
            f"The report tests its correlation with people{corrected}.",
            _verdict(found.correlation, plan),
        ],
        "Expected noise ceiling": [
            "; ".join(f"{one.value:.2f} with {n} people" for n, one in ceilings.items() if n in chosen) + "."
        ],
    }


def _slope(plan: PowerPlan) -> str:
    assert plan.words
    model = plan.words.model
    return f"A slope of {plan.values['model_slope']:.3g} ms a {slope_unit(model)} for {model.title}"


def _correction(count: int, what: str) -> str:
    return f", corrected for {count} {what}" if count > 1 else ""


def _assumptions(plan: PowerPlan) -> list[str]:
    lines, effect = [], effect_name(plan.design)
    for name, value in plan.values.items():
        numbers = " ".join(f"{number:.4g}" for number in (value if isinstance(value, tuple) else [value]))
        groups = f", for {joined(nouns(group)[1] for group in plan.design.groups)}" * (name == "group_sd")
        lines.append(f"--{name.replace('_', '-')} {numbers} ({plan.sources[name]}){groups}")
    effects = (name for name in (effect, "model_slope") if plan.sources.get(name) == "pilot")
    if flags := joined(f"--{name.replace('_', '-')}" for name in effects):
        lines.append(
            f"A pilot's effect is a noisy guide. Better, state the smallest that matters with {flags}."
        )
    return lines


def _verdict(curve: Curve, plan: PowerPlan) -> str:
    most = max(curve.points)
    if curve.enough:
        fewest = ", the fewest tried," if curve.enough == min(curve.points) else ""
        return (
            f"{curve.enough} usable participants ({curve.enough // len(plan.design.lists)} a list){fewest} "
            f"give power {curve.points[curve.enough]}. Recruit about "
            f"{to_recruit(curve.enough, plan.values['excluded'])} to allow for exclusions. "
            f"Unlimited participants would give {curve.limit}."
        )
    tried = f"{most} usable participants give power {curve.points[most]}, and unlimited ones {curve.limit}."
    if curve.limit.value < plan.target:
        return (
            f"Items, not people, limit power: no number of participants reaches {plan.target:g}. {tried} "
            "It takes more items, or a larger effect."
        )
    return (
        f"Power {plan.target:g} needs more than {most} participants. {tried} "
        "Add items, or raise --max-participants."
    )


# Without dates, the same results give the same bytes.
FORMATS: dict[str, dict[str, Any]] = {"svg": {"Date": None}, "pdf": {"CreationDate": None}, "png": {}}


def write_power(plan: PowerPlan, found: Curves, out: Path) -> None:
    table = curve_table(found, len(plan.design.lists), plan.values["excluded"])
    with atomic_folder(out) as scratch, matplotlib.rc_context(STYLE), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        write_table(table.assign(data="SIMULATED") if plan.simulated else table, scratch / "power.csv")
        write_text(scratch / "power.txt", power_text(plan, found) + "\n")
        figure = power_figure(plan, found)
        for suffix, metadata in FORMATS.items():
            figure.savefig(scratch / f"power.{suffix}", metadata=metadata, dpi=200)


def power_figure(plan: PowerPlan, found: Curves) -> Figure:
    design, assumed = plan.design, plan.assumed
    levels = " against ".join(f"{level} ({assumed.means[level]:.2f})" for level in design.levels)
    where = f", {design.where[0]} {design.where[1]}" if design.where else ""
    powers = {f"{design.factor.replace('_', ' ')}{where}\n{levels}": found.contrast}
    if found.correlation:
        powers[f"Model–human correlation of {assumed.correlation:g}"] = found.correlation
    if found.slope:
        powers[_slope(plan).replace(" for ", "\nfor ", 1)] = found.slope
    count = len(powers) + bool(found.ceiling)
    figure, panes = panels(1, count, max(3.2, PHONE_INCHES / count), 3.4)
    if found.ceiling:
        _draw(panes[-1], found.ceiling, "Expected noise ceiling", "highest expected r")
    for axes, (title, curve) in zip(panes, powers.items(), strict=False):
        _draw(axes, curve, title, "power")
        axes.axhline(plan.target, color=GREY, linestyle="--", linewidth=1, label="target")
        axes.axhline(curve.limit.value, color=ORANGE, linestyle=":", label="with unlimited participants")
        if curve.enough:
            axes.vlines(curve.enough, 0, curve.points[curve.enough].value, color=GREY, linewidth=1)
            side = "right" if curve.enough**2 > min(curve.points) * max(curve.points) else "left"
            axes.annotate(f" n = {curve.enough} ", (curve.enough, 0.04), ha=side)
    figure.legend(
        *panes[0].get_legend_handles_labels(), loc="outside lower center", ncols=3 if count == 3 else 1
    )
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
