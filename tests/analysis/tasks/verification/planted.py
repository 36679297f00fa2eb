"""Made-up learning curves with known effects, in the shape that the quantifier networks give."""

import numpy as np
import pandas as pd

from models.base import Predictions
from stimuli.tasks.verification.quantifiers import PAPER

NAMES = [quantifier.name for quantifier in PAPER]
CONSERVATIVE, MIRRORS = NAMES[1:5], NAMES[6:]


def planted_run(design="balanced", size=12, last=3001, gap=0.0, slope=0.0, rise=0.4, seed=0, items=None):
    """Scores rise from the baseline. At the last step "all" leads by gap + slope * (k - 2) points."""
    random = np.random.default_rng(seed)
    base = 0.911 if design == "paper" else 0.5
    baselines = pd.DataFrame(
        {"condition": "edcba"[k], "run": 1, "network": k * size + at, "quantifier": name}
        | {"role": "testing" if name in ("all", "only") else "training", "conservative": name in NAMES[:5]}
        | {"conservative_words": k, "true_share": 1 - base, "majority": base, "length_only": base}
        | {"length_only_balanced": 0.5}
        for k in range(4, -1, -1)
        for at in range(size)
        for name in [*CONSERVATIVE[:k], *MIRRORS[: 4 - k], "all", "only"]
    )
    lead = baselines["quantifier"].eq("all") * (gap + slope * (baselines["conservative_words"] - 2)) / 100
    lag = baselines["quantifier"].str.startswith("most") * rise / 4
    gain = rise + lead - lag + (random.normal(0, 0.01, len(baselines)) if rise else 0)
    curves = baselines.assign(gain=gain).merge(pd.DataFrame({"step": range(1, last + 1, 50)}), how="cross")
    gained = curves["gain"] * curves["step"] / last
    curves = curves[["condition", "run", "network", "step", "quantifier"]].assign(
        accuracy=(base + gained).astype("float32"), balanced_accuracy=0.5 + gained
    )
    provenance = {"design": design, "balanced": design != "paper", "testing": ["only", "all"], "chance": 0.5}
    predictions = pd.DataFrame() if items is None else _answers(baselines, items, random)
    tables = {"curves": curves, "baselines": baselines}
    return Predictions(
        f"LSTM {design}", "lstm", predictions, provenance | {"predictions_sha256": "0"}, tables
    )


def _answers(baselines, items, random):
    """Always right on conservative quantifiers; on the others, wrong about half the time."""
    rows = baselines.merge(items[["item", "quantifier", "truth"]])
    right = rows["conservative"] | (random.random(len(rows)) < 0.5)
    response = rows["truth"].where(right, rows["truth"].map({"true": "false", "false": "true"}))
    return pd.DataFrame(
        {"method": "ensemble", "item": rows["item"], "response": response, "covered": True}
        | {"member": rows["network"], "training_condition": rows["condition"]}
    )
