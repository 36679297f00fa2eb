"""A vocabulary with unit vectors, and where the items' words and their synonyms are in it."""

import unicodedata
from collections.abc import Collection
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from stimuli.answers.lexicon import Lexicon
from stimuli.support.text import APOSTROPHES, alternatives, fold_answer
from stimuli.tasks.analogy.task import TERMS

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

    def spelt(self, word: str, variants: list[int], as_written: bool) -> int | None:
        """Of a word's rows, that of its commonest letter case unless `as_written` and one has its own."""
        exact = (row for row in variants if as_written and self.words[row] in (word, word.replace(" ", "_")))
        return next(exact, next(iter(variants), None))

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


class Spellings:
    def __init__(
        self, space: VectorSpace, items: pd.DataFrame, lexicon: Lexicon, as_written: bool = True
    ) -> None:
        self._words = space.words
        words = {word for term in TERMS for word in items[term].unique()}
        words.update(key for cell in items["b_star"].unique() for key in alternatives(cell))
        forms = {word: lexicon.forms(word) for word in words}
        rows = space.rows_of({form for own in forms.values() for form in own})
        self.with_synonyms = {
            word: [row for form in own for row in rows[form]] for word, own in forms.items()
        }
        self._underscored = {
            word: {row: form for form in own if "_" in form for row in rows[form]}
            for word, own in forms.items()
        }
        found = {word: space.spelt(word, rows[fold_answer(word)], as_written) for word in words}
        self.row = {word: row for word, row in found.items() if row is not None}

    def written(self, row: int, keys: list[str]) -> str:
        """The row as an answer. A phrase has spaces, unless it is a right answer that is spelt with _."""
        for key in keys:
            if row in self._underscored[key]:
                return self._underscored[key][row]
        return self._words[row].replace("_", " ")

    def among(self, candidates: np.ndarray) -> set[str]:
        """The words, folded, of which some letter case or synonym is a candidate."""
        return {fold_answer(word) for word, rows in self.with_synonyms.items() if candidates[rows].any()}
