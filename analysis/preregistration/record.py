"""The study as it is now, in the form in which a plan holds it."""

from collections.abc import Callable, Collection, Iterator
from typing import Any

import pandas as pd
from pydantic import TypeAdapter

from analysis.dataset import Dataset
from analysis.load import sources
from analysis.load.importers.columns import ImportSettings
from analysis.load.request import Request
from analysis.preregistration.plan import Method, ModelRecord, Record, Settings
from analysis.settings import AnalysisSettings
from models.base import Predictions, with_short_names
from stimuli.answers.scoring import acceptances
from stimuli.lists.files import read_lists
from stimuli.study import Study
from stimuli.support.errors import UserError
from stimuli.support.files import digest, file_digest
from stimuli.support.toml import Section

JSON: TypeAdapter[Any] = TypeAdapter(Any)
LANGUAGE = "frequency_language"
"""Recorded as it applies: unset, it is the pages' language."""
SAMPLING = ("per_list", "timeout_minutes")
"""The other keys of [experiment] are about the server, and some are secret."""
REHEARSAL = "simulated_"
"""Keys that start so are for simulated people, and are no part of a plan."""
UNSET_MATTERS = ("participant_slopes", "item_slopes", "training.min_count", "training.seed")
"""Leaving one of these out is not the same as writing its default, and is recorded as None."""


def record(dataset: Dataset, request: Request) -> Record:
    study = dataset.study
    experiment, questions, redact = sources.participant_settings(study)
    analysis = study.section("analysis", AnalysisSettings)
    tables = {
        "": Settings(values={"task": study.task.name, "seed": study.seed}, chosen=["task", "seed"]),
        "design": _settings(study.design),
        **{name: _settings(section) for name, section in study.task.settings(study).items()},
        "wording": _settings(study.wording(study.task.wording), redact=redact),
        **{f"questions.{name}": _settings(one, redact=redact) for name, one in questions.items()},
        "experiment": _settings(experiment, only=SAMPLING),
        "exclusions": _settings(study.rules),
        "analysis": _settings(analysis.model_copy(update={LANGUAGE: study.language})),
        "import": _settings(study.section("import", ImportSettings)),
    }
    items = _or_nothing(lambda: study.items.to_dict("records")) or []
    pages = dict.fromkeys(study.task.instructions([item]) for item in items)
    return Record(
        settings=tables,
        models=model_records(dataset, request),
        items={
            item["item"]: {name: cell for name, cell in item.items() if cell and name != "item"}
            for item in items
        },
        item_files={path.name: file_digest(path) for path in _or_nothing(lambda: study.item_files) or ()},
        words=study.lexicon.words,
        accepted={
            answer_hash(item, answer): answer_hash(item, reading)
            for (item, answer), reading in acceptances(study.task, study.lexicon).items()
        },
        lists={
            number: digest(table[["item", "kind"]].to_numpy().tolist())
            for number, table in (_or_nothing(lambda: read_lists(study)) or {}).items()
        },
        # As a shared data set has them, so that it still matches the plan.
        pages={name: digest(redact(text)) for name in pages if (text := _page(study, name))},
    )


def answer_hash(item: str, answer: str) -> str:
    """A plan is published and can never be changed, so it must not quote what somebody typed."""
    return digest([item, answer])


def _page(study: Study, name: str) -> str:
    return _or_nothing(lambda: study.page(name))


def _or_nothing(read: Callable[[], Any]) -> Any:
    """Answers from elsewhere can be analysed without items, lists or pages."""
    try:
        return read()
    except UserError:
        return None


def _settings(
    section: Section, only: Collection[str] = (), redact: Callable[[Any], Any] | None = None
) -> Settings:
    rows = [row for row in _flattened(section) if not only or row[0] in only]
    rows = [row for row in rows if not row[0].startswith(REHEARSAL)]
    values = {key: value for key, value, _ in rows}
    return Settings(
        values=redact(values) if redact else values, chosen=[key for key, _, chosen in rows if chosen]
    )


def _flattened(section: Section, prefix: str = "") -> Iterator[tuple[str, Any, bool]]:
    """Each dotted key, its value, and whether that is other than the default."""
    for name, field in type(section).model_fields.items():
        key, value, given = prefix + name, getattr(section, name), name in section.model_fields_set
        if isinstance(value, Section):
            yield from _flattened(value, f"{key}.")
        elif key in UNSET_MATTERS:
            yield key, value if given else None, given
        else:
            yield (
                key,
                JSON.dump_python(value, mode="json"),
                value != field.get_default(call_default_factory=True),
            )


def model_records(dataset: Dataset, request: Request) -> dict[str, ModelRecord]:
    """Of each model that was asked for: as it ran, or else as it would."""
    study, ran = dataset.study, {run.name: run for run in dataset.runs}
    models = sources.requested_models(study, request)
    descriptions = [
        model.describe(ran[model.name].provenance if model.name in ran else {}) for model in models
    ]
    unrun = with_short_names(
        [
            Predictions(model.name, model.kind, pd.DataFrame(), {"settings": described.settings.model_dump()})
            for model, described in zip(models, descriptions, strict=True)
        ]
    )
    records = {}
    for model, described, blank in zip(models, descriptions, unrun, strict=True):
        run = ran.get(model.name, blank)
        methods = [
            Method(model=model.name, method=one.method, title=one.title, control=one.control)
            for one in dataset.scored
            if one.run.name == model.name
        ] or [
            Method(
                model=model.name,
                method=method,
                title=f"{run.short_name}, {method}" if len(described.methods) > 1 else run.short_name,
                control=model.control or method in study.task.control_methods,
            )
            for method in described.methods
        ]
        records[model.name] = ModelRecord(
            short_name=run.short_name,
            methods=methods,
            settings=_settings(described.settings),
            revision=described.revision,
        )
    return records
