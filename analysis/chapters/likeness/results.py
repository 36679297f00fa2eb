"""Every measure of likeness for one group of people and items, as tables."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from scipy import sparse

from analysis.baselines import KIND
from analysis.dataset import Dataset
from analysis.item_means import ItemMeans
from analysis.people import observe
from analysis.stats.ceiling import Ceiling
from analysis.stats.consistency import HumanAnswers, error_consistency, human_consistency
from analysis.stats.design_matrix import DesignMatrix
from analysis.stats.estimate import Estimate, holm
from analysis.stats.likeness import HumanItemMeans, differences, predictor_table, ranking
from analysis.stats.sampling import covered
from stimuli.answers.scoring import normalised
from stimuli.measures import unit_ids
from stimuli.support.text import alternatives
from stimuli.tasks import Task

MAX_LEVELS = 300
MODEL = ["model", "method"]


@dataclass(frozen=True)
class Controls:
    """The task's own predictors and word frequency, beyond which a predictor may go with people."""

    names: list[str]
    design: sparse.csr_array | None
    notes: list[str]


@dataclass(frozen=True)
class Comparison:
    ranked: pd.DataFrame
    pairs: pd.DataFrame
    mistakes: pd.DataFrame
    """Where no model is right or wrong, it only names them."""

    @property
    def contenders(self) -> pd.DataFrame:
        """Those that have a rank: not the controls, nor any without an r."""
        return self.ranked[self.ranked["rank"].notna()]


@dataclass(frozen=True)
class Likeness:
    dataset: Dataset
    participants: int
    units: int
    answered_once: int
    """Units that one person alone answered, which no split can use."""
    split_half: Ceiling
    ceiling: Estimate
    human_kappa: Estimate
    models: Comparison | None
    predictors: pd.DataFrame
    controls: Controls

    def title(self, label: str) -> str:
        """A model's short name, for sentences."""
        return next(one.title for one in self.dataset.scored if one.label == label)


def likeness(dataset: Dataset) -> Likeness:
    """There must be an observation."""
    study, observed, binary = dataset.study, dataset.observations, dataset.measure.binary
    trials = dataset.people.tests[["response", study.task.key]].loc[observed.index]
    given = normalised(trials["response"], study.task, study.lexicon)
    if binary and (keyless := trials[study.task.key] == "").any():
        observed = observed.assign(vote=given.where(keyless, ""))
    means = ItemMeans(observed, dataset.means.related, study).by_unit
    sampling = means.sampling
    models = _compared(dataset, means, given) if dataset.scored else None
    predictors, held = pd.DataFrame(), Controls([], None, [])
    if dataset.scored:
        items = observed.groupby("unit")["item"].first().loc[sampling.units]
        baselines = next((one.run.tables["held"] for one in dataset.scored if one.run.kind == KIND), None)
        baselines = None if baselines is None else baselines.loc[sampling.units]
        held = controls(dataset.items.set_index("item").loc[items], study.task, study.language, baselines)
        predictors = predictor_table(means, dataset.predictors, held.design, _controls_among(dataset))
    if models:
        order = pd.concat([models.ranked[MODEL], predictors[MODEL]]).drop_duplicates()
        predictors = order.merge(predictors)
    return Likeness(
        dataset,
        participants=0 if sampling.norms else len(sampling.lists),
        units=len(sampling.units),
        answered_once=int((sampling.counts == 1).sum()),
        split_half=means.split_half(means.everywhere),
        ceiling=means.ceiling(means.everywhere),
        human_kappa=human_consistency(sampling, means.everywhere) if binary else Estimate(),
        models=models,
        predictors=predictors,
        controls=held,
    )


def with_everyone(dataset: Dataset) -> Dataset:
    """The same data set with nobody excluded."""
    people = dataset.people
    trials, observations = people.trials.assign(included=True), people.observations
    if dataset.measure != dataset.study.task.measure:  # The commonest answers depend on who is included.
        trials, observations = observe(trials, dataset.study)
    participants = people.participants.assign(included=True)
    everyone = replace(people, trials=trials, observations=observations, participants=participants)
    return dataset.recompute(everyone, dataset.items)


def _controls_among(dataset: Dataset) -> set[tuple[str, str]]:
    return {(one.run.name, one.method) for one in dataset.scored if one.control}


def _compared(dataset: Dataset, means: HumanItemMeans, given: pd.Series) -> Comparison:
    task, sampling = dataset.study.task, means.sampling
    scores = {(model.run.name, model.method): sampling.aligned(model.by_member) for model in dataset.scored}
    values = [(model.run.name, model.method) for model in dataset.scored if not model.responds]
    ranked = ranking(means, scores, _controls_among(dataset), values)
    mistakes = ranked[MODEL]
    if dataset.measure.binary and dataset.models and not sampling.norms:
        answers, rows = HumanAnswers(sampling, given), []
        for model in dataset.models:
            own = scores[model.run.name, model.method]
            theirs = {
                "unit": unit_ids(model.answers, task.unit),
                "value": model.answers[dataset.measure.column],
                "given": normalised(model.answers["response"], task, dataset.study.lexicon),
            }
            overlap = answers.overlap(pd.DataFrame(theirs))
            if task.option_columns:  # One item's answer is no option on another.
                overlap["same_answer_chance"] = dataset.chance
            rows.append(
                {
                    "model": model.run.name,
                    "method": model.method,
                    **(kappa := error_consistency(sampling, own)).columns("kappa"),
                    "kappa_p": np.nan if model.control else kappa.p,
                    **human_consistency(sampling, covered(own)).columns("kappa_people"),
                    # Of two options only one is wrong, so all errors are alike.
                    **{
                        name: value
                        for name, value in overlap.items()
                        if task.typed or "same_error" not in name
                    },
                }
            )
        mistakes = mistakes.merge(pd.DataFrame(rows), how="left")
        mistakes["kappa_p_holm"] = holm(mistakes["kappa_p"])
    return Comparison(ranked, differences(means, scores, ranked), mistakes)


def controls(
    items: pd.DataFrame, task: Task, language: str, baselines: pd.DataFrame | None = None
) -> Controls:
    """`items` and `baselines` have a row for each unit."""
    names, notes, levels = [], [], {}
    for factor in task.predictors:
        name, present = factor.replace("_", " "), sorted(set(items[factor]))
        if len(present) > MAX_LEVELS:
            notes.append(f"With over {MAX_LEVELS} levels, {name} is not controlled for.")
        elif len(present) > 1:
            names.append(name)
            levels[factor] = present
    table = items[list(levels)]
    if baselines is not None:
        varying = baselines.loc[:, baselines.nunique() > 1]
        names += list(varying)
        table = table.assign(**{name: column.to_numpy() for name, column in varying.items()})
    elif task.typed:
        try:
            frequencies = _frequencies(items, task, language)
        except (LookupError, ValueError):
            notes.append(f"Word frequency is not controlled for: there are no frequencies for '{language}'.")
        except ImportError as error:
            notes.append(
                f"Word frequency is not controlled for: '{language}' needs the package {error.name}."
            )
        else:
            if frequencies.any():
                names.append("word frequency")
                table = table.assign(answer_zipf=frequencies[:, 0], shown_zipf=frequencies[:, 1])
            else:
                notes.append(
                    f"Word frequency is not controlled for: none of the words is known in '{language}'. "
                    "Set frequency_language under [analysis]."
                )
    design = DesignMatrix(table, [(column,) for column in table], levels)
    return Controls(names, design.sparse if names else None, notes)


def _frequencies(items: pd.DataFrame, task: Task, language: str) -> np.ndarray:
    """On the Zipf scale: that of the commonest accepted answer, and the mean over the words shown."""
    from wordfreq import zipf_frequency

    shown = items[list(task.required)]
    zipf = {
        text: max((zipf_frequency(word, language) for word in alternatives(text)), default=0.0)
        for text in {*items["expected"], *shown.to_numpy().ravel()}
    }
    return np.column_stack([items["expected"].map(zipf), shown.map(zipf.get).mean(axis=1)])
