"""The sweep's jobs: training a network, or skip-gram on the same words, and scoring each checkpoint."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from models import lstm_folder
from models.base import CHECKPOINTS, CURVE, LSTM, SKIPGRAM
from models.language.model import scored
from models.loading import accelerator
from models.lstm.language.settings import TrainingSettings
from models.skipgram.settings import SkipGramSettings
from models.skipgram.study_corpus import on_a_worker
from models.skipgram.sweeps import kept_vectors
from models.surprisal.scorer import open_scorer
from models.sweeps.runner import Job, Tables
from models.vectors.model import Vectors, VectorSettings, takes_vectors
from models.vectors.space import VectorSpace
from models.vectors.store import open_space
from stimuli.study import Study
from stimuli.support.files import digest, scratch_folder

if TYPE_CHECKING:
    from models.lstm.language.passages import Passages

FACTS = "facts"
Scored = tuple[pd.DataFrame, dict[str, Any]]


@dataclass(frozen=True)
class TrainAndScore:
    """A job has a `member`, the `training` of its network, and the amounts of text in `words`.

    The last amount is all that the network reads. A job with `skipgram` settings trains those instead.
    """

    corpus: Path
    folder: Path
    study: Study
    items: pd.DataFrame
    threads: int
    on_cpu: bool

    def __call__(self, job: Job) -> Tables:
        from models.lstm.language.passages import Passages

        passages = Passages(on_a_worker(self.corpus), TrainingSettings(**job["training"]))
        return self._skipgram(job, passages) if "skipgram" in job else self._network(job, passages)

    def _network(self, job: Job, passages: "Passages") -> Tables:
        import torch

        from models.lstm.language.memory import check_fits
        from models.lstm.language.training import checkpoint_folder, train

        # Kept, so that new items are only scored, and for use elsewhere.
        name = digest([passages.corpus.facts["sha256"], job["training"], job["words"]])[:16]
        folder, early = self.folder / "networks" / name, job["words"][:-1]
        device, usual = accelerator(self.on_cpu) or torch.device("cpu"), torch.get_num_threads()
        check_fits(passages.settings, len(passages.vocabulary), device)
        torch.set_num_threads(self.threads)
        try:
            train(passages, folder, early, device)
            folders = [*(checkpoint_folder(folder, words) for words in early), folder]
            results = [self._scored(own) for own in folders]
        finally:
            torch.set_num_threads(usual)
        described = [
            {name: lstm_folder.read_config(own)[name] for name in ("words_seen", "perplexity")}
            | {"vocabulary": results[-1][1]["lstm"]["words"], "file": own.relative_to(self.folder).as_posix()}
            for own in folders
        ]
        return _tables(LSTM, job, results, described) | {FACTS: pd.DataFrame({FACTS: [results[-1][1]]})}

    def _scored(self, network: Path) -> Scored:
        if takes_vectors(self.study.task):
            return self._answers(open_space(str(network)))
        return scored(open_scorer(network, self.on_cpu), self.items.to_dict("records"), self.study, "")

    def _answers(self, space: VectorSpace) -> Scored:
        if not space.words:
            return pd.DataFrame({"item": []}), {}
        found = Vectors(self.study, VectorSettings(source="embeddings")).answer_from(space, self.items)
        return found.table.astype({"rank": float} if "rank" in found.table else {}), found.provenance

    def _skipgram(self, job: Job, passages: "Passages") -> Tables:
        results, described = [], []
        for words in job["words"]:
            with scratch_folder(self.folder) as scratch:
                text = passages.corpus.part(passages.text_until(words), scratch / "corpus")
                space, file = kept_vectors(text, SkipGramSettings(**job["skipgram"]), self.folder / "vectors")
                described.append(
                    {"words_seen": text.facts["tokens"], "vocabulary": len(space.words), "file": file}
                )
            results.append(self._answers(space))
        return _tables(SKIPGRAM, job, results, described)


def _tables(learner: str, job: Job, results: list[Scored], described: list[dict[str, Any]]) -> Tables:
    places = [{"learner": learner, "words": words, "member": job["member"]} for words in job["words"]]
    answers = [table.assign(**place) for place, (table, _) in zip(places, results, strict=True) if len(table)]
    checkpoints = [place | own for place, own in zip(places, described, strict=True)]
    return {CHECKPOINTS: pd.DataFrame(checkpoints)} | ({CURVE: pd.concat(answers)} if answers else {})
