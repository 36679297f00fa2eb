"""Items without a key: a word such as *few*, judged over the range of proportions."""

import math
import random
from fractions import Fraction

from stimuli.support.text import fold
from stimuli.tasks.base import Item

PARTS = 3
"""Of the range of proportions, over which lists are balanced."""

# For rehearsals: the proportions between which simulated people accept a word, and None where it has no
# limit. They are made up, and are no estimate of real people's.
ACCEPTED: dict[str, tuple[float | None, float | None]] = {
    **dict.fromkeys(("no", "none"), (None, 0.03)),
    **dict.fromkeys(("very few", "hardly any", "almost no", "almost none", "a couple"), (None, 0.2)),
    **dict.fromkeys(("few", "a few", "not many", "a small amount"), (None, 0.35)),
    **dict.fromkeys(("less than half", "fewer than half"), (None, 0.5)),
    **dict.fromkeys(("some", "several"), (0.1, 0.9)),
    **dict.fromkeys(("half", "about half"), (0.35, 0.65)),
    **dict.fromkeys(("many", "a lot"), (0.45, None)),
    **dict.fromkeys(("almost all", "nearly all"), (0.8, None)),
    "all": (0.97, None),
}
ANY_OTHER = (0.55, None)
PERSON_SD, TRIAL_SCALE = 0.3, 0.04
"""A person's limits move in log-odds, so that they stay inside the range. One judgement's noise does not."""


def is_keyless(item: Item) -> bool:
    return item["kind"] == "test" and not item["truth"]


def proportion(item: Item) -> float:
    """The item's own `proportion`, or else the share of its circles that are blue. NaN without circles.

    Raises ValueError with the cause if its own is not a proportion.
    """
    if not (text := item.get("proportion", "").strip()):
        blue, yellow = item["scene"].count("X"), item["scene"].count("A")
        return blue / (blue + yellow) if blue + yellow else math.nan
    top, _, bottom = text.replace(",", ".").replace("%", "/100").partition("/")
    try:
        value = float(top) / float(bottom or 1)
    except (ValueError, ZeroDivisionError):
        value = math.nan
    if not 0 <= value <= 1:
        raise ValueError(f"proportion is '{text[:40]}', but must be from 0 to 1, as in 0.4, 40% or 2/5")
    return value


def part_of_range(item: Item) -> str:
    return "" if math.isnan(share := proportion(item)) else str(min(int(share * PARTS), PARTS - 1))


def scenes_over_the_range(size: int, steps: int, seed: int) -> list[str]:
    """Of circles alone, in even steps from none blue to all blue."""
    counts = (round(Fraction(step * size, steps - 1)) for step in range(steps))
    return [
        "".join(random.Random(f"{seed} vague {blue}").sample("X" * blue + "A" * (size - blue), size))
        for blue in counts
    ]


def simulated_acceptance(item: Item, person: str) -> float:
    """How likely a simulated person is to say true. The same `person` always has the same limits."""
    if math.isnan(share := proportion(item)):
        return 0.5
    own, likely = random.Random(f"{person} {item['word']}"), 1.0
    for sign, limit in zip((1, -1), ACCEPTED.get(fold(item["word"]), ANY_OTHER), strict=True):
        if limit is not None:
            moved = _logistic(math.log(limit / (1 - limit)) + own.gauss(0, PERSON_SD))
            likely *= _logistic(sign * (share - moved) / TRIAL_SCALE)
    return likely


def _logistic(log_odds: float) -> float:
    return 1 / (1 + math.exp(-log_odds))
