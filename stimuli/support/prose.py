"""Counts and lists of names, as a sentence gives them."""

import difflib
import re
from collections.abc import Iterable


def nearest(word: str, valid: Iterable[str]) -> str:
    """The valid name that `word` most resembles."""
    return difflib.get_close_matches(word.casefold(), list(valid), n=1, cutoff=0)[0]


def listed(values: Iterable[object], most: int = 6) -> str:
    """A short comma-separated sample for a message."""
    every = list(values)
    more = f" and {len(every) - most} more" if len(every) > most else ""
    return ", ".join(map(str, every[:most])) + more


def joined(names: Iterable[str], word: str = "and") -> str:
    """As in a sentence: a, b and c."""
    names = list(names)
    return f" {word} ".join(filter(None, [", ".join(names[:-1]), *names[-1:]]))


def plural(count: int, noun: str, nouns: str = "") -> str:
    return f"{count:,} {noun if count == 1 else nouns or noun + 's'}"


def split_sentences(text: str) -> list[str]:
    """Of yoked's own prose, in which a capital follows each sentence's end."""
    return re.split(r"(?<=\.) (?=[A-Z])", text)
