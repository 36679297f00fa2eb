"""What a study makes of surprisal, against the same model's values from the Python API."""

import json
import math

import numpy as np
import pytest
from scipy.special import softmax

import yoked
from tests.editing import study_of

pytestmark = pytest.mark.slow


def predicted(folder, task, items, source, settings=""):
    study_of(folder, task, items, f"[[models.language]]\nsource = '{source}'\nanswer_tokens = 2\n{settings}")
    return dict(iter(yoked.predict(folder).groupby("method")))


def test_a_rated_sentence_has_its_three_values_after_its_context(tmp_path, llama):
    items = "sentence,context\nThe cat sat.,\nThe cat sat.,Few men care.\nNo dogs have ever sat.,\n"
    found = predicted(tmp_path, "rating", items, llama)
    texts = ["The cat sat.", "The cat sat.", "No dogs have ever sat."]
    expected = yoked.surprisal(llama, texts, contexts=["", "Few men care.", ""], by="text")
    assert set(found) == {"log probability", "mean log probability", "slor"}
    for method, rows in found.items():
        column = method.replace(" ", "_")
        assert list(rows[column]) == pytest.approx(list(expected[column]), abs=1e-3)
    assert abs(expected["log_probability"][0] - expected["log_probability"][1]) > 0.01


@pytest.mark.parametrize(("language", "has_slor"), [("pt-BR", True), ("eu", False)])
def test_a_language_without_frequencies_loses_only_slor(tmp_path, llama, language, has_slor):
    models = f"[[models.language]]\nsource = '{llama}'"
    study_of(tmp_path, "rating", "sentence\nThe cat sat.\n", f"[wording]\nlanguage = '{language}'\n{models}")
    methods = set(yoked.predict(tmp_path)["method"])
    assert ("log probability" in methods, "slor" in methods) == (True, has_slor)


def test_the_likelier_option_is_chosen_and_one_fills_a_gap(tmp_path, llama):
    items = "context,option_1,option_2,key\n,The cat sat.,Cat the sat.,2\nThe ___ had no bait.,men,dogs,men\n"
    rows = predicted(tmp_path, "choice", items, llama)["log probability"]
    texts = ["The cat sat.", "Cat the sat.", "The men had no bait.", "The dogs had no bait."]
    logs = yoked.surprisal(llama, texts, by="text")["log_probability"].to_numpy().reshape(2, 2)
    for row, own, options, key in zip(
        rows.itertuples(), logs, (texts[:2], ["men", "dogs"]), (1, 0), strict=True
    ):
        assert (row.response, row.correct) == (options[own.argmax()], own.argmax() == key)
        assert row.difference == pytest.approx(own[key] - own[1 - key], abs=1e-3)
        assert row.probability == pytest.approx(softmax(own)[key], rel=1e-2)


def test_a_gaps_surprisal_is_that_of_its_keys_together(tmp_path, llama):
    found = predicted(tmp_path, "cloze", "stem,key\nThe men had no,bait|cat\nThe dogs had no,\n", llama)
    shares = json.loads(found["likeliest word"]["option_probabilities"].iloc[0])
    assert set(shares) == {"bait", "cat"}
    assert found["surprisal"]["surprisal"].iloc[0] == pytest.approx(-math.log2(sum(shares.values())))
    assert list(found["surprisal"]["covered"]) == [True, False]


def test_a_prompted_rating_is_weighted_over_the_scale_beside_surprisal(tmp_path, llama):
    found = predicted(tmp_path, "rating", "sentence\nThe cat sat.\n", llama, "prompts = ['plain']")
    (row,) = found["plain"].itertuples()
    shares = json.loads(row.option_probabilities)
    assert list(shares) == [*"1234567"]
    assert row.weighted_mean == pytest.approx(np.average(range(1, 8), weights=list(shares.values())))
    assert "slor" in found


def test_a_prompt_does_not_always_list_the_key_first(tmp_path, llama):
    items = "option_1,option_2,key\n" + "".join(f"cat {n},mat {n},1\n" for n in range(20))
    study = study_of(tmp_path, "choice", items)
    firsts = 0
    for item in study.items.to_dict("records"):
        spellings, text = study.task.option_spellings(item, study), study.task.as_text(item, study)
        assert all(f"{ways[0]}. {option}" in text for option, ways in spellings.items())
        firsts += spellings[item["key"]][0] == "1"
    assert 4 < firsts < 16
    rows = predicted(tmp_path, "choice", items, llama, "prompts = ['plain']\nsurprisal = false")["plain"]
    for row in rows.itertuples():
        shares = json.loads(row.option_probabilities)
        assert row.forced_choice == max(shares, key=shares.get)
