"""Networks of the conservativity paper's design: the kernel beside a loop over `torch.nn.LSTM`.

Both engines train the same networks through the same sweep, with a process on each core and no GPU. The time
covers drawing the data, training, evaluating every 50 steps, scoring and saving. It leaves out what happens
once: starting the processes, importing, and compiling the kernel. Other work on the machine upsets
`ratio`, which is by the clock, more than `processor_ratio`, which is by the jobs' processor time.
"""

import json
import os
import tempfile
import time
from functools import partial
from pathlib import Path

import click
import pandas as pd
from joblib import cpu_count

from models.lstm.engines import Engine
from models.lstm.quantifier.jobs import NetworkJob
from models.lstm.quantifier.settings import LEARNING_RATES, NetworkSettings, conditions_of
from models.sweeps.runner import Job, Sweep, Tables, run_sweep
from models.sweeps.workers import LocalWorkers
from stimuli.study import Study
from stimuli.tasks.verification.quantifiers import read_quantifiers

# Rounding parts the engines a little over thousands of steps. More than this, and they did different work.
MOST_MEAN_DIFFERENCE = 0.01


def with_processor_time(experiment: NetworkJob, job: Job) -> Tables:
    start = time.process_time()
    return experiment(job) | {"processor": pd.DataFrame({"seconds": [time.process_time() - start]})}


def timed_sweep(engine: Engine, networks: int, steps: int | None) -> tuple[float, Tables]:
    """The seconds that it took, and its results."""
    settings = NetworkSettings.model_validate({"engine": engine, "steps": steps})
    known = read_quantifiers(Study.template("conservativity"))
    conditions = {condition.name: condition for condition in conditions_of(settings, "paper", known)}
    experiment = NetworkJob(
        settings,
        balanced=False,
        learning_rate=LEARNING_RATES["paper"],
        conditions=conditions,
        probes=[],
        seed=1,
    )
    names = list(conditions)
    jobs = [{"condition": names[number % len(names)], "network": number} for number in range(networks)]
    sweep = Sweep(engine, partial(with_processor_time, experiment), jobs, {})
    with tempfile.TemporaryDirectory() as scratch:
        start = time.perf_counter()
        tables = run_sweep(sweep, Path(scratch), LocalWorkers())
        return time.perf_counter() - start, tables


@click.command(help=__doc__)
@click.option(
    "--per-core", default=2, type=click.IntRange(1), show_default=True, help="Networks for each core."
)
@click.option("--steps", type=click.IntRange(1), help="By default the paper's four epochs, 12,750 steps.")
def main(per_core: int, steps: int | None) -> None:
    os.environ["CUDA_VISIBLE_DEVICES"] = ""
    cores = cpu_count()
    networks = per_core * cores
    engines: list[Engine] = ["torch", "kernel"]
    seconds, processor, accuracy = {}, {}, {}
    for engine in engines:
        timed_sweep(engine, 2 * cores, steps=100)  # The processes are kept, warm, for the next sweep.
        seconds[engine], tables = timed_sweep(engine, networks, steps)
        accuracy[engine], processor[engine] = (
            tables["curves"]["accuracy"],
            tables["processor"]["seconds"].sum(),
        )
        click.echo(f"{engine:<8}{networks} networks on {cores} cores in {seconds[engine]:.2f} s")
    difference = float((accuracy["kernel"] - accuracy["torch"]).abs().mean())
    if not difference <= MOST_MEAN_DIFFERENCE:
        raise RuntimeError(f"The engines' learning curves differ by {difference:.4f} on average.")
    results = {
        "ratio": round(seconds["torch"] / seconds["kernel"], 2),
        "processor_ratio": round(processor["torch"] / processor["kernel"], 2),
        "networks": networks,
        "cores": cores,
        "steps": int(tables["curves"]["step"].max()),
        "seconds": {engine: round(taken, 2) for engine, taken in seconds.items()},
        "mean_accuracy_difference": round(difference, 8),
    }
    click.echo(json.dumps(results))


if __name__ == "__main__":
    main()
