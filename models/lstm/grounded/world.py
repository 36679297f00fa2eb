"""The scenes from which the grounded LSTM learns, and what each word means in them.

A scene is a sequence of entities, each in one domain and with or without a property. A word is true or
false by the share of its own domain's entities that have the property.
"""

from dataclasses import dataclass

import numpy as np

from stimuli.answers.lexicon import Word

Cell = tuple[str, str]

# The bounds, both inclusive, on the share of entities with the property. NEAR is "just past".
NEAR = 1e-6
QUANTIFIERS: dict[Cell, tuple[float, float]] = {
    ("universal", "increasing"): (1, 1),
    ("universal", "decreasing"): (0, 0),
    ("existential", "increasing"): (NEAR, 1),
    ("existential", "decreasing"): (0, 1 - NEAR),
}
MIN_SCENE_SIZE = 6


@dataclass(frozen=True)
class Batch:
    words: np.ndarray
    entities: np.ndarray
    """[scene, position]: twice the entity's domain, plus one if it has the property."""
    truth: np.ndarray


class World:
    def __init__(self, words: list[Word]) -> None:
        self.domains = list(dict.fromkeys(word.domain for word in words))
        cells = list(dict.fromkeys(word.cell for word in words))
        self.arbitrary = [cell for cell in cells if cell not in QUANTIFIERS]
        # Any other cell is a degree: more than 1/(n+1), 2/(n+1) ... of the domain, in words.csv's order.
        degrees = {
            cell: (n / (len(self.arbitrary) + 1) + NEAR, 1) for n, cell in enumerate(self.arbitrary, 1)
        }
        meanings = QUANTIFIERS | degrees
        self.size = max(MIN_SCENE_SIZE, len(self.arbitrary) + 3)
        self.word_domains = np.array([self.domains.index(word.domain) for word in words])
        self.bounds = np.array([meanings[word.cell] for word in words], dtype=float)

    def features(self) -> np.ndarray:
        """[entity, feature]: a one-hot domain, then a one-hot for having the property."""
        count = len(self.domains)
        return np.hstack([np.repeat(np.eye(count), 2, axis=0), np.tile(np.eye(2), (count, 1))]).astype(
            np.float32
        )

    def draw(self, words: np.ndarray, rng: np.random.Generator) -> Batch:
        """A scene for each word, with at least one entity of the word's domain."""
        count = len(words)
        own = self.word_domains[words][:, None]
        members = rng.integers(1, self.size + 1, (count, 1))
        having = rng.integers(0, members + 1)
        places = rng.permuted(np.tile(np.arange(self.size), (count, 1)), axis=1)
        others = (own + rng.integers(1, len(self.domains), places.shape)) % len(self.domains)
        entities = np.where(
            places < members, 2 * own + (places < having), 2 * others + rng.integers(0, 2, places.shape)
        )
        share, (low, high) = (having / members)[:, 0], self.bounds[words].T
        return Batch(words, entities, (low <= share) & (share <= high))
