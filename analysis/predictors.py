"""Each model's predictions as observations and predictors, beside people's means."""

import json
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from statistics import fmean

import numpy as np
import pandas as pd

from analysis.item_means import ItemMeans
from analysis.people import People
from analysis.stats.estimate import Estimate
from models.base import OPTION_PROBABILITIES, Predictions, value_column
from stimuli.measures import Measure, unit_ids
from stimuli.study import Study
from stimuli.tasks.windows import by_window

OF_THE_RIGHT_ANSWER = ("rank", "similarity", "probability")
UNRANKED = 101


@dataclass(frozen=True)
class ScoredPredictions:
    """One model answering by one method or, if it gives no response, one of its columns of numbers."""

    run: Predictions
    method: str
    responds: bool
    control: bool
    """Whether it is shown beside the models, and not ranked or tested among them."""
    answers: pd.DataFrame
    """The rows that it covers, with their value in the measure's column. An ensemble has a row a member."""
    predictors: pd.DataFrame
    """By `member` and `unit`. A model that is no ensemble has one member."""
    scores: pd.Series
    """By unit: its response as people's are observed, or else its column."""
    item_scores: pd.Series
    human_mean: float
    """On the units that it covers, for a like-for-like comparison."""
    by_unit: Estimate
    by_group: Estimate
    """Its score's correlation with people's."""

    @property
    def by_member(self) -> pd.Series:
        """The `scores` before an ensemble is averaged."""
        return self.predictors.iloc[:, 0]

    @property
    def option_probabilities(self) -> dict[str, dict[str, float]]:
        """By item, where it gives them. An ensemble's are the mean over the members that give each."""
        given: dict[str, dict[str, list[float]]] = {}
        for item, cell in (
            self.answers.set_index("item").get(OPTION_PROBABILITIES, pd.Series()).dropna().items()
        ):
            for option, share in json.loads(cell or "{}").items():
                given.setdefault(str(item), {}).setdefault(option, []).append(share)
        return {
            item: {option: fmean(own) for option, own in shares.items()} for item, shares in given.items()
        }

    @property
    def responses(self) -> pd.Series:
        """By item. An ensemble's is its commonest, and a tie goes to the one that came first."""
        votes = self.answers.groupby(["item", "response"], sort=False)["item"].transform("size")
        ranked = self.answers.assign(votes=votes).sort_values("votes", ascending=False, kind="stable")
        return ranked.drop_duplicates("item").set_index("item")["response"]

    @property
    def label(self) -> str:
        """Names it in files."""
        return f"{self.run.name}, {self.method}"

    @property
    def title(self) -> str:
        """Names it in sentences, figures and the page's tables."""
        alone = self.responds and self.run.table["method"].nunique() == 1
        return self.run.short_name if alone else f"{self.run.short_name}, {self.method}"

    @property
    def marked_title(self) -> str:
        return self.title + " (control)" * self.control


def score_name(measure: Measure) -> str:
    """The predictor that is a model's own response, observed as people's are."""
    return "right or wrong" if measure.binary else "response"


def chance_text(chance: float | None) -> str:
    if not chance:
        return "unknown"
    return (
        f"1/{round(1 / chance):,}"
        if math.isclose(1 / chance, round(1 / chance)) or chance < 0.1
        else f"{chance:.2f}"
    )


def group_means(values: pd.Series, items: pd.DataFrame, groups: Sequence[str]) -> pd.Series:
    """The mean of item `values` in each combination of the `groups`."""
    if not groups:
        return pd.Series(dtype=float)
    named = items.set_index("item")[list(groups)]
    values = values.reindex(named.index)[named.ne("").all(axis=1)].dropna()
    return values.groupby([named[name].loc[values.index] for name in groups], sort=False).mean()


def scored_predictions(
    run: Predictions, items: pd.DataFrame, people: People, means: ItemMeans, study: Study
) -> Iterator[ScoredPredictions]:
    task, crowd = study.task, people.trials[people.trials["included"]]
    covered = run.table[run.table["covered"]].merge(items[["item", task.key]])
    covered[task.measure.column] = task.observe(covered, study.lexicon, crowd)["value"]
    if task.computed == "words":
        covered = by_window(covered, items, task, [task.measure.column, *run.predictor_columns])
    methods = run.table["method"].unique()
    for method in methods:
        answers = covered[covered["method"] == method]
        units = unit_ids(answers, task.unit)
        item_of = answers["item"].groupby(units).first()
        members = answers.get("member", pd.Series(0, answers.index)).fillna(0)
        keys = [members.rename("member"), units.rename("unit")]
        predictors = _predictors(answers, run, study).groupby(keys, sort=False).mean()
        responds = method not in run.provenance.get("values_only", ())
        parts = {method: predictors}
        if not responds:  # Then each of its columns is a method of its own.
            prefix = f"{method}: " if len(methods) > 1 else ""
            parts = {
                method if name == value_column(method) else prefix + name: predictors[[name]]
                for name in predictors.columns[1:]
            }
        for name, own in parts.items():
            # An answer that cannot be scored for want of a key is an answer all the same.
            by_member = own.iloc[:, 0] if task.measure.binary and responds else own.iloc[:, 0].dropna()
            scores = by_member.groupby("unit", sort=False).mean()
            both = pd.DataFrame({"human": people.unit_means, "model": scores}).dropna()
            yield ScoredPredictions(
                run,
                name,
                responds,
                run.control or method in task.control_methods,
                answers,
                own,
                scores,
                item_scores=scores.groupby(item_of, sort=False).mean(),
                human_mean=both["human"].mean(),
                by_unit=means.correlation(by_member),
                by_group=means.group_correlation(by_member),
            )


def _predictors(answers: pd.DataFrame, run: Predictions, study: Study) -> pd.DataFrame:
    """Each answer's score, and then each column of numbers that has any.

    On a binary measure, rank, similarity and probability are the right answer's, so an item without a key
    has none. Rank becomes minus its logarithm, so that more is better for all three. A probability becomes
    its logarithm, since otherwise the few likeliest answers would carry nearly all of its variance.
    """
    measure, keyed = study.task.measure, answers[study.task.key] != ""
    columns = {score_name(measure): answers[measure.column]}
    known = [name for name in OF_THE_RIGHT_ANSWER if name in answers and measure.binary]
    for name in dict.fromkeys([*known, *run.predictor_columns]):
        values = answers[name].astype(float).where(keyed | (name not in known))
        if name == "rank" and measure.binary:
            if run.kind == "vectors" and "similarity" in answers:
                # The search stops at 100 words. A right answer without a vector has no rank at all.
                values = values.mask(values.isna() & answers["similarity"].notna() & keyed, UNRANKED)
            values = -np.log(values)
        elif name == "probability":
            values = log_probability(values)
        if values.notna().any():
            columns[name] = values
    return pd.DataFrame(columns)


def log_probability(probabilities: pd.Series) -> pd.Series:
    """One that was rounded to zero counts as the smallest that was not."""
    return np.log(probabilities.clip(lower=probabilities[probabilities > 0].min()).where(lambda p: p > 0))
