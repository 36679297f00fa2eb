"""The report on analogies: the paper's Figure 2 and Table 3 for each model, and its partial metrics."""

from dataclasses import replace
from typing import Any

import pandas as pd
from matplotlib.figure import Figure

from analysis.chapters.likeness.errors import PAGE_NAMES
from analysis.dataset import Dataset, levels_of
from analysis.predictors import ModelRun, ScoredPredictions
from analysis.report.blocks import Block, Picture, Section, Table, Text
from analysis.report.figures import heatmap, panels, scatter
from analysis.stats.correlation import MIN_POINTS
from analysis.tasks.analogy.linzen import beside_the_paper, partial_metrics
from analysis.tasks.analogy.skipgram.chapter import skipgram_part
from analysis.tasks.analogy.skipgram.sweep import METHODS
from analysis.views.base import TaskPart
from stimuli.support.files import file_stem
from stimuli.support.prose import listed, plural
from stimuli.support.text import alternatives

MAX_PANELS = 3
ERRORS_PER_DOMAIN = 4
ERRORS_WITHOUT_DOMAINS = 20


def analogy_part(dataset: Dataset) -> TaskPart:
    models = [_model(dataset, run) for run in dataset.runs]
    sweeps = skipgram_part(dataset)
    sections = [*sweeps.sections, _overview(dataset), *models, beside_the_paper(dataset)]
    # A benchmark's sections are also its items' target domains, and are shown once.
    twice = dataset.items["target_domain"].equals(dataset.items.get("section", pd.Series()))
    factors = ("target_domain",) if twice else ()
    return replace(sweeps, sections=sections, methods=_methods(dataset), factors=factors)


def _methods(dataset: Dataset) -> list[str]:
    sentences = []
    if any(machine.method == "offset" for machine in dataset.machines):
        sentences.append(
            "Following Linzen, Dupoux and Spector (2016), word representations answered a : a* :: b : ? with "
            "the word nearest to b (baseline), the word nearest to a* − a + b (offset), and the word that "
            "maximised the multiplicative combination of its three cosine similarities (multiplication); the "
            "question's own words and their synonyms could not be the answer."
        )
    if any(machine.answers["item"].duplicated().any() for machine in dataset.machines):
        sentences.append("An ensemble's score on an item was the mean over its networks.")
    return sentences


def _method_name(machine: ScoredPredictions) -> str:
    return (
        f"“{machine.method}” prompt" if machine.run.kind == "language-model" else f"{machine.method} method"
    )


def _domains(dataset: Dataset) -> tuple[list[str], list[str]]:
    source, target = (levels_of(dataset.items, name, dataset.study) for name in dataset.study.task.factors)
    return source, target


def _overview(dataset: Dataset) -> Section:
    human = dataset.cell_means(dataset.human_by_item)
    if not dataset.machines:
        if human.empty:
            return Section("")

        def draw() -> Figure:
            figure, (axes,) = panels(1, 1, 4.4, 4)
            heatmap(axes, human, *_domains(dataset), "People")
            return figure

        return Section("By domain pair", [Picture("domain_pairs", f"People's {dataset.measure}.", draw)])
    table = pd.DataFrame(
        {
            "model": machine.run.name,
            "method": machine.method,
            **partial_metrics(machine.answers, dataset.study.lexicon),
        }
        for machine in dataset.machines
    ).rename(columns={"accuracy": dataset.measure})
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


def _model(dataset: Dataset, run: ModelRun) -> Section:
    machines = [machine for machine in dataset.machines if machine.run is run]
    main = next(machine for machine in machines if machine.method == dataset.main_method(run))
    blocks: list[Block] = [Text(caveat) for caveat in run.provenance.get("caveats", [])]
    lacking = sorted({word for cell in run.predictions.get("missing", []) for word in alternatives(cell)})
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
    machines = machines[:MAX_PANELS]
    if main.by_cell.n >= MIN_POINTS:
        caption = (
            f"Mean item {dataset.measure} by source and target domain, and the {_method_name(main)} against "
            "people, after Figure 2 of Linzen et al. (2016). A point's area shows how many coincide."
        )
        blocks.append(Picture(f"figure2_{stem}", caption, lambda: _figure_2(dataset, machines, main)))
    elif main.by_item.n >= MIN_POINTS:
        caption = "Each method against people, item by item. A point's area shows how many items coincide."
        blocks.append(Picture(f"items_{stem}", caption, lambda: _item_figure(dataset, machines)))
    elif not dataset.answered and len(dataset.cell_means(main.scores)) > 1:
        caption = "Mean item accuracy by source and target domain, after Figure 2 of Linzen et al. (2016)."
        blocks.append(Picture(f"figure2_{stem}", caption, lambda: _heatmaps(dataset, machines)))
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


def _axis_labels(dataset: Dataset, machine: ScoredPredictions) -> tuple[str, str]:
    return f"{machine.method} {dataset.measure}", f"people's {dataset.measure}"


def _figure_2(dataset: Dataset, machines: list[ScoredPredictions], main: ScoredPredictions) -> Figure:
    figure, axes = panels(2, 2 if len(machines) == 1 else 3)
    human = dataset.human_by_item
    maps = [(machine.method.capitalize(), machine.scores) for machine in machines]
    for panel, (title, scores) in zip(axes, maps, strict=False):
        heatmap(panel, dataset.cell_means(scores), *_domains(dataset), title)
    for unused in axes[len(maps) : -3]:
        unused.set_axis_off()
    heatmap(axes[-3], dataset.cell_means(human), *_domains(dataset), "People")
    both = pd.DataFrame({"model": main.scores, "human": human}).dropna()
    labels = _axis_labels(dataset, main)
    by_cell = [dataset.cell_means(both[side]) for side in both]
    scatter(axes[-2], by_cell[0], by_cell[1], f"By domain pair\n{main.by_cell.brief}", labels)
    scatter(axes[-1], main.scores, human, f"By item\n{main.by_item.brief}", labels)
    return figure


def _heatmaps(dataset: Dataset, machines: list[ScoredPredictions]) -> Figure:
    figure, axes = panels(1, len(machines))
    for panel, machine in zip(axes, machines, strict=True):
        heatmap(panel, dataset.cell_means(machine.scores), *_domains(dataset), machine.method.capitalize())
    return figure


def _item_figure(dataset: Dataset, machines: list[ScoredPredictions]) -> Figure:
    figure, axes = panels(1, len(machines))
    for panel, machine in zip(axes, machines, strict=True):
        scatter(
            panel,
            machine.scores,
            dataset.human_by_item,
            machine.by_item.brief,
            _axis_labels(dataset, machine),
        )
    return figure


def _errors(dataset: Dataset, machine: ScoredPredictions, stem: str) -> Table | None:
    wrong = machine.answers[machine.answers["correct"] == 0].drop(columns="b_star")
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
    what = "errors" if dataset.measure == "accuracy" else "disagreements with people"
    guesses = ", with its first three guesses" if "third" in sample else ""
    caption = (
        f"A random sample of the {_method_name(machine)}'s {what}, after Table 3 of Linzen et al. "
        f"(2016){guesses}."
    )
    if dataset.measure == "accuracy" and "rank" in sample:
        caption += " The rank is the right answer's; a dash means that it is not in the top 100."
    else:
        sample = sample.drop(columns="rank", errors="ignore")
    shown = sample.rename(columns={"a_star": "a*", "response": "first" if "second" in sample else "answer"})
    return Table(f"errors_{stem}", caption, errors, shown, folded=machine.run.kind != "vectors")
