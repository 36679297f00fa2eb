"""Each model's predictions as observations and predictors, beside people's means."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from analysis.people import People
from analysis.stats.correlation import correlate
from analysis.stats.estimate import Estimate
from models.base import Predictions
from stimuli.measures import Measure, unit_ids
from stimuli.study import Study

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
    """By unit, with an ensemble averaged."""
    scores: pd.Series
    """By unit: its response as people's are observed, or else its column."""
    item_scores: pd.Series
    human_mean: float
    """On the units that it covers, for a like-for-like comparison."""
    by_unit: Estimate
    by_group: Estimate
    """Its score's correlation with people's."""

    @property
    def label(self) -> str:
        """Names it in files."""
        return f"{self.run.name}, {self.method}"

    @property
    def title(self) -> str:
        """Names it in sentences, figures and the page's tables."""
        alone = self.responds and self.run.table["method"].nunique() == 1
        return self.run.short_name if alone else f"{self.run.short_name}, {self.method}"


def score_name(measure: Measure) -> str:
    """The predictor that is a model's own response, observed as people's are."""
    return "right or wrong" if measure.binary else "response"


def chance_text(chance: float | None) -> str:
    return f"1/{round(1 / chance):,}" if chance else "unknown"


def group_means(values: pd.Series, items: pd.DataFrame, groups: Sequence[str]) -> pd.Series:
    """The mean of item `values` in each combination of the `groups`."""
    if not groups:
        return pd.Series(dtype=float)
    named = items.set_index("item")[list(groups)]
    values = values.reindex(named.index)[named.ne("").all(axis=1)].dropna()
    return values.groupby([named[name].loc[values.index] for name in groups], sort=False).mean()


def scored_predictions(
    run: Predictions, items: pd.DataFrame, people: People, study: Study
) -> Iterator[ScoredPredictions]:
    task, crowd = study.task, people.trials[people.trials["included"]]
    covered = run.table[run.table["covered"]].merge(items[["item", task.key]])
    covered[task.measure.column] = task.observe(covered, study.lexicon, crowd)["value"]
    methods = run.table["method"].unique()
    for method in methods:
        answers = covered[covered["method"] == method]
        units = unit_ids(answers, task.unit)
        item_of = answers["item"].groupby(units).first()
        predictors = _predictors(answers, run, study).groupby(units, sort=False).mean()
        responds = method not in run.provenance.get("values_only", ())
        parts = {method: predictors}
        if not responds:  # Then each of its columns is a method of its own.
            prefix = f"{method}: " if len(methods) > 1 else ""
            parts = {prefix + name: predictors[[name]] for name in predictors.columns[1:]}
        for name, own in parts.items():
            # An answer that cannot be scored for want of a key is an answer all the same.
            scores = own.iloc[:, 0] if task.measure.binary and responds else own.iloc[:, 0].dropna()
            both = pd.DataFrame({"human": people.unit_means, "model": scores}).dropna()
            groups = (group_means(both[side].groupby(item_of).mean(), items, task.groups) for side in both)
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
                by_unit=correlate(both["human"], both["model"]),
                by_group=correlate(*groups),
            )


def _predictors(answers: pd.DataFrame, run: Predictions, study: Study) -> pd.DataFrame:
    """Each answer's score, and then each column of numbers that has any.

    On a binary measure, rank, similarity and probability are the right answer's, so an item without a key
    has none. Rank becomes minus its logarithm, so that more is better for all three.
    """
    measure, keyed = study.task.measure, answers[study.task.key] != ""
    columns = {score_name(measure): answers[measure.column]}
    known = [name for name in OF_THE_RIGHT_ANSWER if name in answers and measure.binary]
    for name in dict.fromkeys([*known, *run.predictor_columns]):
        values = answers[name].astype(float).where(keyed | (name not in known))
        if values.notna().any():
            ranked = name == "rank" and measure.binary
            columns[name] = -np.log(values.fillna(UNRANKED).where(keyed)) if ranked else values
    return pd.DataFrame(columns)
