"""Turning a request down, and the limit on how often one may come."""

import threading
import time
from collections import OrderedDict

MAX_TRACKED_KEYS = 100_000


class Refused(Exception):
    """A request that changes nothing, with the HTTP status that says why."""

    def __init__(self, status: int, message: str) -> None:
        super().__init__(message)
        self.status = status


class RateLimit:
    """A token bucket for each key, in this process's memory.

    A check takes constant time, and a flood of new keys cannot grow it past MAX_TRACKED_KEYS.
    """

    def __init__(self, burst: int, per_second: float) -> None:
        self.burst, self.per_second = burst, per_second
        self._buckets: OrderedDict[str, tuple[float, float]] = OrderedDict()
        self._lock = threading.Lock()

    def check(self, key: str) -> None:
        now = time.monotonic()
        with self._lock:
            left, then = self._buckets.pop(key, (self.burst, now))
            left = min(self.burst, left + (now - then) * self.per_second)
            self._buckets[key] = (left - 1 if left >= 1 else left, now)
            if len(self._buckets) > MAX_TRACKED_KEYS:
                self._buckets.popitem(last=False)
        if left < 1:
            raise Refused(429, "Too many requests. Please wait a moment.")


def participant_limit() -> RateLimit:
    """For all the requests of one participant."""
    return RateLimit(burst=600, per_second=20)


def newcomer_limit() -> RateLimit:
    """For the requests from one address that can add a participant. Saves never count against it."""
    return RateLimit(burst=2000, per_second=10)
