"""Money is whole cents or pence everywhere but in what people read and write."""

import re
from decimal import Decimal

# A third decimal is refused, so "1,000" can be read neither as one nor as a thousand.
AMOUNT = re.compile(r"[£$]?\s*([0-9]{1,7}(?:[.,][0-9]{1,2})?|[.,][0-9]{1,2})")


def to_cents(amount: object) -> int:
    """1.5, "1,50" and "£1.50" are all 150."""
    match = AMOUNT.fullmatch(str(amount).strip())
    if match is None:
        raise ValueError(
            f"{amount!r:.40} is not a sum of money. Write pounds or dollars with at most two decimals: 1.50."
        )
    return int(Decimal(match[1].replace(",", ".")) * 100)


def money(cents: int) -> str:
    return f"{Decimal(cents) / 100:.2f}"
