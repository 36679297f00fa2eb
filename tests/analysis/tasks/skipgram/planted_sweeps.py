"""Sweeps whose every answer is known in advance."""

from itertools import product

import numpy as np
import pandas as pd

from models.base import Predictions
from models.skipgram.settings import SkipGramSettings

METHODS = ("baseline", "offset", "multiplication")
THRESHOLDS = {100_000: 10, 1_000_000: 10, 3_000_000: 50, 10_000_000: 100}


def context_grid(windows=(2, 5, 10), dims=500):
    return [
        {"window": window, "positional": positional, "static": static, "dims": dims, "min_count": 100}
        for window, positional, static in product(windows, (False, True), (False, True))
    ]


def size_grid(sizes=tuple(THRESHOLDS)):
    return [
        {**context, "sentences": size, "tokens": 20 * size, "min_count": THRESHOLDS.get(size, 5)}
        for size, dims in product(sizes, (100, 300, 500))
        for context in context_grid(dims=dims)
        if context["static"]
    ]


def planted_sweep(kind, grid, items, solved, lacking=0, skipped=(), epochs=1):
    """A setting's methods solve the first `solved(setting)` items, and cannot read the last `lacking`."""
    defaults = {"sentences": 1_700_000, "tokens": 34_000_000, "vocabulary": 20_003}
    settings = pd.DataFrame([{"setting": at, **defaults, **row} for at, row in enumerate(grid)])
    rows = []
    for setting in settings.itertuples():
        for method, count in zip(METHODS, solved(setting), strict=True):
            for at, (item, b, key) in enumerate(items[["item", "b", "b_star"]].to_numpy()):
                covered, right = at < len(items) - lacking, at < count
                response = key if right else "penguin" if covered else ""
                rank = 1 if right else np.nan
                rows.append((setting.setting, method, item, response, covered, "" if covered else b, rank))
    answers = pd.DataFrame(
        rows, columns=["setting", "method", "item", "response", "covered", "missing", "rank"]
    )
    answers = answers.assign(second="", third="", similarity=0.5, trivial=answers["covered"])
    best = int(np.argmax([solved(setting)[1] for setting in settings.itertuples()]))
    provenance = {
        "sweep": kind,
        "settings": {"training": [SkipGramSettings(epochs=epochs).model_dump()]},
        "best_setting": best,
        "corpus": {"tokens": 34_000_000, "sentences": 1_700_000, "stray_bytes": 0},
        "skipped_sentences": list(skipped),
        "chance": 1 / 20_000,
        "predictions_sha256": "0",
    }
    predictions = answers[answers["setting"] == best].drop(columns="setting")
    return Predictions(kind, "vectors", predictions, provenance, {"settings": settings, "answers": answers})
