"""The [reading] section of study.toml, and the task's keys of [wording]."""

from typing import Literal, Self

from pydantic import Field, model_validator

from stimuli.support.toml import Section


class ReadingSettings(Section):
    window: Literal["word", "region"] = "word"
    min_ms: float = Field(100, ge=0)
    max_ms: float = Field(3000, ge=0)
    """For each word in the window. 0 sets no limit."""
    only_correct: bool = False
    """Whether a sentence's times are left out if its question was answered wrongly."""
    spillover: int = Field(2, ge=0, le=5)
    """How many earlier words may affect a word's time."""

    @model_validator(mode="after")
    def _keeps_some(self) -> Self:
        if 0 < self.max_ms <= self.min_ms:
            raise ValueError("max_ms must be above min_ms, or 0 for no limit.")
        return self


class ReadingWording(Section):
    pass
