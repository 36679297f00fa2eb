"""Whether a wrong answer looks like a slip of the finger. These are hints: only the researcher decides."""

import unicodedata
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from itertools import pairwise

from rapidfuzz.distance import OSA

from stimuli.answers.lexicon import Lexicon
from stimuli.support.prose import plural
from stimuli.support.text import fold_answer

TYPO, INFLECTION = "typo", "inflection"
ENDINGS = ("s", "es", "'s", "ed", "ing")
# These also make unrelated words (corn, corner), so they never excuse an answer.
DERIVATIONS = ("er", "est", "ly")
SHORTEST_WORD, LONG_WORD = 3, 8
REAL_WORD_ZIPF = 2.5  # About once in three million words. Most misspellings are rarer.
FAR = 10


@dataclass(frozen=True)
class Hint:
    counts_as: str
    likely: str = ""
    why: str = ""


def hint(answer: str, right: Sequence[str], terms: Sequence[str], lexicon: Lexicon) -> Hint:
    """For a normalised wrong answer, given the `right` ones and the `terms` that were on the screen."""
    forms = {form: word for word in right for form in lexicon.forms(word)}
    if not forms:
        return Hint("")
    shown = [fold_answer(term) for term in terms]
    form = min(forms, key=lambda form: _distance(answer, form))
    meant = forms[form]
    if answer in map(lexicon.canonical, shown):
        return Hint(meant, why="repeats a word of the item")
    if lexicon.find(answer):
        return Hint(meant, why="another word of the study")
    if any(character.isdigit() for character in form):  # One digit or sign makes another number.
        return Hint(meant)
    for other, word in forms.items():
        if _letters(answer) == _letters(other) != "":
            return Hint(word, TYPO, f"'{other}' but for spaces, punctuation or accents")
    if _about_word_forms(shown, forms):
        if any(_same_stem(answer, other, ENDINGS + DERIVATIONS) for other in forms):
            return Hint(meant, why="the wrong form of the word, in an item about word forms")
    elif related := next((other for other in forms if _same_stem(answer, other, ENDINGS)), None):
        return Hint(forms[related], INFLECTION, f"another form of '{related}'")
    rivals = {*shown, *(other for word in lexicon.words for other in lexicon.forms(word.text))}
    return Hint(meant, *_typo(answer, form, rivals.difference(forms)))


def _typo(answer: str, form: str, rivals: Collection[str]) -> tuple[str, str]:
    distance = _distance(answer, form)
    if len(form) < SHORTEST_WORD or distance > (2 if len(form) >= LONG_WORD else 1):
        return "", ""
    from wordfreq import zipf_frequency

    near = f"{plural(distance, 'keystroke')} from '{form}'"
    if answer.isalpha() and zipf_frequency(answer, "en") >= REAL_WORD_ZIPF:
        return "", f"{near}, but a word itself"
    if as_near := sorted(rival for rival in rivals if _distance(answer, rival) <= distance):
        return "", f"{near}, but as near to '{as_near[0]}'"
    return TYPO, near


def _distance(first: str, second: str) -> int:
    return OSA.distance(first, second, score_cutoff=FAR)


def _letters(text: str) -> str:
    return "".join(filter(str.isalnum, unicodedata.normalize("NFD", text)))


def _about_word_forms(terms: Sequence[str], right: Collection[str]) -> bool:
    """Whether the first two terms share a stem, or the last term and a right answer."""
    pairs = [*pairwise(terms[:2]), *((terms[-1], form) for form in right)]
    return any(_same_stem(*pair, ENDINGS + DERIVATIONS) for pair in pairs)


def _same_stem(first: str, second: str, endings: Sequence[str]) -> bool:
    return not _stems(first, endings).isdisjoint(_stems(second, endings))


def _stems(word: str, endings: Sequence[str]) -> set[str]:
    """The word, and what it would be without a regular English ending."""
    stems = {word}
    for ending in endings:
        if (stem := word.removesuffix(ending)) == word or len(stem) < 2:
            continue
        if not (ending == "s" and stem.endswith("s")):
            stems.add(stem)
        if ending[0] in "ei":
            stems.add(stem + "e")
            if stem[-1] == stem[-2]:
                stems.add(stem[:-1])
            if stem[-1] == "i":
                stems.add(stem[:-1] + "y")
    return {stem for stem in stems if len(stem) >= SHORTEST_WORD or stem == word}
