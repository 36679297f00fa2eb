"""Regressions of people's unit means on a predictor and its lags: slopes, and the fit to held-out units."""

import math
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import linalg, sparse

from analysis.stats.estimate import Estimate, t_margin, t_p
from analysis.stats.groups import MIN_GROUPS
from analysis.stats.likeness import HumanItemMeans
from analysis.stats.sampling import Statistic, between_seeds, covered, jackknife, member_mean

FOLDS, MIN_UNITS_PER_TERM = 10, 3


def weighted_slope(
    means: HumanItemMeans, lags: np.ndarray, controls: np.ndarray, weights: np.ndarray
) -> Estimate:
    """The sum of `weights` times the least-squares slopes of the `lags`, beside the `controls`.

    `lags` is members by units by lags, and NaN for a unit that is left out. The columns are recombined so
    that the sum is one coefficient, of what the others leave of its column (Frisch & Waugh, 1933). Its error
    allows for items, their groups, people and seeds, and is never below that of plain least squares.
    """
    if not weights.any():
        return Estimate(0.0)
    predictor, sampling = lags @ weights / (weights @ weights), means.sampling
    at = covered(predictor)
    others = [member_mean(lags @ one) for one in linalg.null_space(weights[None]).T]
    held = sparse.csr_array(_with_intercept(np.column_stack([controls, *others]), at))
    if (r := means.correlation(predictor, held)).undefined:
        return r
    cover, both = sampling.cover(at, held), np.column_stack([member_mean(predictor), sampling.human])[at]
    x, y = (both - cover.fitted(both)).T
    slope, df, gradient = float(x @ y / (x @ x)), r.n - 2 - cover.spent, np.zeros(len(at))
    gradient[at] = x / (x @ x)

    def of_members(rows: np.ndarray) -> np.ndarray:
        left = rows[:, at].T - cover.fitted(rows[:, at].T)
        return np.asarray(y @ left / (left**2).sum(axis=0))

    # Keeping the controls' slopes as they are would be too kind where there are few items.
    by_item = jackknife(
        _without_each(np.column_stack([x, cover.controls @ cover.whiten]), y, sampling.item[at])
    )
    found = Statistic(slope, by_item, gradient, between_seeds(predictor, of_members))
    plain = math.sqrt(((y - slope * x) ** 2).sum() / df / (x @ x))
    error = sampling.error(found, cover, df, plain, toward=x)
    p = float(t_p(slope / error.error, error.df)) if error.error > 0 else r.p
    low, high = slope - error.margin, slope + error.margin
    return Estimate(slope, low, high, p, r.n, se=error.error, df=error.df, over=r.over)


def _without_each(design: np.ndarray, values: np.ndarray, item: np.ndarray) -> np.ndarray:
    """The first coefficient, fitted without each item in turn."""
    design = design / (scale := np.linalg.norm(design, axis=0))
    squares, products = design.T @ design, design.T @ values
    rests = (
        (squares - design[own].T @ design[own], products - design[own].T @ values[own])
        for own in pd.Series(item).groupby(item).indices.values()
    )
    return np.array([np.linalg.lstsq(*rest, rcond=1e-9)[0][0] for rest in rests]) / scale[0]


def _with_intercept(columns: np.ndarray, at: np.ndarray) -> np.ndarray:
    """Standardised as the units `at` are. What is constant among those is zero everywhere."""
    if at.any():
        spread = columns[at].std(axis=0)
        columns = (columns - columns[at].mean(axis=0)) / np.where(spread > 1e-9, spread, np.inf)
    return np.column_stack([np.ones(len(columns)), np.nan_to_num(columns)])


@dataclass(frozen=True)
class HeldOut:
    gain: Estimate
    """In log-likelihood, in nats a unit."""
    r2_controls: float = math.nan
    r2: float = math.nan


def held_out(values: np.ndarray, predictors: np.ndarray, controls: np.ndarray, groups: np.ndarray) -> HeldOut:
    """What the predictors add to the controls, by ten-fold cross-validation that keeps each group whole.

    Each fold is scored under the normal regression of the others, with that regression's own variance. The
    interval is Student's over groups. With under five groups, ten runs of neighbouring units stand in.
    """
    count = len(values)
    if count < max(FOLDS, MIN_UNITS_PER_TERM * (1 + controls.shape[1] + predictors.shape[1])):
        return HeldOut(Estimate(n=count, undefined="there are too few words"))
    group, names = pd.factorize(groups, sort=True)
    if len(names) < MIN_GROUPS:
        group = np.arange(count) * FOLDS // count
    (before, errors_before), (after, errors) = (
        _cross_validated(values, columns, group % FOLDS)
        for columns in (controls, np.column_stack([controls, predictors]))
    )
    if not np.isfinite(gains := after - before).all():
        return HeldOut(Estimate(n=count, undefined="a fold is fitted exactly"))
    gain, deviations = float(gains.mean()), np.bincount(group, gains - gains.mean())
    df = len(deviations) - 1
    margin = t_margin(math.sqrt(deviations @ deviations * (df + 1) / df) / count, df)
    explained = (1 - float(np.mean(one**2) / values.var()) for one in (errors_before, errors))
    return HeldOut(Estimate(gain, gain - margin, gain + margin, n=count), *explained)


def _cross_validated(
    values: np.ndarray, columns: np.ndarray, fold: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Each unit's log density and error."""
    errors, variances = np.empty(len(values)), np.empty(len(values))
    with np.errstate(all="ignore"):
        for held in (fold == one for one in np.unique(fold)):
            design = _with_intercept(columns, ~held)
            coefficients, _, rank, _ = np.linalg.lstsq(design[~held], values[~held], rcond=1e-9)
            residuals = values - design @ coefficients
            errors[held] = residuals[held]
            variances[held] = (residuals[~held] ** 2).sum() / ((~held).sum() - rank)
        return -(np.log(2 * math.pi * variances) + errors**2 / variances) / 2, errors
