"""The exceptions for mistakes that a user can mend, and notes about what may be one."""

import difflib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import lru_cache

import click

_withheld = ContextVar("notes withheld", default=False)


class UserError(click.ClickException):
    """Names the file, the place, the cause and the fix. Commands print it and exit with status 2."""

    exit_code = 2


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


def nearest(word: str, valid: Iterable[str]) -> str:
    """The valid name that `word` most resembles."""
    return difflib.get_close_matches(word.casefold(), list(valid), n=1, cutoff=0)[0]


def listed(values: Iterable[object], most: int = 6) -> str:
    """A short comma-separated sample for a message."""
    texts = [str(value) for value in values]
    more = f" and {len(texts) - most} more" if len(texts) > most else ""
    return ", ".join(texts[:most]) + more


def joined(names: list[str]) -> str:
    """As in a sentence: a, b and c."""
    return " and ".join(filter(None, [", ".join(names[:-1]), *names[-1:]]))


def plural(count: int, noun: str, nouns: str = "") -> str:
    return f"{count:,} {noun if count == 1 else nouns or noun + 's'}"
