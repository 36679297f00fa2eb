"""A study's overview as plain text."""

from collections.abc import Iterator

from experiment.dashboard.overview import ABOUT_FLAGS, LIST_STATUSES, Group, Tally, standing
from stimuli.support.prose import listed, plural

LONGEST_BAR = 24


def status_text(title: str, paused: bool, groups: list[Group]) -> str:
    state, meaning = standing(paused, groups[0])
    lines = [title, f"{state}. {meaning}"]
    for group in groups:
        lines += ["", group.title, *(f"  {line}".rstrip() for line in _group_lines(group))]
    if any(group.flags for group in groups):
        lines += ["", ABOUT_FLAGS]
    # A terminal would obey a control character in a name.
    return "\n".join("".join(mark if mark.isprintable() else " " for mark in line) for line in lines)


def _group_lines(group: Group) -> Iterator[str]:
    yield from _aligned([["List", *map(str.title, LIST_STATUSES)], *map(_row, [*group.lists, group.total])])
    yield f"Withdrawn: {group.withdrawn}. Declined consent: {group.declined}."
    if group.finishers:
        yield f"Median duration: {group.median_duration} ({plural(group.finishers, 'finisher')})."
    if group.dropouts:
        yield from ("", "Dropped out, by trials answered")
        most = max(group.dropouts.values())
        rows = _aligned([[band, str(count)] for band, count in group.dropouts.items()])
        for row, count in zip(rows, group.dropouts.values(), strict=True):
            yield f"  {row}  {'#' * -(-count * min(most, LONGEST_BAR) // most)}"
    if group.reasons:
        yield from ("", "Reasons for exclusion")
        yield from (f"{count:>5}  {reason}" for reason, count in group.reasons.items())
    if group.flags:
        yield from ("", "Quality flags")
        for raised in group.flags:
            yield f"{len(raised.people):>5}  {raised.meaning} ({raised.flag}): {listed(raised.people)}"


def _row(tally: Tally) -> list[str]:
    usable, *others = map(str, tally.counts.values())
    return [tally.name, f"{usable} of {tally.target}" if tally.target else usable, *others]


def _aligned(rows: list[list[str]]) -> list[str]:
    first, *widths = (max(map(len, column)) for column in zip(*rows, strict=True))
    return ["  ".join([name.ljust(first), *map(str.rjust, cells, widths)]) for name, *cells in rows]
