"""Splitting bytes at white space and numbering the distinct chunks, without a Python object for each."""

from itertools import pairwise

import numpy as np
from numba import njit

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
