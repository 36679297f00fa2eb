"""What Linzen, Dupoux & Spector (2016) report of their sweeps, and when that applies to a study."""

from itertools import product

import pandas as pd

from analysis.tasks.analogy.skipgram.sweep import METHODS, ScoredSweep
from stimuli.study import Study

TOKENS = 3_400_000_000
CONTEXT = ["window", "positional", "static"]
# O - B is as printed: the paper subtracts before it rounds.
TABLE_2 = pd.DataFrame(
    [
        (2, False, False, 0.08, 0.32, 0.34, 0.24),
        (2, False, True, 0.06, 0.23, 0.24, 0.17),
        (2, True, False, 0.06, 0.29, 0.32, 0.24),
        (2, True, True, 0.06, 0.24, 0.27, 0.19),
        (5, False, False, 0.07, 0.28, 0.29, 0.22),
        (5, False, True, 0.11, 0.35, 0.36, 0.24),
        (5, True, False, 0.03, 0.29, 0.31, 0.27),
        (5, True, True, 0.06, 0.28, 0.29, 0.23),
        (10, False, False, 0.08, 0.28, 0.29, 0.19),
        (10, False, True, 0.17, 0.31, 0.31, 0.14),
        (10, True, False, 0.17, 0.32, 0.31, 0.16),
        (10, True, True, 0.11, 0.26, 0.26, 0.15),
    ],
    columns=[*CONTEXT, *METHODS, "offset_minus_baseline"],
).assign(dims=500, min_count=100)
MEAN_METRICS = {
    "accuracy": 0.29,
    "in_top_100": 0.70,
    "quantificational": 0.61,
    "domain": 0.93,
    "polarity": 0.72,
    "force": 0.54,
    "trivial": 2159 / 2160,
}
BEST_METRICS = {"accuracy": 0.35, "mean_rank": 5.5, "polarity": 0.82, "force": 0.63}
EASY_BEST_METRICS = {"accuracy": 0.83, "domain": 1.0, "polarity": 0.97, "force": 1.0}
EASY_OFFSET = {(2, False, True): 0.50, (5, False, True): 0.83}
"""On person, place and object, it gives only the lowest and the highest."""
TESTS = {
    "offset": "offset ahead in all 12, each significantly (10⁻¹² < p < 0.003)",
    "multiplication": "multiplication ahead in 10 of 12, never significantly",
    "t": "t = 2.45, p = 0.03",
}

SAMPLES = pd.DataFrame(
    [
        (100_000, 1_800_000, 10, 0.0, 0.0),
        (1_000_000, 18_000_000, 10, 0.0, 0.0),
        (3_000_000, 54_000_000, 50, 0.27, 0.39),
        (10_000_000, 180_000_000, 100, 0.27, 0.39),
    ],
    columns=["sentences", "tokens", "min_count", "low", "high"],
).set_index("sentences")
"""Accuracy as its text gives it. The points of its Figure 3 are not in the text."""
SAMPLE_GRID = set(product((100, 300, 500), (2, 5, 10), (False, True), (True,)))
FIXED = {"negatives": 15, "smoothing": 0.75, "subsample": 1e-5, "epochs": 1}


def has_its_items(sweep: ScoredSweep) -> bool:
    """The 180 analogies with their keys or, for corpus size, the 12 on person and object."""
    items = Study.template("analogies").items.query("kind == 'test'")
    if sweep.kind == "corpus size":
        items = items[items[["source_domain", "target_domain"]].isin(["person", "object"]).all(axis=1)]
    theirs, ours = (
        {(item, sweep.lexicon.canonical(key)) for item, key in table[["item", "b_star"]].to_numpy()}
        for table in (items, sweep.items)
    )
    return theirs == ours


def _has_its_fixed_values(sweep: ScoredSweep) -> bool:
    return all(FIXED.items() <= job.items() for job in sweep.run.provenance["settings"]["training"])


def table_2_for(sweep: ScoredSweep) -> pd.DataFrame:
    """The paper's row for each setting that it has too."""
    rows = sweep.settings[[*CONTEXT, "dims", "min_count"]].reset_index().merge(TABLE_2).set_index("setting")
    return rows if has_its_items(sweep) and _has_its_fixed_values(sweep) else rows.iloc[:0]


def is_whole_table_2(rows: pd.DataFrame, sweep: ScoredSweep) -> bool:
    """Whether means and tests over the sweep's settings compare with the paper's."""
    return len(rows.drop_duplicates(CONTEXT)) == len(sweep.settings) == len(TABLE_2)


def samples_for(sweep: ScoredSweep) -> pd.DataFrame:
    """The paper's samples, less any that was trained otherwise here. None, if all of them were."""
    if not has_its_items(sweep) or not _has_its_fixed_values(sweep):
        return SAMPLES.iloc[:0]
    alike = {
        size: set(rows[["dims", *CONTEXT]].itertuples(index=False, name=None)) == SAMPLE_GRID
        and set(rows["min_count"]) == {SAMPLES["min_count"].get(size)}
        for size, rows in sweep.settings.groupby("sentences")
    }
    return SAMPLES.loc[[any(alike.values()) and alike.get(size, True) for size in SAMPLES.index]]
