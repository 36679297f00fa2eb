"""`yoked train-vectors` beside gensim, whole command against whole command.

Both read the same tokenised text, train at 500 dimensions, 15 negatives and window 5 with the same
subsampling, learning rates and threads for one epoch, and write word2vec binary. The time includes starting
Python, but not compiling the kernel, which happens once. Quality is Spearman's correlation with people's
ratings of word pairs. Other work on the machine upsets `ratio`, which is by the clock, more than
`processor_ratio`.

CORPUS is English text. benchmarks/corpus.py gathers 20 million words of it.
"""

import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import click
import numpy as np
import psutil
from gensim.models import KeyedVectors
from gensim.test.utils import datapath
from joblib import cpu_count
from scipy import stats

from models.skipgram.corpus import tokenise
from models.skipgram.settings import SkipGramSettings
from stimuli.support.errors import UserError

RATINGS = {"wordsim353": "wordsim353.tsv", "simlex999": "simlex999.txt"}
SEEDS = (1, 2, 3)
NO_CORPUS = """Name a corpus of English text. To gather one:
  micromamba create -p ./nltk -c conda-forge nltk_data
  apt-get install dict-gcide dict-wn dict-foldoc
  python -m benchmarks.corpus english.txt --nltk nltk/nltk_data
  python -m benchmarks.skipgram english.txt"""


class Cost(NamedTuple):
    seconds: float
    processor_seconds: float
    peak_mb: float

    def __str__(self) -> str:
        return f"{self.seconds:6.1f} s ({self.processor_seconds:.1f} s of processor), {self.peak_mb:.0f} MB"


def cost_of(*arguments: object) -> Cost:
    """Of a Python process, sampled twenty times a second."""
    # Each of gensim's threads calls BLAS, which should not start threads of its own.
    environment = os.environ | {"OPENBLAS_NUM_THREADS": "1"}
    peak, processor, start = 0, 0.0, time.perf_counter()
    with tempfile.TemporaryFile() as log:
        command = [sys.executable, *map(str, arguments)]
        process = psutil.Popen(command, stdout=log, stderr=subprocess.STDOUT, env=environment)
        while process.poll() is None:
            with suppress(psutil.NoSuchProcess):
                peak, processor = max(peak, process.memory_info().rss), sum(process.cpu_times()[:2])
            time.sleep(0.05)
        if process.returncode:
            log.seek(0)
            raise RuntimeError(f"{command} failed:\n{log.read().decode(errors='replace')}")
    return Cost(time.perf_counter() - start, processor, peak / 1e6)


def run_yoked(text: Path, out: Path, settings: SkipGramSettings) -> Cost:
    numbers = {name: value for name, value in settings if not isinstance(value, bool)}
    options = [f"--{name.replace('_', '-')}={value}" for name, value in numbers.items()]
    return cost_of("-m", "yoked", "train-vectors", text, out, *options, *["--exact"] * settings.exact)


def run_gensim(text: Path, out: Path, settings: SkipGramSettings) -> Cost:
    return cost_of(Path(__file__).with_name("skipgram_gensim.py"), text, out, settings.model_dump_json())


def write_sentences(source: Path, text: Path, most_tokens: int) -> tuple[int, int]:
    """Tokenises for gensim, which only splits at spaces. Returns how many tokens and sentences it wrote."""
    corpus = tokenise(source, text.with_suffix(".tokens"))
    words = np.array(
        ["\n", *(f"{word} " for word in corpus.spell(np.arange(1, len(corpus.counts()))))], object
    )
    tokens = sentences = 0
    with text.open("w", encoding="utf-8") as file:
        for block in corpus.blocks():
            if tokens >= most_tokens:
                break
            file.write("".join(words[block]))
            tokens, sentences = tokens + int((block > 0).sum()), sentences + int((block == 0).sum())
    return tokens, sentences


def compare(text: Path, settings: SkipGramSettings) -> tuple[dict[str, list[Cost]], dict[str, dict]]:
    """The costs by engine, and the correlations by set of ratings and engine, each for every seed."""
    engines, out = {"yoked": run_yoked, "gensim": run_gensim}, text.with_suffix(".bin")
    costs: dict[str, list[Cost]] = {engine: [] for engine in engines}
    quality: dict[str, dict] = {name: {engine: [] for engine in engines} for name in RATINGS}
    vocabularies = set()
    for seed in SEEDS:
        for engine, run in engines.items():
            costs[engine].append(run(text, out, settings.model_copy(update={"seed": seed})))
            vectors = KeyedVectors.load_word2vec_format(out, binary=True)
            vocabularies.add(frozenset(vectors.index_to_key))
            for name, file in RATINGS.items():
                quality[name][engine].append(
                    round(float(vectors.evaluate_word_pairs(datapath(file))[1][0]), 4)
                )
            scores = ", ".join(f"{name} {quality[name][engine][-1]:.3f}" for name in RATINGS)
            click.echo(f"{engine:<7}seed {seed} {costs[engine][-1]}; {len(vectors):,} words; {scores}")
    if len(vocabularies) > 1:
        raise RuntimeError("The engines trained different words, so they did different work.")
    return costs, quality


def with_difference(name: str, scores: dict[str, list[float]]) -> dict[str, object]:
    ours, theirs = statistics.mean(scores["yoked"]), statistics.mean(scores["gensim"])
    low, high = stats.ttest_ind(scores["yoked"], scores["gensim"], equal_var=False).confidence_interval()
    click.echo(
        f"{name}: yoked {ours:.3f}, gensim {theirs:.3f}; 95% CI of the difference {low:+.3f} to {high:+.3f}"
    )
    return {**scores, "difference_ci": [round(low, 4), round(high, 4)]}


@click.command(help=__doc__)
@click.argument("corpus", required=False, type=click.Path(path_type=Path))
@click.option("--tokens", default=10_000_000, show_default=True, help="Use about so many, at most.")
@click.option("--threads", default=2, type=click.IntRange(2), show_default=True)
@click.option("--min-count", default=10, show_default=True, help="The paper's 100 suits a larger corpus.")
@click.option(
    "--learning-rate", default=0.1, show_default=True, help="At 0.025 so little text teaches little."
)
@click.option("--exact", is_flag=True, help="Time the textbook update instead.")
def main(corpus: Path | None, tokens: int, **chosen: object) -> None:
    if corpus is None:
        raise UserError(NO_CORPUS)
    settings = SkipGramSettings.model_validate(chosen)
    with tempfile.TemporaryDirectory() as scratch:
        text, tenth, out = (Path(scratch, name) for name in ("all.txt", "tenth.txt", "vectors.bin"))
        tokens, sentences = write_sentences(corpus, text, tokens)
        with text.open("rb") as lines:
            tenth.write_bytes(b"".join(islice(lines, 0, None, 10)))
        click.echo(f"{tokens:,} tokens in {sentences:,} sentences, on {cpu_count()} cores: {settings}")
        run_yoked(tenth, out, settings.model_copy(update={"dims": 1}))  # This compiles the kernel.
        costs, quality = compare(text, settings)
        ours, theirs = (Cost(*map(statistics.median, zip(*costs[name], strict=True))) for name in costs)
        alone = run_yoked(text, out, settings.model_copy(update={"threads": 1}))
        small = run_yoked(tenth, out, settings)
    click.echo(f"yoked, one thread          {alone}")
    click.echo(f"yoked, a tenth of the text {small}")
    click.echo(f"yoked, all of it           {ours}")
    results = {
        "ratio": round(theirs.seconds / ours.seconds, 2),
        "processor_ratio": round(theirs.processor_seconds / ours.processor_seconds, 2),
        "tokens": tokens,
        "threads": settings.threads,
        "seconds": {"yoked": round(ours.seconds, 1), "gensim": round(theirs.seconds, 1)},
        "quality": {name: with_difference(name, scores) for name, scores in quality.items()},
        "gain_over_one_thread": round(alone.seconds / ours.seconds, 2),
        "at_ten_times_the_corpus": {
            "seconds": [round(cost.seconds, 1) for cost in (small, ours)],
            "peak_mb": [round(cost.peak_mb) for cost in (small, ours)],
        },
    }
    click.echo(json.dumps(results))


if __name__ == "__main__":
    main()
