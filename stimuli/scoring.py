"""The one function that scores people and models."""

from collections import Counter

import numpy as np
import pandas as pd

from stimuli.lexicon import Lexicon
from stimuli.tasks import Task


def normalised(responses: pd.Series, task: Task, lexicon: Lexicon) -> pd.Series:
    forms = {response: task.normalise(response, lexicon) for response in responses.unique()}
    return responses.map(forms).astype(str)


def score(
    answers: pd.DataFrame, task: Task, lexicon: Lexicon, people: pd.DataFrame | None = None
) -> pd.Series:
    """1 for each right answer and 0 for each wrong or blank one.

    `answers` has `item`, `response` and the task's key column. Where the key is empty, the right answers
    are the commonest among `people` (one row for each `participant` and `item`), and ties all count.
    Someone who is among `people` is judged by the others alone. With nobody to judge by, the score is NaN.
    """
    given = normalised(answers["response"], task, lexicon).tolist()
    keys = {key: task.accepted(key, lexicon) for key in answers[task.key].unique()}
    crowd = _Crowd(people if not all(keys.values()) else None, task, lexicon)
    voters = answers["participant"].tolist() if "participant" in answers else [None] * len(answers)
    rows = zip(answers["item"].tolist(), answers[task.key].tolist(), given, voters, strict=True)
    scores = [
        float(answer in keys[key]) if keys[key] else crowd.agrees(item, answer, voter)
        for item, key, answer, voter in rows
    ]
    return pd.Series(scores, index=answers.index, dtype=float)


def commonest_answers(people: pd.DataFrame, task: Task, lexicon: Lexicon) -> dict[str, list[str]]:
    """For each item, the answers that stand in for a key."""
    return {item: sorted(answers) for item, (answers, _) in _Crowd(people, task, lexicon).leaders.items()}


class _Crowd:
    def __init__(self, people: pd.DataFrame | None, task: Task, lexicon: Lexicon) -> None:
        self.votes: dict[str, Counter[str]] = {}
        self.voters: set[tuple[str, str]] = set()
        if people is not None:
            given = normalised(people["response"], task, lexicon).tolist()
            for item, person, answer in zip(
                people["item"].tolist(), people["participant"].tolist(), given, strict=True
            ):
                if answer:
                    self.votes.setdefault(item, Counter())[answer] += 1
                    self.voters.add((item, person))
        self.leaders: dict[str, tuple[set[str], int]] = {}
        for item, votes in self.votes.items():
            most = max(votes.values())
            self.leaders[item] = {answer for answer, count in votes.items() if count == most}, most

    def agrees(self, item: str, answer: str, person: str | None) -> float:
        if item not in self.votes:
            return np.nan
        leaders, most = self.leaders[item]
        if (item, person) not in self.voters:
            return float(answer in leaders)
        votes = self.votes[item]
        if most == 1:  # Nobody agrees with anybody.
            return 0.0 if len(votes) > 1 else np.nan
        # Without the person's own vote, their answer still leads or ties only if it led alone.
        return float(leaders == {answer})
