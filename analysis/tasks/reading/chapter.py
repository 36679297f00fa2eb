"""The chapter on reading times: what was left out, the regions, and the models."""

import pandas as pd

from analysis.chapters.likeness.chapter import in_content_order
from analysis.chapters.mixed import sentences as mixed
from analysis.chapters.mixed.chapter import refit_files
from analysis.dataset import Dataset
from analysis.predictors import ScoredPredictions
from analysis.report.blocks import Block, Chapter, Picture, Section, Table, Text
from analysis.stats.estimate import ALPHA, Estimate
from analysis.stats.slopes import FOLDS
from analysis.tasks.reading import figures, regions, surprisal
from analysis.tasks.reading.regions import MAX_CONDITIONS, MAX_REGIONS, RegionModels
from analysis.tasks.reading.surprisal import SurprisalResults
from stimuli.support.errors import UserError
from stimuli.support.prose import joined, listed, plural
from stimuli.tasks.reading.task import Reading
from stimuli.tasks.reading.times import INTERRUPTED, TOO_LONG, TOO_SHORT, WRONG

TITLE = "Reading times"
LEFT_OUT = {
    INTERRUPTED: "in interrupted sentences",
    WRONG: "before a wrong answer",
    TOO_SHORT: "as too short",
    TOO_LONG: "as too long",
}
MAX_NAMED, SAMPLE_ROWS = 4, 60


def reading_chapter(dataset: Dataset) -> Chapter:
    task = dataset.study.task
    assert isinstance(task, Reading)
    if not dataset.answered:
        return Chapter()
    parts = [] if dataset.people.norms else [_trimming(dataset, task)]
    if not dataset.people.tests.empty:
        _require_same_windows(dataset, task)
        dataset = in_content_order(dataset)
        words = regions.word_table(regions.with_conditions(dataset), task)
        times, notes = _few_enough(regions.region_times(dataset, words))
        effects = regions.observed_effects(times, dataset.people.norms)
        parts += [
            _regions(dataset, task, times),
            _region_models(dataset, regions.region_models(dataset, times)),
            _surprisal(dataset, task, words, effects),
            Chapter([_words(dataset, words)], {"observed_effects": effects}, notes=notes),
        ]
    return _as_one(parts)


def _require_same_windows(dataset: Dataset, task: Reading) -> None:
    """Otherwise a whole region's time would be taken for its first word's."""
    now = {item["item"]: task.windows(item) for item in dataset.items.to_dict("records")}
    shown = dataset.people.tests.filter(["item", "sentence", "regions", "window"]).drop_duplicates()
    for item in shown.fillna("").to_dict("records"):
        if task.windows(item) != now[item["item"]]:
            raise UserError(
                f"{dataset.study.settings_path}: '{task.label(item)}' was read in other windows than the "
                "study now gives it, and such times cannot be pooled. Restore [reading] window and the "
                "item's regions, or choose the people who read it as it is now with --wave."
            )


def _as_one(parts: list[Chapter]) -> Chapter:
    return Chapter(
        [Section(TITLE), *(section for part in parts for section in part.sections)],
        {"reading": {key: value for part in parts for key, value in part.summary.items()}},
        {heading: texts for part in parts for heading, texts in part.headlines.items()},
        {"analysis": [text for part in parts for text in part.methods.get("analysis", [])]},
        {name: text for part in parts for name, text in part.files.items()},
        notes=[text for part in parts for text in part.notes],
        finding=[text for part in parts for text in part.finding],
        opening=[block for part in parts for block in part.opening],
        warnings=[text for part in parts for text in part.warnings],
        leads=True,
    )


def _few_enough(times: pd.DataFrame) -> tuple[pd.DataFrame, list[str]]:
    for name, most in (("region", MAX_REGIONS), ("condition", MAX_CONDITIONS)):
        if (count := times[name].nunique()) > most:
            advice = " Name fewer in the items' regions column." * (name == "region")
            return times[:0], [
                f"Times are not given by region: there are {count:,} {name}s, and the limit is "
                f"{most}.{advice}"
            ]
    return times, []


def _ms(table: pd.DataFrame, name: str, digits: int = 0) -> list[str]:
    return [Estimate.from_columns(row, name).rounded(digits) for row in table.to_dict("records")]


def _trimming(dataset: Dataset, task: Reading) -> Chapter:
    trials, lexicon = dataset.people.trials, dataset.study.lexicon
    asked = trials[trials["included"] & trials["kind"].ne("practice")]
    left_out = task.times(asked[asked["kind"] == "test"], lexicon)["left_out"]
    counts = {reason: int(left_out.eq(reason).sum()) for reason in LEFT_OUT}
    kept, right = int(left_out.eq("").sum()), task.passes(asked, lexicon).dropna()
    # Other tools do not record an interruption.
    texts = [task.setup.trimming(interrupted=bool(counts[INTERRUPTED]) or "reloaded" in trials)]
    if lost := [f"{count:,} {LEFT_OUT[reason]}" for reason, count in counts.items() if count]:
        texts.append(
            f"Of the included people's {plural(len(left_out), 'time')} on test items, this removed "
            f"{joined(lost)}, and left {kept:,} ({kept / len(left_out):.1%})."
        )
    else:
        texts.append(f"That kept all {plural(kept, 'time')} on test items.")
    if len(right):
        texts.append(
            f"Included people answered {right.mean():.1%} of {plural(len(right), 'comprehension question')} "
            "rightly."
        )
    advice = [Text("To trim, give a study folder with min_ms and max_ms under [reading].", "note", True)]
    return Chapter(
        [Section("What was left out", [Text(" ".join(texts)), *advice * dataset.study.borrowed], 3)],
        {
            "trimming": {
                "min_ms": task.setup.min_ms,
                "max_ms": task.setup.max_ms,
                "times": len(left_out),
                **counts,
                "kept": kept,
            },
            "comprehension": right.mean(),
        },
        methods={"analysis": texts},
    )


def _regions(dataset: Dataset, task: Reading, times: pd.DataFrame) -> Chapter:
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
        **{"mean (ms)": _ms(means, "mean_ms")}, trials=means["trials"]
    )
    return Chapter(
        [Section("By region", [picture, Table("reading_regions", caption, means, shown, grouped=True)], 3)],
        {"regions": means},
        methods={"analysis": ["A region's time in a trial was the mean over its words."] * by_word},
        opening=[picture],
    )


def _region_models(dataset: Dataset, models: RegionModels) -> Chapter:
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
        "Does each predictor matter in each region? Likelihood-ratio tests, with Holm's correction over the "
        "table."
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
            **{"time ratio": _ms(ratios, "time_ratio", 3)}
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
        return f"Tested one at a time, {count} showed no reliable effect of {predictors}."
    effects = joined(
        f"{mixed.in_words(str(name))} at "
        f"{joined(own) if len(own) <= MAX_NAMED else plural(len(own), 'region')}"
        for name, own in reliable.groupby("predictor", sort=False)["region"]
    )
    return (
        f"Reading time reliably depends on {effects} (of {count}), generalising over "
        f"{mixed.narrowest(reliable['over'])}."
    )


def _unit(model: ScoredPredictions) -> str:
    """Nothing says what a researcher's own numbers are measured in."""
    return "unit" if model.run.kind == "own" else "bit"


def _surprisal(dataset: Dataset, task: Reading, words: pd.DataFrame, effects: pd.DataFrame) -> Chapter:
    if not (models := surprisal.predictors(dataset)):
        return Chapter(summary={"models": [], "slopes": [], "effects": []})
    fitted = surprisal.regression(dataset, words, spillover := task.setup.spillover)
    found = surprisal.surprisal_results(models, fitted, effects)
    table, titles = found.models, [model.marked_title for model in models]
    controls, unit = joined([*fitted.baselines, "position"]), joined(dict.fromkeys(map(_unit, models)), "or")
    window = "word" if words["word"].str.count(" ").eq(0).all() else "window"
    earlier = f", for the {window} itself and the {spillover} before it" * bool(spillover)
    method = (
        f"People's mean time on each {window} was regressed on {joined(fitted.baselines)} and each model's "
        f"value{earlier}, and on position. A text's first and last {window} were left out. A model's slope "
        f"was {'the sum of its coefficients, ' * bool(spillover)}tested with Holm's correction over models. "
        f"Its gain in log-likelihood over the other predictors came from {FOLDS}-fold cross-validation, "
        "which kept an item set, or else a text, in one fold if there were five or more."
    )
    slopes = pd.DataFrame(
        {
            "model": titles,
            f"ms a {unit}": _ms(table, "slope", 1),
            "p": table["p_holm"],
            f"{window}s": table["words"],
        }
    )
    blocks: list[Block] = [
        Text(method),
        Table(
            "reading_models",
            f"What one more {unit} costs in all, beyond {controls}. p is Holm-corrected; the 95% intervals "
            "are not.",
            table,
            slopes,
        ),
        *(
            Text(f"No slope for {title}: {why}.", "note")
            for title, why in zip(titles, table["undefined"], strict=True)
            if why
        ),
        *(
            Text(f"For {joined(names)}, the interval generalises over {over}.", "note")
            for over, names in pd.Series(titles).groupby(table["over"], sort=False)
            if over
        ),
        _fit_table(table, titles, window),
    ]
    if spillover:
        lags = found.slopes.assign(model=pd.Series(titles).repeat(spillover + 1).array)
        where = [f"{plural(lag, window)} later" if lag else f"the {window} itself" for lag in lags["lag"]]
        shown = lags[["model"]].assign(on=where, **{f"ms a {unit}": _ms(lags, "slope", 1)})
        caption = "Where the cost falls, with uncorrected 95% intervals."
        blocks.append(Table("reading_slopes", caption, found.slopes, shown, grouped=True))
    sections, methods = [Section("Surprisal and reading time", blocks, 3)], [method]
    if len(effects):
        methods.append(
            "A model's predicted effect was its difference between two conditions times its slopes, which "
            "for this were estimated with the mean of every region and condition held constant."
        )
        sections.append(
            Section(
                "Predicted and observed effects",
                [Text(methods[-1]), *_effects(effects, found.effects, titles)],
                3,
            )
        )
    return Chapter(
        sections,
        {"models": table, "slopes": found.slopes, "effects": found.effects},
        methods={"analysis": methods},
        finding=_model_finding(found, models, controls),
    )


def _fit_table(table: pd.DataFrame, titles: list[str], window: str) -> Table:
    shown = pd.DataFrame({"model": titles, "gain": _ms(table, "gain", 3)})
    caption = (
        f"The fit to held-out {window}s. The gain is in log-likelihood, in nats a {window}, with a 95% "
        "interval over items and not people. R² is without and with the model."
    )
    if table["words"].ne(table["shared_words"]).any():
        shown["on shared"] = table["gain_on_shared"].map("{:z.3f}".format).replace("nan", "–")
        caption += (
            f" Models differ in what they cover, so compare them on the {table['shared_words'].iloc[0]:,} "
            "that they share."
        )
    shown = shown.assign(**{"R² without": table["r2_controls"], "R² with": table["r2"]})
    if table["r2_ceiling"].notna().any():
        shown["ceiling gain"], shown["ceiling R²"] = table["gain_ceiling"], table["r2_ceiling"]
        caption += " The ceilings are what the true means would reach, given people's split-half reliability."
    return Table(
        "reading_fit", caption, table.filter(regex="^(model|method|gain.*|r2.*|shared_words)$"), shown
    )


def _effects(observed: pd.DataFrame, predicted: pd.DataFrame, titles: list[str]) -> list[Block]:
    count = len(observed)
    own = {title: predicted[at * count : (at + 1) * count] for at, title in enumerate(titles)}
    contrast = observed["condition"] + " less " + observed["against"]
    shown = pd.DataFrame(
        {"contrast": contrast, "region": observed["region"], "people": _ms(observed, "observed_ms")}
    )
    shown = shown.assign(**{title: _ms(table, "predicted_ms") for title, table in own.items()})
    what = (
        contrast.iloc[0]
        if contrast.nunique() == 1
        else f"each condition less {joined(observed['against'].unique(), 'or')}"
    )
    caption = (
        f"Observed and predicted effects in ms: {what}. The 95% intervals are uncorrected, and a model's is "
        "that of its slopes alone. Nothing is predicted for a text's first or last word."
    )
    cut = " The table has the rest." * (count > figures.MAX_EFFECTS or len(titles) > figures.MAX_MODELS)
    return [
        Picture("reading_effects", caption + cut, lambda: figures.effects_figure(observed, own)),
        Table(
            "reading_effects",
            "The same in numbers.",
            predicted,
            shown.sort_values("contrast", kind="stable"),
            grouped=True,
        ),
    ]


def _model_finding(found: SurprisalResults, models: list[ScoredPredictions], controls: str) -> list[str]:
    """On the reliable model that fits held-out words best or, without one, on the closest."""
    tested = found.models.dropna(subset="p")
    if tested.empty:
        return []
    reliable = tested[tested["p_holm"] < ALPHA]
    at = (
        reliable.sort_values(["gain_on_shared", "p"], ascending=[False, True]).index[0]
        if len(reliable)
        else tested["p"].idxmin()
    )
    model, row = models[at], tested.loc[at]
    name = model.run.short_name + f" ({model.method})" * (model.run.kind == "own")
    if reliable.empty:
        who = f"{name} was not" if len(tested) == 1 else "no model was"
        closest = f"for {name}, the closest, " * (len(tested) > 1)
        return [
            f"Beyond {controls}, {who} shown to predict reading time: {closest}a {_unit(model)} could truly "
            f"add between {row['slope_low']:z.1f} and {row['slope_high']:z.1f} ms."
        ]
    verb = f"reliably predict{'s' * (len(reliable) == 1)} reading time"
    who = (
        f"{name} {verb}:"
        if len(tested) == 1
        else f"{len(reliable)} of {len(tested)} models {verb}: for {name},"
    )
    each = "unit" if _unit(model) == "unit" else "bit of surprisal"
    size = f"{abs(row['slope']):.1f} ms {'more' if row['slope'] > 0 else 'less'}"
    sentences = [f"Beyond {controls}, {who} each {each} goes with {size}, generalising over {row['over']}."]
    if len(effects := found.effects):
        own = effects[effects["model"].eq(model.run.name) & effects["method"].eq(model.method)]
        top = own.loc[own["observed_ms"].abs().idxmax()]
        if pd.notna(top["predicted_ms"]):
            sentences.append(
                f"Where conditions differ most ({top['condition']} less {top['against']}, at "
                f"{top['region']}), people's difference is {top['observed_ms']:z.0f} ms and it predicts "
                f"{top['predicted_ms']:z.0f}."
            )
    if pd.notna(row["r2"]):
        ceiling = f", where the ceiling is {row['r2_ceiling']:.2f}" * pd.notna(row["r2_ceiling"])
        sentences.append(
            f"On held-out words it takes R² from {row['r2_controls']:z.2f} to {row['r2']:z.2f}{ceiling}."
        )
    return sentences


def _words(dataset: Dataset, words: pd.DataFrame) -> Section:
    table = (
        words[["item", "word_position", "word", "region", "condition"]]
        .assign(
            times=dataset.observations["unit"].value_counts().reindex(words.index, fill_value=0),
            mean_ms=dataset.human,
            **{model.label: model.scores for model in dataset.scored},
        )
        .reset_index(drop=True)
    )
    table = table.drop(columns=["times"] * dataset.people.norms)
    shown = table.drop(columns=["item", "condition"]).rename(
        columns={"word_position": "position", "mean_ms": "mean (ms)"}
    )
    caption = "Each word, with people's mean time and each model's value."
    return Section(
        "Word by word", [Table("reading_words", caption, table, shown[:SAMPLE_ROWS], True, latex=False)], 3
    )
