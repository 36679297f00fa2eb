"""Comparing, splitting and filling in text."""

import re
import unicodedata
from collections.abc import Mapping

# Phones type a curly apostrophe in "can't" whether or not the participant wants one.
APOSTROPHES = str.maketrans(dict.fromkeys("’‘ʼ", "'"))

# Chinese and Japanese keyboards type these. The rest of NFKC would make x² the same as x2.
OTHER_WIDTH = re.compile("[\uff01-\uffee]+")

PLACEHOLDER = re.compile(r"\{(\w+)\}")


def fold(term: str) -> str:
    """NFC, case-folded and trimmed, with inner spaces collapsed."""
    return " ".join(unicodedata.normalize("NFC", unicodedata.normalize("NFC", term).casefold()).split())


def fold_answer(answer: str) -> str:
    return fold(answer).translate(APOSTROPHES)


def usual_width(text: str) -> str:
    """With plain letters and digits for full-width ones, and plain kana for half-width ones."""
    return OTHER_WIDTH.sub(lambda match: unicodedata.normalize("NFKC", match[0]), text)


def fold_label(label: str) -> str:
    return fold(usual_width(label))


def id_part(term: str) -> str:
    """Folded, and without the colon that separates the parts of an item's id."""
    return fold(term).replace("%", "%25").replace(":", "%3A")


def alternatives(cell: str) -> list[str]:
    """The entries of a cell that lists several, separated by | or ;."""
    return [part.strip() for part in re.split(r"[|;]", cell) if part.strip()]


def fill(template: str, values: Mapping[str, str]) -> str:
    """Fills the {names} in one pass, as the browser does: other braces, and those in values, stay text."""
    return PLACEHOLDER.sub(lambda match: values.get(match[1], match[0]), template)
