"""Where the items' words, and their synonyms, are in a vocabulary."""

import numpy as np
import pandas as pd

from models.vectors.space import VectorSpace
from stimuli.answers.lexicon import Lexicon
from stimuli.support.text import alternatives, fold_answer
from stimuli.tasks.analogy.task import TERMS


class Spellings:
    def __init__(
        self, space: VectorSpace, items: pd.DataFrame, lexicon: Lexicon, as_written: bool = True
    ) -> None:
        """A term takes its commonest letter case, unless `as_written` and the vectors have the item's own."""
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
        self.row: dict[str, int] = {}
        for word in words:
            if variants := rows[fold_answer(word)]:
                exact = (row for row in variants if space.words[row] in (word, word.replace(" ", "_")))
                self.row[word] = next(exact, variants[0]) if as_written else variants[0]

    def written(self, row: int, keys: list[str]) -> str:
        """The row as an answer. A phrase has spaces, unless it is a right answer that is spelt with _."""
        for key in keys:
            if row in self._underscored[key]:
                return self._underscored[key][row]
        return self._words[row].replace("_", " ")

    def among(self, candidates: np.ndarray) -> set[str]:
        """The words, folded, of which some letter case or synonym is a candidate."""
        return {fold_answer(word) for word, rows in self.with_synonyms.items() if candidates[rows].any()}
