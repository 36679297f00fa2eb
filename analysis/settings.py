"""The [analysis] section of study.toml."""

from pydantic import Field

from analysis.likeness.settings import LikenessSettings
from analysis.mixed.settings import MixedSettings


class AnalysisSettings(MixedSettings, LikenessSettings):
    waves: list[str] = Field(default=["main"], min_length=1)
    include_surplus: bool = False
    criterion: float = Field(default=0.9, gt=0.5, le=1)
    """The balanced accuracy at which a network has learned a quantifier."""
    equivalence_margin: float = Field(default=2, gt=0, lt=100)
    """In points of accuracy."""
