"""The models in the report on reading: their slopes, their held-out fit and their predicted effects."""

import pandas as pd

from analysis.dataset import Dataset
from analysis.predictors import ScoredPredictions
from analysis.report.blocks import Block, Chapter, Picture, Section, Table, Text
from analysis.stats.estimate import ALPHA, intervals
from analysis.stats.slopes import FOLDS
from analysis.tasks.reading import figures, surprisal
from analysis.tasks.reading.surprisal import SurprisalResults
from analysis.word_regression import slope_unit, sloped, word_regression
from stimuli.support.prose import joined, plural


def surprisal_part(dataset: Dataset, words: pd.DataFrame, effects: pd.DataFrame) -> Chapter:
    if not (models := sloped(dataset)):
        return Chapter(summary={"models": [], "slopes": [], "effects": []})
    fitted = word_regression(dataset, dataset.observations, words)  # In the order that the splits need.
    spillover = fitted.spillover
    found = surprisal.surprisal_results(models, fitted, effects)
    table, titles = found.models, [model.marked_title for model in models]
    controls, unit = joined([*fitted.baselines, "position"]), slope_unit(*models)
    window = "word" if words["word"].str.count(" ").eq(0).all() else "window"
    earlier = f", for the {window} itself and the {spillover} before it" * bool(spillover)
    method = (
        f"People's mean time on each {window} was regressed on {joined(fitted.baselines)} and each model's "
        f"value{earlier}, and on position. A text's first and last {window} were left out. A model's slope "
        f"was {'the sum of its coefficients, ' * bool(spillover)}tested with Holm's correction over models. "
        f"Its gain in log-likelihood over the other predictors came from {FOLDS}-fold cross-validation, "
        "which kept an item set, or else a text, in one fold if there were five or more."
    ) + " Slopes also held the list constant." * bool(fitted.lists.size)
    slopes = pd.DataFrame(
        {
            "model": titles,
            f"ms a {unit}": intervals(table, "slope", 1),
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
        shown = lags[["model"]].assign(on=where, **{f"ms a {unit}": intervals(lags, "slope", 1)})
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
    shown = pd.DataFrame({"model": titles, "gain": intervals(table, "gain", 3)})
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
        {"contrast": contrast, "region": observed["region"], "people": intervals(observed, "observed_ms", 0)}
    )
    shown = shown.assign(**{title: intervals(table, "predicted_ms", 0) for title, table in own.items()})
    what = (
        contrast.iloc[0]
        if contrast.nunique() == 1
        else f"each condition less {joined(observed['against'].unique(), 'or')}"
    )
    caption = (
        f"Observed and predicted effects in ms: {what}. The 95% intervals are uncorrected, and a model's is "
        "that of its slopes alone. A region with a text's first or last word has no prediction."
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
    each = "unit" if slope_unit(model) == "unit" else "bit of surprisal"
    if reliable.empty:
        who = f"{name} was not" if len(tested) == 1 else "no model was"
        closest = f"for {name}, the closest, " * (len(tested) > 1)
        ends = f"{row['slope_low']:z.1f} and {row['slope_high']:z.1f} ms"
        claim = f"{who} shown to predict reading time: {closest}a {each} could truly add between {ends}"
    else:
        verb = f"reliably predict{'s' * (len(reliable) == 1)} reading time"
        many = f"{len(reliable)} of {len(tested)} models {verb}: for {name},"
        size = f"{abs(row['slope']):.1f} ms {'more' if row['slope'] > 0 else 'less'}"
        claim = f"{name} {verb}:" if len(tested) == 1 else many
        claim += f" each {each} goes with {size}, generalising over {row['over']}"
    sentences = [f"Beyond {controls}, {claim}."]
    if len(effects := found.effects):
        own = effects[effects["model"].eq(model.run.name) & effects["method"].eq(model.method)]
        top = own.loc[own["observed_ms"].abs().idxmax()]
        if pd.notna(top["predicted_ms"]):
            sentences.append(
                f"Where conditions differ most ({top['condition']} less {top['against']}, at "
                f"{top['region']}), people's difference is {top['observed_ms']:z.0f} ms, and {name} predicts "
                f"{top['predicted_ms']:z.0f}."
            )
    if pd.notna(row["r2"]):
        ceiling = f", where the ceiling is {row['r2_ceiling']:.2f}" * pd.notna(row["r2_ceiling"])
        sentences.append(
            f"On held-out words, {name} takes R² from {row['r2_controls']:z.2f} to {row['r2']:z.2f}{ceiling}."
        )
    return sentences
