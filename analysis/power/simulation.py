"""The power of the report's own tests, at any number of participants.

The report's analysis is too slow to run thousands of times at every size. So it is run on a few studies of
one size, which shows its degrees of freedom, and how its standard errors stand to ones that are quick to
work out. Those ratios hardly change with the size, and carry the quick errors over to the report's tests.
"""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from scipy.special import ndtr, stdtrit
from scipy.stats import binomtest

from analysis.power.design import PowerDesign
from analysis.power.population import Assumptions, Population
from analysis.stats.correlation import pearson
from analysis.stats.estimate import ALPHA, Estimate, t_p
from analysis.stats.likeness import HumanItemMeans
from analysis.stats.mixed.crossed import Crossed, Precision, RandomEffect
from analysis.stats.mixed.design import MixedDesign, NoFit
from analysis.stats.mixed.laplace import known_covariance
from analysis.stats.mixed.model import fit_mixed, marginal_means
from analysis.stats.mixed.random_terms import Stratum
from analysis.stats.sampling import Sampling
from stimuli.support.errors import UserError

STUDIES, ANALYSED, MODELS_A_STUDY = 2000, 40, 5
ANSWERS_AT_ONCE = 500_000
UNLIMITED = 1e6
"""People a list, for the contrast."""


@dataclass(frozen=True)
class Analysed:
    """How the report's tests came out in a few studies."""

    contrast_ratios: np.ndarray
    """Each standard error over the true one. Infinite where the report would have no model to rely on."""
    correlation_ratios: np.ndarray
    """Each standard error over Pearson's."""
    correlation_df: np.ndarray


def t_power(distance: float, ratios: np.ndarray, df: np.ndarray | float, alpha: float) -> Estimate:
    """The chance that a normal estimate passes a t test, whose errors are these `ratios` of the true one.

    `distance` is the effect in true standard errors.
    """
    needed = stdtrit(df, 1 - alpha / 2) * ratios
    chances = ndtr(distance - needed) + ndtr(-distance - needed)
    mean, margin = float(chances.mean()), 1.96 * float(chances.std()) / math.sqrt(len(chances))
    return Estimate(mean, max(mean - margin, 0), min(mean + margin, 1))


class Simulation:
    """A `per_list` of None stands for unlimited people, so that only the items are a sample."""

    def __init__(self, design: PowerDesign, assumed: Assumptions, seed: int, studies: int = STUDIES) -> None:
        self.design, self.assumed, self.population = design, assumed, Population(design, assumed)
        self.seed, self.studies = seed, studies

    def study(self, per_list: int, rng: np.random.Generator) -> tuple[pd.DataFrame, np.ndarray]:
        """Its trials, and the true item means."""
        items = self.population.items(1, rng)
        answers = [
            self.population.answers(items, asked, per_list, rng).ravel() for asked in self.design.lists
        ]
        trials = self.design.trials(per_list).assign(value=np.concatenate(answers).astype(float))
        return trials, self.population.true_means(items)[0]

    def reported_contrast(self, trials: pd.DataFrame) -> Estimate:
        """As in the report's table of contrasts, uncorrected. Undefined if it would have no model."""
        try:
            fit = fit_mixed(self.design.mixed_design(trials), self.design.family, tests=False)
        except NoFit as reason:
            return Estimate(undefined=str(reason))
        if not fit.reliable:
            return Estimate(undefined="the fit cannot be relied on")
        row = fit.contrasts[fit.contrasts["factor"] == self.design.factor].iloc[0]
        return Estimate(row["estimate"], p=row["p_uncorrected"], se=row["se"])

    def reported_correlations(self, trials: pd.DataFrame, models: np.ndarray) -> list[Estimate]:
        means = HumanItemMeans(Sampling(trials, self.design.related))
        order = self.design.items.index.get_indexer(means.sampling.units)
        return [means.correlation(scores[order]) for scores in models]

    def analysed(self, per_list: int) -> Analysed:
        rng, contrasts, correlations = np.random.default_rng([self.seed, 1]), [], []
        for _ in range(ANALYSED):
            trials, true = self.study(per_list, rng)
            contrasts.append(self.reported_contrast(trials))
            models = self.population.models(np.tile(true, (MODELS_A_STUDY, 1)), rng)
            correlations += self.reported_correlations(trials, models)
        if all(one.undefined for one in contrasts):
            raise UserError(
                f"The report would have no mixed model of such a study: {contrasts[0].undefined}."
            )
        errors, df = np.array([(one.se, one.df) for one in correlations]).T
        return Analysed(
            np.nan_to_num([one.se / self._true_error(per_list) for one in contrasts], nan=np.inf),
            np.nan_to_num(errors * math.sqrt(len(self.design.items) - 2), nan=np.inf),
            np.nan_to_num(df, nan=1),
        )

    def contrast_power(self, per_list: int | None, analysed: Analysed | None = None) -> Estimate:
        """Unanalysed, every ratio is 1."""
        ratios = analysed.contrast_ratios if analysed else np.ones(1)
        stratum = self._stratum(per_list)
        first, second = (self.population.fixed[self.design.sides == side][0] for side in (1, -1))
        distance = abs(first - second) / self._true_error(per_list or UNLIMITED)
        return t_power(distance, stratum.widening * ratios, stratum.df, ALPHA / self.assumed.contrasts)

    def likeness(self, per_list: int | None, analysed: Analysed) -> tuple[Estimate, Estimate]:
        """The power to detect the model, and the noise ceiling."""
        population, rng = self.population, np.random.default_rng(self.seed)
        # Drawn first, so that every sample size meets the same items and the curve is smooth.
        items = population.items(self.studies, rng)
        seen = true = population.true_means(items)
        models = population.models(true, rng)
        if per_list is not None:
            step = max(1, ANSWERS_AT_ONCE // (per_list * sum(map(len, self.design.lists))))
            seen = np.concatenate(
                [self._item_means(items[at : at + step], per_list, rng) for at in range(0, len(items), step)]
            )
        ceilings, r = (np.nan_to_num(pearson(side, seen)) for side in (true, models))
        t = r * np.sqrt((true.shape[1] - 2) / np.maximum(1 - r**2, 1e-30))
        ratios, df = (
            np.resize(one, len(t)) for one in (analysed.correlation_ratios, analysed.correlation_df)
        )
        hits = int((t_p(t / ratios, df) < ALPHA / self.assumed.models).sum())
        low, high = binomtest(hits, len(t)).proportion_ci(method="wilson")
        mean, margin = float(ceilings.mean()), 1.96 * float(ceilings.std()) / math.sqrt(self.studies)
        return Estimate(hits / len(t), float(low), float(high)), Estimate(mean, mean - margin, mean + margin)

    def _item_means(self, items: np.ndarray, per_list: int, rng: np.random.Generator) -> np.ndarray:
        totals, counts = np.zeros(items.shape), np.zeros(items.shape[1])
        for asked in self.design.lists:
            totals[:, asked] += self.population.answers(items, asked, per_list, rng).sum(axis=1, dtype=float)
            counts[asked] += per_list
        return totals / counts

    def _stratum(self, per_list: int | None) -> Stratum:
        people = (per_list or UNLIMITED) * len(self.design.lists)
        return self._pair.strata.of((self.design.factor,), {"participant": people})

    @cached_property
    def _pair(self) -> MixedDesign:
        """The report's model, of two people a list. Each stands for half of a list's people."""
        trials = self.design.trials(2).assign(value=0.0)
        try:
            return self.design.mixed_design(trials)
        except NoFit as reason:
            raise UserError(f"The report would have no mixed model of this study: {reason}.") from None

    @cached_property
    def _weights(self) -> np.ndarray:
        """Of the coefficients, in the contrast."""
        first, second, *_ = marginal_means(self._pair, self.design.factor)
        kept, weights = list(self._pair.independent()), second - first
        if not self._pair.estimable(weights[None]).all():
            raise UserError(
                "--contrast: the other fixed effects leave nothing to tell "
                f"{' from '.join(self.design.levels)}. Choose others with fixed_effects under [analysis]."
            )
        return np.asarray(weights[kept])

    def _true_error(self, per_list: float) -> float:
        """Of the contrast, by generalised least squares with the variances known."""
        trials, population, assumed = self.design.trials(2), self.population, self.assumed
        trials = trials.iloc[self._pair.rows]
        item, person = self.design.items.index.get_indexer(trials["item"]), trials["participant"].to_numpy()
        fewer = math.sqrt(2 / per_list)
        effects = [
            (person, assumed.participant_sd * fewer),
            (person * len(population.level) + population.level[item], population.level_sd * fewer),
            (item, assumed.item_sd),
            *((codes[item], assumed.group_sd) for codes in self.design.groups.values()),
        ]
        crossed = Crossed([RandomEffect(pd.factorize(codes)[0], np.ones(len(item))) for codes, _ in effects])
        information = population.information[item] * per_list / 2
        precision = Precision(crossed, np.array([sd for _, sd in effects]), information)
        covariance = known_covariance(self._pair.matrix[:, self._pair.independent()], information, precision)
        return math.sqrt(self._weights @ covariance @ self._weights)
