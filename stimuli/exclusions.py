"""Who is usable. The server asks this of each completion, and the analysis of everybody."""

import pandas as pd
from pydantic import Field

from stimuli.errors import plural
from stimuli.lexicon import Lexicon
from stimuli.scoring import score
from stimuli.settings import Section
from stimuli.tasks import Task


class Rules(Section):
    """The defaults are those of Linzen et al. (2016). A limit of -1 turns its rule off."""

    max_catch_errors: int = Field(3, ge=-1)
    max_unanswered: int = Field(0, ge=-1)


def exclusion_reasons(
    trials: pd.DataFrame, rules: Rules, task: Task, lexicon: Lexicon, assigned: pd.Series | None = None
) -> pd.Series:
    """Why each participant in `trials` is excluded, or "" if they are usable.

    `assigned` is how many trials other than practice each was given, where that is known: those never
    reached count as unanswered.
    """
    people = pd.Index(trials["participant"].unique(), name="participant")
    asked = trials[trials["kind"] != "practice"]
    catch = asked[asked["kind"] == "catch"]

    def per_person(flags: pd.Series, rows: pd.DataFrame) -> pd.Series:
        return flags.groupby(rows["participant"]).sum().reindex(people, fill_value=0).astype(int)

    errors = per_person(score(catch, task, lexicon).eq(0), catch)
    blanks = per_person(asked["response"].str.strip().eq(""), asked)
    reached = per_person(asked["item"].notna(), asked)
    unreached = (reached if assigned is None else assigned.reindex(people).fillna(reached)) - reached

    reasons = []
    for wrong, blank, missed in zip(errors, blanks, unreached.clip(lower=0).astype(int), strict=True):
        found = []
        if 0 <= rules.max_catch_errors < wrong:
            found.append(f"{plural(wrong, 'catch error')} (limit {rules.max_catch_errors})")
        if 0 <= rules.max_unanswered < blank + missed:
            left = f"left {plural(blank + missed, 'question')} unanswered"
            found.append(f"did not finish: {left}" if missed else left)
        reasons.append("; ".join(found))
    return pd.Series(reasons, index=people, dtype=str, name="reason")
