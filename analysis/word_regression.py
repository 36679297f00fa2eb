"""People's mean on each word, regressed on a model's value for that word and for those before it."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from analysis.baselines import KIND
from analysis.dataset import Dataset
from analysis.item_means import ITEM_SET
from analysis.predictors import ScoredPredictions
from analysis.stats.estimate import Estimate
from analysis.stats.likeness import HumanItemMeans
from analysis.stats.sampling import covered, member_mean
from analysis.stats.slopes import HeldOut, held_out, weighted_slope
from stimuli.measures import WORD_POSITION, word_id
from stimuli.support.prose import joined
from stimuli.tasks import Task

MAX_LISTS = 32


def word_table(items: pd.DataFrame, task: Task) -> pd.DataFrame:
    """By unit, in reading order: each window's `item`, position, text, `group` and `place`.

    A window's place counts from 1, and `inner` says that it is neither its text's first nor its last.
    """
    rows = {}
    for item in items.to_dict("records"):
        words, windows = task.texts(item)[0].text.split(), task.windows(item)
        group = f"set {item[ITEM_SET]}" if item.get(ITEM_SET) else item["item"]
        for place, window in enumerate(windows, 1):
            text, inner = " ".join(words[window[0] - 1 : window[-1]]), 1 < place < len(windows)
            rows[word_id(item["item"], window[0])] = item["item"], window[0], text, group, place, inner
    columns = ["item", WORD_POSITION, "word", "group", "place", "inner"]
    return pd.DataFrame(rows.values(), pd.Index(rows, name="unit"), columns)


def lagged(values: pd.Series, words: pd.DataFrame, spillover: int) -> np.ndarray:
    """Each word's own value, and then each earlier word's. Before a text starts, that is 0."""
    own = values.reindex(words.index).groupby(words["item"])
    return np.column_stack([own.shift(lag).mask(words["place"] <= lag, 0) for lag in range(spillover + 1)])


@dataclass(frozen=True)
class WordRegression:
    """Arrays are in the order of the `means`' units, which are the words that people have times for."""

    means: HumanItemMeans
    words: pd.DataFrame
    """All of them, timed or not, since an untimed word still spills over."""
    spillover: int
    baselines: pd.DataFrame
    """By unit: length and, if the language has them, frequencies."""

    @property
    def rows(self) -> np.ndarray:
        return np.asarray(self.words.index.get_indexer(self.means.sampling.units))

    @property
    def timed(self) -> pd.DataFrame:
        return self.words.iloc[self.rows]

    @cached_property
    def controls(self) -> np.ndarray:
        place = self.words["place"].to_numpy(float)
        columns = [lagged(values, self.words, self.spillover) for _, values in self.baselines.items()]
        # So that the zeros before a text's start do not bend the slopes.
        early = [place == at for at in range(2, self.spillover + 1)]
        return np.column_stack([*columns, place, *early])[self.rows]

    @cached_property
    def lists(self) -> np.ndarray:
        """Each list's share of a word's times. Held constant, it takes out how fast a list's readers were."""
        sampling = self.means.sampling
        shares = pd.crosstab(sampling.unit, sampling.lists[sampling.person], normalize="index")
        return np.asarray(shares.to_numpy()[:, 1 : MAX_LISTS * (shares.shape[1] <= MAX_LISTS)])

    def lags(self, values: pd.Series) -> np.ndarray:
        """Members by units by lags, from values by `member` and `unit`. A word that lacks one lacks all."""
        members = [own.droplevel("member") for _, own in values.groupby("member")] or [pd.Series(dtype=float)]
        lags = np.array([lagged(own, self.words, self.spillover)[self.rows] for own in members], float)
        lags[np.isnan(lags).any(axis=2) | ~self.timed["inner"].to_numpy()] = np.nan
        return lags

    def slope(self, lags: np.ndarray, weights: np.ndarray | None = None) -> Estimate:
        """By default the sum over the lags, which is all that one more bit costs."""
        weights = np.ones(self.spillover + 1) if weights is None else weights
        return weighted_slope(self.means, lags, np.column_stack([self.controls, self.lists]), weights)

    def held_out(self, lags: np.ndarray, at: np.ndarray | None = None) -> HeldOut:
        """On the units `at`, or else on all that the lags cover."""
        at = covered(lags[:, :, 0]) if at is None else at
        order = np.flatnonzero(at)[np.argsort(self.rows[at])]
        return held_out(
            self.means.sampling.human[order],
            mean_lags(lags)[order],
            self.controls[order],
            self.timed["group"].to_numpy()[order],
        )


def mean_lags(lags: np.ndarray) -> np.ndarray:
    """Over an ensemble's members."""
    return np.column_stack([member_mean(lag) for lag in np.moveaxis(lags, 2, 0)])


def sloped(dataset: Dataset) -> list[ScoredPredictions]:
    """The models that get a slope: all but the baselines, which are held constant."""
    return [one for one in dataset.scored if one.run.kind != KIND and dataset.study.task.computed == "words"]


def slope_unit(*models: ScoredPredictions) -> str:
    """Nothing says what a researcher's own numbers are measured in."""
    return joined(dict.fromkeys("unit" if one.run.kind == "own" else "bit" for one in models), "or")


def word_regression(
    dataset: Dataset, observed: pd.DataFrame | None = None, words: pd.DataFrame | None = None
) -> WordRegression:
    """Of the data set's own means and `word_table`, unless others are given.

    There must be an observation, and a model that is `sloped`.
    """
    task = dataset.study.task
    means = dataset.means if observed is None else replace(dataset.means, observed=observed)
    words = word_table(dataset.items, task) if words is None else words
    baselines = next(one.run.tables["held"] for one in dataset.scored if one.run.kind == KIND)
    return WordRegression(means.by_unit, words, task.spillover, baselines)
