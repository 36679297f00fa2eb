"""The order of trials within a list."""

import random
from bisect import bisect_left, insort
from collections.abc import Sequence
from itertools import pairwise

from stimuli.answers.lexicon import Lexicon
from stimuli.support.prose import listed, plural
from stimuli.tasks import Item, Task

ATTEMPTS = 20
SWAPS_PER_TRIAL = 60


class Orderer:
    """Practice first; catch trials spread out and apart; no answer on screen in the trial before it."""

    def __init__(self, items: Sequence[Item], task: Task, lexicon: Lexicon) -> None:
        self.items, self.task = items, task
        self.answers = [task.accepted(item[task.key], lexicon) for item in items]
        self.shown = [task.on_screen(item, lexicon) for item in items]
        self.practice = [index for index, item in enumerate(items) if item["kind"] == "practice"]
        self.catch = [index for index, item in enumerate(items) if item["kind"] == "catch"]
        self.others = [index for index, item in enumerate(items) if item["kind"] in ("test", "filler")]
        for index in self.practice:
            if self.shown[index]:  # Feedback adds the answer to the words on screen.
                self.shown[index] |= self.answers[index]

    def order(self, rng: random.Random) -> list[int]:
        """Indices into the items: the order with the fewest give-aways that the search finds."""
        best: list[int] = []
        for _ in range(ATTEMPTS):
            order = self._repaired(self._drawn(rng), rng)
            if not best or len(self._give_aways(order)) < len(self._give_aways(best)):
                best = order
            if not self._give_aways(best):
                break
        return best

    def faults(self, order: Sequence[int]) -> list[str]:
        found = []
        catch = set(self.catch)
        if adjacent := sum(first in catch and second in catch for first, second in pairwise(order)):
            found.append(
                f"there are too few other trials to keep {len(catch)} catch trials apart "
                f"({plural(adjacent, 'adjacent pair')})"
            )
        if places := self._give_aways(order):
            found.append(f"the answer at position {listed(at + 1 for at in places)} is on screen just before")
        return found

    def _drawn(self, rng: random.Random) -> list[int]:
        others, catch = rng.sample(self.others, len(self.others)), rng.sample(self.catch, len(self.catch))
        # Each catch trial falls in its own stretch of the gaps around the other trials.
        gaps = len(others) + 1
        for number in reversed(range(len(catch))):
            start, stop = number * gaps // len(catch), (number + 1) * gaps // len(catch)
            others.insert(rng.randrange(start, max(stop, start + 1)), catch[number])
        return self.practice + others

    def _gives_away(self, order: Sequence[int], at: int) -> bool:
        return 0 < at < len(order) and not self.answers[order[at]].isdisjoint(self.shown[order[at - 1]])

    def _give_aways(self, order: Sequence[int]) -> list[int]:
        return [at for at in range(1, len(order)) if self._gives_away(order, at)]

    def _repaired(self, order: list[int], rng: random.Random) -> list[int]:
        """Swaps trials of one kind wherever that adds no give-away."""
        groups = [set(group) for group in (self.practice, self.catch, self.others)]
        slots = [[at for at, index in enumerate(order) if index in group] for group in groups]
        peers = {at: group for group in slots for at in group}
        bad = self._give_aways(order)
        for _ in range(SWAPS_PER_TRIAL * len(order)):
            if not bad:
                break
            first = rng.choice(bad) - rng.randrange(2)
            second = rng.choice(peers[first])
            touched = {first, first + 1, second, second + 1}
            before = {at for at in touched if self._gives_away(order, at)}
            order[first], order[second] = order[second], order[first]
            now = {at for at in touched if self._gives_away(order, at)}
            if len(now) <= len(before):
                for at in before - now:
                    del bad[bisect_left(bad, at)]
                for at in now - before:
                    insort(bad, at)
            else:
                order[first], order[second] = order[second], order[first]
        return order
