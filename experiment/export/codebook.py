"""What each column of a shared data set means."""

from collections.abc import Mapping

import pandas as pd

from experiment.export.people import OTHER
from experiment.settings import Question
from stimuli.exclusions import FLAGS, QUESTION_PREFIX

MAX_LEVELS = 12
COLUMNS = {
    "participant": "An arbitrary label, unrelated to the order in which people took part.",
    "list": "The stimulus list that the participant was given.",
    "position": "The trial's place in the participant's session, from 1.",
    "item": "The item's id, which is made from its content.",
    "kind": "The item's role: practice, test, catch (an attention check) or filler.",
    "response": "The answer as typed or chosen. Empty for a blank, and for an example that asks nothing.",
    "rt_ms": "Milliseconds from the trial's appearance to the answer, timed in the browser.",
    "simulated": "Whether this is a simulated participant and not a person.",
    "wave": "The round of data collection.",
    "status": "The server's verdict: usable, excluded, surplus (finished after the list was full), active "
    "(under way) or dropped (ran out of time). The analysis applies the exclusion rules afresh.",
    "reason": "Why the server excluded the participant when they finished.",
    "assigned": "How many trials beyond practice the participant was given.",
    "trials": "How many trials the participant was given, practice included.",
    "answered": "How many of the participant's trials are stored.",
    "automated": "Whether the browser said that a program controlled it.",
    "keystrokes": "How many keys were pressed in the answer box. Empty where nothing is typed.",
    "pasted": "Whether text was pasted or dropped into the answer box.",
    "left_tab": "Whether the participant left the page during the trial.",
    "flags": f"The quality flags raised, separated by spaces: any of {', '.join(FLAGS)}.",
    "item_set": "The set of matched items, of which each list has one version.",
    "condition": "The item's experimental condition.",
    "section": "The section of the benchmark that the item is from.",
    "a": "The first term of the analogy 'a is to a_star as b is to ___'.",
    "a_star": "The second term of the analogy.",
    "b": "The third term of the analogy.",
    "b_star": "The right answer, with alternatives separated by |. Empty if the item has no key.",
    "source_domain": "The domain of a and a_star.",
    "target_domain": "The domain of b and b_star.",
    "form": "english for an English quantifier, or nonce for a made-up word.",
    "word": "The quantifier word that was shown.",
    "quantifier": "What that word means.",
    "scene": "The picture, a letter a shape in reading order: A yellow circle, X blue circle, B blue square, "
    "O yellow square.",
    "truth": "Whether the sentence is true of the scene: the right answer.",
    "sentence": "The sentence that was shown.",
    "conservativity": "Whether the quantifier is conservative.",
    "a_only": "The number of yellow circles.",
    "both": "The number of blue circles.",
    "b_only": "The number of blue squares.",
    "neither": "The number of yellow squares.",
    "display_ms": "For how many milliseconds the picture was shown. Empty or 0 for no limit.",
}


def codebook(tables: Mapping[str, pd.DataFrame], questions: list[Question]) -> pd.DataFrame:
    """A row for each column of each data file."""
    asked = {QUESTION_PREFIX + question.name: question for question in questions}
    rows = [
        (file, name, _description(name, asked), _type(table[name]), _values(table[name]))
        for file, table in tables.items()
        for name in table
    ]
    return pd.DataFrame(rows, columns=["file", "variable", "description", "type", "values"])


def _description(name: str, asked: Mapping[str, Question]) -> str:
    if name in COLUMNS:
        return COLUMNS[name]
    if question := asked.get(name):
        return (
            f"The answer to '{question.text}', asked {question.when} the trials. Empty if there was none, "
            f"and {OTHER} if it was in the participant's own words."
        )
    side, _, feature = name.partition("_")
    if side in ("source", "target") and feature:
        return f"The {feature} of {'a and a_star' if side == 'source' else 'b and b_star'}."
    return f"The item's {name.replace('_', ' ')}, as the researcher gave it in the study's items."


def _type(cells: pd.Series) -> str:
    if pd.api.types.is_bool_dtype(cells):
        return "true or false"
    return "number" if pd.api.types.is_numeric_dtype(cells) else "text"


def _values(cells: pd.Series) -> str:
    if pd.api.types.is_bool_dtype(cells):
        return ""
    levels = sorted(set(cells.dropna()) - {""})
    if levels and pd.api.types.is_numeric_dtype(cells):
        return f"{levels[0]} to {levels[-1]}"
    return " | ".join(levels) if len(levels) <= MAX_LEVELS else f"{len(levels):,} different values"
