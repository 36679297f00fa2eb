"""The sentences that people judge. The browser draws set A as circles and set B in blue."""

import re

from stimuli.quantifiers import Quantifier
from stimuli.text import fold


def english_sentence(quantifier: Quantifier) -> str:
    # "All circles are blue", but "Most blue shapes are circles".
    text = re.sub(r"\b(are|are not) \{B\}(?=\.?$)", r"\1 blue", quantifier.sentence.strip())
    return _capitalised(text.replace("{A}", "circles").replace("{B}", "blue shapes"))


def english_word(quantifier: Quantifier) -> str:
    """What stands before the first noun: *most* for all four quantifiers that use it."""
    opening = fold(re.split(r"\{[AB]\}", quantifier.sentence)[0])
    return re.sub(r"( of)? the$", "", opening) or fold(quantifier.name)


def nonce_sentence(word: str) -> str:
    return _capitalised(f"{word} circles are blue.")


def same_sentence(first: str, second: str) -> bool:
    return sentence_key(first) == sentence_key(second)


def sentence_key(sentence: str) -> str:
    """Letter case, spacing and a final full stop do not make a new sentence."""
    return fold(sentence).removesuffix(".").strip()


def _capitalised(text: str) -> str:
    return text[:1].upper() + text[1:]
