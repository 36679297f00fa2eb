"""`yoked backup`, `restore` and `check`."""

from pathlib import Path

import click

from stimuli.support.cli import Command, study_folder
from stimuli.support.errors import UserError, note
from stimuli.support.prose import listed, plural


@click.command(cls=Command)
@study_folder
@click.option(
    "--out",
    metavar="FILE",
    type=click.Path(path_type=Path),
    help="A new file, or an existing folder.  [default: a dated file in DIR/backups]",
)
def backup(folder: Path, out: Path | None) -> None:
    """Copy the whole database into one file, even while the server runs."""
    from experiment.credentials import private_folder
    from experiment.operations.backups import dated_path, write_backup
    from experiment.sites import open_site

    site = open_site(folder)
    with site.open_store() as database:
        out = out or private_folder(folder / "backups")
        path = dated_path(out) if out.is_dir() else out
        counts, strangers = write_backup(database, path, site.title)
    click.echo(f"Wrote {path}\n{_contents(counts)}")
    if strangers:
        note(f"Left out tables that yoked did not make: {listed(strangers)}.")


@click.command(cls=Command)
@click.argument("file", type=click.Path(path_type=Path))
@study_folder
def restore(file: Path, folder: Path) -> None:
    """Fill a study's empty database from a backup."""
    from experiment.operations.backups import opened_backup
    from experiment.operations.restoring import restore_backup
    from experiment.sites import open_site

    with opened_backup(file) as saved:
        site = open_site(folder)
        counts = restore_backup(saved, site)
    click.echo(f"Restored {saved.title} as it was at {saved.made_at}.\n{_contents(counts)}")
    if saved.title != site.title:
        note(f"The study in {folder} has another title: {site.title}.")
    note(
        "Answers and payments since then are missing, and anyone erased since then is back. "
        "See to both before you serve or pay."
    )


@click.command(cls=Command)
@study_folder
@click.option("--url", default="", help="Where the study is being served.  [default: [experiment] url]")
def check(folder: Path, url: str) -> None:
    """Take one uncounted run through the study's address, before launch."""
    from experiment.operations.cautions import cautions
    from experiment.operations.checking import Check
    from experiment.sites import open_site
    from experiment.sites.study import StudySite

    site = open_site(folder)
    if not isinstance(site, StudySite):
        raise UserError(
            f"{folder}: only a study with a study.toml can be checked. "
            "Try this task by hand, with the link that `yoked serve` prints."
        )
    run, warnings = Check(site, url), site.launch_notes()
    for passed in run.steps():
        click.echo(f"ok  {passed}")
    warnings += cautions(run)
    for warning in warnings:
        click.echo(f"Warning: {warning}", err=True)
    click.echo(f"{run.url} works" + (f", with {plural(len(warnings), 'warning')}." if warnings else "."))


def _contents(counts: dict[str, int]) -> str:
    from experiment.operations.restoring import SETUP_TABLES

    held = [f"{name} {count:,}" for name, count in counts.items() if count and name not in SETUP_TABLES]
    return f"Rows, previews included: {', '.join(held)}." if held else "It holds no participants."
