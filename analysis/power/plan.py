"""What is assumed, and where each assumption came from."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from analysis.power.defaults import DEFAULTS
from analysis.power.design import PowerDesign
from analysis.power.pilot import Pilot
from analysis.power.population import Assumptions


@dataclass(frozen=True)
class PowerPlan:
    design: PowerDesign
    values: dict[str, Any]
    """By the names in DEFAULTS."""
    sources: dict[str, str]
    target: float
    pilot: Pilot | None

    @property
    def simulated(self) -> bool:
        return self.pilot is not None and self.pilot.simulated

    @property
    def assumed(self) -> Assumptions:
        accuracies = dict(zip(self.design.levels, self.values["accuracies"], strict=True))
        return Assumptions(
            (self.pilot.accuracies if self.pilot else {}) | accuracies,
            self.values["participant_sd"],
            self.values["item_sd"],
            self.values["slope_sd"] if self.design.within else 0.0,
        )


def make_plan(
    design: PowerDesign, stated: Mapping[str, Any], target: float, pilot: Pilot | None
) -> PowerPlan:
    """What is stated outranks the pilot, and the pilot the defaults."""
    layers = {"default": DEFAULTS, "pilot": pilot.estimates if pilot else {}, "stated": stated}
    values, sources = {}, {}
    for source, layer in layers.items():
        for name, value in layer.items():
            if value is not None:
                values[name], sources[name] = value, source
    return PowerPlan(design, values, sources, target, pilot)
