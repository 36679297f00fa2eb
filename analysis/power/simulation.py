"""Simulated studies: the logistic model that they are drawn from, and the tests that they are put to.

Every test takes many studies at once.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.optimize import brentq
from scipy.special import expit
from scipy.stats import binomtest

from analysis.power.design import PowerDesign
from analysis.stats.correlation import pearson, pearson_p
from analysis.stats.estimate import ALPHA, Estimate, t_p

NODES, WEIGHTS = np.polynomial.hermite_e.hermegauss(61)
WIDEST_LOGIT = 40
LOGITS = np.linspace(-WIDEST_LOGIT, WIDEST_LOGIT, 4001)


@dataclass(frozen=True)
class Assumptions:
    accuracies: dict[str, float]
    """Each level's mean over people and items. A level left out lies midway between the contrasted two."""
    participant_sd: float
    item_sd: float
    slope_sd: float
    """Of each person's own difference between the two levels. All three are in log-odds."""


def mean_accuracy(logit: np.ndarray | float, sd: float) -> np.ndarray:
    """Averaged over a normal spread of log-odds, which influence it towards one half."""
    return expit(np.add.outer(logit, sd * NODES)) @ WEIGHTS / WEIGHTS.sum()


class Population:
    def __init__(self, design: PowerDesign, assumed: Assumptions) -> None:
        self.design, self.assumed = design, assumed
        midway = float(np.mean([assumed.accuracies[level] for level in design.levels]))
        self._logits = np.empty(len(design.item_levels))
        for level in set(design.item_levels):
            sd = np.hypot(self._people_sd(level in design.levels), assumed.item_sd)
            self._logits[design.item_levels == level] = _logit(assumed.accuracies.get(level, midway), sd)
        self._curves = [mean_accuracy(LOGITS, self._people_sd(contrasted)) for contrasted in (False, True)]

    def _people_sd(self, contrasted: bool) -> float:
        return float(np.hypot(self.assumed.participant_sd, self.assumed.slope_sd / 2 * contrasted))

    def items(self, studies: int, rng: np.random.Generator) -> np.ndarray:
        """Studies by items: log-odds for the average person. Every study has a fresh sample of items."""
        return self._logits + self.assumed.item_sd * rng.standard_normal((studies, len(self._logits)))

    def true_means(self, items: np.ndarray) -> np.ndarray:
        """The accuracy that unlimited people would have on these items."""
        other, contrasted = (np.interp(items, LOGITS, curve) for curve in self._curves)
        return np.where(self.design.sides == 0, other, contrasted)

    def answers(
        self, items: np.ndarray, asked: np.ndarray, people: int, rng: np.random.Generator
    ) -> np.ndarray:
        """Studies by people by the items `asked`: whether each answer is right."""
        ability, slope = rng.standard_normal((2, len(items), people, 1))
        by_side = self.assumed.participant_sd * ability + self.assumed.slope_sd * slope * [-0.5, 0, 0.5]
        # Odds multiply, which saves an exponential for every answer.
        odds_against = np.exp(-by_side).astype(np.float32).take(self.design.sides[asked] + 1, axis=2)
        odds_against *= np.exp(-items[:, None, asked]).astype(np.float32)
        return rng.random(odds_against.shape, np.float32) * (1 + odds_against) < 1


def _logit(accuracy: float, sd: float) -> float:
    return brentq(lambda logit: mean_accuracy(logit, sd) - accuracy, -WIDEST_LOGIT, WIDEST_LOGIT)


TINY = 1e-30


def item_means(design: PowerDesign, answers: Sequence[np.ndarray]) -> tuple[np.ndarray, np.ndarray]:
    """Studies by items, and how many people answered each. `answers` has an array for each list."""
    right = np.zeros((len(answers[0]), len(design.sides)))
    asked = np.zeros(len(design.sides))
    for items, given in zip(design.lists, answers, strict=True):
        right[:, items] += given.sum(axis=1, dtype=np.int32)
        asked[items] += given.shape[1]
    return right / asked, asked


def contrast_p(design: PowerDesign, answers: Sequence[np.ndarray]) -> np.ndarray:
    """A t test of the difference in mean item accuracy, clustered by both items and people.

    The variance is that by items plus that by people, less the trial noise that both hold (Cameron, Gelbach
    & Miller, 2011), and never less than either. The degrees of freedom are Satterthwaite's, as in Clark's
    (1973) quasi-F. `design` holds the two contrasted levels only.
    """
    means, asked = item_means(design, answers)
    gap, by_items, items_share = _welch(design.sides, means)
    first = design.sides == 1
    level_means = np.where(first, *(means[:, side].mean(axis=1, keepdims=True) for side in (first, ~first)))
    weights = design.sides / (np.where(first, first.sum(), (~first).sum()) * asked)

    influence = [
        given @ weights[items].astype(np.float32) - (level_means[:, items] @ weights[items])[:, None]
        for items, given in zip(design.lists, answers, strict=True)
    ]
    people = sum(pull.shape[1] for pull in influence)
    people_df = people - (1 if design.within else 2)
    by_people = sum((pull**2).sum(axis=1) for pull in influence) * people / people_df
    by_trials = (means * (1 - 2 * level_means) + level_means**2) @ (asked * weights**2)

    # What people add to the variance by items cannot be negative, and neither can what items add to theirs.
    variance = np.maximum(by_items + by_people - by_trials, np.maximum(by_items, by_people))
    return _two_sided(gap, variance, items_share + by_people**2 / people_df)


def contrast_p_without_noise(design: PowerDesign, true_means: np.ndarray) -> np.ndarray:
    """What `contrast_p` becomes with unlimited people: Welch's test over items."""
    return _two_sided(*_welch(design.sides, true_means))


def _welch(sides: np.ndarray, means: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The difference, its variance, and that variance's term in Satterthwaite's denominator."""
    first, second = means[:, sides == 1], means[:, sides == -1]
    (one, one_df), (other, other_df) = (
        (side.var(axis=1, ddof=1) / side.shape[1], side.shape[1] - 1) for side in (first, second)
    )
    return first.mean(axis=1) - second.mean(axis=1), one + other, one**2 / one_df + other**2 / other_df


def _two_sided(gap: np.ndarray, variance: np.ndarray, denominator: np.ndarray) -> np.ndarray:
    df = np.maximum(variance**2 / np.maximum(denominator, TINY), 1)
    return t_p(gap / np.sqrt(np.maximum(variance, TINY)), df)


def standardised(values: np.ndarray) -> np.ndarray:
    """Row by row. A row that does not vary becomes zeros, and so correlates with nothing."""
    centred = values - values.mean(axis=1, keepdims=True)
    spread = centred.std(axis=1, keepdims=True)
    return centred / np.where(spread > 1e-12, spread, np.inf)


STUDIES = 2000
ANSWERS_AT_ONCE = 500_000


class Simulation:
    """A `per_list` of None stands for unlimited people, so that only the items are a sample."""

    def __init__(self, design: PowerDesign, assumed: Assumptions, seed: int, studies: int = STUDIES) -> None:
        self.whole, self.contrasted = Population(design, assumed), Population(design.contrasted(), assumed)
        self.seed, self.studies = seed, studies

    def contrast_power(self, per_list: int | None) -> Estimate:
        population, rng = self.contrasted, np.random.default_rng(self.seed)
        # Drawn first, so that every sample size meets the same items and the curve is smooth.
        items = population.items(self.studies, rng)
        if per_list is None:
            return _power(contrast_p_without_noise(population.design, population.true_means(items)))
        batches = _batches(population, items, per_list, rng)
        return _power(np.concatenate([contrast_p(population.design, answers) for answers in batches]))

    def likeness(self, per_list: int | None, correlation: float) -> tuple[Estimate, Estimate]:
        """The power to detect a model with this correlation to the true item means, and the noise ceiling."""
        population, rng = self.whole, np.random.default_rng(self.seed)
        items = population.items(self.studies, rng)
        seen = true = population.true_means(items)
        model = correlation * standardised(true) + math.sqrt(1 - correlation**2) * rng.normal(size=true.shape)
        if per_list is not None:
            batches = _batches(population, items, per_list, rng)
            seen = np.concatenate([item_means(population.design, answers)[0] for answers in batches])
        ceilings, found = (np.nan_to_num(pearson(side, seen)) for side in (true, model))
        mean, margin = float(ceilings.mean()), 1.96 * float(ceilings.std()) / math.sqrt(self.studies)
        return _power(pearson_p(found, true.shape[1])), Estimate(mean, mean - margin, mean + margin)


def _batches(
    population: Population, items: np.ndarray, per_list: int, rng: np.random.Generator
) -> Iterator[list[np.ndarray]]:
    lists = population.design.lists
    step = max(1, ANSWERS_AT_ONCE // (per_list * sum(map(len, lists))))
    for start in range(0, len(items), step):
        yield [population.answers(items[start : start + step], asked, per_list, rng) for asked in lists]


def _power(p_values: np.ndarray) -> Estimate:
    hits = int((p_values < ALPHA).sum())
    low, high = binomtest(hits, len(p_values)).proportion_ci(method="wilson")
    return Estimate(hits / len(p_values), float(low), float(high))
