"""The commands that run a study and look after its data."""

import logging
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

import click

from stimuli.support.cli import PATH, Bounded, Command, study_folder
from stimuli.support.errors import UserError, note
from stimuli.support.prose import listed, plural

if TYPE_CHECKING:
    from experiment.base import Site
    from experiment.store.database import Database

IN_POSTGRESQL = (
    "PostgreSQL keeps erased rows in its table files until VACUUM FULL, and in its write-ahead log (pg_wal) "
    "until that is recycled. Its archives and replicas have them too, as does its own log if that records "
    "statements. Its administrator can clear these."
)
SHARE = Bounded(0, 1)
one_person = click.argument("arguments", metavar="[DIR] WHO", nargs=-1, required=True)
served_at = click.option(
    "--url", default="", help="Where the study is being served.  [default: [experiment] url]"
)


@click.command(cls=Command)
@study_folder
@click.option("--host", default="127.0.0.1", show_default=True, help="Use 0.0.0.0 to let other machines in.")
@click.option("--port", type=click.IntRange(0, 65535), help="[default: 8000, or a psiTurk task's own]")
def serve(folder: Path, host: str, port: int | None) -> None:
    """Run a study, or a psiTurk task folder."""
    from experiment import credentials
    from experiment.dashboard.routes import mount
    from experiment.sites import open_site
    from experiment.web.security import log
    from experiment.web.server import Server, tune_process

    site = open_site(folder)
    with site.open_store(create=True) as database:
        for message in site.launch_notes():
            note(message)
        app = site.create_app(database)
        mount(app, site, database)
        tune_process()
        server = Server(app, host, site.default_port if port is None else port, site.behind_proxy)
        click.echo(f"Serving {site.title} at {server.address}/ (Ctrl-C stops it)")
        for purpose, link in site.links(database, server.address).items():
            click.echo(f"  {purpose:<14}{link}")
        click.echo(f"The dashboard's password is in {site.data_folder / credentials.DASHBOARD}")
        logging.basicConfig(format="%(asctime)s %(levelname)s %(message)s")
        log.setLevel(logging.INFO)
        database.scrub_when_possible()  # In case the last server stopped before it could.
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
    from experiment.rehearsal import crowd
    from experiment.rehearsal.respondent import Habits
    from stimuli.lists.files import STALE, lists_are_stale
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
    "--out",
    type=PATH,
    help="A folder, or one .csv or .html file.  [default: in DIR/exports]",
)
@click.option(
    "--format",
    "form",
    metavar="FORMAT",
    help="csv (a study's default), psychds (anonymised, to publish), ethics (every screen and stored field) "
    "or psiturk.",
)
@click.option("--recruiter-ids", is_flag=True, help="Include the ids that identify people.")
def export(folder: Path, out: Path | None, form: str | None, recruiter_ids: bool) -> None:
    """Write the responses as CSV files, a data set to share, or a pack for an ethics board."""
    from experiment.export.writing import write_data_set, write_files
    from experiment.sites import open_site

    site = open_site(folder)
    form = (form or site.formats[0]).casefold().replace("-", "")
    if form not in site.formats:
        raise UserError(f"--format {form}: {folder} can be exported as {' or '.join(site.formats)}.")
    exported = site.open_and_export(form, recruiter_ids)
    files, notes = dict(exported.files), list(exported.notes)
    out, first = out or folder / "exports" / exported.folder, next(iter(files))
    if form != "psychds" and out.suffix.lower() == Path(first).suffix:
        files, out = {out.name: files[first]}, out.parent
    elif out.is_file() or out.suffix.lower() in (".csv", ".html", ".pdf", ".zip"):
        single = "" if form == "psychds" else f" or a {Path(first).suffix} file"
        raise UserError(f"--out {out}: for --format {form}, name a folder{single}.")
    if form == "psychds":
        notes += write_data_set(files, out)
        click.echo(f"Wrote {out}")
    else:
        write_files(files, out)
        for name in files:
            click.echo(f"Wrote {out / name}")
    click.echo(exported.summary)
    for message in notes:
        note(message)


@click.command(cls=Command)
@one_person
@click.option("--yes", is_flag=True, help="Do not ask first.")
def forget(arguments: tuple[str, ...], yes: bool) -> None:
    """Erase one person, named by their label (p0007) or their id at the recruiter."""
    with _person(arguments) as (site, database, labels):
        if not yes:
            click.confirm(f"Erase the answers of {listed(labels)} for good?", abort=True)
        remains = [trace for label in labels for trace in site.traces(database, label)]
        for label in labels:
            site.forget(database, label)
        if not database.is_sqlite:
            remains.append(IN_POSTGRESQL)
        elif not database.scrub():
            remains.append(
                f"their answers are still in {database} and its -wal file, since another program is reading "
                "it or the disk is full. See to that, and run this command again."
            )
    click.echo(
        f"Erased {listed(labels)}, except for what payment needs{' and these copies' * bool(remains)}."
    )
    for message in remains:
        note(message)
    note("Earlier exports, results and backups still hold their answers. Make them again or delete them.")


@click.command("resume-link", cls=Command)
@one_person
@served_at
def resume_link(arguments: tuple[str, ...], url: str) -> None:
    """Make a link with which one person can carry on, or see their code, on another device."""
    if url and not re.fullmatch(r"https?://[^\s?#]+", url):
        raise UserError(f"--url {url}: it should look like https://study.example.org.")
    with _person(arguments) as (site, database, labels):
        if len(labels) > 1:
            raise UserError(f"{arguments[-1]} has several records: {listed(labels)}. Name one by its label.")
        click.echo(site.resume_link(database, labels[0], url))
    note(f"whoever has this link can act as {labels[0]}, so send it to them alone. It ends any earlier one.")


@contextmanager
def _person(arguments: tuple[str, ...]) -> Iterator[tuple["Site", "Database", list[str]]]:
    """With the labels of the records that [DIR] WHO names."""
    from experiment.sites import open_site

    if len(arguments) > 2:
        raise click.UsageError("Name one person at a time.")
    folder, who = Path(*arguments[:-1]), arguments[-1].strip()
    site = open_site(folder)
    with site.open_store() as database:
        labels = site.find(database, who)
        if not labels:
            raise UserError(f"{folder}: no participant has the label or recruiter id '{who}'.")
        if who in labels and len(labels) > 1:
            other = listed(label for label in labels if label != who)
            note(f"{who} is also the recruiter id of {other}, who is left as is.")
            labels = [who]
        yield site, database, labels


@click.command(cls=Command)
@study_folder
@click.option("--pause", is_flag=True, help="Turn newcomers away. People who have started can finish.")
@click.option("--resume", is_flag=True, help="Let newcomers in again.")
def status(folder: Path, pause: bool, resume: bool) -> None:
    """Show how full each list is, who dropped out, and who was excluded or flagged."""
    from experiment.dashboard.overview import groups, is_paused, set_paused
    from experiment.dashboard.text import status_text
    from experiment.sites import open_site, open_store_alone

    if pause and resume:
        raise click.UsageError("Give --pause or --resume, not both.")
    if pause or resume:
        database, title = open_store_alone(folder, create=pause)  # It can be paused before it is served.
        with database:
            set_paused(database, pause)
    try:
        site = open_site(folder)
        with site.open_store() as database:
            click.echo(status_text(site.title, is_paused(database), groups(site.roster(database))))
    except UserError:
        if not (pause or resume):
            raise
        click.echo(f"{title}\n{'Paused' if pause else 'Resumed'}. For figures, run `yoked status`.")


@click.command(cls=Command)
@study_folder
@click.option(
    "--out",
    metavar="FILE",
    type=PATH,
    help="A new file, or an existing folder.  [default: a dated file in DIR/backups]",
)
def backup(folder: Path, out: Path | None) -> None:
    """Copy the whole database into one file, even while the server runs."""
    from experiment.credentials import private_folder
    from experiment.sites import open_store_alone
    from experiment.store.backups import dated_path, write_backup

    database, title = open_store_alone(folder)
    with database:
        out = out or private_folder(folder / "backups")
        path = dated_path(out) if out.is_dir() else out
        counts, strangers = write_backup(database, path, title)
    click.echo(f"Wrote {path}\n{_contents(counts)}")
    if strangers:
        note(f"Left out tables that yoked did not make: {listed(strangers)}.")


@click.command(cls=Command)
@click.argument("file", type=PATH)
@study_folder
def restore(file: Path, folder: Path) -> None:
    """Fill a study's empty database from a backup."""
    from experiment.restoring import restore_backup
    from experiment.sites import open_site
    from experiment.store.backups import opened_backup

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
@served_at
def check(folder: Path, url: str) -> None:
    """Take one uncounted run through the study's address, before launch."""
    from experiment.rehearsal.check import Check, launch_warnings
    from experiment.sites import StudySite, open_site

    site = open_site(folder)
    if not isinstance(site, StudySite):
        raise UserError(
            f"{folder}: only a study with a study.toml can be checked. "
            "Try this task by hand, with the link that `yoked serve` prints."
        )
    run, warnings = Check(site, url), site.launch_notes()
    for passed in run.steps():
        click.echo(f"ok  {passed}")
    warnings += launch_warnings(run)
    for warning in warnings:
        click.echo(f"Warning: {warning}", err=True)
    click.echo(f"{run.url} works" + (f", with {plural(len(warnings), 'warning')}." if warnings else "."))


def _contents(counts: dict[str, int]) -> str:
    from experiment.restoring import SETUP_TABLES

    held = [f"{name} {count:,}" for name, count in counts.items() if count and name not in SETUP_TABLES]
    return f"Rows, previews included: {', '.join(held)}." if held else "It holds no participants."
