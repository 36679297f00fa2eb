"""The findings in brief: for programs as summary.json, and for people in the terminal."""

import math
import textwrap
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from analysis.chapters.details import data_section, items_section, provenance_section
from analysis.chapters.people import flow_figure, flow_table, participant_flow
from analysis.dataset import Dataset
from analysis.parts import Part
from analysis.predictors import ScoredPredictions, chance_text
from analysis.report.blocks import Block, Picture, Points, Section, Table, Text
from analysis.report.figures import people_figure
from analysis.stats.correlation import Correlation
from analysis.views.base import TaskPart
from stimuli.support.prose import plural

FORMAT = 1
TERMINAL_WIDTH = 100
MAX_METHOD_LINES = 6


def summary(dataset: Dataset, further: Sequence[Mapping[str, Any]] = ()) -> dict[str, Any]:
    people = dataset.people.participants
    included = people["accuracy"][people["included"]]
    spread = {name: included.agg(name) for name in ("mean", "median", "std", "min", "max")}
    keys: dict[str, Any] = {
        "format": FORMAT,
        "simulated": dataset.people.simulated,
        "data": "SIMULATED" if dataset.people.simulated else "real participants",
        "counts": dataset.counts,
        "human": {
            "measure": dataset.measure,
            "accuracy": dataset.human_accuracy,
            "majority_baseline": dataset.majority,
            "by_person": spread,
        },
        "exclusions": people.loc[~people["included"], ["participant", "reason"]].to_dict("records"),
        "models": model_summaries(dataset),
        "missing_models": [{"model": name, "reason": reason} for name, reason in dataset.missing.items()],
        "regression": {"logit": dataset.logit.summary, "mixed": None, "notes": dataset.logit.notes},
    }
    for addition in further:
        for key, value in addition.items():
            keys[key] = keys[key] | value if isinstance(keys.get(key), dict) else value
    responses = {"responses_sha256": dataset.people.sha256 if dataset.answered else None}
    return _strict(keys | {"notes": dataset.notes, "provenance": dataset.provenance | responses})


def model_summaries(dataset: Dataset) -> list[dict[str, Any]]:
    return [_strict(_model(machine, len(dataset.items))) for machine in dataset.machines]


def headlines(part: TaskPart, others: Sequence[Part]) -> list[tuple[str, list[str]]]:
    """The main finding, which is the first of `others`, then the task's, then the rest."""
    ordered = (*others[:1], part, *others[1:])
    return [(heading, said) for one in ordered for heading, said in one.headlines.items() if said]


def _model(machine: ScoredPredictions, items: int) -> dict[str, Any]:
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


def people_sentence(dataset: Dataset) -> str:
    if dataset.people.trials.empty:
        return "Nobody has answered yet, so these results are the models' alone."
    counts = dataset.counts
    size = (
        f"{plural(counts['participants'], 'participant')} ({counts['included']:,} included) gave "
        f"{plural(counts['responses'], 'response')} to {plural(counts['items'], 'item')}."
    )
    if dataset.people.tests.empty:
        return f"{size} No included person has a test answer that can be scored."
    what = "accuracy" if dataset.measure == "accuracy" else "agreement with the others' commonest answer"
    return f"{size} Their {what} is {dataset.human_accuracy:.2f} (majority baseline {dataset.majority:.2f})."


def general_notes(dataset: Dataset) -> list[str]:
    """With why there is no regression, since that then has no section."""
    unfitted = dataset.answered and dataset.logit.terms is None
    return dataset.notes + (dataset.logit.notes if unfitted else [])


def _machine_line(dataset: Dataset, machine: ScoredPredictions) -> str:
    mean = machine.scores.mean()
    parts = [f"{dataset.measure} {'undefined' if math.isnan(mean) else f'{mean:.2f}'}"]
    if dataset.answered:
        parts.append(f"by item {machine.by_item}")
    if machine.by_cell.n:
        parts.append(f"by {dataset.study.task.cell_name} {machine.by_cell}")
    return f"  {machine.method:<14} " + "   ".join(parts)


def terminal_summary(dataset: Dataset, part: TaskPart, others: Sequence[Part] = ()) -> str:
    lines = (
        ["SIMULATED people: these results say nothing about real ones."] if dataset.people.simulated else []
    )
    lines.append(people_sentence(dataset))
    if part.pooling:
        lines.append(part.pooling)
    answered = dataset.answered
    for run in dataset.runs if (answered or not part.reports_models) and not part.pooling else ():
        machines = [machine for machine in dataset.machines if machine.run is run]
        covered = len(machines[0].scores)
        coverage = f"covers {covered:,} of {plural(len(dataset.items), 'test item')}"
        name = f"{run.name}, best setting" if run.is_skipgram_sweep else run.name
        gap = "\n" if run is dataset.runs[0] else ""
        lines.append(f"{gap}{name}: {coverage}; chance {chance_text(run.provenance)}")
        if len(dataset.machines) > MAX_METHOD_LINES:
            machines = [machine for machine in machines if machine.method == dataset.main_method(run)]
        lines += [_machine_line(dataset, machine) for machine in machines if covered]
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
    notes = [f"Missing model {name}: {reason}" for name, reason in dataset.missing.items()]
    notes += [f"Note: {note}" for note in general_notes(dataset)]
    return "\n".join([*lines, *([""] if notes else []), *notes])


def report_chapters(
    dataset: Dataset, part: TaskPart, others: Sequence[Part], methods: str
) -> dict[str, list[Section]]:
    """From the top down. The first of `others` holds the main finding."""
    main, *further = others or [Part()]
    answered = dataset.answered
    general = answered or not part.reports_models
    evidence = [
        *main.sections,
        *([_people(dataset)] if answered else []),
        *([_scores(dataset, part), _factors(dataset, part)] if general else []),
        *part.sections,
        _regression(dataset, part),
        *(section for other in further for section in other.sections),
    ]
    details = [
        *([items_section(dataset, part.item_note), data_section(dataset)] if general else []),
        Section("Methods", [Text(methods), Text("Also in methods.txt.", "file")]),
        provenance_section(dataset),
    ]
    chapters = {
        "The finding": [_overview(dataset, part, others)],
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


def _overview(dataset: Dataset, part: TaskPart, others: Sequence[Part]) -> Section:
    blocks: list[Block] = [Text(f"{people_sentence(dataset)} {part.pooling}".strip(), "lead")]
    if dataset.measure == "agreement":
        blocks.append(
            Text(
                "Where an item has no key, an answer counts if it is the commonest that people gave (for a "
                "person, the commonest among the others; ties all count). This measures agreement, not "
                "accuracy."
            )
        )
    blocks += [Text(f"Missing model {name}: {reason}", "warning") for name, reason in dataset.missing.items()]
    blocks += [Points(heading, sentences) for heading, sentences in headlines(part, others)]
    blocks += [Text(note, "note") for note in general_notes(dataset)]
    return Section("Summary", blocks)


def _scores(dataset: Dataset, part: TaskPart) -> Section:
    blocks: list[Block] = []
    if dataset.machines:
        cell = dataset.study.task.cell_name
        shown = pd.DataFrame(
            {
                "model": machine.run.name,
                "method": machine.method,
                "covered": f"{len(machine.scores):,} of {len(dataset.items):,}",
                dataset.measure: machine.scores.mean(),
                "chance": chance_text(machine.run.provenance),
                "people": machine.human_accuracy,
                "r by item": _interval(machine.by_item),
                f"r by {cell}": _interval(machine.by_cell),
            }
            for machine in dataset.machines
        )
        if not any(machine.by_cell.n for machine in dataset.machines):
            shown = shown.iloc[:, :-1]
        data = pd.DataFrame(model_summaries(dataset))
        for name in ("r", "r_domain_pair"):
            data[[f"{name}_low", f"{name}_high"]] = [ends or [None, None] for ends in data.pop(f"{name}_ci")]
        caption = (
            f"Each model's {dataset.measure} on the test items that it covers, people's on the same "
            "items, and Pearson's correlation between the two, with a 95% interval by Fisher's z."
        )
        if not dataset.answered:
            shown = shown.loc[:, :"chance"]
            caption = "Each model's accuracy on the test items that it covers."
        if any(run.is_skipgram_sweep for run in dataset.runs):
            caption += " A sweep stands here by its best setting. Its own section counts every item."
        blocks.append(_pooled(Table("models", caption, data, shown, grouped=True), part.pooling))
    return Section("Models' scores", blocks)


def _people(dataset: Dataset) -> Section:
    people = dataset.people.participants
    excluded = people[~people["included"]]
    accuracy = people["accuracy"][people["included"]].dropna()
    steps = participant_flow(dataset)
    flow = flow_table(steps)
    several = any("; " in reason for reason in excluded["reason"])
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
        table = excluded[["participant", "reason"]]
        blocks.append(Table("exclusions", "Who was excluded, and why.", table, folded=True, latex=False))
    if not accuracy.empty:
        deviation = f", SD {accuracy.std():.2f}" if len(accuracy) > 1 else ""
        blocks += [
            Text(
                f"By included participant, {dataset.measure} on test trials has mean "
                f"{accuracy.mean():.2f}, "
                f"median {accuracy.median():.2f}{deviation} and range {accuracy.min():.2f} to "
                f"{accuracy.max():.2f}. Always giving the one answer that scores most often would score "
                f"{dataset.majority:.2f}."
            ),
            Picture(
                "people",
                f"People's {dataset.measure}, by participant and by item.",
                lambda: people_figure(accuracy, dataset.items["human"], dataset.measure, dataset.majority),
            ),
        ]
    return Section("People", blocks)


def _factors(dataset: Dataset, part: TaskPart) -> Section:
    table = dataset.accuracy_by_factor(without=part.factors)
    if table.empty:
        return Section("")
    chances = [f"People, majority baseline {dataset.majority:.2f}"] if dataset.answered else []
    chances += [f"{run.name}, chance {chance_text(run.provenance)}" for run in dataset.runs]
    caption = (
        f"Mean item {dataset.measure} in each group of items, for a model over those that it covers. "
        f"{'; '.join(chances)}."
    )
    # One column a model keeps the page readable; the file has every method.
    main = [machine.label for machine in dataset.main_machines]
    columns = ["people", *main] if dataset.answered else _model_columns(dataset)
    shown = table[["factor", "level", "items", *columns]].assign(factor=table["factor"].str.replace("_", " "))
    caption = f"{caption} {part.pooling}".strip()
    return Section("By kind of item", [Table("by_factor", caption, table, shown, grouped=True)])


def _model_columns(dataset: Dataset) -> list[str]:
    """With no people there is room for each model's coverage and, if it is the only one, all its methods."""
    columns = []
    for machine in dataset.machines:
        if len(dataset.runs) == 1 or machine.method == dataset.main_method(machine.run):
            columns += [f"{machine.run.name}: covered", machine.label]
    return list(dict.fromkeys(columns))


def _regression(dataset: Dataset, part: TaskPart) -> Section:
    fit = dataset.logit
    if fit.terms is None:
        return Section("")
    caption = (
        f"Logistic regression of people's {dataset.measure} on {fit.trials:,} trials (log-likelihood "
        f"{fit.log_likelihood:.1f}), with odds ratios and their 95% intervals. It treats trials as "
        "independent, so its standard errors are too small where people or items differ."
    )
    table = _pooled(Table("logit", caption, fit.terms), part.pooling)
    return Section("Regression", [table, *(Text(note, "note") for note in fit.notes)])


def methods_paragraph(dataset: Dataset, parts: Sequence[Part]) -> str:
    """The first of `parts` is the task's, which says how its models answered."""
    task, *others = parts
    versions = dataset.provenance["versions"]
    sentences = [
        *(_people_methods(dataset) if dataset.answered else [_items_alone(dataset)]),
        *_models(dataset),
        *task.methods,
        *_statistics(dataset),
        *(sentence for part in others for sentence in part.methods),
        f"The analysis used yoked {versions['yoked']} on Python {versions['python']}, with random seed "
        f"{dataset.provenance['seed']}.",
    ]
    return " ".join(sentences)


def _series(phrases: Iterable[str], word: str = "and") -> str:
    *rest, last = phrases
    return f"{', '.join(rest)} {word} {last}" if rest else last


def _items_alone(dataset: Dataset) -> str:
    return f"The study had {plural(len(dataset.items), 'test item')}, and no participants."


def _people_methods(dataset: Dataset) -> list[str]:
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
        sentences.append(f"Participants were excluded if they {_series(rules, 'or')}.")
    lost = participant_flow(dataset)[0].lost
    reasons = "; ".join(f"{reason}: {count:,}" for reason, count in lost.items())
    excluded = f"We excluded {sum(lost.values()):,} ({reasons})" if lost else "Nobody was excluded"
    sentences.append(
        f"{excluded}, leaving {plural(counts['included'], 'participant')} and "
        f"{plural(len(tests), 'scored trial')} on {plural(tests['item'].nunique(), 'test item')}."
    )
    keyless = int(dataset.items[dataset.study.task.key].eq("").sum())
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
        phrases.append(f"were flagged as {_series(rules.flags, 'or')}")
    phrases += [
        f"did not answer {_series(answers, 'or')} to “{question}”"
        for question, answers in rules.require.items()
        if answers
    ]
    return phrases


def _models(dataset: Dataset) -> list[str]:
    sentences = []
    if machines := dataset.main_machines:
        covered = (f"{len(machine.scores):,} for {machine.run.name}" for machine in machines)
        sentences.append(
            f"Each model was scored{' in the same way' if dataset.answered else ''} on as many of the "
            f"{plural(len(dataset.items), 'test item')} as it could answer: {_series(covered)}."
        )
    if dataset.missing:
        sentences.append(f"We could not run {_series(dataset.missing)}.")
    return sentences


def _statistics(dataset: Dataset) -> list[str]:
    sentences = []
    if any(not machine.by_item.undefined for machine in dataset.machines):
        by_cell = any(not machine.by_cell.undefined for machine in dataset.machines)
        units = f"item and by {dataset.study.task.cell_name}" if by_cell else "item"
        sentences.append(
            f"People's and models' scores were correlated by {units} (Pearson's r, with 95% intervals from "
            "Fisher's z)."
        )
    if (terms := dataset.logit.terms) is not None:
        factors = dict.fromkeys(term.partition("[")[0].replace("_", " ") for term in terms["term"][1:])
        sentences.append(
            f"A plain logistic regression of {dataset.measure} on {_series(factors or ['an intercept'])} "
            f"treated the {plural(dataset.logit.trials, 'trial')} as independent."
        )
    return sentences
