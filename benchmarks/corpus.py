"""Gathers English text for the benchmarks, as one tokenised sentence a line.

The sources are NLTK's data (conda-forge's nltk_data) and dictionaries in dictd format (Debian's dict-gcide,
dict-wn and dict-foldoc). Each keeps its own licence, so none of it belongs in this repository.
"""

import gzip
import html
import re
import tempfile
from collections.abc import Iterator
from pathlib import Path

import click
import numpy as np

from models.skipgram.corpus import tokenise
from stimuli.support.files import atomic_file

WRAPPED = ("gutenberg/*.txt", "reuters/t*/*", "abc/*.txt", "inaugural/*.txt")
LINES = ("movie_reviews/*/*.txt", "state_union/*.txt", "webtext/*.txt", "europarl_raw/english/*")


def _read(path: Path) -> str:
    return path.read_bytes().decode("utf-8", "replace")


def _unwrapped(text: str) -> str:
    return re.sub(r"\n(?!\s*\n)", " ", text.replace("\r", ""))


def nltk_texts(corpora: Path) -> Iterator[str]:
    for pattern in (*WRAPPED, *LINES):
        for path in sorted(corpora.glob(pattern)):
            yield _unwrapped(_read(path)) if pattern in WRAPPED else _read(path)
    for path in sorted(corpora.glob("brown/c[a-r][0-9]*")):
        yield re.sub(r"/\S+", "", _read(path))
    # FrameNet's examples, mostly from the British National Corpus, recur under several words.
    units = sorted(corpora.glob("framenet_v17/lu/*.xml"))
    examples = dict.fromkeys(
        text for path in units for text in re.findall(r"<text>(.*?)</text>", _read(path))
    )
    yield re.sub(r" (n't|'s|'re|'ve|'ll|'d|'m)\b", r"\1", html.unescape("\n".join(examples)))


def dictionary_text(path: Path) -> str:
    """Without what stands in square brackets or between backslashes: sources, etymologies and stress."""
    text = _unwrapped(gzip.decompress(path.read_bytes()).decode("utf-8", "replace"))
    return re.sub(r"\[[^\]\n]*\]|\\[^\\\n]*\\", " ", text)


@click.command(help=__doc__)
@click.argument("out", type=Path)
@click.option(
    "--nltk", required=True, type=click.Path(exists=True, path_type=Path), help="The nltk_data folder."
)
@click.option("--dictd", default="/usr/share/dictd", show_default=True, type=Path)
def main(out: Path, nltk: Path, dictd: Path) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        with Path(scratch, "raw.txt").open("w", encoding="utf-8") as raw:
            for text in (
                *nltk_texts(nltk / "corpora"),
                *map(dictionary_text, sorted(dictd.glob("*.dict.dz"))),
            ):
                raw.write(text + "\n")
        corpus = tokenise(Path(scratch, "raw.txt"), Path(scratch, "corpus"))
        words = np.array(["\n", *corpus.spell(np.arange(1, len(corpus.counts())))], object)
        sentences = [
            line.strip()
            for block in corpus.blocks()
            for line in " ".join(words[block]).split("\n")
            if line.strip()
        ]
        tokens = corpus.facts["tokens"]
    # Shuffled, or the source that comes last would be the one that the vectors remember.
    np.random.default_rng(0).shuffle(sentences)
    with atomic_file(out) as file:
        file.write_text("\n".join(sentences) + "\n", encoding="utf-8")
    click.echo(f"{out}: {tokens:,} words in {len(sentences):,} sentences")


if __name__ == "__main__":
    main()
