"""From what another tool stored as an answer to the response that the task records."""

import re

import pandas as pd

from analysis.load.importers.base import Imported
from analysis.load.importers.columns import FROM_ZERO, ColumnError, column_flag, filled, loose_name
from analysis.load.importers.trials import button_labels
from stimuli.study import Study
from stimuli.support.cells import MISSING, named, numbers
from stimuli.support.errors import notes_withheld
from stimuli.support.prose import joined, listed, plural
from stimuli.tasks import TASKS, Task

_NUMBER, _WORDS = r"([+\-−]?\d+(?:[.,]\d+)?)", r"[^\W\d_]\D*"
# 7 - very natural, 7 (very natural), very natural (7). The label has no digit, so 3-4 is not one.
LABELLED = re.compile(rf"{_NUMBER}[\s\-–—=:.)(\[]+{_WORDS}|{_WORDS}?[\s=:(\[]{_NUMBER}[)\]]?")
MAX_LABEL = 200
# jsPsych's plugins that store the place of a button. A slider stores its own value.
COUNTS_FROM_ZERO = "likert|button-response"
MANY_ZEROS = 0.2


def scale_points(cells: pd.Series) -> pd.Series:
    """The number in each cell, which may have a scale's label beside it. NaN where there is none."""
    with notes_withheld():
        return numbers(_without_labels(cells))


def mostly_numbers(cells: pd.Series) -> bool:
    given = cells[~cells.str.strip().str.casefold().isin(MISSING)]
    return bool(scale_points(given).notna().mean() >= 0.5)


def _without_labels(cells: pd.Series) -> pd.Series:
    found = {text: LABELLED.fullmatch(text.strip()) for text in cells.unique() if len(text) <= MAX_LABEL}
    points = {text: match[1] or match[2] for text, match in found.items() if match}
    return cells.map(points).fillna(cells).astype(str) if points else cells


def as_responses(imported: Imported, table: pd.DataFrame, study: Study) -> pd.Series:
    """Of a table of answers, each still with its options in the order that its own row gave them."""
    task = study.task
    if task.option_columns:
        return _chosen_options(imported, table, task)
    if task.choices:
        return _fixed_choices(imported, table, study)
    if not task.measure.binary:
        return _on_the_scale(imported, table, study) if task.unit == "item" else table["response"]
    given = filled(table["response"])
    if task.typed and (numeric := scale_points(given).notna()).mean() > 0.5:
        imported.remarks.append(
            f"{numeric.sum():,} of the {plural(len(given), 'answer')} are numbers, but {task.name} answers "
            f"are typed words. If they are on a scale, add {_task_flags(numeric=True)}."
        )
    return table["response"]


def _task_flags(numeric: bool) -> str:
    tasks = [task for task in TASKS.values() if task.unit == "item" and task.measure.binary != numeric]
    return joined((f"--task {task.name}" for task in tasks), "or")


def _from_zero(imported: Imported, table: pd.DataFrame, points: int | None) -> pd.Series:
    """The places that are counted from 0, out of so many `points`. NaN for every other answer."""
    with notes_withheld():
        places = numbers(table["response"])
    places = places.where(places.ge(0) & places.mod(1).eq(0))
    if FROM_ZERO in imported.roles:
        return places
    if loose_name(imported.roles.get("response", "")) == "response":
        return places.mask(places.notna())
    plugins = table.get("trial_type", pd.Series("", table.index))
    places = places.where(plugins.str.contains(COUNTS_FROM_ZERO))
    if places.isna().all():
        return places
    names = joined(plugins[places.notna()].unique())
    if places.min() > 0 and places.max() == points:
        imported.remarks.append(
            f"jsPsych's {names} counts from 0, but these answers run up to {points}, so they are taken "
            "as written."
        )
        return places.mask(places.notna())
    imported.remarks.append(
        f"jsPsych's {names} counts from 0, so 0 is read as the first button, 1 as the second, and so on. If "
        f"your script had recoded them, add {column_flag('response', 'response')} to take them as written."
    )
    return places


def _on_the_scale(imported: Imported, table: pd.DataFrame, study: Study) -> pd.Series:
    task, given = study.task, table["response"]
    # Only a label alone is looked up: a model's prose is read more freely than 3-4 may be here.
    labels = {text: task.from_text(text, study) for text in given.unique() if not re.search(r"\d", text)}
    given = given.map(lambda text: labels.get(text) or text).astype(str)
    responses = _without_labels(given)
    if len(labelled := given[responses != given]):
        imported.remarks.append(
            f"{plural(len(labelled), 'answer')} had a label beside the number, and the number counts: "
            f"'{labelled.iloc[0]}' is {responses[labelled.index[0]]}."
        )
    if len(words := filled(responses)) and not mostly_numbers(words):
        raise ColumnError(
            imported,
            f"a {task.measure.name} is a number, but most answers are words: "
            + named(words[scale_points(words).isna()]),
            "If they are a scale's labels, export its numbers instead. If another column has the numbers, "
            f"add {column_flag('response', 'COLUMN')}.",
            f"If they answer another task, add {_task_flags(numeric=False)}.",
        )
    low, high = task.measure.limits if task.measure.bounded else (1, None)
    places = _from_zero(imported, table, None if high is None else round(high - low + 1))
    return responses.mask(places.notna(), (places + low).map("{:g}".format))


def _chosen_options(imported: Imported, table: pd.DataFrame, task: Task) -> pd.Series:
    count = len(task.option_columns)
    places = _from_zero(imported, table, count)
    given = table["response"].str.strip()
    columns = list(task.option_columns)
    rows = [dict(zip(columns, cells, strict=True)) for cells in table[columns].to_numpy().tolist()]
    # A script may have saved the buttons, and then their order is known.
    buttons = table.get("choices", pd.Series("", table.index)).map(button_labels)
    chosen = []
    for text, place, row, labels in zip(given, places, rows, buttons, strict=True):
        if pd.notna(place):
            shown = labels or task.options(row)
            text = shown[int(place)] if place < len(shown) else f"button {text}"
        option = task.chosen(text, row)
        chosen.append("" if option is None and text.casefold() in MISSING else option)
    options = pd.Series(chosen, table.index, dtype=object)
    strange = given[options.isna()]
    zeros = scale_points(strange).eq(0).sum()
    if zeros > MANY_ZEROS * len(given) and not scale_points(given).eq(count).any():
        column = imported.roles.get("response", "response")
        raise ColumnError(
            imported,
            f"options count from 1, but 0 is {plural(int(zeros), 'answer')} and {count} is none",
            f"If 0 is the first option, add {column_flag(FROM_ZERO, column)}. If it means wrong, name the "
            f"column of chosen options with {column_flag('response', 'COLUMN')}.",
        )
    if len(strange):
        imported.remarks.append(
            f"{plural(len(strange), 'answer')} neither the number nor the text of an option, and so scored "
            f"as wrong: {named(strange)}. If these are codes, replace them."
        )
    return options.fillna(given).astype(str)


def _fixed_choices(imported: Imported, table: pd.DataFrame, study: Study) -> pd.Series:
    """Tools store a button's label in the study's wording, or a code that only the researcher knows."""
    task, given = study.task, table["response"]
    labels = [text for text in given.unique() if task.normalise(text, study.lexicon) not in task.choices]
    responses = given.replace({text: task.from_text(text, study) for text in labels})
    given = responses.str.strip()
    read_as = {text: task.normalise(text, study.lexicon) for text in given.unique() if text}
    if strange := [text for text, choice in read_as.items() if choice not in task.choices]:
        imported.remarks.append(
            f"{plural(int(given.isin(strange).sum()), 'answer')} neither {' nor '.join(task.choices)}, "
            f"and so scored as wrong: {listed(strange)}. If these are codes, replace them."
        )
    if codes := [f"{text} as {read_as[text]}" for text in ("0", "1") if read_as.get(text) in task.choices]:
        imported.remarks.append(
            f"Answers were read with {listed(codes)}. If they number buttons, replace them."
        )
    return responses
