"""Who is usable. The server asks this of each completion, and the analysis of everybody."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal, get_args

import pandas as pd
from pydantic import Field

from stimuli.answers.lexicon import Lexicon
from stimuli.responses import QUESTION_PREFIX
from stimuli.support.prose import plural
from stimuli.support.text import fold_answer
from stimuli.support.toml import Section
from stimuli.tasks import Task

Flag = Literal["pasted", "no_keystrokes", "left_tab", "too_fast", "automated", "reloaded", "rushed"]
FLAGS: tuple[Flag, ...] = get_args(Flag)
RECORDED = ["pasted", "left_tab", "automated", "reloaded", "outran_clock"]
"""The columns that raise a flag. The last is not called `rushed`, which may be a column of the items."""


def quality_flags(trials: pd.DataFrame, min_median_rt_ms: float) -> pd.DataFrame:
    """A row for each participant and a column for each flag. What was not recorded raises no flag."""
    evidence = trials.reindex(columns=["rt_ms", "keystrokes", *RECORDED]).astype(float)
    person = trials["participant"]
    flags = evidence[RECORDED].eq(1).rename(columns={"outran_clock": "rushed"})
    flags["no_keystrokes"] = evidence["keystrokes"].eq(0) & trials["response"].fillna("").str.strip().ne("")
    flags = flags.groupby(person, sort=False).any()
    times = evidence["rt_ms"].mask(evidence["reloaded"].eq(1))
    flags["too_fast"] = times.groupby(person, sort=False).median() < min_median_rt_ms
    return flags[list(FLAGS)]


class Rules(Section):
    """The defaults are those of Linzen et al. (2016). A limit of -1 turns its rule off."""

    max_catch_errors: int = Field(3, ge=-1)
    max_unanswered: int = Field(0, ge=-1)
    min_comprehension: float = Field(-1, ge=-1, le=1)
    """The share of answers that must be right, of those beyond practice that have a key."""
    flags: list[Flag] = []
    min_median_rt_ms: float = Field(400, ge=0)
    require: dict[str, list[str]] = {}
    """For a question put to participants, the answers that keep them in."""


@dataclass(frozen=True)
class Reason:
    """A rule that one participant broke."""

    rule: Literal[
        "catch", "unanswered", "unfinished", "comprehension", "flag", "question", "surplus", "unknown_id"
    ]
    count: int = 0
    """Their catch errors, unanswered questions or right answers."""
    limit: int = 0
    name: str = ""
    """Of the flag or the question."""
    allowed: tuple[str, ...] = ()
    asked: int = 0
    least_share: float = 0

    def __str__(self) -> str:
        unanswered = f"left {plural(self.count, 'question')} unanswered"
        return {
            "catch": f"{plural(self.count, 'catch error')} (limit {self.limit})",
            "unanswered": unanswered,
            "unfinished": f"did not finish: {unanswered}",
            "comprehension": f"{self.count} of {plural(self.asked, 'question')} right "
            f"(minimum {100 * self.least_share:g}%)",
        }.get(self.rule, self.heading)

    @property
    def heading(self) -> str:
        """Without the person's own count, so that all who broke the rule can be counted under it."""
        over = f"more than {plural(self.limit, 'question')} unanswered"
        return {
            "catch": f"more than {plural(self.limit, 'catch error')}",
            "unanswered": over if self.limit else "left a question unanswered",
            "unfinished": "did not finish",
            "comprehension": f"under {100 * self.least_share:g}% of questions right",
            "flag": f"flagged {self.name}",
            "question": f"{self.name} is not {' or '.join(self.allowed)}",
            "surplus": "surplus: finished after the list was full",
            "unknown_id": "the recruiter does not know their id",
        }[self.rule]


def worded(reasons: Iterable[Reason]) -> str:
    return "; ".join(map(str, reasons))


def exclusion_reasons(
    trials: pd.DataFrame, rules: Rules, task: Task, lexicon: Lexicon
) -> dict[str, list[Reason]]:
    """The rules that each participant in a responses table broke. Whoever broke none is usable.

    Where the table says how many trials beyond practice each was `assigned`, those that they never
    reached count as unanswered.
    """
    people = trials.drop_duplicates("participant").set_index("participant")
    found: dict[str, list[Reason]] = {person: [] for person in people.index}
    for person in people.index[people["unknown_id"].eq(True)] if "unknown_id" in people else ():
        found[person].append(Reason("unknown_id"))
    asked = trials[trials["kind"] != "practice"]
    if (limit := rules.max_catch_errors) >= 0:
        catch = asked[asked["kind"] == "catch"]
        errors = catch["participant"][task.passes(catch, lexicon).eq(0)].value_counts()
        for person, count in errors[errors > limit].items():
            found[person].append(Reason("catch", count, limit))
    if (limit := rules.max_unanswered) >= 0:
        reached = asked["participant"].value_counts().to_dict()
        blank = asked["response"].fillna("").str.strip().eq("") & task.asks(asked)
        blanks = asked["participant"][blank].value_counts().to_dict()
        assigned = people["assigned"].dropna().to_dict() if "assigned" in people else {}
        for person, reasons in found.items():
            unreached = max(int(assigned.get(person, 0)) - reached.get(person, 0), 0)
            if (count := blanks.get(person, 0) + unreached) > limit:
                reasons.append(Reason("unfinished" if unreached else "unanswered", count, limit))
    if (share := rules.min_comprehension) > 0:
        scores = task.passes(asked, lexicon).groupby(asked["participant"]).agg(["sum", "count"])
        for person, right, count in scores[scores["sum"] / scores["count"] < share].itertuples():
            found[person].append(Reason("comprehension", int(right), asked=count, least_share=share))
    if rules.flags:
        raised = quality_flags(trials, rules.min_median_rt_ms)
        for flag in rules.flags:
            for person in raised.index[raised[flag]]:
                found[person].append(Reason("flag", name=flag))
    for question, answers in rules.require.items():
        allowed = {fold_answer(answer) for answer in answers}
        for person, answer in people.get(QUESTION_PREFIX + question, {}).items():
            if fold_answer(answer if isinstance(answer, str) else "") not in allowed:
                found[person].append(Reason("question", name=question, allowed=tuple(answers)))
    return found
