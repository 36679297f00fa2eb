"""The section, the notes and the methods."""

import math
from typing import Any

import pandas as pd

from analysis.chapters.learning.curve import LearningCurve, learning_curve
from analysis.chapters.learning.figure import drawn, learning_figure
from analysis.dataset import Dataset
from analysis.report.blocks import Block, Chapter, Picture, Section, Table, Text
from analysis.stats.estimate import Estimate, intervals
from models.base import CURVE, LSTM, Predictions
from stimuli.support.files import file_stem
from stimuli.support.prose import listed, plural

TITLE = "Learning from text"
LIMITS = (
    "An earlier point is the same network partway through its training, and one whose training ended there "
    "might do better. It always has the vocabulary of the whole corpus, with words that it has not met yet. "
    "The intervals are not corrected for their number, and hold for this corpus and this design."
)
SKIPGRAM = (
    "At each point skip-gram is trained afresh, on the very words that the network had read. It has vectors "
    "only for those that occurred often enough, so its correlations may rest on fewer items."
)


def learning_chapter(dataset: Dataset) -> Chapter:
    runs = [run for run in dataset.runs if "lstm" in run.provenance]
    curves = [learning_curve(run, dataset) for run in runs if CURVE in run.tables]
    summaries = [_summary(curve) for curve in curves]
    return Chapter(
        [_section(curve, dataset, named=len(curves) > 1) for curve in curves],
        {"learning_curves": summaries} if summaries else {},
        {TITLE: [sentence for curve in curves for sentence in _sentences(curve, dataset)]},
        {"models": [sentence for run in runs for sentence in _methods(run, dataset)]},
        notes=[_unknown(run, dataset) for run in runs if run.provenance.get("unknown_words")],
    )


def _unknown(run: Predictions, dataset: Dataset) -> str:
    words, task = run.provenance["unknown_words"], dataset.study.task
    scored = run.table[run.table["method"] == run.table["method"].iloc[0]]
    scored = scored[scored["member"] == scored["member"].iloc[0]] if "member" in scored else scored
    return (
        f"{run.short_name} covers {scored['covered'].sum():,} of {plural(len(scored), task.unit)}. "
        f"It does not know {plural(len(words), 'word')}: {listed((word[:40] for word in words), 12)}."
        + " A completion that it does not know has probability 0."
        * (task.computed == "gap")
    )


def _methods(run: Predictions, dataset: Dataset) -> list[str]:
    facts, computed = run.provenance["lstm"], dataset.study.task.computed
    what = "the input embeddings of " * (run.kind == "vectors")
    sentence = (
        f"{run.short_name} was {what}a word-level LSTM language model with "
        f"{plural(facts['layers'], 'layer')} of {plural(facts['units'], 'unit')} and a vocabulary of "
        f"{plural(facts['words'], 'word')}"
    )
    if "training" not in facts:
        sentences = [f"{sentence}."]
    elif not facts["words_seen"]:
        sentences = [f"{sentence}, with random weights and no training."]
    else:
        sampled = facts["training"]["samples"] < facts["words"] + 2
        sentences = [
            f"{sentence}. It had read {plural(facts['words_seen'], 'word')} from a corpus of "
            f"{facts['corpus']['tokens']:,}, in lower case and without punctuation"
            f"{', learning by a sampled softmax' * sampled}. Its perplexity on "
            f"{plural(facts['held_out_words'], 'held-out word')} was {facts['perplexity']:,.1f}, and that "
            f"of a unigram model {facts['unigram_perplexity']:,.1f}."
        ]
    if run.kind != "vectors":
        left_out = {
            "texts": "Items with a word outside its vocabulary in a scored text were left out.",
            "gap": "A completion outside its vocabulary had probability 0, and no surprisal.",
        }
        sentences.append(left_out.get(computed, "Words outside its vocabulary had no surprisal."))
        sentences += ["A mark that ended a sentence was scored as the end token."] * (
            "training" in facts and computed != "gap"
        )
    return sentences + (_sweep_methods(run) if CURVE in run.tables else [])


def _sweep_methods(run: Predictions) -> list[str]:
    networks, sentences = run.provenance["lstm"]["networks"], []
    if networks > 1:
        sentences.append(f"We trained it with {networks} seeds, and averaged their scores and perplexities.")
    sentences.append("We also scored it untrained, and at checkpoints during training.")
    if skipgram := run.provenance["settings"].get("skipgram"):
        sentences.append(
            "For each checkpoint we trained skip-gram vectors of the same size on the words read so far, "
            f"with a window of {skipgram['window']} and a minimum count of {skipgram['min_count']}."
        )
    return sentences


def _sentences(curve: LearningCurve, dataset: Dataset) -> list[str]:
    """Of the task's main method, or else the first."""
    if curve.points.empty:
        return [f"{curve.run.short_name} covers none of the items."]
    methods = list(curve.points["method"][~curve.points["control"]])
    method = dataset.study.task.main_method if dataset.study.task.main_method in methods else methods[0]
    points = curve.points[curve.points["method"] == method].to_dict("records")
    untrained, *_, last = (point for point in points if point["learner"] == LSTM)
    beside = [point for point in points if point["learner"] != LSTM and point["words"] == last["words"]]
    opening = f"After {plural(last['words_seen'], 'word')}, {curve.run.short_name} ({method})"
    sentences = []
    if not math.isnan(last["accuracy"]):
        sentences.append(
            f"{opening} has an {dataset.measure.name} of {last['accuracy']:.2f}, and untrained of "
            f"{untrained['accuracy']:.2f}."
        )
        sentences += [f"Skip-gram's is {point['accuracy']:.2f}." for point in beside]
    if not math.isnan(last.get("gain", math.nan)):
        trained, blank = (Estimate.from_columns(point, "gain").rounded(3) for point in (last, untrained))
        sentences.append(f"{opening} has a held-out gain of {trained} nats a word, and untrained of {blank}.")
        opening = "With nothing held constant, it"
    if not math.isnan(last["r"]):
        sentences.append(f"{opening} correlates with people at {_r(last)}.")
        if not (gain := curve.gains[method][2]).undefined:
            sentences.append(
                f"Untrained it has {untrained['r']:z.2f}. The difference is {gain}, over {gain.over}."
            )
        sentences += [f"Skip-gram has {_r(point)}." for point in beside if not math.isnan(point["r"])]
    return [" ".join(sentences)] if sentences else []


def _r(point: dict[str, Any]) -> str:
    return f"r = {Estimate.from_columns(point, 'r')}, n = {point['n']:,}"


def _section(curve: LearningCurve, dataset: Dataset, named: bool) -> Section:
    run, points, measure = curve.run, curve.points, dataset.measure.name
    end, measures = f"_{file_stem(run.name)}" * named, {name for _, name in drawn(points)}
    of_people = "r" in measures or measure == "agreement"
    blocks: list[Block] = [Text(sentence) for sentence in _sentences(curve, dataset)]
    if skipped := run.provenance["skipped_words"]:
        amounts = listed(f"{words:,}" for words in skipped)
        blocks.append(
            Text(f"Not scored, since training ends sooner: checkpoints at {amounts} words.", "warning")
        )
    meanings = {
        "accuracy": f"{measure.capitalize()} is over the items that the trained LSTM covers, where one "
        "that a learner lacks counts as wrong; its range is from the lowest seed to the highest.",
        "gain": "The gain is in the log-likelihood of held-out words, beyond the baselines and position, "
        "with a 95% interval over items.",
        "r": f"r is the correlation of the seeds' mean score with people's {measure}, with its 95% interval. "
        "There is none where all items score alike.",
    }
    meaning = " ".join(text for name, text in meanings.items() if name in measures)
    if measures:
        after = ", after Figure 3 of Linzen et al. (2016)" * curve.has_skipgram
        blocks += [
            Picture(
                f"learning_curve{end}",
                f"{run.short_name} against the words that it has seen{after}. {meaning}",
                lambda: learning_figure(points, measure, run.provenance.get("chance")),
                of_people,
            ),
            Text(LIMITS + f" {SKIPGRAM}" * curve.has_skipgram, "note"),
            Table(
                f"learning_curve{end}",
                f"Each method by words seen. {meaning}" + " The slope is in ms a bit." * ("gain" in measures),
                points,
                _shown(points, measures, measure),
                folded=True,
                grouped=True,
                of_people=of_people,
            ),
        ]
    checkpoints = curve.checkpoints
    shown = checkpoints.drop(columns="words").assign(
        **{name: checkpoints[name].map("{:,}".format) for name in ("words_seen", "vocabulary")},
        perplexity=checkpoints["perplexity"].map("{:,.1f}".format, na_action="ignore"),
    )
    facts = run.provenance["lstm"]
    caption = (
        f"Means over {plural(facts['networks'], 'seed')}. Perplexity is on held-out text, where word "
        f"frequency alone gives {facts['unigram_perplexity']:,.1f}."
    )
    blocks.append(Table(f"checkpoints{end}", caption, checkpoints, shown, grouped=True, of_people=False))
    return Section(TITLE + f": {run.short_name}" * named, blocks)


def _shown(points: pd.DataFrame, measures: set[str], measure: str) -> pd.DataFrame:
    points = points.sort_values("method", kind="stable", key=lambda methods: pd.factorize(methods)[0])
    rows = points.sort_values("learner", kind="stable").to_dict("records")
    shown = pd.DataFrame(
        {
            "learner": f"{row['learner']}, {row['method']}{' (control)' * row['control']}",
            "words_seen": f"{row['words_seen']:,}",
            "covered": row["covered"],
            measure: None
            if math.isnan(row["accuracy"])
            else f"{row['accuracy']:.2f} ({row['lowest']:.2f} to {row['highest']:.2f})",
            "r": str(Estimate.from_columns(row, "r")),
            "n": row["n"],
        }
        for row in rows
    )
    if "gain" in measures:
        by_word = pd.DataFrame(rows)
        shown.insert(3, "gain", intervals(by_word, "gain", 3))
        shown.insert(4, "slope", intervals(by_word, "slope", 1))
    return shown.drop(columns=[measure] * ("accuracy" not in measures) + ["r", "n"] * ("r" not in measures))


def _summary(curve: LearningCurve) -> dict[str, Any]:
    return {
        "model": curve.run.name,
        "networks": curve.run.provenance["lstm"]["networks"],
        "unigram_perplexity": curve.run.provenance["lstm"]["unigram_perplexity"],
        "checkpoints": curve.checkpoints,
        "points": curve.points,
        "against_untrained": [
            {
                "method": method,
                "r": trained,
                "untrained_r": untrained,
                **gain.row("difference"),
                "n": gain.n,
                "undefined": gain.undefined,
            }
            for method, (trained, untrained, gain) in curve.gains.items()
        ],
    }
