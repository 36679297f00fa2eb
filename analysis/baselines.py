"""Length and word frequency: what can be said of an item with no model at all."""

import re
import zlib
from collections.abc import Sequence

import numpy as np
import pandas as pd

from models.base import Predictions, value_column
from stimuli.measures import WORD_POSITION, unit_ids
from stimuli.study import Study
from stimuli.tasks import Item, Task
from stimuli.tasks.windows import by_window

KIND, LENGTH, FREQUENCY = "baseline", "length", "word frequency"
WORD = re.compile(r"\w+(?:['’]\w+)*")


def _measured(words: Sequence[str], in_letters: bool, language: str) -> dict[str, float]:
    """Length in words, or the mean in letters, and the mean frequency on the Zipf scale."""
    from wordfreq import available_languages, zipf_frequency

    if not words:
        return {LENGTH: 0, FREQUENCY: 0}
    try:
        known = language.partition("-")[0].lower() in available_languages()
        zipf = np.mean([zipf_frequency(word, language) for word in words]) if known else np.nan
    except ImportError:  # Some languages need a tokeniser of their own.
        zipf = np.nan
    return {
        LENGTH: float(np.mean(list(map(len, words))) if in_letters else len(words)),
        FREQUENCY: float(zipf),
    }


def _candidates(item: Item, task: Task, language: str) -> list[dict[str, float]]:
    """Of its one text, pair or expected word, or of each of its options."""
    if texts := task.texts(item):
        return [_measured(WORD.findall(text.text), False, language) for text in texts]
    return [_measured(task.word_pair(item) or task.keys(item["expected"]), True, language)]


def _by_word(items: pd.DataFrame, study: Study) -> Predictions:
    rows = [
        (item["item"], position, word)
        for item in items.to_dict("records")
        for position, word in enumerate(study.task.texts(item)[0].text.split(), 1)
    ]
    words = pd.DataFrame(rows, columns=["item", WORD_POSITION, "word"])
    measured = {word: _measured([word], True, study.language) for word in words["word"].unique()}
    values = pd.DataFrame(list(words.pop("word").map(measured)), columns=[LENGTH, FREQUENCY])
    table = pd.concat(
        words.assign(method=method, response="", covered=column.notna(), **{value_column(method): column})
        for method, column in values.items()
    )
    held = by_window(words.join(values.dropna(axis=1)), items, study.task, list(values.dropna(axis=1)))
    held = held.set_axis(unit_ids(held, "word")).drop(columns=list(words))
    facts = {"values_only": list(values), "chance": None}
    return Predictions(KIND, KIND, table.reset_index(drop=True), facts, {"held": held}, control=True)


def baseline_predictions(items: pd.DataFrame, study: Study) -> Predictions:
    """Among options they choose the shortest and that with the commonest words, and break a tie by lot.

    The table `held` has, by unit, what a partial correlation controls for. Among options, that is the
    expected one's value less the mean of all.
    """
    if study.task.computed == "words":
        return _by_word(items, study)
    task, language, rows, valued = study.task, study.language, [], []
    for item in items.to_dict("records"):
        candidates = _candidates(item, task, language)
        for method, sign in ((LENGTH, -1), (FREQUENCY, 1)):
            values = np.array([one[method] for one in candidates])
            row = {
                "method": method,
                "item": item["item"],
                "response": "",
                "covered": not np.isnan(values).any(),
            }
            if len(values) == 1:
                row |= {value_column(method): values[0], "held": values[0]}
                valued.append(method)
            elif row["covered"]:
                options = np.array(task.options(item), dtype=object)
                best = sorted(options[np.isclose(sign * values, (sign * values).max())])
                expected = values[options == item["expected"]]
                row["response"] = best[zlib.crc32(item["item"].encode()) % len(best)]
                row["held"] = expected[0] - values.mean() if len(expected) else 0.0
            rows.append(row)
    table = pd.DataFrame(rows)
    held = table.pivot(index="item", columns="method", values="held").dropna(axis=1)
    facts = {
        "values_only": list(dict.fromkeys(valued)),
        "chance": task.chance_on(items.to_dict("records")) or None,
    }
    return Predictions(KIND, KIND, table.drop(columns="held"), facts, {"held": held}, control=True)
