"""What every scorer offers."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from operator import length_hint
from typing import Any, NamedTuple, TypeVar

from models.progress import progress_bar
from stimuli.texts import Gap, Text

CHUNK_TEXTS = 4096
CHUNK_CHARACTERS = 250_000
CHUNK_GAPS = 16

Input = TypeVar("Input")
Result = TypeVar("Result")
Numbered = Iterator[tuple[int, Result]]
"""Each result with its input's place in the chunk, in any order."""
AskedGap = tuple[Gap, Sequence[str]]
"""A gap, and the candidates for it in lower case."""


class TextScore(NamedTuple):
    log_probability: float
    """Natural log, after a start token, with no correction and no end token. NaN with an unknown word."""
    tokens: int


class GapScore(NamedTuple):
    log_probabilities: list[float]
    """Natural logs, of each candidate as a whole word. -inf for one that the model cannot spell."""
    likeliest: str
    """In lower case, unless it has a capital after its first letter."""
    likeliest_log_probability: float


class Scorer(ABC):
    """Takes any number of inputs, a chunk at a time. A `title` shows progress.

    A kind of model implements the three `score_` methods, and may work through a chunk in any order.
    """

    masked: bool
    facts: dict[str, Any]

    @property
    def unknown_words(self) -> list[str]:
        """Those of the inputs so far. A model that spells words from pieces has none."""
        return []

    def texts(self, texts: Iterable[Text], title: str = "") -> Iterator[TextScore]:
        return in_order(self.score_texts, texts, title)

    def words(self, texts: Iterable[Text], corrected: bool = True, title: str = "") -> Iterator[list[float]]:
        """The surprisal in bits of each word of `text.split()`. NaN for one that the model does not know."""
        return in_order(partial(self.score_words, corrected=corrected), texts, title)

    def gaps(self, gaps: Iterable[AskedGap], title: str = "") -> Iterator[GapScore]:
        return in_order(self.score_gaps, gaps, title, CHUNK_GAPS)

    @abstractmethod
    def score_texts(self, texts: Sequence[Text]) -> Numbered[TextScore]: ...

    @abstractmethod
    def score_words(self, texts: Sequence[Text], corrected: bool) -> Numbered[list[float]]: ...

    @abstractmethod
    def score_gaps(self, gaps: Sequence[AskedGap]) -> Numbered[GapScore]: ...


def in_order(
    score: Callable[[list[Input]], Numbered[Result]],
    inputs: Iterable[Input],
    title: str,
    most: int = CHUNK_TEXTS,
) -> Iterator[Result]:
    with progress_bar(title, length_hint(inputs) or None, " texts", disable=not title) as progress:
        for chunk in _chunks(inputs, most):
            results = {}
            for place, result in score(chunk):
                results[place] = result
                progress.update()
            yield from (results[place] for place in range(len(chunk)))


def _chunks(inputs: Iterable[Input], most: int) -> Iterator[list[Input]]:
    chunk, characters = [], 0
    for entry in inputs:
        chunk.append(entry)
        if isinstance(entry, Text):
            characters += len(entry.text) + len(entry.context)
        if len(chunk) == most or characters >= CHUNK_CHARACTERS:
            yield chunk
            chunk, characters = [], 0
    if chunk:
        yield chunk
