"""What one branch of the analysis adds to the results."""

from dataclasses import dataclass, field
from typing import Any

from analysis.report.blocks import Section


@dataclass(frozen=True)
class Part:
    sections: list[Section] = field(default_factory=list)
    summary: dict[str, Any] = field(default_factory=dict)
    """Further keys of summary.json. One that is there already and holds a table of keys is extended."""
    headlines: dict[str, list[str]] = field(default_factory=dict)
    """Sentences under their headings, for the top of the report and the terminal."""
    methods: list[str] = field(default_factory=list)
    """Sentences for the methods paragraph, in the past tense."""
    files: dict[str, str] = field(default_factory=dict)
    """Further text files, by their path within the results folder."""
