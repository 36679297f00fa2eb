"""What a language model is given to score, with no prompt."""

import re
from typing import NamedTuple

GAP = re.compile(r"_{2,}|(?<!\S)_(?!\w)")
"""A run of underscores, or one that stands alone."""


class Text(NamedTuple):
    text: str
    context: str = ""
    """What is read before it, and not scored."""


class Gap(NamedTuple):
    """A place for one word."""

    before: str
    after: str = ""


def gap_in(stem: str) -> Gap:
    """At the first run of underscores, or else at the end."""
    before, *after = GAP.split(stem, maxsplit=1)
    return Gap(before, "".join(after))
