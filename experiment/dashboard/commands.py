"""`yoked status`."""

from pathlib import Path

import click

from stimuli.support.cli import Command, study_folder


@click.command(cls=Command)
@study_folder
@click.option("--pause", is_flag=True, help="Turn newcomers away. People who have started can finish.")
@click.option("--resume", is_flag=True, help="Let newcomers in again.")
def status(folder: Path, pause: bool, resume: bool) -> None:
    """Show how full each list is, who dropped out, and who was excluded or flagged."""
    from experiment.dashboard.overview import groups
    from experiment.dashboard.pausing import is_paused, set_paused
    from experiment.dashboard.text import status_text
    from experiment.sites import open_site

    if pause and resume:
        raise click.UsageError("Give --pause or --resume, not both.")
    site = open_site(folder)
    with site.open_store(create=pause) as database:  # A study can be paused before it is first served.
        if pause or resume:
            set_paused(database, pause)
        click.echo(status_text(site.title, is_paused(database), groups(site.roster(database))))
