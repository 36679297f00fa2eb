"""The tables at the end of the report: each item, participant and answer."""

import pandas as pd

from analysis.findings import Findings
from analysis.machines import Machine
from analysis.report.blocks import Block, Scored, Section, Table
from analysis.report.cells import MAX_ROWS, clipped

SAMPLE_ROWS = 100
MAX_ANSWER_CHARACTERS = 60


def items_section(findings: Findings, note: str) -> Section:
    items = findings.items.set_index("item")
    shown = items[["label", "expected"]].rename(columns={"label": "item"})[:MAX_ROWS]
    if findings.answered:
        shown["n"] = items["people"]
        shown[f"people's {findings.measure}"] = items["human"]
        shown["people's answers"] = items["answers"].map(
            lambda text: clipped(text, 2 * MAX_ANSWER_CHARACTERS)
        )
    for machine in findings.machines:
        guesses = _commonest_responses(machine.answers)
        items = items.assign(
            **{f"{machine.label}: answer": guesses, f"{machine.label}: score": machine.scores}
        )
        if machine.method == findings.main_method(machine.run):
            shown[machine.label] = _scored(machine, guesses, shown.index)
    caption = "Each test item"
    caption += ", with people's commonest answers and how many gave each." if findings.answered else "."
    if findings.machines:
        caption += " A model's answer is marked ✓ if it scores and ✗ if not; a dash means that it had none."
    if any(machine.scores.between(0, 1, "neither").any() for machine in findings.main_machines):
        caption += " An ensemble has its commonest answer, and the share of its members that score."
    return Section(
        "Items", [Table("items", f"{caption} {note}".strip(), items.reset_index(), shown, sortable=True)]
    )


def _scored(machine: Machine, guesses: pd.Series, items: pd.Index) -> list[Scored | str | None]:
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


def data_section(findings: Findings) -> Section:
    task, people = findings.study.task, findings.people
    blocks: list[Block] = []
    if not (cells := findings.accuracy_by(*task.cells).reset_index()).empty:
        cells = cells if findings.answered else cells.drop(columns="people")
        name = f"by_{task.cell_name.replace(' ', '_')}"
        labels = [machine.label for machine in findings.main_machines]
        shown = cells.filter([*task.cells, "items", "people", *labels])
        caption = f"Mean item {findings.measure} by {task.cell_name}."
        blocks.append(Table(name, caption, cells, shown, folded=True, sortable=True))
    if findings.answered:
        first = people.trials[["participant", "item", "kind", "response", "correct"]][:SAMPLE_ROWS]
        everyone = people.participants
        blocks += [
            Table("participants", "Each participant.", everyone, folded=True, sortable=True, latex=False),
            Table("trials", "Each answer, scored.", people.trials, first, folded=True, latex=False),
        ]
    return Section("Data", blocks)
