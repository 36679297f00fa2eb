"""Which response times are modelled."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from analysis.mixed.settings import MixedSettings
from stimuli.support.prose import plural


@dataclass(frozen=True)
class Trimmed:
    trials: pd.DataFrame
    """Those kept, with `log_rt`."""
    counts: dict[str, int]
    """Of the `right` answers, how many were `untimed`, `too_fast`, `outlying` and `kept`."""
    sentence: str


def trim(trials: pd.DataFrame, settings: MixedSettings) -> Trimmed:
    """Right answers, less those that are too fast and then those far from their participant's mean."""
    right = trials[trials["correct"] == 1]
    times = right["rt_ms"].astype(float)
    timed = np.isfinite(times)
    slow_enough = timed & (times >= settings.rt_min_ms) & (times > 0)
    kept = right[slow_enough].assign(log_rt=np.log(times[slow_enough]))
    own = kept.groupby("participant")["log_rt"]
    deviation = own.transform("std")
    outlying = ((kept["log_rt"] - own.transform("mean")).abs() > settings.rt_max_sd * deviation) & (
        deviation > 0
    )
    counts = {
        "right": len(right),
        "untimed": int((~timed).sum()),
        "too_fast": int((timed & ~slow_enough).sum()),
        "outlying": int(outlying.sum()),
        "kept": int((~outlying).sum()),
    }
    untimed = f"{counts['untimed']:,} with no time, " if counts["untimed"] else ""
    sentence = (
        f"Of {plural(len(right), 'right answer')}, trimming removed {untimed}{counts['too_fast']:,} under "
        f"{settings.rt_min_ms:g} ms and {counts['outlying']:,} lying over {settings.rt_max_sd:g} SD from "
        f"their participant's mean log time, which left {counts['kept']:,}."
    )
    return Trimmed(kept[~outlying], counts, sentence)
