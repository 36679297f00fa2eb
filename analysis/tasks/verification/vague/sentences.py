"""Shares of "true" and thresholds in words. No judgement without a key is called right or wrong."""

import math
from collections.abc import Iterable, Mapping
from typing import Any

import pandas as pd

from analysis.report.blocks import Topic
from analysis.stats.estimate import POINTS, Estimate
from analysis.tasks.verification.vague.thresholds import FEWEST_PEOPLE, RESAMPLES
from stimuli.support.prose import joined, plural

MAX_NAMED_WORDS = 3


def with_interval(value: float, low: float, high: float) -> str:
    return f"{value:.0%}" + ("" if math.isnan(low) else f" [{POINTS * low:.0f}, {POINTS * high:.0f}]")


def accepted(thresholds: pd.DataFrame) -> str:
    """Where a word with these thresholds is accepted more often than not. Empty without any."""
    ends = [with_interval(*row) for row in thresholds[["threshold", "low", "high"]].to_numpy()]
    patterns = {
        (): "",
        ("rising",): "above {}",
        ("falling",): "below {}",
        ("rising", "falling"): "from {} to {}",
        ("falling", "rising"): "below {} and above {}",
    }
    return patterns[tuple(thresholds["direction"])].format(*ends)


def _places(thresholds: pd.DataFrame, words: Iterable[str]) -> str:
    return joined(f"“{word}” {accepted(thresholds[thresholds['word'] == word])}" for word in words)


def people_finding(by_word: pd.DataFrame, thresholds: pd.DataFrame, who: str) -> list[str]:
    """Names a few words by how many answers they have and then by the alphabet, and not by their results."""
    words = by_word[~by_word["keyed"]].sort_values("answers", ascending=False, kind="stable")
    if words.empty:
        return []
    answers, own = words["answers"].sum(), thresholds[thresholds["word"].isin(words["word"])]
    crossing = words["word"][words["word"].isin(own["word"])]
    share = (
        f"{who} answered “true” in {words['true'].sum() / answers:.1%} of {plural(answers, 'judgement')} of "
        f"{plural(len(words), 'word')} without a key"
    )
    if crossing.empty:
        return [f"{share}, and no word showed a threshold among the proportions that they saw."]
    # One word of each shape says more than three alike.
    shapes = own.groupby("word")["direction"].agg(" ".join)[crossing]
    named = crossing if len(crossing) <= MAX_NAMED_WORDS else shapes.drop_duplicates().index[:MAX_NAMED_WORDS]
    places = _places(own, named)
    if len(crossing) < len(words):
        share += f", of which {len(crossing)} showed a threshold"
    start = "For example, by" if len(named) < len(crossing) else "By"
    intervals = " (95% intervals over people)" * bool(own["low"][own["word"].isin(named)].notna().any())
    return [f"{share}.", f"{start} the proportion in the scene, they mostly accepted {places}{intervals}."]


def model_alone(name: str, thresholds: pd.DataFrame) -> str:
    """Where there is no threshold of people's to set beside the model's."""
    if not len(words := thresholds["word"].unique()):
        return f"No word showed a threshold for {name}."
    start = "For example, by" if len(words) > MAX_NAMED_WORDS else "By"
    places = _places(thresholds, words[:MAX_NAMED_WORDS])
    return f"{start} the proportion in the scene, {name} mostly accepted {places}."


def model_finding(name: str, row: Mapping[str, Any]) -> str:
    """`row` is a model's `likeness`. Nothing here is tested, so nothing is called reliable."""
    theirs = plural(row["people_thresholds"], "threshold")
    if not row["thresholds"]:
        return f"Of people's {theirs} on the words that it answered, {name} has none in the same direction."
    return (
        f"Of people's {theirs} on the words that it answered, {name} has {row['thresholds']} in the same "
        f"direction, on average {POINTS * row['mean_distance']:.0f} percentage points away."
    )


def model_correlation(name: str, row: Mapping[str, Any]) -> list[str]:
    if math.isnan(row["r"]):
        return []
    return [
        f"The thresholds of {name} correlate with people's at r = {Estimate.from_columns(row, 'r')}, n = "
        f"{row['thresholds']}. The interval treats the {row['words']} words as independent, and people's "
        "thresholds as known."
    ]


def methods(thresholds: pd.DataFrame, answered: bool, has_models: bool) -> dict[Topic, list[str]]:
    sentences = ["For each word without a key, we counted the answers “true” at each proportion."]
    if answered:
        sentences.append(
            "We looked for up to two changes in people's commoner answer by penalised binomial deviance. At "
            "each that we found, the threshold was the midpoint of a logistic curve with a lapse rate, "
            "fitted by maximum likelihood to the pooled answers."
        )
    if thresholds["low"].notna().any():
        sentences.append(
            f"Where at least {FEWEST_PEOPLE} people had answered, its 95% interval came from {RESAMPLES:,} "
            "resamples of participants, and holds for these sentences and scenes."
        )
    if has_models:
        sentences.append(
            "A model's threshold was interpolated where its answers, or its probability of “true” if it "
            "gave one, crossed one half. Where they crossed more than twice, a logistic curve was fitted."
        )
    return {"analysis": sentences}
