"""How a study stands: the figures that the dashboard and `yoked status` both show."""

import itertools
from collections import Counter
from dataclasses import dataclass

import pandas as pd
import sqlalchemy as sa

from experiment.base import Roster
from experiment.store import schema
from experiment.store.database import Database
from experiment.store.schema import DROPPED, FINISHED, Status

LIST_STATUSES = (Status.USABLE, Status.ACTIVE, DROPPED, Status.EXCLUDED, Status.SURPLUS)
MAX_BANDS = 8

FLAG_MEANINGS = {
    "pasted": "Pasted an answer",
    "no_keystrokes": "Gave an answer without typing it",
    "left_tab": "Left the tab during a trial",
    "too_fast": "Answered impossibly fast",
    "automated": "Used a browser that a program controls",
    "reloaded": "Reloaded the page during a trial, or at any point of a psiTurk task",
    "rushed": "Took far less time, by the server's clock, than their browser reported",
    "custom_failed": "The task's custom.py failed for them, so check their bonus and condition",
}
ABOUT_FLAGS = "Flags are evidence. They exclude nobody unless study.toml lists them under [exclusions] flags."


@dataclass(frozen=True)
class Tally:
    """The people on one list, or on all."""

    name: str
    counts: dict[str, int]
    """For each of LIST_STATUSES."""
    target: int
    """0 for none."""


@dataclass(frozen=True)
class Flagged:
    flag: str
    meaning: str
    people: dict[str, str]
    """Each one's status by their label."""


@dataclass(frozen=True)
class Group:
    """People who compete for the same places."""

    wave: str
    simulated: bool
    current: bool
    """Whether newcomers join this wave."""
    lists: list[Tally]
    total: Tally
    needed: int
    """Usable people still wanted. One list's extra people do not make up for another's lack."""
    withdrawn: int
    declined: int
    finishers: int
    median_minutes: float | None
    dropouts: dict[str, int]
    """How many dropped out after each range of trials. Empty if nobody did."""
    reasons: dict[str, int]
    flags: list[Flagged]

    @property
    def title(self) -> str:
        return f"{'SIMULATED people' if self.simulated else 'Participants'}, wave “{self.wave}”"

    @property
    def median_duration(self) -> str:
        if self.median_minutes is None:
            return ""
        seconds = round(60 * self.median_minutes)
        if seconds >= 60:
            return f"{seconds // 60} min {seconds % 60} s"
        return f"{seconds} s" if seconds else "under 1 s"


def groups(roster: Roster) -> list[Group]:
    """Real people first, and the current wave before the others. Its real group is there even if empty."""
    people = roster.people
    keys = {(False, roster.wave), *zip(map(bool, people["simulated"]), people["wave"], strict=True)}
    return [
        _group(people[people["simulated"].eq(simulated) & people["wave"].eq(wave)], roster, wave, simulated)
        for simulated, wave in sorted(keys, key=lambda key: (key[0], key[1] != roster.wave, key[1]))
    ]


def _group(people: pd.DataFrame, roster: Roster, wave: str, simulated: bool) -> Group:
    current, statuses = wave == roster.wave, people["status"]
    # The target that an earlier wave had is not recorded.
    lists = _tallies(people, roster.lists, roster.per_list if current else 0)
    totals = {status: sum(tally.counts[status] for tally in lists) for status in LIST_STATUSES}
    excluded = people["reasons"][statuses.eq(Status.EXCLUDED)]
    minutes = people["minutes"][statuses.isin(FINISHED)].dropna()
    return Group(
        wave=wave,
        simulated=simulated,
        current=current,
        lists=lists,
        total=Tally("All", totals, sum(tally.target for tally in lists)),
        needed=sum(max(tally.target - tally.counts[Status.USABLE], 0) for tally in lists),
        withdrawn=int(statuses.eq(Status.WITHDRAWN).sum()),
        declined=int(statuses.eq(Status.DECLINED).sum()),
        finishers=len(minutes),
        median_minutes=float(minutes.median()) if len(minutes) else None,
        dropouts=_dropouts(people),
        reasons=dict(Counter(why or "no reason recorded" for whys in excluded for why in whys).most_common()),
        flags=_flags(people),
    )


def _tallies(people: pd.DataFrame, lists: list[int | str], per_list: int) -> list[Tally]:
    """A list that the study no longer has keeps its row, without a target."""
    placed = people[people["status"].isin(LIST_STATUSES)]
    names = ["None" if pd.isna(name) else str(name) for name in placed["list"].convert_dtypes()]
    counts = Counter(zip(names, placed["status"], strict=True))
    targets = dict.fromkeys(map(str, lists), per_list)
    targets |= dict.fromkeys(sorted({*names} - {*targets}, key=lambda name: (len(name), name)), 0)
    return [
        Tally(name, {status: counts[name, status] for status in LIST_STATUSES}, target)
        for name, target in targets.items()
    ]


def _dropouts(people: pd.DataFrame) -> dict[str, int]:
    left_after = people["answered"][people["status"].eq(DROPPED)]
    if left_after.empty:
        return {}
    most = int(people["answered"].max())
    round_widths = (step * 10**power for power in itertools.count() for step in (1, 2, 5))
    width = next(width for width in round_widths if width * MAX_BANDS >= most)
    bands = [(0, 0), *((low, min(low + width - 1, most)) for low in range(1, most + 1, width))]
    return {
        f"{low} to {high}" if low < high else str(low): int(left_after.between(low, high).sum())
        for low, high in bands
    }


def _flags(people: pd.DataFrame) -> list[Flagged]:
    raised: dict[str, dict[str, str]] = {flag: {} for flag in FLAG_MEANINGS}
    for label, status, flags in people[["participant", "status", "flags"]].itertuples(index=False):
        for flag in flags.split():
            raised.setdefault(flag, {})[label] = str(status)
    return [Flagged(flag, FLAG_MEANINGS.get(flag, flag), who) for flag, who in raised.items() if who]


def is_paused(database: Database) -> bool:
    with database.read() as connection:
        return bool(connection.execute(sa.select(schema.study.c.paused)).scalar_one())


def set_paused(database: Database, paused: bool) -> None:
    with database.exclusive() as connection:
        connection.execute(schema.study.update().values(paused=paused))


def standing(paused: bool, group: Group) -> tuple[str, str]:
    """The state of recruitment, and what it means."""
    if paused:
        return "Paused", "Newcomers are turned away. People who have started can finish."
    if not group.total.target:
        return "Open", "Newcomers can join."
    if not group.needed:
        return "Complete", "Every list has its target of usable participants."
    if all(one.counts[Status.USABLE] + one.counts[Status.ACTIVE] >= one.target for one in group.lists):
        return "Full for now", (
            "People who are under way hold every free place, so newcomers are turned away. A place comes "
            "free when one of them runs out of time, withdraws or is excluded."
        )
    return "Open", "Newcomers can join while a list has a free place."
