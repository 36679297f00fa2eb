"""Where a written answer ends. The free answer and the probabilities go by the same marks."""

import re
from collections.abc import Iterable

ENDINGS = '\n\r.,;:!?()"“”«»*`…。，；：！？'
# A point, comma or colon inside a word or number (3.5) does not end it.
_END = re.compile(rf"(?![.,:]\w)[{re.escape(ENDINGS)}]")
_OPENING = re.compile(r"""^(?:[\s"“”«»'‘’*_`>(:…]|[.\-–](?!\w))+""")
_UNPRINTABLE = re.compile(r"[\x00-\x08\x0b-\x1f\x7f]")


def first_phrase(raw: str, cue: str = "") -> str:
    """Without a repeat of the prompt's last line, or the quotation marks and emphasis around it."""
    text = _OPENING.sub("", raw)
    if cue and (echo := re.match(re.escape(cue) + r"(?!(?<=\w)\w)", text, re.IGNORECASE)):
        text = _OPENING.sub("", text[echo.end() :])
    return " ".join(_END.split(text, maxsplit=1)[0].split()).rstrip("'’_ ")


def ends_answer(token: str) -> bool:
    return token.lstrip(" \t").startswith(tuple(ENDINGS))


def has_a_line(raw: str) -> bool:
    return "\n" in raw.lstrip()


def printable(raw: str) -> str:
    return _UNPRINTABLE.sub("\ufffd", raw.replace("\r", "\n"))


def variants(spellings: Iterable[str]) -> list[str]:
    """In the usual letter cases, with either apostrophe, and with and without a leading space."""
    return sorted(
        {
            space + cased.replace("'", apostrophe)
            for text in spellings
            for cased in (text, text.lower(), text.capitalize(), text.upper())
            for apostrophe in "'’"
            for space in ("", " ")
        }
    )
