"""Training a language model into a folder, resumably."""

import json
import math
import time
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import torch
from filelock import FileLock, Timeout
from safetensors import SafetensorError, safe_open
from safetensors.torch import save_file

from models import lstm_folder
from models.lstm.language.network import Network
from models.lstm.language.passages import END_ROW, PADDING, Passages
from models.lstm.language.settings import PASSAGE, TrainingSettings
from models.progress import progress_bar
from stimuli.support.errors import UserError
from stimuli.support.files import atomic_file

WARM_UP = 0.01
SAVE_SECONDS = 60
LOCK, CHECKPOINTS = ".lock", "checkpoints"
Config = dict[str, Any]


class Trainer:
    """All that is random in a round comes from its number.

    So that number, the weights and the optimisers are enough to go on exactly as if nothing had happened.
    """

    def __init__(self, passages: Passages, device: torch.device) -> None:
        self.passages, self.settings = passages, passages.settings
        self.network = Network(passages.counts, self.settings, device)
        self.rounds = self.settings.epochs * passages.epoch_rounds
        self.round = self.words_seen = 0

    def steps(self) -> Iterator[int]:
        """Learns from the next round, and gives the number of words in each step after taking it."""
        settings, tokens = self.settings, self.passages.read(self.passages.of_round(self.round))
        epoch, batch = divmod(self.round, self.passages.epoch_rounds)
        rng, state = np.random.default_rng([settings.seed, epoch, batch + 1]), self.network.zero_state()
        for start in range(0, PASSAGE, settings.bptt):
            part = tokens[start : start + settings.bptt + 1]
            if (part[1] == PADDING).all():
                break
            done = (self.round + (start + 1) / (PASSAGE + 1)) / self.rounds
            state = self.network.learn(part, state, min(done / WARM_UP, (1 - done) / (1 - WARM_UP)), rng)
            words = int(np.count_nonzero(part[1:] > END_ROW))
            self.words_seen += words
            yield words
        self.round += 1

    def perplexity(self) -> float:
        found = self.network.perplexity(self.passages.read(self.passages.held_out))
        if not math.isfinite(found):
            raise self.diverged()
        return found

    def diverged(self) -> UserError:
        return UserError("Training diverged. Start afresh with a lower --learning-rate and --embedding-rate.")


def checkpoint_folder(folder: Path, words: int) -> Path:
    return folder / CHECKPOINTS / f"{words}-words"


def plan(settings: TrainingSettings, checkpoints: Collection[int]) -> Config:
    """With the corpus, all that decides what a run writes."""
    return {**settings.model_dump(), "checkpoint": sorted(set(checkpoints))}


def earlier_run(folder: Path) -> Config | None:
    """The config of the model in the folder, or of its unfinished training."""
    if lstm_folder.is_trained_here(folder):
        return lstm_folder.read_config(folder)
    if not (path := folder / lstm_folder.UNFINISHED).is_file():
        return None
    try:
        with safe_open(path, "pt") as file:
            return json.loads(file.metadata()["config"])
    except (SafetensorError, KeyError, TypeError, ValueError) as error:
        raise UserError(f"{path}: it is damaged. Delete it, and training starts again.") from error


def check_same(folder: Path, training: Config, sha256: str | None = None) -> None:
    """A folder holds one run. Nothing that took hours is overwritten."""
    if (earlier := earlier_run(folder)) is None:
        return
    had = earlier["training"]
    differences = [
        f"--{name.replace('_', '-')} was {had.get(name)}"
        for name in training
        if training[name] != had.get(name)
    ]
    differences += ["the corpus was another"] * (sha256 not in (None, earlier["corpus"]["sha256"]))
    if differences:
        raise UserError(
            f"{folder}: it holds another run, in which {', '.join(differences)}. "
            "Repeat that run's command, name another folder, or delete this one."
        )


def train(
    passages: Passages,
    folder: Path,
    checkpoints: Collection[int] = (),
    device: torch.device | None = None,
    tell: Callable[[str], object] | None = None,
) -> Config:
    """Goes on from whatever the folder holds, and gives the finished model's config.

    Each of `checkpoints` is a number of words, after which the model is saved too. `tell` gets the news.
    """
    config: Config = {
        "training": plan(passages.settings, checkpoints),
        "corpus": passages.corpus.facts,
        **passages.baseline(),
    }
    with _alone_in(folder):
        check_same(folder, config["training"], config["corpus"]["sha256"])
        if not lstm_folder.is_trained_here(folder):
            _Run(Trainer(passages, device or torch.device("cpu")), folder, config, tell).finish()
        (folder / lstm_folder.UNFINISHED).unlink(missing_ok=True)
    return lstm_folder.read_config(folder)


@contextmanager
def _alone_in(folder: Path) -> Iterator[None]:
    folder.mkdir(parents=True, exist_ok=True)
    try:
        with FileLock(folder / LOCK, blocking=False):
            yield
    except Timeout as error:
        raise UserError(f"{folder}: another run is training into it. Wait for that, or stop it.") from error


class _Run:
    def __init__(
        self, trainer: Trainer, folder: Path, config: Config, tell: Callable[[str], object] | None
    ) -> None:
        self.trainer, self.folder, self.config, self.tell = trainer, folder, config, tell
        self.perplexities: list[float] = []
        """After each epoch."""

    def finish(self) -> None:
        trainer, epochs = self.trainer, self.trainer.settings.epochs
        total = epochs * trainer.passages.words
        self._resume(total)
        due = [words for words in self.config["training"]["checkpoint"] if words > trainer.words_seen]
        if not trainer.round and 0 in self.config["training"]["checkpoint"]:
            self._write(checkpoint_folder(self.folder, 0), trainer.perplexity())
        saved = time.monotonic()
        options = {"initial": trainer.words_seen, "unit_scale": True, "smoothing": 0.05}
        with progress_bar("Training", total, " words", disable=not self.tell, **options) as bar:
            while trainer.round < trainer.rounds:
                for words in trainer.steps():
                    bar.update(words)
                    while due and due[0] <= trainer.words_seen:
                        self._write(checkpoint_folder(self.folder, due.pop(0)), trainer.perplexity())
                if not trainer.round % trainer.passages.epoch_rounds:
                    self.perplexities.append(trainer.perplexity())
                    if self.tell and epochs > 1:
                        bar.clear()
                        self.tell(f"Epoch {len(self.perplexities)}: perplexity {self.perplexities[-1]:,.1f}")
                if time.monotonic() - saved >= SAVE_SECONDS:
                    self._save_progress()
                    saved = time.monotonic()
        self._write(self.folder, self.perplexities[-1])

    def _write(self, folder: Path, perplexity: float) -> None:
        trainer = self.trainer
        results = {
            "words_seen": trainer.words_seen,
            "perplexity": perplexity,
            "perplexity_by_epoch": self.perplexities,
            "device": trainer.network.device.type,
        }
        lstm_folder.write(
            folder, trainer.network.weights(), trainer.passages.vocabulary, self.config | results
        )

    def _save_progress(self) -> None:
        trainer, snapshot = self.trainer, self.trainer.network.snapshot()
        if not all(weight.sum().isfinite() for weight in trainer.network.weights().values()):
            raise trainer.diverged()
        progress = [trainer.round, trainer.words_seen, self.perplexities]
        with atomic_file(self.folder / lstm_folder.UNFINISHED) as scratch:
            notes = {"config": json.dumps(self.config), "progress": json.dumps(progress)}
            save_file({name: tensor.cpu() for name, tensor in snapshot.items()}, scratch, notes)

    def _resume(self, total: int) -> None:
        if not (path := self.folder / lstm_folder.UNFINISHED).is_file():
            return
        trainer = self.trainer
        with safe_open(path, "pt") as file:
            trainer.round, trainer.words_seen, self.perplexities = json.loads(file.metadata()["progress"])
            trainer.network.restore({name: file.get_tensor(name) for name in file.offset_keys()})
        if self.tell:
            self.tell(f"Resuming after {trainer.words_seen:,} of {total:,} words")
