"""The end of the report: each item, participant and answer, and what produced it all."""

import json
from collections.abc import Iterator, Mapping
from typing import Any

import pandas as pd

from analysis.dataset import Dataset
from analysis.predictors import ScoredPredictions
from analysis.report.blocks import Block, Chapter, Scored, Section, Table
from analysis.report.cells import MAX_ROWS, clipped

SAMPLE_ROWS = 100
MAX_ANSWER_CHARACTERS = 60


def data_chapter(dataset: Dataset) -> Chapter:
    return Chapter([] if dataset.left_to_the_task else [_items(dataset), _data(dataset)], appendix=True)


def _items(dataset: Dataset) -> Section:
    binary, main = dataset.measure.binary, [model.label for model in dataset.main_models]
    items = dataset.items.set_index("item")
    shown = items[["label", "expected"]].rename(columns={"label": "item"})[:MAX_ROWS]
    shown = shown if binary else shown.drop(columns="expected")
    if dataset.people.norms:
        raters = dataset.people.raters.reindex(items.index).astype("Int64")
        items = items.drop(columns="answers").assign(people=raters)
        shown = shown.assign(n=raters) if raters.notna().any() else shown
        shown[f"people's {dataset.measure.name}"] = items["human"]
    elif dataset.answered:
        shown["n"] = items["people"]
        shown[f"people's {dataset.measure.name}"] = items["human"]
        if dataset.study.task.unit == "item":
            shown["people's answers"] = items["answers"].map(
                lambda text: clipped(text, 2 * MAX_ANSWER_CHARACTERS)
            )
    for model in dataset.scored:
        if not (binary and model.responds):
            items[f"{model.label}: score"] = shown[model.label] = model.item_scores
            continue
        guesses = model.responses
        items = items.assign(
            **{f"{model.label}: answer": guesses, f"{model.label}: score": model.item_scores}
        )
        if model.label in main:
            shown[model.label] = _scored(model, guesses, shown.index)
    caption = "Each test item"
    caption += (
        ", with people's commonest answers and how many gave each." if "people's answers" in shown else "."
    )
    if binary and dataset.models:
        caption += " A model's answer is marked ✓ if it scores and ✗ if not; a dash means that it had none."
    partly = [model for model in dataset.main_models if model.item_scores.between(0, 1, "neither").any()]
    if binary and any(model.answers["item"].duplicated().any() for model in partly):
        caption += " An ensemble has its commonest answer, and the share of its members that score."
    if binary and any(
        model.answers[dataset.measure.column].between(0, 1, "neither").any() for model in partly
    ):
        caption += " An answer that ties for people's commonest has its share of the tie."
    return Section(
        "Items",
        [
            Table(
                "items",
                f"{caption} {dataset.study.task.label_note}".strip(),
                items.reset_index(),
                shown,
                sortable=True,
            )
        ],
    )


def _scored(model: ScoredPredictions, guesses: pd.Series, items: pd.Index) -> list[Scored | str | None]:
    cells: list[Scored | str | None] = []
    for guess, score in zip(guesses.reindex(items), model.item_scores.reindex(items), strict=True):
        text = None if pd.isna(guess) else clipped(guess, MAX_ANSWER_CHARACTERS) or "(blank)"
        cells.append(text if text is None or pd.isna(score) else Scored(score, text))
    return cells


def _data(dataset: Dataset) -> Section:
    task, people = dataset.study.task, dataset.people
    blocks: list[Block] = []
    if task.groups and not (cells := dataset.means_by(*task.groups).reset_index()).empty:
        cells = cells if dataset.answered else cells.drop(columns="people")
        name = f"by_{task.group_name.replace(' ', '_')}"
        labels = [model.label for model in dataset.main_models]
        shown = cells.filter([*task.groups, "items", "people", *labels])
        caption = f"Mean item {dataset.measure.name} by {task.group_name}."
        blocks.append(Table(name, caption, cells, shown, folded=True, sortable=True))
    if dataset.answered and not people.norms:
        first = people.trials[["participant", "item", "kind", "response", task.measure.column]][:SAMPLE_ROWS]
        everyone = people.participants
        blocks += [
            Table("participants", "Each participant.", everyone, folded=True, sortable=True, latex=False),
            Table("trials", "Each answer, scored.", people.trials, first, folded=True, latex=False),
        ]
    if dataset.answered and task.unit != "item":
        observed = dataset.observations
        caption = f"Each included person's {dataset.measure.name} on each {task.unit} of a test item."
        blocks.append(Table("observations", caption, observed, observed[:SAMPLE_ROWS], True, latex=False))
    return Section("Data", blocks)


# Results and warnings, which stand elsewhere in the report.
NOT_SETTINGS = ("model", "caveats", "sections", "tables")


def provenance_chapter(dataset: Dataset) -> Chapter:
    provenance = dataset.provenance
    rows = [("Run", "seed", provenance["seed"])]
    rows += [("Versions", name, version) for name, version in provenance["versions"].items()]
    rows += [("Models", run.short_name, run.name) for run in dataset.runs if run.short_name != run.name]
    hashes = [(entry["file"], entry["sha256"]) for entry in provenance["inputs"]]
    if dataset.answered:
        hashes.append(
            (
                f"the {len(dataset.people.trials):,} {'means' if dataset.people.norms else 'responses'}",
                dataset.people.sha256,
            )
        )
    hashes += [
        (f"predictions of {run.name}", run.provenance["predictions_sha256"])
        for run in dataset.runs
        if "predictions_sha256" in run.provenance
    ]
    rows += [("SHA-256 of the inputs", name, digest) for name, digest in hashes]
    table = pd.DataFrame(rows, columns=["group", "what", "value"]).astype(str)
    blocks: list[Block] = [
        Table("provenance", "The seed, versions and inputs.", table, grouped=True, latex=False, verbatim=True)
    ]
    settings = [("Analysis", *entry) for entry in _flat(dataset.settings.model_dump(mode="json"))]
    settings += [("Exclusions", *entry) for entry in _flat(dataset.study.rules.model_dump(mode="json"))]
    for run in dataset.runs:
        recorded = {key: value for key, value in run.provenance.items() if key not in NOT_SETTINGS}
        settings += [(run.name, name.removeprefix("settings."), text) for name, text in _flat(recorded)]
    caption = "The settings of the analysis and of each model, with any prompts."
    table = pd.DataFrame(settings, columns=["of", "setting", "value"])
    blocks.append(
        Table(
            "settings", caption, table, folded=True, grouped=True, of_people=False, latex=False, verbatim=True
        )
    )
    responses = {"responses_sha256": dataset.people.sha256 if dataset.answered else None}
    return Chapter([Section("Provenance", blocks)], {"provenance": provenance | responses}, appendix=True)


def _flat(values: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, str]]:
    for key, value in values.items():
        if isinstance(value, list) and any(isinstance(entry, Mapping) for entry in value):
            value = dict(enumerate(value, 1))
        if isinstance(value, Mapping):
            yield from _flat(value, f"{prefix}{key}.")
        elif value not in ("", [], None):
            yield f"{prefix}{key}", value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
