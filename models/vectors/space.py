"""A vocabulary with unit vectors."""

import unicodedata
from collections.abc import Collection
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from stimuli.support.text import APOSTROPHES

# Folding many words as one text is much quicker than word by word, and this many take little memory.
FOLDED_AT_ONCE = 2**16


@dataclass(frozen=True)
class VectorSpace:
    words: list[str]
    """In the file's order, which by convention is the most frequent first."""
    vectors: np.ndarray
    """float32 rows of length one, perhaps memory-mapped."""
    facts: dict[str, Any] = field(default_factory=dict)

    def rows_of(self, forms: Collection[str]) -> dict[str, list[int]]:
        """The rows that spell each folded form, in any letter case and with _ for a space."""
        wanted = {form.replace("_", " ") for form in forms}
        rows: dict[str, list[int]] = {}
        for first in range(0, len(self.words), FOLDED_AT_ONCE):
            for row, word in enumerate(_folded(self.words[first : first + FOLDED_AT_ONCE]), first):
                if word in wanted:
                    rows.setdefault(word, []).append(row)
        return {form: rows.get(form.replace("_", " "), []) for form in forms}

    def candidates(self, most_frequent: int | None = None, lower_case_only: bool = False) -> np.ndarray:
        """Which rows may be an answer: the first so many, and of these the ones without a capital."""
        words = self.words[:most_frequent]
        allowed = np.zeros(len(self.words), bool)
        allowed[: len(words)] = [word == word.lower() for word in words] if lower_case_only else True
        return allowed


def _folded(words: list[str]) -> list[str]:
    text = unicodedata.normalize("NFC", "\n".join(words)).casefold().replace("_", " ")
    for curly in APOSTROPHES:
        text = text.replace(chr(curly), "'")
    return unicodedata.normalize("NFC", text).split("\n")


def unit_rows(matrix: np.ndarray) -> np.ndarray:
    matrix = np.asarray(matrix, dtype=np.float32)
    lengths = np.sqrt(np.einsum("ij,ij->i", matrix, matrix, dtype=np.float64))
    return (matrix / lengths[:, None]).astype(np.float32)
