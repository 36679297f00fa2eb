"""Seconds to fit a crossed mixed logistic model: yoked beside lme4's glmer, and how far the two differ.

Simulated people each answer one of five lists of 36 items, in six source and six target domains. The model
has intercepts alone, or the random effects of the analogies' design. Each side is timed in processor seconds,
from a table in memory to estimates with standard errors. glmer has its default settings. It needs Rscript
with lme4.
"""

import json
import shutil
import subprocess
import tempfile
import time
from dataclasses import replace
from pathlib import Path
from typing import Any

import click
import numpy as np
import pandas as pd
from scipy.special import expit

from analysis.stats.mixed.design import Specification, build_design
from analysis.stats.mixed.model import LOGISTIC, MixedFit, fit_mixed

LISTS, ITEMS, DOMAINS = 5, 180, np.array(list("abcdef"))
DOMAIN_MODEL = Specification([("source",), ("target",)])
DESIGN_MODEL = replace(
    DOMAIN_MODEL, groups=("pair", "relation", "answer"), varying=("participant",), by_design=True
)
DESIGN_TERMS = (
    "+ (1 | pair) + (1 | relation) + (1 | answer) + (1 | participant:source) + (1 | participant:target)"
)
GLMER = """
suppressMessages(library(lme4))
trials <- read.csv("trials.csv", stringsAsFactors = TRUE)
time <- system.time({{
  model <- glmer(correct ~ source + target + (1 | participant) + (1 | item) {terms}, trials, binomial)
  table <- coef(summary(model))
}})
cat(format(c(time[1] + time[2], logLik(model), table[, 1], table[, 2]), digits = 12))
"""


def planted_trials(participants: int, seed: int = 1) -> pd.DataFrame:
    """With `correct` and `log_rt`. The effect of `condition` varies by person, and that of `age` by item."""
    random = np.random.RandomState(seed)  # Its stream never changes, so tests can pin values for these data.
    source, target = random.randint(len(DOMAINS), size=(2, ITEMS))
    condition = random.randint(2, size=ITEMS)
    by_item = 0.9 - 0.2 * source + 0.1 * target + random.normal(0, 0.7, ITEMS)
    person = np.repeat(np.arange(participants), ITEMS // LISTS)
    item = person % LISTS + LISTS * np.tile(np.arange(ITEMS // LISTS), participants)
    age = random.randint(18, 70, participants)[person]
    ease = (
        by_item[item]
        + random.normal(0, 0.8, participants)[person]
        + (condition[item] - 0.5) * random.normal(0.6, 0.9, participants)[person]
        + (age - 44) * random.normal(-0.01, 0.02, ITEMS)[item]
    )
    return pd.DataFrame(
        {
            "participant": np.char.add("p", person.astype(str)),
            "item": np.char.add("i", item.astype(str)),
            "source": DOMAINS[source[item]],
            "target": DOMAINS[target[item]],
            "condition": np.array(["x", "y"])[condition[item]],
            "age": age,
            "correct": (random.random_sample(len(ease)) < expit(ease)).astype(float),
            "log_rt": random.normal(8 - ease / 4, 0.4),
        }
    )


def with_groups(trials: pd.DataFrame) -> pd.DataFrame:
    """Further groups of the same items."""
    number = trials["item"].str[1:].astype(int)
    return trials.assign(
        pair=trials["source"] + trials["target"],
        relation=DOMAINS[number % 6],
        answer=trials["target"] + DOMAINS[number % 3],
    )


def time_yoked(trials: pd.DataFrame, model: Specification = DOMAIN_MODEL) -> tuple[float, MixedFit]:
    start = time.process_time()
    design = build_design(trials, "correct", model)
    fit = fit_mixed(design, LOGISTIC, tests=False)
    return time.process_time() - start, fit


def beside_glmer(participants: int, by_design: bool = False) -> dict[str, Any]:
    trials = with_groups(planted_trials(participants))
    with tempfile.TemporaryDirectory() as scratch:
        trials.to_csv(Path(scratch, "trials.csv"), index=False)
        Path(scratch, "fit.R").write_text(GLMER.format(terms=DESIGN_TERMS * by_design))
        printed = subprocess.run(["Rscript", "fit.R"], cwd=scratch, check=True, stdout=subprocess.PIPE).stdout
    peer, log_likelihood, *numbers = map(float, printed.split())
    estimates, errors = np.reshape(numbers, (2, -1))
    seconds, fit = time_yoked(trials, DESIGN_MODEL if by_design else DOMAIN_MODEL)
    return {
        "ratio": round(peer / seconds, 1),
        "glmer_seconds": round(peer, 2),
        "yoked_seconds": round(seconds, 3),
        "coefficient_gap": round((fit.terms["estimate"] - estimates).abs().max(), 5),
        "se_gap_percent": round(100 * (fit.terms["se"] / errors - 1).abs().max(), 2),
        "log_likelihood_gap": round(abs(fit.log_likelihood - log_likelihood), 4),
    }


@click.command(help=__doc__)
@click.option(
    "--participants", "sizes", default=[50, 200], multiple=True, show_default=True, help="Repeatable."
)
def main(sizes: tuple[int, ...]) -> None:
    if not shutil.which("Rscript"):
        raise click.ClickException("Rscript was not found. Install R and lme4 (on Debian, r-cran-lme4).")
    time_yoked(planted_trials(20))  # Loading libraries is timed on neither side.
    results = {
        f"{size}_participants{'_by_design' * by_design}": beside_glmer(size, by_design)
        for by_design in (False, True)
        for size in sizes
    }
    for name, result in results.items():
        click.echo(f"{name:<28}" + "   ".join(f"{key} {value}" for key, value in result.items()))
    click.echo(json.dumps({"ratio": min(result["ratio"] for result in results.values())} | results))


if __name__ == "__main__":
    main()
