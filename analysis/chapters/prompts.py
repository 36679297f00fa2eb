"""How each language model was asked, and how far its results depend on the prompt."""

from collections.abc import Iterator, Sequence
from typing import Any

import pandas as pd

from analysis.dataset import Dataset, levels_of, majority_baseline
from analysis.predictors import ScoredPredictions
from analysis.report.blocks import Block, Chapter, Points, Section, Table, Text, Topic
from analysis.stats.estimate import Estimate
from models.base import SLOR, Predictions
from stimuli.answers.scoring import normalised, score
from stimuli.measures import Measure
from stimuli.support.files import file_stem
from stimuli.support.prose import plural

Row = dict[str, Any]
INTRODUCTION = (
    "Accuracy is that of the model's free answer, scored as people's are. Probability is the mean chance "
    "that the model writes an accepted answer and ends it there. A conclusion that holds under only one "
    "prompt is about that prompt."
)
FORCED = " Forced accuracy takes the likelier of the possible answers, whatever the model wrote."


NUMERIC = (
    "The mean is that of the model's free answers that are on the scale. The weighted mean weights each "
    "point of the scale by its probability, whatever the model wrote. A conclusion that holds under only "
    "one prompt is about that prompt."
)


def prompts_chapter(dataset: Dataset) -> Chapter:
    # Predictions that a researcher brings along may be a language model's too, but have no prompts.
    runs = [run for run in dataset.runs if run.kind == "language-model" and _prompts(run)]
    methods: dict[Topic, list[str]] = {
        "models": [
            text for run in dataset.runs for text in (_unprompted(run, dataset), _methods(run)) if text
        ]
    }
    if not runs:
        return Chapter(methods=methods)
    rows, spreads, sentences = [], [], []
    for run in runs:
        models = [model for model in dataset.models if model.run is run and model.method in _prompts(run)]
        for form, items in _forms(dataset):
            place = {"model": run.name, **form}
            rows += [place | _by_prompt(model, items, dataset) for model in models]
            spread = _spread(models, items, dataset)
            spreads.append(place | spread)
            names = [run.short_name, *map(dataset.stratum_title, form.values())]
            sentences.append(f"{', '.join(names)}: {_sentence(spread, dataset.measure)}")
    table = pd.DataFrame(rows).dropna(axis="columns", how="all")
    blocks: list[Block] = [
        Text(INTRODUCTION + FORCED * ("forced_accuracy" in table) if dataset.measure.binary else NUMERIC),
        Points("The spread over prompts", sentences),
        Table(
            "language_models",
            "Each prompt's results on the items it covers"
            + (", and their correlation with people's item scores (95% interval)." if "r" in table else "."),
            table,
            _shown(table),
            grouped=True,
            of_people=dataset.answered,
        ),
        *(
            Text(f"{run.short_name}: {caveat}", "note")
            for run in runs
            for caveat in run.provenance["caveats"]
        ),
        Table(
            "language_model_prompts",
            "The prompts, line by line. The folder prompts/ has examples as each model got them.",
            _lines(runs),
            folded=True,
            grouped=True,
            of_people=False,
        ),
    ]
    return Chapter(
        [Section("Language models", blocks)],
        {"language_models": {"prompts": rows, "spread": spreads}},
        {"Language models": sentences},
        methods,
        {f"prompts/{file_stem(run.name)}.txt": _examples(run) for run in runs},
    )


def _prompts(run: Predictions) -> dict[str, str]:
    return {
        prompt["name"]: prompt["text"] for prompt in run.provenance.get("settings", {}).get("prompts", [])
    }


def _forms(dataset: Dataset) -> Iterator[tuple[dict[str, str], pd.DataFrame]]:
    """The items of each of the task's forms that must not be pooled."""
    column, items = dataset.study.task.stratify_by, dataset.items
    levels = levels_of(items, column, dataset.study) if column else []
    if len(levels) < 2:
        yield {}, items
    else:
        yield from (({column: level}, items[items[column] == level]) for level in levels)


def _answers(model: ScoredPredictions, items: pd.DataFrame) -> pd.DataFrame:
    return model.answers[model.answers["item"].isin(items["item"])].set_index("item", drop=False)


def _majority(items: pd.DataFrame, covered: pd.Index, dataset: Dataset) -> float:
    """A model meets each item once, however many people did."""
    return majority_baseline(items[items["item"].isin(covered)].assign(people=1), dataset.study)


def _by_prompt(model: ScoredPredictions, items: pd.DataFrame, dataset: Dataset) -> Row:
    study, answers = dataset.study, _answers(model, items)
    row: Row = {"prompt": model.method, "items": len(items), "covered": len(answers)}
    if answers.empty:
        return row
    values = answers[dataset.measure.column]
    if dataset.measure.binary:
        row |= {"accuracy": values.mean(), "probability": answers["probability"].mean()}
        if "forced_choice" in answers:
            forced = answers.assign(response=answers["forced_choice"])
            row["forced_accuracy"] = score(forced, study.task, study.lexicon).mean()
        row["majority_baseline"] = _majority(items, answers.index, dataset)
    else:
        row |= {"covered": values.count(), "mean": values.mean(), **answers.filter(["weighted_mean"]).mean()}
    if dataset.answered:
        own = model.predictors[model.predictors.index.isin(answers.index, level="unit")]
        for name, column in (("r", own.columns[0]), ("probability_r", "probability"))[
            : 1 + dataset.measure.binary
        ]:
            found = dataset.means.correlation(own[column]) if column in own else Estimate()
            row |= {**found.columns(name), f"{name}_n": found.n}
    return row


def _spread(models: Sequence[ScoredPredictions], items: pd.DataFrame, dataset: Dataset) -> Row:
    """Over the items that all prompts cover, so that a longer prompt's gaps do not pass for its effect."""
    study = dataset.study
    answers = {model.method: own for model in models if len(own := _answers(model, items))}
    scores = pd.DataFrame({prompt: own[dataset.measure.column] for prompt, own in answers.items()}).dropna()
    if scores.empty:
        return {"prompts": len(answers), "items": 0}
    given = pd.DataFrame(
        {prompt: normalised(own["response"], study.task, study.lexicon) for prompt, own in answers.items()}
    ).loc[scores.index]
    accuracy = scores.mean()
    return {
        "prompts": len(answers),
        "items": len(scores),
        "mean": accuracy.mean(),
        "lowest": accuracy.min(),
        "highest": accuracy.max(),
        "sd": accuracy.std(),
        "same_answer": given.nunique(axis=1).eq(1).mean(),
        "majority_baseline": _majority(items, scores.index, dataset) if dataset.measure.binary else None,
    }


def _sentence(spread: Row, measure: Measure) -> str:
    if not spread["items"]:
        return "no item has an answer that can be scored under every prompt."
    basis, what = f"on {plural(spread['items'], 'item')}", "mean " * (not measure.binary) + measure.name
    basis += f" (majority baseline {spread['majority_baseline']:.2f})" if measure.binary else ""
    if spread["prompts"] == 1:
        return f"{what} {spread['mean']:.2f} {basis}, under one prompt, so the spread is unknown."
    return (
        f"{what} {spread['lowest']:.2f} to {spread['highest']:.2f} over {spread['prompts']} prompts "
        f"{basis}. All prompts gave the same answer to {spread['same_answer']:.0%} of them."
    )


def _shown(table: pd.DataFrame) -> pd.DataFrame:
    """Each correlation in one cell, with its interval and n."""
    shown = table.drop(columns=table.filter(regex=r"^(probability_)?r(_|$)").columns)
    for name, heading in (("r", "r of its answers"), ("probability_r", "r of log probability")):
        if f"{name}_n" in table:
            rows = table.reindex(columns=[*Estimate().columns(name), f"{name}_n"]).to_dict("records")
            shown[heading] = [
                "undefined"
                if pd.isna(row[name])
                else f"{Estimate.from_columns(row, name)}, n = {row[f'{name}_n']:.0f}"
                for row in rows
            ]
    return shown


def _lines(runs: Sequence[Predictions]) -> pd.DataFrame:
    rows = [
        (f"{run.short_name}, {name}", number, line)
        for run in runs
        for name, text in _prompts(run).items()
        for number, line in enumerate(text.split("\n"), 1)
        if line.strip()
    ]
    return pd.DataFrame(rows, columns=["prompt", "line", "text"])


def _examples(run: Predictions) -> str:
    parts = [f"===== Prompt {name} =====\n{text}\n" for name, text in _prompts(run).items()]
    parts += [
        f"===== Prompt {example['prompt']}, item {example['item']} =====\n{example['text']}\n"
        for example in run.provenance["examples"]
    ]
    return "\n".join(parts)


def _unprompted(run: Predictions, dataset: Dataset) -> str:
    facts = run.provenance
    if "unprompted" not in facts.get("settings", {}):
        return ""
    kind = "pseudo-log-likelihood with within-word masking" if facts["masked"] else "log probability"
    what = {
        "gap": "the probability of each completion as a whole word, and its own likeliest word",
        "words": f"each word's {'pseudo-' * facts['masked']}surprisal in bits"
        + ", with the word-boundary correction" * facts.get("corrects_word_boundaries", False),
    }.get(dataset.study.task.computed, f"each text's {kind} in total and by token")
    what += ", and as SLOR (less its unigram log probability, by word)" * (SLOR in set(run.table["method"]))
    choosing = ", and chose the highest option" * (
        dataset.study.task.computed == "texts" and dataset.measure.binary
    )
    return f"With no prompt, {run.short_name} ({facts['parameters']:,} parameters) gave {what}{choosing}."


def _methods(run: Predictions) -> str:
    facts, prompts = run.provenance, _prompts(run).values()
    if not prompts:
        return ""
    revision = facts["settings"].get("revision")
    given = [
        words
        for mark, words in (("{instructions}", "instructions"), ("{practice}", "practice items"))
        if all(mark in prompt for prompt in prompts)
    ]
    return (
        f"The language model {run.name} ({facts['parameters']:,} parameters"
        + (f", revision {revision[:7]}" if revision else "")
        + f") answered each item by greedy decoding under {plural(len(prompts), 'prompt')}"
        + (f", with the participants' {' and '.join(given)}" if given else "")
        + (", in its chat template" if facts["chat_template"] else "")
        + (", on a GPU." if facts["gpu"] else ".")
    )
