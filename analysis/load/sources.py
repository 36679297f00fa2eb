"""The only module of `analysis` that reads the store or runs models. The rest work on tables."""

from pathlib import Path

import pandas as pd

from analysis.load.request import Request
from models.base import Predictions, with_short_names
from stimuli.study import Study


def stored_responses(study: Study) -> pd.DataFrame:
    from experiment.sites import StudySite
    from experiment.store.records import snapshot

    with StudySite(study.folder).open_store() as database:
        return snapshot(database, study).responses


def model_runs(
    study: Study, items: pd.DataFrame, request: Request, cache: Path, named_only: bool = False
) -> tuple[list[Predictions], dict[str, str]]:
    """Each model's predictions, made now if they are not cached, and why any model is missing.

    With `named_only`, the study's own models are left out.
    """
    from models.cache import run_models
    from models.registry import study_models, with_own_models

    models = study_models(study, request.vectors)
    if named_only:
        models = [model for model in models if request.vectors and model.kind == "vectors"]
    models = with_own_models(models, study, request.predictions, request.functions)
    runs, missing = run_models(models, items, cache, request.published)
    return with_short_names(runs), missing


def ranked_methods(study: Study) -> int:
    """How many models and methods the report will test against people, without running any."""
    models = [one for one in requested_models(study, Request(study.folder, study.folder)) if not one.control]
    return sum(len(set(one.describe({}).methods) - set(study.task.control_methods)) or 1 for one in models)
