"""The chapters as one report, with what draws on them all: the summary, the methods and summary.json."""

import math
import textwrap
from collections.abc import Sequence
from typing import Any, get_args

import numpy as np
import pandas as pd

from analysis.dataset import Dataset
from analysis.report.blocks import Block, Chapter, Points, Report, Section, Text, Topic
from stimuli.support.prose import plural

FORMAT = 1
TERMINAL_WIDTH = 100
AGREEMENT = (
    "Where an item has no key, an answer counts if it is the commonest that people gave (for a person, the "
    "commonest among the others; ties all count). This measures agreement, not accuracy."
)


def assemble(dataset: Dataset, chapters: Sequence[Chapter]) -> Report:
    lead = [text for text in (_people_sentence(dataset), dataset.pooling_warning) if text]
    headlines = [Points(*entry) for chapter in chapters for entry in chapter.headlines.items() if entry[1]]
    missing = [f"Missing model {name}: {reason}" for name, reason in dataset.missing.items()]
    notes = [*dataset.notes, *(note for chapter in chapters for note in chapter.notes)]
    methods = _methods(dataset, chapters)
    overview: list[Block] = [
        Text(" ".join(lead), "lead"),
        *([Text(AGREEMENT)] if dataset.measure != dataset.study.task.measure else []),
        *(Text(warning, "warning") for warning in missing),
        *headlines,
        *(Text(note, "note") for note in notes),
    ]
    evidence, details = (
        [section for chapter in chapters if chapter.appendix == appendix for section in chapter.sections]
        for appendix in (False, True)
    )
    parts = {
        "The finding": [Section("Summary", overview)],
        "The evidence": _without_empty(evidence),
        "The details": _without_empty(
            [Section("Methods", [Text(methods), Text("Also in methods.txt.", "file")]), *details]
        ),
    }
    lines = ["SIMULATED people: these results say nothing about real ones."] * dataset.people.simulated
    lines += [*lead, *(line for chapter in chapters for line in chapter.terminal)]
    return Report(
        dataset.title,
        dataset.people.simulated,
        {name: sections for name, sections in parts.items() if sections},
        {"methods.txt": methods + "\n"}
        | {name: text for one in chapters for name, text in one.files.items()},
        _summary(dataset, chapters),
        _terminal(lines, headlines, [*missing, *(f"Note: {note}" for note in notes)]),
    )


def _people_sentence(dataset: Dataset) -> str:
    if not dataset.answered:
        return "Nobody has answered yet, so these results are the models' alone."
    counts, measure = dataset.counts, dataset.measure
    size = (
        f"{plural(counts['participants'], 'participant')} ({counts['included']:,} included) gave "
        f"{plural(counts['responses'], 'response')} to {plural(counts['items'], 'item')}."
    )
    if dataset.people.tests.empty:
        return f"{size} No included person has a test answer that can be scored."
    if not measure.binary:
        return f"{size} Their mean {measure.name} is {dataset.human_mean:.2f}."
    what = measure.name.replace("agreement", "agreement with the others' commonest answer")
    return f"{size} Their {what} is {dataset.human_mean:.2f} (majority baseline {dataset.majority:.2f})."


def _without_empty(sections: list[Section]) -> list[Section]:
    """A heading with nothing of its own stays if it has subsections."""
    kept: list[Section] = []
    for section in reversed(sections):
        if section.blocks or (section.title and kept and kept[-1].level > section.level):
            kept.append(section)
    return kept[::-1]


def _methods(dataset: Dataset, chapters: Sequence[Chapter]) -> str:
    versions = dataset.provenance["versions"]
    sentences = [text for topic in get_args(Topic) for one in chapters for text in one.methods.get(topic, [])]
    sentences.append(
        f"The analysis used yoked {versions['yoked']} on Python {versions['python']}, with random seed "
        f"{dataset.provenance['seed']}."
    )
    return " ".join(sentences)


def _terminal(lines: list[str], headlines: Sequence[Points], notes: list[str]) -> str:
    wrapper = textwrap.TextWrapper(TERMINAL_WIDTH, "  ", "    ", break_on_hyphens=False)
    for points in headlines:
        lines += [f"\n{points.heading}", *map(wrapper.fill, points.sentences)]
    return "\n".join([*lines, *([""] if notes else []), *notes])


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
