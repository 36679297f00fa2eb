"""A rating scale: its points, and the ranges of them that a key accepts."""

import math
import re
from dataclasses import dataclass
from functools import cached_property

from stimuli.support.text import alternatives, usual_width

NUMBER = r"[+-]?(?:\d+(?:[.,]\d+)?|\.\d+)"
RANGE = re.compile(rf"({NUMBER})(?:\s*(?:\.\.|…|[-–]|to)\s*({NUMBER}))?")

Range = tuple[float, float]


def written(number: float) -> str:
    """As the browser writes it."""
    return f"{round(number, 6):z.12g}"


def plain_digits(text: str) -> str:
    return usual_width(text).replace("\N{MINUS SIGN}", "-")


def ranges(key: str) -> list[Range]:
    """Those of a key such as `7`, `6-7`, `-3..-2` or `1|7`. Raises ValueError for anything else."""
    found = []
    for part in alternatives(plain_digits(key)):
        if not (match := RANGE.fullmatch(part)):
            raise ValueError(
                f"the key '{part}' is neither a number nor a range. Write a range as 6..7, which a "
                "spreadsheet does not turn into a date"
            )
        ends = [float(end.replace(",", ".")) for end in match.groups() if end]
        found.append((min(ends), max(ends)))
    return found


@dataclass(frozen=True)
class Scale:
    low: float = -math.inf
    high: float = math.inf
    step: float = 0
    """0 if its points are not known."""
    slider: bool = False
    labels: tuple[str, ...] = ()
    """None, those of the two ends, or one for each point."""

    @cached_property
    def points(self) -> list[str]:
        """Every answer that the screen can record."""
        count = round((self.high - self.low) / self.step) + 1 if self.step else 0
        return [written(self.low + at * self.step) for at in range(count)]

    @cached_property
    def labelled(self) -> dict[str, str]:
        """The label of each point that has one."""
        points = [self.points[0], self.points[-1]] if len(self.labels) == 2 else self.points
        return {point: label for point, label in zip(points, self.labels, strict=False) if label}

    def nearest(self, value: float) -> str:
        return written(self.low + round((value - self.low) / self.step) * self.step if self.step else value)

    def within(self, low: float, high: float) -> list[str]:
        """The points in a range. Its ends stand in for them where they are not known."""
        if not self.step:
            return [written(low), written(high)]
        return [point for point in self.points if low <= float(point) <= high]

    def checked(self, key: str) -> str:
        """The key in one notation. Raises ValueError if it is off the scale."""
        found = ranges(key)
        if any(low < self.low or high > self.high or not self.within(low, high) for low, high in found):
            raise ValueError(
                f"the key '{key.strip()}' is off the scale, which runs from {written(self.low)} to "
                f"{written(self.high)} in steps of {written(self.step)}. Correct it, or [rating] scale"
            )
        return "|".join("..".join(dict.fromkeys(map(written, ends))) for ends in found)

    def __str__(self) -> str:
        def named(point: str) -> str:
            return f"{point} (“{self.labelled[point]}”)" if point in self.labelled else point

        return f"from {named(self.points[0])} to {named(self.points[-1])}"
