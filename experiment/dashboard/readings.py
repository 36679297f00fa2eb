"""Sharing one reading of the store among all who watch, so that watching cannot starve saves."""

import threading
import time
from collections.abc import Callable
from dataclasses import dataclass
from datetime import UTC, datetime

from experiment.dashboard.overview import Group

FRESH_SECONDS = 5
REST_PER_SECOND_READ = 10
"""However large the store, reading it takes under a tenth of the server's time."""


@dataclass(frozen=True)
class Reading:
    groups: list[Group]
    taken_at: datetime
    stale_at: float


class Readings:
    def __init__(self, read: Callable[[], list[Group]]) -> None:
        self._read = read
        self._latest: Reading | None = None
        self._reading = threading.Lock()

    def latest(self) -> Reading:
        # Waiting for another request's reading would take up a thread that a save could use.
        if self._latest is not None and self._reading.locked():
            return self._latest
        with self._reading:
            started = time.monotonic()
            if self._latest is None or started >= self._latest.stale_at:
                taken_at, groups = datetime.now(UTC), self._read()
                ended = time.monotonic()
                rest = max(FRESH_SECONDS, REST_PER_SECOND_READ * (ended - started))
                self._latest = Reading(groups, taken_at, ended + rest)
            return self._latest
