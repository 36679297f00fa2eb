"""The figures of one model on analogies, after Figure 2 of Linzen et al. (2016)."""

from collections.abc import Sequence

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from analysis.dataset import Dataset, levels_of
from analysis.predictors import ScoredPredictions
from analysis.report.figures import heatmap, panels, scatter
from analysis.stats.estimate import Estimate


def _grid(count: int) -> tuple[Figure, list[Axes]]:
    """Two panels to a row, so that the text stays legible on a phone."""
    figure, axes = panels(-(-count // 2), min(count, 2), width=2.9 if count > 1 else 4, height=2.8)
    for unused in axes[count:]:
        unused.set_axis_off()
    return figure, axes[:count]


def _maps(dataset: Dataset, axes: Sequence[Axes], scores: dict[str, pd.Series]) -> None:
    source, target = (levels_of(dataset.items, name, dataset.study) for name in dataset.study.task.factors)
    for panel, (title, values) in zip(axes, scores.items(), strict=True):
        heatmap(panel, dataset.group_means(values), source, target, title)


def _axis_labels(dataset: Dataset, model: ScoredPredictions) -> tuple[str, str]:
    return f"{model.method} {dataset.measure.name}", f"people's {dataset.measure.name}"


def _title(found: Estimate, by: str) -> str:
    return f"By {by}, n = {found.n:,}\n" + ("r undefined" if found.undefined else f"r = {found}")


def by_method(models: Sequence[ScoredPredictions]) -> dict[str, pd.Series]:
    return {model.method[:1].upper() + model.method[1:]: model.scores for model in models}


def heatmaps(dataset: Dataset, scores: dict[str, pd.Series]) -> Figure:
    figure, axes = _grid(len(scores))
    _maps(dataset, axes, scores)
    return figure


def figure_2(dataset: Dataset, models: Sequence[ScoredPredictions], main: ScoredPredictions) -> Figure:
    figure, (*maps, people, pairs, items) = _grid(len(models) + 3)
    _maps(dataset, maps, by_method(models))
    _maps(dataset, [people], {"People": dataset.human})
    both = pd.DataFrame({"model": main.scores, "human": dataset.human}).dropna()
    labels = _axis_labels(dataset, main)
    model_means, human_means = (dataset.group_means(both[side]) for side in both)
    scatter(pairs, model_means, human_means, _title(main.by_group, "domain pair"), labels)
    scatter(items, main.scores, dataset.human, _title(main.by_unit, "item"), labels)
    return figure


def item_figure(dataset: Dataset, models: Sequence[ScoredPredictions]) -> Figure:
    figure, axes = _grid(len(models))
    for panel, model in zip(axes, models, strict=True):
        title = _title(model.by_unit, "item")
        scatter(panel, model.scores, dataset.human, title, _axis_labels(dataset, model))
    return figure
