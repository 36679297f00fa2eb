"""The `yoked` command. Each package brings its own subcommands."""

from pathlib import Path

import click

from analysis.compare import compare
from analysis.load.importers.commands import import_
from analysis.power.commands import power
from analysis.preregistration.commands import freeze
from experiment.commands import backup, check, export, forget, restore, resume_link, serve, simulate, status
from experiment.prolific.commands import prolific
from models.commands import predict, sweep
from models.lstm.language.commands import train_lm
from models.skipgram.commands import train_vectors
from models.surprisal.commands import surprisal
from stimuli.commands import lists, new, template_option
from stimuli.support.cli import PATH, Command, Group
from stimuli.support.errors import UserError


@click.command(cls=Command)
@click.argument("folder", metavar="[DIR]", default="demo", type=PATH)
@template_option
@click.pass_context
def demo(context: click.Context, folder: Path, template: str) -> None:
    """Make a study, simulate people, run the models and compare them. DIR defaults to ./demo."""
    from analysis.load.request import public_request
    from analysis.pipeline import run
    from stimuli.study import Study

    if not (folder / "study.toml").exists():
        context.invoke(new, folder=folder, template=template)
    elif Study(folder).answered_marker.exists():
        raise UserError(f"{folder}: real people have taken this study. Name another folder for the demo.")
    for step in (simulate, predict, compare):
        click.secho(f"\n$ yoked {step.name} {folder}", bold=True)
        context.invoke(step, folder=folder)
    for norms in Study(folder).task.public_norms:
        click.secho(f"\nThe same models beside real people: {norms.name}", bold=True)
        if request := public_request(folder, norms):
            click.echo(run(request).terminal)
            click.echo(f"Report: {request.out / 'report.html'}")
        else:
            click.echo(f"Left out, since these norms come with {norms.package}, and are not installed.")


COMMANDS = [
    demo,
    new,
    lists,
    serve,
    simulate,
    check,
    prolific,
    status,
    export,
    resume_link,
    forget,
    backup,
    restore,
    import_,
    predict,
    surprisal,
    train_vectors,
    train_lm,
    sweep,
    compare,
    power,
    freeze,
]


@click.group(cls=Group, commands=COMMANDS)
@click.version_option(package_name="yoked")
def main() -> None:
    """Give people and models the same items, and see how alike they are.

    DIR is a study folder, and defaults to the current one.
    """
