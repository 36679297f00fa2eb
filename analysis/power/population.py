"""The logistic model that simulated people and items are drawn from."""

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
