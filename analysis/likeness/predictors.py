"""Graded predictors, and what each adds to the task's own predictors and to word frequency."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import linalg, sparse

from analysis.correlation import MIN_POINTS, Correlation
from analysis.likeness.fit import Yardstick, holm
from analysis.likeness.ranking import correlation_columns
from analysis.machines import Machine
from stimuli.support.text import alternatives
from stimuli.tasks import Task

SCORE = "right or wrong"
UNRANKED = 101
MAX_LEVELS = 300


@dataclass(frozen=True)
class Controls:
    names: list[str]
    design: sparse.csr_array
    """A row for each item, with an intercept."""
    notes: list[str]


def graded(machine: Machine, key: str) -> dict[str, pd.Series]:
    """By item, with an ensemble averaged, and turned so that more is better.

    Rank, similarity and probability are the right answer's, so an item without a key has none.
    """
    keyed = machine.answers[machine.answers[key] != ""]
    values = {
        name: keyed[name].astype(float) for name in ("rank", "similarity", "probability") if name in keyed
    }
    values = {name: column for name, column in values.items() if column.notna().any()}
    if "rank" in values:
        values["rank"] = -np.log(values["rank"].fillna(UNRANKED))
    return {SCORE: machine.scores, **dict(pd.DataFrame(values).groupby(keyed["item"]).mean().items())}


def controls(items: pd.DataFrame, task: Task, language: str) -> Controls:
    names, notes, blocks = [], [], [sparse.csr_array(np.ones((len(items), 1)))]
    for factor in task.predictors:
        codes, levels = pd.factorize(items[factor], sort=True)
        name = factor.replace("_", " ")
        if len(levels) > MAX_LEVELS:
            notes.append(f"With over {MAX_LEVELS} levels, {name} is not controlled for.")
        elif len(levels) > 1:
            names.append(name)
            blocks.append(sparse.csr_array((np.ones(len(items)), (np.arange(len(items)), codes))))
    if task.typed:
        try:
            frequencies = _frequencies(items, task, language)
        except ImportError as error:
            notes.append(
                f"Word frequency is not controlled for: '{language}' needs the package {error.name}."
            )
        else:
            if frequencies.any():
                names.append("word frequency")
                blocks.append(sparse.csr_array(frequencies))
            else:
                notes.append(
                    f"Word frequency is not controlled for: none of the words is known in '{language}'. "
                    "Set frequency_language under [analysis]."
                )
    return Controls(names, sparse.hstack(blocks, format="csr"), notes)


def _frequencies(items: pd.DataFrame, task: Task, language: str) -> np.ndarray:
    """On the Zipf scale: that of the commonest accepted answer, and the mean over the words shown."""
    from wordfreq import zipf_frequency

    shown = items[list(task.required)]
    zipf = {
        text: max((zipf_frequency(word, language) for word in alternatives(text)), default=0.0)
        for text in {*items["expected"], *shown.to_numpy().ravel()}
    }
    return np.column_stack([items["expected"].map(zipf), shown.map(zipf.get).mean(axis=1)])


def beyond(
    yardstick: Yardstick, predictor: np.ndarray, design: sparse.csr_array
) -> tuple[Correlation, float]:
    """The partial correlation, and the share of people's variance that the controls explain alone."""
    at = ~np.isnan(predictor)
    if at.sum() < MIN_POINTS:
        return yardstick.correlation(predictor), np.nan
    rows, human = design[at], yardstick.bootstrap.human[at]
    inverse, rank = linalg.pinvh((rows.T @ rows).toarray(), rtol=1e-11, return_rank=True)
    fitted, explained = (rows @ (inverse @ (rows.T @ np.column_stack([predictor[at], human])))).T
    left = predictor.copy()
    left[at] -= fitted
    found = yardstick.correlation(left, explained, rank - 1)
    return found, np.nan if found.undefined else float(explained.var() / human.var())


def predictor_table(yardstick: Yardstick, machines: list[Machine], key: str, held: Controls) -> pd.DataFrame:
    rows = []
    for machine in machines:
        for name, values in graded(machine, key).items():
            predictor = yardstick.bootstrap.aligned(values)
            plain = yardstick.correlation(predictor)
            partial, explained = Correlation(plain.n), np.nan
            if held.names and not plain.undefined:
                partial, explained = beyond(yardstick, predictor, held.design)
            rows.append(
                {
                    "model": machine.run.name,
                    "method": machine.method,
                    "predictor": name,
                    "items": plain.n,
                    **correlation_columns(plain, "r"),
                    **correlation_columns(partial, "partial_r"),
                    "r2_controls": explained,
                    "r2_added": partial.r**2 * (1 - explained),
                    "partial_p": partial.p,
                    "undefined": plain.undefined or partial.undefined,
                }
            )
    table = pd.DataFrame(rows)
    return table.assign(partial_p_holm=holm(table["partial_p"]))
