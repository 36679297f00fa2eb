"""The report on analogies: the paper's Figure 2 and Table 3 for each model, and its partial metrics."""

from dataclasses import replace
from typing import Any

import pandas as pd
from matplotlib.figure import Figure

from analysis.chapters.likeness.errors import PAGE_NAMES
from analysis.dataset import Dataset, levels_of
from analysis.predictors import ScoredPredictions
from analysis.report.blocks import Block, Chapter, Picture, Section, Table, Text
from analysis.report.figures import heatmap, panels, scatter
from analysis.stats.correlation import MIN_POINTS, r_text
from analysis.tasks.analogy.linzen import beside_the_paper, partial_metrics
from analysis.tasks.analogy.skipgram.chapter import skipgram_chapter
from analysis.tasks.analogy.skipgram.sweep import METHODS
from stimuli.support.files import file_stem
from stimuli.support.prose import listed, plural
from stimuli.support.text import alternatives

MAX_PANELS = 3
ERRORS_PER_DOMAIN = 4
ERRORS_WITHOUT_DOMAINS = 20


def analogy_chapter(dataset: Dataset) -> Chapter:
    each = [_model(dataset, main) for main in dataset.main_models]
    sweeps = skipgram_chapter(dataset)
    sections = [*sweeps.sections, _overview(dataset), *each, beside_the_paper(dataset)]
    return replace(sweeps, sections=sections, methods={"models": _methods(dataset)})


def _methods(dataset: Dataset) -> list[str]:
    sentences = []
    if any(model.method == "offset" for model in dataset.models):
        sentences.append(
            "Following Linzen, Dupoux and Spector (2016), word representations answered a : a* :: b : ? with "
            "the word nearest to b (baseline), the word nearest to a* − a + b (offset), and the word that "
            "maximised the multiplicative combination of its three cosine similarities (multiplication); the "
            "question's own words and their synonyms could not be the answer."
        )
    if any(model.answers["item"].duplicated().any() for model in dataset.models):
        sentences.append("An ensemble's score on an item was the mean over its networks.")
    return sentences


def _method_name(model: ScoredPredictions) -> str:
    return f"“{model.method}” prompt" if model.run.kind == "language-model" else f"{model.method} method"


def _domains(dataset: Dataset) -> tuple[list[str], list[str]]:
    source, target = (levels_of(dataset.items, name, dataset.study) for name in dataset.study.task.factors)
    return source, target


def _overview(dataset: Dataset) -> Section:
    human = dataset.group_means(dataset.human)
    if not dataset.models:
        if human.empty:
            return Section("")

        def draw() -> Figure:
            figure, (axes,) = panels(1, 1, 4.4, 4)
            heatmap(axes, human, *_domains(dataset), "People")
            return figure

        return Section("By domain pair", [Picture("domain_pairs", f"People's {dataset.measure.name}.", draw)])
    table = pd.DataFrame(
        {
            "model": model.run.name,
            "method": model.method,
            **partial_metrics(model.answers, dataset.study.lexicon),
        }
        for model in dataset.models
    ).rename(columns={"accuracy": dataset.measure.name})
    shown = table.dropna(axis=1, how="all")
    meanings = {
        "mean_rank": "The mean rank is over the right answers among the 100 nearest words.",
        "quantificational": "Of the guesses that are in words.csv, domain, polarity and force are the "
        "shares that match the right answer's.",
        "trivial": "Trivial is how often the nearest word was a, a*, b or a synonym, none of which may be "
        "the guess.",
    }
    caption = " ".join(
        ["Partial successes.", *(text for column, text in meanings.items() if column in shown)]
    )
    if any(run.kind == "lstm" for run in dataset.runs):
        caption += " An LSTM knows only the words of words.csv, so its rates do not compare with vectors'."
    shown = shown.rename(columns=PAGE_NAMES)
    return Section("Each model", [Table("partial_metrics", caption, table, shown, grouped=True)])


def _model(dataset: Dataset, main: ScoredPredictions) -> Section:
    run = main.run
    models = [model for model in dataset.models if model.run is run]
    blocks: list[Block] = [Text(caveat) for caveat in run.provenance.get("caveats", []) if run.kind != "own"]
    lacking = sorted({word for cell in run.table.get("missing", []) for word in alternatives(cell)})
    if lacking:
        asked = run.tables["answers"]["item"].nunique() if run.is_skipgram_sweep else len(dataset.items)
        blocks.append(
            Text(
                f"It has the three words of {len(main.scores):,} of the "
                f"{plural(asked, 'test item')} put to it, and is scored on those. "
                f"It lacks {plural(len(lacking), 'word')}: {listed(lacking, 60)}."
            )
        )
    elif len(main.scores) < len(dataset.items) and not run.is_skipgram_sweep:
        asked_items = plural(len(dataset.items), "test item")
        blocks.append(Text(f"It answered {len(main.scores):,} of the {asked_items}, and is scored on those."))
    stem = file_stem(run.name)
    if sections := run.provenance.get("sections"):
        blocks.append(_benchmark_sections(sections, stem))
    models = models[:MAX_PANELS]
    if main.by_group.n >= MIN_POINTS:
        caption = (
            f"Mean item {dataset.measure.name} by source and target domain, and the {_method_name(main)} "
            "against people, after Figure 2 of Linzen et al. (2016). A point's area shows how many coincide."
        )
        blocks.append(Picture(f"figure2_{stem}", caption, lambda: _figure_2(dataset, models, main)))
    elif main.by_unit.n >= MIN_POINTS:
        caption = "Each method against people, item by item. A point's area shows how many items coincide."
        blocks.append(Picture(f"items_{stem}", caption, lambda: _item_figure(dataset, models)))
    elif not dataset.answered and len(dataset.group_means(main.scores)) > 1:
        caption = "Mean item accuracy by source and target domain, after Figure 2 of Linzen et al. (2016)."
        blocks.append(Picture(f"figure2_{stem}", caption, lambda: _heatmaps(dataset, models)))
    if (errors := _errors(dataset, main, stem)) is not None:
        blocks.append(errors)
    return Section(run.name, blocks, level=3)


def _benchmark_sections(sections: list[dict[str, Any]], stem: str) -> Table:
    counts = pd.DataFrame(sections).set_index("section")
    counts = pd.concat([counts, counts.sum().to_frame("all sections").T]).rename_axis("section")
    shown = counts[["questions", "scored"]].join(counts[list(METHODS)].div(counts["scored"], axis=0))
    caption = (
        "Accuracy as word2vec and gensim count it, for comparison with published scores: each line of the "
        "file counts, repeats too, and is scored only if the vectors have all four of its words."
    )
    data = shown.join(counts[list(METHODS)].add_suffix("_correct")).reset_index()
    return Table(f"sections_{stem}", caption, data, shown.reset_index(), of_people=False)


def _axis_labels(dataset: Dataset, model: ScoredPredictions) -> tuple[str, str]:
    return f"{model.method} {dataset.measure.name}", f"people's {dataset.measure.name}"


def _figure_2(dataset: Dataset, models: list[ScoredPredictions], main: ScoredPredictions) -> Figure:
    figure, axes = panels(2, 2 if len(models) == 1 else 3)
    human = dataset.human
    maps = [(model.method.capitalize(), model.scores) for model in models]
    for panel, (title, scores) in zip(axes, maps, strict=False):
        heatmap(panel, dataset.group_means(scores), *_domains(dataset), title)
    for unused in axes[len(maps) : -3]:
        unused.set_axis_off()
    heatmap(axes[-3], dataset.group_means(human), *_domains(dataset), "People")
    both = pd.DataFrame({"model": main.scores, "human": human}).dropna()
    labels = _axis_labels(dataset, main)
    by_group = [dataset.group_means(both[side]) for side in both]
    scatter(axes[-2], by_group[0], by_group[1], f"By domain pair\n{r_text(main.by_group, why=False)}", labels)
    scatter(axes[-1], main.scores, human, f"By item\n{r_text(main.by_unit, why=False)}", labels)
    return figure


def _heatmaps(dataset: Dataset, models: list[ScoredPredictions]) -> Figure:
    figure, axes = panels(1, len(models))
    for panel, model in zip(axes, models, strict=True):
        heatmap(panel, dataset.group_means(model.scores), *_domains(dataset), model.method.capitalize())
    return figure


def _item_figure(dataset: Dataset, models: list[ScoredPredictions]) -> Figure:
    figure, axes = panels(1, len(models))
    for panel, model in zip(axes, models, strict=True):
        scatter(
            panel,
            model.scores,
            dataset.human,
            r_text(model.by_unit, why=False),
            _axis_labels(dataset, model),
        )
    return figure


def _errors(dataset: Dataset, model: ScoredPredictions, stem: str) -> Table | None:
    wrong = model.answers[model.answers["correct"] == 0].drop(columns="b_star")
    if wrong.empty:
        return None
    errors = wrong.merge(dataset.items[["item", "a", "a_star", "b", "expected", "target_domain"]])
    columns = [
        "target_domain",
        "a",
        "a_star",
        "b",
        "expected",
        "response",
        "second",
        "third",
        "rank",
        "member",
    ]
    errors = errors[[column for column in columns if column in errors]]
    errors = errors.astype({column: "Int64" for column in ("rank", "member") if column in errors})
    has_domains = errors["target_domain"].ne("").any()
    most = ERRORS_PER_DOMAIN if has_domains else ERRORS_WITHOUT_DOMAINS
    sample = errors.sample(frac=1, random_state=dataset.study.seed % 2**32).drop_duplicates(
        ["a", "a_star", "b"]
    )
    sample = sample.groupby("target_domain").head(most).sort_values("target_domain", kind="stable")
    sample = sample.drop(columns=["member", *([] if has_domains else ["target_domain"])], errors="ignore")
    what = "errors" if dataset.measure.name == "accuracy" else "disagreements with people"
    guesses = ", with its first three guesses" if "third" in sample else ""
    caption = (
        f"A random sample of the {_method_name(model)}'s {what}, after Table 3 of Linzen et al. "
        f"(2016){guesses}."
    )
    if dataset.measure.name == "accuracy" and "rank" in sample:
        caption += " The rank is the right answer's; a dash means that it is not in the top 100."
    else:
        sample = sample.drop(columns="rank", errors="ignore")
    shown = sample.rename(columns={"a_star": "a*", "response": "first" if "second" in sample else "answer"})
    return Table(f"errors_{stem}", caption, errors, shown, folded=model.run.kind != "vectors")
