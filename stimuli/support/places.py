"""Where in a user's files something stands."""

from dataclasses import dataclass, replace
from pathlib import Path


@dataclass(frozen=True, slots=True)
class Place:
    """Reads as `data.json, line 3, record 2`."""

    file: Path | None
    line: int | None = None
    parts: tuple[str, ...] = ()
    """What narrows it down, from the outside in: a sheet and its cell, or a record and its trial."""
    qualifier: str = ""

    def __str__(self) -> str:
        return self.words()

    def words(self, before_line: str = "line ") -> str:
        parts = (self.file, self.line and f"{before_line}{self.line}", *self.parts)
        return ", ".join(str(part) for part in parts if part) + (self.qualifier and f" {self.qualifier}")

    def at(self, part: str) -> "Place":
        return Place(self.file, self.line, (*self.parts, part))

    def relative_to(self, path: Path) -> "Place":
        """For a message that has named `path` already, which is the file or a folder that holds it."""
        if self.file is None or self == Place(path):
            return self
        return replace(self, file=None if self.file == path else self.file.relative_to(path))
