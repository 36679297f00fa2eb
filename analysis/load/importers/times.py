"""Response times in milliseconds, whatever unit an export has them in."""

import pandas as pd

from analysis.load.importers.base import Format, Imported
from analysis.load.importers.columns import ALIASES, TIME_ROLES, column_flag, under_name
from stimuli.support.cells import numbers
from stimuli.support.errors import UserError, notes_withheld

# Where each tool puts the milliseconds that it measures.
TOOLS_OWN = {
    Format.JSPSYCH: ("rt",),
    Format.GORILLA: ("reaction_time",),
    Format.MAGPIE: ("rt", "responsetime", "response_time"),
}
UNITLESS = "rt"
LEAST_MEDIAN_MS = 100  # Nobody answers faster, and few take as many seconds.


def in_milliseconds(imported: Imported, table: pd.DataFrame, ours: bool) -> pd.DataFrame:
    """The answers with their times as `rt_ms`. The user's choices have their roles' names already."""
    chosen = [role for role in TIME_ROLES if role in imported.roles]
    if len(chosen) > 1:
        raise UserError(f"{imported.path}: both rt_ms and rt_s are given a column. Keep one of them.")
    seconds = next((name for name in ("rt_s", *ALIASES["rt_s"]) if name in table), None)
    if seconds and (chosen == ["rt_s"] or not ("rt_ms" in table or ours)):
        values = numbers(table[seconds].str.replace(r"(\d)\s*$", r"\1 s", regex=True).rename("rt_ms"))
        return table.drop(columns=seconds).assign(rt_ms=values.round(2).astype(str).fillna(""))
    own = TOOLS_OWN.get(imported.format, ())
    for name in () if chosen or ours else dict.fromkeys((*own, *ALIASES["rt_ms"])):
        if name in table:
            cells, table = table[name], under_name(table, name, "rt_ms", imported.format != Format.TABLE)
            if name == UNITLESS and name not in table:
                _check_unitless(imported, cells, table["_place"], name in own)
    if "rt_ms" in table and (median := _times(table["rt_ms"]).median()) < LEAST_MEDIAN_MS:
        column = imported.roles.get("rt_ms", "rt_ms")
        imported.remarks.append(
            f"{column} is read as milliseconds, though its median is {median:g}. If it is in seconds, use "
            f"{column_flag('rt_s', column)}."
        )
    return table


def _check_unitless(imported: Imported, cells: pd.Series, places: pd.Series, tools_own: bool) -> None:
    """Seconds that pass for milliseconds would make everybody too fast."""
    times = _times(cells)
    # The tables in a folder may come from different programs.
    by_file = times.groupby(places.map(lambda place: place.file)).median()
    median = by_file.min() if imported.format == Format.TABLE else times.median()
    as_seconds, as_ms = (column_flag(role, UNITLESS) for role in ("rt_s", "rt_ms"))
    if median < LEAST_MEDIAN_MS:
        raise UserError(
            f"{by_file.idxmin() if imported.format == Format.TABLE else imported.path}: the times in "
            f"{UNITLESS} look like seconds, since their median is {median:g}. Say which unit they are in: "
            f"{as_seconds} for seconds, or {as_ms} for milliseconds."
        )
    if times.notna().any() and not tools_own and "trial_type" not in imported.table:
        imported.remarks.append(f"{UNITLESS} is taken to be in milliseconds. For seconds, add {as_seconds}.")


def _times(cells: pd.Series) -> pd.Series:
    """Without the 0 and -1 that stand for no answer."""
    with notes_withheld():
        values = numbers(cells.rename("rt_ms"))
    return values.where(values > 0)
