"""The noise ceiling: how well the true item means would correlate with people's noisy ones."""

import math
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import sparse

from analysis.stats.correlation import FLAT, MIN_POINTS, pearson

SPLITS, SPLITS_AT_ONCE = 200, 25


@dataclass(frozen=True)
class Ceiling:
    reliability: float = math.nan
    """Of the item means: the mean correlation between two halves, corrected by Spearman and Brown."""
    undefined: str = ""
    """Why there is no ceiling, if there is none."""

    @property
    def ceiling(self) -> float:
        return math.sqrt(self.reliability) if self.reliability > 0 else math.nan


def noise_ceiling(trials: pd.DataFrame, rng: np.random.Generator, splits: int = SPLITS) -> Ceiling:
    """Reliability is 2r / (1 + r) (Spearman, 1910; Brown, 1910), and the ceiling is its square root.

    r is the mean correlation between the unit means of two random halves of the people, who are split
    within their `list` if the observations have one. Those of items without a key have a `vote`, the
    normalised answer. Each half is then scored by its own commonest answer, since a key that both halves
    had voted on would make them agree by construction.

    Undefined if under four units have two answers, if the halves' means do not vary, or if r ≤ 0.
    """
    trials = trials[trials["value"].notna()]
    person, lists = people_and_lists(trials)
    item, items = pd.factorize(trials["unit"], sort=True)
    if (np.bincount(item) > 1).sum() < MIN_POINTS:
        return Ceiling(undefined=f"fewer than {MIN_POINTS} items were answered by two people or more")
    means = _ItemMeans(trials, person, item, len(items))
    found = []
    for done in range(0, splits, SPLITS_AT_ONCE):
        half = _halves(lists, min(SPLITS_AT_ONCE, splits - done), rng)
        found.append(pearson(means.among(half).T, means.among(1 - half).T))
    correlations = np.concatenate(found)
    if np.isnan(correlations).all():
        return Ceiling(undefined="in half of the people, too few items differ in their scores")
    r = float(np.nanmean(correlations))
    reliability = 2 * r / (1 + r) if r > -1 + FLAT else -math.inf
    if reliability <= 0:
        return Ceiling(reliability, "two halves of the people do not agree on how the items differ")
    return Ceiling(min(reliability, 1.0))


def people_and_lists(trials: pd.DataFrame) -> tuple[np.ndarray, np.ndarray]:
    """A number for each trial's person, and one for each person's list.

    People who are alone on their list cannot be split or resampled within it, and so form one group.
    """
    person, people = pd.factorize(trials["participant"], sort=True)
    lists = np.zeros(len(people), int)
    if "list" in trials:
        lists[person] = pd.factorize(trials["list"], sort=True, use_na_sentinel=False)[0]
        lists[np.bincount(lists)[lists] == 1] = -1
    return person, np.unique(lists, return_inverse=True)[1]


def _halves(lists: np.ndarray, splits: int, rng: np.random.Generator) -> np.ndarray:
    """People by splits, 1 for the first half. An odd person out falls on either side."""
    order = np.argsort(lists[:, None] + rng.random((len(lists), splits)), axis=0)
    place = np.argsort(order, axis=0)
    return (place + rng.integers(2, size=(lists.max() + 1, splits))[lists]) % 2.0


class _ItemMeans:
    def __init__(self, trials: pd.DataFrame, person: np.ndarray, item: np.ndarray, items: int) -> None:
        shape = (items, person.max() + 1)
        self.asked = sparse.csr_array((np.ones(len(item)), (item, person)), shape)
        self.totals = sparse.csr_array((trials["value"].to_numpy(float), (item, person)), shape)
        self.votes = None
        if "vote" in trials and (voted := (trials["vote"].fillna("") != "").to_numpy()).any():
            answer, answers = pd.factorize(trials["vote"][voted])
            options, option = np.unique(item[voted] * len(answers) + answer, return_inverse=True)
            self.keyless, self.starts = np.unique(options // len(answers), return_index=True)
            self.votes = sparse.csr_array(
                (np.ones(len(option)), (option, person[voted])), (len(options), shape[1])
            )

    def among(self, chosen: np.ndarray) -> np.ndarray:
        """Items by splits; NaN where the chosen people cannot score an item."""
        asked, totals = self.asked @ chosen, self.totals @ chosen
        if self.votes is not None:
            # However a tie is shared out, an item's scores sum to the votes for a commonest answer.
            counts = self.votes @ chosen
            voters = np.add.reduceat(counts, self.starts)
            totals[self.keyless] = np.where(voters > 1, np.maximum.reduceat(counts, self.starts), np.nan)
        return totals / np.where(asked > 0, asked, np.nan)
