"""Running a study many times over, for one number of participants."""

import math
from collections.abc import Iterator

import numpy as np
from scipy.stats import binomtest

from analysis.power.design import PowerDesign
from analysis.power.population import Assumptions, Population
from analysis.power.significance import (
    contrast_p,
    contrast_p_without_noise,
    item_means,
    standardised,
)
from analysis.stats.correlation import pearson, pearson_p
from analysis.stats.estimate import ALPHA, Estimate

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
