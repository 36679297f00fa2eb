"""What a reader must know before believing a correlation with people."""

import pandas as pd

from analysis.chapters.likeness.results import Likeness
from analysis.dataset import Dataset
from analysis.stats.estimate import ALPHA
from analysis.stats.likeness import labels
from stimuli.support.prose import joined, listed, plural

FEW = 10
NEARLY_ALL, HARD, MOST_CATCH = 0.9, 2 / 3, 0.2


def cautions(found: Likeness, everyone: Likeness | None) -> list[str]:
    return [*_few_successes(found), *_resting_on_exclusions(found, everyone)]


def _resting_on_exclusions(found: Likeness, everyone: Likeness | None) -> list[str]:
    if not (found.models and everyone and everyone.models):
        return []
    before, after = (
        set(labels(ranked[ranked["p_holm"] < ALPHA]))
        for ranked in (found.models.ranked, everyone.models.ranked)
    )
    lost = "; ".join(sorted(map(found.title, before - after)))
    return [f"With nobody excluded, the correlation is not reliable for {lost}."] if lost else []


def _few_successes(found: Likeness) -> list[str]:
    dataset = found.dataset
    if not dataset.measure.binary or found.models is None or found.models.contenders.empty:
        return []
    easy, ranked, texts = likely_catch_items(dataset), found.models.contenders, []
    named, bases = set(labels(ranked[(ranked["p_holm"] < ALPHA) | ranked["rank"].eq(1)])), {}
    hit, miss = ("agreeing", "disagreeing") if dataset.measure.name == "agreement" else ("right", "wrong")
    for model in (one for one in dataset.models if one.label in named):
        scores = model.item_scores[model.item_scores.index.isin(dataset.observations["item"])].dropna()
        for side, items in ((hit, scores[scores > 0]), (miss, scores[scores < 1])):
            if len(items) < min(FEW, len(scores) / 4):
                catch = int(items.index.isin(easy.index).sum()) * (side == hit)
                bases[model.title] = (
                    len(items),
                    f"{plural(len(items), f'{side} answer')} in {len(scores):,}"
                    + f", {catch} of them to likely catch trials" * bool(catch),
                )
    if bases:
        # The others have no more, so one stands for all.
        title = max(bases, key=bases.__getitem__)
        others = f" That of {joined((name for name in bases if name != title), 'or')} rests on no more."
        texts.append(
            f"The correlation of {title} rests on only {bases[title][1]}.{others * (len(bases) > 1)}"
        )
    if len(easy):
        texts.append(
            f"{plural(len(easy), 'test item looks', 'test items look')} like catch trials"
            f"{_without(easy, found)}. They are {listed(easy, 5)}. If so, give them the kind catch."
        )
    return texts


def _without(easy: pd.Series, found: Likeness) -> str:
    assert found.models
    model = next(one for one in found.dataset.models if one.label == labels(found.models.contenders).iloc[0])
    rest = found.dataset.means.correlation(model.by_member.drop(easy.index, level="unit", errors="ignore"))
    if rest.n == model.by_unit.n:
        return ""
    return f", and without them the highest r {'is undefined' if rest.undefined else f'becomes {rest}'}"


def likely_catch_items(dataset: Dataset) -> pd.Series:
    """Their labels by item, where no item is marked as a catch trial.

    They are a few easy items that everybody was given while others were shared out or, failing such, a few
    that nearly everybody got in a study that is otherwise hard.
    """
    items = dataset.items[dataset.items["people"] >= FEW].set_index("item")
    usual, everybody = items["human"].median(), NEARLY_ALL * dataset.counts["included"]
    shared = (
        items["people"].ge(everybody)
        & items["human"].gt(usual)
        & (items["people"].median() < HARD * everybody)
    )
    easy = items["label"][shared if shared.any() else items["human"].ge(NEARLY_ALL) & (usual <= HARD)]
    unmarked = not dataset.people.trials["kind"].eq("catch").any()
    return easy if unmarked and len(easy) <= MOST_CATCH * len(items) else easy[:0]
