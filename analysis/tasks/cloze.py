"""What completions add to the report: people's distribution over them, beside each model's."""

import math
from typing import Any

import numpy as np
import pandas as pd
from scipy.spatial.distance import jensenshannon

from analysis.dataset import Dataset, completion_counts
from analysis.predictors import ScoredPredictions
from analysis.report.blocks import Block, Chapter, Section, Table, Text
from stimuli.answers.scoring import normalised
from stimuli.support.prose import plural

SPLITS, SHOWN_A_STEM = 20, 3


def cloze_chapter(dataset: Dataset) -> Chapter:
    counts = completion_counts(dataset.people, dataset.study)
    if counts.empty or dataset.people.norms:
        return Chapter()
    completions = counts.rename("people").reset_index()
    completions["probability"] = completions["people"] / completions.groupby("item")["people"].transform(
        "sum"
    )
    stems = _stems(completions, dataset)
    models = [one for one in dataset.models if one.option_probabilities]
    rows = [_add_model(model, completions, stems, dataset) for model in models]
    people = {
        "stems": len(stems),
        "completions": int(stems["n"].sum()),
        "commonest_share": stems["share"].mean(),
        "entropy_bits": stems["entropy_bits"].mean(),
        "distance_between_halves": _between_halves(counts, dataset.study.seed),
    }
    sentences = [
        f"People's commonest completion has a mean share of {people['commonest_share']:.2f} over "
        f"{plural(len(stems), 'stem')}"
        + "".join(
            f", and is the likeliest word of {model.run.short_name} on {row['same_word']:,}"
            for model, row in zip(models[:2], rows, strict=False)
        )
        + "."
    ]
    text = (
        f"{sentences[0]} Their completions have a mean entropy of {people['entropy_bits']:.2f} bits, which "
        "is too low where few people answered. Blanks are left out, and letter case and final punctuation "
        "do not matter."
    )
    blocks: list[Block] = [
        Text(text),
        *_tables(completions, stems, models, rows, people["distance_between_halves"]),
    ]
    method = (
        "A cloze probability was a completion's share of the answers that were not blank, ignoring letter "
        "case and final punctuation."
    )
    measured = (
        "We measured the Jensen-Shannon distance between people's and a model's completions, with all "
        "words that nobody gave as one outcome."
    )
    return Chapter(
        [Section("Completions", blocks)],
        {"cloze": {**people, "models": rows}},
        methods={"analysis": [method, *[measured] * bool(models)]},
        finding=sentences,
        leads=True,
    )


def _stems(completions: pd.DataFrame, dataset: Dataset) -> pd.DataFrame:
    """By item. Entropy is H = sum(p log2(1 / p)) (Shannon, 1948)."""
    by_item, shares = completions.groupby("item"), completions["probability"]
    table = by_item.agg(
        n=("people", "sum"),
        distinct=("people", "size"),
        commonest=("completion", "first"),
        share=("probability", "first"),
    )
    table["entropy_bits"] = (-shares * np.log2(shares)).groupby(completions["item"]).sum().abs()
    table.insert(0, "stem", dataset.items.set_index("item")["stem"])
    return table


def distance(people: np.ndarray, model: np.ndarray) -> float:
    """Jensen and Shannon's, from 0 to 1. All words that nobody gave are one more outcome."""
    return float(jensenshannon([*people, 0], [*model, max(1 - model.sum(), 0)], base=2))


def _add_model(
    model: ScoredPredictions, completions: pd.DataFrame, stems: pd.DataFrame, dataset: Dataset
) -> dict[str, Any]:
    """Adds its columns to both tables, and returns its means."""
    name, shares = model.run.name, model.option_probabilities
    pairs = zip(completions["item"], completions["completion"], strict=True)
    own = completions[f"{name}: probability"] = pd.Series(
        [shares.get(item, {}).get(word, math.nan) for item, word in pairs]
    )
    distances = {
        item: distance(rows["probability"].to_numpy(), own[rows.index].to_numpy())
        for item, rows in completions.groupby("item")
        if own[rows.index].notna().all()
    }
    likeliest = normalised(model.responses, dataset.study.task, dataset.study.lexicon)
    stems[f"{name}: likeliest"], stems[f"{name}: distance"] = likeliest, pd.Series(distances, dtype=float)
    commonest = completions[completions["probability"] == completions["item"].map(stems["share"])]
    return {
        "model": name,
        "stems": len(distances),
        "same_word": int(commonest["completion"].eq(commonest["item"].map(likeliest)).sum()),
        "mass_on_completions": own.groupby(completions["item"]).sum(min_count=1).mean(),
        "distance": stems[f"{name}: distance"].mean(),
    }


def _between_halves(counts: pd.Series, seed: int) -> float:
    """The mean distance between two random halves of each stem's answers: what sampling alone gives."""
    rng, found = np.random.default_rng(seed), []
    for _, own in counts.groupby("item"):
        if own.sum() > 1:
            first = rng.multivariate_hypergeometric(own.to_numpy(), own.sum() // 2, SPLITS)
            found.append(jensenshannon(first, own.to_numpy() - first, base=2, axis=1).mean())
    return float(np.mean(found)) if found else math.nan


def _tables(
    completions: pd.DataFrame,
    stems: pd.DataFrame,
    models: list[ScoredPredictions],
    rows: list[dict[str, Any]],
    halves: float,
) -> list[Block]:
    blocks: list[Block] = []
    if models:
        caption = (
            "On how many stems each model's likeliest word is a commonest one, how much of its probability "
            "goes to words that somebody gave, and the mean Jensen-Shannon distance from people's "
            "completions: 0 is the same and 1 nothing in common."
        )
        caption += f" Two halves of the people are {halves:.2f} apart." * (not math.isnan(halves))
        blocks.append(Table("cloze_models", caption, pd.DataFrame(rows)))
    caption = (
        "Each stem, with its commonest completion and its entropy"
        + ", and each model's likeliest word and distance." * bool(models)
    )
    blocks.append(
        Table(
            "cloze_stems",
            caption.rstrip(".") + ".",
            stems.reset_index(),
            stems.reset_index(drop=True),
            folded=True,
            sortable=True,
        )
    )
    shown = completions.groupby("item").head(SHOWN_A_STEM)
    shown = shown.assign(item=shown["item"].map(stems["stem"]))
    caption = (
        f"Each stem's {SHOWN_A_STEM} commonest completions, with people's probability"
        + " and each model's" * bool(models)
        + "."
    )
    return [*blocks, Table("cloze_completions", caption, completions, shown, folded=True, grouped=True)]
