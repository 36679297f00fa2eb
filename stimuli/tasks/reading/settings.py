"""The [reading] section of study.toml, and the task's keys of [wording]."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from stimuli.support.text import fold
from stimuli.support.toml import Section

MOST_ADDED_MS = 10_000
AddedMs = Annotated[float, Field(ge=-MOST_ADDED_MS, le=MOST_ADDED_MS)]


class ReadingSettings(Section):
    window: Literal["word", "region"] = "word"
    min_ms: float = Field(default=100, ge=0)
    max_ms: float = Field(default=3000, ge=0)
    """For each word in the window. 0 sets no limit."""
    only_correct: bool = False
    """Whether a sentence's times are left out if its question was answered wrongly."""
    critical: list[str] = []
    """The regions that the planned test is of. By default the whole sentence."""
    spillover: int = Field(default=2, ge=0, le=5)
    """How many earlier words may affect a word's time."""
    simulated_effects: dict[str, dict[str, AddedMs]] = {}
    """By condition and then by region: what simulated people take longer on each of its words."""

    @model_validator(mode="after")
    def _keeps_some(self) -> Self:
        if 0 < self.max_ms <= self.min_ms:
            raise ValueError("max_ms must be above min_ms, or 0 for no limit.")
        return self

    def trimming(self, interrupted: bool = True) -> str:
        """The rules in words, with that on `interrupted` sentences or without."""
        longest = f"over {self.max_ms:,g} ms" + " a word" * (self.window == "region")
        limits = [f"under {self.min_ms:,g} ms"] * bool(self.min_ms) + [longest] * bool(self.max_ms)
        whole = ["that were interrupted"] * interrupted + ["with a wrong answer"] * self.only_correct
        sentences = f"Sentences {' or '.join(whole)} were left out. " * bool(whole)
        return sentences + (
            f"Times {' or '.join(limits)} were trimmed." if limits else "No time was trimmed."
        )


class ReadingWording(Section):
    reading_hint: str = "Press the space bar, or tap here."
    yes_label: str = Field("Yes", pattern=r"\S")
    no_label: str = Field("No", pattern=r"\S")
    yes_key: str = Field("F", pattern=r"^\S$")
    no_key: str = Field("J", pattern=r"^\S$")

    @model_validator(mode="after")
    def _answers_differ(self) -> Self:
        for part in ("label", "key"):
            if fold(yes := getattr(self, f"yes_{part}")) == fold(getattr(self, f"no_{part}")):
                raise ValueError(f"yes_{part} and no_{part} are both '{yes}'. Change one of them.")
        return self
