import numpy as np
import pytest

from stimuli.study import Study
from tests.editing import append, without_models


@pytest.fixture
def vector_study(folder):
    """A study whose one model is a file in which each word is exactly its domain plus its cell."""
    words = Study(folder).lexicon.tested
    features = list(dict.fromkeys(feature for word in words for feature in (word.domain, word.cell)))
    lines = []
    for word in words:
        vector = np.array([feature in (word.domain, word.cell) for feature in features], float)
        lines.append(" ".join([word.text, *map(str, vector)]) + "\n")
    (folder / "ideal.txt").write_text("".join(lines))
    without_models(folder)
    append(folder / "study.toml", '[[models.vectors]]\nsource = "ideal.txt"')
    return folder
