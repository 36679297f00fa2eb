import pandas as pd
import pytest

from analysis.chapters.typed.sheet import hint
from stimuli.study import Study
from tests.editing import append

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
    found = hint(answer, [key], terms, LEXICON, "en")
    assert (found.counts_as, found.likely) == (key, likely)
    assert why in found.why


@pytest.mark.parametrize(
    ("language", "key", "answer", "likely", "why"),
    [
        ("de", "hund", "mund", "", "a word itself"),
        ("de-AT", "hund", "hudn", "typo", "1 keystroke"),
        ("de", "schön", "schon", "", "a word itself"),
        ("fr", "école", "ecole", "typo", "accents"),
        ("de", "rei", "reis", "", "a word itself"),  # No plural by an English ending.
        ("hi", "पानी", "नानी", "", "a word itself"),
        ("cy", "cath", "caht", "", "no list of words in 'cy'"),
        ("en-GB", "café", "cafe", "typo", "accents"),
    ],
)
def test_hints_go_by_the_language(language, key, answer, likely, why):
    found = hint(answer, [key], ["x", "y", "z"], LEXICON, language)
    assert found.likely == likely
    assert why in found.why


@pytest.mark.parametrize("setting", ['wording.language = "de"', 'analysis.frequency_language = "de"'])
def test_the_language_is_the_studys(compare, csv_file, tmp_path, setting):
    (folder := tmp_path / "german").mkdir()
    append(folder / "study.toml", f"format = 1\n{setting}")
    (folder / "items.csv").write_text("a,a_star,b,b_star\nKalb,Kuh,Welpe,Hund\n")
    rows = [f"{who},Kalb,Kuh,Welpe,Hund,{answer}" for who, answer in enumerate(["Hund", "Mund", "Hudn"])]
    compare(folder, "--responses", csv_file("participant,a,a_star,b,b_star,response", *rows))
    sheet = pd.read_csv(folder / "typed-answers.csv", keep_default_na=False)
    assert dict(zip(sheet["answer"], sheet["likely"], strict=True)) == {"hudn": "typo", "mund": ""}


def test_answers_that_tie_for_the_commonest_are_not_wrong(compare, csv_file):
    answers = ["sound", "noise", "sound", "noise", "scarf"]
    rows = [f"{who},aspirin,pain,muffler,{answer}" for who, answer in enumerate(answers)]
    results = compare("--responses", csv_file("participant,a,a_star,b,response", *rows))
    assert pd.read_csv(results.folder / "typed-answers.csv")["answer"].tolist() == ["scarf"]
