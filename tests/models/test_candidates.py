"""The options of [[models.vectors]], and phrases. A word's angle from b gives its place under baseline."""

import json

import numpy as np
import pytest

from models.cache import read_predictions
from models.vectors import space

DEGREES = {"Paris": 170, "x": 175, "Near": 10, "far": 50, "2nd": 40, "New_York": 20, "rare": 5, "b": 0}


def predict(yoked, folder, settings="", item="Paris,x,b,rare", degrees=DEGREES, status=0):
    angles = zip(degrees, np.radians(list(degrees.values())), strict=True)
    (folder / "v.txt").write_text("".join(f"{word} {np.cos(at)} {np.sin(at)}\n" for word, at in angles))
    (folder / "items.csv").write_text(f"a,a_star,b,b_star\n{item}\n")
    (folder / "study.toml").write_text(f'format = 1\n[[models.vectors]]\nsource = "v.txt"\n{settings}\n')
    return yoked("predict", folder, status=status)


def baseline(folder):
    return read_predictions(next(folder.glob("predictions/*.csv"))).set_index("method").loc["baseline"]


@pytest.mark.parametrize(
    ("settings", "guesses", "candidates", "barred"),
    [
        ("most_frequent = 1000", ["rare", "Near", "New York"], 8, None),
        ("most_frequent = 6", ["Near", "New York", "2nd"], 6, "1 item."),
        ("lower_case_only = true", ["rare", "2nd", "far"], 5, "0 items."),
        ("most_frequent = 6\nlower_case_only = true", ["2nd", "far", ""], 3, "1 item."),
    ],
)
def test_limits_bind_answers_but_not_terms(yoked, tmp_path, settings, guesses, candidates, barred):
    predict(yoked, tmp_path)  # Cached predictions must not be used.
    predict(yoked, tmp_path, settings)
    row = baseline(tmp_path)
    assert row["covered"]
    assert row[["response", "second", "third"]].tolist() == guesses
    provenance = json.loads(next(tmp_path.glob("predictions/*.json")).read_bytes())
    assert (provenance["words"], provenance["candidates"]) == (8, candidates)
    # Paris is never among the limited candidates with lower case, and b never among the first six.
    others = {8: 5, 6: 4, 5: 3, 3: 2}[candidates]
    assert provenance["chance"] == pytest.approx(1 / others)
    assert [caveat.split("answer to ")[1] for caveat in provenance["caveats"]] == ([barred] if barred else [])


@pytest.mark.parametrize(("term_case", "guess"), [("as-written", "rare"), ("commonest", "far")])
def test_which_letter_case_a_term_takes(yoked, tmp_path, term_case, guess):
    predict(yoked, tmp_path, f'term_case = "{term_case}"', degrees={"B": 60, **DEGREES})
    assert baseline(tmp_path)["response"] == guess


@pytest.mark.parametrize("phrase", ["New York", "new  york", "New_York"])
def test_a_phrase_as_a_term_and_as_the_answer(yoked, tmp_path, phrase, monkeypatch):
    monkeypatch.setattr(space, "FOLDED_AT_ONCE", 2)
    predict(yoked, tmp_path, item=f"Paris,x,{phrase},Near")
    assert baseline(tmp_path)["response"] == "Near"
    output = predict(yoked, tmp_path, item=f"Paris,x,2nd,{phrase}", degrees={**DEGREES, "far": 90}).stdout
    assert "baseline 1," in output


def test_a_phrase_is_not_built_from_its_words(yoked, tmp_path):
    predict(yoked, tmp_path, item="Paris,x,far rare,Near")
    assert baseline(tmp_path)[["covered", "missing"]].tolist() == [False, "far rare"]


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ("most_frequent = 0", "most_frequent"),
        ('term_case = "lower"', "'as-written' or 'commonest'"),
        ("most_frequent = 1\nlower_case_only = true", "no word to answer with"),
    ],
)
def test_settings_that_cannot_work(yoked, tmp_path, settings, message):
    assert message in predict(yoked, tmp_path, settings, status=2).stderr
