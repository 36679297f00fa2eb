"""The findings in brief: for programs as summary.json, and for people in the terminal."""

import math
import textwrap
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from analysis.correlation import Correlation
from analysis.findings import Findings
from analysis.machines import Machine, chance_text
from analysis.parts import Part
from analysis.views.base import TaskPart
from stimuli.support.prose import plural

FORMAT = 1
TERMINAL_WIDTH = 100
MAX_METHOD_LINES = 6


def summary(findings: Findings, further: Sequence[Mapping[str, Any]] = ()) -> dict[str, Any]:
    people = findings.people.participants
    included = people["accuracy"][people["included"]]
    spread = {name: included.agg(name) for name in ("mean", "median", "std", "min", "max")}
    keys: dict[str, Any] = {
        "format": FORMAT,
        "simulated": findings.people.simulated,
        "data": "SIMULATED" if findings.people.simulated else "real participants",
        "counts": findings.counts,
        "human": {
            "measure": findings.measure,
            "accuracy": findings.human_accuracy,
            "majority_baseline": findings.majority,
            "by_person": spread,
        },
        "exclusions": people.loc[~people["included"], ["participant", "reason"]].to_dict("records"),
        "models": model_summaries(findings),
        "missing_models": [{"model": name, "reason": reason} for name, reason in findings.missing.items()],
        "regression": {"logit": findings.logit.summary, "mixed": None, "notes": findings.logit.notes},
    }
    for addition in further:
        for key, value in addition.items():
            keys[key] = keys[key] | value if isinstance(keys.get(key), dict) else value
    responses = {"responses_sha256": findings.people.sha256 if findings.answered else None}
    return _strict(keys | {"notes": findings.notes, "provenance": findings.provenance | responses})


def model_summaries(findings: Findings) -> list[dict[str, Any]]:
    return [_strict(_model(machine, len(findings.items))) for machine in findings.machines]


def headlines(part: TaskPart, others: Sequence[Part]) -> list[tuple[str, list[str]]]:
    """The main finding, which is the first of `others`, then the task's, then the rest."""
    ordered = (*others[:1], part, *others[1:])
    return [(heading, said) for one in ordered for heading, said in one.headlines.items() if said]


def _model(machine: Machine, items: int) -> dict[str, Any]:
    return {
        "model": machine.run.name,
        "kind": machine.run.kind,
        "method": machine.method,
        "items": items,
        "covered": len(machine.scores),
        "correct": round(machine.scores.sum(), 9),
        "accuracy": machine.scores.mean(),
        "human_accuracy": machine.human_accuracy,
        "chance": machine.run.provenance.get("chance"),
        **_correlation("r", machine.by_item),
        **_correlation("r_domain_pair", machine.by_cell),
    }


def _correlation(name: str, found: Correlation) -> dict[str, Any]:
    interval = None if found.undefined else [found.low, found.high]
    return {name: found.r, f"{name}_n": found.n, f"{name}_ci": interval, f"{name}_p": found.p}


def _strict(value: Any) -> Any:
    """Plain JSON values, with null for what is undefined."""
    if isinstance(value, dict):
        return {key: _strict(entry) for key, entry in value.items()}
    if isinstance(value, list | tuple):
        return [_strict(entry) for entry in value]
    if isinstance(value, np.generic):
        value = value.item()
    return None if isinstance(value, float) and not math.isfinite(value) else value


def people_sentence(findings: Findings) -> str:
    if findings.people.trials.empty:
        return "Nobody has answered yet, so these results are the models' alone."
    counts = findings.counts
    size = (
        f"{plural(counts['participants'], 'participant')} ({counts['included']:,} included) gave "
        f"{plural(counts['responses'], 'response')} to {plural(counts['items'], 'item')}."
    )
    if findings.people.tests.empty:
        return f"{size} No included person has a test answer that can be scored."
    what = "accuracy" if findings.measure == "accuracy" else "agreement with the others' commonest answer"
    return (
        f"{size} Their {what} is {findings.human_accuracy:.2f} (majority baseline {findings.majority:.2f})."
    )


def general_notes(findings: Findings) -> list[str]:
    """With why there is no regression, since that then has no section."""
    unfitted = findings.answered and findings.logit.terms is None
    return findings.notes + (findings.logit.notes if unfitted else [])


def _machine_line(findings: Findings, machine: Machine) -> str:
    mean = machine.scores.mean()
    parts = [f"{findings.measure} {'undefined' if math.isnan(mean) else f'{mean:.2f}'}"]
    if findings.answered:
        parts.append(f"by item {machine.by_item}")
    if machine.by_cell.n:
        parts.append(f"by {findings.study.task.cell_name} {machine.by_cell}")
    return f"  {machine.method:<14} " + "   ".join(parts)


def terminal_summary(findings: Findings, part: TaskPart, others: Sequence[Part] = ()) -> str:
    lines = (
        ["SIMULATED people: these results say nothing about real ones."] if findings.people.simulated else []
    )
    lines.append(people_sentence(findings))
    if part.pooling:
        lines.append(part.pooling)
    answered = findings.answered
    for run in findings.runs if (answered or not part.reports_models) and not part.pooling else ():
        machines = [machine for machine in findings.machines if machine.run is run]
        covered = len(machines[0].scores)
        coverage = f"covers {covered:,} of {plural(len(findings.items), 'test item')}"
        name = f"{run.name}, best setting" if run.is_skipgram_sweep else run.name
        gap = "\n" if run is findings.runs[0] else ""
        lines.append(f"{gap}{name}: {coverage}; chance {chance_text(run.provenance)}")
        if len(findings.machines) > MAX_METHOD_LINES:
            machines = [machine for machine in machines if machine.method == findings.main_method(run)]
        lines += [_machine_line(findings, machine) for machine in machines if covered]
    for heading, sentences in headlines(part, others):
        lines.append(f"\n{heading}")
        lines += [
            textwrap.fill(
                sentence,
                TERMINAL_WIDTH,
                initial_indent="  ",
                subsequent_indent="    ",
                break_on_hyphens=False,
            )
            for sentence in sentences
        ]
    notes = [f"Missing model {name}: {reason}" for name, reason in findings.missing.items()]
    notes += [f"Note: {note}" for note in general_notes(findings)]
    return "\n".join([*lines, *([""] if notes else []), *notes])
