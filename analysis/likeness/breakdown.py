"""People's errors beside the models': where they fall, and what they keep of the right answer."""

import pandas as pd

from analysis.findings import Findings, levels_of
from analysis.partial_metrics import feature_matches
from stimuli.support.text import alternatives

PEOPLE = "people"


def kept_features(findings: Findings) -> pd.DataFrame:
    """The partial metrics of all answers and of the wrong ones, where the key is a word of the paradigm."""
    task, lexicon = findings.study.task, findings.study.lexicon
    if not task.typed:
        return pd.DataFrame()
    keys = [key for key in findings.items[task.key].unique() if any(map(lexicon.find, alternatives(key)))]
    answerers = {PEOPLE: findings.people.tests} | {m.label: m.answers for m in findings.machines}
    rows = []
    for who, answers in answerers.items():
        answers = answers.loc[answers[task.key].isin(keys), ["response", task.key, "correct"]]
        distinct = answers.fillna({"response": ""}).value_counts(sort=False).reset_index(name="times")
        matches = feature_matches(distinct.rename(columns={task.key: "b_star"}), lexicon)
        for which, times in (
            ("wrong", distinct["times"] * (distinct["correct"] == 0)),
            ("all", distinct["times"]),
        ):
            if times.sum():
                shares = matches.mul(times, axis=0).sum() / matches.notna().mul(times, axis=0).sum()
                rows.append({"answers": which, "who": who, "n": int(times.sum()), **shares})
    table = pd.DataFrame(rows)
    return table.sort_values("answers", ascending=False, kind="stable") if rows else table


def error_rates(findings: Findings) -> pd.DataFrame:
    """By the task's factors and the right answer's polarity and force, over the answered items."""
    task, lexicon = findings.study.task, findings.study.lexicon
    items = findings.items[findings.items["people"] > 0].set_index("item")
    groups = items[list(dict.fromkeys([*task.predictors, *task.factors]))]
    if task.typed:
        words = {
            key: next(filter(None, map(lexicon.find, alternatives(key))), None)
            for key in set(items[task.key])
        }
        for feature in ("polarity", "force"):
            values = {key: getattr(word, feature, "") for key, word in words.items()}
            groups = groups.assign(**{f"answer's {feature}": items[task.key].map(values)})
    scores = {PEOPLE: items["human"]} | {machine.label: machine.scores for machine in findings.machines}
    errors = 1 - pd.DataFrame(scores).reindex(items.index)
    tables = []
    for factor in groups:
        if len(levels := levels_of(groups, factor, findings.study)) > 1:
            grouped = errors.groupby(groups[factor])
            table = pd.concat([grouped.size().rename("items"), grouped.mean()], axis=1).reindex(levels)
            tables.append(pd.concat({factor.replace("_", " "): table}, names=["factor", "level"]))
    return pd.concat(tables).reset_index() if tables else pd.DataFrame()
