"""`yoked serve`, `yoked simulate` and `yoked export`."""

import signal
import sys
from pathlib import Path

import click

from stimuli.command import Command, note, study_folder
from stimuli.errors import UserError, plural

SHARE = click.FloatRange(0, 1)
STALE = "the items, the seed or the number of lists changed after lists/ was made."


@click.command(cls=Command)
@study_folder
@click.option("--host", default="127.0.0.1", show_default=True, help="Use 0.0.0.0 to let other machines in.")
@click.option("--port", default=8000, show_default=True, type=click.IntRange(0, 65535))
def serve(folder: Path, host: str, port: int) -> None:
    """Run the study."""
    from experiment.app import create_app
    from experiment.records import open_store
    from experiment.server import address, make_server
    from experiment.settings import read_settings
    from stimuli.lists import lists_are_stale
    from stimuli.study import Study

    study = Study(folder)
    settings = read_settings(study)
    with open_store(study, create=True) as database:
        if lists_are_stale(study):
            # Once people are taking part, nothing may stand in the way of a restart.
            if not study.answered_marker.exists():
                raise UserError(f"{folder}: {STALE} Run `yoked lists`.")
            note(f"{STALE} Participants get the lists as they are.")
        server = make_server(create_app(study, database), host, port, settings.experiment.behind_proxy)
        url = settings.experiment.url.rstrip("/") or address(server)
        click.echo(f"Serving {study.title} at {address(server)}/ (Ctrl-C stops it)")
        click.echo(f"  participants  {settings.recruiter.link(url)}")
        click.echo(f"  preview       {url}/?preview")
        signal.signal(signal.SIGTERM, lambda *_: sys.exit())
        server.run()


@click.command(cls=Command)
@study_folder
@click.option(
    "--participants", type=click.IntRange(1), help="How many take part.  [default: until the study is full]"
)
@click.option("--url", default="", help="A running server of this study.  [default: start one]")
@click.option(
    "--at-once", default=1, show_default=True, type=click.IntRange(1, 2000), help="People at a time."
)
@click.option(
    "--careless", default=0.06, show_default=True, type=SHARE, help="Share who fail the catch trials."
)
@click.option("--dropout", default=0.0, show_default=True, type=SHARE, help="Share who leave part-way.")
def simulate(
    folder: Path, participants: int | None, url: str, at_once: int, careless: float, dropout: float
) -> None:
    """Rehearse the study with simulated people, through the real HTTP routes."""
    from experiment.simulation import crowd
    from experiment.simulation.respondent import Habits
    from stimuli.lists import lists_are_stale
    from stimuli.study import Study

    study = Study(folder)
    if lists_are_stale(study):
        note(f"{STALE} Run `yoked lists` to rehearse with the change.")
    outcomes = crowd.simulate(study, participants, url, at_once, Habits(careless=careless, dropout=dropout))
    if not outcomes:
        click.echo("The study's simulated places are already full. Add more people with --participants N.")
        return
    dropped = f", and {outcomes['dropped']} dropped out" if outcomes["dropped"] else ""
    click.echo(f"{plural(outcomes['finished'], 'SIMULATED person', 'SIMULATED people')} finished{dropped}.")


@click.command(cls=Command)
@study_folder
@click.option(
    "--out", type=click.Path(path_type=Path), help="A folder, or a .csv file.  [default: DIR/exports]"
)
@click.option("--recruiter-ids", is_flag=True, help="Add the ids that identify people to participants.csv.")
def export(folder: Path, out: Path | None, recruiter_ids: bool) -> None:
    """Write the responses and the participants as CSV files."""
    from experiment.export import export_tables, write_export
    from experiment.records import open_store, snapshot
    from stimuli.study import Study

    study = Study(folder)
    with open_store(study) as database:
        stored = snapshot(database, study, recruiter_ids)
    for path in write_export(export_tables(stored, study), out or folder / "exports"):
        click.echo(f"Wrote {path}")
    people = stored.responses.drop_duplicates("participant")
    simulated = f" ({count} SIMULATED)" if (count := people["simulated"].sum()) else ""
    click.echo(
        f"{plural(len(stored.responses), 'response')} from {plural(len(people), 'participant')}{simulated}."
    )
