"""[[models.skipgram]]: a sweep of skip-gram models over the researcher's corpus."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

import pandas as pd
from pydantic import Field

from models.base import Description, Model, ModelUnavailable, Predictions
from models.skipgram.settings import SkipGramSettings
from models.skipgram.study_corpus import StudyCorpus
from models.skipgram.sweeps import AXES, Grid, Kind, TrainAndScore, rare_word_threshold
from models.sweeps.runner import Job, Sweep, SweptModel, Tables
from models.vectors.search import METHODS
from stimuli.answers.scoring import score
from stimuli.study import Study
from stimuli.support.errors import UserError
from stimuli.support.toml import Section
from stimuli.tasks import Task
from stimuli.tasks.analogy.task import TERMS, Analogy

if TYPE_CHECKING:
    from models.skipgram.corpus import Corpus

SIZE_STUDY_DOMAINS = ["person", "object"]


class SweepSettings(Section):
    corpus: str = Field(min_length=1)
    name: str = Field("skip-gram", min_length=1)
    sweeps: list[Kind] = Field(["contexts"], min_length=1)
    grid: Grid = Grid()
    training: SkipGramSettings = SkipGramSettings()

    def build(self, study: Study) -> Sequence[Model]:
        if varied := sorted(self.training.model_fields_set.intersection(AXES)):
            raise UserError(
                f"{study.settings_path}, [[models.skipgram]]: the sweep varies {varied[0]}. "
                f"Write grid.{varied[0]} = [...] in place of training.{varied[0]}."
            )
        return [SkipGramSweep(study, self, kind) for kind in self.sweeps]


class SkipGramSweep(SweptModel):
    kind = "vectors"
    scope = "word vectors can answer analogies only."

    def __init__(self, study: Study, settings: SweepSettings, sweep: Kind) -> None:
        super().__init__(study)
        self.settings, self.sweep, self.name = settings, sweep, f"{settings.name} ({sweep})"
        self.corpus = StudyCorpus(study.folder, settings.corpus)

    def supports(self, task: Task) -> bool:
        return isinstance(task, Analogy)

    def fingerprint(self) -> dict[str, Any]:
        grid = self.settings.grid
        return {
            "sweep": self.sweep,
            "corpus": [self.corpus.path.name, self.corpus.stamp()],
            "training": [
                self._training(point, size) for size in self._sizes() for point in grid.points(self.sweep)
            ],
            "sentences": self._sizes(),
            "seed": self.study.seed,
        }

    def further_inputs(self, items: pd.DataFrame) -> dict[str, list[str]]:
        return {"asked": self._asked(items)["item"].tolist(), "paradigm": self._paradigm()}

    def _asked(self, items: pd.DataFrame) -> pd.DataFrame:
        """As in the paper, corpus size is tested on person and object alone, if the study has them."""
        within = items[list(self.study.task.factors)].isin(SIZE_STUDY_DOMAINS).all(axis=1)
        return items[within] if self.sweep == "corpus size" and within.any() else items

    def _paradigm(self) -> list[str]:
        return [word.text for word in self.study.lexicon.tested]

    def describe(self, provenance: Mapping[str, Any]) -> Description:
        settings = self.settings.model_copy(update={"corpus": self.corpus.path.name, "sweeps": [self.sweep]})
        return Description(settings, METHODS, provenance.get("files_sha256") or self.corpus.digest())

    def _sizes(self) -> list[int]:
        """In sentences, with 0 for the whole corpus."""
        return sorted(set(self.settings.grid.sentences)) if self.sweep == "corpus size" else [0]

    def _training(self, point: dict[str, Any], sentences: int) -> dict[str, Any]:
        defaults = {"seed": self.study.seed} | (
            {"min_count": rare_word_threshold(sentences)} if sentences else {}
        )
        chosen = self.settings.training.model_dump(exclude_unset=True)
        return SkipGramSettings.model_validate(defaults | chosen | point).model_dump()

    def answer(self, items: pd.DataFrame) -> Predictions:
        whole = self.corpus.tokenised()
        samples = {
            size: self._sample(whole, size) for size in self._sizes() if size <= whole.facts["sentences"]
        }
        if not samples:
            raise ModelUnavailable(
                f"the corpus has {whole.facts['sentences']:,} sentences, fewer than the smallest sample. "
                "Set grid.sentences."
            )
        tables = self._train_and_score(whole, samples, self._asked(items)[["item", *TERMS, "b_star"]])
        return self._best(tables, items, whole, [size for size in self._sizes() if size not in samples])

    def _sample(self, whole: "Corpus", sentences: int) -> "Corpus":
        from models.skipgram.corpus import Corpus

        if not sentences:
            return whole
        folder = whole.folder.with_name(f"{sentences}-sentences-seed-{self.study.seed}")
        return (
            Corpus(folder)
            if Corpus(folder).is_complete()
            else whole.sample(sentences, self.study.seed, folder)
        )

    def _train_and_score(self, whole: "Corpus", samples: dict[int, "Corpus"], items: pd.DataFrame) -> Tables:
        from joblib import cpu_count

        from models.skipgram.memory import available_bytes, bytes_needed

        jobs: list[Job] = []
        needed = 1
        for size, corpus in samples.items():
            for point in self.settings.grid.points(self.sweep):
                training = self._training(point, size)
                jobs.append({"setting": len(jobs) + 1, "corpus": corpus.folder.name, "training": training})
                needed = max(needed, bytes_needed(corpus, SkipGramSettings(**training)))
        lexicon = self.study.lexicon
        work = TrainAndScore(whole.folder.parent, (self.sweep_folder / "vectors").absolute(), items, lexicon)
        inputs = {
            "corpus": whole.facts["sha256"],
            "items": items.to_numpy().tolist(),
            "synonyms": [lexicon.forms(word.text) for word in lexicon.words],
            "paradigm": self._paradigm(),
        }
        at_once = max(min(available_bytes() // needed, cpu_count() // self.settings.training.threads), 1)
        return self.run(Sweep(f"Training {self.name}", work, jobs, inputs, local_limit=at_once))

    def _best(self, tables: Tables, items: pd.DataFrame, whole: "Corpus", skipped: list[int]) -> Predictions:
        """As in the paper, the setting that does best by the offset method stands for the sweep."""
        answers, settings = tables["answers"], tables["settings"].set_index("setting")
        offset = answers[answers["method"] == "offset"].merge(items[["item", "b_star"]])
        offset["correct"] = score(offset, self.study.task, self.study.lexicon.as_typed())
        totals = offset.groupby("setting")[["correct", "covered"]].sum()
        best = int(totals.nlargest(1, ["correct", "covered"]).index[0])
        every = pd.MultiIndex.from_product(
            [answers["method"].unique(), items["item"]], names=["method", "item"]
        )
        table = (
            answers[answers["setting"] == best]
            .drop(columns="setting")
            .set_index(["method", "item"])
            .reindex(every)
        )
        table = table.assign(covered=table["covered"].eq(True), trivial=table["trivial"].eq(True))
        chosen = settings.loc[best]
        caveats = [
            f"These are the answers of the best of {len(settings)} settings (window {chosen['window']}, "
            f"{'' if chosen['positional'] else 'non'}positional, "
            f"{'static' if chosen['static'] else 'dynamic'}, {chosen['dims']} dimensions, "
            f"{chosen['tokens']:,} words). It was picked on these same items, so its accuracy is optimistic."
        ]
        if self.settings.training.threads > 1:
            caveats.append(
                "Trained on several threads, so a second run would not give exactly the same vectors."
            )
        facts = {
            "sweep": self.sweep,
            "best_setting": best,
            "paradigm_words": int(chosen["paradigm_words"]),
            "corpus": whole.facts,
            "files_sha256": self.corpus.digest(),
            "skipped_sentences": skipped,
        }
        chance = 1 / max(int(chosen["vocabulary"]) - len(TERMS), 1)
        return Predictions(
            self.name, self.kind, table.reset_index(), {**facts, "chance": chance, "caveats": caveats}, tables
        )
