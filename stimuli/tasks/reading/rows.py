"""Between trials, as yoked keeps them, and the rows of words that it exports and imports."""

import json
import math
from collections.abc import Callable, Sequence
from contextlib import suppress
from itertools import groupby

import numpy as np
import pandas as pd

from stimuli.measures import WORD_POSITION
from stimuli.responses import DETAIL, RATERS
from stimuli.tasks.reading import times
from stimuli.tasks.reading.regions import Region, regions_in
from stimuli.words import CUT, REGION, TRIAL_RT, WORD, word_numbers

LONGEST_REPEATED = 1000
"""In characters. A longer text stands on its first row alone, or a file would grow as its square."""
MEANINGS = {
    "sentence": f"The text that was read. Over {LONGEST_REPEATED:,} characters, on its first row alone.",
    "regions": "The sentence cut at each |, with each region's name before a colon, or a name for each word. "
    "If very long, on the first row alone.",
    WORD_POSITION: "The word's place in the sentence, from 1. Words are split at spaces.",
    WORD: "The word, with its punctuation.",
    REGION: "The name of the word's region. Empty if it is in none.",
    "rt_ms": "Milliseconds for which the word was shown, untrimmed. A region that was shown at once has its "
    "time at its first word. Empty at its other words, and where nothing was timed.",
    CUT: "Whether a reload or leaving the page interrupted the sentence, so that its times are not analysed.",
    "response": "The answer to the comprehension question, on each of the trial's rows. Empty if none.",
    TRIAL_RT: "Milliseconds from the trial's appearance to its end, timed in the browser.",
}


def detail_text(word_times: Sequence[float], cut: bool) -> str:
    """As the screen records it."""
    listed = [None if math.isnan(time) else int(time) if time % 1 == 0 else time for time in word_times]
    return json.dumps({times.TIMES: listed, times.CUT: cut})


def regions_cell(sentence: str, names: Sequence[str], windows: Sequence[range]) -> str:
    """From a name for each word. Each of `windows` is a region of its own, numbered if it has no name."""
    names = [" ".join(name.replace("|", "/").split()) for name in names]
    owners = [(name, 0) for name in names]
    for number, window in enumerate(windows, 1):
        owners[window.start - 1 : window.stop - 1] = [(names[window.start - 1] or str(number), number)] * len(
            window
        )
    wanted, words = [], sentence.split()
    for (name, _), run in groupby(enumerate(owners, 1), lambda entry: entry[1]):
        places = [at for at, _ in run]
        wanted.append(Region(name, range(places[0], places[-1] + 1)))

    def by_word(named: Callable[[int, str], str]) -> str:
        return "|".join(named(at, one.name) for at, one in enumerate(wanted, 1) for _ in one.words)

    # Only a cut sentence keeps neighbours of one name apart, or takes regions named after their words.
    cut = " | ".join(f"{name}: {' '.join(words[at.start - 1 : at.stop - 1])}" for name, at in wanted)
    for cell in (by_word(lambda _, name: name), cut):
        with suppress(ValueError):
            if list(regions_in(sentence, cell)) == wanted:
                return cell
    return by_word(lambda at, name: name and f"{name} (region {at})")


def word_rows(responses: pd.DataFrame) -> pd.DataFrame:
    """A row for every word of every trial, timed or not. Word means have their rows already."""
    clashing = responses.columns.intersection([WORD, REGION, CUT, TRIAL_RT])
    table = responses.reset_index(drop=True).rename(columns={name: f"item_{name}" for name in clashing})
    words = {text: text.split() for text in set(table["sentence"])}
    if WORD_POSITION in table:
        trials, places = np.arange(len(table)), table[WORD_POSITION].to_numpy(int) - 1
        measured = {"rt_ms": table["response"], **table.filter([RATERS])}
        table, firsts = table.drop(columns=[WORD_POSITION, "response", *table.filter([RATERS])]), None
    else:
        lengths = [len(words[text]) for text in table["sentence"]]
        trials = np.repeat(np.arange(len(table)), lengths)
        places = np.arange(len(trials)) - np.repeat(np.cumsum([0, *lengths])[:-1], lengths).astype(int)
        details = [times.recorded(detail) for detail in table[DETAIL]]
        padded = (
            (given + [math.nan] * count)[:count] for (given, _), count in zip(details, lengths, strict=True)
        )
        measured = {
            "rt_ms": np.array([time for given in padded for time in given], float),
            CUT: np.array([cut for _, cut in details], bool)[trials],
        }
        table, firsts = table.drop(columns=DETAIL).rename(columns={"rt_ms": TRIAL_RT}), places == 0

    def spread(lists: Sequence[Sequence[str]]) -> pd.Series:
        cells = [lists[trial][place] for trial, place in zip(trials.tolist(), places.tolist(), strict=True)]
        return pd.Series(cells, dtype=str)

    rows = table.iloc[trials].reset_index(drop=True)
    if firsts is None:
        firsts = ~rows["item"].duplicated().to_numpy()
    for name in table.select_dtypes("str"):
        if lists := _by_word(table[name], table["sentence"]):
            rows[name] = spread(lists)
        elif name in ("sentence", "regions"):
            rows[name] = rows[name].where(
                firsts | table[name].str.len().le(LONGEST_REPEATED).array[trials], ""
            )
    divisions = list(zip(table["sentence"], table["regions"], strict=True))
    names = {
        (text, cell): [one.name * bool(cell) for one in regions_in(text, cell) for _ in one.words]
        for text, cell in set(divisions)
    }
    own = {
        WORD_POSITION: places + 1,
        WORD: spread([words[text] for text in table["sentence"]]),
        REGION: spread([names[division] for division in divisions]),
    }
    at = list(rows).index("response") if "response" in rows else len(rows.columns)
    return pd.concat([rows.iloc[:, :at], pd.DataFrame(own | measured), rows.iloc[:, at:]], axis=1)


def _by_word(cells: pd.Series, sentences: pd.Series) -> list[list[str]]:
    """For each row, the entries of a column that has a number for each word. Empty for any other column."""
    if cells.name in ("sentence", "regions", "question", "answer", "response"):
        return []
    pairs = list(zip(cells.fillna(""), sentences, strict=True))
    if not any("|" in cell for cell, _ in pairs):
        return []
    found = {
        (cell, text): word_numbers(cell or "|" * (len(text.split()) - 1), text) for cell, text in set(pairs)
    }
    return [found[pair] or [] for pair in pairs] if all(found.values()) else []
