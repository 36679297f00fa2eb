"""What the tables of both skip-gram sweeps share."""

from typing import Any

import pandas as pd

from analysis.report.blocks import Table
from analysis.skipgram.sentences import CONTEXTS, WINDOWS, chance, varied
from analysis.skipgram.sweep import Sweep
from stimuli.support.files import file_stem

LETTERS = {"baseline": "B", "offset": "O", "multiplication": "M", "offset_minus_baseline": "O\u00a0−\u00a0B"}
COVERAGE = (
    "A setting covers an item if it has a, a* and b, and the item is solvable if it has the right answer "
    "too. An item that is not solvable counts as not solved."
)


def setting_columns(sweep: Sweep) -> pd.DataFrame:
    settings = sweep.settings
    return pd.DataFrame(
        {
            **{column: settings[column].map("{:,}".format) for column in varied(sweep)},
            "size": settings["window"].astype(str),
            "context": settings["positional"].map(CONTEXTS),
            "window": settings["static"].map(WINDOWS),
        }
    )


def accuracy_columns(sweep: Sweep) -> pd.DataFrame:
    scores = sweep.scores
    return (
        setting_columns(sweep)
        .join(scores[["covered", "solvable"]])
        .assign(chance=scores["chance"].map(chance))
        .join(scores[list(LETTERS)].rename(columns=LETTERS))
    )


def sweep_table(
    sweep: Sweep, name: str, caption: str, data: pd.DataFrame, shown: pd.DataFrame, folded: bool = False
) -> Table:
    return Table(sweep_file(sweep, name), caption, data, shown, folded, of_people=scored_by_people(sweep))


def sweep_file(sweep: Sweep, name: str) -> str:
    return f"{name}_{file_stem(sweep.run.name)}"


def scored_by_people(sweep: Sweep) -> bool:
    return bool(sweep.items["b_star"].eq("").any())


def records(table: pd.DataFrame) -> list[dict[Any, Any]]:
    return table.to_dict("records")
