"""What a study knows of how its answers were collected, beyond the answers themselves."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import pandas as pd


@dataclass(frozen=True)
class Sessions:
    """Known only where the answers come from the study's own server."""

    people: pd.DataFrame
    """A row for everybody who agreed or declined: `participant, simulated, wave, status, answered`, and the
    `minutes` from consent to the end."""
    timeout_minutes: float
    asked_when: Mapping[str, str]
    """For each question about the person, "before" or "after" the trials."""


@dataclass(frozen=True)
class Collection:
    questions: Mapping[str, Sequence[str]] = field(default_factory=dict)
    """The study's questions about the person, each with its choices if it has any."""
    sessions: Sessions | None = None
