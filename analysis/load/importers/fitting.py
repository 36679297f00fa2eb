"""Which task an export answers, told from its columns and questions before anything is imported."""

from collections.abc import Collection, Sequence
from itertools import islice

from analysis.load.importers.base import Format, Imported
from analysis.load.importers.columns import Options, loose_name
from analysis.load.importers.questions import KnownItems
from stimuli.items import item_columns
from stimuli.study import Study
from stimuli.support.prose import joined
from stimuli.support.tables import read_table
from stimuli.tasks import Task

ROWS_SEARCHED = 200
TEXTS_SEARCHED = 5000


def best_fitting(exports: Sequence[Imported], studies: Sequence[Study], options: Options) -> Study:
    """The study whose task the answers are to. Of several that fit, the first, which a remark then says."""
    first = next((export for export in exports if export.format != Format.PROLIFIC), exports[0])
    columns = {*options.columns, *(loose_name(name).removeprefix("input_") for name in first.table.columns)}
    described = set() if options.items is None else set(read_table(options.items).columns)
    cells = first.table.head(ROWS_SEARCHED).to_numpy().ravel()
    texts = list(islice(dict.fromkeys([*first.questions.values(), *cells]), TEXTS_SEARCHED))

    def fit(study: Study) -> tuple[float, float]:
        task = study.task
        in_items = _share(task.required_in_items(described), described, task) if described else 1
        in_answers = _share(task.required, columns | described, task)
        asks = in_answers < 1 and any(map(KnownItems(study, False, None).by_question, texts))
        return in_items, 1 if asks else in_answers

    # A task gives way to one that fits and has a use for all the same columns and more.
    used = {study: (columns | described).intersection(item_columns(study.task)) for study in studies}
    complete = [used[study] for study in studies if set(study.task.required) <= used[study]]
    studies = [
        study
        for study in studies
        if not (used[study] in complete and any(used[study] < other for other in complete))
    ]
    fits = [fit(study) for study in studies]
    best = studies[fits.index(max(fits))]
    fitting = {study.task.name: study for study, each in zip(studies, fits, strict=True) if each == (1, 1)}
    if len(fitting) > 1:
        first.remarks.append(
            f"It fits the tasks {joined(fitting)}, and is read as {best.task.name}. For another, work in a "
            "study folder of that task, which `yoked new DIR --template NAME` makes."
        )
    return best


def _share(required: Collection[str], columns: set[str], task: Task) -> float:
    renamed = task.rename(columns)
    present = {renamed.get(name, name) for name in columns}
    return len(present.intersection(required)) / len(required) if required else 1
