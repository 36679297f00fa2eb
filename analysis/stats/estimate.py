"""The one type for an estimate, t intervals over independent units, and Holm's correction."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import stdtr, stdtrit

ALPHA = 0.05
POINTS = 100
ROUNDING = 1e-4
"""In points. A difference or a standard error below this is an artefact of floating point."""


@dataclass(frozen=True)
class Estimate:
    """A value with its 95% interval and two-sided p. Whatever is not known is NaN."""

    value: float = math.nan
    low: float = math.nan
    high: float = math.nan
    p: float = math.nan
    n: int = 0
    undefined: str = ""
    """Why there is no value, if there is none."""
    se: float = math.nan
    df: float = math.nan
    over: str = ""
    """What the interval generalises over, in words."""

    def __str__(self) -> str:
        return self.rounded(2)

    def rounded(self, digits: int) -> str:
        if math.isnan(self.value):
            return "–"
        value, low, high = (f"{one:z.{digits}f}" for one in (self.value, self.low, self.high))
        return value if math.isnan(self.low) else f"{value} [{low}, {high}]"

    def columns(self, name: str) -> dict[str, float]:
        """For a table with several estimates in a row."""
        return {name: self.value, f"{name}_low": self.low, f"{name}_high": self.high}

    @classmethod
    def from_columns(cls, row: Mapping[str, Any], name: str) -> "Estimate":
        return cls(row[name], row[f"{name}_low"], row[f"{name}_high"])

    def row(self, name: str) -> dict[str, float]:
        """For a table with one."""
        return {name: self.value, "low": self.low, "high": self.high, "p": self.p}

    def equivalence_p(self, margin: float) -> float:
        """The larger p of two one-sided t-tests that the true value is within ±margin (Schuirmann, 1987)."""
        if self.se <= ROUNDING:
            return float(abs(self.value) >= margin)
        return float(stdtr(self.df, (abs(self.value) - margin) / self.se))


def t_margin(se: float, df: float, level: float = 1 - ALPHA) -> float:
    """Half the width of Student's interval."""
    return float(stdtrit(df, (1 + level) / 2)) * se


def t_p(t: Any, df: Any) -> Any:
    """Two-sided, of one t or an array of them."""
    return 2 * stdtr(df, -np.abs(t))


def _t_estimate(n: int, value: float, se: float, df: float) -> Estimate:
    margin, p = t_margin(se, df), float(t_p(value / se, df)) if se > ROUNDING else math.nan
    return Estimate(value, value - margin, value + margin, p, n, se=se, df=df)


def mean_of(values: pd.Series) -> Estimate:
    """The mean, with se = SD / sqrt(n) and Student's t on n - 1 df. Missing values are left out.

    There is no interval with fewer than two values, and no p where they do not vary.
    """
    values = values.dropna()
    return _t_estimate(len(values), float(values.mean()), float(values.sem()), len(values) - 1)


def difference_of(first: pd.Series, second: pd.Series) -> Estimate:
    """Between two independent means: se = sqrt(se1² + se2²), with Welch's (1947) degrees of freedom.

    There is no interval unless each group has two values, and no p where neither varies.
    """
    one, other = mean_of(first), mean_of(second)
    n, value, se = one.n + other.n, one.value - other.value, math.hypot(one.se, other.se)
    df = se**4 / (one.se**4 / one.df + other.se**4 / other.df) if se > 0 else n - 2
    return _t_estimate(n, value, se, df)


def over_both(by_people: Estimate, by_items: Estimate) -> Estimate:
    """The first, with the error of Clark's (1973) min F′: se = sqrt(se1² + se2²), on Satterthwaite's df."""
    se = math.hypot(by_people.se, by_items.se)
    doubt = by_people.se**4 / max(by_people.df, 1) + by_items.se**4 / max(by_items.df, 1)
    return _t_estimate(by_people.n, by_people.value, se, se**4 / doubt if se > 0 else by_people.df)


def slope_of(values: pd.Series, predictor: pd.Series) -> Estimate:
    """The least-squares slope, with the HC3 standard error (MacKinnon & White, 1985) for unequal variances.

    Undefined if the predictor has one value, or two of which one occurs only once.
    """
    from statsmodels.regression.linear_model import OLS

    counts = predictor.value_counts()
    if len(counts) < 2 or (len(counts) == 2 and counts.min() < 2):
        return Estimate(n=len(values))
    design = pd.DataFrame({"intercept": 1.0, "slope": predictor.astype(float)})
    fit = OLS(values, design).fit(cov_type="HC3")
    return _t_estimate(len(values), float(fit.params["slope"]), float(fit.bse["slope"]), fit.df_resid)


def holm(p: pd.Series) -> pd.Series:
    """Holm's (1979) correction: the kth smallest of m is times m - k + 1, and no less than the one before.

    A missing p stays missing, and does not count towards m.
    """
    from pingouin import multicomp

    return pd.Series(multicomp(p.to_numpy(float), method="holm")[1] if p.notna().any() else np.nan, p.index)


def intervals(table: pd.DataFrame, name: str, digits: int = 2) -> pd.Series:
    """Each row's estimate as text, from its `Estimate.columns`. Empty if the table lacks them."""
    if name not in table:
        return pd.Series("", table.index)
    rows = table.to_dict("records")
    return pd.Series([Estimate.from_columns(row, name).rounded(digits) for row in rows], table.index)
