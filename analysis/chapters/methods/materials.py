"""Materials: the items, their conditions, and how they were shared among lists."""

import pandas as pd

from analysis.dataset import Dataset, levels_of
from stimuli.support.prose import joined, plural

OTHER_KINDS = ("practice", "catch", "filler")
MAX_NAMED_LEVELS = 12


def materials(dataset: Dataset) -> list[str]:
    """Of the items that were answered, if anybody has answered."""
    items, trials, task = dataset.items, dataset.people.trials, dataset.study.task
    if dataset.answered:
        items = items[items["item"].isin(trials["item"].unique())]
    kinds = trials.drop_duplicates("item")["kind"].value_counts()
    counts = [plural(len(items), "test item")]
    counts += [plural(int(kinds[kind]), f"{kind} item") for kind in OTHER_KINDS if kind in kinds]
    sentences = [f"The materials were {joined(counts)}.", *filter(None, [task.item_description])]
    if unseen := len(dataset.items) - len(items):
        sentences.append(f"Nobody answered the study's other {plural(unseen, 'test item')}.")
    factors = dict.fromkeys([task.stratify_by, *task.groups, *task.predictors, "condition"])
    if varied := [text for name in factors if name in items and (text := _levels(items, name, dataset))]:
        sentences.append(f"Test items varied in {joined(varied)}.")
    # Norms do not show who met which item.
    tests = trials[trials["kind"].eq("test") & (not dataset.people.norms)]
    return [*sentences, *_item_sets(items, tests), *_lists(tests)]


def span(counts: pd.Series, noun: str) -> str:
    """Such as "36 items" or "24 to 60 items"."""
    least, most = int(counts.min()), int(counts.max())
    return ("" if least == most else f"{least:,} to ") + plural(most, noun)


def _levels(items: pd.DataFrame, factor: str, dataset: Dataset) -> str:
    levels = levels_of(items, factor, dataset.study)
    if len(levels) < 2:
        return ""
    if factor == dataset.study.task.stratify_by:
        levels = list(map(dataset.stratum_title, levels))
    named = ", ".join(levels) if len(levels) <= MAX_NAMED_LEVELS else plural(len(levels), "level")
    return f"{factor.replace('_', ' ')} ({named})"


def _item_sets(items: pd.DataFrame, tests: pd.DataFrame) -> list[str]:
    """A Latin square is claimed only if the answers show one."""
    if "item_set" not in items or (members := items[items["item_set"] != ""]).empty:
        return []
    sizes = members.groupby("item_set").size()
    which = "They" if len(members) == len(items) else f"Of these, {len(members):,}"
    sentence = f"{which} formed {plural(len(sizes), 'item set')} of {span(sizes, 'version')}"
    seen = tests[["participant", "item"]].merge(members.filter(["item", "item_set", "condition"]))
    if seen.empty or sizes.max() < 2 or seen.duplicated(["participant", "item_set"]).any():
        return [f"{sentence}."]
    if "condition" in seen and _rotates(seen):
        sentence += ", whose conditions were rotated over participants in a Latin square"
    return [f"{sentence}. Nobody answered more than one version of a set."]


def _rotates(seen: pd.DataFrame) -> bool:
    """Whether every set was met in several conditions, and most people met theirs about equally often."""
    met = seen.groupby(["participant", "condition"]).size().unstack(fill_value=0)
    balanced = (met.max(axis=1) - met.min(axis=1)).le(1)
    return bool(seen.groupby("item_set")["condition"].nunique().gt(1).all() and balanced.mean() > 0.5)


def _lists(tests: pd.DataFrame) -> list[str]:
    if "list" not in tests or tests["list"].isna().any() or tests["list"].nunique() < 2:
        return []
    placed = tests.drop_duplicates(["list", "item"])
    sizes = placed.groupby("list").size()
    once = ", and no test item was in two lists" * placed["item"].is_unique
    return [
        f"The answers came from {plural(len(sizes), 'list')}, each with {span(sizes, 'test item')}{once}."
    ]
