"""Reading a table of who gets which bonus."""

from pathlib import Path

from experiment.prolific.api import ID
from experiment.prolific.money import AMOUNT, to_cents
from experiment.prolific.review import Record
from experiment.store.people import number_of
from stimuli.support.errors import UserError
from stimuli.support.prose import listed
from stimuli.support.tables import read_rows, to_table

WHO = ("participant", "prolific_id", "participant_id", "recruiter_id")
HOW_MUCH = ("bonus", "amount")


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
