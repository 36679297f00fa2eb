"""`python -m analysis.compare`, also known as `yoked compare`."""

from pathlib import Path

import click

from analysis.load.importers.commands import column_option, items_option, task_option
from stimuli.support.cli import PATH, Command, collect_seldom


@click.command(cls=Command)
@click.argument("folder", metavar="[DIR]", required=False, type=PATH)
@click.option(
    "--responses",
    multiple=True,
    type=PATH,
    metavar="FILE",
    help="Answers collected elsewhere: a file or a folder. Repeatable.",
)
@column_option
@items_option
@task_option
@click.option(
    "--vectors",
    multiple=True,
    metavar="SOURCE",
    help="A file, gensim:NAME or hf:REPO, in place of the study's; none for people alone. Repeatable.",
)
@click.option(
    "--language-model",
    "language_models",
    multiple=True,
    metavar="SOURCE",
    help="A folder or hf:REPO, beside the study's models. Repeatable.",
)
@click.option(
    "--predictions", multiple=True, type=PATH, metavar="FILE", help="Your own model's answers. Repeatable."
)
@click.option(
    "--predictor",
    "predictors",
    multiple=True,
    metavar="COLUMN",
    help="A column of the answers or items with a number for each item, to compare with people. Repeatable.",
)
@click.option("--out", type=PATH, metavar="FOLDER", help="Where to write.  [default: DIR/results]")
@click.option(
    "--wave", "waves", multiple=True, metavar="NAME", help="Analyse this wave, not main. Repeatable."
)
def compare(
    folder: Path | None,
    responses: tuple[Path, ...],
    columns: tuple[str, ...],
    items: Path | None,
    task: str | None,
    vectors: tuple[str, ...],
    language_models: tuple[str, ...],
    predictions: tuple[Path, ...],
    predictors: tuple[str, ...],
    out: Path | None,
    waves: tuple[str, ...],
) -> None:
    """Compare people with models, and write a report."""
    collect_seldom()

    from analysis.load.importers.columns import Options
    from analysis.load.request import Request, results_folder
    from analysis.pipeline import run

    out = results_folder(folder, out)
    importing = Options.parse(columns, items, task)
    report = run(
        Request(
            folder,
            out,
            responses,
            vectors,
            waves,
            predictions,
            importing=importing,
            language_models=language_models,
            predictors=predictors,
        )
    )
    click.echo(report.terminal)
    click.echo(f"Report: {out / 'report.html'}")


if __name__ == "__main__":
    compare(prog_name="python -m analysis.compare")
