"""The between-participants parts of a design."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

Item = Mapping[str, str]


@dataclass(frozen=True)
class Group:
    """Items that the same people may see, and how many lists are made of them."""

    items: Sequence[Item]
    lists: int
    dealt: bool = True
    """Whether the test items are shared out among the lists. Otherwise each list has them all."""
