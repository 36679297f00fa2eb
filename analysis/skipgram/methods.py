"""Tests of one analogy method against another, in each setting and over settings."""

import math
from dataclasses import dataclass

import pandas as pd

from analysis.conservativity.inference import POINTS, mean_of

CONTRASTS = (("offset", "baseline"), ("multiplication", "offset"))


def fisher_p(first: int, second: int, items: int) -> float:
    """Two-sided, for two counts of right answers. Undefined if all answers are wrong or all are right."""
    from scipy import stats

    if first + second in (0, 2 * items):
        return math.nan
    return float(stats.fisher_exact([[first, items - first], [second, items - second]]).pvalue)


def fisher_tests(scores: pd.DataFrame) -> pd.DataFrame:
    """A row a setting, and a column of p values a contrast."""
    tests = pd.DataFrame(index=scores.index)
    for first, second in CONTRASTS:
        counts = scores[[f"{first}_correct", f"{second}_correct", "items"]].to_numpy()
        tests[f"p_{first}_{second}"] = [fisher_p(*row) for row in counts]
    return tests


@dataclass(frozen=True)
class PairedTest:
    settings: int
    ahead: int
    behind: int
    difference: float
    low: float = math.nan
    high: float = math.nan
    t: float = math.nan
    df: float = math.nan
    p: float = math.nan
    undefined: str = ""
    """Why there is no test, if there is none."""


def paired_test(first: pd.Series, second: pd.Series) -> PairedTest:
    """Of two methods' accuracies, with settings as the units and a 95% interval of the difference."""
    gaps = first - second
    estimate = mean_of(POINTS * gaps)
    found = len(gaps), int((gaps > 0).sum()), int((gaps < 0).sum()), float(gaps.mean())
    if not (first.any() or second.any()):
        return PairedTest(*found, undefined="neither method solved any item")
    if len(gaps) < 2:
        return PairedTest(*found, undefined="there is only one setting")
    if math.isnan(estimate.p):
        return PairedTest(*found, undefined="the difference is the same in every setting")
    low, high = (end / POINTS for end in estimate.interval())
    return PairedTest(*found, low, high, estimate.value / estimate.se, len(gaps) - 1, estimate.p)
