"""A study's files, under the names that spreadsheets and editors give them."""

from pathlib import Path

from stimuli.errors import UserError, listed, note_once

READ = (".csv", ".tsv", ".xlsx", ".xlsm")
# What a CSV may have been exported from. Reading one of these says what to do with it.
SOURCES = (".txt", ".xls", ".xlsb", ".ods", ".numbers")


def namesakes(path: Path) -> list[Path]:
    """Files such as Items.CSV, items.xlsx and items.csv.txt for items.csv, and that file itself."""
    names = {path.name} | {stem + end for stem in (path.stem, path.name) for end in (*READ, *SOURCES)}
    found = path.parent.iterdir() if path.parent.is_dir() else ()
    return sorted(file for file in found if file.name.casefold() in names)


def find_file(path: Path) -> Path:
    """The one file that stands for `path`, or `path` itself if there is none."""
    found = namesakes(path)
    readable = [file for file in found if file.suffix.casefold() in (*READ, path.suffix)] or found
    if len(readable) > 1:
        raise UserError(
            f"{path.parent}: {listed(file.name for file in readable)} all stand for {path.name}. "
            "Keep the one that is up to date, and move or rename the rest."
        )
    if not readable:
        return path
    note_unread(readable[0], found)
    return readable[0]


def note_unread(read: Path, others: list[Path]) -> None:
    """Tells of edits that may have gone into the wrong file."""
    for other in others:
        if other.exists() and (not read.exists() or other.stat().st_mtime > read.stat().st_mtime):
            note_once(f"{other} is not read. If it holds your latest changes, save it as {read.name}.")
