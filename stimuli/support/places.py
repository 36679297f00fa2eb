"""Where in a user's files something stands."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from stimuli.support.prose import listed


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


def name_inside(file: Path, folder: Path) -> str:
    """A file's path from a folder or archive that holds it. Given itself, its name."""
    return file.name if file == folder else file.relative_to(folder).as_posix()


def listed_places(places: Sequence[Place], path: Path, most: int = 3) -> str:
    """The first few, for a message that has named their file or folder, `path`, already."""
    first = [_relative(place, path) for place in places[:most]]
    only_lines = all(place.line and not place.file for place in first)
    later = (place.words("" if only_lines else "line ") for place in first[1:])
    return listed([first[0], *later, *places[most:]], most)


def _relative(place: Place, path: Path) -> Place:
    if place.file is None or place == Place(path):
        return place
    return replace(place, file=None if place.file == path else place.file.relative_to(path))
