"""People's side of the study, and the networks on the same items. Each form is analysed by itself."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import pandas as pd

from analysis.dataset import Dataset
from analysis.predictors import ScoredPredictions
from analysis.stats.estimate import POINTS, Estimate, difference_of, mean_of, over_both
from analysis.stats.groups import item_groups, scope
from analysis.stats.logit import LogitFit, fit_logit
from analysis.tasks.verification.gaps import conditions_learned
from analysis.tasks.verification.networks import TrainingDesign

SIDES = ("conservative", "non-conservative")
GAP_COLUMNS = ["gap", "low", "high", "p"]


@dataclass(frozen=True)
class Contrast:
    form: str
    column: str
    levels: tuple[str, str]

    @property
    def label(self) -> str:
        return " minus ".join(self.levels)

    def scores(self, answers: pd.DataFrame, items: pd.DataFrame, unit: str) -> pd.DataFrame:
        """Each unit's accuracy in points, with a column for each level."""
        levels = items[items["form"] == self.form].set_index("item")[self.column]
        means = answers.groupby([answers[unit], answers["item"].map(levels)])["correct"].mean()
        return POINTS * means.unstack().reindex(columns=list(self.levels))


def contrasts(items: pd.DataFrame, pairs: Sequence[tuple[str, str]]) -> list[Contrast]:
    """In each form that people answered: the two kinds of quantifier, and the networks' testing pair."""
    found = []
    for form, group in items[items["people"] > 0].groupby("form"):
        first, second = (group["quantifier"][group["conservativity"] == side].unique() for side in SIDES)
        if len(first) == len(second) == 1:
            found.append(Contrast(form, "quantifier", (first[0], second[0])))
        elif len(first) and len(second):
            found.append(Contrast(form, "conservativity", SIDES))
        found += [
            Contrast(form, "quantifier", pair) for pair in pairs if set(pair) <= set(group["quantifier"])
        ]
    return list(dict.fromkeys(found))


def people_gaps(tests: pd.DataFrame, items: pd.DataFrame, wanted: Sequence[Contrast]) -> pd.DataFrame:
    """The mean of people's own gaps, with Clark's (1973) min F′ over people and over the materials."""
    rows = []
    for contrast in wanted:
        compared, by_people = _gap(contrast.scores(tests, items, "participant"))
        own = items[
            items["form"].eq(contrast.form)
            & items[contrast.column].isin(contrast.levels)
            & items["people"].gt(0)
        ]
        quantifiers = item_groups(own[["quantifier"]])
        unit = "quantifier" if quantifiers.counts else "item"
        trials = tests[["item", "correct"]].merge(own[["item", "quantifier"]])
        scores = contrast.scores(trials, items, unit)
        gap = over_both(by_people, difference_of(scores.iloc[:, 0], scores.iloc[:, 1]))
        over = scope({"participant": by_people.n, unit: len(scores)}, {})
        over += f", for these {own['quantifier'].nunique()} quantifiers alone" * (unit == "item")
        rows.append([contrast.form, contrast.label, compared, gap.n, *gap.row("gap").values(), over])
    return pd.DataFrame(rows, columns=["form", "contrast", "compared", "people", *GAP_COLUMNS, "over"])


def _gap(scores: pd.DataFrame) -> tuple[str, Estimate]:
    """Paired if most people met both levels; otherwise between those who met just one."""
    met = scores.count(axis=1)
    if met.eq(2).sum() >= met.eq(1).sum():
        return "within people", mean_of(scores.iloc[:, 0] - scores.iloc[:, 1])
    return "between people", difference_of(scores[met == 1].iloc[:, 0], scores[met == 1].iloc[:, 1])


def network_gaps_on_items(
    designs: Sequence[TrainingDesign],
    models: Sequence[ScoredPredictions],
    items: pd.DataFrame,
    wanted: Sequence[Contrast],
) -> pd.DataFrame:
    """On the items that people answered, in each condition whose networks know both words."""
    answered = items[items["people"] > 0]
    rows = []
    for design in designs:
        answers = next(model.answers for model in models if model.run is design.run)
        # Networks know different words in each condition, so only a named pair is like for like.
        for contrast in (contrast for contrast in wanted if contrast.column == "quantifier"):
            learned = conditions_learned(design.by_condition, contrast.levels)
            for condition, group in answers.groupby("training_condition"):
                scores = contrast.scores(group, answered, "member")
                gap = mean_of(scores.iloc[:, 0] - scores.iloc[:, 1])
                if gap.n:
                    place = [design.name, contrast.form, contrast.label, condition]
                    rows.append([*place, gap.n, *gap.row("gap").values(), condition in learned])
    columns = ["design", "form", "contrast", "condition", "networks", *GAP_COLUMNS, "beats_baselines"]
    return pd.DataFrame(rows, columns=columns)


def correlations(dataset: Dataset) -> pd.DataFrame:
    """People's accuracy against each ensemble's, by quantifier and by scene, within each form."""
    rows: list[dict[str, Any]] = []
    for within in dataset.strata.values() if not dataset.people.tests.empty else ():
        form = within.items["form"][within.items["people"] > 0].iloc[0]
        for model in within.main_models:
            for by, found in (("quantifier", model.by_group), ("scene", model.by_unit)):
                place = {"form": form, "model": model.run.name, "by": by, "n": found.n}
                rows.append(place | found.row("r") | {"undefined": found.undefined, "over": found.over})
    return pd.DataFrame(
        rows, columns=["form", "model", "by", "n", "r", "low", "high", "p", "undefined", "over"]
    )


def accuracy_by_form(tests: pd.DataFrame, items: pd.DataFrame) -> pd.DataFrame:
    trials = tests[["item", "participant", "correct"]].merge(items[["item", "form", "truth"]])
    forms = trials.assign(true=trials["truth"].eq("true")).groupby("form")
    table = forms.agg(people=("participant", "nunique"), accuracy=("correct", "mean"))
    return table.assign(majority=0.5 + (forms["true"].mean() - 0.5).abs()).reset_index()


def logits(tests: pd.DataFrame, items: pd.DataFrame) -> dict[str, LogitFit]:
    trials = tests[["item"]].assign(value=tests["correct"]).merge(items[["item", "form", "conservativity"]])
    return {form: fit_logit(group, {"conservativity": SIDES}) for form, group in trials.groupby("form")}
