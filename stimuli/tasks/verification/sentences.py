"""The sentence that says a quantifier, in English or in the study's wording."""

import re
from itertools import takewhile
from operator import eq

from stimuli.support.text import fill, fold
from stimuli.tasks.verification.quantifiers import PAPER, Quantifier
from stimuli.tasks.verification.settings import VerificationWording

ENGLISH = VerificationWording.model_validate({})


def quantifier_sentence(quantifier: Quantifier, wording: VerificationWording) -> str:
    if quantifier in PAPER:
        return " ".join(getattr(wording, f"sentence_{fold(quantifier.name).replace(' ', '_')}").split())
    text = quantifier.sentence.strip()
    if wording.set_b == ENGLISH.set_b:  # "No circles are blue", but "No blue shapes are circles".
        text = re.sub(r"\b(are|are not) \{B\}(?=\.?$)", r"\1 blue", text)
    return _capitalised(fill(text, {"A": wording.set_a, "B": wording.set_b}))


def nonce_sentence(word: str, wording: VerificationWording) -> str:
    return _capitalised(fill(" ".join(wording.sentence_nonce.split()), {"word": word}))


def vague_sentence(word: str, wording: VerificationWording) -> str:
    return _capitalised(" ".join(fill(wording.sentence_vague, {"word": word}).split()))


def english_word(quantifier: Quantifier) -> str:
    """What stands before the first noun: *most* for all four quantifiers that use it."""
    opening = fold(re.split(r"\{[AB]\}", quantifier.sentence)[0])
    return re.sub(r"( of)? the$", "", opening) or fold(quantifier.name)


def same_sentence(first: str, second: str) -> bool:
    return sentence_key(first) == sentence_key(second)


def one_slip_apart(first: str, second: str) -> bool:
    """Whether one letter was added, dropped or changed, or two neighbours exchanged."""
    first, second = sentence_key(first), sentence_key(second)
    same = len(list(takewhile(bool, map(eq, first, second))))
    one, other = first[same:], second[same:]
    return one != other and (
        one[1:] in (other, other[1:]) or one == other[1:] or one[:2][::-1] + one[2:] == other
    )


def sentence_key(sentence: str) -> str:
    """Letter case, spacing and a final full stop do not make a new sentence."""
    return fold(sentence).removesuffix(".").strip()


def _capitalised(text: str) -> str:
    return text[:1].upper() + text[1:]
