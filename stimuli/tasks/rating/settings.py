"""The [rating] section of study.toml, and the task's keys of [wording]."""

import math
from typing import Annotated, Any, Self

from pydantic import Field, StringConstraints, field_validator, model_validator

from stimuli.support.toml import Section
from stimuli.tasks.rating.scale import Scale, written

MAX_BUTTONS = 11
"""As many as fit side by side on a phone."""
MIN_DEFAULT_STEPS, MAX_STEPS = 40, 1000
FINEST_STEP, LARGEST_END = 0.001, 100_000

Label = Annotated[str, StringConstraints(strip_whitespace=True, max_length=60)]


def _divides(step: float, span: float) -> bool:
    return math.isclose(span / step, round(span / step))


class RatingSettings(Section):
    scale: list[float] = [1, 7]
    slider: bool | None = None
    """By default, only where the scale does not fit on buttons."""
    step: float | None = Field(default=None, ge=FINEST_STEP)
    labels: list[Label] = []
    question: str = Field(default="", max_length=300)
    simulated_means: dict[str, float] = {}
    """By condition."""

    @field_validator("scale", mode="before")
    @classmethod
    def _two_ends(cls, scale: Any) -> Any:
        if not isinstance(scale, list) or len(scale) != 2:
            raise ValueError("give the lowest and the highest rating, as in [1, 7].")
        return scale

    @field_validator("scale")
    @classmethod
    def _rises(cls, scale: list[float]) -> list[float]:
        if scale[1] - scale[0] < FINEST_STEP:
            raise ValueError("the lowest rating comes first, and the highest is above it, as in [1, 7].")
        if max(map(abs, scale)) > LARGEST_END:
            raise ValueError(f"its ends must lie within {LARGEST_END:,} of 0.")
        return scale

    @model_validator(mode="after")
    def _fits_together(self) -> Self:
        scale = self.build()
        span = scale.high - scale.low
        ends = f"a scale from {written(scale.low)} to {written(scale.high)}"
        if not scale.slider and not self._fits_on_buttons:
            raise ValueError(
                f"buttons show at most {MAX_BUTTONS} whole numbers in a row, which {ends} in steps of "
                f"{written(scale.step)} is not. Set slider = true, or change the scale."
            )
        if not _divides(scale.step, span) or round(span / scale.step) > MAX_STEPS:
            raise ValueError(
                f"step = {written(scale.step)} must divide {ends} into {MAX_STEPS:,} equal steps at most. "
                "Choose another."
            )
        if len(self.labels) not in (0, 2, 2 if scale.slider else len(scale.points)):
            every = "" if scale.slider else f", or {len(scale.points)} for every point"
            raise ValueError(f"labels has {len(self.labels)} entries. Give 2 for the ends{every}.")
        for condition, mean in self.simulated_means.items():
            if not scale.low <= mean <= scale.high:
                raise ValueError(f"simulated_means has {mean:g} for {condition}, off {ends}. Correct it.")
        return self

    @property
    def _fits_on_buttons(self) -> bool:
        low, high = self.scale
        return low % 1 == high % 1 == 0 and high - low < MAX_BUTTONS and self.step in (None, 1)

    def build(self) -> Scale:
        low, high = self.scale
        slider = not self._fits_on_buttons if self.slider is None else self.slider
        step = self.step or (_slider_step(high - low) if slider else 1)
        return Scale(low, high, step, slider, tuple(self.labels))


def _slider_step(span: float) -> float:
    """A power of ten that is fine enough to feel continuous, and coarse enough for the arrow keys."""
    step = max(10.0 ** math.floor(math.log10(span / MIN_DEFAULT_STEPS)), FINEST_STEP)
    return step if _divides(step, span) else span / 100


class RatingWording(Section):
    rating_label: str = "Your rating"
    slider_unset: str = "Press on the line, or use the arrow keys."
    rating_range: str = "{low} to {high}"
