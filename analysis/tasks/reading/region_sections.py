"""The regions in the report: their means, and their mixed models."""

import pandas as pd

from analysis.chapters.mixed import sentences as mixed
from analysis.chapters.mixed.chapter import refit_files
from analysis.dataset import Dataset
from analysis.report.blocks import Block, Chapter, Picture, Section, Table, Text
from analysis.stats.estimate import ALPHA, intervals
from analysis.tasks.reading import figures, regions
from analysis.tasks.reading.regions import RegionModels
from stimuli.support.prose import joined, listed, plural
from stimuli.tasks.reading.task import Reading

MAX_NAMED = 4


def region_means_part(dataset: Dataset, task: Reading, times: pd.DataFrame) -> Chapter:
    means = regions.region_means(times, dataset.people.norms)
    if means.empty:
        return Chapter(summary={"regions": means})
    by_word = all(
        len(window) == 1 for item in dataset.items.to_dict("records") for window in task.windows(item)
    )
    measure = f"reading time (ms{' a word' * by_word})"
    over = "items" if dataset.people.norms else "people and items"
    caption = f"Mean {measure} by region and condition, with 95% intervals over {over}."
    overlap = (
        " Where conditions share people or item sets, overlapping intervals can hide a reliable difference."
    )
    picture = Picture("reading_regions", caption + overlap, lambda: figures.regions_figure(means, measure))
    shown = means[["region", "condition"]].assign(
        **{"mean (ms)": intervals(means, "mean_ms", 0)}, trials=means["trials"]
    )
    return Chapter(
        [Section("By region", [picture, Table("reading_regions", caption, means, shown, grouped=True)], 3)],
        {"regions": means},
        methods={"analysis": ["A region's time in a trial was the mean over its words."] * by_word},
        opening=[picture],
    )


def region_models_part(dataset: Dataset, models: RegionModels) -> Chapter:
    tests, contrasts = models.tests, models.table("contrasts")
    summary = {
        "region_models": [{"region": region} | fit.summary for region, fit in models.fits.items()],
        "region_tests": tests,
    }
    unfitted = [f"No mixed model for the region {region}: {why}." for region, why in models.unfitted.items()]
    blocks: list[Block] = [Text(text, "note") for text in unfitted]
    if tests.empty or tests["p"].isna().all():
        return Chapter([Section("A mixed model for each region", blocks, 3)], summary)
    fits = models.fits.items()
    alike = {mixed.structure(fit.design): region for region, fit in fits}
    methods = [
        "Each region's log reading times were analysed with a linear mixed model, with "
        + (
            next(iter(alike))
            if len(alike) == 1
            else "the same fixed effects, and the random effects that its trials allowed"
        )
        + ". Holm's correction was over "
        f"{'all ' * (len(tests) > 2)}{plural(int(tests['p'].count()), 'test')}."
    ]
    warnings = [f"Region {region}: {text}" for region, fit in fits for text in fit.warnings]
    page = tests[["region"]].assign(
        predictor=tests["predictor"].map(mixed.in_words),
        p=tests["p_holm"],
        **{"χ²": tests["chi_square"]},
        df=tests["df"],
    )
    caption = (
        "Does each predictor matter in each region? Likelihood-ratio tests as in the section on mixed "
        "models, with Holm's correction over the table."
    )
    blocks = [
        Text(methods[0]),
        *(Text(text, "warning") for text in warnings),
        Table("reading_tests", caption, tests, page),
        *blocks,
    ]
    blocks += [
        Text(
            f"The tests of {listed(names.map(mixed.in_words).unique(), MAX_NAMED)} generalise over {over}.",
            "note",
        )
        for over, names in tests.groupby("over", sort=False)["predictor"]
    ]
    if len(contrasts):
        ratios = contrasts.rename(columns={"low": "time_ratio_low", "high": "time_ratio_high"})
        shown = contrasts[["region", "level", "against"]].assign(
            **{"time ratio": intervals(ratios, "time_ratio", 3)}
        )
        caption = (
            "Contrasts as ratios of times. Above 1, reading is slower. The 95% intervals are corrected "
            "within a region and factor, and not over regions."
        )
        blocks.append(Table("reading_contrasts", caption, contrasts, shown, grouped=True))
    blocks.append(
        Table(
            "reading_terms",
            "Each region's fixed effects, in log ms.",
            models.table("terms"),
            folded=True,
            grouped=True,
        )
    )
    blocks.append(
        Text("To refit them in R: tables/region_1.R and so on, in the order of the regions.", "note", True)
    )
    files = {
        f"tables/{name}": text
        for number, fit in enumerate(models.fits.values(), 1)
        for name, text in refit_files(fit.design, False, f"region_{number}", dataset.people.simulated).items()
    }
    return Chapter(
        [Section("A mixed model for each region", blocks, 3)],
        summary,
        methods={"analysis": methods},
        files=files,
        finding=[_region_finding(tests.dropna(subset="p"))],
        warnings=warnings[:1],
    )


def _region_finding(tests: pd.DataFrame) -> str:
    reliable, count = tests[tests["p_holm"] < ALPHA], plural(tests["region"].nunique(), "region")
    if reliable.empty:
        predictors = joined(tests["predictor"].map(mixed.in_words).unique(), "or")
        return f"With {count} tested, reading time was not shown to depend on {predictors} in any."
    effects = joined(
        f"{mixed.in_words(str(name))} (at "
        f"{joined(own) if len(own) <= MAX_NAMED else plural(len(own), 'region')})"
        for name, own in reliable.groupby("predictor", sort=False)["region"]
    )
    return (
        f"With {count} tested, reading time reliably depends on {effects}, generalising over "
        f"{mixed.narrowest(reliable['over'])}."
    )
