"""`yoked new` and `yoked lists`."""

from pathlib import Path

import click

from stimuli.support.cli import PATH, Command, study_folder
from stimuli.support.errors import note
from stimuli.support.prose import plural
from stimuli.templates import DEFAULT_TEMPLATE, TEMPLATES

template_option = click.option(
    "--template", type=click.Choice(TEMPLATES), default=DEFAULT_TEMPLATE, show_default=True
)


@click.command(cls=Command)
@click.argument("folder", metavar="DIR", type=PATH)
@template_option
def new(folder: Path, template: str) -> None:
    """Write a ready study, lists included."""
    from stimuli.scaffold import new_study

    study = new_study(folder, template)
    click.echo(f"Made the {template} study in {folder}, with {plural(study.design.lists, 'list')}.")
    click.echo(f"Edit study.toml and pages/consent.md, or try it as it is: yoked serve {folder}")


@click.command(cls=Command)
@study_folder
@click.option("--force", is_flag=True, help="Regenerate although real people have answered.")
def lists(folder: Path, force: bool) -> None:
    """Regenerate the stimulus lists."""
    from stimuli.items import KINDS
    from stimuli.lists.files import write_lists
    from stimuli.study import Study

    made = write_lists(Study(folder), force)
    for number, table in enumerate(made.tables, 1):
        counts = table["kind"].value_counts()
        kinds = ", ".join(f"{counts[kind]} {kind}" for kind in KINDS if kind in counts)
        click.echo(f"{folder / 'lists' / f'list_{number}.csv'}: {kinds}")
    for message in made.notes:
        note(message)
