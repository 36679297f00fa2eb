"""The results on words that are judged without a key."""

from collections.abc import Callable, Sequence
from typing import Any

import pandas as pd

from analysis.dataset import Dataset
from analysis.report.blocks import Block, Chapter, Picture, Section, Table, Text
from analysis.stats.estimate import POINTS, Estimate
from analysis.tasks.verification.vague import sentences
from analysis.tasks.verification.vague.acceptance import (
    Acceptance,
    differences,
    likeness,
    model_acceptances,
    people_acceptance,
    people_answers,
    placed_items,
    unused,
)
from analysis.tasks.verification.vague.figure import MAX_PANELS, MODEL_STYLES, acceptance_figure
from analysis.tasks.verification.vague.thresholds import FEWEST_PEOPLE
from stimuli.support.prose import plural

TITLE = "Words without a key"
PROPORTION = "The proportion is the share of the circles that are blue"


def vague_chapter(dataset: Dataset) -> Chapter:
    items = placed_items(dataset.items)
    answers = people_answers(dataset, items)
    people, models = people_acceptance(answers, dataset.study.seed), model_acceptances(dataset, items)
    answered = not people.answers.empty
    if not (answered or models):
        return Chapter(notes=unused(answers, items))
    by_word = _by_word(people, items)
    scale = PROPORTION + ", unless an item gives its own" * ("proportion" in dataset.items) + "."
    main = list({model.model.run.name: model for model in reversed(models) if model.model}.values())[::-1]
    picture = _picture(people, main, scale, answered)

    shares = _stacked(models, lambda model: model.by_proportion)
    thresholds = _stacked(models, lambda model: model.thresholds.drop(columns=["low", "high"]))
    compared = [model for model in models if len(differences(model, people))]
    pairs = _stacked(compared, lambda model: differences(model, people))
    alike = {_name(model): likeness(differences(model, people)) for model in compared}
    overall = _stacked(compared, lambda model: pd.DataFrame([alike[_name(model)]]))
    blocks = [
        *picture,
        *(_people_tables(people, by_word, scale) if answered else []),
        *(_model_tables(models, shares, thresholds) if models else []),
        *(_comparison_tables(pairs, overall) if compared else []),
    ]

    who = "Simulated people" if dataset.people.simulated else "People"
    finding = sentences.people_finding(by_word, people.thresholds, who)
    finding += [
        sentences.model_finding(name, alike[name])
        if name in alike
        else sentences.model_alone(name, model.thresholds)
        for name, model in zip(map(_name, main), main, strict=True)
    ]
    headlines = {
        TITLE: [
            sentence
            for name, row in alike.items()
            for sentence in (sentences.model_finding(name, row), *sentences.model_correlation(name, row))
        ]
    }
    keyless = people.answers["true"][~people.answers["keyed"]]
    summary = {
        "answers": len(keyless),
        "true": int(keyless.sum()),
        "share_true": keyless.mean(),
        "words": by_word,
        "by_proportion": _whole_counts(people.by_proportion),
        "thresholds": people.thresholds,
        "model_thresholds": thresholds,
        "differences": pairs,
        "models": overall,
    }
    return Chapter(
        [Section(TITLE, blocks)],
        {"acceptance": summary},
        headlines,
        sentences.methods(people.thresholds, answered, bool(models)),
        notes=unused(answers, items),
        finding=finding,
        opening=picture,
    )


def _whole_counts(table: pd.DataFrame) -> pd.DataFrame:
    return table.astype({"true": int})


def _in_points(table: pd.DataFrame) -> pd.DataFrame:
    return table.assign(**{name: POINTS * table[name] for name in table.select_dtypes(float)})


def _by_word(people: Acceptance, items: pd.DataFrame) -> pd.DataFrame:
    table = _whole_counts(people.by_word)
    table.insert(1, "keyed", table["word"].map(items.groupby("word")["keyed"].all()).astype(bool))
    table.insert(2, "people", table["word"].map(people.answers.groupby("word")["participant"].nunique()))
    return table


def _name(model: Acceptance) -> str:
    return model.model.title if model.model else "people"


def _stacked(models: Sequence[Acceptance], table: Callable[[Acceptance], pd.DataFrame]) -> pd.DataFrame:
    tables = {(one.model.run.name, one.model.method, one.basis): table(one) for one in models if one.model}
    names = ["model", "method", "basis"]
    return (
        pd.concat(tables, names=names).reset_index(names).reset_index(drop=True) if tables else pd.DataFrame()
    )


def _in_order(words: Sequence[str], acceptance: Acceptance) -> list[str]:
    """As on a scale: by the mean proportion of the scenes of which each was accepted."""
    shares = acceptance.by_proportion
    sums = shares.assign(weighted=shares["proportion"] * shares["share_true"]).groupby("word").sum()
    return list((sums["weighted"] / sums["share_true"]).reindex(words).sort_values(kind="stable").index)


def _picture(people: Acceptance, models: Sequence[Acceptance], scale: str, answered: bool) -> list[Block]:
    drawn = {_name(model): model for model in models[: len(MODEL_STYLES)]}
    placed = pd.concat(one.answers for one in (people, *drawn.values())).dropna(subset="proportion")
    every = placed.groupby("word")["keyed"].all().sort_values(kind="stable").index.tolist()
    if not every:
        return []
    words = _in_order(every[:MAX_PANELS], people if answered else models[0])
    caption = f"How often each word was judged true. {scale}"
    caption += " A point's area shows its number of answers." * answered
    caption += " Upright lines are people's thresholds" * (not people.thresholds.empty)
    caption += ", in their 95% intervals" * bool(people.thresholds["low"].notna().any())
    caption += "." * (not people.thresholds.empty)
    caption += " A model's line is its probability of “true” if it gives one, or else its answers." * bool(
        drawn
    )
    if len(every) > len(words) or len(models) > len(drawn):
        caption += f" The tables have all {plural(len(every), 'word')}{' and every model' * bool(models)}."
    return [Picture("acceptance", caption, lambda: acceptance_figure(words, people, drawn), answered)]


def _accepted(acceptance: Acceptance, words: Sequence[str]) -> list[str]:
    found = acceptance.thresholds
    return [sentences.accepted(found[found["word"] == word]) or "no threshold found" for word in words]


def _people_tables(people: Acceptance, by_word: pd.DataFrame, scale: str) -> list[Block]:
    ordered = by_word.set_index("word").loc[_in_order(by_word["word"].tolist(), people)]
    shown = pd.DataFrame(
        {
            "word": ordered.index + ordered["keyed"].map({True: " (has a key)", False: ""}),
            "mostly accepted": _accepted(people, list(ordered.index)),
            "“true”": [f"{true:,} of {count:,}" for true, count in ordered[["true", "answers"]].to_numpy()],
        }
    )
    caption = (
        "The proportions at which each word is judged true more often than not, with 95% intervals for other "
        f"people on these sentences and scenes. {scale}"
    )
    how = (
        "Every included answer counts here, even if it is an item's only one. A threshold is given only "
        "where the commoner answer clearly changes within the proportions that were shown, so with few "
        "answers one may be missed. An interval that reaches the least or greatest proportion shown "
        f"is open on that side, and there is none with fewer than {FEWEST_PEOPLE} people."
    )
    counts = _whole_counts(people.by_proportion)
    return [
        Table("acceptance_words", caption, by_word, shown),
        Text(how, "note"),
        Table(
            "thresholds",
            "People's thresholds, here in per cent.",
            people.thresholds,
            _in_points(people.thresholds),
            folded=True,
        ),
        Table("acceptance", "People's answers at each proportion.", counts, folded=True, grouped=True),
    ]


def _model_tables(
    models: Sequence[Acceptance], shares: pd.DataFrame, thresholds: pd.DataFrame
) -> list[Block]:
    rows = [
        (f"{_name(model)}, by its {model.basis}", *row)
        for model in models
        for words in [_in_order(model.by_word["word"].tolist(), model)]
        for row in zip(words, _accepted(model, words), strict=True)
    ]
    shown = pd.DataFrame(rows, columns=["model", "word", "mostly accepted"])
    caption = "Where each model accepts each word. Its answers are no sample, so there is no interval."
    options: dict[str, Any] = {"folded": True, "grouped": True, "of_people": False}
    return [
        Table("model_thresholds", caption, thresholds, shown, **options),
        Table("model_acceptance", "Each model's share of “true” at each proportion.", shares, **options),
    ]


def _comparison_tables(pairs: pd.DataFrame, overall: pd.DataFrame) -> list[Block]:
    shown = pd.DataFrame(
        {
            "model": overall["model"],
            "method": overall["method"],
            "thresholds": overall["thresholds"].astype(str)
            + " of "
            + overall["people_thresholds"].astype(str),
            "mean difference": POINTS * overall["mean_difference"],
            "mean distance": POINTS * overall["mean_distance"],
            "r": [str(Estimate.from_columns(row, "r")) for row in overall.to_dict("records")],
        }
    )
    whole = (
        "How many of people's thresholds each model has in the same direction, and how far they are from "
        "people's, in percentage points. A positive difference is a higher threshold. The 95% interval of r "
        "treats words as independent and people's thresholds as known. Models are not ranked."
    )
    each = (
        "Each model's threshold minus people's, here in points. The 95% intervals are over people alone, and "
        "are not corrected for their number."
    )
    return [
        Table("threshold_likeness", whole, overall, shown),
        Table(
            "threshold_differences",
            each,
            pairs,
            _in_points(pairs.drop(columns="basis")),
            folded=True,
            grouped=True,
        ),
    ]
