"""The [analysis] section of study.toml."""

from typing import Literal

from pydantic import Field, field_validator

from stimuli.support.toml import Section

MAX_TERMS, MAX_GROUPS = 20, 8


class AnalysisSettings(Section):
    frequency_language: str = "en"
    """The language whose word frequencies are controlled for."""
    fixed_effects: list[str] | None = Field(default=None, max_length=MAX_TERMS)
    """By default the task's predictors, and `condition` if the items have one."""
    random_effects: Literal["design", "intercepts"] = "design"
    groups: list[str] = Field(default=[], max_length=MAX_GROUPS)
    """Further columns by which items are related."""
    primary: list[str] = Field(default=[], max_length=MAX_TERMS)
    """The planned comparisons."""
    participant_slopes: list[str] = Field(default=[], max_length=MAX_TERMS)
    item_slopes: list[str] = Field(default=[], max_length=MAX_TERMS)
    rt_min_ms: float = Field(default=200, ge=0)
    rt_max_sd: float = Field(default=3, ge=1)
    """How far a log response time may lie from its participant's mean."""
    waves: list[str] = Field(default=["main"], min_length=1)
    include_surplus: bool = False
    criterion: float = Field(default=0.9, gt=0.5, le=1)
    """The balanced accuracy at which a network has learned a quantifier."""
    equivalence_margin: float = Field(default=2, gt=0, lt=100)
    """In points of accuracy."""

    @field_validator("frequency_language")
    @classmethod
    def _has_frequencies(cls, language: str) -> str:
        from wordfreq import available_languages

        if language not in (known := sorted(available_languages())):
            raise ValueError(
                f"there are no word frequencies for '{language}'. Use one of {', '.join(known)}."
            )
        return language
