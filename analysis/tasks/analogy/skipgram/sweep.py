"""Scoring every setting of a sweep. An item whose words a setting lacks counts as not solved."""

import math
from dataclasses import dataclass
from functools import cached_property

import pandas as pd

from analysis.dataset import Dataset
from analysis.stats.estimate import POINTS, mean_of
from analysis.tasks.analogy.linzen import partial_metrics
from models.base import Predictions
from stimuli.answers.lexicon import Lexicon
from stimuli.answers.scoring import score
from stimuli.tasks.analogy.task import TERMS

METHODS = ("baseline", "offset", "multiplication")
EASY_DOMAINS = ("person", "place", "object")


@dataclass(frozen=True)
class ScoredSweep:
    run: Predictions
    lexicon: Lexicon
    items: pd.DataFrame
    """Those that the sweep was asked and that can be scored."""
    unscored: int
    """How many more it was asked, which have no key and no people's answers to stand in for one."""
    answers: pd.DataFrame
    """A row for each setting, method and item, with `correct`."""

    @property
    def kind(self) -> str:
        return str(self.run.provenance["sweep"])

    @property
    def settings(self) -> pd.DataFrame:
        return self.run.tables["settings"].set_index("setting")

    @cached_property
    def scores(self) -> pd.DataFrame:
        return setting_scores(self.settings, self.answers)

    @property
    def solved_any(self) -> bool:
        return bool(self.answers["correct"].any())

    @property
    def best(self) -> int | None:
        """The setting with the highest offset accuracy. There is none if all score zero."""
        offset = self.scores["offset"]
        if not offset.max() > 0:
            return None
        leaders = offset.index[offset == offset.max()]
        chosen = self.run.provenance["best_setting"]
        return int(chosen if chosen in leaders else leaders[0])

    @cached_property
    def partial(self) -> pd.DataFrame:
        return offset_metrics(self.answers, self.lexicon)

    @cached_property
    def easy(self) -> "ScoredSweep | None":
        """On person, place and object alone, if the study has all three and others besides."""
        domains = self.items[["source_domain", "target_domain"]]
        within = domains.isin(EASY_DOMAINS).all(axis=1)
        if within.all() or set(domains[within].to_numpy().flat) != set(EASY_DOMAINS):
            return None
        items = self.items[within]
        return ScoredSweep(
            self.run, self.lexicon, items, 0, self.answers[self.answers["item"].isin(items["item"])]
        )


def scored_sweep(run: Predictions, dataset: Dataset) -> ScoredSweep:
    study, trials = dataset.study, dataset.people.trials
    given = run.tables["answers"]
    asked = dataset.items[dataset.items["item"].isin(given["item"])]
    items = asked[asked["expected"] != ""]
    grid = pd.MultiIndex.from_product(
        [run.tables["settings"]["setting"], METHODS, items["item"]], names=["setting", "method", "item"]
    )
    answers = given.set_index(list(grid.names)).reindex(grid).reset_index()
    answers["b_star"] = answers["item"].map(items.set_index("item")["b_star"])
    covered = answers["covered"].eq(True)
    answers = answers.assign(
        covered=covered,
        solvable=covered & answers["missing"].fillna("").eq(""),
        response=answers["response"].fillna("").where(covered, ""),
        rank=answers["rank"].astype(float).where(covered),
        trivial=answers["trivial"].astype(float).where(covered),
    )
    correct = score(answers, study.task, study.lexicon, trials[trials["included"]])
    answers["correct"] = correct.where(covered, 0.0)
    return ScoredSweep(run, study.lexicon, items, len(asked) - len(items), answers)


def setting_scores(settings: pd.DataFrame, answers: pd.DataFrame) -> pd.DataFrame:
    """Each setting with its coverage, its chance, and each method's count of right answers and accuracy."""
    offset = answers[answers["method"] == "offset"].groupby("setting")
    table = settings.assign(
        items=offset.size(),
        covered=offset["covered"].sum(),
        solvable=offset["solvable"].sum(),
        chance=1 / (settings["vocabulary"] - len(TERMS)).where(lambda candidates: candidates > 0),
    )
    for method in METHODS:
        correct = answers[answers["method"] == method].groupby("setting")["correct"].sum()
        # Without a key, an answer that ties for the commonest has part of a point.
        table[f"{method}_correct"] = correct.astype(int) if correct.mod(1).eq(0).all() else correct
        table[method] = correct / table["items"]
    return table.assign(offset_minus_baseline=table["offset"] - table["baseline"])


def offset_metrics(answers: pd.DataFrame, lexicon: Lexicon) -> pd.DataFrame:
    """The partial metrics of the offset method, a row a setting."""
    by_setting = answers[answers["method"] == "offset"].groupby("setting")
    metrics = {setting: partial_metrics(rows, lexicon) for setting, rows in by_setting}
    return pd.DataFrame.from_dict(metrics, orient="index").rename_axis("setting")


def by_sample(scores: pd.DataFrame, *further: str) -> pd.DataFrame:
    """Means over the settings trained on each sample of the corpus."""
    groups = scores.groupby(["sentences", *further])
    table = groups[["tokens", "items", "covered", "solvable", "chance", *METHODS]].mean()
    table.insert(0, "settings", groups.size())
    table = table.assign(offset_lowest=groups["offset"].min(), offset_highest=groups["offset"].max())
    return table.round({"tokens": 0}).astype({"tokens": int, "items": int}).reset_index()


CONTRASTS = (("offset", "baseline"), ("multiplication", "offset"))


def fisher_p(first: float, second: float, items: int) -> float:
    """Two-sided, for two counts of right answers. Undefined unless they are whole, with both outcomes."""
    from scipy import stats

    if first + second in (0, 2 * items) or first % 1 or second % 1:
        return math.nan
    return float(stats.fisher_exact([[first, items - first], [second, items - second]]).pvalue)


def fisher_tests(scores: pd.DataFrame) -> pd.DataFrame:
    """A row a setting, and a column of p values a contrast."""
    tests = pd.DataFrame(index=scores.index)
    for first, second in CONTRASTS:
        counts = scores[[f"{first}_correct", f"{second}_correct", "items"]].to_numpy()
        tests[f"p_{first}_{second}"] = [fisher_p(*row) for row in counts]
    return tests


@dataclass(frozen=True)
class PairedTest:
    settings: int
    ahead: int
    behind: int
    difference: float
    low: float = math.nan
    high: float = math.nan
    t: float = math.nan
    df: float = math.nan
    p: float = math.nan
    undefined: str = ""
    """Why there is no test, if there is none."""


def paired_test(first: pd.Series, second: pd.Series) -> PairedTest:
    """Of two methods' accuracies, with settings as the units and a 95% interval of the difference."""
    gaps = first - second
    estimate = mean_of(POINTS * gaps)
    found = len(gaps), int((gaps > 0).sum()), int((gaps < 0).sum()), float(gaps.mean())
    if not (first.any() or second.any()):
        return PairedTest(*found, undefined="neither method solved any item")
    if len(gaps) < 2:
        return PairedTest(*found, undefined="there is only one setting")
    if math.isnan(estimate.p):
        return PairedTest(*found, undefined="the difference is the same in every setting")
    low, high = estimate.low / POINTS, estimate.high / POINTS
    return PairedTest(*found, low, high, estimate.value / estimate.se, len(gaps) - 1, estimate.p)
