"""Vectors beside the grounded LSTM, with both choosing among the tested words of words.csv."""

from typing import Any

import pandas as pd

from analysis.dataset import Dataset
from analysis.predictors import ScoredPredictions, chance_text
from analysis.report.blocks import Section, Table
from stimuli.answers.scoring import score
from stimuli.support.prose import joined, plural
from stimuli.tasks.analogy.task import TERMS


def paradigm_scores(dataset: Dataset) -> pd.DataFrame:
    """A row for each method of the vectors and of the LSTMs. Empty unless some vectors have such answers."""
    vectors = [_vectors(model, dataset) for model in dataset.models if "paradigm_response" in model.answers]
    if not any(vectors):
        return pd.DataFrame()
    networks = [_networks(model) for model in dataset.models if model.run.kind == "lstm"]
    return pd.DataFrame(filter(None, [*vectors, *networks]))


def _vectors(model: ScoredPredictions, dataset: Dataset) -> dict[str, Any]:
    study, trials = dataset.study, dataset.people.trials
    answers = model.answers.assign(response=model.answers["paradigm_response"].fillna(""))
    answers = answers[answers["response"] != ""]
    scores = score(answers, study.task, study.lexicon, trials[trials["included"]])
    scores = scores.groupby(answers["item"]).mean()  # Over an ensemble's members.
    return _row(model, scores, max(model.run.provenance["paradigm_words"] - len(TERMS), 1))


def _networks(model: ScoredPredictions) -> dict[str, Any]:
    each = model.answers.groupby("member")["correct"].mean()
    row = _row(model, model.scores, round(1 / model.run.provenance["chance"]))
    return row and row | {"lowest": each.min(), "highest": each.max()}


def _row(model: ScoredPredictions, scores: pd.Series, candidates: int) -> dict[str, Any]:
    if not scores.count():
        return {}
    return {
        "model": model.run.name,
        "method": model.method,
        "items": scores.count(),
        "candidates": candidates,
        "chance": 1 / candidates,
        "accuracy": scores.mean(),
        "lowest": None,
        "highest": None,
    }


def _with_short_names(scores: pd.DataFrame, dataset: Dataset) -> pd.DataFrame:
    return scores.assign(model=scores["model"].map({run.name: run.short_name for run in dataset.runs}))


def candidates_section(scores: pd.DataFrame, dataset: Dataset) -> Section:
    if scores.empty:
        return Section("")
    rows, has_networks = _with_short_names(scores, dataset), scores["lowest"].notna().any()
    rows["score"] = [
        f"{row.accuracy:.2f}" + ("" if pd.isna(row.lowest) else f" ({row.lowest:.2f} to {row.highest:.2f})")
        for row in rows.itertuples()
    ]
    models = rows.groupby("model", sort=False)[["items", "chance"]].first()
    methods = rows.pivot(index="model", columns="method", values="score").sort_index(
        axis=1, key=lambda names: names != dataset.study.task.main_method, kind="stable"
    )
    shown = methods.reindex(models.index).join(models.assign(chance=models["chance"].map(chance_text)))
    caption = (
        f"{dataset.measure.name.capitalize()} when the only candidates are the study's tested words, less "
        "the question's three, as they are for the grounded LSTM. Elsewhere in this report, vectors choose "
        "from their vocabulary."
    )
    if has_networks:
        caption += " Parentheses hold an LSTM's lowest and highest network. No difference is tested."
    if scores["candidates"].nunique() > 1:
        caption += " Vectors that lack some of the words have fewer candidates."
    table = Table(
        "same_candidates",
        caption,
        scores,
        shown.reset_index(),
        folded=not has_networks,
        of_people=dataset.measure.name != "accuracy",
    )
    return Section("With the same candidates", [table])


def candidates_sentence(scores: pd.DataFrame, dataset: Dataset) -> str:
    """Empty unless an LSTM and some vectors had the same candidates on as many items."""
    if scores.empty:
        return ""
    rows = _with_short_names(scores[scores["method"] == dataset.study.task.main_method], dataset)
    networks = rows[rows["lowest"].notna()]
    alike = rows.merge(networks[["items", "candidates"]].head(1))
    if alike["lowest"].notna().all():
        return ""
    first = alike.iloc[0]
    each = joined(f"{row.accuracy:.2f} for {row.model}" for row in alike.itertuples())
    return (
        f"Given the same {plural(first['candidates'], 'word')} to choose from, where chance is "
        f"{first['chance']:.2f}, the {first['method']} method's {dataset.measure.name} is {each}."
    )
