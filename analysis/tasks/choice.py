"""What choices add to the report: how often each option was taken, beside each model's probability of it."""

import math
from dataclasses import replace
from typing import Any

import pandas as pd

from analysis.dataset import Dataset
from analysis.predictors import ScoredPredictions
from analysis.report.blocks import Block, Chapter, Section, Table
from analysis.stats.estimate import Estimate
from stimuli.answers.scoring import normalised

SHOWN_ROWS = 60


def choice_chapter(dataset: Dataset) -> Chapter:
    if dataset.people.tests.empty or dataset.people.norms:
        return Chapter()
    study, trials = dataset.study, dataset.people.trials
    trials = trials[trials["included"] & trials["kind"].eq("test")]
    given = normalised(trials["response"], study.task, study.lexicon)
    items = dataset.items[dataset.items["item"].isin(trials["item"])].to_dict("records")
    options = pd.DataFrame(
        [
            (item["item"], at, text, text == item["key"])
            for item in items
            for at, text in enumerate(study.task.options(item), 1)
        ],
        columns=["item", "number", "option", "is_key"],
    )
    places = pd.MultiIndex.from_frame(options[["item", "option"]])
    options["people"] = given.groupby(trials["item"]).value_counts().reindex(places, fill_value=0).to_numpy()
    options["share"] = options["people"] / options.groupby("item")["people"].transform("sum")
    firsts = options[options["number"] == 1].set_index("item")["option"]
    keyless = firsts[firsts.index.isin(dataset.items["item"][dataset.items["key"] == ""])]
    rows = []
    for model in dataset.models:
        if shares := model.option_probabilities:
            options[model.label] = [shares.get(item, {}).get(text, math.nan) for item, text in places]
            rows += [_first_option(model, shares, keyless, trials.assign(given=given), dataset)] * bool(
                len(keyless)
            )
    caption = "How many people took each option, their share, and each model's probability among the options."
    shown = options.drop(columns="item")[:SHOWN_ROWS]
    blocks: list[Block] = [Table("choice_options", caption, options, shown, folded=True)]
    if rows:
        caption = (
            "Where there is no key: the correlation between people's share for the first option and the "
            "model's probability of it, with an uncorrected 95% interval."
        )
        page = [
            {
                "model": row["model"] + ", " + row["method"],
                "r": str(Estimate.from_columns(row, "r")),
                "items": row["items"],
                "generalises over": row["over"],
            }
            for row in rows
        ]
        blocks.insert(0, Table("choice_preferences", caption, pd.DataFrame(rows), pd.DataFrame(page)))
    return Chapter([Section("Options", blocks)], {"choice": {"preferences": rows}})


def _first_option(
    model: ScoredPredictions,
    shares: dict[str, dict[str, float]],
    firsts: pd.Series,
    trials: pd.DataFrame,
    dataset: Dataset,
) -> dict[str, Any]:
    trials = trials[trials["item"].isin(firsts.index) & trials["given"].ne("")]
    took = trials["given"].eq(trials["item"].map(firsts)).astype(float)
    observed = trials.filter(["participant", "list", "item"]).assign(unit=trials["item"], value=took)
    own = pd.Series(
        {item: shares[str(item)][text] for item, text in firsts.items() if text in shares.get(str(item), {})},
        dtype=float,
    )
    found = replace(dataset.means, observed=observed).correlation(own)
    return {
        "model": model.run.name,
        "method": model.method,
        "items": found.n,
        **found.columns("r"),
        "over": found.over,
    }
