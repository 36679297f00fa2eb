"""The cosine between the vectors of two words."""

from collections.abc import Mapping

import pandas as pd

from models.vectors.space import VectorSpace
from stimuli.support.text import fold_answer

COSINE = "cosine"


def cosines(space: VectorSpace, pairs: Mapping[str, tuple[str, str]], as_written: bool) -> pd.DataFrame:
    """By item. A pair with a word that has no vector is not covered, and names it as `missing`."""
    words = {word for pair in pairs.values() for word in pair}
    rows = space.rows_of({fold_answer(word) for word in words})
    row_of = {
        word: row
        for word in words
        if (row := space.spelt(word, rows[fold_answer(word)], as_written)) is not None
    }
    records = []
    for item, pair in pairs.items():
        missing = [word for word in pair if word not in row_of]
        value = None if missing else float(space.vectors[row_of[pair[0]]] @ space.vectors[row_of[pair[1]]])
        records.append((COSINE, item, "", not missing, value, "|".join(missing)))
    table = pd.DataFrame(records, columns=["method", "item", "response", "covered", COSINE, "missing"])
    return table.astype({COSINE: float}).round({COSINE: 6})
