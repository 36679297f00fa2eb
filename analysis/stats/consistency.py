"""Whether a model errs on the same items as people, and with the same answers. For a binary measure."""

import math

import numpy as np
import pandas as pd

from analysis.stats.bootstrap import Bootstrap
from analysis.stats.correlation import FLAT, MIN_POINTS
from analysis.stats.estimate import Estimate


def error_consistency(bootstrap: Bootstrap, scores: np.ndarray) -> Estimate:
    """Cohen's κ between a person's being right and the model's, over all trials that the model covers.

    κ = (observed - expected agreement) / (1 - expected), where the two accuracies give the expected one
    (Geirhos, Meding & Wichmann, 2020). Undefined with under four items, or if either side does not vary.
    """
    at = ~np.isnan(scores)
    n, model = bootstrap.counts[at], scores[at]
    # A model that is always right, or always wrong, has a kappa of zero whatever people do.
    if at.sum() < MIN_POINTS or min(np.ptp(model), np.ptp(bootstrap.human[at])) < FLAT:
        return Estimate()
    found = bootstrap.resample(at, lambda human: [n, n * human, n * model, n * human * model], _kappa)
    # The error that kappa has if the model's scores are dealt to the items at random is a floor.
    human, machine = (np.average(side, weights=n) for side in (bootstrap.human[at], model))
    spread = np.linalg.norm(n * (bootstrap.human[at] - human)) * model.std(ddof=1) / n.sum()
    floor = 2 * spread / (human + machine - 2 * human * machine) * (1 - found.value**2)
    return _interval(found.value, bootstrap.spread(found, len(n) - 1).at_least(floor).margin)


def human_consistency(bootstrap: Bootstrap, at: np.ndarray) -> Estimate:
    """The same κ between two different people who answered one item. Fleiss's, if counts are equal.

    Undefined if under four items have two answers, or if all answers are right or all wrong.
    """
    at = at & (bootstrap.counts > 1)
    n = bootstrap.counts[at]
    if at.sum() < MIN_POINTS or not 0 < bootstrap.human[at].mean() < 1:
        return Estimate()
    found = bootstrap.resample(
        at, lambda human: [n, n * human, n * human, n * human * (n * human - 1) / (n - 1)], _kappa
    )
    return _interval(found.value, bootstrap.spread(found, len(n) - 1).margin)


def _kappa(weight: np.ndarray, first: np.ndarray, second: np.ndarray, both: np.ndarray) -> np.ndarray:
    first, second, both = first / weight, second / weight, both / weight
    return np.asarray(2 * (both - first * second) / (first + second - 2 * first * second))


def _interval(kappa: float, width: float) -> Estimate:
    return (
        Estimate(kappa)
        if math.isnan(width)
        else Estimate(kappa, max(kappa - width, -1), min(kappa + width, 1))
    )


class HumanAnswers:
    """What people answered, normalised, in the order of a bootstrap's trials. A blank matches nothing."""

    def __init__(self, bootstrap: Bootstrap, given: pd.Series) -> None:
        self.bootstrap = bootstrap
        self.answer, self.texts = pd.factorize(given)
        self.pair, self.pairs = pd.factorize(bootstrap.unit * len(self.texts) + self.answer)
        self.said = (given != "").to_numpy(float)
        self.wrong = self.said * (bootstrap.values == 0)

    def overlap(self, answers: pd.DataFrame) -> dict[str, float]:
        """How often a person gave a model's very answer. Members of an ensemble share a vote.

        `answers` has the model's `unit`, normalised `given` and `value`. Returns `same_answer`, over the
        trials that it covers, and `same_error`, over those where both are wrong, each with `_low`, `_high`,
        `_people` (between two people) and `_chance`; and `items_both_wrong`. A share of no trials is NaN.
        """
        bootstrap = self.bootstrap
        item = bootstrap.units.get_indexer(answers["unit"])
        answers, item = answers[item >= 0], item[item >= 0]
        vote = 1 / np.bincount(item)[item]
        wrong = vote * (answers["value"].eq(0) & answers["given"].ne("")).to_numpy()
        answer = self.texts.get_indexer(answers["given"])
        pair = np.where(answer < 0, -1, pd.Index(self.pairs).get_indexer(item * len(self.texts) + answer))
        covered, erred = (
            _sums(item, weights, len(bootstrap.units))[bootstrap.unit] for weights in (vote, wrong)
        )
        same, same_wrong = (_sums(pair, weights, len(self.pairs))[self.pair] for weights in (vote, wrong))
        covered = (covered > 0).astype(float)
        return {
            **bootstrap.share(same * self.said, covered).columns("same_answer"),
            "same_answer_people": self._between_people(covered, self.said),
            "same_answer_chance": self._by_chance(
                covered, self.said, _sums(answer, vote, len(self.texts)), vote.sum()
            ),
            **bootstrap.share(same_wrong * self.wrong, erred * self.wrong).columns("same_error"),
            "same_error_people": self._between_people(covered * self.wrong, self.wrong),
            "same_error_chance": self._by_chance(
                erred * self.wrong, self.wrong, _sums(answer, wrong, len(self.texts)), wrong.sum()
            ),
            "items_both_wrong": len(np.unique(bootstrap.unit[erred * self.wrong > 0])),
        }

    def _between_people(self, among: np.ndarray, said: np.ndarray) -> float:
        """For the trials `among`, the mean share of the item's other such trials with the same answer."""
        others = np.bincount(self.bootstrap.unit, among)[self.bootstrap.unit] - 1
        alike = np.bincount(self.pair, among)[self.pair] - 1
        counted = (among > 0) & (others > 0)
        return float(np.mean((alike * said)[counted] / others[counted])) if counted.any() else math.nan

    def _by_chance(self, among: np.ndarray, said: np.ndarray, votes: np.ndarray, total: float) -> float:
        """The overlap if the model dealt the same answers to the items at random."""
        if not among.any():
            return math.nan
        return float(np.average(votes[self.answer] * said / total, weights=among))


def _sums(codes: np.ndarray, weights: np.ndarray, size: int) -> np.ndarray:
    """By code, where -1 is none."""
    return np.bincount(codes[codes >= 0], weights[codes >= 0], size)
