"""[[models.grounded_lstm]]: the size of the ensemble, and how each network is trained."""

from typing import Literal

from pydantic import Field

from stimuli.support.toml import Section


class TrainingSettings(Section):
    name: str = ""
    exposure: Literal["uniform", "frequency"] = "uniform"
    language: str = ""
    """Of the frequencies. By default the study's."""
    networks: int = Field(5, ge=1, le=1000)
    steps: int = Field(2500, ge=1)
    batch_size: int = Field(128, ge=1, le=4096)
    learning_rate: float = Field(0.01, gt=0)
    weight_decay: float = Field(0.1, ge=0)
    layers: int = Field(2, ge=1, le=8)
    units: int = Field(32, ge=1, le=1024)
    dimensions: int = Field(8, ge=2, le=1024)
