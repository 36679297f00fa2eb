"""`yoked surprisal` beside minicons on minimal pairs with GPT-2, whole command against whole command.

FILE has a sentence on each line, or is a CSV with the columns option_1 and option_2. Without it, seeded pairs
are generated. minicons runs at each batch size, and its best time counts. Both sides give the uncorrected
surprisal on the processor, from a model that is already downloaded, and yoked's cache is empty. Other work on
the machine upsets `ratio`, which is by the clock, more than `processor_ratio`.

minicons needs an environment of its own. Give it the same version of torch:

\b
    python -m venv peer
    peer/bin/pip install minicons==0.3.39 "transformers<5" torch==VERSION
    python -m benchmarks.surprisal --peer peer/bin/python
"""

import json
import os
import random
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

import click
import numpy as np
import pandas as pd

from stimuli.support.cli import PATH, Command
from stimuli.support.files import read_text
from stimuli.support.tables import read_table

REPO = "openai-community/gpt2"
PEER_SCRIPT = Path(__file__).with_name("surprisal_minicons.py")
TOLERANCE_BITS = 0.01
PAIRS = 348
OPTIONS = ["option_1", "option_2"]
OWNERS = "The|Some|Those|Most|Many|Few|These|Patrick's|Melissa's|Gregory's|Tamara's|A lot of|All the|No"
NOUNS = "actors dancers senators waitresses cashiers pedestrians guests drivers teenagers doctors cousins"
VERBS = "admire criticize remember visit insult avoid describe notice confuse hire"


class Seconds(NamedTuple):
    clock: float
    processor: float


def generated_pairs() -> list[str]:
    """As in BLiMP, a pair differs in one word, which comes early, in the middle or last."""
    rng = random.Random(1)
    sentences: list[str] = []
    for _ in range(PAIRS):
        owner, verb = rng.choice(OWNERS.split("|")), rng.choice(VERBS.split())
        subject, other, third = rng.sample(NOUNS.split(), 3)
        frame, words = rng.choice(
            [
                (f"{{}} {subject} of the {other} would ever {verb} those {third}.", ("No", "Most")),
                (f"{owner} {subject} {{}} the {other} near the {third}.", (verb, verb + "s")),
                (f"{owner} {subject} who {verb} the {other} hurt {{}}.", ("themselves", "himself")),
            ]
        )
        sentences += map(frame.format, words)
    return sentences


def sentences_in(file: Path) -> list[str]:
    if file.suffix == ".csv":
        pairs = dict.fromkeys(tuple(sorted(pair)) for pair in read_table(file, OPTIONS)[OPTIONS].to_numpy())
        lines = [sentence for pair in pairs for sentence in pair]
    else:
        lines = read_text(file).split("\n")
    return [" ".join(line.split()) for line in lines if line.strip()]


def timed(*command: object, **environment: str) -> Seconds:
    clock, before = time.perf_counter(), os.times()
    done = subprocess.run(
        list(map(str, command)), env=os.environ | environment, capture_output=True, text=True
    )
    if done.returncode:
        raise RuntimeError(done.stderr)
    after = os.times()
    processor = after.children_user + after.children_system - before.children_user - before.children_system
    return Seconds(round(time.perf_counter() - clock, 2), round(processor, 2))


def minicons_words(path: Path) -> list[float]:
    words: list[float] = []
    for line in path.read_text(encoding="utf-8").splitlines():
        for place, (token, bits) in enumerate(json.loads(line)):
            if place == 0 or token.startswith("Ġ"):
                words.append(0)
            words[-1] += bits
    return words


@click.command(cls=Command, help=__doc__)
@click.argument("file", required=False, type=PATH)
@click.option("--peer", metavar="PYTHON", required=True, type=PATH, help="The Python that has minicons.")
@click.option("--batch-size", "sizes", multiple=True, type=int, default=(4, 8, 16, 32), show_default=True)
def main(file: Path | None, peer: Path, sizes: tuple[int, ...]) -> None:
    sentences = sentences_in(file) if file else generated_pairs()
    with tempfile.TemporaryDirectory() as scratch:
        first, texts, our_out, their_out = (
            Path(scratch, name) for name in ("first", "texts", "ours", "theirs")
        )
        first.write_text(sentences[0], encoding="utf-8")
        texts.write_text("\n".join(sentences), encoding="utf-8")

        def yoked(source: Path, cache: str, *flags: str) -> Seconds:
            command = ["-m", "yoked", "surprisal", f"hf:{REPO}", source, "--out", our_out, "--device", "cpu"]
            return timed(sys.executable, *command, *flags, YOKED_CACHE=str(Path(scratch, cache)))

        def minicons(source: Path, size: int) -> Seconds:
            return timed(peer, PEER_SCRIPT, REPO, source, size, their_out, HF_HUB_OFFLINE="1")

        # These download the model, and bring both sides' files into memory.
        yoked(first, "warm-up")
        minicons(first, 1)
        corrected = yoked(texts, "corrected")
        ours, cached = (yoked(texts, "uncorrected", "--uncorrected") for _ in range(2))
        click.echo(f"yoked     {ours.clock} s ({corrected.clock} s corrected, {cached.clock} s cached)")
        theirs = {}
        for size in sizes:
            theirs[size] = minicons(texts, size)
            click.echo(f"minicons  {theirs[size].clock} s in batches of {size}")
        bits = pd.read_csv(our_out)["surprisal"].to_numpy()
        difference = float(np.abs(bits - minicons_words(their_out)).max())
    if difference > TOLERANCE_BITS:
        raise RuntimeError(f"A word's surprisal differs from minicons's by {difference:.4f} bits.")
    best = min(theirs, key=theirs.__getitem__)
    results = {
        "ratio": round(theirs[best].clock / ours.clock, 2),
        "processor_ratio": round(min(run.processor for run in theirs.values()) / ours.processor, 2),
        "pairs": "real" if file else "generated",
        "sentences": len(sentences),
        "words": len(bits),
        "largest_difference_bits": round(difference, 5),
        "best_batch_size": best,
        "seconds": {
            "yoked": ours.clock,
            "yoked_corrected": corrected.clock,
            "yoked_cached": cached.clock,
            "minicons": theirs[best].clock,
        },
    }
    click.echo(json.dumps(results))


if __name__ == "__main__":
    main()
