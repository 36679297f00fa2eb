"""Models that give less than word vectors do: no ranks, no second guesses, or only a few items."""

import pandas as pd
import pytest

from models.base import Predictions

pytestmark = pytest.mark.slow

PROMPT = "Complete <this>:\n{a} is to {a_star} as {b} is to"


def runs(items):
    def answers(method, rows, right):
        response = rows["b_star"].where([at % right == 0 for at in range(len(rows))], "banana")
        return pd.DataFrame({"method": method, "item": rows["item"], "response": response, "covered": True})

    prompts = pd.concat([answers(name, items, 2 + at) for at, name in enumerate(("plain", "chat"))])
    recorded = {"settings": {"prompts": [{"name": "plain", "text": PROMPT}]}, "caveats": [], "examples": []}
    recorded |= {"parameters": 1, "chat_template": False, "gpu": False}
    return [
        Predictions("talker", "language-model", prompts.assign(probability=0.5), recorded),
        Predictions("mine", "own", answers("own", items[:3], 2), {}),
    ], {}


@pytest.fixture(scope="module")
def results(compare, rehearsed_study):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("analysis.load.sources.model_runs", lambda study, items, *_, **__: runs(items))
        return compare(rehearsed_study)


def test_nothing_is_claimed_that_they_did_not_give(results):
    scores = [(model["method"], model["covered"], model["correct"]) for model in results.summary["models"]]
    assert scores == [("plain", 180, 90), ("chat", 180, 60), ("own", 3, 2)]
    assert "It answered 3 of the 180 test items" in results.page
    for absent in ("top 100", "three guesses", "nearest to", ">nan"):
        assert absent not in results.page
    assert not [name for name in results.summary["files"] if name.startswith("figures/figure2_mine")]


def test_the_prompt_is_in_the_provenance(results):
    settings = results.table("settings").set_index(["of", "setting"])["value"]
    assert settings["talker", "prompts.1.text"] == PROMPT
    assert "Complete &lt;this&gt;:\n{a} is to" in results.page
