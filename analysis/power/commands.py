"""`yoked power`."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

import click

from analysis.power.defaults import DEFAULTS, SLOPE_DEFAULTS
from stimuli.support.cli import PATH, Bounded, Command, study_folder
from stimuli.support.errors import UserError, note

LARGEST = 1e6
SPREAD = Bounded(0, LARGEST)


def _assumption(name: str, kind: click.ParamType[Any], metavar: str, meaning: str) -> Callable[[Any], Any]:
    if (default := (DEFAULTS | SLOPE_DEFAULTS).get(name)) is not None:
        meaning += f"  [default: {' '.join(map(str, default)) if isinstance(default, tuple) else default}]"
    count = len(metavar.split())
    return click.option(f"--{name.replace('_', '-')}", type=kind, nargs=count, metavar=metavar, help=meaning)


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
@_assumption("means", Bounded(-LARGEST, LARGEST), "M M", "Or the means, of a numeric measure.")
@_assumption("correlation", Bounded(-1, 1), "R", "A model's correlation with the true item means.")
@_assumption("model_slope", Bounded(-LARGEST, LARGEST), "MS", "Or its slope by word, in ms a bit.")
@_assumption("models", click.IntRange(1, 1000), "N", "How many are tested.  [default: the study's]")
@_assumption("participant_sd", SPREAD, "SD", "Between people, in log-odds or the measure's unit.")
@_assumption("item_sd", SPREAD, "SD", "Between the items of a level and group.")
@_assumption("group_sd", SPREAD, "SD", "Between item sets, quantifiers or other groups of items.")
@_assumption("slope_sd", SPREAD, "SD", "Of the effect between people.")
@_assumption("residual_sd", Bounded(1 / LARGEST, LARGEST), "SD", "Of one answer on a numeric measure.")
@_assumption("model_slope_sd", SPREAD, "SD", "Of a model's slope between people.")
@_assumption("word_sd", SPREAD, "SD", "Between words, beyond the model and the controls.")
@_assumption("word_residual_sd", Bounded(1 / LARGEST, LARGEST), "SD", "Of one person's time on one word.")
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
    from analysis.power.curves import curves, curves_by_word
    from analysis.power.design import study_design
    from analysis.power.output import power_text, write_power
    from analysis.power.plan import make_plan, read_pilot
    from analysis.power.simulation import Simulation
    from analysis.power.slope import NoSlope, modelled_words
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
    by_word = study.task.computed == "words"
    try:
        words = modelled_words(study, design) if by_word else None
    except NoSlope as cause:
        words, design = None, replace(design, notes=(*design.notes, f"No slope is planned for: {cause}."))
    piloted = read_pilot(study, design, responses, waves, words) if pilot or waves or responses else None
    plan = make_plan(study, design, stated, target, piloted, words)
    note("Running the report's analysis on simulated studies ...")
    simulation = Simulation(design, plan.assumed, study.seed)
    if by_word:
        found = curves_by_word(simulation, plan.slope(study.seed), target, max_participants)
    else:
        found = curves(simulation, target, max_participants)
    write_power(plan, found, out)
    click.echo(power_text(plan, found))
    click.echo(f"\nTable and plot: {out}")
