"""What a task measures, and the table of observations that every statistic starts from."""

import math
from dataclasses import dataclass
from typing import Literal

import pandas as pd

Unit = Literal["item", "word"]
WORD_POSITION = "word_position"
"""Counts an item's words from 1, in the tables of a task whose unit is the word."""


@dataclass(frozen=True)
class Measure:
    """It picks the regression family, the axes, the noise variance and the chapters that apply."""

    name: str
    """As a sentence has it: people's accuracy, people's rating."""
    binary: bool = False
    """Whether an answer is right (1) or wrong (0). Otherwise it is a number."""
    limits: tuple[float, float] = (-math.inf, math.inf)
    symbol: str = ""
    """Of its unit, such as ms."""

    @property
    def column(self) -> str:
        """What holds each answer's value in a table of trials."""
        return "correct" if self.binary else self.name.replace(" ", "_")

    def written(self, value: float) -> str:
        return f"{value:.0f} {self.symbol}" if self.symbol else f"{value:.2f}"

    @property
    def bounded(self) -> bool:
        return math.isfinite(self.limits[1] - self.limits[0])

    @property
    def valid(self) -> str:
        """What a numeric response must be."""
        low, high = self.limits
        limits = (f" from {low:g}" * math.isfinite(low), f" up to {high:g}" * math.isfinite(high))
        return f"a number{''.join(limits)}"


ACCURACY = Measure("accuracy", binary=True, limits=(0, 1))


def observations(responses: pd.DataFrame, values: pd.Series, unit: Unit) -> pd.DataFrame:
    """`participant, item, unit, value`, each indexed by the row of `responses` that it comes from.

    A model's answers have no participant.
    """
    table = responses.reindex(columns=["participant", "item"])
    return table.assign(unit=unit_ids(responses, unit).array, value=values.to_numpy(float))


def word_id(item: str, position: int) -> str:
    return f"{item}#{position}"


def unit_ids(rows: pd.DataFrame, unit: Unit) -> pd.Series:
    if unit == "item":
        return rows["item"]
    return rows["item"] + "#" + rows[WORD_POSITION].astype(int).astype(str)
