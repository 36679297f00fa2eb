"""The same answers and predictions under a plan's own rules, items, words and decisions."""

import copy
from collections.abc import Mapping
from typing import Any

import pandas as pd

from analysis.dataset import Dataset, analysed_items, build_dataset, read_otherwise
from analysis.people import prepare
from analysis.preregistration.plan import Record
from analysis.preregistration.record import LANGUAGE, answer_hash
from analysis.settings import AnalysisSettings
from stimuli.answers.decisions import Decisions, ItemAnswer
from stimuli.answers.lexicon import Lexicon
from stimuli.answers.scoring import acceptances
from stimuli.exclusions import Rules
from stimuli.items import item_columns, item_table
from stimuli.study import Study
from stimuli.support.errors import UserError
from stimuli.support.toml import SectionT, validate


def frozen_acceptances(frozen: Record, dataset: Dataset, responses: pd.DataFrame) -> dict[ItemAnswer, str]:
    """A plan has only their hashes, so they are found among the answers and keys. Any other has no effect."""
    if not frozen.accepted:
        return {}
    task, lexicon = dataset.study.task, Lexicon(frozen.words)
    tables = [responses, *(run.table for run in dataset.runs)]
    given = pd.concat([table[["item", "response"]] for table in tables]).drop_duplicates().fillna("")
    texts = {(item, task.normalise(text, lexicon)) for item, text in given.to_numpy()}
    for (item, answer), reading in acceptances(task, dataset.study.lexicon).items():
        texts |= {(item, answer), (item, reading)}
    for item, cells in frozen.items.items():
        texts |= {(item, key) for key in task.accepted(cells.get(task.key, ""), lexicon)}
    known = {answer_hash(*pair): pair for pair in texts}
    return {
        known[answer]: known[reading][1]
        for answer, reading in frozen.accepted.items()
        if answer in known and reading in known
    }


def restored(
    frozen: Record,
    current: Record,
    dataset: Dataset,
    responses: pd.DataFrame,
    accepted: Mapping[ItemAnswer, str],
) -> Dataset:
    """No model is run again. Raises UserError if the plan's rules cannot be applied to these answers."""
    study = copy.copy(dataset.study)
    if frozen.setting("", "task") != study.task.name:
        raise UserError("the plan is for another task.")
    study.seed, study.settings = frozen.setting("", "seed"), _with_frozen_keys(study, frozen)
    study.task = task = study.task.fitted(study, lambda: dataset.items.columns)
    study.rules = _section(Rules, frozen, "exclusions", dataset)
    study.lexicon = Lexicon(frozen.words, Decisions(dict(accepted)))
    blank = dict.fromkeys(item_columns(task), "")
    study.items = item_table(({**blank, "item": name, **cells} for name, cells in frozen.items.items()), task)
    settings = _section(AnalysisSettings, frozen, "analysis", dataset)
    if read_otherwise(dataset.people.tests, study.items, task):
        raise UserError("people read in other windows than the plan has.")

    # A column that came later, such as a condition, would change the default model.
    later = {column for cells in current.items.values() for column in cells}.difference(study.items.columns)
    people = prepare(
        _as_planned(responses.drop(columns=list(later), errors="ignore"), study.items), study, settings
    )
    items = analysed_items(people, study, study.items)
    return build_dataset(
        study, settings, dataset.title, people, items, dataset.runs, dataset.missing, [], dataset.provenance
    )


def _with_frozen_keys(study: Study, frozen: Record) -> dict[str, Any]:
    """study.toml, with the plan's values for what is read from it directly."""
    settings = dict(study.settings)
    for name in (*study.task.analysis_keys, f"analysis.{LANGUAGE}"):
        table, key = name.split(".")
        if key in frozen.settings[table].values:
            others = {one: value for one, value in settings.get(table, {}).items() if one.lower() != key}
            settings[table] = others | {key: frozen.setting(table, key)}
    return settings


def _section(kind: type[SectionT], frozen: Record, table: str, dataset: Dataset) -> SectionT:
    values = {key: value for key, value in frozen.settings[table].values.items() if value is not None}
    values.pop(LANGUAGE, None)  # It may be a page's language tag, which the section would refuse.
    return validate(kind, values, dataset.study.plans_folder, table)


def _as_planned(responses: pd.DataFrame, items: pd.DataFrame) -> pd.DataFrame:
    """Trials with the plan's cells. An item that it lacks becomes a filler, which still counts as reached."""
    planned, known = items.set_index("item"), responses["item"].isin(items["item"])
    cells = {
        column: responses["item"].map(planned[column]).where(known, responses[column])
        for column in planned.columns.intersection(responses.columns)
    }
    # What was shown as practice came with its answer, whatever the plan says.
    kinds = cells["kind"].where(known, "filler").mask(responses["kind"] == "practice", "practice")
    return responses.assign(**cells | {"kind": kinds})
