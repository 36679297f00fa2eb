"""Tables with a row for each word, as yoked exports them and as other people write them."""

import re
from collections.abc import Collection, Iterable, Sequence

from stimuli.measures import WORD_POSITION
from stimuli.support.tables import NUMBER
from stimuli.support.text import fold

WORD, REGION, CUT, TRIAL_RT = "word", "region", "cut", "trial_rt_ms"
REGIONS, WINDOW = "regions", "window"
"""The columns of an item that say how its text is divided, and whether a word or a region is shown."""
POSITION_NAMES = (
    *(WORD_POSITION, "word_number", "word_num", "word_no", "word_index", "word_pos", "word_idx"),
    *("wordposition", "wordnumber", "wordnum", "wordindex", "wordpos", "wnum", "zone"),
)
TEXT_LABELS = (
    *("label", "item_label", "item", "item_id", "item_number", "item_no", "itemid", "story", "story_id"),
    *("text_id", "sentence_id", "sent_id", "item_set", "line"),
)
"""Where a table without the texts says which one a word belongs to."""


def position_column(columns: Collection[str]) -> str | None:
    """A bare `position` is more often a trial's, so it needs words beside it."""
    names = (*POSITION_NAMES, *["position"] * (WORD in columns))
    return next((name for name in names if name in columns), None)


def bare(text: str) -> str:
    """For comparing words, which people list in lower case or without their punctuation."""
    return re.sub(r"[\W_]", "", fold(text))


def stands_at(shown: str, position: int, words: Sequence[str]) -> bool:
    """Whether a text's words from `position` on are those `shown`. If none is, whether it is that long."""
    end = position + max(len(shown.split()), 1) - 1
    if position < 1 or end > len(words):
        return False
    return not shown.strip() or bare(shown) == bare("".join(words[position - 1 : end]))


def whole_text(shown: Iterable[tuple[int, str]]) -> str:
    """From each position and what was shown there. Windows of several words may be numbered as one.

    Raises ValueError with the cause if a word is missing, or two differ at one position.
    """
    found: dict[int, str] = {}
    for position, word in shown:
        if word.strip() and bare(first := found.setdefault(position, word)) != bare(word):
            raise ValueError(f"word {position} is both '{first[:40]}' and '{word[:40]}'")
    words: list[str] = []
    numbered = max(found, default=1) == len(found)
    for position in sorted(found):
        if not numbered and position != len(words) + 1:
            raise ValueError(f"no row has word {len(words) + 1}")
        words += found[position].split()
    if not words:
        raise ValueError("no row has a word")
    return " ".join(words)


def word_numbers(cell: str, text: str) -> list[str] | None:
    """The entries of an item's cell that has a number, or nothing, for each word: `3.1|0.4||7`."""
    entries = [entry.strip() for entry in cell.split("|")]
    fits = len(entries) == len(text.split()) and all(map(NUMBER.fullmatch, filter(None, entries)))
    return entries if fits else None
