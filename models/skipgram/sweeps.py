"""The grids of Linzen et al. (2016), and the job that trains and scores one point of a grid."""

from dataclasses import dataclass
from itertools import product
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import numpy as np
import pandas as pd
from pydantic import Field

from models.skipgram.settings import SkipGramSettings
from models.skipgram.study_corpus import on_a_worker
from models.sweeps.runner import Job, Tables
from models.vectors.analogies import solve
from models.vectors.formats import read_vector_file
from models.vectors.paradigm import with_paradigm_responses
from models.vectors.space import VectorSpace, unit_rows
from stimuli.answers.lexicon import Lexicon
from stimuli.support.files import digest
from stimuli.support.toml import Section

if TYPE_CHECKING:
    from models.skipgram.corpus import Corpus

Kind = Literal["contexts", "corpus size"]

AXES = ("dims", "window", "positional", "static")
CONTEXTS: dict[str, list[Any]] = {
    "dims": [500],
    "window": [2, 5, 10],
    "positional": [False, True],
    "static": [False, True],
}
PAPER_GRIDS: dict[Kind, dict[str, list[Any]]] = {
    "contexts": CONTEXTS,
    "corpus size": CONTEXTS | {"dims": [100, 300, 500], "static": [True]},
}
PAPER_SENTENCES = [100_000, 1_000_000, 3_000_000, 10_000_000]


class Grid(Section):
    """Each list, if given, takes the place of the paper's."""

    dims: list[Annotated[int, Field(ge=1, le=10_000)]] | None = Field(default=None, min_length=1)
    window: list[Annotated[int, Field(ge=1, le=100)]] | None = Field(default=None, min_length=1)
    positional: list[bool] | None = Field(default=None, min_length=1)
    static: list[bool] | None = Field(default=None, min_length=1)
    sentences: list[Annotated[int, Field(ge=1)]] = Field(default=PAPER_SENTENCES, min_length=1)

    def points(self, kind: Kind) -> list[dict[str, Any]]:
        values = [dict.fromkeys(getattr(self, axis) or PAPER_GRIDS[kind][axis]) for axis in AXES]
        return [dict(zip(AXES, point, strict=True)) for point in product(*values)]


def rare_word_threshold(sentences: int) -> int:
    """The paper's for its four samples, and for another size that of the next smaller one."""
    return 100 if sentences >= 10_000_000 else 50 if sentences >= 3_000_000 else 10


@dataclass(frozen=True)
class TrainAndScore:
    """A job names a tokenised `corpus` within `corpora`, and holds its `training` settings."""

    corpora: Path
    vectors_folder: Path
    items: pd.DataFrame
    lexicon: Lexicon

    def __call__(self, job: Job) -> Tables:
        corpus, settings = on_a_worker(self.corpora / job["corpus"]), SkipGramSettings(**job["training"])
        described = {axis: getattr(settings, axis) for axis in (*AXES, "min_count")}
        described |= {name: corpus.facts[name] for name in ("sentences", "tokens")}
        space, file = kept_vectors(corpus, settings, self.vectors_folder)
        answers = solve(space, self.items, self.lexicon).astype({"rank": float})
        answers, paradigm_words = with_paradigm_responses(answers, space, self.items, self.lexicon)
        row = {"setting": job["setting"], **described, "vocabulary": len(space.words), "file": file}
        row["paradigm_words"] = paradigm_words
        return {"settings": pd.DataFrame([row]), "answers": answers.assign(setting=job["setting"])}


def kept_vectors(corpus: "Corpus", settings: SkipGramSettings, folder: Path) -> tuple[VectorSpace, str]:
    """With their file, which is kept so that new items are only scored, and for use elsewhere."""
    from models.skipgram.memory import check_fits
    from models.skipgram.output import write_vectors
    from models.skipgram.training import train
    from models.skipgram.vocabulary import NothingToLearn

    path = folder / f"{digest([corpus.facts['sha256'], settings.model_dump()])[:16]}.bin"
    try:
        if not path.is_file():
            check_fits(corpus, settings)
            write_vectors(path, *train(corpus, settings, progress=False))
    except NothingToLearn:  # A result like any other: no item is covered.
        return VectorSpace([], np.empty((0, settings.dims), np.float32)), ""
    return _read_space(path), f"{folder.name}/{path.name}"


def _read_space(path: Path) -> VectorSpace:
    blocks = [(words, unit_rows(matrix)) for words, matrix in read_vector_file(path)]
    return VectorSpace(
        [word for words, _ in blocks for word in words], np.concatenate([rows for _, rows in blocks])
    )
