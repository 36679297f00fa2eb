"""Who is usable. The server asks this of each completion, and the analysis of everybody."""

from typing import Literal, get_args

import pandas as pd
from pydantic import Field

from stimuli.answers.lexicon import Lexicon
from stimuli.answers.scoring import score
from stimuli.support.prose import plural
from stimuli.support.text import fold_answer
from stimuli.support.toml import Section
from stimuli.tasks import Task

Flag = Literal["pasted", "no_keystrokes", "left_tab", "too_fast", "automated"]
FLAGS: tuple[Flag, ...] = get_args(Flag)
EVIDENCE = ("keystrokes", "pasted", "left_tab", "automated")

QUESTION_PREFIX = "participant_"


def quality_flags(trials: pd.DataFrame, min_median_rt_ms: float) -> pd.DataFrame:
    """A row for each participant and a column for each flag. What was not recorded raises no flag."""
    evidence = trials.reindex(columns=["rt_ms", *EVIDENCE]).astype(float)
    person = trials["participant"]
    flags = evidence[["pasted", "left_tab", "automated"]].eq(1)
    flags["no_keystrokes"] = evidence["keystrokes"].eq(0) & trials["response"].fillna("").str.strip().ne("")
    flags = flags.groupby(person, sort=False).any()
    flags["too_fast"] = evidence["rt_ms"].groupby(person, sort=False).median() < min_median_rt_ms
    return flags[list(FLAGS)]


class Rules(Section):
    """The defaults are those of Linzen et al. (2016). A limit of -1 turns its rule off."""

    max_catch_errors: int = Field(3, ge=-1)
    max_unanswered: int = Field(0, ge=-1)
    flags: list[Flag] = []
    min_median_rt_ms: float = Field(400, ge=0)
    require: dict[str, list[str]] = {}
    """For a question put to participants, the answers that keep them in."""


def exclusion_reasons(trials: pd.DataFrame, rules: Rules, task: Task, lexicon: Lexicon) -> pd.Series:
    """Why each participant in a responses table is excluded, or "" if they are usable.

    Where the table says how many trials beyond practice each was `assigned`, those that they never
    reached count as unanswered.
    """
    people = trials.drop_duplicates("participant").set_index("participant")
    found: dict[str, list[str]] = {person: [] for person in people.index}
    asked = trials[trials["kind"] != "practice"]

    if rules.max_catch_errors >= 0:
        catch = asked[asked["kind"] == "catch"]
        errors = catch["participant"][score(catch, task, lexicon).eq(0)].value_counts()
        for person, count in errors[errors > rules.max_catch_errors].items():
            found[person].append(f"{plural(count, 'catch error')} (limit {rules.max_catch_errors})")

    if rules.max_unanswered >= 0:
        reached = asked["participant"].value_counts().to_dict()
        blanks = (
            asked["participant"][asked["response"].fillna("").str.strip().eq("")].value_counts().to_dict()
        )
        assigned = people["assigned"].dropna().to_dict() if "assigned" in people else {}
        for person, reasons in found.items():
            unreached = max(int(assigned.get(person, 0)) - reached.get(person, 0), 0)
            if (count := blanks.get(person, 0) + unreached) > rules.max_unanswered:
                reasons.append(
                    f"{'did not finish: ' if unreached else ''}left {plural(count, 'question')} unanswered"
                )

    if rules.flags:
        raised = quality_flags(trials, rules.min_median_rt_ms)
        for flag in rules.flags:
            for person in raised.index[raised[flag]]:
                found[person].append(f"flagged {flag}")

    for question, answers in rules.require.items():
        allowed = {fold_answer(answer) for answer in answers}
        for person, answer in people.get(QUESTION_PREFIX + question, {}).items():
            if fold_answer(answer if isinstance(answer, str) else "") not in allowed:
                found[person].append(f"{question} is not {' or '.join(answers)}")

    return pd.Series(["; ".join(reasons) for reasons in found.values()], people.index, str, "reason")
