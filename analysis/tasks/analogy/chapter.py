"""The report on analogies: the paper's Figure 2 and Table 3 for each model, and its partial metrics."""

from dataclasses import replace
from typing import Any

import pandas as pd

from analysis.chapters.likeness.errors import PAGE_NAMES
from analysis.dataset import Dataset
from analysis.predictors import ScoredPredictions, chance_text
from analysis.report.blocks import Block, Chapter, Picture, Section, Table, Text
from analysis.stats.correlation import MIN_POINTS
from analysis.tasks.analogy.candidates import candidates_section, candidates_sentence, paradigm_scores
from analysis.tasks.analogy.figures import by_method, figure_2, heatmaps, item_figure
from analysis.tasks.analogy.linzen import beside_the_paper, by_target_domain, partial_metrics
from analysis.tasks.analogy.skipgram.chapter import skipgram_chapter
from analysis.tasks.analogy.skipgram.sweep import METHODS
from stimuli.support.files import file_stem
from stimuli.support.prose import listed, plural
from stimuli.support.text import alternatives

MAX_PANELS = 3
MAX_NAMED = 3
ERRORS_PER_DOMAIN = 4
ERRORS_WITHOUT_DOMAINS = 20


def analogy_chapter(dataset: Dataset) -> Chapter:
    sweeps, same, domains = skipgram_chapter(dataset), paradigm_scores(dataset), by_target_domain(dataset)
    sections = [
        *sweeps.sections,
        candidates_section(same, dataset),
        _overview(dataset, domains),
        *(_model(dataset, main) for main in dataset.main_models),
        beside_the_paper(dataset),
    ]
    alike = list(filter(None, [candidates_sentence(same, dataset)]))
    return replace(
        sweeps,
        sections=sections,
        summary=sweeps.summary | {"analogy": {"same_candidates": same, "by_target_domain": domains}},
        methods={"models": _methods(dataset, not same.empty)},
        finding=[] if dataset.answered else [*_accuracy_finding(dataset, bool(alike)), *alike],
        terminal=alike if dataset.answered else [],
    )


def _accuracy_finding(dataset: Dataset, lstms_follow: bool) -> list[str]:
    """In the study's order and not ranked, since models differ in their items and candidates."""
    models = [
        model
        for model in dataset.main_models
        if model.scores.count() and not (lstms_follow and model.run.kind == "lstm")
    ]
    scores = [
        f"{model.run.short_name} solves {model.scores.mean():.0%} of {plural(model.scores.count(), 'item')}"
        + f" with the {_method_name(model)}" * (model.title != model.run.short_name)
        + (f", where chance is {chance_text(odds)}" if (odds := model.run.provenance.get("chance")) else "")
        + (", in the setting that does best on them" if model.run.is_skipgram_sweep else "")
        for model in models[:MAX_NAMED]
    ]
    others = [f"the report has {len(models) - MAX_NAMED} more"] * (len(models) > MAX_NAMED)
    return [f"{'; '.join(scores + others)}."] if scores else []


def _methods(dataset: Dataset, has_paradigm_scores: bool) -> list[str]:
    sentences = []
    if any(model.run.kind in ("vectors", "lstm") for model in dataset.models):
        sentences += [
            "Following Linzen, Dupoux and Spector (2016), word representations answered a : a* :: b : ? with "
            "the word nearest to b (baseline), the word nearest to a* − a + b (offset), and the word x that "
            "maximised s(x, a*) s(x, b) / (s(x, a) + 0.001) (multiplication); the question's own words and "
            "their synonyms could not be the answer.",
            "Their equation 3 multiplies plain cosines; we shifted each to s = (cos + 1) / 2 so that none "
            "was negative, and added the 0.001.",
        ]
    if has_paradigm_scores:
        sentences.append("Vectors were also scored with only the study's tested words as candidates.")
    if any(model.answers["item"].duplicated().any() for model in dataset.models):
        sentences.append("An ensemble's score on an item was the mean over its members.")
    return sentences


def _method_name(model: ScoredPredictions) -> str:
    return f"“{model.method}” prompt" if model.run.kind == "language-model" else f"{model.method} method"


def _rank_note(dataset: Dataset) -> str:
    note = "Right answers outside the top 100 lower that share, and do not enter the mean rank."
    own = (model.answers for model in dataset.models if model.run.kind == "own" and "rank" in model.answers)
    if any(answers["rank"].isna().any() for answers in own):
        note += " Your own model leaves some ranks empty, so its share is only a lower bound."
    return note


def _overview(dataset: Dataset, domains: pd.DataFrame) -> Section:
    if not dataset.models:
        if dataset.group_means(dataset.human).empty:
            return Section("")
        caption = f"People's mean item {dataset.measure.name} by source and target domain."
        picture = Picture("domain_pairs", caption, lambda: heatmaps(dataset, {"People": dataset.human}))
        return Section("By domain pair", [picture])
    table = pd.DataFrame(
        {
            "model": model.run.name,
            "method": model.method,
            **partial_metrics(model.answers, dataset.study.lexicon),
        }
        for model in dataset.models
    ).rename(columns={"accuracy": dataset.measure.name})
    shown = table.assign(model=[model.run.short_name for model in dataset.models]).dropna(axis=1, how="all")
    meanings = {
        "mean_rank": _rank_note(dataset),
        "quantificational": "Domain, polarity and force are the shares that match the right answer's, of "
        "the guesses that are among the study's words.",
        "trivial": "Trivial is how often the nearest word was a, a*, b or a synonym, none of which may be "
        "the guess.",
    }
    caption = " ".join(
        ["Partial successes.", *(text for column, text in meanings.items() if column in shown)]
    )
    if any(run.kind == "lstm" for run in dataset.runs):
        caption += " An LSTM knows only the study's tested words, so its rates do not compare with vectors'."
    partial = Table("partial_metrics", caption, table, shown.rename(columns=PAGE_NAMES), grouped=True)
    return Section("Each model", [partial, *_domain_table(dataset, domains)])


def _domain_table(dataset: Dataset, domains: pd.DataFrame) -> list[Block]:
    """The page has each model's main method, and the file has them all."""
    if domains.empty:
        return []
    main = pd.DataFrame(
        [(model.run.name, model.method, model.title) for model in dataset.main_models],
        columns=["model", "method", "title"],
    )
    shown = main.merge(domains).drop(columns=["model", "method"])
    shown = shown.rename(columns={"title": "model"})
    caption = (
        f"Partial successes by target domain, after section 5 of Linzen et al. (2016). {_rank_note(dataset)}"
    )
    return [Table("by_target_domain", caption, domains, shown, folded=True, grouped=True)]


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
            + " Intervals are 95%."
            * dataset.answered
        )
        blocks.append(Picture(f"figure2_{stem}", caption, lambda: figure_2(dataset, models, main)))
    elif main.by_unit.n >= MIN_POINTS:
        caption = "Each method against people. A point's area shows how many items coincide."
        caption += " Intervals are 95%."
        blocks.append(Picture(f"items_{stem}", caption, lambda: item_figure(dataset, models)))
    elif not dataset.answered and len(dataset.group_means(main.scores)) > 1:
        caption = "Mean item accuracy by source and target domain, after Figure 2 of Linzen et al. (2016)."
        blocks.append(Picture(f"figure2_{stem}", caption, lambda: heatmaps(dataset, by_method(models))))
    if (errors := _errors(dataset, main, stem)) is not None:
        blocks.append(errors)
    return Section(run.short_name, blocks, level=3)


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
    if model.answers["item"].duplicated().any():
        caption += " A row is from one member of the ensemble."
    if dataset.measure.name == "accuracy" and "rank" in sample:
        caption += " The rank is the right answer's"
        caption += "; a dash means that it is not in the top 100." if model.run.kind == "vectors" else "."
    else:
        sample = sample.drop(columns="rank", errors="ignore")
    shown = sample.rename(columns={"a_star": "a*", "response": "first" if "second" in sample else "answer"})
    return Table(f"errors_{stem}", caption, errors, shown, folded=True)
