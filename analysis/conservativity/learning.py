"""How well and how soon networks learned each quantifier, beside what they could score without learning."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from analysis.conservativity.inference import POINTS, ROUNDING, mean_of

SCORES = ["accuracy", "balanced_accuracy"]
BASELINES = ["majority", "length_only"]
UNIT = ["network", "quantifier"]
MIN_GAIN = 1
"""In points. Among hundreds of networks, even a tenth of a point over the base rate is significant."""


def outcomes(curves: pd.DataFrame, baselines: pd.DataFrame, criterion: float) -> pd.DataFrame:
    """`baselines` with each network's last scores, its `mean_accuracy` over training, and its
    `steps_to_criterion`, which is missing if it never got there."""
    by_unit = curves.groupby(UNIT)
    last = curves.loc[by_unit["step"].idxmax()].set_index(UNIT)[SCORES]
    reached = curves[POINTS * (curves["balanced_accuracy"] - criterion) >= -ROUNDING]
    return baselines.join(
        last.assign(
            mean_accuracy=by_unit["accuracy"].mean(), steps_to_criterion=reached.groupby(UNIT)["step"].min()
        ),
        on=UNIT,
    )


def learning(networks: pd.DataFrame, by: Sequence[str]) -> pd.DataFrame:
    """A row for each group of the rows of `outcomes`."""
    groups = networks.groupby(list(by), sort=False)
    return pd.DataFrame({**dict(zip(by, key, strict=True)), **_learning(group)} for key, group in groups)


def _learning(networks: pd.DataFrame) -> dict[str, Any]:
    gains = [mean_of(POINTS * (networks["accuracy"] - networks[name])) for name in BASELINES]
    gain = min(gains, key=lambda estimate: estimate.value)
    low, high = gain.interval()
    return {
        "role": networks["role"].iloc[0],
        "networks": len(networks),
        **networks[[*SCORES, *BASELINES, "length_only_balanced"]].mean().to_dict(),
        "gain": gain.value,
        "gain_low": low,
        "gain_high": high,
        "beats_baselines": all(estimate.interval()[0] > MIN_GAIN for estimate in gains),
        "reached_criterion": int(networks["steps_to_criterion"].count()),
        "steps_to_criterion": censored_median(networks["steps_to_criterion"]),
    }


def censored_median(steps: pd.Series) -> float:
    """The step by which half had got there, or NaN. All stop together, so this is Kaplan and Meier's."""
    median = float(np.quantile(steps.astype(float).fillna(math.inf), 0.5, method="inverted_cdf"))
    return median if math.isfinite(median) else math.nan


def median_curves(curves: pd.DataFrame) -> pd.DataFrame:
    """The median over networks of each score, with its quartiles as `_low` and `_high`."""
    groups = curves.groupby(["condition", "quantifier", "step"])[SCORES]
    parts = [groups.quantile(q).add_suffix(end) for q, end in ((0.5, ""), (0.25, "_low"), (0.75, "_high"))]
    return pd.concat(parts, axis=1).reset_index()
