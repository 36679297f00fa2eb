"""What each model's surprisal says about reading times, beyond length, frequency and position."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from analysis.baselines import KIND
from analysis.dataset import Dataset
from analysis.predictors import ScoredPredictions
from analysis.stats.estimate import Estimate, holm
from analysis.stats.likeness import HumanItemMeans
from analysis.stats.sampling import covered, member_mean
from analysis.stats.slopes import held_out, weighted_slope

MAX_LISTS = 32


def lagged(values: pd.Series, words: pd.DataFrame, spillover: int) -> np.ndarray:
    """Each word's own value, and then each earlier word's. Before a text starts, that is 0."""
    own = values.reindex(words.index).groupby(words["item"])
    return np.column_stack([own.shift(lag).mask(words["place"] <= lag, 0) for lag in range(spillover + 1)])


@dataclass(frozen=True)
class Regression:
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

    def slopes(self, lags: np.ndarray) -> tuple[Estimate, list[Estimate]]:
        """Their sum, which is all that one more bit costs, and each lag's own."""
        controls, count = np.column_stack([self.controls, self.lists]), self.spillover + 1
        total, *each = (
            weighted_slope(self.means, lags, controls, one) for one in (np.ones(count), *np.eye(count))
        )
        return total, each

    def fit(self, lags: np.ndarray, at: np.ndarray) -> dict[str, float]:
        """The held-out fit on the units `at`, and the most that their reliability allows."""
        order = np.flatnonzero(at)[np.argsort(self.rows[at])]
        found = held_out(
            self.means.sampling.human[order],
            _mean_lags(lags)[order],
            self.controls[order],
            self.timed["group"].to_numpy()[order],
        )
        ceiling = self.means.split_half(at).ceiling ** 2 if at.any() else math.nan
        most = math.log((1 - found.r2_controls) / (1 - ceiling)) / 2 if ceiling < 1 else math.nan
        explained = {"r2_controls": found.r2_controls, "r2": found.r2, "r2_ceiling": ceiling}
        return found.gain.columns("gain") | {"gain_ceiling": np.maximum(most, 0)} | explained

    def predicted_effects(self, lags: np.ndarray, effects: pd.DataFrame) -> Iterator[dict[str, float]]:
        """For each observed effect: the model's difference between the conditions, times the slopes.

        These slopes hold every region and condition's mean constant. Otherwise they would be fitted to the
        very effect that they are to predict.
        """
        timed, own = self.timed, pd.DataFrame(_mean_lags(lags))
        cells = pd.get_dummies(timed["region"] + "|" + timed["condition"]).to_numpy(float)
        controls = np.column_stack([self.controls, self.lists, cells])
        keys = [timed[name].to_numpy() for name in ("region", "condition", "group", "item")]
        # An item counts only with all of the region's words, or two conditions would differ in their words.
        by_group = own.groupby(keys).mean(skipna=False).dropna().groupby(level=[0, 1, 2]).mean()
        by_cell = {cell: rows.droplevel([0, 1]) for cell, rows in by_group.groupby(level=[0, 1])}
        for effect in effects.itertuples():
            first, second = (
                by_cell.get((effect.region, level), own[:0]) for level in (effect.condition, effect.against)
            )
            paired = (first - second).dropna()
            gap = (paired.mean() if len(paired) else first.mean() - second.mean()).to_numpy().round(6)
            found = Estimate() if np.isnan(gap).any() else weighted_slope(self.means, lags, controls, gap)
            yield {"difference": gap[0], **found.columns("predicted_ms")}


def _mean_lags(lags: np.ndarray) -> np.ndarray:
    return np.column_stack([member_mean(lag) for lag in np.moveaxis(lags, 2, 0)])


def predictors(dataset: Dataset) -> list[ScoredPredictions]:
    return [one for one in dataset.scored if one.run.kind != KIND]


def regression(dataset: Dataset, words: pd.DataFrame, spillover: int) -> Regression:
    baselines = next(one.run.tables["held"] for one in dataset.scored if one.run.kind == KIND)
    means = replace(dataset.means, observed=dataset.observations)  # In the order that the splits need.
    return Regression(means.by_unit, words, spillover, baselines)


@dataclass(frozen=True)
class SurprisalResults:
    models: pd.DataFrame
    """A row for each of the `predictors`, in their order."""
    slopes: pd.DataFrame
    effects: pd.DataFrame


def surprisal_results(
    models: list[ScoredPredictions], fitted: Regression, effects: pd.DataFrame
) -> SurprisalResults:
    every = [fitted.lags(model.by_member) for model in models]
    covers = [covered(lags[:, :, 0]) for lags in every]
    shared = np.all([at for at in covers if at.any()] or covers, axis=0)
    rows, slopes, predicted = [], [], []
    for model, lags, at in zip(models, every, covers, strict=True):
        name: dict[str, Any] = {"model": model.run.name, "method": model.method}
        (total, each), fit = fitted.slopes(lags), fitted.fit(lags, at)
        alike = fit if (shared == at).all() or not at.any() else fitted.fit(lags, shared)
        rows.append(
            name
            | {"words": total.n, **total.columns("slope"), "p": math.nan if model.control else total.p}
            | fit
            | {"shared_words": int(shared.sum()), "gain_on_shared": alike["gain"]}
            | {"control": model.control, "over": total.over, "undefined": total.undefined}
        )
        slopes += [name | {"lag": lag} | one.columns("slope") for lag, one in enumerate(each)]
        predicted += [
            name | effect | own
            for effect, own in zip(
                effects.to_dict("records"), fitted.predicted_effects(lags, effects), strict=True
            )
        ]
    table = pd.DataFrame(rows)
    table.insert(list(table).index("p") + 1, "p_holm", holm(table["p"]))
    return SurprisalResults(table, pd.DataFrame(slopes), pd.DataFrame(predicted))
