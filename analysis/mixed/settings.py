from pydantic import Field

from stimuli.support.toml import Section

MAX_TERMS = 20


class MixedSettings(Section):
    """Keys of [analysis]."""

    fixed_effects: list[str] | None = Field(default=None, max_length=MAX_TERMS)
    """By default the task's predictors, and `condition` if the items have one."""
    participant_slopes: list[str] = Field(default=[], max_length=MAX_TERMS)
    item_slopes: list[str] = Field(default=[], max_length=MAX_TERMS)
    rt_min_ms: float = Field(default=200, ge=0)
    rt_max_sd: float = Field(default=3, ge=1)
    """How far a log response time may lie from its participant's mean."""
