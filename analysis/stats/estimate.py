"""Means, differences and slopes over independent units (networks or people), with t intervals."""

import math
from dataclasses import dataclass

import pandas as pd

ALPHA = 0.05
POINTS = 100
ROUNDING = 1e-4
"""In points. A difference or a standard error below this is an artefact of floating point."""


@dataclass(frozen=True)
class Estimate:
    n: int
    value: float = math.nan
    se: float = math.nan
    df: float = math.nan

    def interval(self, level: float = 1 - ALPHA) -> tuple[float, float]:
        from scipy import stats

        half = self.se * float(stats.t.ppf((1 + level) / 2, self.df))
        return self.value - half, self.value + half

    @property
    def p(self) -> float:
        """Two-sided, against zero. Undefined where the units do not vary."""
        from scipy import stats

        return 2 * float(stats.t.sf(abs(self.value) / self.se, self.df)) if self.se > ROUNDING else math.nan

    def equivalence_p(self, margin: float) -> float:
        """The larger p of the two one-sided tests that the true value lies within ±margin."""
        from scipy import stats

        if self.se <= ROUNDING:
            return float(abs(self.value) >= margin)
        return float(stats.t.sf((margin - abs(self.value)) / self.se, self.df))

    def row(self, name: str) -> dict[str, float]:
        low, high = self.interval()
        return {name: self.value, "low": low, "high": high, "p": self.p}


def mean_of(values: pd.Series) -> Estimate:
    values = values.dropna()
    return Estimate(len(values), float(values.mean()), float(values.sem()), len(values) - 1)


def difference_of(first: pd.Series, second: pd.Series) -> Estimate:
    """Between two independent groups, with Welch's degrees of freedom."""
    one, other = mean_of(first), mean_of(second)
    n, value, se = one.n + other.n, one.value - other.value, math.hypot(one.se, other.se)
    if not se > 0:
        return Estimate(n, value, se, n - 2)
    return Estimate(n, value, se, se**4 / (one.se**4 / one.df + other.se**4 / other.df))


def slope_of(values: pd.Series, predictor: pd.Series) -> Estimate:
    """By least squares. The standard error is HC3, since networks vary more in some conditions."""
    from statsmodels.regression.linear_model import OLS

    counts = predictor.value_counts()
    if len(counts) < 2 or (len(counts) == 2 and counts.min() < 2):
        return Estimate(len(values))
    design = pd.DataFrame({"intercept": 1.0, "slope": predictor.astype(float)})
    fit = OLS(values, design).fit(cov_type="HC3")
    return Estimate(len(values), float(fit.params["slope"]), float(fit.bse["slope"]), fit.df_resid)
