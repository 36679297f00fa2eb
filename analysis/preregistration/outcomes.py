"""The planned comparisons' results: the report's own tests, corrected among themselves alone."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from analysis.dataset import Dataset
from analysis.preregistration.plan import Comparison
from analysis.preregistration.primary import forms_of, spelled_alike
from analysis.stats.design_matrix import label
from analysis.stats.estimate import ALPHA, Estimate, holm, t_margin
from analysis.stats.mixed.model import IMPLAUSIBLE_DEVIATION
from analysis.word_regression import slope_unit, sloped, word_regression

Row = Mapping[str, Any]


@dataclass(frozen=True)
class Outcome:
    comparison: Comparison
    estimate: Estimate
    """With the uncorrected p and interval. Without a test, `undefined` says why."""
    scale: str = ""
    """What the value is. A predictor with more than two levels has none."""
    levels: tuple[str, ...] = ()
    """The two that the value compares."""
    p_holm: float = math.nan
    simplified: bool = False
    """Whether its mixed model lacks random effects that the design calls for."""

    @property
    def tested(self) -> bool:
        return not math.isnan(self.estimate.p)

    @property
    def reliable(self) -> bool:
        return self.p_holm < ALPHA

    @property
    def positive(self) -> bool:
        return self.estimate.value > (1 if self.scale == "odds ratio" else 0)

    @property
    def verdict(self) -> tuple[object, ...]:
        """Equal for two outcomes of a comparison that lead to the same conclusion."""
        direction = self.levels[:: 1 if self.positive else -1] or self.positive
        return self.tested, self.reliable, self.reliable and direction


class NotTested(Exception):
    """Why a comparison cannot be made."""


def outcomes(
    comparisons: Sequence[Comparison], dataset: Dataset, summary: Row, lacking: Mapping[str, str]
) -> list[Outcome]:
    """`summary` has the `likeness` and `regression` of summary.json, and `lacking` why any model is not used.

    A comparison that cannot be made enters Holm's correction with p = 1, so that losing one never makes the
    others easier to confirm.
    """
    found = []
    for comparison in comparisons:
        try:
            found.append(_outcome(comparison, dataset, summary, lacking))
        except NotTested as reason:
            found += untested([comparison], str(reason).rstrip("."))
    corrected = holm(pd.Series([one.estimate.p for one in found], dtype=float).fillna(1))
    return [replace(one, p_holm=p) if one.tested else one for one, p in zip(found, corrected, strict=True)]


def untested(comparisons: Sequence[Comparison], reason: str) -> list[Outcome]:
    return [Outcome(comparison, Estimate(undefined=reason)) for comparison in comparisons]


def _outcome(comparison: Comparison, dataset: Dataset, summary: Row, lacking: Mapping[str, str]) -> Outcome:
    if comparison.fault:
        raise NotTested(comparison.fault.partition(". ")[0])
    for method in comparison.methods:
        if method.model in lacking:
            raise NotTested(f"{method.title} {lacking[method.model]}")
        if method.control:
            raise NotTested(f"{method.title} is a control, and controls are not tested")
    if dataset.people.tests.empty:
        raise NotTested("no included person has answered" if dataset.answered else "nobody has answered yet")
    form = _stratum(comparison.form, dataset)
    if comparison.kind == "slope":
        return _slope(comparison, dataset.strata[form])
    if comparison.methods:
        likeness: Row = _row(summary["likeness"], form=form or None) or {}
        if comparison.kind == "correlation":
            return _correlation(comparison, likeness)
        return _difference(comparison, likeness)
    regression = summary["regression"]
    fit = _fit((_row(regression["mixed_by_form"], form=form) or {}) if form else regression, dataset)
    found = (_contrast if comparison.levels else _term)(comparison, fit, dataset.measure.binary)
    return replace(found, simplified=fit["simplified"])


def _stratum(form: str, dataset: Dataset) -> str:
    """The analysis names its forms only if people have answered more than one."""
    if form in dataset.strata:
        return form
    if "" in dataset.strata and form in forms_of(dataset.items[dataset.items["people"] > 0], dataset):
        return ""
    raise NotTested("no included person answered this form")


def _row(rows: Sequence[Row], **cells: Any) -> Row | None:
    return next((row for row in rows if all(row[name] == cell for name, cell in cells.items())), None)


def _estimate(row: Row, name: str, sign: int = 1) -> Estimate:
    if row["p"] is None:
        raise NotTested(row["undefined"] or "it has no test")
    value, *ends = (math.nan if row[key] is None else sign * row[key] for key in Estimate().columns(name))
    low, high = ends[::sign]
    return Estimate(value, low, high, row["p"], over=row["over"])


def _correlation(comparison: Comparison, likeness: Row) -> Outcome:
    (one,) = comparison.methods
    if not (row := _row(likeness.get("models", []), model=one.model, method=one.method)):
        raise NotTested(f"{one.title} is not in this analysis")
    return Outcome(comparison, _estimate(row, "r"), "r")


def _slope(comparison: Comparison, dataset: Dataset) -> Outcome:
    (one,) = comparison.methods
    if not (model := next((own for own in sloped(dataset) if own.label == one.label), None)):
        raise NotTested(f"{one.title} is not in this analysis")
    fitted = word_regression(dataset)
    if math.isnan((slope := fitted.slope(fitted.lags(model.by_member))).p):
        raise NotTested(slope.undefined or "it has no test")
    return Outcome(comparison, slope, f"{dataset.measure.symbol} a {slope_unit(model)}")


def _difference(comparison: Comparison, likeness: Row) -> Outcome:
    labels = [one.label for one in comparison.methods]
    for sign in (1, -1):
        first, second = labels[::sign]
        if row := _row(likeness.get("differences", []), first=first, second=second):
            return Outcome(comparison, _estimate(row, "difference", sign), "difference in r")
    raise NotTested("it needs two models, each with a correlation")


def _fit(regression: Row, dataset: Dataset) -> Row:
    if not (fit := regression.get("mixed")):
        note = (regression.get("mixed_notes") or ["No mixed model"])[-1]
        raise NotTested(note[0].lower() + note[1:])
    if not fit["converged"]:
        raise NotTested("the mixed model did not converge")
    intercepts = [row["sd"] for row in fit["variances"] if row["term"] == "Intercept"]
    if dataset.measure.binary and max(intercepts) > IMPLAUSIBLE_DEVIATION:
        raise NotTested("the answers are all but separated, so the mixed model cannot be relied on")
    return fit


def _term(comparison: Comparison, fit: Row, binary: bool) -> Outcome:
    """Its test, and its size where that is one number."""
    columns = sorted(label(comparison.term).split(":"))
    row = next((row for row in fit["tests"] if sorted(row["predictor"].split(":")) == columns), None)
    if row is None:
        raise NotTested("it is not in the mixed model, or does not vary in these answers")
    if row["p"] is None:
        raise NotTested("the mixed model has no test of it")
    tested = Outcome(comparison, Estimate(p=row["p"], over=row["over"]))
    pairs = [pair for pair in fit["contrasts"] if pair["factor"] == row["predictor"]]
    # With one coefficient, and so in no interaction, a factor's test and its only contrast ask the same.
    coefficients = [one for one in fit["terms"] if f":{row['predictor']}[" in f":{one['term']}"]
    if len(pairs) != 1 or len(coefficients) != 1:
        return tested
    size = _pair(comparison, pairs[0], 1, binary)
    return replace(size, estimate=replace(size.estimate, p=row["p"], over=tested.estimate.over))


def _contrast(comparison: Comparison, fit: Row, binary: bool) -> Outcome:
    rows = [row for row in fit["contrasts"] if (row["factor"],) == comparison.term]
    # The levels of a column that came with the answers were not known when the plan was frozen.
    present = [row[side] for row in rows for side in ("level", "against")]
    levels = [next(iter(spelled_alike(level, present)), level) for level in comparison.levels]
    for sign in (1, -1):
        level, against = levels[::sign]
        if (row := _row(rows, level=level, against=against)) and row["p_uncorrected"] is not None:
            return _pair(comparison, row, sign, binary)
    raise NotTested("the mixed model lacks one of the levels, or cannot estimate their difference")


def _pair(comparison: Comparison, row: Row, sign: int, binary: bool) -> Outcome:
    """The table's own interval is widened for all the factor's contrasts, so this takes a plain one."""
    value, margin = sign * row["estimate"], t_margin(row["se_adjusted"], row["df"] or math.inf)
    values = np.array([value, value - margin, value + margin])
    with np.errstate(over="ignore"):
        value, low, high = (np.exp(values) if binary else values).tolist()
    estimate = Estimate(value, low, high, row["p_uncorrected"], over=row["over"])
    levels = (row["level"], row["against"])[::sign]
    return Outcome(comparison, estimate, "odds ratio" if binary else "difference", levels)
