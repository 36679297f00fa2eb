"""Whether a model errs on the same items as people, and with the same answers. For a binary measure."""

import math
from dataclasses import replace

import numpy as np
import pandas as pd

from analysis.stats.correlation import FLAT, MIN_POINTS
from analysis.stats.estimate import Estimate, t_p
from analysis.stats.sampling import Sampling, between_seeds, covered, member_mean


def error_consistency(sampling: Sampling, scores: np.ndarray) -> Estimate:
    """Cohen's κ between a person's being right and the model's, over all trials that the model covers.

    κ = (observed - expected agreement) / (1 - expected), where the two accuracies give the expected one
    (Geirhos, Meding & Wichmann, 2020). Undefined with under four items, or if either side does not vary.
    """
    at = covered(scores)
    n, model, means = sampling.counts[at], member_mean(scores)[at], sampling.human[at]
    # A model that is always right, or always wrong, has a kappa of zero whatever people do.
    if at.sum() < MIN_POINTS or min(np.ptp(model), np.ptp(means)) < FLAT:
        return Estimate()
    found = sampling.statistic(at, lambda human: [n, n * human, n * model, n * human * model], _kappa)
    seeds = between_seeds(
        scores, lambda rows: _kappa(n.sum(), n @ means, rows[:, at] @ n, rows[:, at] @ (n * means))
    )
    # The error that kappa has if the model's scores are dealt to the items at random is a floor.
    human, machine = (np.average(side, weights=n) for side in (means, model))
    spread = np.linalg.norm(n * (means - human)) * model.std(ddof=1) / n.sum()
    floor = 2 * spread / (human + machine - 2 * human * machine) * (1 - found.value**2)
    cover = sampling.cover(at)
    error = sampling.error(replace(found, by_seed=seeds), cover, len(n) - 1, floor, n * (model - machine))
    return replace(
        _interval(found.value, error.margin), p=float(t_p(found.value / max(error.error, FLAT), error.df))
    )


def human_consistency(sampling: Sampling, at: np.ndarray) -> Estimate:
    """The same κ between two different people who answered one item. Fleiss's, if counts are equal.

    Undefined if under four items have two answers, or if all answers are right or all wrong.
    """
    at = at & (sampling.counts > 1)
    n = sampling.counts[at]
    if at.sum() < MIN_POINTS or not 0 < sampling.human[at].mean() < 1:
        return Estimate()
    found = sampling.statistic(
        at, lambda human: [n, n * human, n * human, n * human * (n * human - 1) / (n - 1)], _kappa
    )
    return _interval(found.value, sampling.error(found, sampling.cover(at), len(n) - 1).margin)


def _kappa(
    weight: np.ndarray | float, first: np.ndarray | float, second: np.ndarray, both: np.ndarray
) -> np.ndarray:
    first, second, both = first / weight, second / weight, both / weight
    return np.asarray(2 * (both - first * second) / (first + second - 2 * first * second))


def _interval(kappa: float, width: float) -> Estimate:
    return (
        Estimate(kappa)
        if math.isnan(width)
        else Estimate(kappa, max(kappa - width, -1), min(kappa + width, 1))
    )


class HumanAnswers:
    """What people answered, normalised, in the order of the observations. A blank matches nothing."""

    def __init__(self, sampling: Sampling, given: pd.Series) -> None:
        self.sampling = sampling
        self.answer, self.texts = pd.factorize(given)
        self.pair, self.pairs = pd.factorize(sampling.unit * len(self.texts) + self.answer)
        self.said = (given != "").to_numpy(float)
        self.wrong = self.said * (sampling.values == 0)

    def overlap(self, answers: pd.DataFrame) -> dict[str, float]:
        """How often a person gave a model's very answer. Members of an ensemble share a vote.

        `answers` has the model's `unit`, normalised `given` and `value`. Returns `same_answer`, over the
        trials that it covers, and `same_error`, over those where both are wrong, each with `_low`, `_high`,
        `_people` (between two people) and `_chance`; and `items_both_wrong`. A share of no trials is NaN.
        """
        sampling = self.sampling
        item = sampling.units.get_indexer(answers["unit"])
        answers, item = answers[item >= 0], item[item >= 0]
        vote = 1 / np.bincount(item)[item]
        wrong = vote * (answers["value"].eq(0) & answers["given"].ne("")).to_numpy()
        answer = self.texts.get_indexer(answers["given"])
        pair = np.where(answer < 0, -1, pd.Index(self.pairs).get_indexer(item * len(self.texts) + answer))
        answered, erred = (
            _sums(item, weights, len(sampling.units))[sampling.unit] for weights in (vote, wrong)
        )
        same, same_wrong = (_sums(pair, weights, len(self.pairs))[self.pair] for weights in (vote, wrong))
        answered = (answered > 0).astype(float)
        return {
            **sampling.share(same * self.said, answered).columns("same_answer"),
            "same_answer_people": self._between_people(answered, self.said),
            "same_answer_chance": self._dealt(
                answered, _sums(answer, vote, len(self.texts)) / max(vote.sum(), 1)
            ),
            **sampling.share(same_wrong * self.wrong, erred * self.wrong).columns("same_error"),
            "same_error_people": self._between_people(answered * self.wrong, self.wrong),
            "same_error_chance": self._among_errors(erred * self.wrong),
            "items_both_wrong": len(np.unique(sampling.unit[erred * self.wrong > 0])),
        }

    def _between_people(self, among: np.ndarray, said: np.ndarray) -> float:
        """For the trials `among`, the mean share of the item's other such trials with the same answer."""
        others = np.bincount(self.sampling.unit, among)[self.sampling.unit] - 1
        alike = np.bincount(self.pair, among)[self.pair] - 1
        counted = (among > 0) & (others > 0)
        return float(np.mean((alike * said)[counted] / others[counted])) if counted.any() else math.nan

    def _dealt(self, among: np.ndarray, votes: np.ndarray) -> float:
        """The overlap if the model dealt the same answers to the items at random."""
        return float(np.average(votes[self.answer] * self.said, weights=among)) if among.any() else math.nan

    def _among_errors(self, among: np.ndarray) -> float:
        """The overlap of a blind pick among the different errors that other people made on the item.

        Dealing the model's errors to other items would be too easy a baseline: any related word beats it.
        """
        times, unit = np.bincount(self.pair, self.wrong)[self.pair], self.sampling.unit
        options = np.bincount(unit, self.wrong / np.maximum(times, 1))[unit]
        return (
            float(np.average((times > 1) / np.maximum(options, 1), weights=among))
            if among.any()
            else math.nan
        )


def _sums(codes: np.ndarray, weights: np.ndarray, size: int) -> np.ndarray:
    """By code, where -1 is none."""
    return np.bincount(codes[codes >= 0], weights[codes >= 0], size)
