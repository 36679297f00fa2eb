"""The summary that the terminal prints, within one screen."""

import textwrap
from collections.abc import Iterator, Sequence

from analysis.report.blocks import Points
from stimuli.support.prose import plural, split_sentences

WIDTH = 80
LINES = 23
"""A screen has 24, and the command adds the report's path."""
FEWEST_SCORE_LINES = 4
PREFIX = "Note: "


def terminal_summary(
    lead: Sequence[str],
    finding: Sequence[str],
    warnings: Sequence[str],
    scores: Sequence[str],
    data_notes: Sequence[str],
    other_notes: Sequence[str],
    headlines: Sequence[Points],
) -> str:
    """Every warning and every note on the data is there, if need be shortened. All else gives way.

    `headlines` stand in for a finding where there is none, and get what room is left.
    """
    top = [*lead, *textwrap.wrap(" ".join(finding), WIDTH, break_on_hyphens=False)]
    scores, for_notes = [line for line in scores if line], len(data_notes) + 1
    if _height([*top, *warnings, *scores]) + for_notes > LINES:
        warnings = [text if (first := _first_sentence(text)) == text else f"{first} …" for text in warnings]
    top += warnings
    room = LINES - _height(top)
    scores = _first(scores, max(room - for_notes, FEWEST_SCORE_LINES))
    room -= _height(scores)
    for notes in _ever_shorter(data_notes, other_notes):
        if _height(notes) <= room:
            break
    room -= _height(notes)
    results = [] if finding else _headlines(headlines, room - 4)
    groups = [group for group in (top, scores, results, notes) if group]
    gap = [""] if room - _height(results) >= len(groups) else []
    return "\n".join(line for group in groups for line in (*group, *gap))


def _height(lines: Sequence[str]) -> int:
    """Long lines are left for the terminal to wrap, so that a command in one can be copied."""
    return sum(max(1, -(-len(part) // WIDTH)) for line in lines for part in line.split("\n"))


def _first(lines: Sequence[str], room: int) -> list[str]:
    if _height(lines) <= room:
        return list(lines)
    kept = [line for at, line in enumerate(lines, 1) if _height(lines[:at]) < room]
    return [*kept, "… and more in the report."]


def _ever_shorter(data_notes: Sequence[str], other_notes: Sequence[str]) -> Iterator[list[str]]:
    """All in full; then those on the data by a first sentence; then those alone; then each on one line."""
    whole = [PREFIX + note for note in (*data_notes, *other_notes)]
    notes = list(whole)

    def shown() -> list[str]:
        more = plural(len(whole) - len(notes), "more note" if notes else "note")
        cut = notes != whole[: len(notes)]
        if len(notes) == len(whole):
            return [*notes, *["The report has these notes in full."] * cut]
        return [*notes, f"The report has {'these notes in full, and ' * cut}{more}."]

    yield shown()
    for at in reversed(range(len(data_notes))):
        notes[at] = _first_sentence(notes[at])
        yield shown()
    while len(notes) > len(data_notes):
        notes.pop()
        yield shown()
    for at in reversed(range(len(notes))):
        notes[at] = _one_line(notes[at])
        yield shown()


def _first_sentence(text: str) -> str:
    """A note or warning says first what happened, and then what to do."""
    return split_sentences(text)[0]


def _one_line(note: str) -> str:
    """A long file name in front must not push out what became of its rows."""
    name, colon, rest = note.removeprefix(PREFIX).partition(": ")
    if colon and " " not in name and len(name) > WIDTH // 4 and len(note) > WIDTH:
        note = f"{PREFIX}…{name[-WIDTH // 4 :]}: {rest}"
    return textwrap.shorten(note, WIDTH, placeholder=" …", break_on_hyphens=False)


def _headlines(headlines: Sequence[Points], room: int) -> list[str]:
    wrapper = textwrap.TextWrapper(WIDTH, "  ", "    ", break_on_hyphens=False)
    lines = [
        f"{points.heading}\n" * (at == 0) + wrapper.fill(sentence)
        for points in headlines
        for at, sentence in enumerate(points.sentences)
    ]
    return _first(lines, room) if room > 0 else []
