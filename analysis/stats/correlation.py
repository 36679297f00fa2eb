"""Pearson's r with its n and interval."""

import math
import warnings
from dataclasses import dataclass

import pandas as pd

MIN_POINTS = 4


@dataclass(frozen=True)
class Correlation:
    n: int
    r: float = math.nan
    low: float = math.nan
    high: float = math.nan
    p: float = math.nan
    undefined: str = ""
    """Why there is no r, if there is none."""

    @property
    def brief(self) -> str:
        return f"r undefined, n = {self.n}" if self.undefined else str(self)

    def __str__(self) -> str:
        if self.undefined:
            return f"r undefined, n = {self.n}: {self.undefined}"
        return f"r = {self.r:z.2f} [{self.low:z.2f}, {self.high:z.2f}], n = {self.n}"


def correlate(human: pd.Series, model: pd.Series) -> Correlation:
    """Over the points that both have, with a 95% interval by Fisher's z."""
    pairs = pd.DataFrame({"human": human, "model": model}).dropna()
    if len(pairs) < MIN_POINTS:
        return Correlation(len(pairs), undefined="too few points")
    for column, owner in (("model", "the model's"), ("human", "people's")):
        if pairs[column].max() - pairs[column].min() < 1e-12:
            return Correlation(len(pairs), undefined=f"{owner} score does not vary")
    import pingouin

    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Sample size is too small to estimate power")  # Which is not used.
        result = pingouin.corr(pairs["human"], pairs["model"]).iloc[0]
    r = float(result["r"])
    if abs(r) > 1 - 1e-12:
        return Correlation(len(pairs), r, r, r, 0.0)
    # pingouin.corr rounds its interval to two places.
    low, high = pingouin.compute_esci(r, len(pairs), len(pairs), eftype="r", decimals=12)
    return Correlation(len(pairs), r, float(low), float(high), float(result["p_val"]))
