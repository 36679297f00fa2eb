"""`yoked demo`."""

from pathlib import Path

import click

from analysis.compare import compare
from experiment.commands import simulate
from models.commands import predict
from stimuli.commands import new, template_option
from stimuli.support.cli import Command
from stimuli.support.errors import UserError


@click.command(cls=Command)
@click.argument("folder", metavar="[DIR]", default="demo", type=click.Path(path_type=Path))
@template_option
@click.pass_context
def demo(context: click.Context, folder: Path, template: str) -> None:
    """Make a study, simulate people, run the models and compare them. DIR defaults to ./demo."""
    from stimuli.study import Study

    if not (folder / "study.toml").exists():
        context.invoke(new, folder=folder, template=template)
    elif Study(folder).answered_marker.exists():
        raise UserError(f"{folder}: real people have taken this study. Name another folder for the demo.")
    for step in (simulate, predict, compare):
        click.secho(f"\n$ yoked {step.name} {folder}", bold=True)
        context.invoke(step, folder=folder)
