"""`yoked train-vectors`."""

from functools import partial
from pathlib import Path
from typing import Any

import click

from models.skipgram.settings import SkipGramSettings
from models.training_cli import cores, setting_option, tell_of_corpus
from stimuli.support.cli import PATH, Command
from stimuli.support.errors import UserError
from stimuli.support.files import scratch_folder
from stimuli.support.prose import plural

_setting = partial(setting_option, SkipGramSettings)


@click.command("train-vectors", cls=Command)
@click.argument("source", metavar="CORPUS", type=PATH)
@click.argument("out", type=PATH)
@_setting("dims", "Numbers in a vector.")
@_setting("window", "Context words on each side.")
@_setting("negatives", "Negative samples for each pair.")
@_setting("min_count", "Rarer words are deleted.")
@_setting("subsample", "Words above this frequency are thinned out; 0 keeps all.")
@_setting("smoothing", "The power of frequency by which negatives are drawn.")
@_setting("epochs", "Passes through the corpus.")
@_setting("learning_rate", "At the start; it falls to nearly 0.")
@_setting("threads", "Only one thread repeats exactly.", default=cores, show_default="all cores")
@_setting("seed", "For all that is random.")
@_setting("positional", "Tell contexts apart by their position.")
@_setting("static", "Take windows before words are deleted, not after.")
@_setting("exact", "Draw negatives for each pair, as word2vec does. Slower.")
def train_vectors(source: Path, out: Path, **chosen: Any) -> None:
    """Train skip-gram word vectors.

    CORPUS is a text file or a folder of them, plain or compressed. OUT is written as word2vec binary if it
    ends in .bin, as gensim's own if in .kv, and otherwise as text.
    """
    from models.skipgram.corpus import tokenise
    from models.skipgram.output import check_writable, write_vectors
    from models.skipgram.texts import corpus_files

    settings = SkipGramSettings(**chosen)
    files = corpus_files(source)
    check_writable(out)
    if out.exists() and any(map(out.samefile, files)):
        raise UserError(f"{out}: this file is part of the corpus. Write the vectors somewhere else.")
    # Beside OUT, since the system's temporary folder is often small, or is itself in memory.
    with scratch_folder(out.parent) as scratch:
        corpus = tokenise(source, Path(scratch, "corpus"))
        tell_of_corpus(source, corpus.facts)

        from models.skipgram.memory import bytes_needed, check_fits, gigabytes
        from models.skipgram.training import train

        check_fits(corpus, settings)
        memory = gigabytes(bytes_needed(corpus, settings))
        click.echo(f"Training on {plural(settings.threads, 'thread')}, in at most {memory} of memory")
        words, vectors = train(corpus, settings)
    write_vectors(out, words, vectors)
    click.echo(f"{out}: {plural(len(words), 'word')}, {plural(settings.dims, 'dimension')}")
