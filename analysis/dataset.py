"""Everything that an analysis finds, as tables. The report and the summary only present it."""

from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import pandas as pd

from analysis.people import People
from analysis.predictors import ModelRun, ScoredPredictions, cell_means, compare_with_people
from analysis.settings import AnalysisSettings
from analysis.stats.logit import LogitFit, fit_logit
from stimuli.answers.scoring import commonest_answers, normalised
from stimuli.exclusions import QUESTION_PREFIX
from stimuli.items import RESERVED, item_columns
from stimuli.study import Study
from stimuli.support.prose import plural


@dataclass(frozen=True)
class Dataset:
    study: Study
    settings: AnalysisSettings
    title: str
    people: People
    items: pd.DataFrame
    runs: list[ModelRun]
    machines: list[ScoredPredictions]
    missing: dict[str, str]
    logit: LogitFit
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
    def strata(self) -> dict[str, "Dataset"]:
        """The dataset for each of the task's forms that must not be pooled, or these alone under ""."""
        column, trials = self.study.task.stratify_by, self.people.trials
        levels = levels_of(self.items[self.items["people"] > 0], column, self.study) if column else []
        if len(levels) < 2:
            return {"": self}
        return {level: self._within(self.items[self.items[column] == level], trials) for level in levels}

    def _within(self, items: pd.DataFrame, trials: pd.DataFrame) -> "Dataset":
        asked = trials["item"].isin(items["item"])
        who, everyone = trials["participant"][asked], self.people.participants
        trials = trials[trials["participant"].isin(who) & (asked | trials["kind"].ne("test"))]
        people = replace(
            self.people,
            responses=len(trials),
            trials=trials,
            participants=everyone[everyone["participant"].isin(who)],
        )
        return self.recompute(people, items)

    def recompute(self, people: People, items: pd.DataFrame) -> "Dataset":
        """The same models beside other people, or on fewer items."""
        return find(
            self.study, self.settings, self.title, people, items, self.runs, self.missing, [], self.provenance
        )

    def main_method(self, run: ModelRun) -> str:
        """The method that stands for a model where there is room for one: the paper's, if it has that."""
        methods = [machine.method for machine in self.machines if machine.run is run]
        return "offset" if "offset" in methods else methods[0]

    @property
    def main_machines(self) -> list[ScoredPredictions]:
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
) -> Dataset:
    items = with_human_results(items, people, study)
    machines = [machine for run in runs for machine in compare_with_people(run, items, people, study)]
    predictors = list(study.task.predictors)
    trials = people.tests[["item", "correct"]].merge(items[["item", *predictors]])
    logit = fit_logit(trials, {factor: levels_of(items, factor, study) for factor in predictors})
    notes = [*notes, *people.notes]
    if people.trials.empty and (keyless := int(items[study.task.key].eq("").sum())):
        notes.append(f"With no key and nobody's answer, {plural(keyless, 'test item')} cannot be scored.")
    return Dataset(study, settings, title, people, items, runs, machines, missing, logit, notes, provenance)


def levels_of(items: pd.DataFrame, factor: str, study: Study) -> list[str]:
    """In the order of words.csv, and alphabetical beyond that, so that row order never matters."""
    present = set(items[factor]) - {""}
    ordered = [word.domain for word in study.lexicon.words if word.domain in present]
    return list(dict.fromkeys([*ordered, *sorted(present)]))


MAX_FACTOR_LEVELS = 12
# More levels are allowed where they are large, as the 14 sections of Google's analogies are.
MAX_LARGE_LEVELS, LARGE_LEVEL = 50, 20
ADDED = ("included", "label", "people", "human", "answers", "expected")


def analysed_items(people: People, study: Study, planned: pd.DataFrame | None) -> pd.DataFrame:
    """A row for each test item that was planned or answered, with every column that describes the item."""
    answered = people.trials[people.trials["kind"] == "test"]
    standard = list(item_columns(study.task))
    further = answered.columns.difference([*standard, *RESERVED, *ADDED], sort=False)
    further = further[~further.str.startswith(QUESTION_PREFIX)]  # These describe the person.
    constant = answered.groupby("item")[list(further)].nunique().le(1).all()
    items = answered.drop_duplicates("item")[[*standard, *constant.index[constant]]]
    if planned is not None:
        items = pd.concat([planned[planned["kind"] == "test"], items]).drop_duplicates("item")
    return items.drop(columns=list(ADDED), errors="ignore").astype(str).fillna("").reset_index(drop=True)


def item_factors(items: pd.DataFrame, study: Study) -> list[str]:
    """The columns that split the items into a few groups."""
    task = study.task
    further = items.columns.difference([*item_columns(task), *ADDED], sort=False)
    levels = {column: items[column][items[column] != ""].nunique() for column in (*task.factors, *further)}
    most = max(min(MAX_FACTOR_LEVELS, len(items) // 2), min(MAX_LARGE_LEVELS, len(items) // LARGE_LEVEL))
    return [
        column for column, count in levels.items() if count > 1 and (count <= most or column in task.factors)
    ]


def with_human_results(items: pd.DataFrame, people: People, study: Study) -> pd.DataFrame:
    """Adds how many `people` answered, their accuracy (`human`), their `answers`, and what was `expected`."""
    task, tests = study.task, people.tests
    included = people.trials[people.trials["included"]]
    commonest = commonest_answers(included[included[task.key] == ""], task, study.lexicon)
    given = normalised(tests["response"], task, study.lexicon).replace("", "(blank)")
    answers = given.groupby(tests["item"]).agg(_top_three)
    by_item = tests.groupby("item")["correct"]
    rows = items.to_dict("records")
    return items.assign(
        label=[task.label(row) for row in rows],
        expected=[row[task.key] or "|".join(commonest.get(row["item"], [])) for row in rows],
        people=items["item"].map(by_item.count()).fillna(0).astype(int),
        human=items["item"].map(by_item.mean()).astype(float),
        answers=items["item"].map(answers).astype(str).fillna(""),
    )


def _top_three(answers: pd.Series) -> str:
    return ", ".join(f"{text} ({count})" for text, count in Counter(answers.tolist()).most_common(3))


def majority_baseline(items: pd.DataFrame, study: Study) -> float:
    """The accuracy of always giving the one answer that is right most often, weighted as people were."""
    right: Counter[str] = Counter()
    for expected, count in zip(items["expected"], items["people"], strict=True):
        right.update(dict.fromkeys(study.task.accepted(expected, study.lexicon), count))
    total = items["people"].sum()
    return max(right.values(), default=0) / total if total else float("nan")
