"""The answer in words."""

import textwrap

from analysis.power.curves import Curve, Curves, to_recruit
from analysis.power.plan import Plan
from analysis.power.simulation import ALPHA, STUDIES
from stimuli.support.prose import plural

WIDTH = 100


def power_text(plan: Plan, found: Curves) -> str:
    design, values = plan.design, plan.values
    first, second = ((design.sides == side).sum() for side in (1, -1))
    where = f" where {design.where[0]} is {design.where[1]}" if design.where else ""
    scope = [f"{plural(len(design.sides), 'test item')} on {plural(len(design.lists), 'list')}{where}."]
    if design.where:
        scope.append("Participants on any other lists come on top. Choose other items with --where.")
    compared = f"{'Within' if design.within else 'Between'} participants, on {first} and {second} items."
    chosen = {
        found.contrast.enough,
        found.correlation.enough,
        min(found.ceiling.points),
        max(found.ceiling.points),
    }
    paragraphs = {
        "Design": scope,
        "Assumed": _assumptions(plan),
        f"Contrast in {design.factor}: {' against '.join(design.levels)}": [
            compared,
            _verdict(found.contrast, plan),
        ],
        f"A model that correlates {values['correlation']:g} with the true item accuracies": [
            _verdict(found.correlation, plan)
        ],
        "Expected noise ceiling": [
            "; ".join(
                f"{one.value:.2f} with {n} people" for n, one in found.ceiling.points.items() if n in chosen
            )
            + "."
        ],
    }
    lines = ["SIMULATED pilot: these numbers say nothing about real people.", ""] if plan.simulated else []
    for heading, sentences in paragraphs.items():
        lines.append(heading)
        lines += [
            textwrap.fill(one, WIDTH, initial_indent="  ", subsequent_indent="    ") for one in sentences
        ]
        lines.append("")
    lines.append(
        f"Two-sided tests at {ALPHA}; 95% Monte-Carlo intervals from {STUDIES:,} simulated studies a point."
    )
    return "\n".join([*lines, *(f"Note: {note}" for note in (plan.pilot.notes if plan.pilot else ()))])


def _assumptions(plan: Plan) -> list[str]:
    lines = []
    for name, value in plan.values.items():
        if name != "slope_sd" or plan.design.within:
            numbers = " ".join(f"{number:.3g}" for number in (value if isinstance(value, tuple) else [value]))
            lines.append(f"--{name.replace('_', '-')} {numbers} ({plan.sources[name]})")
    if plan.sources["accuracies"] == "pilot":
        lines.append(
            "A pilot's effect is a noisy guide. Better, state the smallest that matters with --accuracies."
        )
    return lines


def _verdict(curve: Curve, plan: Plan) -> str:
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
