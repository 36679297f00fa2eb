"""All that is found about one design's networks."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import pandas as pd

from analysis.conservativity.gaps import condition_gaps, conditions_learned, network_gaps, slopes
from analysis.conservativity.learning import learning, median_curves, outcomes
from analysis.conservativity.stepwise import stepwise_tests
from analysis.machines import ModelRun
from analysis.settings import AnalysisSettings


@dataclass(frozen=True)
class Design:
    run: ModelRun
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


def analyse_designs(runs: Sequence[ModelRun], settings: AnalysisSettings) -> list[Design]:
    designs = [analyse_design(run, settings) for run in runs if "curves" in run.tables]
    if len({design.name for design in designs}) < len(designs):
        return [replace(design, name=design.run.name) for design in designs]
    return designs


def analyse_design(run: ModelRun, settings: AnalysisSettings) -> Design:
    curves = run.tables["curves"]
    networks = outcomes(curves, run.tables["baselines"], settings.criterion)
    # Testing words first, and conservative ones first among their kind.
    networks = networks.sort_values(["role", "conservative"], ascending=[True, False], kind="stable")
    conservative = networks.groupby("quantifier")["conservative"].first()
    first, second = sorted(run.provenance["testing"], key=lambda name: not conservative[name])
    pair = (first, second)
    by_condition = learning(networks.sort_values("condition", kind="stable"), ["condition", "quantifier"])
    gaps = network_gaps(networks, pair)
    return Design(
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
        slopes(gaps),
    )
