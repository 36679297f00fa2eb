"""Word vectors as a model of analogies, and of how alike two words are."""

from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, Literal

import numpy as np
import pandas as pd
from pydantic import Field

from models import lstm_folder
from models.base import Description, Model, ModelUnavailable, Predictions
from models.vectors.analogies import section_scores, solve
from models.vectors.cosines import COSINE, cosines
from models.vectors.paradigm import with_paradigm_responses
from models.vectors.search import METHODS
from models.vectors.space import Spellings, VectorSpace
from models.vectors.store import is_named, open_space, revision, stamp
from stimuli.study import Study
from stimuli.support.errors import UserError
from stimuli.support.files import digest
from stimuli.support.prose import listed, plural
from stimuli.support.text import alternatives
from stimuli.support.toml import Section
from stimuli.tasks import Task
from stimuli.tasks.analogy.task import TERMS, Analogy

INPUT_TABLE = (
    "These vectors are a transformer's input table, not a skip-gram model. They have only the words that its "
    "tokeniser keeps whole."
)


class VectorSettings(Section):
    source: str = Field(min_length=1)
    name: str = ""
    most_frequent: int | None = Field(default=None, ge=1)
    lower_case_only: bool = False
    term_case: Literal["as-written", "commonest"] = "as-written"

    @classmethod
    def from_command_line(cls, sources: Sequence[str]) -> list["VectorSettings"]:
        """Paths typed in a command start from the current folder, not the study's, and must exist."""
        paths = {source: Path(source).expanduser() for source in sources if not is_named(source)}
        for source, path in paths.items():
            if not (path.is_file() or lstm_folder.is_lstm(path)):
                raise UserError(
                    f"--vectors {source}: no such file. Give a file, an LSTM's folder, gensim:NAME, hf:REPO "
                    "or none."
                )
        names = Counter(path.name for path in paths.values())
        return [
            cls(source=str(paths[source].absolute()), name=source if names[paths[source].name] > 1 else "")
            if source in paths
            else cls(source=source)
            for source in dict.fromkeys(sources)
        ]

    def build(self, study: Study) -> Model:
        return Vectors(study, self)


def takes_vectors(task: Task) -> bool:
    return isinstance(task, Analogy) or task.computed == "word pair"


class Vectors(Model):
    kind = "vectors"
    scope = "word vectors can answer analogies, and compare pairs of words, only."

    def __init__(self, study: Study, settings: VectorSettings) -> None:
        super().__init__(study)
        self.settings = settings
        self.path = None if is_named(settings.source) else study.folder / Path(settings.source).expanduser()
        self.name = settings.name or (self.path.name if self.path else settings.source)
        self.methods: Sequence[str] = [COSINE] if study.task.computed else METHODS

    def supports(self, task: Task) -> bool:
        return takes_vectors(task)

    def fingerprint(self) -> dict[str, Any]:
        inputs = self.settings.model_dump()
        if self.path:
            inputs |= {"source": self.path.name, "file": stamp(self.path)}
        if len(self.study.questions):
            inputs["sections_sha256"] = digest(self.study.questions.to_numpy().tolist())
        return inputs

    def further_inputs(self, items: pd.DataFrame) -> list[str]:
        return [word.text for word in self.study.lexicon.tested]

    def describe(self, provenance: Mapping[str, Any]) -> Description:
        settings = self.settings.model_copy(update={"source": self.path.name} if self.path else {})
        ran = provenance.get("revision") or provenance.get("file_sha256")
        return Description(settings, self.methods, ran or revision(self.path or self.settings.source))

    def answer(self, items: pd.DataFrame) -> Predictions:
        space = open_space(str(self.path.absolute()) if self.path else self.settings.source)
        return self.answer_from(space, items)

    def answer_from(self, space: VectorSpace, items: pd.DataFrame) -> Predictions:
        settings, lexicon = self.settings, self.study.lexicon
        if self.study.task.computed:
            return self._cosines(space, items)
        candidates = space.candidates(settings.most_frequent, settings.lower_case_only)
        count = int(candidates.sum())
        if not count:
            raise ModelUnavailable("lower_case_only leaves it no word to answer with. Remove that setting.")
        # A benchmark's line may have another key than its item.
        lines = self.study.questions.merge(items[["item", *TERMS]])
        as_written = settings.term_case == "as-written"
        spellings = Spellings(space, pd.concat([items, lines]), lexicon, as_written)
        table = solve(space, items, lexicon, candidates, spellings)
        table, paradigm_words = with_paradigm_responses(table, space, items, lexicon, as_written)
        facts = {
            **space.facts,
            "candidates": count,
            "paradigm_words": paradigm_words,
            "chance": _chance(items, spellings, candidates),
            "caveats": self._caveats(items, spellings, candidates),
        }
        if len(self.study.questions):
            known = spellings.among(candidates)
            facts["sections"] = section_scores(table, items, known, self.study)
        return Predictions(self.name, self.kind, table, facts)

    def _cosines(self, space: VectorSpace, items: pd.DataFrame) -> Predictions:
        task = self.study.task
        pairs = {item["item"]: pair for item in items.to_dict("records") if (pair := task.word_pair(item))}
        table = cosines(space, pairs, self.settings.term_case == "as-written")
        caveats = [INPUT_TABLE] * self.settings.source.startswith("hf:")
        if lacking := sorted({word for cell in table["missing"] for word in cell.split("|") if word}):
            caveats.append(
                f"It lacks {plural(len(lacking), 'word')}, whose pairs are left out: {listed(lacking, 12)}."
            )
        return Predictions(
            self.name, self.kind, table, {**space.facts, "values_only": [COSINE], "caveats": caveats}
        )

    def _caveats(self, items: pd.DataFrame, spellings: Spellings, candidates: np.ndarray) -> list[str]:
        caveats = []
        if self.settings.source.startswith("hf:"):
            caveats.append(INPUT_TABLE)
            if self.settings.most_frequent:
                caveats.append("A tokeniser's order of words follows their frequency only roughly.")
        if not candidates.all():
            right = (
                [row for key in alternatives(cell) for row in spellings.with_synonyms[key]]
                for cell in items["b_star"]
            )
            barred = sum(bool(rows) and not candidates[rows].any() for rows in right)
            caveats.append(
                f"Its answers are limited to {candidates.sum():,} of its {len(candidates):,} words, which "
                f"rules out the right answer to {plural(barred, 'item')}."
            )
        return caveats


def _chance(items: pd.DataFrame, spellings: Spellings, candidates: np.ndarray) -> float:
    """One in the number of candidates that are not an item's terms, averaged over the covered items."""
    rows = items[list(TERMS)].map(spellings.row.get).dropna().to_numpy(int)
    terms = candidates[rows].sum(axis=1) if len(rows) else len(TERMS)
    return float(np.mean(1 / np.maximum(candidates.sum() - terms, 1)))
