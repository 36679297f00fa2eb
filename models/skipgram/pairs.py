"""The word-context pairs of a text, in batches."""

from typing import NamedTuple

import numpy as np

from models.skipgram.settings import SkipGramSettings

GAP = -1
"""Stands for a rare or subsampled word."""
BOUNDARY = -2
"""Follows each sentence."""
BATCH = 8


class Batches(NamedTuple):
    """Each row holds nearby pairs at one offset. So their words differ, and their negatives may be shared."""

    words: np.ndarray
    contexts: np.ndarray
    """Rows of the context vectors."""
    sizes: np.ndarray
    """How many of a row's BATCH pairs count. The rest repeat the last of them."""
    tables: np.ndarray
    """The row at which the context vectors for this offset begin."""

    def part(self, rows: slice | np.ndarray) -> "Batches":
        return Batches(*(column[rows] for column in self))


def context_tables(settings: SkipGramSettings) -> int:
    """Positional contexts have a table for each offset, in the order -1, +1, -2, +2 and so on."""
    return 2 * settings.window if settings.positional else 1


def batches_of(ranks: np.ndarray, vocabulary_size: int, settings: SkipGramSettings) -> Batches:
    """Every pair within the window and the sentence, once, in about the order of the text."""
    places = np.flatnonzero(ranks >= 0)
    words = ranks[places].astype(np.intp)
    sentences = np.cumsum(ranks == BOUNDARY)[places]
    # Sentences are moved more than a window apart, so that distance alone decides what is a pair.
    places = (places if settings.static else np.arange(len(places))) + sentences * settings.window
    word_at = np.full(places.max(initial=0) + settings.window + 1, -1)
    word_at[places] = np.arange(len(places))
    stride = vocabulary_size if settings.positional else 0
    found, starts = [], []
    for distance in range(1, settings.window + 1):
        partners = word_at[places + distance]
        left = np.flatnonzero(partners >= 0)
        firsts = np.arange(0, len(left), BATCH)
        sizes = np.minimum(len(left) - firsts, BATCH)
        left = left.take(firsts[:, None] + np.arange(BATCH), mode="clip")
        earlier, later = words[left], words[partners[left]]
        for side, (focus, neighbours) in enumerate([(later, earlier), (earlier, later)]):
            table = (2 * (distance - 1) + side) * stride
            found.append((focus, neighbours + table, sizes, np.full(len(sizes), table)))
            starts.append(left[:, 0])
    batches = Batches(*map(np.concatenate, zip(*found, strict=True)))
    return batches.part(np.argsort(np.concatenate(starts), kind="stable"))
