"""The tables at the end of the report: each item, participant and answer."""

import json
from collections.abc import Iterator, Mapping
from typing import Any

import pandas as pd

from analysis.dataset import Dataset
from analysis.predictors import ScoredPredictions
from analysis.report.blocks import Block, Scored, Section, Table
from analysis.report.cells import MAX_ROWS, clipped

SAMPLE_ROWS = 100
MAX_ANSWER_CHARACTERS = 60


def items_section(dataset: Dataset, note: str) -> Section:
    items = dataset.items.set_index("item")
    shown = items[["label", "expected"]].rename(columns={"label": "item"})[:MAX_ROWS]
    if dataset.answered:
        shown["n"] = items["people"]
        shown[f"people's {dataset.measure}"] = items["human"]
        shown["people's answers"] = items["answers"].map(
            lambda text: clipped(text, 2 * MAX_ANSWER_CHARACTERS)
        )
    for machine in dataset.machines:
        guesses = _commonest_responses(machine.answers)
        items = items.assign(
            **{f"{machine.label}: answer": guesses, f"{machine.label}: score": machine.scores}
        )
        if machine.method == dataset.main_method(machine.run):
            shown[machine.label] = _scored(machine, guesses, shown.index)
    caption = "Each test item"
    caption += ", with people's commonest answers and how many gave each." if dataset.answered else "."
    if dataset.machines:
        caption += " A model's answer is marked ✓ if it scores and ✗ if not; a dash means that it had none."
    if any(machine.scores.between(0, 1, "neither").any() for machine in dataset.main_machines):
        caption += " An ensemble has its commonest answer, and the share of its members that score."
    return Section(
        "Items", [Table("items", f"{caption} {note}".strip(), items.reset_index(), shown, sortable=True)]
    )


def _scored(machine: ScoredPredictions, guesses: pd.Series, items: pd.Index) -> list[Scored | str | None]:
    cells: list[Scored | str | None] = []
    for guess, score in zip(guesses.reindex(items), machine.scores.reindex(items), strict=True):
        text = None if pd.isna(guess) else clipped(guess, MAX_ANSWER_CHARACTERS) or "(blank)"
        cells.append(text if text is None or pd.isna(score) else Scored(score, text))
    return cells


def _commonest_responses(answers: pd.DataFrame) -> pd.Series:
    """For each item. A tie goes to the response that came first."""
    votes = answers.groupby(["item", "response"], sort=False)["item"].transform("size")
    ranked = answers.assign(votes=votes).sort_values("votes", ascending=False, kind="stable")
    return ranked.drop_duplicates("item").set_index("item")["response"]


def data_section(dataset: Dataset) -> Section:
    task, people = dataset.study.task, dataset.people
    blocks: list[Block] = []
    if not (cells := dataset.accuracy_by(*task.cells).reset_index()).empty:
        cells = cells if dataset.answered else cells.drop(columns="people")
        name = f"by_{task.cell_name.replace(' ', '_')}"
        labels = [machine.label for machine in dataset.main_machines]
        shown = cells.filter([*task.cells, "items", "people", *labels])
        caption = f"Mean item {dataset.measure} by {task.cell_name}."
        blocks.append(Table(name, caption, cells, shown, folded=True, sortable=True))
    if dataset.answered:
        first = people.trials[["participant", "item", "kind", "response", "correct"]][:SAMPLE_ROWS]
        everyone = people.participants
        blocks += [
            Table("participants", "Each participant.", everyone, folded=True, sortable=True, latex=False),
            Table("trials", "Each answer, scored.", people.trials, first, folded=True, latex=False),
        ]
    return Section("Data", blocks)


# Results and warnings, which stand elsewhere in the report.
NOT_SETTINGS = ("model", "caveats", "sections", "tables")


def provenance_section(dataset: Dataset) -> Section:
    provenance = dataset.provenance
    rows = [("Run", "seed", provenance["seed"])]
    rows += [("Versions", name, version) for name, version in provenance["versions"].items()]
    hashes = [(entry["file"], entry["sha256"]) for entry in provenance["inputs"]]
    if dataset.answered:
        hashes.append((f"the {len(dataset.people.trials):,} responses", dataset.people.sha256))
    hashes += [
        (f"predictions of {run.name}", run.provenance["predictions_sha256"])
        for run in dataset.runs
        if "predictions_sha256" in run.provenance
    ]
    rows += [("SHA-256 of the inputs", name, digest) for name, digest in hashes]
    table = pd.DataFrame(rows, columns=["group", "what", "value"]).astype(str)
    blocks: list[Block] = [
        Table("provenance", "The seed, versions and inputs.", table, grouped=True, latex=False)
    ]
    settings = [("Analysis", *entry) for entry in _flat(dataset.settings.model_dump(mode="json"))]
    settings += [("Exclusions", *entry) for entry in _flat(dataset.study.rules.model_dump(mode="json"))]
    for run in dataset.runs:
        recorded = {key: value for key, value in run.provenance.items() if key not in NOT_SETTINGS}
        settings += [(run.name, name.removeprefix("settings."), text) for name, text in _flat(recorded)]
    caption = "The settings of the analysis and of each model, with any prompts."
    table = pd.DataFrame(settings, columns=["of", "setting", "value"])
    blocks.append(Table("settings", caption, table, folded=True, grouped=True, of_people=False, latex=False))
    return Section("Provenance", blocks)


def _flat(values: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, str]]:
    for key, value in values.items():
        if isinstance(value, list) and any(isinstance(entry, Mapping) for entry in value):
            value = dict(enumerate(value, 1))
        if isinstance(value, Mapping):
            yield from _flat(value, f"{prefix}{key}.")
        elif value not in ("", [], None):
            yield f"{prefix}{key}", value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
