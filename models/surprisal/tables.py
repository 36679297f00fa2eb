"""Scores as tables, by word and by text."""

import math
import os
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import TextIO

import pandas as pd

from models.surprisal.cache import CachedScores
from models.surprisal.lines import Lines
from models.surprisal.unigrams import slor
from stimuli.support.errors import UserError, note
from stimuli.support.files import atomic_file
from stimuli.support.prose import listed, plural
from stimuli.support.tables import INVISIBLE, rows_text
from stimuli.texts import Text

WORD_COLUMNS = {"line": int, "word_position": int, "word": str, "surprisal": float}
TEXT_COLUMNS = {
    "line": int,
    "text": str,
    "words": int,
    "tokens": int,
    "log_probability": float,
    "mean_log_probability": float,
    "slor": float,
}
TITLE = "Scoring"


def given_texts(texts: str | Iterable[str], contexts: str | Iterable[str | None] | None) -> list[Text]:
    """From a caller's strings, lists or columns, in which a missing context is none."""
    if isinstance(texts, pd.DataFrame | os.PathLike) or isinstance(contexts, pd.DataFrame | os.PathLike):
        raise UserError(
            "texts and contexts are strings, or a list or a column of them, not a table or a file."
        )
    texts = [texts] if isinstance(texts, str) else list(texts)
    before = [contexts] * len(texts) if contexts is None or isinstance(contexts, str) else list(contexts)
    if len(before) != len(texts):
        raise UserError(
            f"{plural(len(texts), 'text')} but {plural(len(before), 'context')}. Give one for each."
        )
    given = []
    for line, (text, context) in enumerate(zip(texts, before, strict=True), 1):
        context = "" if pd.isna(context) is True else context
        if not isinstance(text, str) or not isinstance(context, str):
            what, value = ("context", context) if isinstance(text, str) else ("text", text)
            raise UserError(f"{what} {line} is {value!r}, not a string. Fill it in or leave it out.")
        given.append(Text(text.translate(INVISIBLE), context.translate(INVISIBLE)))
    return given


def word_table(scores: CachedScores, texts: Sequence[Text], corrected: bool) -> pd.DataFrame:
    scored = enumerate(zip(texts, scores.words(texts, corrected, TITLE), strict=True), 1)
    rows = [row for line, (text, bits) in scored for row in _word_rows(line, text.text, bits)]
    return pd.DataFrame(rows, columns=list(WORD_COLUMNS)).astype(WORD_COLUMNS)


def text_table(scores: CachedScores, texts: Sequence[Text], language: str) -> pd.DataFrame:
    rows = []
    for line, ((text, _), score) in enumerate(zip(texts, scores.texts(texts, TITLE), strict=True), 1):
        total = score.log_probability if score.tokens else math.nan
        mean = total / max(score.tokens, 1)
        rows.append((line, text, len(text.split()), score.tokens, total, mean, slor(score, text, language)))
    return pd.DataFrame(rows, columns=list(TEXT_COLUMNS)).astype(TEXT_COLUMNS)


def write_words(scores: CachedScores, lines: Lines, corrected: bool, file: TextIO) -> None:
    """As CSV, holding only a chunk of the lines at a time. A word that is not covered has an empty cell."""
    header, words = rows_text([WORD_COLUMNS]), 0
    uncovered: Counter[str] = Counter()
    for (line, text), bits in zip(lines, scores.words(_Texts(lines), corrected, TITLE), strict=True):
        cells = ["" if math.isnan(value) else f"{value:z.4f}" for value in bits]
        file.write(header + rows_text(_word_rows(line, text, cells)))
        uncovered.update(word for word, cell in zip(text.split(), cells, strict=True) if not cell)
        words += len(cells)
        header = ""  # It waits for the first row, so that a model that fails leaves no output.
    if uncovered:
        note(
            f"no surprisal for {uncovered.total():,} of {plural(words, 'word')}, which the model does not "
            f"know: {listed((word[:40] for word, _ in uncovered.most_common()), 12)}"
        )


def save_words(scores: CachedScores, lines: Lines, corrected: bool, path: Path) -> None:
    # Excel reads UTF-8 correctly only behind a byte-order mark; plain ASCII needs none.
    encoding = "utf-8" if lines.ascii else "utf-8-sig"
    with atomic_file(path) as scratch, scratch.open("w", encoding=encoding, newline="") as file:
        write_words(scores, lines, corrected, file)


def _word_rows(line: int, text: str, values: Iterable[object]) -> Iterator[tuple[object, ...]]:
    words = enumerate(zip(text.split(), values, strict=True), 1)
    return ((line, position, word, value) for position, (word, value) in words)


class _Texts:
    """Unlike a generator, it tells the progress bar how many there are."""

    def __init__(self, lines: Lines) -> None:
        self.lines = lines

    def __len__(self) -> int:
        return self.lines.count

    def __iter__(self) -> Iterator[Text]:
        return (Text(text) for _, text in self.lines)
