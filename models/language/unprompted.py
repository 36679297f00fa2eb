"""A language model's probabilities as its predictions, with no prompt."""

import json
import math
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import softmax

from models.base import COMPLETIONS, OPTION_PROBABILITIES, SLOR, ModelUnavailable, value_column
from models.surprisal.scorer import Scorer, TextScore, slor
from stimuli.measures import WORD_POSITION
from stimuli.study import Study
from stimuli.tasks import Item, Task

TOTAL, MEAN, SURPRISAL, LIKELIEST = "log probability", "mean log probability", "surprisal", "likeliest word"
METHODS = {"texts": (TOTAL, MEAN, SLOR), "gap": (SURPRISAL, LIKELIEST), "words": (SURPRISAL,)}
"""By what a task's items give to compute."""
TIE = 1e-6
Row = dict[str, Any]


def inputs(item: Item, task: Task) -> list[Any]:
    """All that is scored. An id would not do, since most ignore letter case."""
    return [task.texts(item), task.gap(item), task.options(item), item.get(COMPLETIONS, "")]


def unprompted(
    scorer: Scorer, items: Sequence[Item], study: Study, title: str
) -> tuple[pd.DataFrame, dict[str, Any]]:
    """The predictions, with any caveat and the methods that give a value and no response."""
    caveats = []
    if study.task.computed == "gap":
        table = pd.DataFrame(_gaps(scorer, items, study, title))
    elif study.task.computed == "words":
        table = pd.DataFrame(_words(scorer, items, study.task, title))
    else:
        try:
            slor(TextScore(0, 1), "word", study.language)
        except ModelUnavailable as error:
            caveats.append(error.message)
        table = pd.DataFrame(_texts(scorer, items, study, title, with_slor=not caveats))
    valued = [method for method in table["method"].unique() if value_column(method) in table]
    return table, {"values_only": valued, "caveats": caveats}


def _texts(scorer: Scorer, items: Sequence[Item], study: Study, title: str, with_slor: bool) -> Iterator[Row]:
    task, language = study.task, study.language
    texts = [task.texts(item) for item in items]
    scores = iter(scorer.texts([text for own in texts for text in own], title))
    for item, own in zip(items, texts, strict=True):
        scored = list(zip(islice(scores, len(own)), own, strict=True))
        values = {
            TOTAL: [score.log_probability for score, _ in scored],
            MEAN: [score.log_probability / max(score.tokens, 1) for score, _ in scored],
        }
        if with_slor:
            values[SLOR] = [slor(score, text.text, language) for score, text in scored]
        for method, found in values.items():
            row = {
                "method": method,
                "item": item["item"],
                "response": "",
                "covered": bool(np.isfinite(found).all()),
            }
            if len(found) == 1:
                yield row | {value_column(method): found[0]}
            else:
                yield row | (_choice(found, item, task, method == TOTAL) if row["covered"] else {})


def _words(scorer: Scorer, items: Sequence[Item], task: Task, title: str) -> Iterator[Row]:
    texts = [task.texts(item)[0] for item in items]
    for item, surprisals in zip(items, scorer.words(texts, title=title), strict=True):
        for position, bits in enumerate(surprisals, 1):
            row = {"method": SURPRISAL, "item": item["item"], WORD_POSITION: position, "response": ""}
            known = math.isfinite(bits)
            yield row | {"covered": known, value_column(SURPRISAL): bits if known else math.nan}


def _choice(values: Sequence[float], item: Item, task: Task, as_probabilities: bool) -> Row:
    """The highest option. A model that cannot tell the best two apart has no answer."""
    scores, key = dict(zip(task.options(item), values, strict=True)), item[task.key]
    second, first = sorted(values)[-2:]
    row: Row = (
        {"response": max(scores, key=scores.__getitem__)} if first - second > TIE else {"covered": False}
    )
    if key in scores:
        row["difference"] = scores[key] - max(value for option, value in scores.items() if option != key)
    if as_probabilities:
        shares = dict(zip(scores, softmax(values).tolist(), strict=True))
        row |= {
            "probability": shares.get(key, math.nan),
            OPTION_PROBABILITIES: json.dumps(shares, ensure_ascii=False),
        }
    return row


def _gaps(scorer: Scorer, items: Sequence[Item], study: Study, title: str) -> Iterator[Row]:
    """Surprisal is that of the key's words together or, without a key, of people's commonest completion."""
    task, asked = study.task, []
    for item in items:
        given, keys = (
            json.loads(item.get(COMPLETIONS) or "[]"),
            sorted(task.accepted(item[task.key], study.lexicon)),
        )
        asked.append((list(dict.fromkeys([*given, *keys])), keys or given[:1]))
    gaps = [(gap, words) for item, (words, _) in zip(items, asked, strict=True) if (gap := task.gap(item))]
    for item, (words, expected), found in zip(items, asked, scorer.gaps(gaps, title), strict=True):
        logs = dict(zip(words, found.log_probabilities, strict=True))
        bits = -np.logaddexp.reduce([-math.inf, *map(logs.__getitem__, expected)]) / math.log(2)
        known, row = math.isfinite(bits), {"item": item["item"], "response": ""}
        yield row | {
            "method": SURPRISAL,
            "covered": known,
            value_column(SURPRISAL): bits if known else math.nan,
        }
        shares = {word: math.exp(value) for word, value in logs.items()}
        yield row | {
            "method": LIKELIEST,
            "response": found.likeliest,
            "covered": bool(found.likeliest),
            OPTION_PROBABILITIES: json.dumps(shares, ensure_ascii=False),
        }
