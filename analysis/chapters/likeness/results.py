"""Every measure of likeness for one group of people and items, as tables."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from scipy import sparse

from analysis.dataset import Dataset
from analysis.predictors import ScoredPredictions
from analysis.stats.bootstrap import Estimate
from analysis.stats.ceiling import Ceiling
from analysis.stats.consistency import HumanAnswers, error_consistency, human_consistency
from analysis.stats.correlation import Correlation
from analysis.stats.likeness import (
    HumanItemMeans,
    correlation_columns,
    differences,
    holm,
    partial_correlation,
    ranking,
)
from stimuli.answers.scoring import normalised, score
from stimuli.support.text import alternatives
from stimuli.tasks import Task


@dataclass(frozen=True)
class Controls:
    names: list[str]
    design: sparse.csr_array
    """A row for each item, with an intercept."""
    notes: list[str]


@dataclass(frozen=True)
class Comparison:
    ranked: pd.DataFrame
    pairs: pd.DataFrame
    predictors: pd.DataFrame
    mistakes: pd.DataFrame
    controls: Controls


@dataclass(frozen=True)
class Likeness:
    dataset: Dataset
    participants: int
    items: int
    answered_once: int
    """Items that one person alone answered, which no split can use."""
    split_half: Ceiling
    ceiling: Estimate
    human_kappa: Estimate
    models: Comparison | None


def likeness(dataset: Dataset) -> Likeness:
    """There must be a scored test trial."""
    study, tests = dataset.study, dataset.people.tests
    given = normalised(tests["response"], study.task, study.lexicon)
    trials = tests.filter(["participant", "list", "item", "correct"])
    if (keyless := tests[study.task.key] == "").any():
        trials = trials.assign(vote=given.where(keyless, ""))
    means = HumanItemMeans(trials, study.seed)
    bootstrap = means.bootstrap
    return Likeness(
        dataset,
        participants=len(bootstrap.lists),
        items=len(bootstrap.items),
        answered_once=int((bootstrap.counts == 1).sum()),
        split_half=means.split_half(means.everywhere),
        ceiling=means.ceiling(means.everywhere),
        human_kappa=human_consistency(bootstrap, means.everywhere),
        models=_compared(dataset, means, HumanAnswers(bootstrap, given)) if dataset.machines else None,
    )


def with_everyone(dataset: Dataset) -> Dataset:
    """The same data set with nobody excluded."""
    people, study = dataset.people, dataset.study
    trials = people.trials.assign(included=True)
    keyless = trials[study.task.key] == ""
    if keyless.any():  # The commonest answers depend on who is included.
        trials.loc[keyless, "correct"] = score(trials[keyless], study.task, study.lexicon, trials[keyless])
    everyone = replace(people, trials=trials, participants=people.participants.assign(included=True))
    return dataset.recompute(everyone, dataset.items)


def _compared(dataset: Dataset, means: HumanItemMeans, answers: HumanAnswers) -> Comparison:
    task, bootstrap = dataset.study.task, means.bootstrap
    scores = {(m.run.name, m.method): bootstrap.aligned(m.scores) for m in dataset.machines}
    ranked = ranking(means, scores)
    items = dataset.items.set_index("item").loc[bootstrap.items]
    held = controls(items, task, dataset.settings.frequency_language)
    mistakes = []
    for machine in dataset.machines:
        own = scores[machine.run.name, machine.method]
        given = normalised(machine.answers["response"], task, dataset.study.lexicon)
        overlap = answers.overlap(machine.answers[["item", "correct"]].assign(given=given))
        mistakes.append(
            {
                "model": machine.run.name,
                "method": machine.method,
                **error_consistency(bootstrap, own).columns("kappa"),
                **human_consistency(bootstrap, ~np.isnan(own)).columns("kappa_people"),
                # Of two options only one is wrong, so all errors are alike.
                **{name: value for name, value in overlap.items() if task.typed or "same_error" not in name},
            }
        )
    order = ranked[["model", "method"]]
    return Comparison(
        ranked,
        differences(means, scores, ranked),
        order.merge(predictor_table(means, dataset.machines, task.key, held)),
        order.merge(pd.DataFrame(mistakes)),
        held,
    )


SCORE = "right or wrong"
UNRANKED = 101
MAX_LEVELS = 300


def graded(machine: ScoredPredictions, key: str) -> dict[str, pd.Series]:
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


def predictor_table(
    means: HumanItemMeans, machines: list[ScoredPredictions], key: str, held: Controls
) -> pd.DataFrame:
    rows = []
    for machine in machines:
        for name, values in graded(machine, key).items():
            predictor = means.bootstrap.aligned(values)
            plain = means.correlation(predictor)
            partial, explained = Correlation(plain.n), np.nan
            if held.names and not plain.undefined:
                partial, explained = partial_correlation(means, predictor, held.design)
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
