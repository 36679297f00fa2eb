"""[[models.language_lstm]]: LSTM language models on the researcher's corpus, scored as they learn."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Annotated, Any, Literal

import pandas as pd
from pydantic import Field

from models.base import (
    CHECKPOINTS,
    CURVE,
    LSTM,
    OPTION_PROBABILITIES,
    Description,
    Model,
    ModelUnavailable,
    Predictions,
)
from models.language import unprompted
from models.lstm.language.jobs import FACTS, TrainAndScore
from models.lstm.language.settings import TrainingSettings
from models.skipgram.settings import SkipGramSettings
from models.skipgram.study_corpus import StudyCorpus
from models.sweeps.runner import Job, Sweep, SweptModel, Tables
from models.vectors.model import Vectors, VectorSettings, takes_vectors
from stimuli.study import Study
from stimuli.support.files import digest
from stimuli.support.toml import Section
from stimuli.tasks import Task

if TYPE_CHECKING:
    from models.lstm.language.passages import Passages

WORDS = [100_000, 300_000, 1_000_000, 3_000_000, 10_000_000, 30_000_000, 100_000_000]


class ComparisonSettings(Section):
    """Skip-gram's, with defaults for little text. It has the LSTM's dimensions and seeds."""

    window: int = Field(default=5, ge=1, le=100)
    min_count: int = Field(default=10, ge=1)
    subsample: float = Field(default=1e-3, ge=0, le=1)
    learning_rate: float = Field(default=0.1, gt=0, le=1)
    positional: bool = False
    static: bool = False


class LanguageLSTMSettings(Section):
    corpus: str = Field(min_length=1)
    name: str = Field("LSTM", min_length=1)
    networks: int = Field(3, ge=1, le=1000)
    words: list[Annotated[int, Field(ge=1)]] = WORDS
    training: TrainingSettings = TrainingSettings()
    skipgram: ComparisonSettings = ComparisonSettings()
    threads: int = Field(1, ge=1, le=1024)
    device: Literal["auto", "cpu"] = "auto"

    def build(self, study: Study) -> Model:
        return LanguageLSTMs(study, self)


class LanguageLSTMs(SweptModel):
    """Its predictions are the trained networks', as an ensemble."""

    scope = (
        "an LSTM language model takes no prompts, so it needs a task with texts to score or words to compare."
    )

    def __init__(self, study: Study, settings: LanguageLSTMSettings) -> None:
        super().__init__(study)
        self.settings, self.name = settings, settings.name
        self.corpus = StudyCorpus(study.folder, settings.corpus)
        self.vectors = Vectors(study, VectorSettings(source=self.name)) if takes_vectors(study.task) else None
        self.kind = "vectors" if self.vectors else "language-model"
        self.unprompted = list(unprompted.METHODS.get(study.task.computed, ()))

    def supports(self, task: Task) -> bool:
        return takes_vectors(task) or task.computed in unprompted.METHODS

    def _trainings(self) -> list[TrainingSettings]:
        training = self.settings.training
        first = training.seed if "seed" in training.model_fields_set else self.study.seed
        seeds = ((first + number) % 2**32 for number in range(self.settings.networks))
        return [training.model_copy(update={"seed": seed}) for seed in seeds]

    def fingerprint(self) -> dict[str, Any]:
        inputs = self.settings.model_dump(
            exclude={"name", "threads"} | (set() if self.vectors else {"skipgram"})
        )
        inputs |= {"corpus": [self.corpus.path.name, self.corpus.stamp()]}
        inputs |= {"training": self._trainings()[0].model_dump()}
        if self.vectors:
            return inputs | {"sections_sha256": digest(self.study.questions.to_numpy().tolist())}
        return inputs | {"unprompted": self.unprompted, "language": self.study.language}

    def further_inputs(self, items: pd.DataFrame) -> list[Any]:
        if self.vectors:
            return self.vectors.further_inputs(items)
        return [unprompted.inputs(item, self.study.task) for item in items.to_dict("records")]

    def describe(self, provenance: Mapping[str, Any]) -> Description:
        portable = {"corpus": self.corpus.path.name}
        methods = self.vectors.methods if self.vectors else self.unprompted
        revision = provenance.get("files_sha256") or self.corpus.digest()
        return Description(self.settings.model_copy(update=portable), methods, revision)

    def answer(self, items: pd.DataFrame) -> Predictions:
        from models.lstm.language.passages import Passages, TooLittleText

        try:
            passages = Passages(self.corpus.tokenised(), self.settings.training)
        except TooLittleText as error:
            raise ModelUnavailable(error.message) from error
        total = self.settings.training.epochs * passages.words
        amounts = sorted({0, *(words for words in self.settings.words if words < total), total})
        tables = self._train_and_score(passages, amounts, items.sort_values("item"))
        facts, curve = tables.pop(FACTS)[FACTS][0], tables[CURVE]
        trained = curve[curve["learner"].eq(LSTM) & curve["words"].eq(total)].drop(
            columns=["learner", "words"]
        )
        if self.settings.networks > 1:  # The report would take one member's for the ensemble's.
            facts.pop("sections", None)
        tables[CURVE] = curve.drop(columns=[OPTION_PROBABILITIES, "second", "third"], errors="ignore")
        last = tables[CHECKPOINTS].set_index(["learner", "words"]).loc[[(LSTM, total)]]
        facts.pop("file_sha256", None)
        facts["lstm"] |= {"networks": self.settings.networks, "perplexity": float(last["perplexity"].mean())}
        facts.setdefault("chance", self.study.task.chance_on(items.to_dict("records")) or None)
        asked = self.settings.words if "words" in self.settings.model_fields_set else []
        facts |= {"files_sha256": self.corpus.digest(), "skipped_words": sorted(set(asked) - set(amounts))}
        return Predictions(self.name, self.kind, trained, facts, tables)

    def _train_and_score(self, passages: "Passages", amounts: list[int], items: pd.DataFrame) -> Tables:
        from joblib import cpu_count

        from models.loading import accelerator
        from models.lstm.language.memory import bytes_needed
        from models.skipgram.memory import available_bytes

        settings, study, on_cpu = self.settings, self.study, self.settings.device == "cpu"
        jobs: list[Job] = [
            {"member": member, "training": training.model_dump(), "words": amounts}
            for member, training in enumerate(self._trainings(), 1)
        ]
        if self.vectors:
            jobs += [
                job | {"words": amounts[1:], "skipgram": self._skipgram(job["training"])} for job in jobs
            ]
        folder = self.sweep_folder.absolute()
        work = TrainAndScore(passages.corpus.folder, folder, study, items, settings.threads, on_cpu)
        inputs = {
            "corpus": passages.corpus.facts["sha256"],
            "items": items[["item", *study.task.required, study.task.key]].to_numpy().tolist(),
            "further": self.further_inputs(items),
            "synonyms": [study.lexicon.forms(word.text) for word in study.lexicon.words],
            "reading": {
                key: self.fingerprint().get(key) for key in ("sections_sha256", "language", "device")
            },
        }
        fitting = available_bytes() // bytes_needed(settings.training, len(passages.vocabulary))
        at_once = 1 if accelerator(on_cpu) else max(min(fitting, cpu_count() // settings.threads), 1)
        return self.run(Sweep(f"Training {self.name}", work, jobs, inputs, local_limit=at_once))

    def _skipgram(self, training: dict[str, Any]) -> dict[str, Any]:
        shared = {name: training[name] for name in ("dims", "seed")}
        return SkipGramSettings(**self.settings.skipgram.model_dump(), **shared).model_dump()
