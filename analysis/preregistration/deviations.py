"""How a study, and one analysis of it, differ from a plan."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import asdict, dataclass
from typing import Any, Literal

import pandas as pd

from analysis.dataset import Dataset
from analysis.load.request import Request
from analysis.preregistration.plan import ModelRecord, Record, Settings
from stimuli.answers.decisions import FILE as DECISIONS
from stimuli.support.prose import joined, listed, plural
from stimuli.tasks import TASKS

Kind = Literal["rule", "materials", "procedure", "model", "answers", "plan"]
"""What undoing a deviation takes:

rule        analysing again
materials   analysing again, which does not change what people and models were shown
procedure   running the study again
model       the model as it was
answers     other answers
plan        nothing, since the planned comparisons do not depend on it
"""
KINDS: dict[str, Kind] = {
    **{"exclusions": "rule", "analysis": "rule", "analysis.primary": "plan", "seed": "materials"},
    **{"experiment": "answers", "import": "answers", "models": "model"},
    **{key: "rule" for task in TASKS.values() for key in task.analysis_keys},
}
UNORDERED = ("analysis.waves", "analysis.primary", "analysis.groups", "exclusions.flags")
ABSENT = "not there"


@dataclass(frozen=True)
class Deviation:
    setting: str
    """A dotted key of study.toml, a file or a flag."""
    frozen: Any
    current: Any
    """The two values of a setting, with None for one that is not set. Of anything else, words."""
    kind: Kind
    model: str = ""


def study_deviations(frozen: Record, current: Record) -> list[Deviation]:
    return [
        *_tables(frozen.settings, current.settings),
        *_items(frozen, current),
        *_words(frozen, current),
        *_files("lists/list_{}.csv", frozen.lists, current.lists),
        *_files("pages/{}.md", frozen.pages, current.pages),
        *_models(frozen.models, current.models),
    ]


def _tables(frozen: Mapping[str, Settings], current: Mapping[str, Settings]) -> Iterator[Deviation]:
    for name in {**frozen, **current}:
        if name in frozen and name in current:
            yield from _keys(name, frozen[name], current[name])
            continue
        # A table that a later version of yoked adds has nothing chosen.
        before, after = (_chosen(tables[name]) if name in tables else None for tables in (frozen, current))
        if before or after:
            yield Deviation(name, before, after, "procedure")


def _chosen(settings: Settings) -> dict[str, Any]:
    return {key: settings.values[key] for key in settings.chosen}


def _keys(table: str, frozen: Settings, current: Settings, model: str = "") -> Iterator[Deviation]:
    for key in {**frozen.values, **current.values}:
        name, before, after = f"{table}.{key}".lstrip("."), frozen.values.get(key), current.values.get(key)
        if key not in frozen.values or key not in current.values:  # Only one version of yoked has it.
            differs = key in (*frozen.chosen, *current.chosen)
        elif name in UNORDERED:
            differs = set(before or ()) != set(after or ())
        else:
            differs = before != after
        if differs:
            kind = KINDS.get(name) or KINDS.get(table.partition(".")[0], "procedure")
            yield Deviation(name, before, after, kind, model)


def _rows_changed(frozen: Mapping[str, Mapping[str, Any]], current: Mapping[str, Mapping[str, Any]]) -> str:
    """How many rows were added, removed and changed, with a few of each."""
    changed = [name for name in frozen if name in current and frozen[name] != current[name]]
    columns = dict.fromkeys(
        column
        for name in changed
        for column in {**frozen[name], **current[name]}
        if frozen[name].get(column) != current[name].get(column)
    )
    groups = {
        "added": [name for name in current if name not in frozen],
        "removed": [name for name in frozen if name not in current],
        f"changed in {listed(columns)}": changed,
    }
    return "; ".join(f"{len(names):,} {what} ({listed(names, 3)})" for what, names in groups.items() if names)


def _items(frozen: Record, current: Record) -> Iterator[Deviation]:
    if change := _rows_changed(frozen.items, current.items):
        files = {**frozen.item_files, **current.item_files}
        edited = [name for name in files if frozen.item_files.get(name) != current.item_files.get(name)]
        before, after = (plural(len(one.items), "item") for one in (frozen, current))
        yield Deviation(joined(edited) or "items", before, f"{after}: {change}", "materials")


def _words(frozen: Record, current: Record) -> Iterator[Deviation]:
    if frozen.words != current.words:
        before, after = ({word.text: asdict(word) for word in one.words} for one in (frozen, current))
        change = _rows_changed(before, after) or "in another order"
        now = f"{plural(len(after), 'word')}: {change}"
        yield Deviation("words.csv", plural(len(before), "word"), now, "materials")


def _files(pattern: str, frozen: Mapping[Any, str], current: Mapping[Any, str]) -> Iterator[Deviation]:
    for name in {**frozen, **current}:
        if frozen.get(name) != current.get(name):
            now = ABSENT if name not in current else "changed" if name in frozen else "added"
            yield Deviation(pattern.format(name), "as frozen" if name in frozen else ABSENT, now, "procedure")


def _models(frozen: Mapping[str, ModelRecord], current: Mapping[str, ModelRecord]) -> Iterator[Deviation]:
    for name in {**frozen, **current}:
        table = f"models.{name}"
        if name not in current:
            yield Deviation(table, "planned", "left out", "model", name)
        elif name not in frozen:
            yield Deviation(table, ABSENT, "added", "plan", name)
        else:
            before, after = frozen[name], current[name]
            yield from _keys(table, before.settings, after.settings, name)
            if before.revision and after.revision and before.revision != after.revision:
                yield Deviation(f"{table}.revision", before.revision, after.revision, "model", name)


def decision_deviations(frozen: Mapping[Any, str], current: Mapping[Any, str]) -> Iterator[Deviation]:
    """Each is what the accepted answers count as."""
    added = sum(frozen.get(answer) != reading for answer, reading in current.items())
    withdrawn = sum(current.get(answer) != reading for answer, reading in frozen.items())
    if added or withdrawn:
        now = f"{added:,} accepted since, and {withdrawn:,} no longer"
        yield Deviation(DECISIONS, plural(len(frozen), "accepted answer"), now, "rule")


def analysis_deviations(
    frozen: Record, current: Record, dataset: Dataset, request: Request, answers_from: str
) -> Iterator[Deviation]:
    """Those that no file of the study shows. `answers_from` names answers that are not the study's own."""
    waves = frozen.setting("analysis", "waves")
    if request.waves and set(request.waves) != set(waves):
        yield Deviation("--wave", waves, list(request.waves), "rule")
    if answers_from:
        yield Deviation("--responses", "the study's own answers", answers_from, "answers")
    if request.importing.columns:
        yield Deviation("--column", None, dict(request.importing.columns), "answers")
    if request.importing.items:
        yield Deviation("--items", None, request.importing.items.name, "answers")
    if request.vectors and any(_models(frozen.models, current.models)):
        yield Deviation("--vectors", None, [re.split(r"[/\\]", one)[-1] for one in request.vectors], "plan")
    if request.language_models and any(_models(frozen.models, current.models)):
        yield Deviation(
            "--language-model", None, [re.split(r"[/\\]", one)[-1] for one in request.language_models], "plan"
        )
    if request.predictions:
        yield Deviation("--predictions", None, [file.name for file in request.predictions], "plan")
    for name in dataset.missing:
        if name in frozen.models:
            yield Deviation(f"models.{name}", "planned", "could not be run", "model", name)
    if dataset.answered:
        yield from _answered_items(frozen, current, dataset)


def _answered_items(frozen: Record, current: Record, dataset: Dataset) -> Iterator[Deviation]:
    """People may have been given other items than the files now have, if an edit was since undone."""
    task, trials, lexicon = dataset.study.task, dataset.people.trials, dataset.study.lexicon
    unchanged = {name: item for name, item in frozen.items.items() if current.items.get(name) == item}
    unplanned, altered = {}, {}
    for name, kind, key in trials[["item", "kind", task.key]].drop_duplicates().fillna("").to_numpy():
        if name not in frozen.items and name not in current.items:
            unplanned[name] = kind
        elif item := unchanged.get(name):
            planned = (item["kind"], task.accepted(item.get(task.key, ""), lexicon))
            if planned != (kind, task.accepted(key, lexicon)):
                altered[name] = kind
    answered = set(trials["item"])
    groups: dict[str, tuple[list[str], Kind]] = {
        "answered but not in the plan": (sorted(unplanned), "materials"),
        "answered with another kind or key": (sorted(altered), "materials"),
        "planned as a test but answered by nobody": (
            [name for name, item in unchanged.items() if item["kind"] == "test" and name not in answered],
            "answers",
        ),
    }
    for what, (names, kind) in groups.items():
        if names:
            now = f"{len(names):,} {what} ({listed(names, 3)})"
            yield Deviation("items", plural(len(frozen.items), "item"), now, kind)


def sample_deviations(frozen: Record, dataset: Dataset) -> Iterator[Deviation]:
    if not (dataset.answered and (planned := frozen.sample_size)):
        return
    people = dataset.people.participants
    included, each = people[people["included"]], planned // len(frozen.lists)
    sizes = included["list"].value_counts() if "list" in included else pd.Series()
    uneven = len(sizes) > 0 and (len(sizes) != len(frozen.lists) or bool(sizes.ne(each).any()))
    if len(included) != planned or uneven:
        fewest = sizes.min() if len(sizes) >= len(frozen.lists) else 0
        spread = " to ".join(dict.fromkeys(f"{size:,}" for size in (fewest, sizes.max())))
        now = f"{len(included):,} included" + (f" ({spread} a list)" if len(sizes) else "")
        before = f"{plural(planned, 'usable participant')} ({each:,} a list)"
        yield Deviation("experiment.per_list", before, now, "answers")
