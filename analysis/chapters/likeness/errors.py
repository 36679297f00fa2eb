"""People's errors beside the models': where they fall, and what they keep of the right answer."""

import pandas as pd

from analysis.dataset import Dataset, levels_of
from stimuli.answers.lexicon import Lexicon
from stimuli.support.text import alternatives

FEATURES = ("domain", "polarity", "force")


PAGE_NAMES = {"quantificational": "in words.csv"}
"""The paper's name for that measure fits only its own paradigm."""


def feature_matches(answers: pd.DataFrame, key: str, lexicon: Lexicon) -> pd.DataFrame:
    """Whether each `response` is a word of the paradigm and, if so, which features it shares with the `key`.

    NaN where the question does not arise: all four if the key is outside the paradigm.
    """
    rows = []
    for response, right in zip(answers["response"], answers[key], strict=True):
        guess = lexicon.find(response)
        target = next(filter(None, map(lexicon.find, alternatives(right))), None)
        row = {"quantificational": guess is not None} if target else {}
        if guess and target:
            row |= {
                name: getattr(guess, name) == getattr(target, name)
                for name in FEATURES
                if getattr(target, name)
            }
        rows.append(row)
    return pd.DataFrame(rows, answers.index, ["quantificational", *FEATURES]).astype(float)


PEOPLE = "people"


def kept_features(dataset: Dataset) -> pd.DataFrame:
    """The partial metrics of all answers and of the wrong ones, where the key is a word of the paradigm."""
    task, lexicon = dataset.study.task, dataset.study.lexicon
    if not task.typed:
        return pd.DataFrame()
    keys = [key for key in dataset.items[task.key].unique() if any(map(lexicon.find, alternatives(key)))]
    answerers = {PEOPLE: dataset.people.tests} | {m.label: m.answers for m in dataset.models}
    rows = []
    for who, answers in answerers.items():
        answers = answers.loc[answers[task.key].isin(keys), ["response", task.key, "correct"]]
        distinct = answers.fillna({"response": ""}).value_counts(sort=False).reset_index(name="times")
        matches = feature_matches(distinct, task.key, lexicon)
        for which, times in (
            ("wrong", distinct["times"] * (distinct["correct"] == 0)),
            ("all", distinct["times"]),
        ):
            if times.sum():
                shares = matches.mul(times, axis=0).sum() / matches.notna().mul(times, axis=0).sum()
                rows.append({"answers": which, "who": who, "n": int(times.sum()), **shares})
    table = pd.DataFrame(rows)
    return table.sort_values("answers", ascending=False, kind="stable") if rows else table


def error_rates(dataset: Dataset) -> pd.DataFrame:
    """By the task's factors and the right answer's polarity and force, over the answered items."""
    task, lexicon = dataset.study.task, dataset.study.lexicon
    items = dataset.items[dataset.items["people"] > 0].set_index("item")
    groups = items[list(dict.fromkeys([*task.predictors, *task.factors]))]
    if task.typed:
        words = {
            key: next(filter(None, map(lexicon.find, alternatives(key))), None)
            for key in set(items[task.key])
        }
        for feature in ("polarity", "force"):
            values = {key: getattr(word, feature, "") for key, word in words.items()}
            groups = groups.assign(**{f"answer's {feature}": items[task.key].map(values)})
    scores = {PEOPLE: items["human"]} | {model.label: model.item_scores for model in dataset.models}
    errors = 1 - pd.DataFrame(scores).reindex(items.index)
    tables = []
    for factor in groups:
        if len(levels := levels_of(groups, factor, dataset.study)) > 1:
            grouped = errors.groupby(groups[factor])
            table = pd.concat([grouped.size().rename("items"), grouped.mean()], axis=1).reindex(levels)
            tables.append(pd.concat({factor.replace("_", " "): table}, names=["factor", "level"]))
    return pd.concat(tables).reset_index() if tables else pd.DataFrame()
