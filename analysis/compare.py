"""`python -m analysis.compare`, also known as `yoked compare`."""

from pathlib import Path

import click

from stimuli.command import Command

PATH = click.Path(path_type=Path)


@click.command(cls=Command)
@click.argument("folder", metavar="[DIR]", required=False, type=PATH)
@click.option(
    "--responses", multiple=True, type=PATH, metavar="FILE", help="Answers collected elsewhere. Repeatable."
)
@click.option(
    "--vectors",
    multiple=True,
    metavar="SOURCE",
    help="A file, gensim:NAME or hf:REPO, in place of the study's; none for people alone. Repeatable.",
)
@click.option(
    "--predictions", multiple=True, type=PATH, metavar="FILE", help="Your own model's answers. Repeatable."
)
@click.option("--out", type=PATH, metavar="FOLDER", help="Where to write.  [default: DIR/results]")
@click.option(
    "--wave", "waves", multiple=True, metavar="NAME", help="Analyse this wave, not main. Repeatable."
)
def compare(
    folder: Path | None,
    responses: tuple[Path, ...],
    vectors: tuple[str, ...],
    predictions: tuple[Path, ...],
    out: Path | None,
    waves: tuple[str, ...],
) -> None:
    """Compare people with models, and write a report."""
    from analysis.pipeline import run
    from analysis.request import Request, results_folder
    from analysis.summary import terminal_summary

    out = results_folder(folder, out)
    outcome = run(Request(folder, out, responses, vectors, waves, predictions))
    click.echo(terminal_summary(outcome.findings, outcome.part, outcome.others))
    click.echo(f"\nReport: {out / 'report.html'}")


if __name__ == "__main__":
    compare(prog_name="python -m analysis.compare")
