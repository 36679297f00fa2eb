"""Creating a wave's study on Prolific, publishing it, and adding places to it."""

from bisect import bisect_right
from contextlib import closing
from functools import cache

import click
import sqlalchemy as sa

from experiment.prolific import draft
from experiment.prolific.api import ID, Listing
from experiment.prolific.desk import Desk
from experiment.prolific.money import money
from experiment.prolific.transport import TOKEN_VARIABLE, Declined, Unanswered
from experiment.simulation.client import Client
from experiment.store import schema
from stimuli.lists.files import list_numbers
from stimuli.support.errors import UserError, note
from stimuli.support.prose import listed, plural


def create(desk: Desk) -> None:
    wanted, wave = draft.draft(desk), desk.experiment.wave
    if not desk.has_token:
        click.echo(f"{TOKEN_VARIABLE} is not set. Make a study on Prolific's site with these settings:")
        click.echo(draft.described(desk, wanted))
        if earlier := draft.earlier_people(desk):
            click.echo(f"  {'Blocklist':<18}{','.join(earlier)}")
        return
    listing = _existing(desk)
    if listing and not listing.is_draft:
        raise UserError(
            f"Wave '{wave}' is already published, as study {listing.id}. Add places with "
            "`yoked prolific top-up`, or name a new [experiment] wave in study.toml."
        )
    wanted["filters"] = draft.filters(desk)
    if listing:
        desk.api.change(listing.id, wanted)
    else:
        listing = desk.api.create(wanted)
        if not desk.ledger.record_study(wave, listing.id):
            raise UserError(f"Another command has just made this wave's draft. Delete draft {listing.id}.")
    click.echo(f"Draft {listing.id} for wave '{wave}':\n{draft.described(desk, wanted)}")
    click.echo("Nothing is spent until you run `yoked prolific publish`.")


def _existing(desk: Desk) -> Listing | None:
    study_id = desk.ledger.study_ids().get(desk.experiment.wave)
    try:
        return desk.api.listing(study_id) if study_id else None
    except Declined as error:
        if study_id and error.status == 404 and desk.ledger.drop_draft(study_id):
            note(f"Draft {study_id} is no longer on Prolific.")
            return None
        raise


def adopt(desk: Desk, study_id: str) -> None:
    wave = desk.experiment.wave
    if not ID.fullmatch(study_id):
        raise UserError("--adopt takes the letters and digits that end the study's address on Prolific.")
    listing = desk.api.listing(study_id)
    _existing(desk)
    if not desk.ledger.record_study(wave, listing.id):
        pairs = listed(f"'{wave}' is {study}" for wave, study in desk.ledger.study_ids().items())
        raise UserError(f"A wave has one study, and a study one wave: {pairs}. Name a new [experiment] wave.")
    click.echo(f"Wave '{wave}' is study {listing.id} on Prolific.")


def publish(desk: Desk) -> None:
    wave = desk.experiment.wave
    listing = desk.survey(needing=wave)[wave].listing
    if not listing.is_draft:
        click.echo(f"Study {listing.id} is already published ({listing.status}).")
        return
    if changed := draft.differences({**draft.draft(desk), "filters": draft.filters(desk)}, listing):
        raise UserError(
            f"Draft {listing.id} differs from study.toml in its {listed(changed)}. "
            "Run `yoked prolific create` to bring it up to date."
        )
    _check_server(desk)
    places = listing.total_available_places
    cost = desk.api.cost(listing.reward, places)
    total = desk.ledger.committed(but_for_places_of=wave) + cost
    desk.ledger.check_cap(total)
    click.echo(f"{plural(places, 'place')} at {money(listing.reward)}: {money(cost)} with fees and tax.")
    click.echo(f"That makes {desk.spending_line(total)}")
    desk.confirm("Publish?")
    with desk.ledger.claiming_places(wave, cost):
        try:
            desk.api.publish(listing.id)
        except (Declined, Unanswered):
            if desk.api.listing(listing.id).is_draft:
                raise
    click.echo(f"Published study {listing.id}.")


def _check_server(desk: Desk) -> None:
    """Completion codes come from the database, so a server with another one would give out wrong codes."""
    url = desk.experiment.url
    with closing(Client(url, "", patience_seconds=2)) as client:
        setup = client.setup()
    if setup.get("study") != desk.database.derived_secret("browser storage")[:12]:
        raise UserError(f"{url} uses another database. Run `yoked prolific` where the server runs.")
    if setup.get("recruiter") != desk.recruiter.service.title:
        raise UserError(f"{url} does not expect people from Prolific yet. Restart `yoked serve`.")
    with desk.database.read() as connection:
        if connection.scalar(sa.select(schema.study.c.paused)):
            raise UserError(f"{url} is paused, and would turn everybody away. Resume it first.")


def still_needed(desk: Desk) -> int:
    """How many more usable people the current wave's lists need."""
    people = schema.participants.c
    query = sa.select(people.list_number, sa.func.count()).group_by(people.list_number)
    query = query.where(
        people.kind == schema.Kind.REAL,
        people.wave == desk.experiment.wave,
        people.status == schema.Status.USABLE,
    )
    with desk.database.read() as connection:
        usable = {row[0]: row[1] for row in connection.execute(query)}
    return sum(
        max(0, desk.experiment.per_list - usable.get(number, 0)) for number in list_numbers(desk.study)
    )


def top_up(desk: Desk) -> None:
    """Works out a total and never an increase, so that a repeat, or a second command, adds nothing."""
    wave, cap = desk.experiment.wave, desk.ledger.cap
    if cap is None:
        raise desk.mistake(
            "[prolific] max_spend", "set the most that the whole study may cost, fees and all."
        )
    # Counted on both sides of the survey, so that nobody who finishes or withdraws during it counts twice.
    needed = still_needed(desk)
    review = desk.survey(needing=wave)[wave]
    needed = min(needed, still_needed(desk))
    listing = review.listing
    if listing.is_draft:
        raise UserError(f"Study {listing.id} is still a draft. Run `yoked prolific publish`.")
    for line in review.loose_ends():
        note(line)
    now, wanted = listing.total_available_places, review.places_taken() + needed
    if not needed or wanted <= now:
        click.echo(f"No places to add: {plural(needed, 'usable person', 'usable people')} still needed.")
        return
    cost = cache(lambda places: desk.api.cost(listing.reward, places))
    elsewhere = desk.ledger.committed(but_for_places_of=wave)
    added = bisect_right(range(now + 1, wanted + 1), cap - elsewhere, key=cost)
    places = now + max(added, 1)
    desk.ledger.check_cap(elsewhere + cost(places))
    if places < wanted:
        note(f"{plural(wanted - now, 'place')} wanted, but max_spend leaves room for {added}.")
    click.echo(f"{plural(added, 'more place')}: {money(cost(places) - cost(now))} with fees and tax.")
    click.echo(f"That makes {desk.spending_line(elsewhere + cost(places))}")
    desk.confirm("Add them?")
    with desk.ledger.claiming_places(wave, cost(places)):
        desk.api.change(listing.id, {"total_available_places": places})
    listing = desk.api.listing(listing.id)
    click.echo(f"Study {listing.id} has {plural(listing.total_available_places, 'place')}.")
    if listing.status != "active":
        note(f"The study is '{listing.status}', so it is not recruiting. Start it again on Prolific's site.")
