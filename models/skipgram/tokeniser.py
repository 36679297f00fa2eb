"""Splitting text into lower-case words and sentences.

A word is a run of letters, digits and marks, which may be joined by single apostrophes, hyphens or
underscores, and between digits by points or commas. So *cannot*, *can't*, *no-one* and *3.14* stay whole,
and other punctuation is dropped. A sentence ends with its line, or at . ! or ? before a space, except
after an initial or a title.

The bytes are first cut at white space into numbered chunks, without a Python object for each.
"""

import unicodedata
from array import array
from itertools import pairwise

import numpy as np
import regex
from numba import njit

from stimuli.support.text import APOSTROPHES

LINE_END = 0
"""Stands for a line end among the chunks' numbers, which start from 1."""


class ChunkTable:
    """An open-addressed hash table that takes new chunks of up to `room` bytes in all."""

    def __init__(self, room: int) -> None:
        most_chunks = room // 4 + 2
        self._slots = np.zeros(1 << (2 * most_chunks).bit_length(), np.int32)
        self._ends = np.zeros(most_chunks, np.int32)
        self._spellings = np.empty(room, np.uint8)
        self._count = 0

    def has_room(self, size: int) -> bool:
        """For any text of so many bytes."""
        has_bytes = self._ends[self._count] + size <= len(self._spellings)
        return bool(has_bytes) and self._count + size // 2 + 2 <= len(self._ends)

    def split(self, text: bytes) -> tuple[np.ndarray, list[bytes]]:
        """The number of each chunk in turn, and the spellings of those that are new."""
        if not self.has_room(len(text)):
            raise ValueError("the table is too full for this text")
        known, data = self._count, np.frombuffer(text, np.uint8)
        numbers, self._count = _split(data, self._slots, self._ends, self._spellings, known)
        ends = self._ends[known : self._count + 1]
        new, cuts = self._spellings[ends[0] : ends[-1]].tobytes(), (ends - ends[0]).tolist()
        return numbers, [new[start:end] for start, end in pairwise(cuts)]


@njit(cache=True, nogil=True)
def _split(
    text: np.ndarray, slots: np.ndarray, ends: np.ndarray, spellings: np.ndarray, count: int
) -> tuple[np.ndarray, int]:
    numbers = np.empty(len(text), np.int32)
    found = at = 0
    while at < len(text):
        start, code = at, np.uint64(0xCBF29CE484222325)  # FNV-1a
        while at < len(text) and text[at] != 32 and not 9 <= text[at] <= 13:
            code = (code ^ text[at]) * np.uint64(0x100000001B3)
            at += 1
        if at == start:
            if text[at] == 10 or text[at] == 13:
                numbers[found] = LINE_END
                found += 1
            at += 1
            continue
        # FNV's last byte barely reaches the high bits, so they are mixed once more.
        slot = np.int64(code * np.uint64(0x9E3779B97F4A7C15) >> np.uint64(33)) & (len(slots) - 1)
        while slots[slot] != 0:
            first = ends[slots[slot] - 1]
            difference = ends[slots[slot]] - first - (at - start)
            if difference == 0:
                for offset in range(at - start):
                    difference |= spellings[first + offset] ^ text[start + offset]
            if difference == 0:
                break
            slot = (slot + 1) & (len(slots) - 1)
        if not slots[slot]:
            for offset in range(at - start):
                spellings[ends[count] + offset] = text[start + offset]
            count += 1
            ends[count], slots[slot] = ends[count - 1] + at - start, count
        numbers[found] = slots[slot]
        found += 1
    return numbers[:found], count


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


def respelt(chunk: str) -> str:
    return unicodedata.normalize("NFC", chunk.translate(SPELLING))


def ends_sentence(chunk: str) -> bool:
    """Of what stands between two spaces, in lower case."""
    chunk = chunk.translate(SPELLING)
    return chunk.rstrip(CLOSING).endswith((".", "!", "?")) and not ABBREVIATION.fullmatch(chunk)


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
            text = chunk.decode("utf-8", "surrogateescape").lower()
            found, stray, ends = WORD.findall(respelt(text)), len(STRAY.findall(text)), ends_sentence(text)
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
