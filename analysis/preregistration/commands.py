"""`yoked freeze`."""

from pathlib import Path

import click

from stimuli.support.cli import Command, study_folder
from stimuli.support.errors import note
from stimuli.support.prose import listed


@click.command(cls=Command)
@study_folder
def freeze(folder: Path) -> None:
    """Record the study's plan, and write its preregistration."""
    from analysis.preregistration import freezing, sentences
    from analysis.preregistration.plan import plan_path

    frozen = freezing.freeze(folder)
    plan, dataset = frozen.plan, frozen.dataset
    if frozen.new:
        click.echo(f"Froze plan {plan.number} on {plan.date}, {sentences.when(plan.answered)}.")
    else:
        click.echo(f"Nothing has changed since plan {plan.number}, which was frozen on {plan.date}.")
    click.echo(f"SHA-256: {plan.sha256}")
    if frozen.changes:
        click.echo(f"The earlier plan is kept. Changed: {listed(one.setting for one in frozen.changes)}.")
    for comparison in plan.comparisons:
        click.echo(f"Planned: {sentences.title(comparison, dataset)}")
    for text in frozen.notes:
        note(text)
    path = plan_path(dataset.study.plans_folder, plan.number, "md")
    click.echo(f"\nFill in each TO WRITE, and paste it into OSF or AsPredicted: {path}")
