"""Dealing test items into lists that are as balanced as arithmetic allows."""

import random
from collections import Counter
from collections.abc import Sequence

import numpy as np

from stimuli.support.prose import listed
from stimuli.tasks import Item, Task

Cell = tuple[str, str]


def balanced_lists(items: Sequence[Item], task: Task, lists: int, rng: random.Random) -> list[list[Item]]:
    """Puts each item in one list.

    Any two lists differ by at most one item in length, in each level of each of the task's two factors,
    and in each combination of them. Such a deal always exists (it is an equitable edge colouring of a
    bipartite multigraph), and taking each list's rounded share of what is left finds one.
    """
    cells: dict[Cell, list[Item]] = {}
    for item in items:
        cells.setdefault(_cell(task.as_balanced(item), task), []).append(item)
    for members in cells.values():
        rng.shuffle(members)
    divided = []
    for remaining in range(lists, 0, -1):
        shares = _shares({cell: len(members) for cell, members in cells.items()}, remaining, rng)
        content: list[Item] = []
        keys: Counter[str] = Counter()
        for cell in rng.sample(list(cells), len(cells)):
            members = cells[cell]
            for _ in range(shares[cell]):
                # Of a few candidates, take the one whose right answer this list has seen least.
                at = min(range(-min(len(members), 8), 0), key=lambda index: keys[members[index][task.key]])
                content.append(members.pop(at))
                keys[content[-1][task.key]] += 1
        divided.append(content)
    return divided


def _cell(item: Item, task: Task) -> Cell:
    first, second, *_ = *(item[factor] for factor in task.factors), "", ""
    return first, second


def _shares(sizes: dict[Cell, int], lists: int, rng: random.Random) -> dict[Cell, int]:
    """One list's share of each cell, with every cell, margin and the total rounded up or down."""
    from scipy.optimize import Bounds, LinearConstraint, milp
    from scipy.sparse import coo_array

    rows: dict[tuple[str, str], int] = {}
    entries = [
        (rows.setdefault(group, len(rows)), column)
        for column, (first, second) in enumerate(sizes)
        for group in (("total", ""), ("first", first), ("second", second))
    ]
    membership = coo_array((np.ones(len(entries)), tuple(zip(*entries, strict=True)))).tocsr()
    counts = np.array(list(sizes.values()))
    margins = membership @ counts
    # Random costs make the optimum unique, so the deal depends on the seed and not on the solver.
    solution = milp(
        [rng.uniform(-1, 1) for _ in sizes],
        integrality=np.ones(len(sizes)),
        bounds=Bounds(counts // lists, -(-counts // lists)),
        constraints=LinearConstraint(membership, margins // lists, -(-margins // lists)),
        options={"mip_rel_gap": 0},
    )
    return {cell: round(share) for cell, share in zip(sizes, solution.x, strict=True)}


def imbalances(lists: Sequence[Sequence[Item]], task: Task) -> list[str]:
    """Where the lists differ from one another, in words."""
    notes = []
    lengths = [len(items) for items in lists]
    if min(lengths) != max(lengths):
        notes.append(
            f"{sum(lengths)} test items do not divide into {len(lists)} lists: "
            f"they hold {min(lengths)} to {max(lengths)} each."
        )
    for factor in task.factors:
        counts = [Counter(item[factor] for item in items) for items in lists]
        spans = {level: [count[level] for count in counts] for level in sorted(set().union(*counts)) if level}
        if uneven := [f"{level} ({min(n)} to {max(n)})" for level, n in spans.items() if min(n) != max(n)]:
            notes.append(f"The lists differ in how often they have {factor} {listed(uneven)}.")
    cells = [{cell for item in items if all(cell := _cell(item, task))} for items in lists]
    every = set().union(*cells)
    if lacking := [
        f"{number} (lacks {len(every - own)})" for number, own in enumerate(cells, 1) if every - own
    ]:
        notes.append(
            f"Some of the {len(every)} combinations of {' and '.join(task.factors)} have fewer items than "
            f"there are lists, so they are missing from list {listed(lacking)}."
        )
    return notes
