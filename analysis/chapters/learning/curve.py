"""Scoring each checkpoint of a sweep as the report scores any model."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import pandas as pd

from analysis.dataset import Dataset
from analysis.predictors import ScoredPredictions, scored_predictions
from analysis.stats.estimate import Estimate
from analysis.word_regression import WordRegression, sloped, word_regression
from models.base import CHECKPOINTS, CURVE, LSTM, Predictions

POINT = ["learner", "words"]


@dataclass(frozen=True)
class LearningCurve:
    run: Predictions
    checkpoints: pd.DataFrame
    """A row for each `learner` and amount of `words`, with means over the seeds."""
    points: pd.DataFrame
    """The same for each method too. Skip-gram has none where it had nothing to learn from, and
    values that cover no item have none at all."""
    gains: dict[str, tuple[float, float, Estimate]]
    """By method: the trained networks' r, the untrained ones', and the difference."""

    @property
    def has_skipgram(self) -> bool:
        return bool(self.checkpoints["learner"].ne(LSTM).any())


def learning_curve(run: Predictions, dataset: Dataset) -> LearningCurve:
    means = (
        run.tables[CHECKPOINTS].groupby(POINT, sort=False)[["words_seen", "vocabulary", "perplexity"]].mean()
    )
    checkpoints = means.round({"words_seen": 0, "vocabulary": 0}).astype(
        {"words_seen": int, "vocabulary": int}
    )
    trained = {one.method: one for one in dataset.scored if one.run.name == run.name}
    by_word = word_regression(dataset) if sloped(dataset) and not dataset.observations.empty else None
    rows, gains = [], {}
    for (learner, words), one in _scored_checkpoints(run, dataset):
        final = trained[one.method]
        point = {"learner": learner, "words": words, "words_seen": checkpoints["words_seen"][learner, words]}
        rows.append(point | _measures(one, final, dataset) | (_by_word(one, by_word) if by_word else {}))
        if not (words or one.control or dataset.observations.empty or final.scores.empty):
            people = dataset.means.by_unit
            gains[one.method] = people.difference(
                *(people.sampling.aligned(own.by_member) for own in (final, one))
            )
    return LearningCurve(run, checkpoints.reset_index(), pd.DataFrame(rows), gains)


def _scored_checkpoints(run: Predictions, dataset: Dataset) -> Iterator[tuple[Any, ScoredPredictions]]:
    """On the items that the trained networks cover, so that no point has any that they lack."""
    curve = run.tables[CURVE]
    curve = curve.assign(
        covered=curve["covered"] & curve["item"].isin(run.table["item"][run.table["covered"]])
    )
    for point, table in curve.groupby(POINT, sort=False):
        own = replace(run, table=table.drop(columns=POINT))
        for one in scored_predictions(own, dataset.items, dataset.people, dataset.means, dataset.study):
            yield point, one


def _measures(one: ScoredPredictions, final: ScoredPredictions, dataset: Dataset) -> dict[str, Any]:
    """Accuracy is over all that the trained networks are scored on: what a learner lacks is not solved."""
    units, each = final.scores.dropna().index, pd.Series(dtype=float)
    if one.responds and dataset.measure.binary and len(units):
        right = one.by_member[one.by_member.index.isin(units, level="unit")].groupby("member").sum()
        each = right.reindex(final.answers["member"].unique(), fill_value=0) / len(units)
    return {
        "method": one.method,
        "control": one.control,
        "covered": len(one.scores),
        "accuracy": each.mean(),
        "lowest": each.min(),
        "highest": each.max(),
        **one.by_unit.columns("r"),
        "n": one.by_unit.n,
    }


def _by_word(one: ScoredPredictions, fitted: WordRegression) -> dict[str, float]:
    """A plain r by word is mostly length and frequency, which these hold constant."""
    lags = fitted.lags(one.by_member)
    return fitted.held_out(lags).gain.columns("gain") | fitted.slope(lags).columns("slope")
