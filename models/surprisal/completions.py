"""What causal and masked models share in filling a gap: what a word is, and how it may be spelled."""

import math
from collections.abc import Callable, Iterable, Sequence

import numpy as np
import regex

from models.surprisal.base import AskedGap, GapScore, Numbered
from models.surprisal.tokens import Encoded, Tokeniser, tidy
from stimuli.texts import Gap

LETTER = r"[\p{L}\p{M}\p{N}]"
WORD = regex.compile(rf"{LETTER}+(['’-]{LETTER}+)*")
WORD_GOES_ON = regex.compile(rf"['’-]{LETTER}*|{LETTER}+")
WORD_IS_OVER = regex.compile(rf"\s|(?!['’-]({LETTER}|$))\p{{P}}")
"""An apostrophe or a hyphen may be inside a word: *don* must not get the probability of *don't*."""
OPENING_MARKS = regex.compile(r"(^|\s)[\"'\p{Ps}\p{Pi}¿¡]+$")

Fillings = list[tuple[int, Encoded]]
"""Each with the number of its gap."""


def lead(gap: Gap) -> str:
    """All that comes before the word, with a space unless the word follows an opening quote or bracket."""
    before = tidy(gap.before)
    return before if not before or OPENING_MARKS.search(gap.before) else before + " "


def word_starts(tokeniser: Tokeniser, gap: Gap, width: int) -> np.ndarray:
    """The tokens that are a word or can start one here. A byte-level text's first word has no space."""
    spaced = tokeniser.pieces[tokeniser.encode(lead(gap), "a").own[0]].startswith(" ")
    return tokeniser.where(_spaced_word if spaced else WORD.fullmatch, width)


def _spaced_word(piece: str) -> bool:
    return piece.startswith(" ") and bool(WORD.fullmatch(piece, 1))


def gap_scores(
    gaps: Sequence[AskedGap],
    proposals: Sequence[Iterable[str]],
    encode: Callable[[Gap, str], Encoded],
    score: Callable[[Fillings], Sequence[float]],
    unknown: int | None,
) -> Numbered[GapScore]:
    """Scores the candidates and the model's own `proposals` alike, each as the sum over its spellings."""
    fillings: Fillings = []
    spelled: list[dict[str, range]] = []
    for number, ((gap, candidates), proposed) in enumerate(zip(gaps, proposals, strict=True)):
        spelled.append({})
        for word in dict.fromkeys([*map(_uncapitalised, proposed), *map(tidy, candidates)]):
            spellings = [encode(gap, spelling) for spelling in (word, word[:1].upper() + word[1:])]
            # An uncased tokeniser makes one of the two.
            distinct = {found.own: found for found in spellings if found.own and unknown not in found.own}
            spelled[-1][word] = range(len(fillings), len(fillings) + len(distinct))
            fillings += [(number, found) for found in distinct.values()]
    values = np.array(score(fillings), dtype=float)
    for number, ((_, candidates), words) in enumerate(zip(gaps, spelled, strict=True)):
        total = {word: float(np.logaddexp.reduce(values[places])) for word, places in words.items()}
        best = max(filter(WORD.fullmatch, total), key=total.__getitem__, default="")
        yield number, GapScore([total[tidy(word)] for word in candidates], best, total.get(best, -math.inf))


def _uncapitalised(word: str) -> str:
    return word.lower() if word[1:] == word[1:].lower() else word


def likeliest_tokens(log_probabilities: np.ndarray, allowed: np.ndarray, count: int) -> list[int]:
    tokens = np.flatnonzero(allowed)
    if len(tokens) > count:
        tokens = tokens[np.argpartition(-log_probabilities[tokens], count)[:count]]
    return tokens.tolist()
