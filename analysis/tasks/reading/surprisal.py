"""What each model's surprisal says about reading times, beyond length, frequency and position."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from analysis.predictors import ScoredPredictions
from analysis.stats.estimate import Estimate, holm
from analysis.stats.sampling import covered
from analysis.stats.slopes import weighted_slope
from analysis.word_regression import WordRegression, mean_lags


@dataclass(frozen=True)
class SurprisalResults:
    models: pd.DataFrame
    """A row for each model, in their order."""
    slopes: pd.DataFrame
    effects: pd.DataFrame


def surprisal_results(
    models: list[ScoredPredictions], fitted: WordRegression, effects: pd.DataFrame
) -> SurprisalResults:
    """The regression's words have their `region` and `condition`."""
    every = [fitted.lags(model.by_member) for model in models]
    covers = [covered(lags[:, :, 0]) for lags in every]
    shared = np.all([at for at in covers if at.any()] or covers, axis=0)
    rows, slopes, predicted = [], [], []
    for model, lags, at in zip(models, every, covers, strict=True):
        name: dict[str, Any] = {"model": model.run.name, "method": model.method}
        total, fit = fitted.slope(lags), _fit(fitted, lags, at)
        each = (fitted.slope(lags, one) for one in np.eye(fitted.spillover + 1))
        alike = fit if (shared == at).all() or not at.any() else _fit(fitted, lags, shared)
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
                effects.to_dict("records"), _predicted_effects(fitted, lags, effects), strict=True
            )
        ]
    table = pd.DataFrame(rows)
    table.insert(list(table).index("p") + 1, "p_holm", holm(table["p"]))
    return SurprisalResults(table, pd.DataFrame(slopes), pd.DataFrame(predicted))


def _fit(fitted: WordRegression, lags: np.ndarray, at: np.ndarray) -> dict[str, float]:
    """The held-out fit on the units `at`, and the most that their reliability allows."""
    found = fitted.held_out(lags, at)
    ceiling = fitted.means.split_half(at).ceiling ** 2 if at.any() else math.nan
    most = math.log((1 - found.r2_controls) / (1 - ceiling)) / 2 if ceiling < 1 else math.nan
    explained = {"r2_controls": found.r2_controls, "r2": found.r2, "r2_ceiling": ceiling}
    return found.gain.columns("gain") | {"gain_ceiling": np.maximum(most, 0)} | explained


def _predicted_effects(
    fitted: WordRegression, lags: np.ndarray, effects: pd.DataFrame
) -> Iterator[dict[str, float]]:
    """For each observed effect: the model's difference between the conditions, times the slopes.

    These slopes hold every region and condition's mean constant. Otherwise they would be fitted to the
    very effect that they are to predict.
    """
    timed, own = fitted.timed, pd.DataFrame(mean_lags(lags))
    cells = pd.get_dummies(timed["region"] + "|" + timed["condition"]).to_numpy(float)
    controls = np.column_stack([fitted.controls, fitted.lists, cells])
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
        found = Estimate() if np.isnan(gap).any() else weighted_slope(fitted.means, lags, controls, gap)
        yield {"difference": gap[0], **found.columns("predicted_ms")}
