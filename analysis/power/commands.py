"""`yoked power`."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from analysis.power.defaults import DEFAULTS
from stimuli.support.cli import PATH, Bounded, Command, study_folder
from stimuli.support.errors import UserError, note


def _assumption(name: str, kind: Bounded, metavar: str, meaning: str) -> Callable[[Any], Any]:
    numbers = DEFAULTS[name] if isinstance(DEFAULTS[name], tuple) else (DEFAULTS[name],)
    meaning += f"  [default: {' '.join(map(str, numbers))}]"
    return click.option(
        f"--{name.replace('_', '-')}", type=kind, nargs=len(numbers), metavar=metavar, help=meaning
    )


@click.command(cls=Command)
@study_folder
@click.option(
    "--contrast",
    nargs=3,
    metavar="COLUMN LEVEL LEVEL",
    help="The effect to detect, such as: target_domain person time.",
)
@click.option("--where", nargs=2, metavar="COLUMN VALUE", help="Only these items, such as: form nonce.")
@_assumption("accuracies", Bounded(0.001, 0.999), "P P", "Mean accuracy at the two levels.")
@_assumption("correlation", Bounded(-1, 1), "R", "A model's correlation with the true item accuracies.")
@_assumption("participant_sd", Bounded(0, 5), "SD", "Between people, in log-odds.")
@_assumption("item_sd", Bounded(0, 5), "SD", "Between the items of a level, in log-odds.")
@_assumption("slope_sd", Bounded(0, 5), "SD", "Of the effect between people, in log-odds.")
@_assumption("excluded", Bounded(0, 1, max_open=True), "SHARE", "The share of recruits who are not usable.")
@click.option("--pilot", is_flag=True, help="Estimate what is not stated from the study's answers so far.")
@click.option("--wave", "waves", multiple=True, metavar="NAME", help="The pilot is this wave. Repeatable.")
@click.option(
    "--responses", multiple=True, type=PATH, metavar="FILE", help="The pilot is this file. Repeatable."
)
@click.option(
    "--target",
    type=Bounded(0.1, 0.99),
    default=0.8,
    show_default=True,
    metavar="POWER",
    help="The power wanted.",
)
@click.option(
    "--max-participants",
    type=click.IntRange(1, 5000),
    default=300,
    show_default=True,
    metavar="N",
    help="The largest sample to try.",
)
@click.option("--out", type=PATH, metavar="FOLDER", help="Where to write.  [default: DIR/results/power]")
def power(
    folder: Path,
    contrast: tuple[str, ...] | None,
    where: tuple[str, ...] | None,
    pilot: bool,
    waves: tuple[str, ...],
    responses: tuple[Path, ...],
    target: float,
    max_participants: int,
    out: Path | None,
    **stated: Any,
) -> None:
    """Work out by simulation how many participants the study needs."""
    from analysis.power.curves import curves
    from analysis.power.design import study_design
    from analysis.power.output import power_text, write_power
    from analysis.power.plan import make_plan, read_pilot
    from analysis.power.simulation import Simulation
    from stimuli.lists.files import STALE, lists_are_stale
    from stimuli.study import Study

    study, out = Study(folder), out or folder / "results" / "power"
    if out.is_file():
        raise UserError(f"--out {out}: this is a file. Name a folder.")
    design = study_design(study, contrast, where)
    if lists_are_stale(study):
        note(f"{STALE} This is the power of the lists as they are.")
    if not contrast:
        note("No --contrast was named, so the one below is only an example.")
    piloted = read_pilot(study, design, responses, waves) if pilot or waves or responses else None
    plan = make_plan(design, stated, target, piloted)
    simulation = Simulation(design, plan.assumed, study.seed)
    found = curves(simulation, plan.values["correlation"], target, max_participants)
    write_power(plan, found, out)
    click.echo(power_text(plan, found))
    click.echo(f"\nTable and plot: {out}")
