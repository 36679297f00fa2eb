"""A text's probability set against that of its words alone."""

import math

from models.base import ModelUnavailable
from models.surprisal.base import TextScore

FLOOR = 1e-9
"""The frequency of a word that wordfreq lacks: 0 on the Zipf scale, a tenth of its rarest word's."""


def slor(score: TextScore, text: str, language: str) -> float:
    """The syntactic log-odds ratio, (ln P(text) - ln P_unigram(text)) / words (Pauls & Klein, 2012).

    Words are split at spaces, and punctuation that stands alone is not one. NaN if there are none.
    """
    from wordfreq import available_languages, word_frequency

    # For a language that it lacks, wordfreq would take the nearest.
    if language.partition("-")[0].lower() not in available_languages():
        raise ModelUnavailable(
            f"SLOR needs word frequencies, and wordfreq has none for '{language}'. "
            f"It has {', '.join(sorted(available_languages()))}."
        )
    words = [word for word in text.split() if any(map(str.isalnum, word))]
    try:
        unigram = sum(math.log(word_frequency(word, language, minimum=FLOOR)) for word in words)
    except ImportError as error:
        raise ModelUnavailable(
            f"SLOR in '{language}' needs a word splitter. Install it with: pip install 'wordfreq[cjk]'"
        ) from error
    return (score.log_probability - unigram) / len(words) if words else math.nan
