import pandas as pd
import pytest

from analysis.tasks.analogy.linzen import partial_metrics
from stimuli.study import Study


def test_worked_example():
    answers = pd.DataFrame(
        [
            ("everybody", "everyone", 1, 1, True),  # A synonym: domain, polarity and force.
            ("everybody", "nobody", 0, 3, True),  # Domain and force.
            ("somewhere", "anything", 0, 8, True),  # A word for scoring only: polarity and force.
            ("always", "seldom", 0, None, False),  # Domain alone.
            ("must", "penguin", 0, None, True),  # Not quantificational.
            ("queen", "never", 0, 4, False),  # The key is outside the paradigm, so features do not arise.
        ],
        columns=["b_star", "response", "correct", "rank", "trivial"],
    )
    assert partial_metrics(answers, Study.template().lexicon) == pytest.approx(
        {
            "accuracy": 1 / 6,
            "in_top_100": 4 / 6,
            "mean_rank": (1 + 3 + 8 + 4) / 4,
            "quantificational": 4 / 5,
            "domain": 3 / 4,
            "polarity": 2 / 4,
            "force": 3 / 4,
            "trivial": 4 / 6,
        }
    )


def test_an_own_rank_may_be_beyond_100():
    answers = pd.DataFrame({"b_star": "always", "response": "never", "correct": 0, "rank": [2, 4, 500, None]})
    found = partial_metrics(answers, Study.template().lexicon)
    assert (found["in_top_100"], found["mean_rank"]) == pytest.approx((2 / 4, 3))
