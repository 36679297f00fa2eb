"""Drawing distinct ordered scenes for one quantifier.

A scene is handled as one integer: two bits an entity, the first entity lowest, under a leading 1.
"""

from collections.abc import Iterable
from functools import cache
from math import factorial, prod

import numpy as np

from stimuli.tasks.verification.quantifiers import Quantifier
from stimuli.tasks.verification.scenes import LETTERS, ZONES, sizes_up_to

MAX_ENTITIES = 31


class TooFewScenes(ValueError):
    pass


def encode(scenes: Iterable[str]) -> np.ndarray:
    digits = str.maketrans(LETTERS, "0123")
    return np.array([int("1" + scene[::-1].translate(digits), 4) for scene in scenes], np.int64)


def entities_of(codes: np.ndarray, width: int) -> np.ndarray:
    """int8 [scene, position]: the zone, or -1 past the end."""
    rest = codes[:, None] >> (2 * np.arange(width))
    return np.where(rest > 3, (rest & 3).astype(np.int8), np.int8(-1))


def truth_of(quantifier: Quantifier, entities: np.ndarray) -> np.ndarray:
    sizes = [(entities == zone).sum(axis=1, dtype=np.int8) for zone in range(len(ZONES))]
    return quantifier.holds(np.stack(sizes, axis=1))


def natural_scenes(count: int, longest: int, held_out: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """As the paper's code draws them: length and zones uniform, repeats dropped, then shuffled."""
    available = sum(4**length for length in range(1, longest + 1)) - len(held_out)
    if 2 * count > available:  # The last few would take for ever to hit.
        raise TooFewScenes(f"{count:,} distinct scenes are needed, and max_entities = {longest} has too few")
    codes = np.empty(0, np.int64)
    while len(codes) < count:
        lead = 4 ** rng.integers(1, longest + 1, count * 3 // 2)
        codes = np.concatenate([codes, lead + rng.integers(0, lead)])
        codes = codes[np.sort(np.unique(codes, return_index=True)[1])]
        codes = codes[~np.isin(codes, held_out)]
    return rng.permutation(codes[:count])


def balanced_scenes(
    quantifier: Quantifier, count: int, longest: int, held_out: np.ndarray, rng: np.random.Generator
) -> np.ndarray:
    """Pairs of a true and a false scene of one length, so that any even stretch of them is balanced.

    Lengths share the pairs equally, as far as each can supply both labels. Within a length and a label,
    every scene is equally likely: scenes are numbered, and distinct numbers are drawn.
    """
    strata = _strata(quantifier, longest)
    excluded = entities_of(held_out, MAX_ENTITIES)
    spare = np.zeros((MAX_ENTITIES + 1, 2), np.int64)
    np.add.at(spare, ((excluded >= 0).sum(axis=1), truth_of(quantifier, excluded).astype(int)), 1)
    capacity = [
        min(int(strata[length, label][1].sum() - spare[length, label]) for label in (0, 1))
        for length in range(1, longest + 1)
    ]
    if 2 * sum(capacity) < count:
        raise TooFewScenes(
            f"'{quantifier.name}' needs {count // 2:,} true and as many false scenes of matching lengths, "
            f"and has {sum(capacity):,}"
        )
    sides = []
    shares = dict(enumerate(_equal_shares(count // 2, capacity, rng), 1))
    for label in (0, 1):
        chosen, ranks, lengths = [], [], []
        for length, share in shares.items():
            sizes, orders = strata[length, label]
            numbers = rng.choice(orders.sum(), share + spare[length, label], replace=False)
            rows = np.searchsorted(orders.cumsum(), numbers, side="right")
            chosen.append(np.column_stack([sizes[rows], orders[rows]]))
            ranks.append(numbers - (orders.cumsum() - orders)[rows])
            lengths.append(len(numbers))
        codes = np.split(_nth_orders(np.concatenate(chosen), np.concatenate(ranks)), np.cumsum(lengths)[:-1])
        sides.append(
            np.concatenate(
                [own[~np.isin(own, held_out)][:n] for own, n in zip(codes, shares.values(), strict=True)]
            )
        )
    return rng.permutation(np.column_stack(sides)).ravel()


@cache
def _strata(quantifier: Quantifier, longest: int) -> dict[tuple[int, int], tuple[np.ndarray, np.ndarray]]:
    """For each length and label, the zone sizes that have it, and how many orders each can come in."""
    sizes = sizes_up_to(longest)
    orders = np.array([factorial(sum(row)) // prod(map(factorial, row)) for row in sizes.tolist()])
    lengths, labels = sizes.sum(axis=1), quantifier.holds(sizes)
    members = {
        (length, label): (lengths == length) & (labels == label)
        for length in range(longest + 1)
        for label in (0, 1)
    }
    return {stratum: (sizes[rows], orders[rows]) for stratum, rows in members.items()}


def _equal_shares(total: int, capacity: list[int], rng: np.random.Generator) -> list[int]:
    shares = [0] * len(capacity)
    # Those that cannot take an equal share go first, and the rest in no fixed order, to share the remainder.
    order = sorted(rng.permutation(len(capacity)).tolist(), key=lambda at: min(capacity[at], total))
    for done, at in enumerate(order):
        shares[at] = min(capacity[at], total // (len(capacity) - done))
        total -= shares[at]
    return shares


def _nth_orders(described: np.ndarray, ranks: np.ndarray) -> np.ndarray:
    """For rows of zone sizes followed by their number of orders, the scene that is the rank-th of them."""
    sizes, orders = described[:, :-1].copy(), described[:, -1]
    lengths = sizes.sum(axis=1)
    codes, rows = 4**lengths, np.arange(len(ranks))
    for position in range(lengths.max(initial=0)):
        # The orders that go on with each zone form a block, as long as that zone's share of what is left.
        blocks = orders[:, None] * sizes // np.maximum(lengths - position, 1)[:, None]
        ends = blocks.cumsum(axis=1)
        going = position < lengths
        zone = (ranks[:, None] >= ends).sum(axis=1) * going
        orders = blocks[rows, zone]
        ranks = ranks - ends[rows, zone] + orders
        sizes[rows, zone] -= going
        codes += zone << (2 * position)
    return codes
