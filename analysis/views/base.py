"""What one task adds to the results."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from analysis.findings import Findings
from analysis.report.blocks import Section


@dataclass(frozen=True)
class TaskPart:
    sections: list[Section]
    summary: dict[str, Any] = field(default_factory=dict)
    """Further keys of summary.json."""
    headlines: dict[str, list[str]] = field(default_factory=dict)
    """Sentences under their headings, for the top of the report and the terminal."""
    pooling: str = ""
    """A warning to show wherever a figure is over all test items."""
    factors: tuple[str, ...] = ()
    """Those that the sections report, which the general table of factors then leaves out."""
    reports_models: bool = False
    """The sections say all that there is to say of the models until somebody answers."""


@dataclass(frozen=True)
class View:
    part: Callable[[Findings], TaskPart]
    template: str
    """The study that describes answers which come without a folder."""
    models_stand_alone: bool = False
    """The models are an experiment in themselves: they are run only for a folder."""
