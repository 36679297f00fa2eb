"""Reading times by region: their means in each condition, and a mixed model for each region."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from analysis.chapters.mixed.analyses import scored_trials, study_specification
from analysis.dataset import Dataset
from analysis.item_means import ITEM_SET
from analysis.stats.design_matrix import levels_in
from analysis.stats.estimate import Estimate, difference_of, holm, mean_of, over_both
from analysis.stats.mixed.design import NoFit, build_design
from analysis.stats.mixed.model import LOG_TIME, MixedFit, fit_mixed
from stimuli.measures import WORD_POSITION, word_id
from stimuli.tasks.reading.task import Reading

MAX_REGIONS, MAX_CONDITIONS = 24, 12
EVERY_ITEM = "all"


def word_table(items: pd.DataFrame, task: Reading) -> pd.DataFrame:
    """By unit, in reading order: each window's `item`, text, `region`, `condition`, `group` and `place`.

    A window's place counts from 1, and `inner` says that it is neither its text's first nor its last.
    """
    rows = {}
    for item in items.to_dict("records"):
        words, windows = item["sentence"].split(), task.windows(item)
        regions = {at: region.name for region in task.regions(item) for at in region.words}
        group = f"set {item[ITEM_SET]}" if item.get(ITEM_SET) else item["item"]
        for place, window in enumerate(windows, 1):
            # Without regions, positions are worth comparing only between conditions.
            region = regions[window[0]] if item["regions"] or item["condition"] else ""
            text, inner = " ".join(words[window[0] - 1 : window[-1]]), 1 < place < len(windows)
            row = item["item"], window[0], text, region, item["condition"], group, place, inner
            rows[word_id(item["item"], window[0])] = row
    columns = ["item", WORD_POSITION, "word", "region", "condition", "group", "place", "inner"]
    table = pd.DataFrame(rows.values(), pd.Index(rows, name="unit"), columns)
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
