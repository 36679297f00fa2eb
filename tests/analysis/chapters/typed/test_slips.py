import pytest

from analysis.chapters.typed.sheet import hint
from stimuli.study import Study

LEXICON = Study.template().lexicon


@pytest.mark.parametrize(
    ("item", "answer", "likely", "why"),
    [
        ("always never everybody nobody", "nobdoy", "typo", "1 keystroke from 'nobody'"),
        ("always never everybody nobody", "nobody.", "typo", "punctuation"),
        ("always never must cannot", "cant", "typo", "can't"),
        ("always sometimes everybody somebody", "someon", "typo", "from 'someone'"),
        ("must can everything something", "smoethign", "typo", "2 keystrokes"),
        ("always sometimes everybody somebody", "anybody", "", "another word of the study"),
        ("always sometimes everybody somebody", "everybody", "", "repeats"),
        ("hot cold wet dry", "day", "", "a word itself"),
        ("always sometimes require allow", "permitted", "inflection", "another form of 'permit'"),
        ("must can always sometimes", "sometime", "inflection", "another form"),
        ("walk walked jump jumped", "jumping", "", "about word forms"),
        ("go went jump jumped", "jumps", "", "about word forms"),
        ("big bigger happy happier", "happiest", "", "about word forms"),
        ("walk walked jump jumped", "jupmed", "typo", "1 keystroke"),
        ("book books car cars", "carx", "", "as near to 'car'"),
        ("1 10 150 1500", "1.500", "", ""),
        ("grape wine barley corn", "corner", "", ""),
    ],
)
def test_hints(item, answer, likely, why):
    *terms, key = item.split()
    found = hint(answer, [key], terms, LEXICON)
    assert (found.counts_as, found.likely) == (key, likely)
    assert why in found.why
