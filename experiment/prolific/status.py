"""What `yoked prolific status` prints."""

from collections import Counter

import click

from experiment.prolific.bonuses import HOW_TO_SETTLE, reconcile, summary
from experiment.prolific.context import ProlificContext
from experiment.prolific.money import money
from experiment.prolific.recruiting import still_needed
from experiment.prolific.releasing import claimants, strangers
from experiment.prolific.review import Review, read_records
from experiment.prolific.transport import TOKEN_VARIABLE
from stimuli.support.errors import note
from stimuli.support.prose import plural


def print_status(context: ProlificContext) -> None:
    if not context.has_token:
        note(f"{TOKEN_VARIABLE} is not set, so this is only what is on record here.")
    arrived = claimants(context.database)
    reviews = context.survey() if context.has_token else {}
    finished = Counter(record.wave for record in read_records(context.database) if record.finished)
    for wave in dict.fromkeys([*reviews, *finished, context.experiment.wave]):
        click.echo(f"Wave '{wave}': {finished[wave]} finished here.")
        if wave == context.experiment.wave and context.experiment.per_list:
            click.echo(f"  {plural(still_needed(context), 'usable person', 'usable people')} still needed.")
        if wave in reviews:
            _describe(reviews[wave])
        elif context.has_token:
            click.echo("  No study on Prolific is on record.")
    if unknown := strangers(arrived, reviews):
        click.echo(
            f"Prolific does not know {plural(len(unknown), 'id')} on record here. "
            "`yoked prolific release` lists them, and frees their places."
        )
    if batch := reconcile(context, reviews):
        click.echo(f"Unsettled: {summary(batch.amounts)}. {HOW_TO_SETTLE}")
    click.echo(f"Spent or set aside: {context.spending_line(context.ledger.committed())}")


def _describe(review: Review) -> None:
    listing = review.listing
    places = f"{plural(listing.total_available_places, 'place')} at {money(listing.reward)}"
    click.echo(f"  Study {listing.id} is {listing.status}, with {places}.")
    if counts := Counter(submission.status for submission in review.submissions):
        click.echo(f"  Submissions: {', '.join(f'{n} {state}' for state, n in sorted(counts.items()))}.")
    if due := review.to_approve():
        click.echo(f"  {len(due)} to pay with `yoked prolific approve`.")
    if unknown := review.bonuses_unknown():
        who = plural(len(unknown), "person", "people")
        click.echo(f"  Prolific does not say what bonuses {who} had, so the spending may be higher.")
    for line in review.loose_ends():
        click.echo(f"  {line}")
