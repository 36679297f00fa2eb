"""What is assumed: what was stated, or else estimated from a pilot, or else the default."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from analysis.load import sources
from analysis.load.importers.responses import read_responses
from analysis.people import prepare
from analysis.power.defaults import DEFAULTS
from analysis.power.design import PowerDesign
from analysis.power.simulation import Assumptions
from analysis.settings import AnalysisSettings
from analysis.stats.design_matrix import DesignMatrix
from analysis.stats.mixed.crossed import Grouping
from analysis.stats.mixed.laplace import fit_crossed
from stimuli.study import Study
from stimuli.support.errors import UserError
from stimuli.support.prose import listed, plural

MIN_PEOPLE, FEW_PEOPLE = 5, 20
STATE = "Collect more, or leave the pilot out and state the effect with --accuracies."


@dataclass(frozen=True)
class Pilot:
    estimates: dict[str, Any]
    """By the names in DEFAULTS."""
    accuracies: dict[str, float]
    """At every level of the factor."""
    simulated: bool
    notes: list[str]


def read_pilot(study: Study, design: PowerDesign, files: Sequence[Path], waves: Sequence[str]) -> Pilot:
    study.settle_decisions()
    settings = study.section("analysis", AnalysisSettings).model_copy(
        update={"include_surplus": True} | ({"waves": list(waves)} if waves else {})
    )
    if files:
        responses, notes = read_responses(files, study, own_items=True)
    else:
        responses, notes = study.with_current_keys(sources.stored_responses(study)), []
    people = prepare(responses, study, settings)
    trials = people.tests.assign(level=_column(people.tests, design.factor, study))
    if design.where:
        trials = trials[_column(trials, design.where[0], study) == design.where[1]]
    count, included = trials["participant"].nunique(), people.participants["included"]
    if count < MIN_PEOPLE:
        raise UserError(
            f"The pilot has {plural(count, 'usable participant')} on these items, and needs at least "
            f"{MIN_PEOPLE}. {STATE}"
        )
    if absent := [level for level in design.levels if not trials["level"].eq(level).any()]:
        raise UserError(f"The pilot has no usable answer where {design.factor} is {listed(absent)}. {STATE}")

    by_level = trials.groupby("level")["correct"]
    # Half an answer each way keeps a level without errors off the end of the scale.
    accuracies = ((by_level.sum() + 0.5) / (by_level.count() + 1)).to_dict()
    deviations = _deviations(trials, design)
    estimates = deviations | {
        "accuracies": tuple(accuracies[level] for level in design.levels),
        "excluded": float(1 - included.mean()),
    }
    size = f"The pilot is {plural(len(trials), 'test answer')} from {count:,} usable participants."
    if count < FEW_PEOPLE:
        size += " So few give only rough standard deviations."
    if zero := [f"--{name.replace('_', '-')}" for name, value in deviations.items() if value == 0]:
        size += f" An estimate of 0 may flatter the design: try stating {listed(zero)}."
    return Pilot(estimates, accuracies, people.simulated, [size, *notes, *people.notes])


def _column(trials: pd.DataFrame, name: str, study: Study) -> pd.Series:
    """As the study describes each item now or, failing that, as the pilot did."""
    current = study.items.set_index("item", drop=False).reindex(columns=[name])[name]
    return trials["item"].map(current.astype(str)).fillna(trials.get(name, "")).fillna("")


def _deviations(trials: pd.DataFrame, design: PowerDesign) -> dict[str, float]:
    """From correct ~ level + (1 + contrast || participant) + (1 | item)."""
    # A level that is all right or all wrong has no finite log-odds, and says nothing about spread.
    trials = trials[trials.groupby("level")["correct"].transform("nunique") > 1]
    if not (trials["item"].duplicated().any() and trials["participant"].duplicated().any()):
        raise UserError(
            "The pilot cannot show how people and items vary: that takes both right and wrong answers, "
            f"several from each person and to each item. {STATE}"
        )
    contrast = sum(
        trials["level"].eq(level).to_numpy() * half
        for level, half in zip(design.levels, (0.5, -0.5), strict=True)
    )
    ones, sloped = np.ones(len(trials)), design.within and set(design.levels) <= set(trials["level"])
    groupings = [
        Grouping(pd.factorize(trials["participant"])[0], np.array([ones, contrast] if sloped else [ones])),
        Grouping(pd.factorize(trials["item"])[0], ones[None]),
    ]
    fixed = DesignMatrix(trials, [("level",)], {"level": sorted(set(trials["level"]))}).matrix
    fit = fit_crossed(trials["correct"].to_numpy(float), fixed, groupings, binary=True, standard_errors=False)
    if not fit.converged:
        raise UserError(f"The mixed model of the pilot's answers did not converge. {STATE}")
    people, items = (sds.tolist() for sds in fit.deviations)
    return {"participant_sd": people[0], "item_sd": items[0]} | ({"slope_sd": people[1]} if sloped else {})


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
