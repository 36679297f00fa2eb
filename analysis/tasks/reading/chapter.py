"""The chapter on reading times: what was left out, the regions, the models, and each word."""

import pandas as pd

from analysis.chapters.likeness.chapter import in_content_order
from analysis.dataset import Dataset
from analysis.report.blocks import Chapter, Section, Table, Text
from analysis.tasks.reading import regions
from analysis.tasks.reading.region_sections import region_means_part, region_models_part
from analysis.tasks.reading.regions import MAX_CONDITIONS, MAX_REGIONS
from analysis.tasks.reading.surprisal_sections import surprisal_part
from stimuli.support.prose import joined, plural
from stimuli.tasks.reading.task import Reading
from stimuli.tasks.reading.times import INTERRUPTED, TOO_LONG, TOO_SHORT, WRONG

TITLE = "Reading times"
LEFT_OUT = {
    INTERRUPTED: "in interrupted sentences",
    WRONG: "before a wrong answer",
    TOO_SHORT: "as too short",
    TOO_LONG: "as too long",
}
SAMPLE_ROWS = 60


def reading_chapter(dataset: Dataset) -> Chapter:
    task = dataset.study.task
    assert isinstance(task, Reading)
    if not dataset.answered:
        return Chapter()
    parts = [] if dataset.people.norms else [_trimming(dataset, task)]
    if not dataset.people.tests.empty:
        dataset = in_content_order(dataset)
        words = regions.words_in_regions(regions.with_conditions(dataset), task)
        times, notes = _few_enough(regions.region_times(dataset, words))
        effects = regions.observed_effects(times, dataset.people.norms)
        parts += [
            region_means_part(dataset, task, times),
            region_models_part(dataset, regions.region_models(dataset, times)),
            surprisal_part(dataset, words, effects),
            Chapter([_words(dataset, words)], {"observed_effects": effects}, notes=notes),
        ]
    return _as_one(parts)


def _as_one(parts: list[Chapter]) -> Chapter:
    return Chapter(
        [Section(TITLE), *(section for part in parts for section in part.sections)],
        {"reading": {key: value for part in parts for key, value in part.summary.items()}},
        {heading: texts for part in parts for heading, texts in part.headlines.items()},
        {"analysis": [text for part in parts for text in part.methods.get("analysis", [])]},
        {name: text for part in parts for name, text in part.files.items()},
        notes=[text for part in parts for text in part.notes],
        finding=[text for part in parts for text in part.finding],
        opening=[block for part in parts for block in part.opening],
        warnings=[text for part in parts for text in part.warnings],
        leads=True,
    )


def _few_enough(times: pd.DataFrame) -> tuple[pd.DataFrame, list[str]]:
    for name, most in (("region", MAX_REGIONS), ("condition", MAX_CONDITIONS)):
        if (count := times[name].nunique()) > most:
            advice = " Name fewer in the items' regions column." * (name == "region")
            return times[:0], [
                f"Times are not given by region: there are {count:,} {name}s, and the limit is "
                f"{most}.{advice}"
            ]
    return times, []


def _trimming(dataset: Dataset, task: Reading) -> Chapter:
    trials, lexicon = dataset.people.trials, dataset.study.lexicon
    asked = trials[trials["included"] & trials["kind"].ne("practice")]
    left_out = task.times(asked[asked["kind"] == "test"], lexicon)["left_out"]
    counts = {reason: int(left_out.eq(reason).sum()) for reason in LEFT_OUT}
    kept, right = int(left_out.eq("").sum()), task.passes(asked, lexicon).dropna()
    # Other tools do not record an interruption.
    texts = [task.setup.trimming(interrupted=bool(counts[INTERRUPTED]) or "reloaded" in trials)]
    if lost := [f"{count:,} {LEFT_OUT[reason]}" for reason, count in counts.items() if count]:
        texts.append(
            f"Of the included people's {plural(len(left_out), 'time')} on test items, this removed "
            f"{joined(lost)}, and left {kept:,} ({kept / len(left_out):.1%})."
        )
    else:
        texts.append(f"That kept all {plural(kept, 'time')} on test items.")
    if len(right):
        texts.append(
            f"Included people answered {right.mean():.1%} of {plural(len(right), 'comprehension question')} "
            "rightly."
        )
    advice = [Text("To trim, give a study folder with min_ms and max_ms under [reading].", "note", True)]
    return Chapter(
        [Section("What was left out", [Text(" ".join(texts)), *advice * dataset.study.borrowed], 3)],
        {
            "trimming": {
                "min_ms": task.setup.min_ms,
                "max_ms": task.setup.max_ms,
                "times": len(left_out),
                **counts,
                "kept": kept,
            },
            "comprehension": right.mean(),
        },
        methods={"analysis": texts},
    )


def _words(dataset: Dataset, words: pd.DataFrame) -> Section:
    table = (
        words[["item", "word_position", "word", "region", "condition"]]
        .assign(
            times=dataset.observations["unit"].value_counts().reindex(words.index, fill_value=0),
            mean_ms=dataset.human,
            **{model.label: model.scores for model in dataset.scored},
        )
        .reset_index(drop=True)
    )
    table = table.drop(columns=["times"] * dataset.people.norms)
    shown = table.drop(columns=["item", "condition"]).rename(
        columns={"word_position": "position", "mean_ms": "mean (ms)"}
    )
    caption = "Each word, with people's mean time and each model's value."
    return Section(
        "Word by word", [Table("reading_words", caption, table, shown[:SAMPLE_ROWS], True, latex=False)], 3
    )
