"""From stored trials to a row for each timed window, with the reason why any is left out."""

import json
from collections.abc import Callable

import numpy as np
import pandas as pd

from stimuli.measures import WORD_POSITION
from stimuli.responses import DETAIL
from stimuli.tasks.base import Item
from stimuli.tasks.reading.settings import ReadingSettings

TIMES, CUT = "times", "cut"
"""The keys of a trial's `detail`. A window's time is at its first word, and a word without one has null."""
INTERRUPTED, WRONG, TOO_SHORT, TOO_LONG = "interrupted", "wrong_answer", "too_short", "too_long"
LEFT_OUT = (INTERRUPTED, WRONG, TOO_SHORT, TOO_LONG)


def recorded(detail: object) -> tuple[list[float], bool]:
    """A trial's time for each word, which is NaN where there is none, and whether it was cut."""
    found = json.loads(detail) if isinstance(detail, str) and detail else None
    if not (isinstance(found, dict) and isinstance(found.get(TIMES), list)):
        return [], False
    return [time if type(time) in (int, float) else np.nan for time in found[TIMES]], bool(found.get(CUT))


def window_times(
    trials: pd.DataFrame, wrong: pd.Series, windows: Callable[[Item], list[range]], settings: ReadingSettings
) -> pd.DataFrame:
    """`word_position`, `value` and `left_out`, which is empty if the time counts. Indexed as `trials` is."""
    lengths = {
        item["item"]: {window[0]: len(window) for window in windows(item)}
        for item in trials.drop_duplicates("item").to_dict("records")
    }
    rows = [
        (at, position, time, words, cut)
        for at, (item, (times, cut)) in enumerate(
            zip(trials["item"], map(recorded, trials[DETAIL]), strict=True)
        )
        for position, time in enumerate(times, 1)
        if not np.isnan(time) and (words := lengths[item].get(position))
    ]
    at, position, time, words, cut = np.array(rows, float).reshape(-1, 5).T
    at = at.astype(int)
    reasons = [
        cut == 1,
        wrong.to_numpy(bool)[at] & settings.only_correct,
        (time < settings.min_ms) | (time <= 0),
        time > (settings.max_ms or np.inf) * words,
    ]
    left_out = np.select(reasons, LEFT_OUT, "")
    return pd.DataFrame(
        {WORD_POSITION: position.astype(int), "value": time, "left_out": left_out}, trials.index[at]
    )
