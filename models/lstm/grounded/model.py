"""An ensemble of grounded LSTMs as a model of the analogy task."""

import os
import threading
from collections.abc import Mapping
from concurrent.futures import CancelledError, ThreadPoolExecutor
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from models.base import Description, Model, ModelUnavailable, Predictions
from models.lstm.grounded.settings import TrainingSettings
from models.lstm.grounded.world import World
from models.progress import progress_bar
from models.vectors.analogies import solve
from models.vectors.search import METHODS
from models.vectors.space import VectorSpace, unit_rows
from stimuli.study import Study
from stimuli.support.prose import listed
from stimuli.tasks import Task
from stimuli.tasks.analogy.task import TERMS, Analogy

if TYPE_CHECKING:
    from models.lstm.grounded.network import Learned

EXPOSURE_CAVEATS = {
    "uniform": "It heard every word equally often, so its domains are interchangeable. It can show whether "
    "truth conditions alone yield analogies. It is a control: differences between its domains are noise, and "
    "so is any correlation with people across domains.",
    "frequency": "It heard each word as often as the language uses it, so differences between its domains "
    "come from word frequency and from its seeds. It cannot show that people learn words this way.",
}
RAREST_FREQUENCY = 1e-8


class GroundedSettings(TrainingSettings):
    def build(self, study: Study) -> Model:
        return GroundedLSTM(study, self)


class GroundedLSTM(Model):
    kind = "lstm"
    scope = "it needs an analogy study whose words.csv has two domains or more."

    def __init__(self, study: Study, settings: GroundedSettings) -> None:
        super().__init__(study)
        self.settings = settings.model_copy(update={"language": settings.language or study.language})
        self.name = settings.name or f"grounded LSTM ({settings.exposure})"
        self.control = settings.exposure == "uniform"

    def supports(self, task: Task) -> bool:
        return isinstance(task, Analogy)

    def fingerprint(self) -> dict[str, Any]:
        return {**self.settings.model_dump(), "seed": self.study.seed}

    def describe(self, provenance: Mapping[str, Any]) -> Description:
        return Description(self.settings, METHODS)

    def answer(self, items: pd.DataFrame) -> Predictions:
        lexicon = self.study.lexicon
        words = lexicon.tested
        world = World(words)
        if len(world.domains) < 2:
            raise ModelUnavailable(self.scope)
        # A synonym in an item stands for the word that the network learned.
        spelling = {form: word.text for term in TERMS for form in items[term] if (word := lexicon.find(form))}
        asked = items.assign(
            **{term: items[term].map(lambda form: spelling.get(form, form)) for term in TERMS}
        )
        vocabulary = [word.text for word in words]
        if not asked[list(TERMS)].isin(vocabulary).all(axis=1).any():
            raise ModelUnavailable(
                f"it knows only the {len(words)} words of words.csv, and no item is made of them."
            )
        ensemble = self._train(world, self._exposure(vocabulary))
        if not all(np.isfinite(learned.embeddings).all() for learned in ensemble):
            raise ModelUnavailable("its training diverged. Lower learning_rate or weight_decay.")
        tables = [
            solve(VectorSpace(vocabulary, unit_rows(learned.embeddings)), asked, lexicon).assign(
                member=member
            )
            for member, learned in enumerate(ensemble, 1)
        ]
        return Predictions(
            self.name, self.kind, pd.concat(tables, ignore_index=True), self._facts(world, ensemble)
        )

    def _exposure(self, vocabulary: list[str]) -> np.ndarray:
        weights = np.ones(len(vocabulary))
        if self.settings.exposure == "frequency":
            from wordfreq import word_frequency

            try:
                weights = np.array([word_frequency(word, self.settings.language) for word in vocabulary])
            except (LookupError, ValueError, ImportError) as error:
                raise ModelUnavailable(
                    f"no word frequencies for '{self.settings.language}': {error}"
                ) from error
            weights = weights.clip(min=RAREST_FREQUENCY)
        return weights / weights.sum()

    def _train(self, world: World, exposure: np.ndarray) -> list["Learned"]:
        from models.lstm.grounded.network import train

        settings = self.settings
        bar = progress_bar(f"Training {self.name}", settings.networks * settings.steps, " steps")
        generators = np.random.default_rng(self.study.seed).spawn(settings.networks)
        pool = ThreadPoolExecutor(os.cpu_count())
        abandoned = threading.Event()

        def on_step() -> None:
            if abandoned.is_set():  # Ctrl-C reaches only the main thread.
                raise CancelledError
            bar.update()

        try:
            return list(pool.map(lambda rng: train(world, exposure, settings, rng, on_step), generators))
        finally:
            abandoned.set()
            pool.shutdown(cancel_futures=True)
            bar.close()

    def _facts(self, world: World, ensemble: list["Learned"]) -> dict[str, Any]:
        choices = max(len(world.word_domains) - len(TERMS), 1)
        accuracy = float(np.mean([learned.accuracy for learned in ensemble]))
        majority = float(np.mean([learned.majority for learned in ensemble]))
        caveats = [
            f"It chooses among {choices} words, not a whole vocabulary, so chance is 1/{choices}. An item's "
            f"score is the mean over {len(ensemble)} networks, which verified fresh scenes with accuracy "
            f"{accuracy:.2f} (majority baseline {majority:.2f}).",
            EXPOSURE_CAVEATS[self.settings.exposure],
        ]
        if world.arbitrary:
            cells = listed(" ".join(cell).strip() for cell in world.arbitrary)
            caveats.append(f"These cells are not quantifiers, so it learned them as rising degrees: {cells}.")
        verification = {"verification_accuracy": accuracy, "majority_baseline": majority}
        return {"chance": 1 / choices, **verification, "caveats": caveats}
