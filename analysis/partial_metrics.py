"""The partial successes that Linzen et al. (2016, section 3) count beside exact matches."""

import pandas as pd

from stimuli.answers.lexicon import Lexicon
from stimuli.support.text import alternatives

FEATURES = ("domain", "polarity", "force")
PAGE_NAMES = {"quantificational": "in words.csv"}
"""The paper's name for that measure fits only its own paradigm."""


def feature_matches(answers: pd.DataFrame, lexicon: Lexicon) -> pd.DataFrame:
    """Whether each `response` is a word of the paradigm and, if so, which features it shares with `b_star`.

    NaN where the question does not arise: all four if `b_star` is outside the paradigm.
    """
    rows = []
    for response, key in zip(answers["response"], answers["b_star"], strict=True):
        guess = lexicon.find(response)
        target = next(filter(None, map(lexicon.find, alternatives(key))), None)
        row = {"quantificational": guess is not None} if target else {}
        if guess and target:
            row |= {
                name: getattr(guess, name) == getattr(target, name)
                for name in FEATURES
                if getattr(target, name)
            }
        rows.append(row)
    return pd.DataFrame(rows, answers.index, ["quantificational", *FEATURES]).astype(float)


def partial_metrics(answers: pd.DataFrame, lexicon: Lexicon) -> dict[str, float]:
    """Rates over one method's covered items. The rank is averaged over the answers in the top 100."""
    metrics = {"accuracy": answers["correct"].mean()}
    if "rank" in answers:
        ranks = answers["rank"][answers["b_star"] != ""]
        metrics |= {"in_top_100": ranks.notna().mean(), "mean_rank": ranks.mean()}
    metrics |= feature_matches(answers, lexicon).mean().to_dict()
    if "trivial" in answers:
        metrics["trivial"] = answers["trivial"].mean()
    return metrics
