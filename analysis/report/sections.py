"""The order of the report, and the sections that it has whatever its task."""

from collections.abc import Sequence
from dataclasses import replace

import pandas as pd

from analysis.correlation import Correlation
from analysis.findings import Findings
from analysis.machines import chance_text
from analysis.parts import Part
from analysis.report.blocks import Block, Picture, Points, Section, Table, Text
from analysis.report.details import data_section, items_section
from analysis.report.figures import people_figure
from analysis.report.flow import flow_figure, flow_table, participant_flow
from analysis.report.provenance import provenance_section
from analysis.summary import general_notes, headlines, model_summaries, people_sentence
from analysis.views.base import TaskPart


def report_chapters(
    findings: Findings, part: TaskPart, others: Sequence[Part], methods: str
) -> dict[str, list[Section]]:
    """From the top down. The first of `others` holds the main finding."""
    main, *further = others or [Part()]
    answered = findings.answered
    general = answered or not part.reports_models
    evidence = [
        *main.sections,
        *([_people(findings)] if answered else []),
        *([_scores(findings, part), _factors(findings, part)] if general else []),
        *part.sections,
        _regression(findings, part),
        *(section for other in further for section in other.sections),
    ]
    details = [
        *([items_section(findings, part.item_note), data_section(findings)] if general else []),
        Section("Methods", [Text(methods), Text("Also in methods.txt.", "file")]),
        provenance_section(findings),
    ]
    chapters = {
        "The finding": [_overview(findings, part, others)],
        "The evidence": evidence,
        "The details": details,
    }
    filled = {name: _without_empty(sections) for name, sections in chapters.items()}
    return {name: sections for name, sections in filled.items() if sections}


def _without_empty(sections: list[Section]) -> list[Section]:
    """A heading with nothing of its own stays if it has subsections."""
    kept: list[Section] = []
    for section in reversed(sections):
        if section.blocks or (section.title and kept and kept[-1].level > section.level):
            kept.append(section)
    return kept[::-1]


def _pooled(table: Table, warning: str) -> Table:
    """A table over all test items is folded away, under a warning, where that mixes unlike things."""
    return replace(table, caption=f"{table.caption} {warning}", folded=True) if warning else table


def _interval(found: Correlation) -> str:
    return str(found).removeprefix("r = ").removeprefix("r ")


def _overview(findings: Findings, part: TaskPart, others: Sequence[Part]) -> Section:
    blocks: list[Block] = [Text(f"{people_sentence(findings)} {part.pooling}".strip(), "lead")]
    if findings.measure == "agreement":
        blocks.append(
            Text(
                "Where an item has no key, an answer counts if it is the commonest that people gave (for a "
                "person, the commonest among the others; ties all count). This measures agreement, not "
                "accuracy."
            )
        )
    blocks += [
        Text(f"Missing model {name}: {reason}", "warning") for name, reason in findings.missing.items()
    ]
    blocks += [Points(heading, sentences) for heading, sentences in headlines(part, others)]
    blocks += [Text(note, "note") for note in general_notes(findings)]
    return Section("Summary", blocks)


def _scores(findings: Findings, part: TaskPart) -> Section:
    blocks: list[Block] = []
    if findings.machines:
        cell = findings.study.task.cell_name
        shown = pd.DataFrame(
            {
                "model": machine.run.name,
                "method": machine.method,
                "covered": f"{len(machine.scores):,} of {len(findings.items):,}",
                findings.measure: machine.scores.mean(),
                "chance": chance_text(machine.run.provenance),
                "people": machine.human_accuracy,
                "r by item": _interval(machine.by_item),
                f"r by {cell}": _interval(machine.by_cell),
            }
            for machine in findings.machines
        )
        if not any(machine.by_cell.n for machine in findings.machines):
            shown = shown.iloc[:, :-1]
        data = pd.DataFrame(model_summaries(findings))
        for name in ("r", "r_domain_pair"):
            data[[f"{name}_low", f"{name}_high"]] = [ends or [None, None] for ends in data.pop(f"{name}_ci")]
        caption = (
            f"Each model's {findings.measure} on the test items that it covers, people's on the same "
            "items, and Pearson's correlation between the two, with a 95% interval by Fisher's z."
        )
        if not findings.answered:
            shown = shown.loc[:, :"chance"]
            caption = "Each model's accuracy on the test items that it covers."
        if any(run.is_skipgram_sweep for run in findings.runs):
            caption += " A sweep stands here by its best setting. Its own section counts every item."
        blocks.append(_pooled(Table("models", caption, data, shown, grouped=True), part.pooling))
    return Section("Models' scores", blocks)


def _people(findings: Findings) -> Section:
    people = findings.people.participants
    excluded = people[~people["included"]]
    accuracy = people["accuracy"][people["included"]].dropna()
    steps = participant_flow(findings)
    flow = flow_table(steps)
    several = any("; " in reason for reason in excluded["reason"])
    blocks: list[Block] = [
        Picture(
            "participant_flow",
            "Participant flow." + (" A person who broke several rules counts under the first." * several),
            lambda: flow_figure(steps, findings.people.simulated),
            description="; ".join(f"{stage}, {unit}: {count:,}" for stage, unit, count in flow.to_numpy()),
        ),
        Table("participant_flow", "The participant flow as a table.", flow, folded=True),
    ]
    if not excluded.empty:
        table = excluded[["participant", "reason"]]
        blocks.append(Table("exclusions", "Who was excluded, and why.", table, folded=True, latex=False))
    if not accuracy.empty:
        deviation = f", SD {accuracy.std():.2f}" if len(accuracy) > 1 else ""
        blocks += [
            Text(
                f"By included participant, {findings.measure} on test trials has mean "
                f"{accuracy.mean():.2f}, "
                f"median {accuracy.median():.2f}{deviation} and range {accuracy.min():.2f} to "
                f"{accuracy.max():.2f}. Always giving the one answer that scores most often would score "
                f"{findings.majority:.2f}."
            ),
            Picture(
                "people",
                f"People's {findings.measure}, by participant and by item.",
                lambda: people_figure(accuracy, findings.items["human"], findings.measure, findings.majority),
            ),
        ]
    return Section("People", blocks)


def _factors(findings: Findings, part: TaskPart) -> Section:
    table = findings.accuracy_by_factor(without=part.factors)
    if table.empty:
        return Section("")
    chances = [f"People, majority baseline {findings.majority:.2f}"] if findings.answered else []
    chances += [f"{run.name}, chance {chance_text(run.provenance)}" for run in findings.runs]
    caption = (
        f"Mean item {findings.measure} in each group of items, for a model over those that it covers. "
        f"{'; '.join(chances)}."
    )
    # One column a model keeps the page readable; the file has every method.
    main = [machine.label for machine in findings.main_machines]
    columns = ["people", *main] if findings.answered else _model_columns(findings)
    shown = table[["factor", "level", "items", *columns]].assign(factor=table["factor"].str.replace("_", " "))
    caption = f"{caption} {part.pooling}".strip()
    return Section("By kind of item", [Table("by_factor", caption, table, shown, grouped=True)])


def _model_columns(findings: Findings) -> list[str]:
    """With no people there is room for each model's coverage and, if it is the only one, all its methods."""
    columns = []
    for machine in findings.machines:
        if len(findings.runs) == 1 or machine.method == findings.main_method(machine.run):
            columns += [f"{machine.run.name}: covered", machine.label]
    return list(dict.fromkeys(columns))


def _regression(findings: Findings, part: TaskPart) -> Section:
    fit = findings.logit
    if fit.terms is None:
        return Section("")
    caption = (
        f"Logistic regression of people's {findings.measure} on {fit.trials:,} trials (log-likelihood "
        f"{fit.log_likelihood:.1f}), with odds ratios and their 95% intervals. It treats trials as "
        "independent, so its standard errors are too small where people or items differ."
    )
    table = _pooled(Table("logit", caption, fit.terms), part.pooling)
    return Section("Regression", [table, *(Text(note, "note") for note in fit.notes)])
