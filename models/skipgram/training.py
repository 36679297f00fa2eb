"""Training one set of vectors, on threads that each take the next block of the corpus."""

import threading
from collections.abc import Callable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait

import numpy as np

from models.progress import progress_bar
from models.skipgram import kernel
from models.skipgram.corpus import Corpus
from models.skipgram.pairs import BATCH, batches_of, context_tables
from models.skipgram.settings import SkipGramSettings
from models.skipgram.vocabulary import Noise, NothingToLearn, Vocabulary
from stimuli.support.errors import UserError

BLOCK_PAIRS = 2**20
# One call of the kernel cannot be interrupted, so it gets a fraction of a second's work.
CALL_PRODUCTS = 2**28
CALL_NEGATIVES = 2**17
LAST_RATE_SHARE = 1e-4
# Sound vectors stay within a few units of zero.
DIVERGED = 1000


class _Trainer:
    def __init__(self, corpus: Corpus, vocabulary: Vocabulary, settings: SkipGramSettings) -> None:
        self.corpus, self.vocabulary, self.settings = corpus, vocabulary, settings
        self.length = settings.epochs * (corpus.facts["tokens"] + corpus.facts["sentences"])
        self.noise = Noise(vocabulary.counts**settings.smoothing)
        self.contexts = kernel.zero_table(len(vocabulary) * context_tables(settings), settings.dims)
        self.words = kernel.zero_table(len(vocabulary), settings.dims)
        np.random.default_rng(settings.seed).random(dtype=np.float32, out=self.words)
        self.words -= 0.5
        self.words *= 2 / settings.dims
        self.words[:, settings.dims :] = 0
        self.stopping = threading.Event()

    def blocks(self) -> Iterator[tuple[int, np.ndarray]]:
        """Each with the number of tokens before it."""
        start = 0
        for _ in range(self.settings.epochs):
            for block in self.corpus.blocks(BLOCK_PAIRS // (2 * self.settings.window)):
                yield start, block
                start += len(block)

    def learn(self, start: int, block: np.ndarray) -> int:
        settings = self.settings
        rng = np.random.default_rng([settings.seed, start + 1])
        batches = batches_of(self.vocabulary.thinned(block, rng), len(self.vocabulary), settings)
        done = np.linspace(start, start + len(block), len(batches.sizes), endpoint=False) / self.length
        rates = settings.learning_rate * np.maximum(1 - done, LAST_RATE_SHARE)
        update, draws = (kernel.exact_update, BATCH) if settings.exact else (kernel.shared_update, 1)
        at_once = max(
            1, min(CALL_PRODUCTS // settings.dims // BATCH, CALL_NEGATIVES // draws) // settings.negatives
        )
        for first in range(0, len(rates), at_once):
            if self.stopping.is_set():
                break
            rows = slice(first, first + at_once)
            part = batches.part(rows)
            negatives = self.noise.draw((len(part.sizes), draws, settings.negatives), rng)
            update(self.words, self.contexts, part, negatives + part.tables[:, None, None], rates[rows])
        _check_sound(self.words[0], settings)
        return len(block)

    def run(self, advance: Callable[[int], object]) -> np.ndarray:
        running: set[Future[int]] = set()

        def wait_until(at_most: int) -> None:
            while len(running) > at_most:
                # Without a timeout Windows would not deliver Ctrl-C.
                for future in wait(running, 0.2, FIRST_COMPLETED).done:
                    running.remove(future)
                    advance(future.result())

        with ThreadPoolExecutor(self.settings.threads) as pool:
            try:
                for start, block in self.blocks():
                    running.add(pool.submit(self.learn, start, block))
                    wait_until(2 * self.settings.threads)
                wait_until(0)
            finally:
                self.stopping.set()
                pool.shutdown(cancel_futures=True)
        if not any(table.any() for table in self.contexts):
            raise NothingToLearn(
                "There was nothing to learn from: once rare and subsampled words were deleted, no two words "
                "shared a window. Lower --min-count, set --subsample 0, or use longer sentences."
            )
        del self.contexts  # This makes room for the copy.
        return self.words[:, : self.settings.dims].copy()


def _check_sound(vectors: np.ndarray, settings: SkipGramSettings) -> None:
    if not -DIVERGED < vectors.min() <= vectors.max() < DIVERGED:
        raise UserError(f"Training diverged. Set --learning-rate lower than {settings.learning_rate:g}.")


def train(corpus: Corpus, settings: SkipGramSettings, progress: bool = True) -> tuple[list[str], np.ndarray]:
    """The words, most frequent first, and their vectors."""
    vocabulary = Vocabulary(corpus, settings)
    trainer = _Trainer(corpus, vocabulary, settings)
    with progress_bar("Training", trainer.length, " tokens", unit_scale=True, disable=not progress) as bar:
        vectors = trainer.run(bar.update)
    _check_sound(vectors, settings)
    return corpus.spell(vocabulary.numbers), vectors
