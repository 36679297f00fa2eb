"""Published norms that another package installs, which are read where they lie."""

import importlib.util
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from stimuli.support.files import MemoryFile, read_text
from stimuli.support.tables import named_table


@dataclass(frozen=True)
class PublicNorms:
    name: str
    credit: str
    """A sentence on what they are, and whose."""
    package: str
    path: str
    """Within the package, of a file with tabs between its `columns` and # before its comments."""
    columns: tuple[str, ...]

    def read(self) -> MemoryFile | None:
        """None if they are not installed. The package is not imported, which can take seconds."""
        spec = importlib.util.find_spec(self.package)
        if (
            spec is None
            or spec.origin is None
            or not (path := Path(spec.origin).parent / self.path).is_file()
        ):
            return None
        rows = [
            line.split("\t") for line in read_text(path).splitlines() if line and not line.startswith("#")
        ]
        return named_table(pd.DataFrame(rows, columns=self.columns), self.name)
