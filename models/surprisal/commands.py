"""`yoked surprisal`."""

import io
import sys
from pathlib import Path

import click

from stimuli.support.cli import PATH, Command, collect_seldom
from stimuli.support.errors import UserError
from stimuli.support.prose import plural


@click.command(cls=Command)
@click.argument("source")
@click.argument("file", type=PATH)
@click.option("--out", metavar="CSV", type=PATH, help="Where to write. By default, to standard output.")
@click.option("--uncorrected", is_flag=True, help="Sum each word's tokens, with no word-boundary correction.")
@click.option("--context-tokens", metavar="N", type=int, help="The most tokens to read at once.")
@click.option("--device", type=click.Choice(["auto", "cpu"]), default="auto", help="auto takes any GPU.")
def surprisal(
    source: str, file: Path, out: Path | None, uncorrected: bool, context_tokens: int | None, device: str
) -> None:
    """Give each word's surprisal in bits, for a FILE with a text on each line.

    SOURCE is a causal or masked language model: hf:REPO, hf:REPO@REVISION or a folder, such as one that
    `yoked train-lm` wrote.
    """
    collect_seldom()

    from models.surprisal.cache import CachedScores
    from models.surprisal.lines import Lines
    from models.surprisal.tables import save_words, write_words

    scores, lines = CachedScores(source, device == "cpu", context_tokens), Lines(file)
    if out is None:
        if isinstance(sys.stdout, io.TextIOWrapper):
            sys.stdout.reconfigure(encoding="utf-8", newline="")
        write_words(scores, lines, not uncorrected, sys.stdout)
        return
    if out.is_dir() or (out.exists() and out.samefile(file)):
        what = "a folder" if out.is_dir() else "the file of texts"
        raise UserError(f"{out}: this is {what}. Give --out a name such as surprisal.csv.")
    save_words(scores, lines, not uncorrected, out)
    click.echo(f"Wrote the surprisal of {plural(lines.count, 'text')} to {out}")
