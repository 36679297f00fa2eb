"""The people and items that simulated studies are drawn from."""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import brentq
from scipy.special import expit

from analysis.power.design import PowerDesign

NODES, WEIGHTS = np.polynomial.hermite_e.hermegauss(61)
WIDEST_LOGIT = 40
LOGITS = np.linspace(-WIDEST_LOGIT, WIDEST_LOGIT, 4001)


@dataclass(frozen=True)
class Assumptions:
    """Standard deviations are in log-odds, or in the unit of a numeric measure."""

    means: dict[str, float]
    """Each level's mean over people and items. A level left out lies midway between the contrasted two."""
    participant_sd: float
    item_sd: float
    slope_sd: float
    """Of each person's own difference between two levels."""
    group_sd: float = 0.0
    """For each way in which the items are grouped."""
    residual_sd: float = 1.0
    correlation: float = 0.3
    """Of a model with the true item means."""
    contrasts: int = 1
    models: int = 1
    """How many tests of each kind the report corrects for."""


def _averaged(values: np.ndarray) -> np.ndarray:
    return np.asarray(values @ WEIGHTS / WEIGHTS.sum())


def mean_accuracy(logit: np.ndarray | float, sd: float) -> np.ndarray:
    """Averaged over a normal spread of log-odds, which pulls it towards one half."""
    return _averaged(expit(np.add.outer(logit, sd * NODES)))


class Population:
    """An answer's linear predictor is level + groups + item + person + the person's effect of the level."""

    def __init__(self, design: PowerDesign, assumed: Assumptions) -> None:
        self.design, self.assumed = design, assumed
        names, self.level = np.unique(design.item_levels, return_inverse=True)
        midway = float(np.mean([assumed.means[level] for level in design.levels]))
        self.level_sd = assumed.slope_sd / np.sqrt(2)
        people_sd = float(np.hypot(assumed.participant_sd, self.level_sd))
        self._sd = float(
            np.linalg.norm([people_sd, assumed.item_sd, *[assumed.group_sd] * len(design.groups)])
        )
        self.fixed = np.array([self._linear(assumed.means.get(name, midway)) for name in names])[self.level]
        """By item."""
        self._curve = mean_accuracy(LOGITS, people_sd)

    def _linear(self, mean: float) -> float:
        if not self.design.binary:
            return mean
        return brentq(lambda logit: mean_accuracy(logit, self._sd) - mean, -WIDEST_LOGIT, WIDEST_LOGIT)

    @property
    def information(self) -> np.ndarray:
        """What one answer to each item says about its linear predictor, on average."""
        if not self.design.binary:
            return np.full(len(self.fixed), self.assumed.residual_sd**-2)
        chances = expit(np.add.outer(self.fixed, self._sd * NODES))
        return _averaged(chances * (1 - chances))

    def items(self, studies: int, rng: np.random.Generator) -> np.ndarray:
        """Studies by items, for the average person. Every study has a fresh sample of items and groups."""
        drawn = self.fixed + self.assumed.item_sd * rng.standard_normal((studies, len(self.fixed)))
        for codes in self.design.groups.values():
            drawn += self.assumed.group_sd * rng.standard_normal((studies, codes.max() + 1))[:, codes]
        return drawn

    def true_means(self, items: np.ndarray) -> np.ndarray:
        """What unlimited people would average on these items."""
        return np.interp(items, LOGITS, self._curve) if self.design.binary else items

    def answers(
        self, items: np.ndarray, asked: np.ndarray, people: int, rng: np.random.Generator
    ) -> np.ndarray:
        """Studies by people by the items `asked`."""
        own = self.level_sd * rng.standard_normal((len(items), people, self.level.max() + 1))
        own += self.assumed.participant_sd * rng.standard_normal((len(items), people, 1))
        if not self.design.binary:
            means = own.take(self.level[asked], axis=2) + items[:, None, asked]
            return np.asarray(rng.normal(means, self.assumed.residual_sd))
        # Odds multiply, which saves an exponential for every answer.
        odds_against = np.exp(-own).astype(np.float32).take(self.level[asked], axis=2)
        odds_against *= np.exp(-items[:, None, asked]).astype(np.float32)
        return np.asarray(rng.random(odds_against.shape, np.float32) * (1 + odds_against) < 1)

    def models(self, true: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        """For each row of true item means, a model's scores with the assumed correlation."""
        centred, r = true - true.mean(axis=1, keepdims=True), self.assumed.correlation
        spread = centred.std(axis=1, keepdims=True)
        shared = centred / np.where(spread > 1e-12, spread, np.inf)
        return np.asarray(r * shared + np.sqrt(1 - r**2) * rng.normal(size=true.shape))
