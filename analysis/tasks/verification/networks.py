"""How well and how soon each design's networks learned, beside what they could score without learning."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from analysis.settings import AnalysisSettings
from analysis.stats.estimate import POINTS, ROUNDING, mean_of
from analysis.tasks.verification.gaps import (
    condition_gaps,
    conditions_learned,
    network_gaps,
    set_steps,
    slopes,
    stepwise_tests,
)
from models.base import Predictions


@dataclass(frozen=True)
class TrainingDesign:
    run: Predictions
    name: str
    """The design's or, where two models share that, the model's."""
    pair: tuple[str, str]
    """The testing quantifiers. A gap is the first's accuracy minus the second's."""
    last_step: int
    networks: pd.DataFrame
    by_quantifier: pd.DataFrame
    by_condition: pd.DataFrame
    curves: pd.DataFrame
    tests: pd.DataFrame
    gaps: pd.DataFrame
    set_steps: pd.DataFrame
    slopes: pd.DataFrame

    @property
    def size(self) -> int:
        return int(self.networks["network"].nunique())

    @property
    def learned(self) -> set[str]:
        return conditions_learned(self.by_condition, self.pair)

    @property
    def contrast(self) -> str:
        return " minus ".join(self.pair)


def analyse_designs(runs: Sequence[Predictions], settings: AnalysisSettings) -> list[TrainingDesign]:
    designs = [analyse_design(run, settings) for run in runs if "curves" in run.tables]
    if len({design.name for design in designs}) < len(designs):
        return [replace(design, name=design.run.name) for design in designs]
    return designs


def analyse_design(run: Predictions, settings: AnalysisSettings) -> TrainingDesign:
    curves = run.tables["curves"]
    networks = outcomes(curves, run.tables["baselines"], settings.criterion)
    # Testing words first, and conservative ones first among their kind.
    networks = networks.sort_values(["role", "conservative"], ascending=[True, False], kind="stable")
    conservative = networks.groupby("quantifier")["conservative"].first()
    first, second = sorted(run.provenance["testing"], key=lambda name: not conservative[name])
    pair = (first, second)
    by_condition = learning(networks.sort_values("condition", kind="stable"), ["condition", "quantifier"])
    gaps = network_gaps(networks, pair)
    return TrainingDesign(
        run,
        run.provenance["design"],
        pair,
        int(curves["step"].max()),
        networks,
        learning(networks, ["quantifier"]),
        by_condition,
        median_curves(curves),
        stepwise_tests(curves, pair),
        condition_gaps(gaps, pair, conditions_learned(by_condition, pair), settings.equivalence_margin),
        set_steps(gaps, networks),
        slopes(gaps),
    )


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
    return {
        "role": networks["role"].iloc[0],
        "networks": len(networks),
        **networks[[*SCORES, *BASELINES, "length_only_balanced"]].mean().to_dict(),
        **gain.columns("gain"),
        "beats_baselines": all(estimate.low > MIN_GAIN for estimate in gains),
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
