"""Approving everybody who finished, whatever became of their answers."""

import time

import click

from experiment.prolific.api import ID
from experiment.prolific.context import ProlificContext
from experiment.prolific.ledger import IN_FLIGHT_MINUTES
from experiment.prolific.money import money
from experiment.prolific.review import Review, read_records
from experiment.prolific.transport import TOKEN_VARIABLE
from stimuli.support.errors import note
from stimuli.support.prose import listed, plural

POLL_PAUSES = (1.0, 2.0, 4.0, 8.0, 15.0)
MOST_AT_ONCE = 500


def approve(context: ProlificContext) -> None:
    if not context.has_token:
        _print_lists(context)
        return
    reviews = context.survey(bonuses=False)
    finished_waves = {record.wave for record in read_records(context.database) if record.finished}
    for wave in sorted(finished_waves - reviews.keys()):
        note(
            f"Wave '{wave}' has finishers but no study on record, so they are not approved here. "
            f"Use `yoked prolific create --adopt ID`, or unset {TOKEN_VARIABLE} for a list to paste."
        )
    for review in reviews.values():
        for line in review.loose_ends():
            note(line)
    due = [review for review in reviews.values() if review.to_approve()]
    if not due:
        click.echo("Nobody is waiting for approval.")
        return
    for review in due:
        count, reward = len(review.to_approve()), review.listing.reward
        click.echo(
            f"Wave '{review.wave}': {plural(count, 'submission')} at {money(reward)}: "
            f"{money(context.api.cost(reward, count))} with fees and tax, set aside earlier."
        )
    context.confirm("Approve them?")
    for review in due:
        _approve_wave(context, review)


def _approve_wave(context: ProlificContext, review: Review) -> None:
    due = [submission.id for submission in review.to_approve()]
    for start in range(0, len(due), MOST_AT_ONCE):
        with context.ledger.claiming_approvals(due[start : start + MOST_AT_ONCE]) as claimed:
            if claimed:
                context.api.approve(claimed)
    waiting = set(due)
    for pause in POLL_PAUSES:
        time.sleep(pause)
        waiting -= {one.id for one in context.api.submissions(review.listing.id) if one.is_paid}
        if not waiting:
            break
    click.echo(f"Wave '{review.wave}': {len(due) - len(waiting)} approved.")
    if waiting:
        note(
            f"Prolific has yet to confirm {plural(len(waiting), 'approval')}. "
            f"Run this again in {IN_FLIGHT_MINUTES} minutes to ask again for any that are left."
        )


def _print_lists(context: ProlificContext) -> None:
    """Only ids go to standard output, so it can be piped to the clipboard."""
    finishers = [record for record in read_records(context.database) if record.finished]
    if odd := [record.label for record in finishers if not ID.fullmatch(record.prolific_id)]:
        note(f"Left out, because what their link held is not a Prolific id: {listed(odd, len(odd))}.")
    if not finishers:
        note("Nobody from Prolific has finished yet.")
    for wave in dict.fromkeys(record.wave for record in finishers):
        ids = {row.prolific_id for row in finishers if row.wave == wave and ID.fullmatch(row.prolific_id)}
        reward = context.prolific.reward if wave == context.experiment.wave else 0
        cost = f" ({money(reward * len(ids))} before fees)" if reward else ""
        note(
            f"{TOKEN_VARIABLE} is not set. Paste {plural(len(ids), 'id')}{cost} into the bulk approval "
            f"of wave '{wave}' on Prolific:"
        )
        click.echo("\n".join(sorted(ids)))
