"""A vocabulary with unit vectors."""

import unicodedata
from collections.abc import Collection
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from stimuli.text import APOSTROPHES


@dataclass(frozen=True)
class VectorSpace:
    words: list[str]
    """In the file's order, which by convention is the most frequent first."""
    vectors: np.ndarray
    """float32 rows of length one, perhaps memory-mapped."""
    facts: dict[str, Any] = field(default_factory=dict)

    def rows_of(self, forms: Collection[str]) -> dict[str, list[int]]:
        """The rows that spell each folded form, in any letter case and with _ for a space."""
        # Folding the vocabulary as one text is many times quicker than folding word by word.
        text = unicodedata.normalize("NFC", "\n".join(self.words)).casefold().replace("_", " ")
        for curly in APOSTROPHES:
            text = text.replace(chr(curly), "'")
        wanted = {form.replace("_", " ") for form in forms}
        rows: dict[str, list[int]] = {}
        for row, word in enumerate(unicodedata.normalize("NFC", text).split("\n")):
            if word in wanted:
                rows.setdefault(word, []).append(row)
        return {form: rows.get(form.replace("_", " "), []) for form in forms}


def unit_rows(matrix: np.ndarray) -> np.ndarray:
    matrix = np.asarray(matrix, dtype=np.float32)
    lengths = np.sqrt(np.einsum("ij,ij->i", matrix, matrix, dtype=np.float64))
    return (matrix / lengths[:, None]).astype(np.float32)
