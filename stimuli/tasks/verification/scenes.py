"""Scenes: sequences of entities, each in one of the four zones of two sets A and B.

As text a scene has a letter for each entity: A (in A only), X (in both), B (in B only) or O (in neither).
"""

import numpy as np

LETTERS = "AXBO"
ZONES = ("a_only", "both", "b_only", "neither")
MIRRORED = [2, 1, 0, 3]
"""The zone that each becomes when A and B change places."""
MAX_ENTITIES = 100


def scene_text(text: str) -> str:
    """The scene in upper case, without spaces. Raises ValueError with the cause if it is not one."""
    scene = "".join(text.split()).upper()
    if strange := sorted(set(scene) - set(LETTERS)):
        raise ValueError(f"the scene has '{strange[0]}', but only A, X (both), B and O (neither) may appear")
    if not 1 <= len(scene) <= MAX_ENTITIES:
        raise ValueError(f"the scene has {len(scene)} entities, but needs 1 to {MAX_ENTITIES}")
    return scene


def zone_sizes(scene: str) -> np.ndarray:
    return np.array([scene.count(letter) for letter in LETTERS])


def sizes_up_to(entities: int) -> np.ndarray:
    """[way, zone]: every way in which at most so many entities can fall into the zones."""
    grid = np.indices((entities + 1,) * len(ZONES)).reshape(len(ZONES), -1).T
    return grid[grid.sum(axis=1) <= entities]
