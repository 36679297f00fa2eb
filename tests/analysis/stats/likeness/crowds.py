"""Simulated studies whose true correlations are known."""

from dataclasses import dataclass
from functools import cache

import numpy as np
import pandas as pd
from scipy.special import expit

ABILITY_SD = 0.7


@dataclass(frozen=True)
class World:
    """People differ in ability and, by `slope_sd`, in how much the items' ease matters to them."""

    items: int = 60
    lists: int = 3
    per_list: int = 8
    slope_sd: float = 0.0

    def chances(self, ease, people, rng):
        slopes = 1 + self.slope_sd * rng.normal(size=(people, 1))
        return expit(0.5 + ABILITY_SD * rng.normal(size=(people, 1)) + slopes * ease)

    def study(self, rng):
        """The trials, and each item's ease in log-odds."""
        ease = rng.normal(size=self.items)
        chances = self.chances(ease, self.lists * self.per_list, rng)
        person, item = np.indices(chances.shape).reshape(2, -1)
        correct = (rng.random(chances.shape) < chances).ravel().astype(float)
        trials = {
            "participant": person,
            "list": person % self.lists,
            "item": item,
            "unit": item,
            "value": correct,
        }
        return pd.DataFrame(trials)[person % self.lists == item % self.lists], ease

    @cache  # noqa: B019
    def population(self):
        """Many items' ease, their true accuracy, and the ceiling that a study of this size has."""
        rng = np.random.default_rng(0)
        ease, grid = rng.normal(size=400_000), np.linspace(-6, 6, 121)
        chances = self.chances(grid, 20_000, rng)
        true = np.interp(ease, grid, chances.mean(axis=0))
        return ease, true, np.sqrt(true.var() / (true.var() + np.mean(true * (1 - true)) / self.per_list))

    def true_r(self, model):
        ease, true, ceiling = self.population()
        return np.corrcoef(model(ease, np.random.default_rng(1)), true)[0, 1] * ceiling


def graded_model(ease, rng):
    return ease + rng.normal(size=len(ease))


def binary_model(ease, rng):
    return (graded_model(ease, rng) > 0.5).astype(float)


def unrelated_model(ease, rng):
    return (rng.random(len(ease)) < 0.15).astype(float)
