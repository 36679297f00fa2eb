"""The only module of `analysis` that reads the store or runs models. The rest work on tables."""

from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from analysis.machines import ModelRun
from stimuli.study import Study


def stored_responses(study: Study) -> pd.DataFrame:
    from experiment.records import snapshot
    from experiment.sites.study import StudySite

    with StudySite(study.folder).open_store() as database:
        return snapshot(database, study).responses


def model_runs(
    study: Study, items: pd.DataFrame, vectors: Sequence[str], cache: Path, vectors_only: bool = False
) -> tuple[list[ModelRun], dict[str, str]]:
    """Each model's predictions, made now if they are not cached, and why any model is missing."""
    from models.predictions import run_models
    from models.registry import study_models

    models = [model for model in study_models(study, vectors) if model.kind == "vectors" or not vectors_only]
    found, missing = run_models(models, items, cache)
    return [ModelRun(run.model, run.kind, run.table, run.provenance, run.tables) for run in found], missing
