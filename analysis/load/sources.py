"""The only module of `analysis` that reads the store or runs models. The rest work on tables."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import pandas as pd

from analysis.load.collection import Collection, Sessions
from analysis.load.request import Request
from models.base import Model, Predictions, with_short_names
from stimuli.study import Study
from stimuli.support.errors import NobodyYet
from stimuli.support.toml import Section


def stored_responses(study: Study) -> pd.DataFrame:
    from experiment.sites import StudySite
    from experiment.store.records import snapshot

    with StudySite(study.folder).open_store() as database:
        return snapshot(database, study).responses


def collection(study: Study, served: bool) -> Collection:
    """With `served`, the answers are those in the study's store, which knows of their sessions too."""
    from experiment.settings import read_questions

    questions = read_questions(study)
    choices = {question.name: question.choices for question in questions}
    if not served:
        return Collection(choices)

    from experiment.sites import StudySite
    from experiment.store.records import participants_table

    site = StudySite(study.folder)
    with site.open_store() as database, database.read() as connection:
        people = participants_table(connection)
    when = {question.name: question.when for question in questions}
    return Collection(choices, Sessions(people, site.settings.experiment.timeout_minutes, when))


def real_participants(study: Study) -> pd.DataFrame:
    """The `wave` and the time `joined_at` of each real person with a stored answer."""
    from experiment.sites import StudySite
    from experiment.store.records import participants_table

    try:
        with StudySite(study.folder).open_store() as database, database.read() as connection:
            people = participants_table(connection, recruiter_ids=False)
    except NobodyYet:
        return pd.DataFrame(columns=["wave", "joined_at"], dtype=str)
    return people.loc[~people["simulated"] & people["answered"].gt(0), ["wave", "joined_at"]]


def participant_settings(study: Study) -> tuple[Section, dict[str, Section], Callable[[Any], Any]]:
    """[experiment], the questions by name, and what takes the study's secrets and contacts out of a text."""
    from experiment.export.materials import Redactor
    from experiment.settings import read_settings

    settings = read_settings(study)
    questions: dict[str, Section] = {question.name: question for question in settings.questions}
    return settings.experiment, questions, Redactor(settings, contacts=True)


def requested_models(study: Study, request: Request, named_only: bool = False) -> list[Model]:
    """With `named_only`, the study's own models are left out."""
    from models.registry import study_models, with_language_models, with_own_models

    models = study_models(study, request.vectors)
    if named_only:
        models = [model for model in models if request.vectors and model.kind == "vectors"]
    models = with_language_models(models, study, request.language_models)
    return with_own_models(models, study, request.predictions, request.functions)


def tabled_runs(study: Study, items: pd.DataFrame, request: Request) -> list[Predictions]:
    """The predictions of the models that are tables, which need no running."""
    return [model.answer(items) for model in requested_models(study, request) if not model.cached]


def model_runs(
    study: Study, items: pd.DataFrame, request: Request, cache: Path, named_only: bool = False
) -> tuple[list[Predictions], dict[str, str]]:
    """Each model's predictions, made now if they are not cached, and why any model is missing."""
    from models.cache import run_models

    runs, missing = run_models(requested_models(study, request, named_only), items, cache, request.published)
    return with_short_names(runs), missing


def ranked_methods(study: Study) -> int:
    """How many models and methods the report will test against people, without running any."""
    models = [one for one in requested_models(study, Request(study.folder, study.folder)) if not one.control]
    return sum(len(set(one.describe({}).methods) - set(study.task.control_methods)) or 1 for one in models)
