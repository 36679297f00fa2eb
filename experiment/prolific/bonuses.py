"""Paying bonuses, at most once each."""

import time
from pathlib import Path

import click

from experiment.prolific.api import ID, BonusQuote, bonus_lines
from experiment.prolific.context import ProlificContext
from experiment.prolific.ledger import IN_FLIGHT_MINUTES, Batch
from experiment.prolific.money import AMOUNT, money, to_cents
from experiment.prolific.review import Record, Review, read_records
from experiment.prolific.transport import TOKEN_VARIABLE, Declined, Unanswered
from experiment.store.people import number_of
from experiment.store.schema import BatchState
from stimuli.support.errors import UserError, note
from stimuli.support.prose import listed, plural
from stimuli.support.tables import read_rows, to_table

HOW_TO_SETTLE = "Check on Prolific, then run `yoked prolific settle` with --paid or --unpaid."
MOST_AT_ONCE = 200  # As Prolific recommends.

WHO = ("participant", "prolific_id", "participant_id", "recruiter_id")
HOW_MUCH = ("bonus", "amount")


def summary(amounts: dict[str, int]) -> str:
    return f"{plural(len(amounts), 'bonus', 'bonuses')}, {money(sum(amounts.values()))} before fees"


def bonus(context: ProlificContext, source: int | Path, name: str, wave: str, already_paid: bool) -> None:
    """`source` is the cents for every finisher, or a file of amounts."""
    reviews = context.survey(needing=wave) if context.has_token else {}
    if batch := reconcile(context, reviews):
        raise UserError(f"An earlier payment is unsettled ({summary(batch.amounts)}). {HOW_TO_SETTLE}")
    review = reviews.get(wave)
    amounts = _without_the_paid(context, _amounts(context, source, wave, review), name)
    if not amounts:
        click.echo("No bonuses to pay.", err=review is None)
        return
    if already_paid:
        click.echo(f"{summary(amounts)}.")
        context.confirm("Record them as paid, without paying them?")
        fees_and_all = context.api.cost(sum(amounts.values()), 1) if review else sum(amounts.values())
        context.ledger.claim_bonuses(wave, name, amounts, fees_and_all, BatchState.PAID)
        click.echo("Recorded.")
        return
    if (largest := max(amounts.values())) > context.prolific.max_bonus:
        raise context.mistake(
            "[prolific] max_bonus",
            f"a bonus of {money(largest)} is over the limit of {money(context.prolific.max_bonus)}. "
            "Amounts are in pounds or dollars, not pence or cents. If this one is right, raise the limit.",
        )
    if review:
        _pay(context, review, name, amounts)
    else:
        _print(context, wave, name, amounts)


def _amounts(
    context: ProlificContext, source: int | Path, wave: str, review: Review | None
) -> dict[str, int]:
    records = read_records(context.database)
    if not review and wave != context.experiment.wave and wave not in {record.wave for record in records}:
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


def _without_the_paid(context: ProlificContext, amounts: dict[str, int], name: str) -> dict[str, int]:
    paid = context.ledger.bonuses_named(name)
    if again := amounts.keys() & paid:
        other = sum(amounts[person] != paid[person] for person in again)
        note(
            f"{plural(len(again), 'person', 'people')} already had the bonus named '{name}'"
            f"{f', {other} of them a different amount' if other else ''}. For another, give a new --name."
        )
    return {person: cents for person, cents in amounts.items() if person not in paid}


def _pay(context: ProlificContext, review: Review, name: str, amounts: dict[str, int]) -> None:
    _require_unpaid(context, review, amounts)
    pairs = list(amounts.items())
    parts = [dict(pairs[start : start + MOST_AT_ONCE]) for start in range(0, len(pairs), MOST_AT_ONCE)]
    quotes = [_quote(context, review, part) for part in parts]
    cost = sum(quote.total_amount for quote in quotes)
    total = context.ledger.committed() + cost
    context.ledger.check_cap(total)
    click.echo(f"{summary(amounts)}: {money(cost)} with fees and tax.")
    click.echo(f"That makes {context.spending_line(total)}")
    context.confirm("Pay them?")
    for part, quote in zip(parts, quotes, strict=True):
        batch = context.ledger.claim_bonuses(review.wave, name, part, quote.total_amount, BatchState.SENT)
        try:
            context.api.pay_bonuses(quote)
        except Declined as error:
            context.ledger.settle(batch, paid=False)
            outcome = "Nothing was paid." if part is parts[0] else "Run this again to pay the rest."
            raise UserError(f"{error.message} {outcome}") from None
        except Unanswered as error:
            rest = "" if part is parts[-1] else ", and then this again to pay the rest"
            raise UserError(
                f"{error.message} {plural(len(part), 'bonus', 'bonuses')} may have been paid, and will not "
                f"be sent again. Run `yoked prolific status` in a few minutes to find out{rest}."
            ) from None
        context.ledger.settle(batch, paid=True)
        click.echo(f"Paid {summary(part)}.")
    click.echo("Prolific takes a few minutes to move the money.")


def _require_unpaid(context: ProlificContext, review: Review, amounts: dict[str, int]) -> None:
    """The ledger misses what was paid on Prolific's site, or since the backup that it was restored from."""
    if unknown := sorted(review.bonuses_unknown() & amounts.keys()):
        raise UserError(
            f"Prolific does not say what bonuses it has paid to {listed(unknown, len(unknown))}. Nothing was "
            "paid. Check on its site, and record any who had this one with --file and --already-paid. "
            f"If some had not, unset {TOKEN_VARIABLE} for a list to paste."
        )
    known = context.ledger.bonuses_in(review.wave)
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


def _quote(context: ProlificContext, review: Review, amounts: dict[str, int]) -> BonusQuote:
    quote, owed = context.api.quote_bonuses(review.listing.id, amounts), sum(amounts.values())
    if quote.amount not in (None, owed) or not owed <= quote.total_amount <= 2 * owed:
        raise UserError(
            f"Prolific asks {money(quote.total_amount)} for {summary(amounts)}. Nothing was paid."
        )
    return quote


def _print(context: ProlificContext, wave: str, name: str, amounts: dict[str, int]) -> None:
    owed = sum(amounts.values())
    context.ledger.check_cap(context.ledger.committed() + owed)
    note(f"{TOKEN_VARIABLE} is not set, so these are for you to paste: {summary(amounts)}.")
    context.confirm("Print them?")
    context.ledger.claim_bonuses(wave, name, amounts, owed, BatchState.PRINTED)
    click.echo(bonus_lines(amounts))
    note("Paste them once into Prolific's bulk bonus payment, then run `yoked prolific settle --paid`.")


def _shown_paid(context: ProlificContext, batch: Batch, reviews: dict[str, Review]) -> list[str]:
    """Whose bonus shows on Prolific, beyond any earlier ones of the same amount."""
    review, known = reviews.get(batch.wave), context.ledger.bonuses_in(batch.wave)
    return [
        person
        for person, cents in batch.amounts.items()
        if review and review.bonuses_shown(person).count(cents) >= known[person].count(cents)
    ]


def reconcile(context: ProlificContext, reviews: dict[str, Review]) -> Batch | None:
    """The batch that is still in doubt. Prolific can show that one was paid, but never that it won't be."""
    batch = context.ledger.open_batch()
    if batch and len(_shown_paid(context, batch, reviews)) == len(batch.amounts):
        context.ledger.settle(batch.id, paid=True)
        note(f"Prolific shows that the unsettled payment went through ({summary(batch.amounts)}).")
        return None
    return batch


def settle(context: ProlificContext, paid: bool | None) -> None:
    reviews = context.survey() if context.has_token else {}
    batch = reconcile(context, reviews)
    if batch is None:
        click.echo("No payment is unsettled.")
        return
    click.echo(f"Unsettled in wave '{batch.wave}': {summary(batch.amounts)}.\n{bonus_lines(batch.amounts)}")
    if paid is None:
        click.echo(HOW_TO_SETTLE)
        return
    if not paid:
        if shown := _shown_paid(context, batch, reviews):
            raise UserError(
                f"Prolific shows this bonus for {listed(shown, len(shown))}. "
                "Pay the others on Prolific's site, then use --paid."
            )
        if (review := reviews.get(batch.wave)) and (unknown := review.bonuses_unknown() & {*batch.amounts}):
            note(f"Prolific's API does not say whether {listed(sorted(unknown))} had it. Check on its site.")
        if batch.state == BatchState.SENT and time.time() < batch.created_at + 60 * IN_FLIGHT_MINUTES:
            raise UserError(f"It may still go through. Wait until it is {IN_FLIGHT_MINUTES} minutes old.")
    context.confirm(
        "Record them as paid?" if paid else "Record them as never paid, so that they can be paid?"
    )
    context.ledger.settle(batch.id, paid)
    click.echo("Recorded.")


def read_bonuses(path: Path, records: list[Record], wave: str) -> dict[str, int]:
    """Cents by Prolific id. People whose bonus is 0 or empty are left out."""
    by_label = {record.label: record.prolific_id for record in records if record.wave == wave}
    amounts, lines = {}, dict[str, int]()
    for line, who, amount in _entries(path):
        place, who = f"{path}, line {line}", who.strip().lower()
        try:
            cents = to_cents(amount.strip() or 0)
        except ValueError as error:
            raise UserError(f"{place}: {error}") from None
        if not cents:
            continue
        if number_of(who) and who not in by_label:
            raise UserError(f"{place}: {who} is nobody from Prolific in wave '{wave}'. Check it, or --wave.")
        person = by_label.get(who, who)
        if not ID.fullmatch(person):
            raise UserError(f"{place}: {person!r:.40} is neither a label such as p0007 nor a Prolific id.")
        if person in lines:
            raise UserError(f"{place}: the same person as on line {lines[person]}. Keep one of the two.")
        amounts[person], lines[person] = cents, line
    return amounts


def _entries(path: Path) -> list[tuple[int, str, str]]:
    rows = read_rows(path, WHO + HOW_MUCH)
    # Prolific's own form: two columns and no header.
    if rows and all(len(cells) == 2 for _, cells in rows) and AMOUNT.fullmatch(rows[0][1][1].strip()):
        return [(line, cells[0], cells[1]) for line, cells in rows]
    table = to_table(rows, path, WHO + HOW_MUCH)
    who, how_much = ([name for name in names if name in table] for names in (WHO, HOW_MUCH))
    if not who or len(how_much) != 1:
        raise UserError(
            f"{path}: it needs a column named participant or prolific_id, and one named bonus or amount. "
            f"It has {listed(table.columns, 20)}."
        )
    return list(zip(table.index, table[who[0]], table[how_much[0]], strict=True))
