"""The report's first chapter: the planned comparisons, and how the study kept to its plan."""

import json
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import pandas as pd

from analysis.chapters.overview import as_json
from analysis.dataset import Dataset
from analysis.preregistration import sentences
from analysis.preregistration.audit import Audit, Review, review
from analysis.preregistration.deviations import Deviation
from analysis.preregistration.outcomes import Outcome, outcomes
from analysis.preregistration.plan import Plans, read_plans
from analysis.preregistration.primary import planned_comparisons
from analysis.preregistration.record import model_records
from analysis.report.blocks import Block, Chapter, Section, Table, Text

TITLE, UNFROZEN_TITLE = "Planned comparisons", "Primary comparisons (not frozen)"
EXPLORATORY = (
    "Everything else in this report is exploratory. Where it repeats one of these tests, it corrects for "
    "other comparisons, so its verdict can differ."
)
CAPTION = "Holm's correction is among these alone. Intervals are 95%, and uncorrected."


def preregistration_chapter(dataset: Dataset, tests: dict[str, Any]) -> Chapter:
    """`tests` has the summaries of the likeness and mixed chapters. Empty without a plan or `primary`."""
    plans, inputs = read_plans(dataset.study.plans_folder), dataset.inputs
    assert inputs
    if plans.intact:
        return _frozen(plans, review(plans.intact, dataset, inputs, as_json(tests)), dataset)
    if not (dataset.settings.primary or plans.damaged):
        return Chapter()
    comparisons = planned_comparisons(dataset, model_records(dataset, inputs.request))
    lacking = dict.fromkeys(dataset.missing, "could not be run")
    return _unfrozen(plans, outcomes(comparisons, dataset, as_json(tests), lacking), dataset)


def exploratory(chapter: Chapter) -> Chapter:
    """Any other chapter, in a report that has planned comparisons."""
    return replace(
        chapter,
        finding=[f"Exploratory: {sentence}" for sentence in chapter.finding],
        headlines={f"{heading} (exploratory)": lines for heading, lines in chapter.headlines.items()},
    )


def _unfrozen(plans: Plans, found: list[Outcome], dataset: Dataset) -> Chapter:
    noun = "primary comparison"
    faults = dict.fromkeys(
        f"[analysis] primary, '{one.comparison.written}': {one.comparison.fault}"
        for one in found
        if one.comparison.fault
    )
    warnings = sentences.damage(plans, dataset)
    finding = ["No plan can be read, so every result is exploratory."]
    if found:
        warnings += [sentences.NOT_FROZEN, *sentences.cautions(found, dataset)]
        finding = [f"With no frozen plan, {sentences.result(found, dataset, noun)}."]
    blocks: list[Block] = [Text(text, "warning") for text in warnings]
    blocks += [_table("planned_comparisons", found, None, dataset), Text(EXPLORATORY)] if found else []
    methods = [sentences.correction(found, noun), "No frozen plan shows when that was decided."]
    return Chapter(
        sections=[Section(UNFROZEN_TITLE, blocks)],
        summary={"preregistration": _summary(plans, Review([], {}, {}), found, dataset)},
        headlines={UNFROZEN_TITLE: _lines(found, dataset)},
        methods={"analysis": [*methods, "All other analyses were exploratory."] if found else []},
        notes=list(faults),
        finding=finding,
        opening=_opening(found, None, dataset, "The primary comparisons, which are not frozen."),
        warnings=warnings,
    )


def _frozen(plans: Plans, found: Review, dataset: Dataset) -> Chapter:
    latest, *earlier = found.audits
    damage, plan = sentences.damage(plans, dataset), latest.plan
    follows = (
        f"This report follows plan {plan.number}, which was frozen on {plan.date}, "
        f"{sentences.timing_text(latest.timing)}. Its SHA-256 is {plan.sha256}."
    )
    blocks = [Text(follows), *(Text(text, "warning") for text in damage), *_audit_blocks(latest, "", dataset)]
    sections = [Section(TITLE, [*blocks, Text(EXPLORATORY)] if latest.current else blocks)]
    for audit in earlier:
        text = (
            f"Plan {plan.number} may have been written knowing some of these answers, so the analysis is "
            f"also held against plan {audit.plan.number}, frozen on {audit.plan.date}, "
            f"{sentences.timing_text(audit.timing)}."
        )
        blocks = [Text(text), *_audit_blocks(audit, "_earlier", dataset)]
        sections.append(Section(f"The earlier plan {audit.plan.number}", blocks, level=3))
    if plans.last_number > 1:
        sections.append(Section("All plans", _history(plans, found), level=3))
    rest = "All other analyses were exploratory." if latest.current else "All analyses were exploratory."
    headlines = {
        TITLE: [*_lines(latest.current, dataset), sentences.deviation_count(latest)],
        f"{TITLE}, under the frozen rules": _lines(latest.frozen or [], dataset),
    }
    return Chapter(
        sections=sections,
        summary={"preregistration": _summary(plans, found, latest.current, dataset)},
        headlines=headlines,
        methods={"analysis": [*sentences.methods(found), *damage, rest]},
        finding=sentences.finding(found, dataset),
        opening=_opening(latest.current, latest.frozen, dataset, f"The comparisons of plan {plan.number}."),
        warnings=[*damage, *sentences.warnings(found), *sentences.cautions(latest.current, dataset)],
    )


def _lines(found: Sequence[Outcome], dataset: Dataset) -> list[str]:
    lines = []
    for one in found:
        parts = [sentences.size(one)] if one.scale else []
        parts += [f"corrected {sentences.p_text(one.p_holm)}"] if one.tested else []
        parts += [sentences.verdict(one), one.estimate.over and f"generalising over {one.estimate.over}"]
        lines.append(f"{sentences.title(one.comparison, dataset)}: {', '.join(filter(None, parts))}.")
    return lines


def _row(outcome: Outcome) -> dict[str, Any]:
    comparison, estimate = outcome.comparison, outcome.estimate
    sides = [one.label for one in comparison.methods] or [*(outcome.levels or comparison.levels)]
    first, second, *_ = [*sides, None, None]
    return {
        "comparison": comparison.written,
        "kind": comparison.kind,
        "form": comparison.form or None,
        "first": first,
        "second": second,
        "scale": outcome.scale or None,
        **estimate.row("estimate"),
        "p_holm": outcome.p_holm,
        "reliable": outcome.reliable if outcome.tested else None,
        "simplified": outcome.simplified,
        "over": estimate.over or None,
        "not_tested": estimate.undefined or None,
    }


def _table(name: str, found: Sequence[Outcome], frozen: Sequence[Outcome] | None, dataset: Dataset) -> Table:
    """Each comparison has its result under the frozen rules right below it."""
    both = [(one, "current") for one in found]
    if frozen:
        pairs = zip(found, frozen, strict=True)
        both = [entry for pair in pairs for entry in zip(pair, ("current", "frozen"), strict=True)]
    shown = pd.DataFrame(
        {
            "comparison": sentences.title(one.comparison, dataset) if rules == "current" else "",
            **({"rules": rules} if frozen else {}),
            "estimate": sentences.size(one),
            "p": one.estimate.p,
            "p (Holm)": one.p_holm,
            "result": sentences.verdict(one),
            "generalises over": one.estimate.over,
        }
        for one, rules in both
    )
    caption = f"Two-sided tests, each of which counts even if it could not be made. {CAPTION}"
    return Table(name, caption, pd.DataFrame(_row(one) | {"rules": rules} for one, rules in both), shown)


def _opening(
    found: Sequence[Outcome], frozen: Sequence[Outcome] | None, dataset: Dataset, caption: str
) -> list[Block]:
    if not found:
        return []
    table = _table("planned_summary", found, frozen, dataset)
    assert table.shown is not None
    shown = table.shown.drop(columns=["p", "generalises over"])
    return [replace(table, caption=f"{caption} {CAPTION}", shown=shown)]


def _value(value: Any) -> str:
    if value is None:
        return "not set"
    return value if isinstance(value, str) and value else json.dumps(value, ensure_ascii=False)


def _changes(deviations: Sequence[Deviation], before: str, after: str) -> pd.DataFrame:
    rows = [(one.setting, _value(one.frozen), _value(one.current)) for one in deviations]
    return pd.DataFrame(rows, columns=["setting", before, after])


def _audit_blocks(audit: Audit, suffix: str, dataset: Dataset) -> list[Block]:
    number = audit.plan.number
    blocks: list[Block] = [Text(sentences.UNVERIFIABLE, "warning")] * (
        audit.timing.unverifiable and not suffix
    )
    if audit.current:
        blocks.append(_table(f"planned_comparisons{suffix}", audit.current, audit.frozen, dataset))
    else:
        blocks.append(
            Text(f"Plan {number} names no primary comparison, so by it every result is exploratory.")
        )
    if audit.deviations:
        table = _changes(audit.deviations, "frozen", "current")
        blocks.append(Table(f"deviations{suffix}", f"Each deviation from plan {number}.", table))
    else:
        blocks.append(Text(sentences.deviation_count(audit)))
    if audit.not_restored:
        blocks.append(Text(" ".join(["Not everything can be restored.", *audit.not_restored]), "note"))
    return [*blocks, *(Text(text, "note") for text in audit.unchecked)]


def _history(plans: Plans, found: Review) -> list[Block]:
    rows: dict[int, tuple[str | None, ...]] = {
        plan.number: (plan.date, sentences.timing_text(found.timings[plan.number]), plan.sha256[:12])
        for plan in plans.intact
    }
    rows |= {number: (None, f"its file {fault}", None) for number, fault in plans.damaged.items()}
    table = pd.DataFrame(
        [(number, *rows[number]) for number in sorted(rows)], columns=["plan", "frozen", "when", "SHA-256"]
    )
    blocks: list[Block] = [Table("plans", "Each plan, with the start of its hash.", table, of_people=False)]
    changes = [_changes(own, "before", "after").assign(plan=at) for at, own in found.revisions.items() if own]
    if changes:
        table = pd.concat(changes, ignore_index=True)[["plan", "setting", "before", "after"]]
        blocks.append(Table("plan_revisions", "What each plan changed.", table, of_people=False))
    return blocks


def _deviation_rows(number: int, deviations: Sequence[Deviation]) -> list[dict[str, Any]]:
    return [
        {"plan": number, "setting": one.setting, "frozen": one.frozen, "current": one.current}
        for one in deviations
    ]


def _summary(plans: Plans, found: Review, current: Sequence[Outcome], dataset: Dataset) -> dict[str, Any]:
    audits = found.audits
    deviations = [row for audit in audits for row in _deviation_rows(audit.plan.number, audit.deviations)]
    for number, fault in plans.damaged.items():
        file = Deviation(sentences.plan_file(number, dataset), "as frozen", fault, "plan")
        deviations += _deviation_rows(number, [file])
    return {
        "plan": audits[0].plan.number if audits else None,
        "plans": [
            {
                "plan": plan.number,
                "frozen_at": plan.frozen_at.isoformat(),
                "sha256": plan.sha256,
                "participants": plan.study.sample_size or None,
                "answered": None
                if (answered := found.timings[plan.number].answered) is None
                else [{"wave": wave, "participants": count} for wave, count in answered.items()],
            }
            for plan in plans.intact
        ],
        "comparisons": [_row(one) for one in current],
        "deviations": deviations,
        "under_frozen_rules": [
            {"plan": audit.plan.number, **_row(one)}
            for audit in audits
            for one in audit.frozen or (() if audit is audits[0] else audit.current)
        ],
        "not_restored": list(dict.fromkeys(text for audit in audits for text in audit.not_restored)),
        "unchecked": list(dict.fromkeys(text for audit in audits for text in audit.unchecked)),
        "revisions": [row for at, own in found.revisions.items() for row in _deviation_rows(at, own)],
    }
