"""The power of the report's test of a model's slope, where people are observed word by word.

A time is word + person + (slope + the person's own) × cost + noise. A word's cost is the mean of the model's
values on it and on the words that spill over into it. They are the real model's on the real items, since what
the controls leave of them decides the power.
"""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from analysis.dataset import Dataset, read_otherwise, unanswered_dataset
from analysis.load import sources
from analysis.load.request import Request
from analysis.people import People
from analysis.power.design import PowerDesign
from analysis.power.simulation import UNLIMITED, t_power
from analysis.predictors import ScoredPredictions
from analysis.stats.estimate import ALPHA, Estimate
from analysis.stats.sampling import covered
from analysis.word_regression import WordRegression, mean_lags, sloped, word_regression, word_table
from stimuli.study import Study
from stimuli.support.errors import UserError

ANALYSED = 100


class NoSlope(Exception):
    """Why there is none to plan for."""


@dataclass(frozen=True)
class ModelledWords:
    """A model's values for the words of the items that are planned for."""

    design: PowerDesign
    dataset: Dataset
    model: ScoredPredictions

    @cached_property
    def words(self) -> pd.DataFrame:
        words = word_table(self.dataset.items, self.dataset.study.task)
        return words[words["item"].isin(self.design.items.index)]

    def rows(self, per_list: int) -> pd.DataFrame:
        """One for each participant and word."""
        trials = self.design.trials(per_list)[["participant", "list", "item"]]
        return trials.merge(self.words["item"].reset_index())

    def regression(self, observed: pd.DataFrame) -> tuple[WordRegression, np.ndarray]:
        fitted = word_regression(self.dataset, observed, self.words)
        return fitted, fitted.lags(self.model.by_member)

    def reported_slope(self, observed: pd.DataFrame) -> Estimate:
        fitted, lags = self.regression(observed)
        return fitted.slope(lags)

    def least_squares(self, observed: pd.DataFrame) -> pd.DataFrame:
        """By unit that counts: its `cost`, its mean's `weight` in the slope, `residual` and `leverage`."""
        fitted, lags = self.regression(observed)
        at, values = covered(lags[:, :, 0]), mean_lags(lags)
        columns = np.column_stack([values, np.ones(len(at)), fitted.controls, fitted.lists])[at]
        solver, human = np.linalg.pinv(columns, rcond=1e-9), fitted.means.sampling.human[at]
        table = {
            "cost": values[at].mean(axis=1),
            "weight": solver[: values.shape[1]].sum(axis=0),
            "residual": human - columns @ (solver @ human),
            "leverage": (columns * solver.T).sum(axis=1),
        }
        return pd.DataFrame(table, fitted.means.sampling.units[at])

    def estimates(self, pilot: People) -> dict[str, float]:
        """By the method of moments, under the names of the flags. Empty if the pilot is too thin."""
        if label := read_otherwise(pilot.tests, self.dataset.items, self.dataset.study.task):
            raise UserError(f"The pilot read '{label}' in other windows than the study now gives it.")
        observed = pilot.observed[pilot.observed["unit"].isin(self.words.index)]
        if observed.empty or (slope := self.reported_slope(observed)).undefined:
            return {}
        units = self.least_squares(observed)
        rows = observed.assign(readers=observed.groupby("unit")["value"].transform("size"))
        rows = rows[rows["readers"] > 1].join(units["cost"], on="unit", how="inner").reset_index(drop=True)
        # With the variance that estimating each word's mean took away put back.
        own = _centred(rows["value"], rows["unit"]) * np.sqrt(rows["readers"] / (rows["readers"] - 1))
        x, y = (_centred(values, rows["participant"]) for values in (rows["cost"], own))
        sums = (
            pd.DataFrame({"xx": x * x, "xy": x * y, "yy": y * y, "df": 1}).groupby(rows["participant"]).sum()
        )
        if len(sums := sums[sums["xx"].gt(0) & sums["df"].gt(2)]) < 2:
            return {}
        noise = (sums["yy"] - sums["xy"] ** 2 / sums["xx"]).sum() / (sums["df"] - 2).sum()
        between_people = (sums["xy"] ** 2 / sums["xx"] - noise).sum() / sums["xx"].sum()
        between_words = (units["residual"] ** 2).sum() / (1 - units["leverage"]).sum()
        between_words -= noise * (1 / observed["unit"].value_counts()[units.index]).mean()
        variances = {"model_slope_sd": between_people, "word_sd": between_words, "word_residual_sd": noise}
        return {"model_slope": slope.value} | {
            name: math.sqrt(max(one, 0)) for name, one in variances.items()
        }


def _centred(values: pd.Series, by: pd.Series) -> pd.Series:
    return values - values.groupby(by).transform("mean")


def modelled_words(study: Study, design: PowerDesign) -> ModelledWords:
    """Of the study's first model. All are run, as for the report, unless their predictions are cached."""
    request, cache = Request(study.folder, study.folder), study.folder / "predictions"
    dataset = unanswered_dataset(study, lambda items: sources.model_runs(study, items, request, cache))
    if not (models := [one for one in sloped(dataset) if not one.control]):
        causes = (f"{name} could not be run: {cause.rstrip('.')}" for name, cause in dataset.missing.items())
        raise NoSlope(next(causes, "the study has no model"))
    found = ModelledWords(design, dataset, models[0])
    rows = found.rows(2)
    noise = np.random.default_rng(study.seed).normal(size=len(rows))
    if rows.empty or (why := found.reported_slope(rows.assign(value=noise)).undefined):
        raise NoSlope(
            f"{found.model.title} would have none, since {why if len(rows) else 'the lists are stale'}"
        )
    return found


@dataclass(frozen=True)
class SlopeSimulation:
    """A `per_list` of None stands for unlimited people."""

    modelled: ModelledWords
    slope: float
    slope_sd: float
    word_sd: float
    residual_sd: float
    participant_sd: float
    tests: int
    """How many the report corrects for."""
    seed: int

    @cached_property
    def _units(self) -> pd.DataFrame:
        """The same `word` in the versions of an item set has one effect."""
        words = self.modelled.words
        units = self.modelled.least_squares(self.modelled.rows(2).assign(value=0.0))
        return units.reindex(words.index, fill_value=0).assign(word=words.groupby(["group", "word"]).ngroup())

    def study(self, per_list: int, rng: np.random.Generator) -> pd.DataFrame:
        rows = self.modelled.rows(per_list)
        units, person = self._units.loc[rows["unit"]], rows["participant"].to_numpy()
        word, people = units["word"].to_numpy(), person.max() + 1
        means = rng.normal(0, self.word_sd, word.max() + 1)[word]
        means += rng.normal(0, self.participant_sd, people)[person]
        means += rng.normal(self.slope, self.slope_sd, people)[person] * units["cost"].to_numpy()
        return rows.assign(value=rng.normal(means, self.residual_sd))

    def analysed(self, per_list: int) -> tuple[np.ndarray, np.ndarray]:
        """In a few studies, the report's standard error over the true one, and its degrees of freedom."""
        rng = np.random.default_rng([self.seed, 2])
        slopes = [self.modelled.reported_slope(self.study(per_list, rng)) for _ in range(ANALYSED)]
        errors, df = np.array([(one.se, one.df) for one in slopes]).T
        return errors / self.true_error(per_list), df

    def power(self, per_list: int | None, analysed: tuple[np.ndarray, np.ndarray] | None = None) -> Estimate:
        """Unanalysed, the standard error is taken to be known."""
        ratios, df = analysed or (np.ones(1), np.full(1, UNLIMITED))
        distance = abs(self.slope) / self.true_error(per_list or UNLIMITED)
        return t_power(distance, ratios, df, ALPHA / self.tests)

    def true_error(self, per_list: float) -> float:
        between_words, between_people = self._variances
        return math.sqrt(between_words + between_people / per_list)

    @cached_property
    def _variances(self) -> tuple[float, float]:
        """The slope's: from the words, and from the people if each list had one."""
        units, rows = self._units, self.modelled.rows(1)
        words = self.word_sd**2 * (units.groupby("word")["weight"].sum() ** 2).sum()
        weights = rows["unit"].map(units["weight"] / rows["unit"].value_counts())
        own = pd.DataFrame(
            {
                "pace": weights * self.participant_sd,
                "slope": weights * rows["unit"].map(units["cost"]) * self.slope_sd,
            }
        )
        people = (own.groupby(rows["participant"]).sum() ** 2).to_numpy().sum()
        return float(words), float(people + self.residual_sd**2 * (weights**2).sum())
