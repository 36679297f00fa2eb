"""The models in order of their correlation with people, and a test of each difference."""

from itertools import combinations

import numpy as np
import pandas as pd

from analysis.correlation import Correlation
from analysis.likeness.bootstrap import Estimate
from analysis.likeness.fit import Yardstick, holm

ALPHA = 0.05
Scores = dict[tuple[str, str], np.ndarray]
"""For each model and method, its score on each of a yardstick's items."""


def correlation_columns(found: Correlation, name: str) -> dict[str, float]:
    return Estimate(found.r, found.low, found.high).columns(name)


def ranking(yardstick: Yardstick, scores: Scores) -> pd.DataFrame:
    """Best first; those without a correlation come last, and have no rank."""
    rows = []
    for (model, method), score in scores.items():
        found, at = yardstick.correlation(score), ~np.isnan(score)
        rows.append(
            {
                "model": model,
                "method": method,
                "items": found.n,
                **correlation_columns(found, "r"),
                "p": found.p,
                **yardstick.ceiling(at).columns("ceiling"),
                **yardstick.share_of_ceiling(score).columns("share"),
                "undefined": found.undefined,
            }
        )
    table = pd.DataFrame(rows)
    table.insert(0, "rank", table["r"].round(9).rank(method="min", ascending=False).astype("Int64"))
    table.insert(list(table).index("p") + 1, "p_holm", holm(table["p"]))
    return table.sort_values("rank", kind="stable", ignore_index=True)


def differences(yardstick: Yardstick, scores: Scores, ranked: pd.DataFrame) -> pd.DataFrame:
    """Each pair of ranked models, the higher first."""
    ranked = ranked[ranked["r"].notna()]
    rows = []
    for first, second in combinations(zip(ranked["model"], ranked["method"], strict=True), 2):
        found = yardstick.difference(scores[first], scores[second])
        rows.append(
            {
                "first": ", ".join(first),
                "second": ", ".join(second),
                "shared_items": found.n,
                "r_first": found.first,
                "r_second": found.second,
                **found.difference.columns("difference"),
                "p": found.p,
                "undefined": found.undefined,
            }
        )
    table = pd.DataFrame(rows)
    return table.assign(p_holm=holm(table["p"])) if rows else table


def labels(table: pd.DataFrame) -> pd.Series:
    return table["model"] + ", " + table["method"]


def wins(pairs: pd.DataFrame) -> set[tuple[str, str]]:
    """The winner and the loser of each reliable difference. On shared items the lower-ranked may win."""
    return {
        (row.first, row.second) if row.difference > 0 else (row.second, row.first)
        for row in pairs.itertuples()
        if row.p_holm < ALPHA
    }
