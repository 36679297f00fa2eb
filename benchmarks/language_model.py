"""The trainer of `yoked train-lm` beside a plain torch loop with a full softmax.

Both train the same design, with the same vocabulary and threads, on the same batches from CORPUS, and are
scored by the full softmax on the same held-out text. The plain loop runs once with each optimiser: its
highest speed counts, and so does its lowest perplexity. If yoked has not reached that after as many tokens,
it starts again with more. Only training is timed. Other work on the machine upsets the clock more than
processor time, so the ratios are by processor time.
"""

import json
import math
import time
from collections.abc import Callable
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import click
import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from models.lstm.language.network import PRIOR_COUNT
from models.lstm.language.passages import PADDING, Passages
from models.lstm.language.settings import PASSAGE, TrainingSettings
from models.lstm.language.training import WARM_UP, Trainer
from models.skipgram.corpus import tokenise
from stimuli.support.cli import PATH, Command

CLIP_NORM = 0.25


class Run(NamedTuple):
    tokens: int
    clock: float
    processor: float
    perplexity: float

    def __str__(self) -> str:
        return (
            f"{self.tokens:,} tokens in {self.processor:.1f} s of processor time ({self.clock:.1f} s by the "
            f"clock), {self.tokens / self.processor:,.0f} a second, perplexity {self.perplexity:.1f}"
        )


class Plain(nn.Module):
    def __init__(self, counts: np.ndarray, settings: TrainingSettings) -> None:
        super().__init__()
        self.embedding = nn.Embedding(len(counts), settings.dims)
        nn.init.uniform_(self.embedding.weight, -0.1, 0.1)
        self.lstm = nn.LSTM(settings.dims, settings.dims, settings.layers)
        self.bias = nn.Parameter(torch.tensor(counts + PRIOR_COUNT).log().float())

    def forward(self, tokens: Tensor, state: tuple[Tensor, ...] | None) -> tuple[Tensor, tuple[Tensor, ...]]:
        """The mean loss on all but the first of the tokens, and the state after them."""
        outputs, after = self.lstm(self.embedding(tokens[:-1].clamp(0)), state)
        logits = functional.linear(outputs.flatten(0, 1), self.embedding.weight, self.bias)
        loss = functional.cross_entropy(logits, tokens[1:].flatten(), ignore_index=PADDING)
        return loss, tuple(part.detach() for part in after)


def timed(rounds: int, passages: Passages, learn: Callable[[int], object], score: Callable[[], float]) -> Run:
    clock, processor = time.perf_counter(), time.process_time()
    for number in range(rounds):
        learn(number)
    clock, processor = time.perf_counter() - clock, time.process_time() - processor
    return Run(rounds * passages.settings.batch_size * PASSAGE, clock, processor, score())


def plain(passages: Passages, rounds: int, optimiser_name: str, rate: float) -> Run:
    """With yoked's schedule of rates, and a bias that starts from the frequencies of the text to come.

    From a bias of zero it would spend so short a run on learning those, and be too easy to beat.
    """
    settings = passages.settings
    torch.manual_seed(settings.seed)
    text = passages.read(np.concatenate([passages.of_round(number) for number in range(rounds)]))[1:]
    model = Plain(np.bincount(text[text != PADDING], minlength=len(passages.vocabulary)), settings)
    optimiser = getattr(torch.optim, optimiser_name)(model.parameters(), rate, fused=True)

    def learn(number: int) -> None:
        tokens, state = torch.from_numpy(passages.read(passages.of_round(number))), None
        for start in range(0, PASSAGE, settings.bptt):
            done = (number + (start + 1) / (PASSAGE + 1)) / rounds
            optimiser.param_groups[0]["lr"] = rate * min(done / WARM_UP, (1 - done) / (1 - WARM_UP))
            optimiser.zero_grad()
            loss, state = model(tokens[start : start + settings.bptt + 1], state)
            loss.backward()
            nn.utils.clip_grad_norm_(model.parameters(), CLIP_NORM)
            optimiser.step()

    @torch.no_grad()
    def score() -> float:
        held_out = torch.from_numpy(passages.read(passages.held_out)).split(1, dim=1)
        return math.exp(sum(model(tokens, None)[0].item() for tokens in held_out) / len(held_out))

    return timed(rounds, passages, learn, score)


def yoked(passages: Passages, rounds: int) -> Run:
    trainer = Trainer(passages, torch.device("cpu"))
    trainer.rounds = rounds
    return timed(rounds, passages, lambda _: list(trainer.steps()), trainer.perplexity)


@click.command(cls=Command, help=__doc__)
@click.argument("corpus", type=PATH)
@click.option("--tokens", default=200_000, show_default=True, help="How many the plain loop learns from.")
@click.option("--vocabulary", default=30_000, show_default=True)
@click.option("--threads", default=1, show_default=True)
@click.option(
    "--plain",
    "optimisers",
    type=(click.Choice(["SGD", "Adam"]), float),
    multiple=True,
    default=[("Adam", 0.01)],
    show_default=True,
    help="An optimiser and its learning rate. Repeatable.",
)
def main(
    corpus: Path, tokens: int, vocabulary: int, threads: int, optimisers: list[tuple[str, float]]
) -> None:
    torch.set_num_threads(threads)
    settings = TrainingSettings(vocabulary=vocabulary)
    rounds = math.ceil(tokens / settings.batch_size / PASSAGE)
    with TemporaryDirectory() as scratch:
        passages = Passages(tokenise(corpus, Path(scratch, "corpus")), settings)
        theirs, ours = [], []
        for name, rate in optimisers:
            theirs.append(plain(passages, rounds, name, rate))
            click.echo(f"plain, {name} at {rate:g}: {theirs[-1]}")
        best, quickest = (
            min(theirs, key=lambda run: run.perplexity),
            min(theirs, key=lambda run: run.processor),
        )
        for step in count():
            ours.append(yoked(passages, round(rounds * 1.5**step)))
            click.echo(f"yoked: {ours[-1]}")
            if (reached := ours[-1].perplexity <= best.perplexity) or ours[-1].processor > best.processor:
                break
        unigram = passages.baseline()["unigram_perplexity"]
    results = {
        "ratio": round(quickest.processor / ours[0].processor, 2),
        "clock_ratio": round(min(run.clock for run in theirs) / ours[0].clock, 2),
        "share_of_time_to_perplexity": round(ours[-1].processor / best.processor, 3) if reached else None,
        "threads": threads,
        "vocabulary": len(passages.vocabulary),
        "unigram_perplexity": round(unigram, 1),
        "plain": best._asdict(),
        "yoked": [run._asdict() for run in ours],
    }
    click.echo(json.dumps(results))


if __name__ == "__main__":
    main()
