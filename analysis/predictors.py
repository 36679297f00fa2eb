"""Scoring each model's predictions, and setting them beside people's results."""

from dataclasses import dataclass, field
from typing import Any

import pandas as pd

from analysis.people import People
from analysis.stats.correlation import Correlation, correlate
from stimuli.answers.scoring import score
from stimuli.study import Study


@dataclass(frozen=True)
class ModelRun:
    name: str
    kind: str
    predictions: pd.DataFrame
    provenance: dict[str, Any]
    tables: dict[str, pd.DataFrame] = field(default_factory=dict)
    """What else the model recorded, such as its learning curves."""

    @property
    def is_skipgram_sweep(self) -> bool:
        return self.kind == "vectors" and "sweep" in self.provenance


@dataclass(frozen=True)
class ScoredPredictions:
    """One model answering by one method."""

    run: ModelRun
    method: str
    answers: pd.DataFrame
    """Its predictions on the items it covers, with `correct`. An ensemble has a row for each member."""
    scores: pd.Series
    """For each covered item, the mean of `correct`."""
    human_accuracy: float
    """People's mean item score on the items that this covers, for a like-for-like comparison."""
    by_item: Correlation
    by_cell: Correlation

    @property
    def label(self) -> str:
        return f"{self.run.name}, {self.method}"


def chance_text(provenance: dict[str, Any]) -> str:
    chance = provenance.get("chance")
    return f"1/{round(1 / chance):,}" if chance else "unknown"


def cell_means(values: pd.Series, items: pd.DataFrame, study: Study) -> pd.Series:
    """The mean of item `values` in each of the task's cells."""
    factors = list(study.task.cells)
    table = items.set_index("item")[factors].assign(value=values).dropna()
    return table[table[factors].ne("").all(axis=1)].groupby(factors, sort=False)["value"].mean()


def compare_with_people(
    run: ModelRun, items: pd.DataFrame, people: People, study: Study
) -> list[ScoredPredictions]:
    task = study.task
    crowd = people.trials[people.trials["included"]]
    scored = run.predictions[run.predictions["covered"]].merge(items[["item", task.key]])
    scored["correct"] = score(scored, task, study.lexicon, crowd)
    human = items.set_index("item")["human"]
    machines = []
    for method in run.predictions["method"].unique():
        answers = scored[scored["method"] == method]
        scores = answers.groupby("item", sort=False)["correct"].mean()
        both = pd.DataFrame({"human": human, "model": scores}).dropna()
        by_cell = correlate(*(cell_means(both[side], items, study) for side in both))
        by_item = correlate(human, scores)
        machines.append(
            ScoredPredictions(run, method, answers, scores, both["human"].mean(), by_item, by_cell)
        )
    return machines
