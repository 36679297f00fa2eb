"""What every importer returns."""

from dataclasses import dataclass, field
from pathlib import Path

import pandas as pd

from stimuli.errors import listed, plural


@dataclass
class Imported:
    path: Path
    format: str
    table: pd.DataFrame = field(default_factory=pd.DataFrame)
    """Text cells with a `participant` column, indexed by line."""
    skipped: dict[str, list[int]] = field(default_factory=dict)
    """For each reason, the lines that were not used."""

    def skip(self, reason: str, *lines: int) -> None:
        if lines:
            self.skipped.setdefault(reason, []).extend(lines)

    def notes(self) -> list[str]:
        return [
            f"{self.path.name}: {plural(len(lines), 'row')} not used: {reason} (line {listed(lines, 3)})."
            for reason, lines in self.skipped.items()
        ]
