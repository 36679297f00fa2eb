"""Counterbalancing the order in which an item's options are shown."""

import random
from collections.abc import Sequence

from stimuli.items import KINDS
from stimuli.support.files import digest
from stimuli.tasks import Item, Task


def option_orders(items: Sequence[Item], task: Task, turn: int) -> dict[int, list[str]]:
    """The options of each of a list's items, by its index, for the participant who has this turn on it.

    In each round of n turns, each of an item's n options stands once in each place. For one participant,
    the key (or else the first option) stands in each place equally often, to within one: over the items with
    n options, and within each of their kinds and conditions. Which items get which place is drawn afresh
    for each round. The list itself is the seed, so no later change of settings moves anybody's options.
    """
    by_count: dict[int, list[int]] = {}
    for index, item in enumerate(items):
        by_count.setdefault(len(task.options(item)), []).append(index)
    seed, orders = digest([item["item"] for item in items]), {}
    for count, indices in by_count.items():
        rng = random.Random(f"{seed} {count} {turn // count}")
        rng.shuffle(indices)
        indices.sort(key=lambda index: (KINDS.index(items[index]["kind"]), items[index].get("condition", "")))
        for place, index in enumerate(indices, turn + rng.randrange(count)):
            options = task.options(items[index])
            anchor = items[index][task.key] or options[0]
            others = rng.sample([option for option in options if option != anchor], count - 1)
            cycle = [anchor, *others]
            orders[index] = [cycle[(at - place) % count] for at in range(count)]
    return orders
