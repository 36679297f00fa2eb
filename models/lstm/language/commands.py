"""`yoked train-lm`."""

from functools import partial
from pathlib import Path
from typing import Any

import click

from models.lstm.language.settings import TrainingSettings
from models.training_cli import cores, setting_option, tell_of_corpus
from stimuli.support.cli import PATH, Command
from stimuli.support.errors import UserError, note
from stimuli.support.files import scratch_folder
from stimuli.support.prose import plural

_setting = partial(setting_option, TrainingSettings)


@click.command("train-lm", cls=Command)
@click.argument("source", metavar="CORPUS", type=PATH)
@click.argument("out", type=PATH)
@_setting("dims", "Numbers in an embedding, and units in a layer.")
@_setting("layers", "LSTM layers.")
@_setting("vocabulary", "The most words to know, commonest first.")
@_setting("min_count", "Rarer words are unknown.")
@_setting("untied", "Give the output layer other weights than the embeddings.")
@_setting("dropout", "The share of units left out; for several epochs.")
@_setting("epochs", "Passes through the corpus.")
@_setting("batch_size", "Passages read side by side.")
@_setting("bptt", "Words through which the error goes back.")
@_setting("samples", "Words that stand in for the vocabulary at each step.")
@_setting("learning_rate", "The layers' at its highest; it falls to 0.")
@_setting("embedding_rate", "The same for the embeddings.")
@_setting("seed", "For all that is random.")
@click.option(
    "--checkpoint",
    "checkpoints",
    metavar="WORDS",
    type=click.IntRange(0),
    multiple=True,
    help="Also keep the model as it is after so many words; 0 is untrained. Repeatable.",
)
@click.option(
    "--threads", metavar="N", type=click.IntRange(1, 1024), default=cores, help="By default, all cores."
)
@click.option("--device", type=click.Choice(["auto", "cpu"]), default="auto", help="auto takes any GPU.")
def train_lm(
    source: Path, out: Path, checkpoints: tuple[int, ...], threads: int, device: str, **chosen: Any
) -> None:
    """Train a word-level LSTM language model.

    CORPUS is a text file or a folder of them, plain or compressed. The folder OUT is then a SOURCE for
    language models and for vectors. After an interruption, the same command goes on.
    """
    import torch

    from models.loading import accelerator
    from models.lstm.language.memory import bytes_needed, check_fits
    from models.lstm.language.passages import SPECIAL, Passages
    from models.lstm.language.training import check_same, plan, train
    from models.skipgram.corpus import tokenise
    from models.skipgram.memory import gigabytes

    settings, where = TrainingSettings(**chosen), accelerator(device == "cpu") or torch.device("cpu")
    _check_places(source, out)
    check_same(out, plan(settings, checkpoints))
    check_fits(settings, 1, where)
    torch.set_num_threads(threads)
    # Beside OUT, since the system's temporary folder is often small, or is itself in memory.
    with scratch_folder(out.absolute().parent) as scratch:
        corpus = tokenise(source, scratch / "corpus")
        tell_of_corpus(source, corpus.facts)
        passages = Passages(corpus, settings)
        words, total = len(passages.vocabulary) - len(SPECIAL), settings.epochs * passages.words
        check_fits(settings, words, where)
        if late := [count for count in checkpoints if count > total]:
            note(f"training ends after {plural(total, 'word')}, so there is no checkpoint at {min(late):,}.")
        hardware = plural(threads, "thread") if where.type == "cpu" else f"the GPU ({where.type})"
        click.echo(f"Training on {hardware}, in at most {gigabytes(bytes_needed(settings, words))} of memory")
        try:
            config = train(passages, out, checkpoints, where, click.echo)
        except KeyboardInterrupt:
            note("progress is saved every minute. Repeat the command to go on.")
            raise
    click.echo(
        f"{out}: {settings.layers} × {settings.dims} units and {plural(words, 'word')}, after reading "
        f"{config['words_seen']:,}\n"
        f"Perplexity on {plural(config['held_out_words'], 'held-out word')} "
        f"({config['unknown_share']:.1%} unknown): {config['perplexity']:,.1f}. "
        f"By word frequency alone: {config['unigram_perplexity']:,.1f}."
    )


def _check_places(source: Path, out: Path) -> None:
    from models.lstm.language.training import CHECKPOINTS, earlier_run
    from models.skipgram.texts import corpus_files

    corpus_files(source)
    if out.resolve().is_relative_to(source.resolve()):
        raise UserError(f"{out}: this is part of the corpus. Write the model somewhere else.")
    if out.exists() and not out.is_dir():
        raise UserError(f"{out}: this is a file. Name a folder for the model.")
    others = [path for path in out.glob("[!.]*") if path.name != CHECKPOINTS]
    if others and earlier_run(out) is None:
        raise UserError(f"{out}: it holds other files, such as {min(others).name}. Name a new folder.")
