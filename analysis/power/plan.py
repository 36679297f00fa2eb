"""What is assumed: what was stated, or else estimated from a pilot, or else the default."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from analysis.load import sources
from analysis.load.importers.responses import read_responses
from analysis.people import prepare, trial_values
from analysis.power.defaults import DEFAULTS, SLOPE_DEFAULTS
from analysis.power.design import PowerDesign
from analysis.power.population import Assumptions
from analysis.power.slope import ModelledWords, SlopeSimulation
from analysis.settings import AnalysisSettings
from analysis.stats.design_matrix import DesignMatrix
from analysis.stats.groups import item_groups
from analysis.stats.mixed.crossed import Crossed, RandomEffect
from analysis.stats.mixed.laplace import fit_crossed
from stimuli.study import Study
from stimuli.support.errors import UserError
from stimuli.support.prose import listed, plural

MIN_PEOPLE, FEW_PEOPLE, WIDEST_SD = 5, 20, 5
STATE = "Collect more, or leave the pilot out and state the effect yourself."


@dataclass(frozen=True)
class Pilot:
    estimates: dict[str, Any]
    """By the names of the flags."""
    means: dict[str, float]
    """At every level of the factor."""
    simulated: bool
    notes: list[str]


def read_pilot(
    study: Study,
    design: PowerDesign,
    files: Sequence[Path],
    waves: Sequence[str],
    words: ModelledWords | None = None,
) -> Pilot:
    study.settle_decisions()
    settings = study.section("analysis", AnalysisSettings).model_copy(
        update={"include_surplus": True} | ({"waves": list(waves)} if waves else {})
    )
    if files:
        responses, notes = read_responses(files, study, own_items=True)
    else:
        responses, notes = study.with_current_keys(sources.stored_responses(study)), []
    people = prepare(responses, study, settings)
    if people.norms:
        raise UserError(f"The pilot has no participant column, so it cannot show how people differ. {STATE}")
    values = trial_values(people, people.tests.drop_duplicates("item"), study.task)
    trials = people.tests.assign(level=_column(people.tests, design.factor, study)).loc[values.index]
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

    trials = trials[["participant", "item", "level"]].assign(value=values)
    by_level, half = trials.groupby("level")["value"], 0.5 * design.binary
    # Half an answer each way keeps a level without errors off the end of the scale.
    means = ((by_level.sum() + half) / (by_level.count() + 2 * half)).to_dict()
    deviations = _deviations(trials, design) | (words.estimates(people) if words else {})
    estimates = deviations | {
        effect_name(design): tuple(means[level] for level in design.levels),
        "excluded": float(1 - included.mean()),
    }
    size = f"The pilot is {plural(len(trials), 'test answer')} from {count:,} usable participants."
    if count < FEW_PEOPLE:
        size += " So few give only rough standard deviations."
    if zero := [f"--{name.replace('_', '-')}" for name, value in deviations.items() if value == 0]:
        size += f" An estimate of 0 may flatter the design: try stating {listed(zero)}."
    return Pilot(estimates, means, people.simulated, [size, *notes, *people.notes])


def _column(trials: pd.DataFrame, name: str, study: Study) -> pd.Series:
    """As the study describes each item now or, failing that, as the pilot did."""
    current = study.items.set_index("item", drop=False).reindex(columns=[name])[name]
    return trials["item"].map(current.astype(str)).fillna(trials.get(name, "")).fillna("")


def _deviations(trials: pd.DataFrame, design: PowerDesign) -> dict[str, float]:
    """From the model that the simulation draws from."""
    # A level that is all right or all wrong has no finite log-odds, and says nothing about spread.
    trials = trials[trials.groupby("level")["value"].transform("nunique") > 1]
    if not (trials["item"].duplicated().any() and trials["participant"].duplicated().any()):
        raise UserError(
            "The pilot cannot show how people and items vary: that takes answers that differ, several from "
            f"each person and to each item. {STATE}"
        )
    groupings = {"participant_sd": trials["participant"], "item_sd": trials["item"]}
    if design.within and trials.duplicated(["participant", "level"]).any() and trials["level"].nunique() > 1:
        groupings["slope_sd"] = trials.groupby(["participant", "level"]).ngroup()
    groups = item_groups(
        design.related[list(design.groups)].reindex(trials["item"].unique()).fillna("")
    ).codes
    item, ones = pd.factorize(trials["item"])[0], np.ones(len(trials))
    codes = [
        *(pd.factorize(cells)[0] for cells in groupings.values()),
        *(one[item] for one in groups.values()),
    ]
    fixed = DesignMatrix(trials, [("level",)], {"level": sorted(set(trials["level"]))}).matrix
    crossed = Crossed([RandomEffect(one, ones) for one in codes])
    fit = fit_crossed(trials["value"].to_numpy(float), fixed, crossed, design.binary, standard_errors=False)
    if not fit.converged:
        raise UserError(f"The mixed model of the pilot's answers did not converge. {STATE}")
    found = dict(zip(groupings, fit.deviations.tolist(), strict=False))
    found |= {"slope_sd": found["slope_sd"] * math.sqrt(2)} if "slope_sd" in found else {}
    found |= {"group_sd": float(np.sqrt(np.mean(fit.deviations[len(groupings) :] ** 2)))} if groups else {}
    return found | ({} if design.binary else {"residual_sd": fit.residual})


def effect_name(design: PowerDesign) -> str:
    """The flag that states the effect."""
    return "accuracies" if design.binary else "means"


@dataclass(frozen=True)
class PowerPlan:
    design: PowerDesign
    values: dict[str, Any]
    """By the names of the flags."""
    sources: dict[str, str]
    target: float
    pilot: Pilot | None
    planned: int
    """How many planned comparisons the study has, which are corrected among themselves only."""
    words: ModelledWords | None = None
    """Where a model is tested by its slope."""

    @property
    def simulated(self) -> bool:
        return self.pilot is not None and self.pilot.simulated

    @property
    def assumed(self) -> Assumptions:
        design, values = self.design, self.values
        means = dict(zip(design.levels, values[effect_name(design)], strict=True))
        return Assumptions(
            (self.pilot.means if self.pilot else {}) | means,
            values["participant_sd"],
            values["item_sd"],
            values.get("slope_sd", 0.0),
            values.get("group_sd", 0.0),
            values.get("residual_sd", 1.0),
            values.get("correlation", 0.0),
            contrasts=self.planned or math.comb(len(set(design.item_levels) - {""}), 2),
            models=values.get("models", 1),
        )

    def slope(self, seed: int) -> SlopeSimulation | None:
        if not self.words:
            return None
        values = self.values
        return SlopeSimulation(
            self.words,
            values["model_slope"],
            values["model_slope_sd"],
            values["word_sd"],
            values["word_residual_sd"],
            values["participant_sd"],
            values["models"],
            seed,
        )


def make_plan(
    study: Study,
    design: PowerDesign,
    stated: Mapping[str, Any],
    target: float,
    pilot: Pilot | None,
    words: ModelledWords | None = None,
) -> PowerPlan:
    """What is stated outranks the pilot, and the pilot the defaults."""
    _require_possible(stated, study)
    forms = study.items[study.task.stratify_by].nunique() if design.where and study.task.stratify_by else 1
    planned = len(study.section("analysis", AnalysisSettings).primary) * forms
    tested = {} if stated.get("models") else {"models": planned or sources.ranked_methods(study) or 1}
    layers = {
        "default": _defaults(study) | SLOPE_DEFAULTS,
        "the study's": tested,
        "pilot": pilot.estimates if pilot else {},
        "stated": stated,
    }
    by_word = study.task.computed == "words"
    unused = {"slope_sd": not design.within, "group_sd": not design.groups, "correlation": by_word}
    unused |= dict.fromkeys(SLOPE_DEFAULTS, not words) | {"models": by_word and not words}
    values, origins = {}, {}
    for source, layer in layers.items():
        for name, value in layer.items():
            if value is not None and not unused.get(name):
                values[name], origins[name] = value, source
    return PowerPlan(design, values, origins, target, pilot, planned, words)


def _defaults(study: Study) -> dict[str, Any]:
    if study.task.measure.binary:
        return DEFAULTS
    sd, first = study.task.simulated_sd, study.items[study.items["kind"] == "test"].to_dict("records")[0]
    middle = float(np.mean(study.task.typical_values(first)))
    scaled = {
        name: value * sd if name.endswith("_sd") else value
        for name, value in DEFAULTS.items()
        if name != "accuracies"
    }
    return {"means": (middle + sd / 4, middle - sd / 4), **scaled, "residual_sd": sd}


def _require_possible(stated: Mapping[str, Any], study: Study) -> None:
    measure = study.task.measure
    for name, value in stated.items():
        flag = f"--{name.replace('_', '-')}"
        if value is None:
            continue
        if name in (("means", "residual_sd") if measure.binary else ("accuracies",)):
            instead = "--accuracies" if measure.binary else "--means"
            raise UserError(f"{flag}: this task measures {measure.name}. State the effect with {instead}.")
        if name == "correlation" if study.task.computed == "words" else name in SLOPE_DEFAULTS:
            how, instead = ("slope", "--model-slope") if name == "correlation" else ("r", "--correlation")
            raise UserError(
                f"{flag}: in this task a model is tested by its {how}. State that with {instead}."
            )
        if measure.binary and name.endswith("_sd") and value > WIDEST_SD:
            raise UserError(f"{flag}: {value:g} is not in the range 0 to {WIDEST_SD}. It is in log-odds.")
        if name == "means" and not measure.limits[0] <= min(value) <= max(value) <= measure.limits[1]:
            raise UserError(f"{flag}: each must be {measure.valid}.")
