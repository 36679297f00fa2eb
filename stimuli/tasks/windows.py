"""Where people see several words at once, a model's values for those words count as one."""

from collections.abc import Sequence

import pandas as pd

from stimuli.measures import WORD_POSITION
from stimuli.tasks.base import Task


def by_window(words: pd.DataFrame, items: pd.DataFrame, task: Task, summed: Sequence[str]) -> pd.DataFrame:
    """The row of each window's first word, with the window's sums. A sum that lacks a word is NaN."""
    places = pd.DataFrame(
        [
            (item["item"], position, window[0], len(window))
            for item in items.to_dict("records")
            for window in task.windows(item)
            for position in window
        ],
        columns=["item", WORD_POSITION, "first", "size"],
    )
    keys = ["item", WORD_POSITION]
    places = words[keys].astype({WORD_POSITION: int}).merge(places, how="left").set_axis(words.index)
    alike = [*(words[name] for name in ("method", "member", "item") if name in words), places["first"]]
    windows = words[list(summed)].astype(float).groupby(alike, dropna=False)
    sums = windows.transform("sum").where(windows.transform("count").eq(places["size"], axis=0))
    return words.assign(**sums)[places[WORD_POSITION] == places["first"]]
