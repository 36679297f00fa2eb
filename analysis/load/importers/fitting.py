"""Which task an export answers, told from its columns and questions before anything is imported."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from itertools import islice
from pathlib import Path

from analysis.load.importers.base import Format, Imported
from analysis.load.importers.columns import ALIASES, Options, filled, find_column, loose_name
from analysis.load.importers.questions import KnownItems
from analysis.load.importers.texts import implied_columns
from analysis.load.importers.values import mostly_numbers
from analysis.load.importers.words import has_word_rows
from stimuli.items import item_columns
from stimuli.study import Study
from stimuli.support.errors import UserError
from stimuli.support.prose import joined
from stimuli.support.tables import read_table
from stimuli.tasks import TASKS, Task
from stimuli.templates import TEMPLATES

ROWS_SEARCHED = 200
TEXTS_SEARCHED = 5000
NEARLY = 0.9
"""The fit of a task whose columns are there, but whose kind of answer is not."""


def study_for(exports: Sequence[Imported], folder: Path | None, options: Options) -> Study:
    """The study in `folder`, or else a template of the task that is named or that fits best."""
    described = _described(options)
    columns = described.union(*(_columns(export, options) for export in exports))

    def with_implied(task: Task) -> set[str]:
        if not exports or _share(task.required, columns, task) == 1:
            return columns
        question = {"question": options.columns["question"]} if "question" in options.columns else {}
        return columns | implied_columns(replace(exports[0], roles=question), task)

    if folder is not None:
        study = Study(folder, columns)
        if exports and not study.item_files:
            study = Study(folder, with_implied(study.task))
        if options.task not in ("", study.task.name):
            raise UserError(
                f"--task {options.task}: the task of {study.settings_path} is {study.task.name}. Leave "
                "--task out, or work outside that study's folder."
            )
        return study
    firsts: dict[str, Study] = {}
    for study in (Study.template(name, columns) for name in TEMPLATES):
        firsts.setdefault(study.task.name, study)
    if options.task:
        study = firsts[options.task]
        return Study.template(study.folder.name, with_implied(study.task))
    return best_fitting(exports, [firsts[name] for name in TASKS if name in firsts], options)


def best_fitting(exports: Sequence[Imported], studies: Sequence[Study], options: Options) -> Study:
    """The study whose task the answers are to. Of several that fit, the first, which a remark then says."""
    first = next((export for export in exports if export.format != Format.PROLIFIC), exports[0])
    described = _described(options)
    columns = _columns(first, options) | described
    cells = first.table.head(ROWS_SEARCHED).to_numpy().ravel()
    texts = list(islice(dict.fromkeys([*first.questions.values(), *cells]), TEXTS_SEARCHED))

    def fit(study: Study) -> tuple[float, float]:
        task = study.task
        in_items = _share(task.required_in_items(described), described, task) if described else 1
        in_answers = 1 if described and in_items == 1 else _share(task.required, columns, task)
        if in_answers < 1 and any(map(KnownItems(study, False, None).by_question, texts)):
            in_answers = 1
        return in_items, in_answers * (NEARLY if not task.measure.binary and _in_words(first, options) else 1)

    fits = [fit(study) for study in studies]
    best = studies[fits.index(max(fits))]
    # A text's column fits several tasks, but only one has a row for each of its words.
    for study in studies:
        yields = max(fits) < (1, 1) or {*best.task.required} <= {*study.task.required}
        if study.task.word_rows and yields and has_word_rows(first, options.columns, study.task):
            best = study
    rivals = [
        study.task.name
        for study, each in zip(studies, fits, strict=True)
        if each == (1, 1) and not set(study.task.required) <= set(item_columns(best.task))
    ]
    if rivals:
        first.remarks.append(
            f"It fits the tasks {joined([best.task.name, *rivals])}, and is read as {best.task.name}. For "
            f"another, add --task {rivals[0]}."
        )
    return best


def _described(options: Options) -> set[str]:
    return set() if options.items is None else set(read_table(options.items).columns)


def _columns(export: Imported, options: Options) -> set[str]:
    """With what the user has named, and what numbered sets such as sentence_1, sentence_2 stand for."""
    names = {loose_name(name).removeprefix("input_") for name in export.table.columns}
    sets = {name[:-1].rstrip("_") for name in names if name.endswith("1") and f"{name[:-1]}2" in names}
    return {*options.columns, *names, *sets}


def _in_words(export: Imported, options: Options) -> bool:
    """Whether the answers can be found by their column's name, and are not numbers."""
    names = [options.columns.get("response", "response"), *ALIASES["response"]]
    column = next(filter(None, (find_column(export, name) for name in names)), None)
    return column is not None and not mostly_numbers(filled(export.table[column]))


def _share(required: Collection[str], columns: set[str], task: Task) -> float:
    renamed = task.rename(columns)
    present = {renamed.get(name, name) for name in columns}
    return len(present.intersection(required)) / len(required) if required else 1
