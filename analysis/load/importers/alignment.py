"""Which word of which text each row of a table is about."""

from collections import defaultdict
from contextlib import suppress

import numpy as np
import pandas as pd

from analysis.load.importers.base import Imported
from analysis.load.importers.columns import POSITION_FROM_ZERO, ColumnError, column_flag
from analysis.load.importers.questions import KnownItems
from stimuli.measures import WORD_POSITION
from stimuli.support.cells import numbers
from stimuli.support.errors import UserError, notes_withheld
from stimuli.support.text import fold
from stimuli.words import TEXT_LABELS, WORD, bare, stands_at, whole_text

TEXT = "_text"
"""Each row's text by its number, so that no step handles a long text once for each of its words."""
MOST_MISMATCHED = 0.5
FURTHEST = 10**9


def aligned(
    imported: Imported, table: pd.DataFrame, known: KnownItems, position_name: str
) -> tuple[pd.DataFrame, list[str]]:
    """The rows whose word is their text's, with `TEXT` and their first word's position; and the texts."""
    table = _positioned(imported, table, position_name)
    given, texts = _texts(imported, table, known)
    imported.skip("nothing says which text it belongs to", *table["_place"][given < 0])
    table = table.assign(**{TEXT: given})[given >= 0].drop(columns=known.task.required[0], errors="ignore")
    shown = table[[TEXT, WORD_POSITION, WORD]]
    kinds, distinct = shown.groupby(list(shown), sort=False).ngroup().to_numpy(), shown.drop_duplicates()
    words = [text.split() for text in texts]
    starts = _first_words(distinct, words)

    def fitting(shift: int) -> np.ndarray:
        rows = zip(distinct[TEXT], starts, distinct[WORD], strict=True)
        return np.array([stands_at(word, at + shift, words[text]) for text, at, word in rows], bool)[kinds]

    if not (fits := fitting(0)).all():
        wrong = table[~fits].iloc[0]
        position, own = wrong[WORD_POSITION], words[wrong[TEXT]]
        found = f"is '{own[position - 1]}'" if position <= len(own) else "does not exist"
        example = f"word {position} of '{' '.join(own)[:60]}' {found}"
        example += f", where the row has '{wrong[WORD][:40]}'" if wrong[WORD] else ""
        if (~fits).mean() > MOST_MISMATCHED:
            fix = "Words are split at spaces, and counted from 1. Correct the positions or the texts."
            if len(own) == 1:
                flag = column_flag("label", known.task.required[0])
                fix = f"Words are split at spaces. To make each text from its rows' words, add {flag}."
            elif POSITION_FROM_ZERO not in imported.roles and fitting(1).mean() > MOST_MISMATCHED:
                flag = column_flag(POSITION_FROM_ZERO, position_name)
                fix = f"The positions seem to count from 0: add {flag}."
            raise UserError(f"{wrong['_place']}: {example}, and most rows are out of step. {fix}")
        imported.skip(f"its word is not at that position, as when {example}", *table["_place"][~fits])
    return table.assign(**{WORD_POSITION: np.array(starts, int)[kinds]})[fits], texts


def _positioned(imported: Imported, table: pd.DataFrame, name: str) -> pd.DataFrame:
    with notes_withheld():
        positions = numbers(table[WORD_POSITION]) + (POSITION_FROM_ZERO in imported.roles)
    zeros = table[positions == 0]
    # A row for the blank display before the first word has no word, or one of dashes.
    if len(zeros) and (table[WORD].eq("").all() or any(map(bare, zeros[WORD].unique()))):
        raise UserError(
            f"{zeros['_place'].iloc[0]}: {name} is 0, but words are counted from 1. If these count from 0, "
            f"add {column_flag(POSITION_FROM_ZERO, name)}."
        )
    whole = positions.between(1, FURTHEST) & positions.mod(1).eq(0)
    imported.skip(f"{name} is not a word's position", *table["_place"][~whole])
    return table[whole].assign(**{WORD_POSITION: positions[whole].astype(int)})


def _texts(imported: Imported, table: pd.DataFrame, known: KnownItems) -> tuple[pd.Series, list[str]]:
    """Each row's text by its number, or -1. Spellings of one item are one text."""
    column, texts, numbered = known.task.required[0], list[str](), dict[str, int]()

    def number(text: str) -> float:
        if not text.strip():
            return np.nan
        if numbered.setdefault(folded := fold(text), len(texts)) == len(texts):
            texts.append(" ".join(text.split()))
        return numbered[folded]

    cells = table.get(column, pd.Series("", table.index))
    given = cells.map({text: number(text) for text in cells.unique()}).astype(float)
    label = next((name for name in TEXT_LABELS if name in table), None)
    has_words = table[WORD].ne("").any()
    if column not in table and not (label and (has_words or known.has_labels)):
        raise ColumnError(
            imported,
            f"no column named {column}, and no label beside the words to say which text each belongs to",
            f"Add {column_flag(column, 'COLUMN')}, or {column_flag('label', 'COLUMN')} "
            f"{column_flag(WORD, 'COLUMN')} if every word has a row.",
        )
    if given.isna().any() and (label or has_words):  # A text may stand on its first row alone.
        readings = [table[name] for name in table.columns.intersection(["participant", label])]
        given = given.groupby(readings).ffill() if readings else given.ffill()
    if given.isna().any() and label:
        labels = table[label].str.strip()
        others = given.groupby(labels)
        given = given.fillna(others.transform("first").where(others.transform("nunique") == 1))
        items = {name: known.by_label(name) for name in labels[given.isna()].unique()}
        given = given.fillna(labels.map({name: number(item[column]) for name, item in items.items() if item}))
        if has_words and (rest := given.isna() & labels.ne("")).any():
            groups, built = _from_words(table[rest], label, column)
            given = given.fillna(groups.map(dict(enumerate(map(number, built)))))
    return given.fillna(-1).astype(int), texts


def _from_words(table: pd.DataFrame, label: str, column: str) -> tuple[pd.Series, list[str]]:
    """In a Latin square a label has a text for each condition. In a long text, conditions take turns."""
    design = [name for name in ("condition", "kind") if name in table]

    def built(by: list[str]) -> tuple[pd.Series, list[str]]:
        groups = table.groupby(by, sort=False).ngroup()
        distinct = table.assign(_group=groups).drop_duplicates(["_group", WORD_POSITION, WORD])
        texts = []
        for _, rows in distinct.groupby("_group"):
            try:
                texts.append(whole_text(zip(rows[WORD_POSITION], rows[WORD], strict=True)))
            except ValueError as error:
                first = rows.iloc[0]
                raise UserError(
                    f"{first['_place']}: the text of {label} '{first[label][:40]}' cannot be put together, "
                    f"since {error}. Add a column called {column}, or --items FILE with the columns label "
                    f"and {column}. If it has several versions, add {column_flag('condition', 'COLUMN')}."
                ) from error
        return groups, texts

    if design and table.duplicated([label, WORD_POSITION]).any():
        try:
            return built([label, *design])
        except UserError:
            with suppress(UserError):
                return built([label])
            raise
    return built([label])


def _first_words(distinct: pd.DataFrame, words: list[list[str]]) -> list[int]:
    """Tools that show several words at once number the windows, and not the words."""
    rows = list(zip(distinct[TEXT], distinct[WORD_POSITION], distinct[WORD], strict=True))
    sizes: defaultdict[int, dict[int, int]] = defaultdict(dict)
    for text, position, word in rows:
        sizes[text].setdefault(position, len(word.split()) or 1)
    astray = {text for text, position, word in rows if not stands_at(word, position, words[text])}
    starts: dict[tuple[int, int], int] = {}
    for text in astray:
        if max(sizes[text]) == len(sizes[text]):
            done = np.cumsum([1, *(size for _, size in sorted(sizes[text].items()))])
            starts |= {(text, number): int(done[number - 1]) for number in sizes[text]}
    return [starts.get((text, position), position) for text, position, _ in rows]
