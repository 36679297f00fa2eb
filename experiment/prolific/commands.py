"""`yoked prolific` and its subcommands."""

import re
from pathlib import Path

import click

from experiment.prolific.money import to_cents
from stimuli.support.cli import Group, study_folder
from stimuli.support.errors import UserError

without_asking = click.option("--yes", is_flag=True, help="Do not ask first.")


@click.group(cls=Group)
def prolific() -> None:
    """Recruit and pay people on Prolific.

    Set PROLIFIC_TOKEN to your API token. Without it, create, approve and bonus print what to paste into
    Prolific's site. Sums are in the currency of your Prolific account.
    """


@prolific.command()
@study_folder
@click.option("--adopt", metavar="ID", default="", help="Use a study that you made on Prolific's site.")
def create(folder: Path, adopt: str) -> None:
    """Make this wave's draft, or bring it up to date. Spends nothing."""
    from experiment.prolific import recruiting
    from experiment.prolific.context import open_context

    with open_context(folder) as context:
        if adopt:
            recruiting.adopt(context, adopt.strip())
        else:
            recruiting.create(context)


@prolific.command()
@study_folder
@without_asking
def publish(folder: Path, yes: bool) -> None:
    """Start recruiting this wave."""
    from experiment.prolific import recruiting
    from experiment.prolific.context import open_context

    with open_context(folder, yes) as context:
        recruiting.publish(context)


@prolific.command()
@study_folder
def status(folder: Path) -> None:
    """Show submissions, spending, and what needs a decision."""
    from experiment.prolific.context import open_context
    from experiment.prolific.status import print_status

    with open_context(folder) as context:
        print_status(context)


@prolific.command("top-up")
@study_folder
@without_asking
def top_up(folder: Path, yes: bool) -> None:
    """Add places to replace people who are paid but not usable."""
    from experiment.prolific import recruiting
    from experiment.prolific.context import open_context

    with open_context(folder, yes) as context:
        recruiting.top_up(context)


@prolific.command()
@study_folder
@without_asking
def release(folder: Path, yes: bool) -> None:
    """Free the places of ids that Prolific does not know."""
    from experiment.prolific import releasing
    from experiment.prolific.context import open_context

    with open_context(folder, yes) as context:
        releasing.release(context)


@prolific.command()
@study_folder
@without_asking
def approve(folder: Path, yes: bool) -> None:
    """Pay everybody who finished, excluded or not."""
    from experiment.prolific import approving
    from experiment.prolific.context import open_context

    with open_context(folder, yes) as context:
        approving.approve(context)


@prolific.command()
@study_folder
@click.option("--amount", help="For everybody who finished, in pounds or dollars: 0.50.")
@click.option("--file", type=click.Path(path_type=Path), help="A CSV with columns participant and bonus.")
@click.option("--name", default="bonus", show_default=True, help="Nobody gets two bonuses of one name.")
@click.option("--wave", default="", help="[default: the one in study.toml]")
@click.option("--already-paid", is_flag=True, help="Only record bonuses that you paid on Prolific's site.")
@without_asking
def bonus(
    folder: Path, amount: str | None, file: Path | None, name: str, wave: str, already_paid: bool, yes: bool
) -> None:
    """Pay bonuses, once each."""
    from experiment.prolific import bonuses
    from experiment.prolific.context import open_context

    if (amount is None) == (file is None):
        raise click.UsageError("Give either --amount or --file.")
    name = name.strip().casefold()
    if not re.fullmatch(r"[\w .-]{1,40}", name):
        raise UserError("--name takes up to 40 letters, digits, spaces, dots and hyphens.")
    try:
        source = file or to_cents(amount)
    except ValueError as error:
        raise UserError(f"--amount: {error}") from None
    if not source:
        raise UserError("--amount must be more than 0.")
    with open_context(folder, yes) as context:
        bonuses.bonus(context, source, name, wave or context.experiment.wave, already_paid)


@prolific.command()
@study_folder
@click.option("--paid/--unpaid", default=None, help="What Prolific's site shows.  [default: list them]")
@without_asking
def settle(folder: Path, paid: bool | None, yes: bool) -> None:
    """Say whether bonuses that were pasted or interrupted got paid."""
    from experiment.prolific import bonuses
    from experiment.prolific.context import open_context

    with open_context(folder, yes) as context:
        bonuses.settle(context, paid)
