"""The included people's answers to questions about themselves, with nothing that could name anybody."""

import re
from collections.abc import Sequence

import pandas as pd

from analysis.dataset import Dataset
from stimuli.responses import QUESTION_PREFIX
from stimuli.support.prose import joined, plural
from stimuli.support.text import fold_answer

# Another tool's columns may be anything, such as a latitude or an id, so only these are summarised.
DEMOGRAPHIC = re.compile(
    r"age|sex|gender|handedness|education|nationality|ethnicity(_simplified)?|student_status"
    r"|((first|native|primary)_)?language|native(_speaker)?|country(_of_(birth|residence))?"
)
SMALL_NUMBER = r"\d{1,3}(?:[.,]\d{1,2})?"
"""Longer ones may be postcodes, birth dates or telephone numbers."""
NO_ANSWER = ("", "na", "n/a", "nan", "consent_revoked", "data_expired")
FEWEST_ALIKE = 3
"""Fewer people's numbers, or words that the study did not offer, would be somebody's own."""
MOST_CATEGORIES, MOST_CHARACTERS = 8, 40


def demographics(dataset: Dataset) -> list[str]:
    trials, questions = dataset.people.trials, dataset.collection.questions
    people = trials[trials["included"]].drop_duplicates("participant")
    found = [name.removeprefix(QUESTION_PREFIX) for name in people if name.startswith(QUESTION_PREFIX)]
    names = [name for name in questions if name in found]
    names += [name for name in found if name not in questions and DEMOGRAPHIC.fullmatch(name.casefold())]
    summaries = []
    for name in names:
        answers = people[QUESTION_PREFIX + name].astype(str).fillna("").str.strip()
        if summary := _summary(answers, questions.get(name)):
            summaries.append(f"{name.replace('_', ' ')}: {summary}")
    if not summaries:
        return []
    return [f"The included participants answered as follows. {'. '.join(map(_capital, summaries))}."]


def _summary(answers: pd.Series, choices: Sequence[str] | None) -> str:
    """`choices` is empty for a question that the study left open, and None for one that it did not ask."""
    folded = answers.map(fold_answer)
    offered = {fold_answer(choice): choice for choice in choices or ()}
    given = folded[~folded.isin(NO_ANSWER) | folded.isin(offered)]
    if given.empty:
        return ""
    numbers = given[given.str.fullmatch(SMALL_NUMBER)].str.replace(",", ".").astype(float)
    if not offered and len(numbers) > len(given) / 2:
        return _numbers(numbers, len(answers))
    counts = given.value_counts().sort_index().sort_values(ascending=False, kind="stable")
    if choices is None:
        shared = counts.index[(counts >= FEWEST_ALIKE) & (counts.index.str.len() <= MOST_CHARACTERS)]
        offered = {text: answers[folded == text].mode()[0] for text in shared[:MOST_CATEGORIES]}
    if not (named := {choice: int(counts[text]) for text, choice in offered.items() if text in counts}):
        return ""
    parts = [f"{count:,} “{choice}”" for choice, count in named.items()]
    if others := len(given) - sum(named.values()):
        parts.append(plural(others, "other answer"))
    if silent := len(answers) - len(given):
        parts.append(f"{silent:,} without an answer")
    return joined(parts)


def _numbers(numbers: pd.Series, people: int) -> str:
    if len(numbers) < FEWEST_ALIKE:
        return ""
    some = f" (of the {len(numbers):,} who gave a number)" if len(numbers) < people else ""
    spread = f"SD {numbers.std():.1f}, range {numbers.min():g} to {numbers.max():g}"
    return f"mean {numbers.mean():.1f}, {spread}{some}"


def _capital(text: str) -> str:
    return text[:1].upper() + text[1:]
