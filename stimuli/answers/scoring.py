"""The one function that scores people and models."""

from collections import Counter
from typing import Protocol

import numpy as np
import pandas as pd

from stimuli.answers.decisions import ItemAnswer
from stimuli.answers.lexicon import Lexicon


class AnswerKey(Protocol):
    """What scoring needs of a task."""

    key: str

    def normalise(self, answer: str, lexicon: Lexicon) -> str: ...

    def accepted(self, key: str, lexicon: Lexicon) -> frozenset[str]: ...


def normalised(responses: pd.Series, task: AnswerKey, lexicon: Lexicon) -> pd.Series:
    texts = _texts(responses)
    forms = {text: task.normalise(text, lexicon) for text in set(texts)}
    return pd.Series([forms[text] for text in texts], responses.index, str, responses.name)


def _texts(cells: pd.Series) -> list[str]:
    """A missing value is a blank."""
    return cells.astype(str).fillna("").tolist()


def acceptances(task: AnswerKey, lexicon: Lexicon) -> dict[ItemAnswer, str]:
    """What each answer that the researcher accepted counts as, both normalised."""
    return {
        (item, task.normalise(answer, lexicon)): task.normalise(reading, lexicon)
        for (item, answer), reading in lexicon.decisions.current().accepted.items()
    }


def _pooled(accepted: dict[ItemAnswer, str]) -> dict[ItemAnswer, str]:
    """Where each accepted answer's votes end up, since what it counts as may be accepted in its turn."""
    ends: dict[ItemAnswer, str] = {}
    for item, answer in accepted:
        passed = set()
        while (item, answer) in accepted and (item, answer) not in ends and answer not in passed:
            passed.add(answer)
            answer = accepted[item, answer]
        ends |= dict.fromkeys(((item, step) for step in passed), ends.get((item, answer), answer))
    return ends


def score(
    answers: pd.DataFrame, task: AnswerKey, lexicon: Lexicon, people: pd.DataFrame | None = None
) -> pd.Series:
    """1 for each right answer and 0 for each wrong or blank one.

    `answers` has `item`, `response` and the task's key column. Where the key is empty, the right answer
    is the commonest among `people` (each `participant`'s first answer to the `item`). Each of k that tie
    scores 1 / k, as if one had been drawn by lot, so that a tie makes an item no easier and no harder. With
    fewer than two answers to judge by, the score is NaN.

    An answer that the researcher accepted counts as the one they named: it is right if that is in the key,
    and without a key the two pool their votes.
    """
    given = normalised(answers["response"], task, lexicon).tolist()
    key_cells = _texts(answers[task.key])
    keys = {key: task.accepted(key, lexicon) for key in set(key_cells)}
    accepted = acceptances(task, lexicon)
    crowd = _Crowd(people if not all(keys.values()) else None, task, lexicon, accepted)
    rows = zip(answers["item"].tolist(), key_cells, given, strict=True)
    scores = [
        float(answer in keys[key] or accepted.get((item, answer)) in keys[key])
        if keys[key]
        else crowd.agrees(item, answer)
        for item, key, answer in rows
    ]
    return pd.Series(scores, index=answers.index, dtype=float)


def commonest_answers(people: pd.DataFrame, task: AnswerKey, lexicon: Lexicon) -> dict[str, list[str]]:
    """For each item, the answers that stand in for a key."""
    crowd = _Crowd(people, task, lexicon, acceptances(task, lexicon))
    return {item: sorted(answers) for item, answers in crowd.leaders.items()}


def voted(answers: pd.DataFrame, task: AnswerKey, lexicon: Lexicon) -> pd.Series:
    """Each answer, normalised, or what the researcher has accepted it as."""
    pooled, given = _pooled(acceptances(task, lexicon)), normalised(answers["response"], task, lexicon)
    pairs = zip(answers["item"].tolist(), given.tolist(), strict=True)
    return pd.Series([pooled.get(pair, pair[1]) for pair in pairs], answers.index, str)


class _Crowd:
    def __init__(
        self, people: pd.DataFrame | None, task: AnswerKey, lexicon: Lexicon, accepted: dict[ItemAnswer, str]
    ) -> None:
        self.pooled = _pooled(accepted)
        votes: dict[str, Counter[str]] = {}
        if people is not None:
            first = people.drop_duplicates(["item", "participant"])
            for item, answer in zip(
                first["item"].tolist(), voted(first, task, lexicon).tolist(), strict=True
            ):
                if answer:
                    votes.setdefault(item, Counter())[answer] += 1
        self.leaders: dict[str, set[str]] = {}
        for item, counts in votes.items():
            most = max(counts.values())
            if counts.total() > 1:
                self.leaders[item] = {answer for answer, count in counts.items() if count == most}

    def agrees(self, item: str, answer: str) -> float:
        if item not in self.leaders:
            return np.nan
        return (self.pooled.get((item, answer), answer) in self.leaders[item]) / len(self.leaders[item])
