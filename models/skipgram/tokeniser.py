"""Splitting text into lower-case words and sentences.

A word is a run of letters, digits and marks, which may be joined by single apostrophes, hyphens or
underscores, and between digits by points or commas. So *cannot*, *can't*, *no-one* and *3.14* stay whole,
and other punctuation is dropped. A sentence ends with its line, or at . ! or ? before a space, except
after an initial or a title.
"""

import unicodedata
from array import array

import numpy as np
import regex

from models.skipgram.chunks import ChunkTable
from stimuli.support.text import APOSTROPHES

END = 0
"""The number that follows each sentence."""
MAX_WORD_CHARACTERS = 100
REMEMBERED_BYTES = 2**23 - 64

WORD = regex.compile(
    r"[\p{L}\p{N}][\p{L}\p{N}\p{M}]*+(?:(?:['_\-\u200c]|(?<=\d)[.,](?=\d))[\p{L}\p{N}\p{M}]++)*+"
)
CLOSING = "\"')]»”"
ABBREVIATION = regex.compile(r"\W*+(?:(?:\p{L}\.)+|(?:mr|mrs|ms|dr|prof|st|vs|cf)\.)")
# Bytes that are not UTF-8 are decoded to lone surrogates.
STRAY = regex.compile("[\0\udc80-\udcff]")
SPELLING = APOSTROPHES | str.maketrans({"\u2010": "-", "\u2011": "-", "\u00ad": None})


class Tokeniser:
    """Numbers words in order of first appearance.

    Text repeats itself, so it is split at spaces, which is quick, and only a chunk that has not been seen
    before meets the patterns above.
    """

    def __init__(self) -> None:
        self.words = {"": END}
        self.stray_bytes = 0
        self._forget_chunks(0)

    def _forget_chunks(self, next_size: int) -> None:
        self._table = ChunkTable(max(REMEMBERED_BYTES, 2 * next_size + 8))
        # What each chunk comes to, starting with the line end.
        self._starts, self._numbers, self._strays = array("i", [0, 1]), array("i", [END]), array("i", [0])

    def _learn(self, chunk: bytes) -> None:
        if chunk.isalpha():
            found, stray, ends = [chunk.lower().decode()], 0, False
        else:
            text = chunk.decode("utf-8", "surrogateescape").lower().translate(SPELLING)
            found, stray = WORD.findall(unicodedata.normalize("NFC", text)), len(STRAY.findall(text))
            ends = text.rstrip(CLOSING).endswith((".", "!", "?")) and not ABBREVIATION.fullmatch(text)
        for word in found:
            if len(word) <= MAX_WORD_CHARACTERS:
                self._numbers.append(self.words.setdefault(word, len(self.words)))
        if ends:
            self._numbers.append(END)
        self._starts.append(len(self._numbers))
        self._strays.append(stray)

    def numbers(self, text: bytes) -> np.ndarray:
        """For UTF-8 that is not cut inside a word. END can repeat."""
        if not self._table.has_room(len(text)):
            self._forget_chunks(len(text))
        chunks, new = self._table.split(text)
        for chunk in new:
            self._learn(chunk)
        starts, numbers, strays = (
            np.frombuffer(own, np.intc) for own in (self._starts, self._numbers, self._strays)
        )
        self.stray_bytes += int(strays[chunks].sum())
        first = starts[chunks]
        lengths = starts[chunks + 1] - first
        shifts = np.repeat(first - (lengths.cumsum() - lengths), lengths)
        return numbers[shifts + np.arange(len(shifts))]
