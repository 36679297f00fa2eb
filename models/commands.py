"""`yoked predict` and `yoked sweep`."""

from contextlib import nullcontext
from pathlib import Path

import click

from stimuli.support.cli import Command, study_folder
from stimuli.support.errors import UserError


@click.command(cls=Command)
@study_folder
def predict(folder: Path) -> None:
    """Run the study's models on its items."""
    from models.cache import run_models
    from models.registry import study_models
    from models.vectors.analogies import section_report
    from stimuli.study import Study

    study = Study(folder)
    models = study_models(study)
    if not models:
        raise UserError(f"{study.settings_path}: no models. Add one, such as a [[models.vectors]] table.")
    items = study.items[study.items["kind"] == "test"]
    found, missing = run_models(models, items, folder / "predictions")
    for predictions in found:
        table = predictions.table.join(items.set_index("item")[study.task.key], on="item")
        table = table[table["covered"]]
        observed = study.task.observe(table[predictions.responds.loc[table.index]], study.lexicon).join(
            table["method"]
        )
        scores = observed.groupby(["method", "unit"], sort=False)["value"]
        by_method = scores.mean().dropna().groupby("method", sort=False)
        correct = by_method.sum()
        click.echo(f"{predictions.name}: covers {table['item'].nunique()} of {len(items)} test items")
        if study.task.measure.binary and not correct.empty:
            click.echo(
                "  correct: " + ", ".join(f"{method} {round(n, 1):g}" for method, n in correct.items())
            )
            if "forced_choice" in table and (picked := table["forced_choice"].fillna("") != "").any():
                forced = study.task.observe(
                    table[picked].assign(response=table["forced_choice"]), study.lexicon
                )
                right = forced["value"].groupby(table["method"], sort=False).sum()
                click.echo(
                    "  by forced choice: " + ", ".join(f"{method} {n:g}" for method, n in right.items())
                )
            if chance := predictions.provenance.get("chance"):
                keyed = by_method.size().max()
                click.echo(f"  by chance: {round(chance * keyed, 2):g} of the {keyed} that have a key")
        if sections := predictions.provenance.get("sections"):
            click.echo(section_report(sections))
    for name, reason in missing.items():
        click.echo(f"Missing model {name}: {reason}", err=True)
    if not found:
        raise UserError("No model could be run.")
    click.echo(f"Predictions are in {folder / 'predictions'}")


@click.command(cls=Command)
@study_folder
@click.option("--scheduler", metavar="ADDRESS", help="A Dask scheduler.  [default: this machine's cores]")
@click.option("--workers", type=click.IntRange(1, 1024), help="Local processes.  [default: one a core]")
def sweep(folder: Path, scheduler: str | None, workers: int | None) -> None:
    """Train and score a grid of models. An interrupted sweep resumes."""
    from models.cache import predictions_of
    from models.registry import study_models
    from models.sweeps.runner import SweptModel
    from models.sweeps.workers import LocalWorkers, cluster
    from stimuli.study import Study

    if scheduler and workers:
        raise UserError("--workers counts local processes, so it cannot go with --scheduler.")
    study = Study(folder)
    models = [model for model in study_models(study) if isinstance(model, SweptModel)]
    if not models:
        raise UserError(
            f"{study.settings_path}: nothing to sweep. Add [[models.skipgram]], [[models.language_lstm]] or "
            "[[models.quantifier_lstm]]."
        )
    with cluster(scheduler) if scheduler else nullcontext(LocalWorkers(workers)) as pool:
        for model in models:
            model.workers = pool
            predictions_of(model, study.items[study.items["kind"] == "test"], folder / "predictions")
            click.echo(f"{model.name}: scores are in {model.sweep_folder}")
    click.echo(f"For the report: yoked compare {folder}")
