"""Everything that an analysis finds, as tables. The report and the summary only present it."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import pandas as pd

from analysis.items import item_factors, majority_baseline, with_human_results
from analysis.machines import Machine, ModelRun, cell_means, compare_with_people
from analysis.people import People
from analysis.regression import Fit, fit_logit
from analysis.settings import AnalysisSettings
from stimuli.study import Study
from stimuli.support.prose import plural


@dataclass(frozen=True)
class Findings:
    study: Study
    settings: AnalysisSettings
    title: str
    people: People
    items: pd.DataFrame
    runs: list[ModelRun]
    machines: list[Machine]
    missing: dict[str, str]
    logit: Fit
    notes: list[str]
    provenance: dict[str, Any]

    @property
    def answered(self) -> bool:
        return not self.people.trials.empty

    @property
    def measure(self) -> str:
        return "agreement" if self.answered and self.items[self.study.task.key].eq("").any() else "accuracy"

    @property
    def human_accuracy(self) -> float:
        return float(self.people.tests["correct"].mean())

    @cached_property
    def majority(self) -> float:
        return majority_baseline(self.items, self.study)

    @property
    def counts(self) -> dict[str, int]:
        return {
            "participants": len(self.people.participants),
            "included": int(self.people.participants["included"].sum()),
            "responses": self.people.responses,
            "items": self.people.trials["item"].nunique(),
        }

    @property
    def human_by_item(self) -> pd.Series:
        return self.items.set_index("item")["human"]

    @cached_property
    def strata(self) -> dict[str, "Findings"]:
        """The findings for each of the task's forms that must not be pooled, or these alone under ""."""
        column, trials = self.study.task.stratify_by, self.people.trials
        levels = levels_of(self.items[self.items["people"] > 0], column, self.study) if column else []
        if len(levels) < 2:
            return {"": self}
        return {level: self._within(self.items[self.items[column] == level], trials) for level in levels}

    def _within(self, items: pd.DataFrame, trials: pd.DataFrame) -> "Findings":
        asked = trials["item"].isin(items["item"])
        who, everyone = trials["participant"][asked], self.people.participants
        trials = trials[trials["participant"].isin(who) & (asked | trials["kind"].ne("test"))]
        people = replace(
            self.people,
            responses=len(trials),
            trials=trials,
            participants=everyone[everyone["participant"].isin(who)],
        )
        return self.anew(people, items)

    def anew(self, people: People, items: pd.DataFrame) -> "Findings":
        """The same models beside other people, or on fewer items."""
        return find(
            self.study, self.settings, self.title, people, items, self.runs, self.missing, [], self.provenance
        )

    def main_method(self, run: ModelRun) -> str:
        """The method that stands for a model where there is room for one: the paper's, if it has that."""
        methods = [machine.method for machine in self.machines if machine.run is run]
        return "offset" if "offset" in methods else methods[0]

    @property
    def main_machines(self) -> list[Machine]:
        """One for each model."""
        return [machine for machine in self.machines if machine.method == self.main_method(machine.run)]

    def cell_means(self, values: pd.Series) -> pd.Series:
        return cell_means(values, self.items, self.study)

    def accuracy_by(self, *factors: str) -> pd.DataFrame:
        """People's and each model's mean item score in each group of items, indexed by the factors."""
        scores = {"people": self.human_by_item} | {machine.label: machine.scores for machine in self.machines}
        items = self.items.set_index("item")
        items = items[items[list(factors)].ne("").all(axis=1)]
        covers = {
            f"{machine.run.name}: covered": items.index.isin(machine.scores.index)
            for machine in self.machines
        }
        groups = (
            pd.DataFrame(scores)
            .reindex(items.index)
            .assign(**covers)
            .groupby([items[factor] for factor in factors], sort=False)
        )
        table = groups[list(scores)].mean()
        for column in covers:
            table[column] = groups[column].sum()
        table.insert(0, "items", groups.size())
        return table

    def accuracy_by_factor(self, without: Collection[str] = ()) -> pd.DataFrame:
        tables = [
            self.accuracy_by(factor)
            .reindex(pd.Index(levels_of(self.items, factor, self.study), name="level"))
            .reset_index()
            .assign(factor=factor)
            for factor in item_factors(self.items, self.study)
            if factor not in without
        ]
        return pd.concat(tables).set_index(["factor", "level"]).reset_index() if tables else pd.DataFrame()


def find(
    study: Study,
    settings: AnalysisSettings,
    title: str,
    people: People,
    items: pd.DataFrame,
    runs: list[ModelRun],
    missing: dict[str, str],
    notes: list[str],
    provenance: dict[str, Any],
) -> Findings:
    items = with_human_results(items, people, study)
    machines = [machine for run in runs for machine in compare_with_people(run, items, people, study)]
    predictors = list(study.task.predictors)
    trials = people.tests[["item", "correct"]].merge(items[["item", *predictors]])
    logit = fit_logit(trials, {factor: levels_of(items, factor, study) for factor in predictors})
    notes = [*notes, *people.notes]
    if people.trials.empty and (keyless := int(items[study.task.key].eq("").sum())):
        notes.append(f"With no key and nobody's answer, {plural(keyless, 'test item')} cannot be scored.")
    return Findings(study, settings, title, people, items, runs, machines, missing, logit, notes, provenance)


def levels_of(items: pd.DataFrame, factor: str, study: Study) -> list[str]:
    """In the order of words.csv, and alphabetical beyond that, so that row order never matters."""
    present = set(items[factor]) - {""}
    ordered = [word.domain for word in study.lexicon.words if word.domain in present]
    return list(dict.fromkeys([*ordered, *sorted(present)]))
