"""What ratings add to the report: means by condition, z-scores, and rank correlations."""

import math
import textwrap
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from analysis.dataset import Dataset, item_factors, levels_of
from analysis.predictors import ScoredPredictions
from analysis.report.blocks import Block, Chapter, Picture, Section, Table
from analysis.report.figures import BLUE, GREY, PHONE_INCHES, panels
from analysis.stats.estimate import Estimate, mean_of, over_both
from analysis.stats.likeness import HumanItemMeans
from analysis.stats.sampling import Sampling, covered, member_mean

MAX_PANELS, LABEL_WIDTH = 4, 22


def rating_chapter(dataset: Dataset) -> Chapter:
    if dataset.people.tests.empty:
        return Chapter()
    observed, norms = dataset.observations, dataset.people.norms
    observed = observed.assign(z=np.nan if norms else z_scores(observed))
    conditions = _by_condition(observed, dataset)
    correlations = pd.DataFrame(_correlations(model, observed, dataset) for model in dataset.scored)
    blocks = [*_condition_blocks(conditions, dataset), *_correlation_blocks(correlations, dataset)]
    methods = ["Spearman's correlation was Pearson's on ranks."] * bool(dataset.scored)
    if not norms:
        items = (
            observed.groupby("item")[["value", "z"]].mean().rename(columns={"value": "mean"}).reset_index()
        )
        caption = "Each item's mean rating, and its mean z-score by participant."
        blocks.append(Table("rating_items", caption, items, items[:30], folded=True, latex=False))
        methods.insert(
            0, "Ratings were also z-scored by participant, over test items. Tests used the raw ones."
        )
    summary = {"rating": {"conditions": conditions, "correlations": correlations}}
    pictures = [block for block in blocks if isinstance(block, Picture)]
    return Chapter(
        [Section("Ratings", blocks)],
        summary,
        methods={"analysis": methods},
        opening=[*pictures] * (not dataset.scored),
        leads=not dataset.scored,
    )


def z_scores(observed: pd.DataFrame) -> pd.Series:
    """(rating - the person's mean) / their SD. NaN for somebody whose ratings do not vary."""
    own = observed.groupby("participant")["value"]
    deviation = own.transform("std")
    return (observed["value"] - own.transform("mean")) / deviation.where(deviation > 0)


def _mean(rows: pd.DataFrame, column: str, norms: bool) -> Estimate:
    by_item = mean_of(rows.groupby("item")[column].mean())
    by_people = replace(mean_of(rows.groupby("participant")[column].mean()), value=rows[column].mean())
    return by_item if norms else over_both(by_people, by_item)


def _by_condition(observed: pd.DataFrame, dataset: Dataset) -> pd.DataFrame:
    items, rows, norms = dataset.items.set_index("item"), [], dataset.people.norms
    for factor in sorted(item_factors(dataset.items, dataset.study), key=lambda name: name != "condition"):
        cells = observed["item"].map(items[factor])
        for level in levels_of(items, factor, dataset.study) if factor != "item_set" else ():
            if len(own := observed[cells == level]):
                row = {"factor": factor, "level": level, "items": own["item"].nunique(), "ratings": len(own)}
                rows.append(
                    row | _mean(own, "value", norms).columns("mean") | _mean(own, "z", norms).columns("z")
                )
    return pd.DataFrame(rows)


def _condition_blocks(table: pd.DataFrame, dataset: Dataset) -> list[Block]:
    if table.empty:
        return []
    norms, records = dataset.people.norms, table.to_dict("records")
    shown = table[["factor", "level", "items"]].assign(
        **{
            name: [str(Estimate.from_columns(row, name)) for row in records]
            for name in ["mean", "z"][: 2 - norms]
        }
    )
    intervals = f"95% intervals over {'people and ' * (not norms)}items"
    caption = f"Mean ratings{', and z-scores by participant,' * (not norms)} with {intervals}."
    caption += (
        " Where conditions share people or item sets, overlapping intervals can hide a reliable difference."
    )
    first = table[table["factor"] == table["factor"].iloc[0]]
    models = [one for one in dataset.scored if not one.control and one.scores.nunique() > 1][: MAX_PANELS - 1]
    about = f"People's mean rating by {first['factor'].iloc[0]}, with {intervals}"
    about += ", and each model's mean on its own scale." if models else "."
    return [
        Picture("rating_conditions", about, lambda: _conditions_figure(first, models, dataset)),
        Table("rating_conditions", caption, table, shown, grouped=True),
    ]


def _conditions_figure(means: pd.DataFrame, models: list[ScoredPredictions], dataset: Dataset) -> Figure:
    figure, panes = panels(1 + len(models), 1, PHONE_INCHES, 0.75 + 0.24 * len(means))
    rows, levels = np.arange(len(means)), dataset.items.set_index("item")[means["factor"].iloc[0]]
    panes[0].hlines(rows, means["mean_low"], means["mean_high"], color=BLUE)
    panes[0].plot(means["mean"], rows, "o", color=BLUE)
    panes[0].set_xlabel("people's rating")
    if dataset.measure.bounded:
        panes[0].set_xlim(dataset.measure.limits)
    for axes, model in zip(panes[1:], models, strict=True):
        axes.plot(model.item_scores.groupby(levels).mean().reindex(means["level"]), rows, "o", color=GREY)
        axes.set_xlabel(model.title)
        axes.locator_params(axis="x", nbins=5)
    for axes in panes:
        axes.set_yticks(
            rows, [textwrap.shorten(level, LABEL_WIDTH * 2, placeholder="…") for level in means["level"]]
        )
        axes.set_ylim(len(means) - 0.5, -0.5)
    return figure


def spearman(sampling: Sampling, predictor: np.ndarray) -> Estimate:
    """Pearson's r between ranks, with its interval. Each rating's own noise is stretched as the means are."""
    at = covered(predictor)
    human = np.where(at, sampling.human, np.nan)
    if at.sum() < 2 or not np.nanstd(human) > 0:
        return Estimate(undefined="people's score does not vary")
    # Equal means differ in their last digits, and must tie.
    ranks, theirs = (pd.Series(side).round(9).rank().to_numpy() for side in (human, member_mean(predictor)))
    noise = (sampling.values - human[sampling.unit]) * np.nanstd(ranks) / np.nanstd(human)
    observed = sampling.observed.assign(value=ranks[sampling.unit] + noise)[at[sampling.unit]]
    return HumanItemMeans(replace(sampling, observed=observed), binary=False).correlation(theirs[at])


def _correlations(model: ScoredPredictions, observed: pd.DataFrame, dataset: Dataset) -> dict[str, Any]:
    sampling = dataset.means.by_unit.sampling
    standardised = observed.assign(value=observed["z"]).dropna(subset="value")
    return {
        "model": model.run.name,
        "method": model.method,
        "items": model.by_unit.n,
        **model.by_unit.columns("pearson"),
        **spearman(sampling, sampling.aligned(model.scores)).columns("spearman"),
        **replace(dataset.means, observed=standardised).correlation(model.by_member).columns("pearson_z"),
    }


def _correlation_blocks(table: pd.DataFrame, dataset: Dataset) -> list[Block]:
    if table.empty:
        return []
    shown, titles = (
        pd.DataFrame({"model": [one.marked_title for one in dataset.scored]}),
        {"pearson": "Pearson's r", "spearman": "Spearman's ρ", "pearson_z": "r with z-scores"},
    )
    for name, title in titles.items():
        if not all(map(math.isnan, table[name])):
            shown[title] = [str(Estimate.from_columns(row, name)) for row in table.to_dict("records")]
    caption = "Each model's correlation with the items' mean ratings, with uncorrected 95% intervals."
    return [Table("rating_correlations", caption, table, shown.assign(items=table["items"]))]
