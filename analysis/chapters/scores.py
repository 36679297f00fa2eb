"""Each model's score and its correlation with people's, overall and by kind of item."""

import math
from dataclasses import replace
from typing import Any

import pandas as pd
from matplotlib.figure import Figure

from analysis.baselines import KIND
from analysis.dataset import Dataset, item_factors, levels_of
from analysis.predictors import ScoredPredictions, chance_text
from analysis.report.blocks import Block, Chapter, Picture, Section, Table, Text
from analysis.report.figures import panels, scatter
from analysis.stats.estimate import Estimate
from analysis.word_regression import slope_unit, sloped, word_regression
from stimuli.support.prose import joined, plural

MAX_SCORE_ROWS = 6
MAX_PANELS, PANELS_IN_A_ROW = 6, 2


def scores_chapter(dataset: Dataset) -> Chapter:
    records = [_record(model, dataset) for model in dataset.scored]
    missing = [{"model": name, "reason": reason} for name, reason in dataset.missing.items()]
    chapter = Chapter(
        summary={"models": records, "missing_models": missing},
        methods={"models": _coverage(dataset), "analysis": _correlated(dataset)},
    )
    if dataset.left_to_the_task:
        return chapter
    blocks = (
        [_table(dataset, records), *_group_scopes(dataset), *_caveats(dataset), *_against_people(dataset)]
        if records
        else []
    )
    return replace(
        chapter,
        sections=[Section("Models' scores", blocks), Section("By kind of item", _by_factor(dataset))],
        opening=[own] if (own := _own_scores(dataset)) else [],
        terminal=_lines(own.data) if own else [],
    )


def pooled(table: Table, dataset: Dataset) -> Table:
    """A table over all test items is folded away, under a warning, where that mixes unlike things."""
    warning = dataset.pooling_warning
    return replace(table, caption=f"{table.caption} {warning}", folded=True) if warning else table


def _record(model: ScoredPredictions, dataset: Dataset) -> dict[str, Any]:
    binary, mean = dataset.measure.binary, model.scores.mean()
    marked = binary and model.responds
    record = {
        "model": model.run.name,
        "kind": model.run.kind,
        "method": model.method,
        "items": len(dataset.items),
        "covered": len(model.item_scores),
        "correct": round(model.scores.sum(), 9) if marked else None,
        "accuracy": mean if marked else None,
        "human_accuracy": model.human_mean if binary else None,
        **({} if binary else {"mean": mean, "human_mean": model.human_mean}),
        "chance": model.run.provenance.get("chance"),
    }
    for name, found in (("r", model.by_unit), ("r_domain_pair", model.by_group)):
        interval = None if found.undefined else [found.low, found.high]
        record |= {name: found.value, f"{name}_n": found.n, f"{name}_ci": interval, f"{name}_p": found.p}
    return record | {"control": model.control, "over": model.by_unit.over}


def _interval(found: Estimate) -> str:
    return f"undefined, n = {found.n}: {found.undefined}" if found.undefined else f"{found}, n = {found.n}"


def _table(dataset: Dataset, records: list[dict[str, Any]]) -> Table:
    task, measure = dataset.study.task, dataset.measure
    what = measure.name if measure.binary else f"mean {measure.name}"
    by_group = any(model.by_group.n for model in dataset.scored)
    rows = []
    for model in dataset.scored:
        row: dict[str, Any] = {
            "model": model.run.short_name,
            "method": model.method + " (control)" * model.control,
        }
        row["covered"] = f"{len(model.item_scores):,} of {len(dataset.items):,}"
        row[what] = model.scores.mean() if model.responds else math.nan
        if measure.binary:
            row["chance"] = _chance(model)
        if dataset.answered:
            row |= {"people": model.human_mean, f"r by {task.unit}": _interval(model.by_unit)}
            row |= {f"r by {task.group_name}": _interval(model.by_group)} if by_group else {}
        rows.append(row)
    data = pd.DataFrame(records)
    for name in ("r", "r_domain_pair"):
        data[[f"{name}_low", f"{name}_high"]] = [ends or [None, None] for ends in data.pop(f"{name}_ci")]
    caption = f"Each model's {what} on the test items that it covers"
    if dataset.answered:
        caption += (
            ", people's on the same items, and Pearson's correlation between the two, with its 95% interval"
        )
    caption += "."
    if len(dataset.models) < len(dataset.scored):
        caption += " A model that gives numbers but no response has a row for each column of them."
    if any(run.is_skipgram_sweep for run in dataset.runs):
        caption += " A sweep stands here by its best setting. Its own section counts every item."
    return pooled(Table("models", caption, data, pd.DataFrame(rows), grouped=True), dataset)


def _group_scopes(dataset: Dataset) -> list[Block]:
    """The section on likeness has those of the correlations by unit."""
    names: dict[str, dict[str, None]] = {}
    for model in (one for one in dataset.scored if one.by_group.over and not dataset.pooling_warning):
        names.setdefault(model.by_group.over, {})[model.run.short_name] = None
    by = dataset.study.task.group_name
    return [
        Text(f"By {by}, the intervals of {joined(own)} generalise over {over}.", "note")
        for over, own in names.items()
    ]


def _caveats(dataset: Dataset) -> list[Block]:
    """On a researcher's own models, and those with no prompt. Others stand in their own sections."""
    runs = [
        run
        for run in dataset.runs
        if run.kind == "own" or (dataset.study.task.computed and not run.provenance.get("examples"))
    ]
    return [
        Text(f"{run.short_name}: {text}", "note")
        for run in runs
        for text in run.provenance.get("caveats", [])
    ]


def _against_people(dataset: Dataset) -> list[Block]:
    """Numbers are plotted here. Right and wrong answers say more in a task's own figures."""
    measure, unit = dataset.measure, dataset.study.task.unit
    models = [
        one for one in dataset.scored if not (one.by_unit.undefined or (measure.binary and one.responds))
    ]

    def draw() -> Figure:
        shown = models[:MAX_PANELS]
        rows, columns = math.ceil(len(shown) / PANELS_IN_A_ROW), min(len(shown), PANELS_IN_A_ROW)
        figure, panes = panels(rows, columns, 2.5, 2.5)
        for axes, model in zip(panes, shown, strict=False):
            labels = (
                f"{model.method}: {measure.name}" if model.responds else model.method,
                f"people's {measure.name}",
            )
            title = f"{model.run.short_name}, n = {model.by_unit.n:,}\nr = {model.by_unit}"
            scatter(axes, model.scores, dataset.human, title, labels, measure.limits, model.responds)
        for unused in panes[len(shown) :]:
            unused.set_axis_off()
        return figure

    caption = f"Each model against people's mean {measure.name}, {unit} by {unit}."
    caption += f" The first {MAX_PANELS} are shown." if len(models) > MAX_PANELS else ""
    return [Picture("models", f"{caption} {dataset.pooling_warning}".strip(), draw)] if models else []


def _by_factor(dataset: Dataset) -> list[Block]:
    items, study = dataset.items, dataset.study
    tables = {
        factor: dataset.means_by(factor).reindex(levels_of(items, factor, study))
        for factor in item_factors(items, study)
        if factor not in study.task.unlisted_factors(items)
    }
    if not tables:
        return []
    table = pd.concat(tables, names=["factor", "level"]).reset_index()
    main = dataset.main_models
    caption = (
        f"Mean item {dataset.measure.name} in each group of items, for a model over those that it covers."
    )
    if dataset.measure.binary:
        chances = [f"People, {dataset.guessing_text}"] if dataset.answered else []
        chances += [
            f"{one.run.short_name}, chance {chance_text(one.run.provenance.get('chance'))}" for one in main
        ]
        caption += f" {'; '.join(chances)}." if chances else ""
    # One column a model keeps the page readable; the file has every method.
    columns = ["people", *(model.label for model in main)]
    if not dataset.answered:  # Then there is room for coverage and, for a single model, all its methods.
        listed = dataset.models if len(main) == 1 else main
        columns = list(
            dict.fromkeys(name for one in listed for name in (f"{one.run.name}: covered", one.label))
        )
    shown = table[["factor", "level", "items", *columns]].assign(factor=table["factor"].str.replace("_", " "))
    return [Table("by_factor", f"{caption} {dataset.pooling_warning}".strip(), table, shown, grouped=True)]


def _chance(model: ScoredPredictions) -> str:
    return chance_text(model.run.provenance.get("chance")) if model.responds else "–"


def _own_scores(dataset: Dataset) -> Table | None:
    """For the first screen: people's score and each model's, in each form. With many, controls give way."""
    measure, people = dataset.measure, dataset.answered and not dataset.people.tests.empty
    choices = (dataset.scored, [model for model in dataset.scored if not model.control])
    models = next(
        (some for some in choices if len(some) <= MAX_SCORE_ROWS),
        dataset.main_models or dataset.scored[:MAX_SCORE_ROWS],
    )
    if not (people or models):
        return None
    who = ["people"] * people + [model.marked_title for model in models]
    table, what = pd.DataFrame({"who": who}), "mean " * (not measure.binary) + measure.name
    for form, within in dataset.strata.items():
        means = {model.label: model.scores.mean() for model in within.models}
        name = dataset.stratum_title(form) if form else what
        table[name] = [within.human_mean] * people + [means.get(model.label, math.nan) for model in models]
    caption = f"People's and each model's {what}, on the test items that each answered."
    if measure.binary:
        table["guessing"] = [f"{dataset.guessing[1]:.2f}"] * people + list(map(_chance, models))
        caption += " Guessing is chance for a model" * bool(models) or " Guessing is"
        best = (
            "the answer that agrees most often"
            if measure.name == "agreement"
            else "the commonest right answer"
        )
        theirs = "choosing at random" if dataset.guessing[0] == "chance" else f"always giving {best}"
        caption += f"{', and for people' * bool(models)} {theirs}" * people + "."
    if people and not all(model.responds for model in models):
        table["r"] = [math.nan, *(model.by_unit.value for model in models)]
        caption += " A model that gives a value and no answer has its correlation with people, r."
    if people and (with_slopes := sloped(dataset)):
        fitted, unit = word_regression(dataset), slope_unit(*with_slopes)
        slopes = {one.label: fitted.slope(fitted.lags(one.by_member)).value for one in with_slopes}
        table["slope"] = [math.nan, *(slopes.get(model.label, math.nan) for model in models)]
        caption += (
            f" Unlike r, its slope in {measure.symbol} a {unit} holds the baselines and position constant."
        )
    table["items"] = [dataset.observations["item"].nunique()] * people + [
        len(one.item_scores) for one in models
    ]
    return Table("scores", caption, table, of_people=people)


def _lines(table: pd.DataFrame) -> list[str]:
    width = table["who"].str.len().max()
    table = table.assign(who=table["who"].str.ljust(width)).rename(columns={"who": ""})
    return table.to_string(index=False, na_rep="–", float_format="{:.2f}".format).splitlines()


def _coverage(dataset: Dataset) -> list[str]:
    sentences = []
    main = [model for model in dataset.main_models if model.run.kind != KIND]
    if covered := [f"{len(model.item_scores):,} for {model.run.short_name}" for model in main]:
        sentences.append(
            f"Each model was scored{' in the same way' if dataset.answered else ''} on as many of the "
            f"{plural(len(dataset.items), 'test item')} as it could answer: {joined(covered)}."
        )
    valued = [one for one in dataset.scored if not one.responds and one.run.kind != KIND]
    if values := [
        f"{one.method} from {one.run.short_name} ({plural(len(one.item_scores), 'item')})" for one in valued
    ]:
        sentences.append(f"We took {joined(values)} as {'predictors' if len(values) > 1 else 'a predictor'}.")
    if any(one.run.kind == KIND for one in dataset.scored):
        mean = "mean " * (dataset.study.task.unit == "item")
        sentences.append(f"Length and {mean}word frequency (on wordfreq's Zipf scale) were baselines.")
    return sentences + ([f"We could not run {joined(dataset.missing)}."] if dataset.missing else [])


def _correlated(dataset: Dataset) -> list[str]:
    task = dataset.study.task
    if all(model.by_unit.undefined for model in dataset.scored):
        return []
    by_group = any(not model.by_group.undefined for model in dataset.scored)
    by = task.unit + f" and by {task.group_name}" * by_group
    return [f"People's and models' scores were correlated by {by}."] * by_group
