"""Numbers and truth values in a column of text."""

import re

import numpy as np
import pandas as pd

from stimuli.support.errors import note_once
from stimuli.support.prose import listed, plural

MAX_NUMBER_CHARACTERS = 60
QUANTITY = re.compile(r"([+-]?)([\d.,' ]*\d[.,]?)(e[+-]?\d+)? ?([a-z%]*)\.?", re.ASCII)
SIGNS = str.maketrans("−–’０１２３４５６７８９．，－", "--'0123456789.,-")
MILLISECONDS = ("ms", "msec", "msecs", "millisecond", "milliseconds")
SECONDS = ("s", "sec", "secs", "second", "seconds")
TIME_COLUMN = re.compile(r"(^|_)(rt|ms|time|latency|duration)($|_)", re.IGNORECASE)
# 1,234 and 1.234: a little over one, or over a thousand.
TWO_READINGS = r"[+-]?[1-9]\d{0,2}[.,]\d{3}"
# A spreadsheet saves its own language's words for true and false.
TRUE = ("true", "t", "yes", "y", "wahr", "vrai", "verdadero", "verdadeiro", "vero", "waar", "prawda", "sant")
FALSE = ("false", "f", "no", "n", "falsch", "faux", "falso", "onwaar", "fałsz", "falskt", "usant")
MISSING = ("", "na", "n/a", "#n/a", "nan", "<na>", "none", "null", "-")


def numbers(cells: pd.Series) -> pd.Series:
    """Floats from text as people write numbers; NaN for anything else.

    A note tells of a guess at `1,234`, and of cells with digits that are not numbers. Seconds are
    understood only in a column whose name ends in `_ms`.
    """
    name = str(cells.name or "")
    text = cells.astype(str).fillna("").str.strip().reset_index(drop=True)
    values = pd.to_numeric(text, errors="coerce").astype(float)
    is_time = TIME_COLUMN.search(name) and not pd.api.types.is_numeric_dtype(cells)
    unread = text[values.isna() & text.ne("")]
    if unread.str.contains(r"\d").any() or (is_time and text.str.fullmatch(TWO_READINGS).any()):
        values = text.map(_readings(text.unique().tolist(), name)).astype(float)
        lost = text[values.isna() & text.str.contains(r"\d")]
        if len(lost):
            note_once(
                f"{name or 'A column of numbers'}: {plural(len(lost), 'cell')} cannot be read as a number "
                f"and will count as missing: {listed((repr(cell[:30]) for cell in lost.unique()), 3)}. "
                "Write plain numbers, such as 1234.5."
            )
    return values.where(np.isfinite(values)).set_axis(cells.index)


def _readings(cells: list[str], name: str) -> dict[str, float]:
    """Each cell's value. Those that can be read in only one way decide about the others."""
    scales = {"": 1.0, "%": 0.01} | dict.fromkeys(MILLISECONDS, 1.0)
    if name.endswith("_ms"):
        scales |= dict.fromkeys(SECONDS, 1000.0)
    values: dict[str, float] = {}
    doubtful: dict[str, dict[str, float]] = {".": {}, ",": {}}
    decimal_marks = set()
    for cell in cells:
        tidy = " ".join(cell.casefold().translate(SIGNS).split())
        found = QUANTITY.fullmatch(tidy) if len(tidy) <= MAX_NUMBER_CHARACTERS else None
        if found is None or found[4] not in scales:
            continue
        sign, digits, exponent, unit = found.groups("")
        for mark in ".,":
            if (plain := _plain(digits.strip(), mark)) is None:
                continue
            if re.fullmatch(TWO_READINGS, digits) and mark not in digits:
                continue
            value = float(sign + plain + exponent)
            values[cell] = value / 100 if unit == "%" else value * scales[unit]
            if re.fullmatch(TWO_READINGS, digits) and not exponent and scales[unit] == 1:
                doubtful[mark][cell] = values.pop(cell)
            elif "." in digits or "," in digits:
                decimal_marks.add(mark)
            break
    sure = [abs(value) for value in values.values() if value]
    for mark, found_values in doubtful.items():
        if found_values:
            grouped = _marks_thousands(mark, found_values, sure, decimal_marks, name)
            values |= {cell: round(v * 1000) if grouped else v for cell, v in found_values.items()}
    return values


def _plain(digits: str, decimal_mark: str) -> str | None:
    """Without thousands separators and with a point, if `decimal_mark` can be the decimal mark."""
    whole, _, fraction = digits.partition(decimal_mark)
    if re.fullmatch(r"\d*|[1-9]\d{0,2}([.,' ])\d{3}(\1\d{3})*", whole) and re.fullmatch(r"\d*", fraction):
        return re.sub(r"\D", "", whole) + "." + fraction
    return None


def _marks_thousands(
    mark: str, as_decimals: dict[str, float], sure: list[float], decimal_marks: set[str], name: str
) -> bool:
    if decimal_marks == {mark} or (mark == "." and "," not in decimal_marks and not TIME_COLUMN.search(name)):
        return False
    size = float(np.median(np.abs(list(as_decimals.values()))))
    # Whichever reading is nearer, as a ratio, to the rest of the column. No time is a few milliseconds.
    usual = float(np.median(sure)) if sure else 1000 if name.endswith("_ms") else size
    grouped = usual > size * 1000**0.5
    if not (grouped and decimal_marks and mark not in decimal_marks) and (grouped or mark == ","):
        cell, value = next(iter(as_decimals.items()))
        note_once(
            f"{name or 'A column of numbers'}: '{cell}' could mean {value:g} or {value * 1000:.0f}, and is "
            f"read as {value * 1000 if grouped else value:g}, as are those like it. If that is wrong, save "
            "the column with a decimal point and no thousands separator."
        )
    return grouped


def named(cells: pd.Series) -> str:
    """For a message: the commonest values, each with its count."""
    return listed(f"{text[:40]!r} ({count:,})" for text, count in cells.str.strip().value_counts().items())


def truths(cells: pd.Series) -> pd.Series:
    """True for the ways in which programs and people write it. A note tells of cells that are neither."""
    text = cells.astype(str).fillna("").str.strip().str.casefold()
    true = text.isin(TRUE) | text.str.fullmatch(r"1([.,]0+)?")
    strange = text[~(true | text.isin((*FALSE, *MISSING)) | text.str.fullmatch(r"0([.,]0+)?"))]
    if len(strange):
        note_once(
            f"{cells.name or 'A column'}: {plural(len(strange), 'cell')} neither true nor false will count "
            f"as false: {listed((repr(cell[:30]) for cell in strange.unique()), 3)}. Write true or false."
        )
    return true.astype(bool)
