"""Freeing the places that are held under ids which Prolific does not know."""

import time

import click
import sqlalchemy as sa

from experiment.prolific.context import ProlificContext
from experiment.prolific.review import Record, Review, read_records
from experiment.store import people
from experiment.store.database import Database
from experiment.store.schema import FINISHED, Status, participants
from stimuli.support.errors import note
from stimuli.support.prose import plural


def claimants(database: Database) -> list[Record]:
    """Who counts, or still may. Read it before asking Prolific, whose answer would lack a newcomer."""
    counting = participants.c.status.in_([Status.ACTIVE, *FINISHED]) & participants.c.unknown_id.is_not(True)
    with database.read() as connection:
        labels = set(map(people.label, connection.scalars(sa.select(participants.c.id).where(counting))))
    return [record for record in read_records(database) if record.label in labels]


def strangers(records: list[Record], reviews: dict[str, Review]) -> list[Record]:
    """Those of a published wave who have no submission in any wave."""
    known = {person for review in reviews.values() for person in review.by_person}
    published = _published(reviews)
    return [record for record in records if record.wave in published and record.prolific_id not in known]


def release(context: ProlificContext) -> None:
    records = claimants(context.database)
    reviews = context.survey(bonuses=False)
    for wave in sorted({record.wave for record in records} - _published(reviews)):
        note(f"Wave '{wave}' has no published study on record, so its ids cannot be checked.")
    if not (unknown := strangers(records, reviews)):
        click.echo("No places to free.")
        return
    click.echo(f"Prolific does not know {len(unknown)} of {plural(len(records), 'id')}:")
    for record in unknown:
        progress = "finished" if record.finished else "unfinished"
        click.echo(f"  {record.label}  {record.prolific_id!r:.40}  wave '{record.wave}', {progress}")
    context.confirm("Free their places and exclude them for good?")
    # Asked again, since the question may have waited, and a list that is read in pages can miss a row.
    unknown = strangers(unknown, context.survey(bonuses=False))
    with context.database.exclusive() as connection:
        people.disown(connection, [people.number_of(record.label) for record in unknown], time.time())
    click.echo(f"Released {plural(len(unknown), 'person', 'people')}. Their answers are kept, as excluded.")


def _published(reviews: dict[str, Review]) -> set[str]:
    return {wave for wave, review in reviews.items() if not review.listing.is_draft}
