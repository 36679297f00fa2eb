"""The exceptions for mistakes that a user can mend, and notes about what may be one."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import lru_cache
from pathlib import Path

import click

from stimuli.support.places import Place

_withheld = ContextVar("notes withheld", default=False)


class UserError(click.ClickException):
    """Names the file, the place, the cause and the fix. Commands print it and exit with status 2."""

    exit_code = 2


class FileError(UserError):
    """One file cannot be read. A reader of many files can set it aside, and say why."""

    def __init__(self, place: Place | Path, cause: str) -> None:
        super().__init__(f"{place}: {cause}")
        self.place, self.cause = place if isinstance(place, Place) else Place(place), cause
        self.args = (place, cause)  # For pickle.


class NobodyYet(UserError):
    """The study has no store, which is not the same as one that cannot be read."""


def note(message: str) -> None:
    click.echo(f"Note: {message}", err=True)


_note_unless_told = lru_cache(maxsize=256)(note)


def note_once(message: str) -> None:
    """Tells of a guess that a reader had to make. One command may read a file many times."""
    if not _withheld.get():
        _note_unless_told(message)


@contextmanager
def notes_withheld() -> Iterator[None]:
    token = _withheld.set(True)
    try:
        yield
    finally:
        _withheld.reset(token)
