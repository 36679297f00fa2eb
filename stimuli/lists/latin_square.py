"""Latin squares: each list gets one version of every `item_set`, and the `condition`s rotate."""

import random
from collections.abc import Sequence

from stimuli.support.errors import UserError
from stimuli.support.prose import listed, plural
from stimuli.tasks import Item

ItemSet = dict[str, Item]
"""The versions of one item, by condition."""


def in_latin_square(item: Item) -> bool:
    return item["kind"] in ("test", "filler") and bool(item.get("item_set"))


def latin_square(
    items: Sequence[Item], lists: int, rng: random.Random, source: object
) -> tuple[list[list[Item]], list[str]]:
    """The items of each list, and where the design could not be balanced."""
    contents: list[list[Item]] = [[] for _ in range(lists)]
    notes = []
    for conditions, sets in _squares(_item_sets(items, source), source).items():
        count, named = len(conditions), f"the conditions {listed(conditions)}"
        if lists < count:
            raise UserError(
                f"{source}: {named} need {count} lists to rotate through, and they have {lists}. "
                "Raise [design] lists in study.toml."
            )
        if lists % count:
            notes.append(
                f"{lists} lists are not a multiple of {named}, so some versions of an item_set are in more "
                "lists than others."
            )
        if len(sets) % count:
            notes.append(
                f"{plural(len(sets), 'item_set')} cannot be shared equally among {named}: a list has "
                f"{len(sets) // count} or {len(sets) // count + 1} in each."
            )
        for offset, versions in enumerate(rng.sample(sets, len(sets))):
            for number, content in enumerate(contents):
                content.append(versions[conditions[(offset + number) % count]])
    return contents, notes


def _item_sets(items: Sequence[Item], source: object) -> dict[str, ItemSet]:
    sets: dict[str, ItemSet] = {}
    for item in items:
        name, condition = item["item_set"], item.get("condition", "")
        versions = sets.setdefault(name, {})
        if not condition:
            raise UserError(f"{source}: a row of item_set '{name}' has no condition. Give it one.")
        if condition in versions:
            raise UserError(
                f"{source}: item_set '{name}' has two rows in condition '{condition}'. Keep one, or move the "
                "other to a set of its own."
            )
        versions[condition] = item
    return sets


def _squares(sets: dict[str, ItemSet], source: object) -> dict[tuple[str, ...], list[ItemSet]]:
    """Sets that share no condition are separate experiments. Those that share one must share all."""
    squares: dict[tuple[str, ...], list[ItemSet]] = {}
    first_with: dict[str, str] = {}
    for name, versions in sets.items():
        for condition in versions:
            other = first_with.setdefault(condition, name)
            if sets[other].keys() != versions.keys():
                raise UserError(
                    f"{source}: item_set '{name}' has the conditions {listed(sorted(versions))}, but "
                    f"'{other}' has {listed(sorted(sets[other]))}. Give each set one row in every condition."
                )
        squares.setdefault(tuple(sorted(versions)), []).append(versions)
    return squares
