"""The chapters as one report, with what draws on them all: the first screen, methods and summary.json."""

import math
from collections.abc import Sequence
from dataclasses import replace
from itertools import accumulate
from typing import Any

import numpy as np
import pandas as pd

from analysis.chapters.methods.parts import methods_parts
from analysis.chapters.terminal import terminal_summary
from analysis.dataset import Dataset
from analysis.report.blocks import Block, Chapter, Opening, Picture, Points, Report, Section, Table, Text
from analysis.report.glossary import Glossary
from stimuli.answers.scoring import normalised
from stimuli.support.prose import plural, split_sentences

FORMAT = 1
MAX_FINDING_SENTENCES = 3
AGREEMENT = (
    "Without a key, an answer scores 1 if it is the commonest among the included people, and 1/k if it is "
    "one of k tied commonest answers, for people and models alike. This measures agreement, not accuracy."
)


def assemble(dataset: Dataset, chapters: Sequence[Chapter]) -> Report:
    glossary, simulated = _glossary(dataset), dataset.people.simulated
    lead = [*_people_sentences(dataset), *filter(None, [dataset.pooling_warning])]
    leading = sorted(chapters, key=lambda chapter: not chapter.leads)
    finding = [glossary.prose(sentence) for chapter in leading for sentence in chapter.finding]
    warnings = [warning for chapter in chapters for warning in chapter.warnings]
    missing = [f"Missing model {name}: {reason}" for name, reason in dataset.missing.items()]
    notes = [glossary.prose(note) for chapter in chapters for note in chapter.notes]
    headlines = [
        Points(glossary.prose(heading), list(map(glossary.prose, sentences)))
        for chapter in chapters
        for heading, sentences in chapter.headlines.items()
        if sentences
    ]
    first = [block for chapter in leading for block in chapter.opening]
    pictures = [block for block in first if isinstance(block, Picture)]
    opening = Opening(
        [Text(" ".join(lead), "lead")]
        + [Text(AGREEMENT, "note")] * (dataset.measure != dataset.study.task.measure),
        finding[: _fitting(finding)],
        [*warnings, *missing],
        next(iter(pictures), None),
        [block for block in first if not isinstance(block, Picture)],
    )
    further = finding[len(opening.finding) :]
    results: list[Block] = [*[Points("Further findings", further)] * bool(further), *headlines, *pictures[1:]]
    every_note: list[Block] = [Text(note, verbatim=True) for note in (*dataset.notes, *notes)]
    methods = methods_parts(dataset, chapters, glossary)
    evidence, details = (
        [_without(first, section) for one in chapters if one.appendix == appendix for section in one.sections]
        for appendix in (False, True)
    )
    parts = {
        "In brief": [Section("Results", results), Section(f"Notes ({len(every_note):,})", every_note)],
        "The evidence": evidence,
        "The details": [*_methods_sections(methods), *details],
    }
    terminal = terminal_summary(
        ["SIMULATED people: these results say nothing about real ones."] * simulated + lead,
        opening.finding,
        [*(f"Warning: {warning}" for warning in warnings), *missing],
        [glossary.prose(line) for chapter in chapters for line in chapter.terminal],
        dataset.notes,
        notes,
        headlines,
    )
    return Report(
        dataset.title,
        simulated,
        opening,
        {name: kept for name, sections in parts.items() if (kept := _without_empty(sections))},
        glossary,
        {"methods.txt": "\n".join(f"{heading}\n\n{text}\n" for heading, text in methods.items())}
        | {name: text for one in chapters for name, text in one.files.items()},
        _summary(dataset, chapters),
        terminal,
    )


def _fitting(finding: Sequence[str]) -> int:
    """How many go on the first screen. One may have two sentences, since a claim must keep its scope."""
    totals = accumulate(len(split_sentences(text)) for text in finding)
    return max(sum(total <= MAX_FINDING_SENTENCES for total in totals), 1)


def _glossary(dataset: Dataset) -> Glossary:
    task, lexicon, trials = dataset.study.task, dataset.study.lexicon, dataset.people.trials
    models = {run.name: run.short_name for run in dataset.runs}
    models |= {one.label: one.title for one in dataset.scored}
    columns = {*dataset.items, *trials, *task.related(dataset.items[:1], lexicon)}
    answers = (run.table.drop(columns=["model", "method"], errors="ignore") for run in dataset.runs)
    tables = [dataset.items, trials, *answers]
    written = {
        text for table in tables for _, cells in table.select_dtypes(str).items() for text in cells.unique()
    }
    written.update(normalised(trials["response"].drop_duplicates(), task, lexicon))
    return Glossary(models, {name: name.replace("_", " ") for name in columns if name}, frozenset(written))


def _people_sentences(dataset: Dataset) -> list[str]:
    if not dataset.answered:
        return ["Nobody has answered yet, so these results are the models' alone."]
    counts, measure = dataset.counts, dataset.measure
    size = (
        f"{plural(counts['participants'], 'participant')} ({counts['included']:,} included) gave "
        f"{plural(counts['responses'], 'response')} to {plural(counts['items'], 'item')}."
    )
    if dataset.people.norms:
        size = f"These are norms: people's means on {plural(counts['items'], 'item')}, with no participants."
        mean = (
            f"Over {dataset.study.task.unit}s, the mean {measure.name} is "
            f"{measure.written(dataset.human_mean)}."
        )
        return [size, "No test item has a mean that can be used." if dataset.people.tests.empty else mean]
    if dataset.people.tests.empty:
        return [size, "No included person has a test answer that can be scored."]
    if not measure.binary:
        return [size, f"Their mean {measure.name} is {measure.written(dataset.human_mean)}."]
    what = measure.name.replace("agreement", "agreement with the commonest answer")
    return [size, f"Their {what} is {dataset.human_mean:.2f} ({dataset.guessing_text})."]


def _methods_sections(methods: dict[str, str]) -> list[Section]:
    parts = (Section(heading, [Text(text, verbatim=True)], level=3) for heading, text in methods.items())
    return [Section("Methods", [Text("Also in methods.txt.", "note")]), *parts]


def _without(first: Sequence[Block], section: Section) -> Section:
    """A table or picture that opens the report is not shown again."""
    shown = {(type(block), block.name) for block in first if isinstance(block, Table | Picture)}
    blocks = [block for block in section.blocks if (type(block), getattr(block, "name", "")) not in shown]
    return replace(section, blocks=blocks)


def _without_empty(sections: list[Section]) -> list[Section]:
    """A heading with nothing of its own stays if it has subsections."""
    kept: list[Section] = []
    for section in reversed(sections):
        if section.blocks or (section.title and kept and kept[-1].level > section.level):
            kept.append(section)
    return kept[::-1]


def _summary(dataset: Dataset, chapters: Sequence[Chapter]) -> dict[str, Any]:
    simulated = dataset.people.simulated
    keys: dict[str, Any] = {"format": FORMAT, "simulated": simulated}
    keys |= {"data": "SIMULATED" if simulated else "real participants", "counts": dataset.counts}
    for chapter in chapters:
        for key, value in chapter.summary.items():
            keys[key] = keys[key] | value if isinstance(keys.get(key), dict) else value
    return as_json(keys | {"notes": dataset.notes})


def as_json(value: Any) -> Any:
    """Plain JSON values, with a table as a list of rows and null for what is undefined."""
    if isinstance(value, pd.DataFrame):
        value = value.astype(object).where(value.notna(), None).to_dict("records")
    if isinstance(value, dict):
        return {key: as_json(entry) for key, entry in value.items()}
    if isinstance(value, list | tuple):
        return [as_json(entry) for entry in value]
    if isinstance(value, np.generic):
        value = value.item()
    return None if isinstance(value, float) and not math.isfinite(value) else value
