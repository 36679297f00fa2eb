"""Paying bonuses, at most once each."""

import time
from pathlib import Path

import click

from experiment.prolific.api import ID, bonus_lines
from experiment.prolific.bonus_file import read_bonuses
from experiment.prolific.desk import Desk
from experiment.prolific.ledger import IN_FLIGHT_MINUTES, Batch
from experiment.prolific.money import money
from experiment.prolific.review import Review, read_records
from experiment.prolific.transport import TOKEN_VARIABLE, Declined, Unanswered
from experiment.store.payments_schema import BatchState
from stimuli.support.errors import UserError, note
from stimuli.support.prose import listed, plural

HOW_TO_SETTLE = "Check on Prolific, then run `yoked prolific settle` with --paid or --unpaid."


def summary(amounts: dict[str, int]) -> str:
    return f"{plural(len(amounts), 'bonus', 'bonuses')}, {money(sum(amounts.values()))} before fees"


def bonus(desk: Desk, source: int | Path, name: str, wave: str, already_paid: bool) -> None:
    """`source` is the cents for every finisher, or a file of amounts."""
    reviews = desk.survey(needing=wave) if desk.has_token else {}
    if batch := reconcile(desk, reviews):
        raise UserError(f"An earlier payment is unsettled ({summary(batch.amounts)}). {HOW_TO_SETTLE}")
    review = reviews.get(wave)
    amounts = _without_the_paid(desk, _amounts(desk, source, wave, review), name)
    if not amounts:
        click.echo("No bonuses to pay.", err=review is None)
        return
    if already_paid:
        click.echo(f"{summary(amounts)}.")
        desk.confirm("Record them as paid, without paying them?")
        fees_and_all = desk.api.cost(sum(amounts.values()), 1) if review else sum(amounts.values())
        desk.ledger.claim_bonuses(wave, name, amounts, fees_and_all, BatchState.PAID)
        click.echo("Recorded.")
        return
    if (largest := max(amounts.values())) > desk.prolific.max_bonus:
        raise desk.mistake(
            "[prolific] max_bonus",
            f"a bonus of {money(largest)} is over the limit of {money(desk.prolific.max_bonus)}. Amounts are "
            "in pounds or dollars, not pence or cents. If this one is right, raise the limit.",
        )
    if review:
        _pay(desk, review, name, amounts)
    else:
        _print(desk, wave, name, amounts)


def _amounts(desk: Desk, source: int | Path, wave: str, review: Review | None) -> dict[str, int]:
    records = read_records(desk.database)
    if not review and wave != desk.experiment.wave and wave not in {record.wave for record in records}:
        raise UserError(f"--wave {wave}: nobody from Prolific took part in a wave of that name.")

    def is_payable(person: str) -> bool:
        return person in review.by_person if review else bool(ID.fullmatch(person))

    if isinstance(source, Path):
        amounts = read_bonuses(source, records, wave)
        if strangers := [person for person in amounts if not is_payable(person)]:
            raise UserError(
                f"{source}: no submission in wave '{wave}' is by {listed(strangers)}. Check the ids."
            )
        return amounts
    finishers = [record for record in records if record.finished and record.wave == wave]
    if odd := [record.label for record in finishers if not is_payable(record.prolific_id)]:
        note(f"Left out, because Prolific does not know their ids: {listed(odd, len(odd))}.")
    return {record.prolific_id: source for record in finishers if is_payable(record.prolific_id)}


def _without_the_paid(desk: Desk, amounts: dict[str, int], name: str) -> dict[str, int]:
    paid = desk.ledger.bonuses_named(name)
    if again := amounts.keys() & paid:
        other = sum(amounts[person] != paid[person] for person in again)
        note(
            f"{plural(len(again), 'person', 'people')} already had the bonus named '{name}'"
            f"{f', {other} of them a different amount' if other else ''}. For another, give a new --name."
        )
    return {person: cents for person, cents in amounts.items() if person not in paid}


def _pay(desk: Desk, review: Review, name: str, amounts: dict[str, int]) -> None:
    # The ledger misses what was paid on Prolific's site, or since the backup that it was restored from.
    known = desk.ledger.bonuses_in(review.wave)
    if seen := [
        who
        for who, cents in amounts.items()
        if review.bonuses_shown(who).count(cents) > known[who].count(cents)
    ]:
        raise UserError(
            f"Prolific shows a bonus of the same amount, which is not on record here, for "
            f"{listed(seen, len(seen))}. Nothing was paid. Record theirs with --file and --already-paid "
            "(and another --name, if it was a different bonus), then run this again."
        )
    quote, owed = desk.api.quote_bonuses(review.listing.id, amounts), sum(amounts.values())
    if quote.amount not in (None, owed) or not owed <= quote.total_amount <= 2 * owed:
        raise UserError(
            f"Prolific asks {money(quote.total_amount)} for {summary(amounts)}. Nothing was paid."
        )
    total = desk.ledger.committed() + quote.total_amount
    desk.ledger.check_cap(total)
    click.echo(f"{summary(amounts)}: {money(quote.total_amount)} with fees and tax.")
    click.echo(f"That makes {desk.spending_line(total)}")
    desk.confirm("Pay them?")
    batch = desk.ledger.claim_bonuses(review.wave, name, amounts, quote.total_amount, BatchState.SENT)
    try:
        desk.api.pay_bonuses(quote)
    except Declined as error:
        desk.ledger.settle(batch, paid=False)
        raise UserError(f"{error.message} Nothing was paid.") from None
    except Unanswered as error:
        raise UserError(
            f"{error.message} The bonuses may have been paid, so they will not be sent again. "
            "Run `yoked prolific status` in a few minutes to find out."
        ) from None
    desk.ledger.settle(batch, paid=True)
    click.echo("Paid. Prolific takes a few minutes to move the money.")


def _print(desk: Desk, wave: str, name: str, amounts: dict[str, int]) -> None:
    owed = sum(amounts.values())
    desk.ledger.check_cap(desk.ledger.committed() + owed)
    note(f"{TOKEN_VARIABLE} is not set, so these are for you to paste: {summary(amounts)}.")
    desk.confirm("Print them?")
    desk.ledger.claim_bonuses(wave, name, amounts, owed, BatchState.PRINTED)
    click.echo(bonus_lines(amounts))
    note("Paste them once into Prolific's bulk bonus payment, then run `yoked prolific settle --paid`.")


def _shown_paid(desk: Desk, batch: Batch, reviews: dict[str, Review]) -> list[str]:
    """Whose bonus shows on Prolific, beyond any earlier ones of the same amount."""
    review, known = reviews.get(batch.wave), desk.ledger.bonuses_in(batch.wave)
    return [
        person
        for person, cents in batch.amounts.items()
        if review and review.bonuses_shown(person).count(cents) >= known[person].count(cents)
    ]


def reconcile(desk: Desk, reviews: dict[str, Review]) -> Batch | None:
    """The batch that is still in doubt. Prolific can show that one was paid, but never that it won't be."""
    batch = desk.ledger.open_batch()
    if batch and len(_shown_paid(desk, batch, reviews)) == len(batch.amounts):
        desk.ledger.settle(batch.id, paid=True)
        note(f"Prolific shows that the unsettled payment went through ({summary(batch.amounts)}).")
        return None
    return batch


def settle(desk: Desk, paid: bool | None) -> None:
    reviews = desk.survey() if desk.has_token else {}
    batch = reconcile(desk, reviews)
    if batch is None:
        click.echo("No payment is unsettled.")
        return
    click.echo(f"Unsettled in wave '{batch.wave}': {summary(batch.amounts)}.\n{bonus_lines(batch.amounts)}")
    if paid is None:
        click.echo(HOW_TO_SETTLE)
        return
    if not paid:
        if shown := _shown_paid(desk, batch, reviews):
            raise UserError(
                f"Prolific shows this bonus for {listed(shown, len(shown))}. "
                "Pay the others on Prolific's site, then use --paid."
            )
        if batch.state == BatchState.SENT and time.time() < batch.created_at + 60 * IN_FLIGHT_MINUTES:
            raise UserError(f"It may still go through. Wait until it is {IN_FLIGHT_MINUTES} minutes old.")
    desk.confirm("Record them as paid?" if paid else "Record them as never paid, so that they can be paid?")
    desk.ledger.settle(batch.id, paid)
    click.echo("Recorded.")
