"""Groups of related items: which of them a claim can generalise over, and how to say so."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from stimuli.support.prose import joined, plural

MIN_GROUPS = 5
ALONE = "but not beyond these items"
NEARLY_ALL = 0.9
"""Where there are more groups than this share of the items, the items are as good as unrelated."""


@dataclass(frozen=True)
class Groups:
    codes: dict[str, np.ndarray] = field(default_factory=dict)
    """For each way of grouping that can be allowed for, each item's group."""
    counts: dict[str, int] = field(default_factory=dict)
    too_few: dict[str, int] = field(default_factory=dict)
    """The other ways, whose groups are too few for their variation to be measured."""


def item_groups(related: pd.DataFrame) -> Groups:
    """`related` has a row for each item, and a column for each way in which items are related.

    It takes five groups to generalise, none of which holds more than half of the items.
    """
    groups, seen = Groups(), set()
    for name, cells in related.items():
        codes, sizes = numbered(cells), cells[cells != ""].value_counts()
        if not 0 < codes.max(initial=0) < NEARLY_ALL * len(codes) - 1 or codes.tobytes() in seen:
            continue
        seen.add(codes.tobytes())
        if len(sizes) >= MIN_GROUPS and sizes.max() <= len(codes) / 2:
            groups.codes[str(name)], groups.counts[str(name)] = codes, len(sizes)
        else:
            groups.too_few[str(name)] = len(sizes)
    return groups


def numbered(cells: pd.Series) -> np.ndarray:
    """In order of appearance, so that the same division has the same numbers. An empty cell stands alone."""
    codes = pd.factorize(cells)[0]
    return np.asarray(pd.factorize(np.where(cells == "", -1 - np.arange(len(cells)), codes))[0])


def scope(general: Mapping[str, int], too_few: Mapping[str, int]) -> str:
    """Completes "It generalises over", given how many there are of each thing that was sampled."""
    if general.get("participant") == 0:  # Norms.
        rest = {name: count for name, count in general.items() if name != "participant"}
        if too_few:
            return f"neither people nor anything beyond these items and their {_counted(too_few)}"
        return f"{_counted(rest)}, but not over people"
    if not too_few:
        return _counted(general)
    people = {name: count for name, count in general.items() if name == "participant"}
    return f"{_counted(people)}, {ALONE} and their {_counted(too_few)}"


def _counted(counts: Mapping[str, int]) -> str:
    return joined(plural(count, *nouns(name)) for name, count in counts.items())


def nouns(column: str) -> tuple[str, str]:
    """What one group of a column is called, and several."""
    if column == "participant":
        return "person", "people"
    noun = column.replace("_", " ")
    return noun, re.sub("(?<=[^aeiou])y$", "ie", re.sub("(ss|x|ch|sh)$", r"\1e", noun)).removesuffix(
        "s"
    ) + "s"
