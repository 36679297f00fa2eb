"""The template's 180 analogies by three methods, with top-100 ranks, beside a gensim loop.

VECTORS is a vector file, gensim:NAME or hf:REPO. Without it the vectors are random, which takes the same
arithmetic. Both sides start from vectors in memory, and find the 100 best words that are not trivial
answers. The time leaves out what happens once: reading the file, normalising, and compiling the kernel. Other
work on the machine upsets `ratio`, which is by the clock, more than `processor_ratio`.
"""

import json
import time
from collections.abc import Callable
from typing import Any, TypeVar

import click
import numpy as np
import pandas as pd
from gensim.models import KeyedVectors

from models.vectors.analogies import solve
from models.vectors.search import EPSILON, TOP
from models.vectors.space import Spellings, VectorSpace, unit_rows
from models.vectors.store import open_space
from stimuli.answers.lexicon import Lexicon
from stimuli.study import Study
from stimuli.support.cli import Command
from stimuli.support.errors import UserError
from stimuli.tasks.analogy.task import TERMS

RANDOM_WORDS, RANDOM_DIMENSIONS = 300_000, 300
OUR_RUNS = 3
Result = TypeVar("Result")
Rankings = dict[tuple[str, str], list[str]]
"""For an item and a method, the best words."""


def random_space(lexicon: Lexicon) -> VectorSpace:
    rng = np.random.default_rng(1)
    words = [f"word{number}" for number in range(RANDOM_WORDS)]
    for word, row in zip(lexicon.tested, rng.permutation(RANDOM_WORDS), strict=False):
        words[row] = word.text
    return VectorSpace(words, unit_rows(rng.standard_normal((RANDOM_WORDS, RANDOM_DIMENSIONS), np.float32)))


def timed(job: Callable[[], Result]) -> tuple[float, float, Result]:
    """Seconds by the clock, seconds of processor time, and the result."""
    clock, processor = time.perf_counter(), time.process_time()
    result = job()
    return time.perf_counter() - clock, time.process_time() - processor, result


def gensim_loop(keyed: KeyedVectors, items: list[dict[str, Any]], spellings: Spellings) -> Rankings:
    rankings = {}
    for item in items:
        a, a_star, b = (keyed.index_to_key[spellings.row[item[term]]] for term in TERMS)
        trivial = {keyed.index_to_key[row] for term in TERMS for row in spellings.with_synonyms[item[term]]}
        most = TOP + len(trivial)
        for method, found in {
            "baseline": keyed.most_similar([b], topn=most),
            "offset": keyed.most_similar([a_star, b], [a], topn=most),
            "multiplication": keyed.most_similar_cosmul([a_star, b], [a], topn=most),
        }.items():
            rankings[item["item"], method] = [word for word, _ in found if word not in trivial][:TOP]
    return rankings


def check_guesses(
    ours: pd.DataFrame, theirs: Rankings, keyed: KeyedVectors, items: pd.DataFrame, spellings: Spellings
) -> int:
    """Raises unless every guess is gensim's. Returns how many are so only with the same constant.

    gensim adds 0.000001 to multiplication's denominator and we add 0.001, which can turn a near tie.
    """
    turned = 0
    for row in ours.merge(items).to_dict("records"):
        ranking = theirs[row["item"], row["method"]]
        guess = ranking[0]
        if row["method"] == "multiplication":
            terms = [spellings.row[row[term]] for term in TERMS]
            a, a_star, b = (keyed.vectors[terms].astype(float) @ keyed[ranking].T + 1) / 2
            guess = ranking[int(np.argmax(a_star * b / (a + EPSILON)))]
            turned += guess != ranking[0]
        if guess.replace("_", " ") != row["response"]:
            raise RuntimeError(f"{row['item']}, {row['method']}: '{row['response']}', but gensim '{guess}'.")
    return turned


@click.command(cls=Command, help=__doc__)
@click.argument("vectors", required=False)
def main(vectors: str | None) -> None:
    study = Study.template()
    items, lexicon = study.items[study.items["kind"] == "test"], study.lexicon
    loaded = open_space(vectors) if vectors else random_space(lexicon)
    space = VectorSpace(loaded.words, np.array(loaded.vectors))
    source = vectors or "seeded random vectors"
    click.echo(f"{source}: {len(space.words):,} words in {space.vectors.shape[1]} dimensions")
    spellings = Spellings(space, items, lexicon)
    if lacking := sorted(set(items["a"]) - set(spellings.row)):
        raise UserError(
            f"{source}: it lacks {', '.join(lacking)}. Give vectors with all the template's words."
        )
    keyed = KeyedVectors(space.vectors.shape[1])
    keyed.add_vectors(space.words, space.vectors)
    keyed.fill_norms()

    solve(space, items.head(1), lexicon)
    runs = [timed(lambda: solve(space, items, lexicon)) for _ in range(OUR_RUNS)]
    our_clock, our_processor, ours = sorted(runs, key=lambda run: run[0])[OUR_RUNS // 2]
    click.echo(f"yoked   {our_clock:.2f} s (the median of {OUR_RUNS} runs)")
    clock, processor, theirs = timed(lambda: gensim_loop(keyed, items.to_dict("records"), spellings))
    click.echo(f"gensim  {clock:.2f} s")
    turned = check_guesses(ours, theirs, keyed, items, spellings)
    results = {
        "ratio": round(clock / our_clock, 2),
        "processor_ratio": round(processor / our_processor, 2),
        "vectors": "real" if vectors else "random",
        "words": len(space.words),
        "dimensions": space.vectors.shape[1],
        "items": len(items),
        "same_guesses": len(ours) - turned,
        "same_with_our_constant": turned,
        "seconds": {"yoked": round(our_clock, 2), "gensim": round(clock, 2)},
    }
    click.echo(json.dumps(results))


if __name__ == "__main__":
    main()
