"""Pearson's r: its formula, its wording, and when there is none."""

from typing import Any

import numpy as np

from analysis.stats.estimate import Estimate

MIN_POINTS = 4
FLAT = 1e-9
"""A range or a standard deviation below this is floating point's, and not the data's."""


def r_from_moments(x: Any, y: Any, xx: Any, yy: Any, xy: Any) -> np.ndarray:
    """r = (E xy - E x E y) / sqrt(var x · var y), from those five means. NaN where either does not vary."""
    spread = (xx - x * x) * (yy - y * y)
    return np.asarray((xy - x * y) / np.sqrt(np.where(np.real(spread) > 1e-14, spread, np.nan)))


def pearson(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Along the last axis, over the points that both have. NaN with under four, or without variation."""
    both = ~np.isnan(first + second)
    n = np.maximum(both.sum(axis=-1, keepdims=True), 1)
    x, y = (np.where(both, side, 0) for side in (first, second))
    x, y = ((side - side.sum(axis=-1, keepdims=True) / n) * both for side in (x, y))
    x, y = (
        side / np.where((top := np.abs(side).max(-1, keepdims=True)) > FLAT, top, np.inf) for side in (x, y)
    )
    r = r_from_moments(0, 0, *(np.einsum("...i,...i", *pair) for pair in ((x, x), (y, y), (x, y))))
    return np.where(n[..., 0] < MIN_POINTS, np.nan, r.clip(-1, 1))


def why_constant(model: np.ndarray, human: np.ndarray) -> str:
    """Whose score does not vary, in words. Empty if both do."""
    sides = (("the model's", model), ("people's", human))
    return next((f"{whose} score does not vary" for whose, values in sides if np.ptp(values) < FLAT), "")


def r_text(found: Estimate, why: bool = True) -> str:
    """A correlation with its interval and n, as it stands in a sentence or a title."""
    if found.undefined:
        return f"r undefined, n = {found.n}" + f": {found.undefined}" * why
    return f"r = {found}, n = {found.n}"
