"""What every chapter starts from: the items, and people's observations beside the models' predictors."""

import json
import math
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from analysis.baselines import baseline_predictions
from analysis.item_means import ItemMeans, related_items
from analysis.load.collection import Collection
from analysis.load.request import Inputs
from analysis.people import People, nobody, trial_values
from analysis.predictors import ScoredPredictions, group_means, scored_predictions
from analysis.settings import AnalysisSettings
from analysis.stats.design_matrix import levels_in
from models.base import COMPLETIONS, Predictions
from stimuli.answers.scoring import commonest_answers, normalised, voted
from stimuli.items import DESIGN, item_columns, reserved_columns
from stimuli.measures import Measure
from stimuli.responses import QUESTION_PREFIX, RATERS
from stimuli.study import Study
from stimuli.support.errors import UserError
from stimuli.support.prose import listed, plural
from stimuli.tasks import Task

MAX_FACTOR_LEVELS = 12
# More levels are allowed where they are large, as the 14 sections of Google's analogies are.
MAX_LARGE_LEVELS, LARGE_LEVEL = 50, 20
NO_UNIT = pd.MultiIndex.from_tuples([(0, "")], names=["member", "unit"])
ADDED = ("included", "label", "people", "human", "answers", "expected")


@dataclass(frozen=True)
class Dataset:
    study: Study
    settings: AnalysisSettings
    title: str
    people: People
    items: pd.DataFrame
    """The test items, with how many `people` answered, their mean (`human`), their commonest `answers`,
    what was `expected`, and a `label`."""
    means: ItemMeans
    runs: list[Predictions]
    scored: list[ScoredPredictions]
    missing: dict[str, str]
    """Why each model that could not run is missing."""
    notes: list[str]
    provenance: dict[str, Any]
    inputs: Inputs | None = None
    """None for one that was derived from another."""
    collection: Collection = field(default_factory=Collection)

    @property
    def answered(self) -> bool:
        return not self.people.trials.empty

    @cached_property
    def measure(self) -> Measure:
        """The task's, which is agreement where people's answers stand in for a key."""
        measure = self.study.task.measure
        keyless = measure.binary and self.answered and self.items[self.study.task.key].eq("").any()
        return replace(measure, name="agreement") if keyless else measure

    @property
    def observations(self) -> pd.DataFrame:
        """`participant, item, unit, value`, of the included people on test items."""
        return self.people.observed

    @property
    def human(self) -> pd.Series:
        """People's mean on each unit."""
        return self.people.unit_means

    @property
    def predictors(self) -> pd.DataFrame:
        """`model, method, predictor, member, unit, value`. A model that covers nothing has one blank row."""
        tables = {
            (one.run.name, one.method, name): values if len(values) else pd.Series(np.nan, NO_UNIT)
            for one in self.scored
            for name, values in one.predictors.items()
        }
        return pd.concat(tables, names=["model", "method", "predictor"]).reset_index(name="value")

    @cached_property
    def outcomes(self) -> pd.Series:
        """Each test trial's value for a regression, which needs each answer to be right or wrong.

        Of tied commonest answers the first in the alphabet is right, which leaves every item's mean as it is.
        """
        values = trial_values(self.people, self.items, self.study.task)
        if not self.measure.binary or not (tied := values.between(0, 1, "neither")).any():
            return values
        trials = self.people.tests.loc[values.index[tied]]
        given = normalised(trials["response"], self.study.task, self.study.lexicon).sort_values(kind="stable")
        place, right = (
            given.groupby(trials["item"]).cumcount(),
            values[tied].groupby(trials["item"]).transform("sum"),
        )
        return values.mask(tied, place.lt(right.round()).astype(float))

    @property
    def models(self) -> list[ScoredPredictions]:
        """Those that respond as people do, and so are scored on their measure."""
        return [one for one in self.scored if one.responds]

    @property
    def main_models(self) -> list[ScoredPredictions]:
        """One method for each: the task's main one if it has that, and otherwise its first."""
        main: dict[str, ScoredPredictions] = {}
        for model in self.models:
            if model.run.name not in main or model.method == self.study.task.main_method:
                main[model.run.name] = model
        return list(main.values())

    @property
    def human_mean(self) -> float:
        return float(self.observations["value"].mean())

    @cached_property
    def majority(self) -> float:
        return majority_baseline(self.items, self.study) if self.measure.binary else math.nan

    @cached_property
    def guessing(self) -> tuple[str, float]:
        """The name and size of the better of two baselines. Where options differ by item, it is chance."""
        if self.study.task.option_columns and self.chance > self.majority:
            return "chance", self.chance
        return "majority baseline", self.majority

    @cached_property
    def chance(self) -> float:
        return self.study.task.chance_on(self.items[self.items["people"] > 0].to_dict("records"))

    @property
    def guessing_text(self) -> str:
        return "{} {:.2f}".format(*self.guessing)

    @property
    def counts(self) -> dict[str, int]:
        return {
            "participants": len(self.people.participants),
            "included": int(self.people.participants["included"].sum()),
            "responses": self.people.responses,
            "items": self.people.trials["item"].nunique(),
        }

    @cached_property
    def strata(self) -> dict[str, "Dataset"]:
        """One for each of the task's forms that must not be pooled, or this alone under ""."""
        column, trials = self.study.task.stratify_by, self.people.trials
        levels = levels_of(self.items[self.items["people"] > 0], column, self.study) if column else []
        if len(levels) < 2:
            return {"": self}
        return {level: self._within(self.items[self.items[column] == level], trials) for level in levels}

    def stratum_title(self, level: str) -> str:
        return self.study.task.stratum_titles.get(level, level.capitalize())

    @property
    def pooling_warning(self) -> str:
        return "" if "" in self.strata else self.study.task.pooling_warning

    @property
    def left_to_the_task(self) -> bool:
        """Whether the task's own chapter says all that there is to say."""
        return self.study.task.models_stand_alone and not self.answered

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
        return build_dataset(
            self.study, self.settings, self.title, people, items, self.runs, self.missing, [], self.provenance
        )

    def group_means(self, values: pd.Series) -> pd.Series:
        return group_means(values, self.items, self.study.task.groups)

    def means_by(self, *factors: str) -> pd.DataFrame:
        """People's and each model's mean item score in each group of items, indexed by the factors."""
        items = self.items.set_index("item")
        scores = {"people": items["human"]} | {model.label: model.item_scores for model in self.models}
        items = items[items[list(factors)].ne("").all(axis=1)]
        covers = {
            f"{model.run.name}: covered": items.index.isin(model.item_scores.index) for model in self.models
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


def build_dataset(
    study: Study,
    settings: AnalysisSettings,
    title: str,
    people: People,
    items: pd.DataFrame,
    runs: list[Predictions],
    missing: dict[str, str],
    notes: list[str],
    provenance: dict[str, Any],
) -> Dataset:
    if label := read_otherwise(people.tests, items, study.task):
        raise UserError(
            f"{study.folder}: '{label}' was read in other windows than the study now gives it, and the two "
            "cannot be pooled. Restore its window and regions, or use --wave to choose the people who read "
            "it as it is now."
        )
    items, measure = _with_human_results(items, people, study), study.task.measure
    means = ItemMeans(
        people.observed,
        related_items(items.drop(columns=list(ADDED), errors="ignore"), study, settings),
        study,
    )
    baselines = [baseline_predictions(items, study)] if runs and study.task.computed else []
    scored = [
        one for run in (*runs, *baselines) for one in scored_predictions(run, items, people, means, study)
    ]
    notes = [*notes, *people.notes, *_varying_design(people, items, settings)]
    if not measure.binary:
        notes += [
            f"Not used: {plural(lost, 'response')} of {one.label}, for not being {measure.valid}. Numbers on "
            "another scale go in a column of another name."
            for one in scored
            if one.responds and (lost := int(one.answers[measure.column].isna().sum()))
        ]
    elif people.trials.empty and (keyless := int(items[study.task.key].eq("").sum())):
        notes.append(f"With no key and nobody's answer, {plural(keyless, 'test item')} cannot be scored.")
    return Dataset(study, settings, title, people, items, means, runs, scored, missing, notes, provenance)


def unanswered_dataset(
    study: Study, run: Callable[[pd.DataFrame], tuple[list[Predictions], dict[str, str]]]
) -> Dataset:
    """The study without people. From the test items, `run` gives the predictions and why any are missing."""
    people, settings = nobody(study), study.section("analysis", AnalysisSettings)
    items = analysed_items(people, study, study.items)
    runs, missing = run(items)
    return build_dataset(study, settings, study.title, people, items, runs, missing, [], {})


def _varying_design(people: People, items: pd.DataFrame, settings: AnalysisSettings) -> list[str]:
    """One mistyped cell would otherwise take the study's main factor out of the report in silence."""
    trials, notes = people.trials, []
    for name in (name for name in DESIGN if name in trials and name not in items):
        if any(name in term.casefold() for term in settings.fixed_effects or ()):
            continue
        pairs = trials.loc[trials["kind"] == "test", ["item", name]].drop_duplicates().dropna()
        if len(twice := pairs[pairs["item"].duplicated(keep=False)]):
            item = twice["item"].iloc[0]
            values = listed((f"'{value[:40]}'" for value in twice[name][twice["item"] == item]), 3)
            advice = ", or name it in fixed_effects if it varies between people" * (name == "condition")
            notes.append(
                f"Not used: {name}, since it differs among one item's answers. '{item[:80]}' has {values}. "
                f"Correct that{advice}."
            )
    return notes


def read_otherwise(trials: pd.DataFrame, items: pd.DataFrame, task: Task) -> str:
    """The label of an item that people read in other windows than `items` gives it, if there is one.

    What was observed of several words would then be taken for their first's.
    """
    if task.computed != "words":
        return ""
    now = {item["item"]: task.windows(item) for item in items.to_dict("records")}
    read = trials[trials["item"].isin(now)].filter(list(items)).drop_duplicates().fillna("")
    others = (item for item in read.to_dict("records") if task.windows(item) != now[item["item"]])
    return next(map(task.label, others), "")


def levels_of(items: pd.DataFrame, factor: str, study: Study) -> list[str]:
    """In the order of words.csv, and alphabetical beyond that."""
    return levels_in(items[factor], [word.domain for word in study.lexicon.words])


def analysed_items(people: People, study: Study, planned: pd.DataFrame | None) -> pd.DataFrame:
    """A row for each test item that was planned or answered, with every column that describes the item."""
    answered = people.trials[people.trials["kind"] == "test"]
    standard = list(item_columns(study.task))
    further = answered.columns.difference([*standard, *reserved_columns(study.task), *ADDED], sort=False)
    further = further.drop([RATERS] * people.norms, errors="ignore")
    further = further[~further.str.startswith(QUESTION_PREFIX)]  # These describe the person.
    constant = answered.groupby("item")[list(further)].nunique().le(1).all()
    items = answered.drop_duplicates("item")[[*standard, *constant.index[constant]]]
    if planned is not None:
        items = pd.concat([planned[planned["kind"] == "test"], items]).drop_duplicates("item")
    return items.drop(columns=list(ADDED), errors="ignore").astype(str).fillna("").reset_index(drop=True)


def with_completions(items: pd.DataFrame, people: People, study: Study) -> pd.DataFrame:
    """The items as models get them. To score what people wrote into a gap, a model must be told."""
    if study.task.computed != "gap" or people.tests.empty or people.norms:
        return items
    counts = completion_counts(people, study).reset_index()
    listed = counts.groupby("item")["completion"].agg(
        lambda words: json.dumps(list(words), ensure_ascii=False)
    )
    return items.assign(**{COMPLETIONS: items["item"].map(listed).fillna("")})


def completion_counts(people: People, study: Study) -> pd.Series:
    """By `item` and `completion`, with the commonest first and ties in the alphabet's order."""
    answers = people.trials[people.trials["included"] & people.trials["kind"].eq("test")]
    given = pd.DataFrame({"item": answers["item"], "completion": voted(answers, study.task, study.lexicon)})
    counts = given[given["completion"] != ""].value_counts().sort_index()
    return counts.sort_values(ascending=False, kind="stable").sort_index(
        level="item", sort_remaining=False, kind="stable"
    )


def item_factors(items: pd.DataFrame, study: Study) -> list[str]:
    """The columns that split the items into a few groups."""
    task = study.task
    further = items.columns.difference([*item_columns(task), *ADDED], sort=False)
    levels = {column: items[column][items[column] != ""].nunique() for column in (*task.factors, *further)}
    most = max(min(MAX_FACTOR_LEVELS, len(items) // 2), min(MAX_LARGE_LEVELS, len(items) // LARGE_LEVEL))
    return [
        column for column, count in levels.items() if count > 1 and (count <= most or column in task.factors)
    ]


def _with_human_results(items: pd.DataFrame, people: People, study: Study) -> pd.DataFrame:
    task, tests, trials = study.task, people.tests, people.trials
    keyless = trials[trials["included"] & trials[task.key].eq("") & task.measure.binary]
    commonest = commonest_answers(keyless, task, study.lexicon)
    given = normalised(tests["response"], task, study.lexicon).replace("", "(blank)")
    rows = items.to_dict("records")
    return items.assign(
        label=[task.label(row) for row in rows],
        expected=[row[task.key] or "|".join(commonest.get(row["item"], [])) for row in rows],
        people=items["item"].map(tests["item"].value_counts()).fillna(0).astype(int),
        human=items["item"].map(people.observed.groupby("item")["value"].mean()).astype(float),
        answers=items["item"].map(given.groupby(tests["item"]).agg(_top_three)).astype(str).fillna(""),
    )


def _top_three(answers: pd.Series) -> str:
    return ", ".join(f"{text} ({count})" for text, count in Counter(answers.tolist()).most_common(3))


def majority_baseline(items: pd.DataFrame, study: Study) -> float:
    """The accuracy of always giving the one answer that is right most often, weighted as people were."""
    right: Counter[str] = Counter()
    for expected, key, count in zip(items["expected"], items[study.task.key], items["people"], strict=True):
        accepted = study.task.accepted(expected, study.lexicon)
        right.update({answer: count if key else count / len(accepted) for answer in accepted})
    total = items["people"].sum()
    return max(right.values(), default=0) / total if total else float("nan")
