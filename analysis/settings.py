"""The [analysis] section of study.toml."""

from pydantic import Field

from stimuli.settings import Section


class AnalysisSettings(Section):
    waves: list[str] = Field(default=["main"], min_length=1)
    include_surplus: bool = False
