"""A comprehension question's choices and its key."""

from stimuli.support.cells import FALSE, TRUE
from stimuli.support.prose import listed
from stimuli.support.text import fold_answer
from stimuli.tasks.base import Item
from stimuli.tasks.reading.settings import ReadingWording

CHOICES = "choices"
YES, NO = "yes", "no"
"""As they are stored, whatever the buttons say."""
SPELLINGS = dict.fromkeys((*TRUE, "1", "1.0"), YES) | dict.fromkeys((*FALSE, "0", "0.0"), NO)


def entries(cell: str) -> list[str]:
    return [" ".join(entry.split()) for entry in cell.split("|") if entry.strip()]


def comparable(answer: str) -> str:
    """A spreadsheet turns a key of true into TRUE, or into its own language's word."""
    return SPELLINGS.get(folded := fold_answer(answer), folded)


def checked_key(item: Item, key: str, wording: ReadingWording, longest: int) -> str:
    """The key as a right response is stored. Raises ValueError if the question cannot be asked or scored."""
    choices = entries(item.get(CHOICES, ""))
    if not item["question"]:
        if key or choices:
            raise ValueError(
                f"there is no question for the {'answer' if key else 'choices'}. Write one in question, or "
                "empty that cell"
            )
        return ""
    if not entries(key):
        raise ValueError("the question has no answer. Write the right one in answer, or remove the question")
    if not choices:
        labels = {comparable(wording.yes_label): YES, comparable(wording.no_label): NO}
        stored = {YES: YES, NO: NO} | labels
        fix = f"is not {YES} or {NO}. Correct it, or list the question's own answers in {CHOICES}, as x|y"
    else:
        stored = {comparable(choice): choice for choice in choices}
        fix = f"is not one of the choices, {listed(choices)}. Write it as it is there"
        if len(choices) < 2 or len(stored) < len(choices):
            raise ValueError(f"{CHOICES} needs two or more answers that all differ, with | between them")
        if max(map(len, choices)) > longest:
            raise ValueError(f"a choice is too long to record. Shorten it to {longest} characters")
    if unknown := [answer for answer in entries(key) if comparable(answer) not in stored]:
        raise ValueError(f"the answer '{unknown[0]}' {fix}")
    return "|".join(dict.fromkeys(stored[comparable(answer)] for answer in entries(key)))
