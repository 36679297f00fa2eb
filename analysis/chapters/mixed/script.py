"""The trials of a model as CSV, and an R script that refits it with lme4."""

import csv
import io
import re
from collections.abc import Sequence

import pandas as pd

from analysis.stats.design_matrix import column_name, label
from analysis.stats.mixed.design import GROUPS, MixedDesign
from stimuli.support.tables import table_file_text, table_text

# Names that R's formulas or this script need for themselves.
TAKEN = re.compile(r"if|else|repeat|while|function|for|next|break|in|data|(column|slope)_\d+")


def r_text(text: str) -> str:
    """A string literal in plain ASCII. In a comment too, it cannot end the line."""
    return '"' + re.sub(r'[^ -~]|["\\]', lambda found: f"\\U{{{ord(found[0]):x}}}", text) + '"'


def refit_files(design: MixedDesign, binary: bool, name: str, simulated: bool = False) -> dict[str, str]:
    """By file name. Users' levels appear only as strings, and their columns by name only if that is plain."""
    names = {
        column: column
        if re.fullmatch("[a-z][a-z0-9_]*", column) and not TAKEN.fullmatch(column)
        else f"column_{at}"
        for at, column in enumerate(design.table, 1)
    }
    table = design.table.rename(columns=names)
    lines = [
        f"# Refits the mixed model{' of SIMULATED people' if simulated else ''}.",
        f"# Run it in this folder: Rscript {name}.R",
        "library(lme4)",
        f'trials <- read.csv({r_text(f"{name}_trials.csv")}, colClasses = "character",',
        '                   na.strings = character(), encoding = "UTF-8")',
        'names(trials)[1] <- "participant"  # without the byte-order mark, if there is one',
        f"trials${design.outcome} <- as.numeric(trials${design.outcome})",
    ]
    for (column,) in (term for term in design.terms if len(term) == 1):
        own = f"trials${names[column]}"
        if names[column] != column:
            lines.append(f"# {names[column]} is {r_text(column)}")
        if column in design.levels:
            levels = ", ".join(map(r_text, _as_read(design.levels[column])))
            lines.append(f"{own} <- factor({own}, c({levels}))")
        else:
            lines.append(f"{own} <- as.numeric({own}) - mean(as.numeric({own}))")
    parts = [label(names[column] for column in term) for term in design.terms] or ["1"]
    count = 0
    for group in GROUPS:
        parts.append(f"(1 | {group})")
        for coded in design.slopes[group]:
            slope = f"slope_{(count := count + 1)}"
            table[slope] = design.values(coded, centred=True)
            lines.append(
                f"trials${slope} <- as.numeric(trials${slope})  # {r_text(column_name(coded))}, centred"
            )
            parts.append(f"(0 + {slope} | {group})")
    function, options = (
        ("glmer", 'family = binomial, control = glmerControl("bobyqa", tolPwrss = 1e-10)')
        if binary
        else ("lmer", 'REML = FALSE, control = lmerControl("bobyqa")')
    )
    lines += [
        f"model <- {function}({design.outcome} ~ {' + '.join(parts)},",
        f"  trials, na.action = na.fail, {options})",
        "print(summary(model), correlation = FALSE)",
    ]
    table = table.assign(data="SIMULATED") if simulated else table
    return {f"{name}_trials.csv": table_file_text(table), f"{name}.R": "\n".join(lines) + "\n"}


def _as_read(levels: Sequence[str]) -> list[str]:
    """As R finds them in the file, where a level that looks like a spreadsheet formula is marked as text."""
    written = table_text(pd.DataFrame({"level": levels}))
    return [row[0] for row in csv.reader(io.StringIO(written, newline=None))][1:]
