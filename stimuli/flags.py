"""Quality flags: evidence about a participant, which excludes them only if study.toml says so."""

from typing import Literal, get_args

import pandas as pd

Flag = Literal["pasted", "no_keystrokes", "left_tab", "too_fast", "automated"]
FLAGS: tuple[Flag, ...] = get_args(Flag)
EVIDENCE = ("keystrokes", "pasted", "left_tab", "automated")


def quality_flags(trials: pd.DataFrame, min_median_rt_ms: float) -> pd.DataFrame:
    """A row for each participant and a column for each flag. What was not recorded raises no flag."""
    evidence = trials.reindex(columns=["rt_ms", *EVIDENCE]).astype(float)
    person = trials["participant"]
    flags = evidence[["pasted", "left_tab", "automated"]].eq(1)
    flags["no_keystrokes"] = evidence["keystrokes"].eq(0) & trials["response"].fillna("").str.strip().ne("")
    flags = flags.groupby(person, sort=False).any()
    flags["too_fast"] = evidence["rt_ms"].groupby(person, sort=False).median() < min_median_rt_ms
    return flags[list(FLAGS)]
