"""A sentence's regions, from an item's `regions` cell."""

from functools import lru_cache
from itertools import groupby
from typing import NamedTuple


class Region(NamedTuple):
    name: str
    """Empty for words that are in no region."""
    words: range
    """Their positions, from 1."""


@lru_cache(maxsize=4096)
def regions_in(sentence: str, cell: str) -> tuple[Region, ...]:
    """The cell is the sentence cut at each |, as in `The keys | verb: are | rusty`, or a name for each word.

    A piece without a name goes by its number. Without a cell, each word is a region, as `word 3`.
    Raises ValueError with the cause.
    """
    words, pieces = sentence.split(), [piece.strip() for piece in cell.split("|")]
    if not cell.strip():
        return tuple(Region(f"word {at}", range(at, at + 1)) for at in range(1, len(words) + 1))
    try:
        return _cut(words, pieces)
    except ValueError:
        # A mistyped copy of the sentence must not pass for a list of names.
        copied = sum(piece.split()[-1:] == [word] for piece, word in zip(pieces, words, strict=False))
        if len(pieces) != len(words) or copied > len(words) / 2:
            raise
    runs = ((name, [at for at, _ in run]) for name, run in groupby(enumerate(pieces, 1), lambda one: one[1]))
    return tuple(Region(name, range(places[0], places[-1] + 1)) for name, places in runs)


def _cut(words: list[str], pieces: list[str]) -> tuple[Region, ...]:
    regions, done = [], 0
    for number, piece in enumerate(pieces, 1):
        name, _, named = piece.partition(":")
        for label, own in ((str(number), piece.split()), (name.strip(), named.split())):
            if own and own == words[done : done + len(own)]:
                regions.append(Region(label, range(done + 1, done + len(own) + 1)))
                done += len(own)
                break
        else:
            rest = f"goes on '{' '.join(words[done : done + 4])}'" if words[done:] else "has ended"
            raise ValueError(
                f"region {number} is '{piece[:80]}', where the sentence {rest}. Write the whole sentence "
                "in regions, with | between them, or a name for each word"
            )
    if done < len(words):
        raise ValueError(f"the regions leave out the sentence's end, from '{words[done]}'")
    return tuple(regions)
