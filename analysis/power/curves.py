"""Power and the noise ceiling against the number of participants, and the smallest sample that will do."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, partial

import numpy as np
import pandas as pd

from analysis.power.design import PowerDesign
from analysis.power.simulation import Analysed, Simulation
from analysis.power.slope import SlopeSimulation
from analysis.stats.estimate import Estimate
from stimuli.support.errors import UserError

FEWEST_PARTICIPANTS, FEWEST_PER_LIST = 8, 2
POINTS, MOST_ANALYSED = 8, 60


@dataclass(frozen=True)
class Curve:
    points: dict[int, Estimate]
    """By the number of usable participants."""
    limit: Estimate
    """With unlimited participants."""
    enough: int | None = None
    """The fewest that reach the target, if any number tried does."""


@dataclass(frozen=True)
class Curves:
    """A model is tested by its correlation or, word by word, by its slope."""

    contrast: Curve
    correlation: Curve | None = None
    ceiling: Curve | None = None
    slope: Curve | None = None


def curves(simulation: Simulation, target: float, most: int) -> Curves:
    lists, grid = len(simulation.design.lists), _grid(simulation.design, most)
    contrast, analysed = _contrast(simulation, grid, target)
    likeness = cache(lambda per_list: simulation.likeness(per_list, analysed))
    model = _searched(lambda per_list: likeness(per_list)[0], grid, lists, target)
    sizes = sorted({*model.points, *([contrast.enough] if contrast.enough else [])})
    return Curves(contrast, model, Curve({n: likeness(n // lists)[1] for n in sizes}, likeness(None)[1]))


def curves_by_word(simulation: Simulation, slope: SlopeSimulation | None, target: float, most: int) -> Curves:
    lists, grid = len(simulation.design.lists), _grid(simulation.design, most)
    contrast = _contrast(simulation, grid, target)[0]
    if not slope:
        return Curves(contrast)
    analysed = slope.analysed(_size_to_analyse(slope.power, grid, lists, target))
    return Curves(contrast, slope=_searched(partial(slope.power, analysed=analysed), grid, lists, target))


def _grid(design: PowerDesign, most: int) -> list[int]:
    """The numbers of people a list to try."""
    lists, contrasted = len(design.lists), sum(design.sides[items].any() for items in design.lists)
    fewest = max(FEWEST_PER_LIST, math.ceil(FEWEST_PARTICIPANTS / contrasted))
    if most < fewest * lists:
        raise UserError(f"--max-participants {most}: these lists need at least {fewest * lists}. Raise it.")
    return sorted(set(np.geomspace(fewest, most // lists, POINTS).round().astype(int).tolist()))


def _size_to_analyse(power: Callable[[int], Estimate], grid: list[int], lists: int, target: float) -> int:
    """The report's analysis is run where its errors matter most: about the size that will be recommended."""
    rough = next((size for size in grid if power(size).value >= target), grid[-1])
    return max(grid[0], min(rough, MOST_ANALYSED // lists))


def _contrast(simulation: Simulation, grid: list[int], target: float) -> tuple[Curve, Analysed]:
    lists = len(simulation.design.lists)
    analysed = simulation.analysed(_size_to_analyse(simulation.contrast_power, grid, lists, target))
    return _searched(partial(simulation.contrast_power, analysed=analysed), grid, lists, target), analysed


def _searched(power: Callable[[int | None], Estimate], grid: list[int], lists: int, target: float) -> Curve:
    found, limit = {per_list: power(per_list) for per_list in grid}, power(None)
    short = max((per_list for per_list in grid if found[per_list].value < target), default=grid[0] - 1)
    # A point that passes the target by luck does not count if unlimited people would fall short.
    enough = min((per_list for per_list in grid if per_list > short and limit.value >= target), default=None)
    while enough and enough - short > 1:
        middle = (short + enough) // 2
        found[middle] = power(middle)
        short, enough = (short, middle) if found[middle].value >= target else (middle, enough)
    return Curve({size * lists: found[size] for size in sorted(found)}, limit, enough and enough * lists)


def to_recruit(usable: int, excluded: float) -> int:
    return math.ceil(round(usable / (1 - excluded), 9))


def curve_table(found: Curves, lists: int, excluded: float) -> pd.DataFrame:
    named = {
        "contrast power": found.contrast,
        "correlation power": found.correlation,
        "noise ceiling": found.ceiling,
        "slope power": found.slope,
    }
    rows = []
    for measure, curve in named.items():
        if not curve:
            continue
        for n, estimate in curve.points.items():
            sizes = {"participants": n, "per_list": n // lists, "recruit": to_recruit(n, excluded)}
            rows.append({"measure": measure, **sizes, **_cells(estimate)})
        rows.append({"measure": measure, "participants": "unlimited", **_cells(curve.limit)})
    return pd.DataFrame(rows).astype({"per_list": "Int64", "recruit": "Int64"}).round(4)


def _cells(estimate: Estimate) -> dict[str, float]:
    return {"value": estimate.value, "low": estimate.low, "high": estimate.high}
