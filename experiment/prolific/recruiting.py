"""Creating a wave's study on Prolific, publishing it, and adding places to it."""

from bisect import bisect_right
from contextlib import closing
from functools import cache

import click
import sqlalchemy as sa

from experiment.prolific import draft
from experiment.prolific.api import ID, Listing
from experiment.prolific.context import ProlificContext
from experiment.prolific.money import money
from experiment.prolific.transport import TOKEN_VARIABLE, Declined, Unanswered
from experiment.rehearsal.client import Client
from experiment.store import schema
from stimuli.lists.files import list_numbers
from stimuli.support.errors import UserError, note
from stimuli.support.prose import listed, plural


def create(context: ProlificContext) -> None:
    wanted, wave = draft.draft(context), context.experiment.wave
    if not context.has_token:
        click.echo(f"{TOKEN_VARIABLE} is not set. Make a study on Prolific's site with these settings:")
        click.echo(draft.described(context, wanted))
        if earlier := draft.earlier_people(context):
            click.echo(f"  {'Blocklist':<18}{','.join(earlier)}")
        return
    listing = _existing(context)
    if listing and not listing.is_draft:
        raise UserError(
            f"Wave '{wave}' is already published, as study {listing.id}. Add places with "
            "`yoked prolific top-up`, or name a new [experiment] wave in study.toml."
        )
    wanted["filters"] = draft.filters(context)
    if listing:
        context.api.change(listing.id, wanted)
        listing = context.api.listing(listing.id)
    else:
        listing = context.api.create(wanted)
        if not context.ledger.record_study(wave, listing.id):
            raise UserError(f"Another command has just made this wave's draft. Delete draft {listing.id}.")
    made = wanted | {"maximum_allowed_time": listing.maximum_allowed_time or wanted["maximum_allowed_time"]}
    click.echo(f"Draft {listing.id} for wave '{wave}':\n{draft.described(context, made)}")
    draft.note_time_limit(wanted, listing)
    click.echo("Nothing is spent until you run `yoked prolific publish`.")


def _existing(context: ProlificContext) -> Listing | None:
    study_id = context.ledger.study_ids().get(context.experiment.wave)
    try:
        return context.api.listing(study_id) if study_id else None
    except Declined as error:
        if study_id and error.status == 404 and context.ledger.drop_draft(study_id):
            note(f"Draft {study_id} is no longer on Prolific.")
            return None
        raise


def adopt(context: ProlificContext, study_id: str) -> None:
    wave = context.experiment.wave
    if not ID.fullmatch(study_id):
        raise UserError("--adopt takes the letters and digits that end the study's address on Prolific.")
    listing = context.api.listing(study_id)
    _existing(context)
    if not context.ledger.record_study(wave, listing.id):
        pairs = listed(f"'{wave}' is {study}" for wave, study in context.ledger.study_ids().items())
        raise UserError(f"A wave has one study, and a study one wave: {pairs}. Name a new [experiment] wave.")
    click.echo(f"Wave '{wave}' is study {listing.id} on Prolific.")


def publish(context: ProlificContext) -> None:
    wave = context.experiment.wave
    listing = context.survey(needing=wave)[wave].listing
    if not listing.is_draft:
        click.echo(f"Study {listing.id} is already published ({listing.status}).")
        return
    wanted = {**draft.draft(context), "filters": draft.filters(context)}
    if changed := draft.differences(wanted, listing):
        raise UserError(
            f"Draft {listing.id} differs from study.toml in its {listed(changed)}. "
            "Run `yoked prolific create` to bring it up to date."
        )
    _check_server(context)
    draft.note_time_limit(wanted, listing)
    places = listing.total_available_places
    cost = context.api.cost(listing.reward, places)
    total = context.ledger.committed(but_for_places_of=wave) + cost
    context.ledger.check_cap(total)
    click.echo(f"{plural(places, 'place')} at {money(listing.reward)}: {money(cost)} with fees and tax.")
    click.echo(f"That makes {context.spending_line(total)}")
    context.confirm("Publish?")
    with context.ledger.claiming_places(wave, cost):
        try:
            context.api.publish(listing.id)
        except (Declined, Unanswered):
            if context.api.listing(listing.id).is_draft:
                raise
    click.echo(f"Published study {listing.id}.")


def _check_server(context: ProlificContext) -> None:
    """Completion codes come from the database, so a server with another one would give out wrong codes."""
    url = context.experiment.url
    with closing(Client(url, "", patience_seconds=2)) as client:
        setup = client.setup()
    if setup.get("study") != context.database.derived_secret("browser storage")[:12]:
        raise UserError(f"{url} uses another database. Run `yoked prolific` where the server runs.")
    if setup.get("recruiter") != context.recruiter.service.title:
        raise UserError(f"{url} does not expect people from Prolific yet. Restart `yoked serve`.")
    with context.database.read() as connection:
        if connection.scalar(sa.select(schema.study.c.paused)):
            raise UserError(f"{url} is paused, and would turn everybody away. Resume it first.")


def still_needed(context: ProlificContext) -> int:
    """How many more usable people the current wave's lists need."""
    people = schema.participants.c
    query = sa.select(people.list_number, sa.func.count()).group_by(people.list_number)
    query = query.where(
        people.kind == schema.Kind.REAL,
        people.wave == context.experiment.wave,
        people.status == schema.Status.USABLE,
    )
    with context.database.read() as connection:
        usable = {row[0]: row[1] for row in connection.execute(query)}
    return sum(
        max(0, context.experiment.per_list - usable.get(number, 0)) for number in list_numbers(context.study)
    )


def top_up(context: ProlificContext) -> None:
    """Works out a total and never an increase, so that a repeat, or a second command, adds nothing."""
    wave, cap = context.experiment.wave, context.ledger.cap
    if cap is None:
        raise context.mistake(
            "[prolific] max_spend", "set the most that the whole study may cost, fees and all."
        )
    # Counted on both sides of the survey, so that nobody who finishes or withdraws during it counts twice.
    needed = still_needed(context)
    review = context.survey(needing=wave)[wave]
    needed = min(needed, still_needed(context))
    listing = review.listing
    if listing.is_draft:
        raise UserError(f"Study {listing.id} is still a draft. Run `yoked prolific publish`.")
    for line in review.loose_ends():
        note(line)
    now, wanted = listing.total_available_places, review.places_taken() + needed
    if not needed or wanted <= now:
        click.echo(f"No places to add: {plural(needed, 'usable person', 'usable people')} still needed.")
        return
    cost = cache(lambda places: context.api.cost(listing.reward, places))
    elsewhere = context.ledger.committed(but_for_places_of=wave)
    added = bisect_right(range(now + 1, wanted + 1), cap - elsewhere, key=cost)
    places = now + max(added, 1)
    context.ledger.check_cap(elsewhere + cost(places))
    if places < wanted:
        note(f"{plural(wanted - now, 'place')} wanted, but max_spend leaves room for {added}.")
    click.echo(f"{plural(added, 'more place')}: {money(cost(places) - cost(now))} with fees and tax.")
    click.echo(f"That makes {context.spending_line(elsewhere + cost(places))}")
    context.confirm("Add them?")
    with context.ledger.claiming_places(wave, cost(places)):
        context.api.change(listing.id, {"total_available_places": places})
    listing = context.api.listing(listing.id)
    click.echo(f"Study {listing.id} has {plural(listing.total_available_places, 'place')}.")
    if listing.status != "active":
        note(f"The study is '{listing.status}', so it is not recruiting. Start it again on Prolific's site.")
