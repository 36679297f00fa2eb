"""Which conclusions change when nobody is excluded."""

import numpy as np
import pandas as pd

from analysis.likeness.ranking import ALPHA, labels, wins
from analysis.likeness.results import Comparison
from stimuli.support.prose import listed, plural


def changes(before: Comparison, after: Comparison) -> list[str]:
    """A clause for each kind of conclusion that differs."""
    found = []
    first, then = (
        list(labels(one.ranked)[one.ranked["rank"].eq(1).fillna(False)]) for one in (before, after)
    )
    if then and set(first) != set(then):
        found.append(f"{listed(then, 2)} ranks first")
    kinds = {
        "the correlation": [_reliable(one.ranked, "r", "p_holm") for one in (before, after)],
        "the correlation beyond the controls": [
            _reliable(one.predictors, "partial_r", "partial_p_holm") for one in (before, after)
        ],
        "error consistency": [_above_chance(one.mistakes) for one in (before, after)],
    }
    for what, (was, now) in kinds.items():
        for verb, names in (("becomes", now - was), ("is no longer", was - now)):
            if names:
                who = (
                    "; ".join(sorted({name for name, _ in names}))
                    if len(names) < 3
                    else f"{len(names)} cases"
                )
                found.append(f"{what} {verb} reliable ({who})")
    if moved := wins(before.pairs) ^ wins(after.pairs):
        count = len({frozenset(pair) for pair in moved})
        found.append(f"the verdict changes on {plural(count, 'difference')} between models")
    return found


def _reliable(table: pd.DataFrame, value: str, p: str) -> set[tuple[str, float]]:
    table = table[table[p] < ALPHA]
    names = labels(table) + (", " + table["predictor"] if "predictor" in table else "")
    return set(zip(names, np.sign(table[value]), strict=True))


def _above_chance(table: pd.DataFrame) -> set[tuple[str, float]]:
    return {(label, 1.0) for label in labels(table[table["kappa_low"] > 0])}
