"""What a reader must know before believing a correlation with people's accuracy."""

import pandas as pd

from analysis.chapters.likeness.results import Likeness
from analysis.dataset import Dataset
from analysis.stats.estimate import ALPHA
from analysis.stats.likeness import labels
from stimuli.support.prose import listed, plural

FEW = 10
# A catch trial is one of a few items that nearly everybody gets, in a study that is otherwise hard.
NEARLY_ALL, HARD, MOST_CATCH = 0.9, 2 / 3, 0.2


def cautions(found: Likeness) -> list[str]:
    dataset = found.dataset
    if not dataset.measure.binary or found.models is None or found.models.contenders.empty:
        return []
    easy, ranked, texts = likely_catch_items(dataset), found.models.contenders, []
    named = set(labels(ranked[(ranked["p_holm"] < ALPHA) | ranked["rank"].eq(1)]))
    for model in (one for one in dataset.models if one.label in named):
        scores = model.item_scores[model.item_scores.index.isin(dataset.observations["item"])].dropna()
        for side, items in (("right", scores[scores > 0]), ("wrong", scores[scores < 1])):
            if len(items) < min(FEW, len(scores) / 4):
                catch = int(items.index.isin(easy.index).sum()) * (side == "right")
                texts.append(
                    f"The correlation of {model.title} rests on only {plural(len(items), f'{side} answer')} "
                    "in "
                    f"{len(scores):,}" + f", {catch} of them to likely catch trials" * bool(catch) + "."
                )
    if len(easy):
        texts.append(
            f"Nearly everybody scored on {plural(len(easy), 'test item')} ({listed(easy, 3)}), unlike the "
            "rest. If these are catch trials, give them the kind catch: as test items they raise the "
            "correlation of any model that gets them."
        )
    return texts


def likely_catch_items(dataset: Dataset) -> pd.Series:
    """Their labels by item, where no item is marked as a catch trial."""
    items = dataset.items[dataset.items["people"] >= FEW].set_index("item")
    easy = items["label"][items["human"] >= NEARLY_ALL]
    unmarked = not dataset.people.trials["kind"].eq("catch").any()
    return (
        easy
        if unmarked and items["human"].median() <= HARD and len(easy) <= MOST_CATCH * len(items)
        else easy[:0]
    )
