"""Differences between items for simulated people, drawn by lot so that they owe nothing to any model."""

import random

from stimuli.tasks.base import Item

SPREAD = {"condition": 1.2, "item_set": 0.6, "item": 0.6}


def arbitrary_effect(item: Item, seed: int, spread: dict[str, float] = SPREAD) -> float:
    """The sum of a draw for each column of `spread`, within that much of 0. Equal cells draw alike."""
    return sum(
        random.Random(f"{seed} {column} {item[column]}").uniform(-most, most)
        for column, most in spread.items()
        if item.get(column)
    )
