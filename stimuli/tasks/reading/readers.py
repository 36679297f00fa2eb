"""Simulated readers. Their times come from word length, the study's settings and lots, and from no model."""

import math
import random
from collections.abc import Mapping, Sequence

from stimuli.support.text import fold
from stimuli.tasks.arbitrary import arbitrary_effect
from stimuli.tasks.base import Item, SimulatedPerson
from stimuli.tasks.reading.regions import Region
from stimuli.tasks.reading.settings import MOST_ADDED_MS

SIMULATED_MS = "simulated_ms"
BASE_MS, MS_PER_LETTER, WRAP_UP_MS = 300, 8, 60
SPREAD_MS = {"item_set": 20.0, "item": 10.0, "word": 20.0}
LOG_SD = 0.28
"""Of one person's times on one word."""
CARELESS_MS, LEAST_MEAN_MS = 140, 50
ACCURACY, CUT_SHARE = 0.93, 0.01
PAUSE_MS, ANSWER_MS = 700, 1600
"""Before the first word, and on the question."""


def added_ms(item: Item) -> list[float]:
    """The item's `simulated_ms`, for each word. Raises ValueError with the cause."""
    words, cells = len(item["sentence"].split()), item.get(SIMULATED_MS, "").replace("|", " ").split()
    fix = "Give a number of ms for each word, with spaces or | between them"
    try:
        added = [float(cell.replace(",", ".")) for cell in cells] or [0.0] * words
    except ValueError:
        raise ValueError(f"{SIMULATED_MS} has something that is not a number. {fix}") from None
    if len(added) != words:
        raise ValueError(f"{SIMULATED_MS} is for {len(added)} words, and the sentence has {words}. {fix}")
    if not all(abs(ms) <= MOST_ADDED_MS for ms in added):
        raise ValueError(f"{SIMULATED_MS} must lie within {MOST_ADDED_MS:,} of 0. {fix}")
    return added


def mean_times(
    item: Item, regions: Sequence[Region], effects: Mapping[str, Mapping[str, float]], seed: int
) -> list[float]:
    """For each word, over all careful readers. `effects` are by condition, and then by region."""
    times = [
        ms + BASE_MS + MS_PER_LETTER * len(word) + arbitrary_effect({**item, "word": word}, seed, SPREAD_MS)
        for word, ms in zip(item["sentence"].split(), added_ms(item), strict=True)
    ]
    times[-1] += WRAP_UP_MS
    by_condition = {fold(condition): own for condition, own in effects.items()}
    by_region = {fold(name): ms for name, ms in by_condition.get(fold(item.get("condition", "")), {}).items()}
    for region in regions:
        for position in region.words:
            times[position - 1] += by_region.get(fold(region.name), 0)
    return times


def drawn_times(means: Sequence[float], windows: Sequence[range], person: SimulatedPerson) -> list[float]:
    """A window's time at its first word, and NaN at its others.

    A person's pace adds the same to every word, so that what was planted is as large for any sample.
    """
    own = BASE_MS * (person.pace - 1)
    times = [math.nan] * len(means)
    for window in windows:
        words = (CARELESS_MS if person.careless else max(means[at - 1] + own, LEAST_MEAN_MS) for at in window)
        times[window[0] - 1] = log_normal(sum(words), person.rng)
    return times


def log_normal(mean: float, rng: random.Random) -> float:
    return mean * rng.lognormvariate(-(LOG_SD**2) / 2, LOG_SD)


def drawn_answer(options: Sequence[str], keys: Sequence[str], person: SimulatedPerson) -> str:
    if not options:
        return ""
    if person.careless:
        return person.rng.choice(options)
    wrong = [option for option in options if option not in keys]
    return person.rng.choice(keys if person.rng.random() < ACCURACY or not wrong else wrong)


def other_ms(asked: bool, person: SimulatedPerson) -> float:
    """What a trial takes beside its words."""
    return log_normal((PAUSE_MS + ANSWER_MS * asked) * person.pace / (1 + 2 * person.careless), person.rng)
