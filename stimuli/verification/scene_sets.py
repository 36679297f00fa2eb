"""The fixed scenes of both forms. They come in pairs of one size, one true and one false."""

import random
from collections.abc import Iterable, Sequence
from functools import cache

import numpy as np

from stimuli.quantifiers import Quantifier, Quantifiers
from stimuli.scenes import LETTERS, sizes_up_to

DRAWS = 1000


def mirrored(scene: str) -> str:
    """The scene with A and B exchanged."""
    return scene.translate(str.maketrans("AB", "BA"))


def arranged(sizes: Iterable[int], rng: random.Random) -> str:
    letters = [letter for letter, count in zip(LETTERS, sizes, strict=True) for _ in range(count)]
    return "".join(rng.sample(letters, len(letters)))


def english_scenes(
    quantifier: Quantifier, among: Quantifiers, count: int, sizes: Sequence[int], seed: int
) -> list[str]:
    """Of a mirror pair, the later quantifier gets the mirror images of the earlier one's scenes.

    Raises ValueError with the cause if the quantifier has too few true or false scenes of some size.
    """
    names, twin = list(among), quantifier.mirror(among)
    source = twin if twin.name in names[: names.index(quantifier.name)] else quantifier
    rng = random.Random(f"{seed} scenes {source.name}")
    scenes: dict[str, None] = {}
    for pair in range(count // 2):
        size = sizes[pair % len(sizes)]
        ways = _ways(size)
        # "Not only circles are blue" is odd, rather than true or false, where no circle is blue.
        overlapping = ways[ways[:, 1] > 0]
        if len(set(source.holds(overlapping).tolist())) == 2:
            ways = overlapping
        for truth in (True, False):
            what = f"scenes of {size} shapes of which '{quantifier.name}' is {str(truth).lower()}"
            _add_scene(scenes, ways[source.holds(ways) == truth], rng, what)
    return [scene if source is quantifier else mirrored(scene) for scene in scenes]


def nonce_scenes(examples: int, tests: int, sizes: Sequence[int], seed: int) -> tuple[list[str], list[str]]:
    """Examples and tests for *not all*. Their mirror images are those for *not only*.

    In every other pair the two meanings disagree. In the rest they agree, without which *not all* could
    not be told from *only*, nor *not only* from *all*.
    """
    rng = random.Random(f"{seed} nonce scenes")
    scenes: dict[str, None] = {}
    for count in (examples, tests):
        for pair in range(count // 2):
            size = sizes[pair // 2 % len(sizes)]
            ways = _ways(size)
            a_only, both, b_only, _ = (ways > 0).T
            for truth in (True, False):
                other_truth = truth if pair % 2 else not truth
                fitting = both & (a_only == truth) & (b_only == other_truth)
                _add_scene(scenes, ways[fitting], rng, f"scenes of {size} shapes for the made-up word")
    drawn = list(scenes)
    return rng.sample(drawn[:examples], examples), drawn[examples:]


@cache
def _ways(size: int) -> np.ndarray:
    """[way, zone]: the zone sizes of scenes of this size in which neither set is empty."""
    ways = sizes_up_to(size)
    return ways[(ways.sum(axis=1) == size) & ways[:, :2].any(axis=1) & ways[:, 1:3].any(axis=1)]


def _add_scene(scenes: dict[str, None], ways: np.ndarray, rng: random.Random, what: str) -> None:
    for _ in range(DRAWS if len(ways) else 0):
        scene = arranged(ways[rng.randrange(len(ways))].tolist(), rng)
        if scene not in scenes:
            scenes[scene] = None
            return
    raise ValueError(f"there are {'too few' if len(ways) else 'no'} {what}, with neither set empty")
