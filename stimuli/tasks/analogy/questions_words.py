"""Analogies in the format of Google's questions-words.txt: `: section` lines, and four words a question."""

import csv
import re
from dataclasses import dataclass
from pathlib import Path

from stimuli.support.errors import UserError
from stimuli.support.tables import HEADER_SEARCH_ROWS, SEPARATORS
from stimuli.support.text import fold

WORDS = 4
COMMENT = re.compile(r"(#+|//)(\s|$)")
# What a spreadsheet leaves around a line.
PADDING = f' "{SEPARATORS}'


@dataclass(frozen=True)
class BenchmarkLine:
    line: int
    section: str
    words: list[str]
    """a, a*, b and the right answer."""


def is_questions_words(text: str) -> bool:
    """Whether a section starts before anything that could be a table's header."""
    for _, line in _lines(text[: 2**16])[:HEADER_SEARCH_ROWS]:
        if line.startswith(":"):
            return True
        if len(re.split(f"[{SEPARATORS}]", line)) >= WORDS - 1:
            return False
    return False


def read_questions(text: str, path: Path) -> list[BenchmarkLine]:
    """Every question, repeats included."""
    lines = _lines(text)
    sample = [line for _, line in lines[:HEADER_SEARCH_ROWS]]
    separator = max(
        f" {SEPARATORS}", key=lambda sign: sum(len(_words(line, sign)) == WORDS for line in sample)
    )
    questions, section = [], ""
    for number, line in lines:
        words = _words(line, separator)
        # A question may start with a word such as :) too.
        if line.startswith(":") and (line[1:2] in PADDING or len(words) != WORDS):
            if not (section := fold(line[1:].strip(PADDING))):
                raise UserError(f"{path}, line {number}: the section has no name. Write one after the colon.")
        elif section and len(words) == WORDS:
            questions.append(BenchmarkLine(number, section, words))
        elif section:
            raise UserError(
                f"{path}, line {number}: a question has {WORDS} words, but this has {len(words)}. "
                "Join the words of a phrase with _, as in New_York."
            )
        elif len(words) == WORDS:  # Any other line up here is a title.
            raise UserError(
                f"{path}, line {number}: a question before the first section. Put a line such as "
                "`: family` above it or, if it is a title, start it with `# `."
            )
    if not questions:
        raise UserError(f"{path}: it has sections, but no questions. Write {WORDS} words on a line for each.")
    return questions


def _lines(text: str) -> list[tuple[int, str]]:
    lines = (
        (number, line.strip().rstrip(f" {SEPARATORS}")) for number, line in enumerate(text.split("\n"), 1)
    )
    unquoted = ((number, line[1:-1] if re.fullmatch(r'"[^"]*"', line) else line) for number, line in lines)
    return [(number, line) for number, line in unquoted if line and not COMMENT.match(line)]


def _words(line: str, separator: str) -> list[str]:
    cells = line.split() if separator == " " else next(csv.reader([line], delimiter=separator))
    # People are shown, and type, New York. A word that is all underscores stays as it is.
    return [cell.replace("_", " ").strip() or cell for cell in cells if cell.strip()]
