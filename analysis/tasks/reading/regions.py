"""Reading times by region: their means in each condition, and a mixed model for each region."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from analysis.chapters.mixed.analyses import scored_trials, study_specification
from analysis.dataset import Dataset
from analysis.stats.design_matrix import levels_in
from analysis.stats.estimate import Estimate, difference_of, holm, mean_of, over_both
from analysis.stats.mixed.design import NoFit, build_design
from analysis.stats.mixed.model import LOG_TIME, MixedFit, fit_mixed
from analysis.word_regression import word_table
from stimuli.measures import word_id
from stimuli.tasks.reading.task import Reading

MAX_REGIONS, MAX_CONDITIONS = 24, 12
EVERY_ITEM = "all"


def words_in_regions(items: pd.DataFrame, task: Reading) -> pd.DataFrame:
    """The `word_table`, with each window's `region` and `condition`."""
    regions = {
        word_id(item["item"], at): region.name
        for item in items.to_dict("records")
        # Without regions, positions are worth comparing only between conditions.
        if item["regions"] or item["condition"]
        for region in task.regions(item)
        for at in region.words
    }
    table = word_table(items, task)
    table["region"] = [regions.get(unit, "") for unit in table.index]
    table["condition"] = table["item"].map(items.set_index("item")["condition"])
    if table["condition"].eq("").all():
        table["condition"] = EVERY_ITEM
    return table


def with_conditions(dataset: Dataset) -> pd.DataFrame:
    """The items. Without a `condition`, theirs is the cell of the design that the fixed effects make."""
    items = dataset.items
    if "condition" in items:
        return items
    factors = [name for name in study_specification(dataset).columns if name in items]
    cells = pd.Series([", ".join(filter(None, row)) for row in items[factors].to_numpy()], items.index, str)
    return items.assign(condition=cells if cells.nunique() <= MAX_CONDITIONS else "")


def region_times(dataset: Dataset, words: pd.DataFrame) -> pd.DataFrame:
    """For each `trial` and `region`, the mean `value` of its windows. Regions are in reading order."""
    timed = dataset.observations.join(words[["region", "condition", "group", "place"]], on="unit")
    timed = timed[timed["region"].ne("") & timed["condition"].ne("")]
    # Each row of norms is a word, and an item's words are its one trial.
    trial = pd.factorize(timed["item"])[0] if dataset.people.norms else timed.index
    keys = ["trial", "region", "participant", "item", "condition", "group"]
    times = timed.assign(trial=trial).groupby(keys, sort=False)["value"].mean().reset_index()
    order = timed.groupby("region")["place"].mean().sort_values(kind="stable").index
    return times.astype({"region": pd.CategoricalDtype(order)})


def _over_people_and_items(by_people: Estimate, by_items: Estimate, value: float, norms: bool) -> Estimate:
    return by_items if norms else over_both(replace(by_people, value=value), by_items)


def region_means(times: pd.DataFrame, norms: bool) -> pd.DataFrame:
    rows = []
    for (region, condition), own in times.groupby(["region", "condition"], observed=True):
        people, items = (mean_of(own.groupby(by)["value"].mean()) for by in ("participant", "item"))
        mean = _over_people_and_items(people, items, own["value"].mean(), norms)
        rows.append({"region": region, "condition": condition, "trials": len(own), **mean.columns("mean_ms")})
    return pd.DataFrame(rows)


def _difference(rows: pd.DataFrame, by: str, levels: list[str]) -> Estimate:
    """Paired, if most of the people or item sets have both conditions."""
    means = rows.groupby([by, "condition"])["value"].mean().unstack()[levels]
    first, second = (means[level] for level in levels)
    return mean_of(first - second) if (first - second).notna().mean() > 0.5 else difference_of(first, second)


def observed_effects(times: pd.DataFrame, norms: bool) -> pd.DataFrame:
    """Each condition against the first that the region has, in ms."""
    rows = []
    for region, own in times.groupby("region", observed=True):
        reference, *others = levels_in(own["condition"], ())
        means = own.groupby("condition")["value"].mean()
        for level in others:
            both = own[own["condition"].isin(levels := [level, reference])]
            people, items = (_difference(both, by, levels) for by in ("participant", "group"))
            effect = _over_people_and_items(people, items, means[level] - means[reference], norms)
            rows.append(
                {"region": region, "condition": level, "against": reference} | effect.columns("observed_ms")
            )
    return pd.DataFrame(rows)


@dataclass(frozen=True)
class RegionModels:
    fits: dict[str, MixedFit]
    unfitted: dict[str, str]
    """Why a region has no model, or none to rely on."""

    def table(self, name: str) -> pd.DataFrame:
        """One of `MixedFit`'s, for all regions."""
        tables = {region: table for region, fit in self.fits.items() if len(table := getattr(fit, name))}
        return (
            pd.concat(tables, names=["region"]).reset_index("region").reset_index(drop=True)
            if tables
            else pd.DataFrame()
        )

    @property
    def tests(self) -> pd.DataFrame:
        """With Holm's correction over regions and predictors, since an effect may be claimed in any."""
        tests = self.table("tests")
        return tests.assign(p_holm=holm(tests["p"])) if len(tests) else tests


def region_models(dataset: Dataset, times: pd.DataFrame) -> RegionModels:
    """The study's own fixed and random effects, on the log of each trial's time in the region."""
    specification, models = study_specification(dataset), RegionModels({}, {})
    if dataset.people.norms or not specification.fixed:
        return models
    trials = scored_trials(dataset, specification)[0]
    for region, own in times.groupby("region", observed=True):
        table = trials.loc[own["trial"]].assign(log_rt=np.log(own["value"].to_numpy()))
        try:
            fit = fit_mixed(build_design(table, "log_rt", specification), LOG_TIME)
        except NoFit as reason:
            models.unfitted[str(region)] = str(reason)
            continue
        if fit.reliable:
            models.fits[str(region)] = fit
        else:
            models.unfitted[str(region)] = "the fit did not converge"
    return models
