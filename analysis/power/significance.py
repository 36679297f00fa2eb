"""The tests that each simulated study is put to. Every function takes many studies at once."""

from collections.abc import Sequence

import numpy as np

from analysis.power.design import PowerDesign
from analysis.stats.estimate import t_p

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
