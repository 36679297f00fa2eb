"""The report's section on likeness. Each table holds all of a task's forms, under a heading each."""

from collections.abc import Callable
from typing import TypeVar

import pandas as pd

from analysis.chapters.likeness import sentences
from analysis.chapters.likeness.errors import PAGE_NAMES, PEOPLE, error_rates, kept_features
from analysis.chapters.likeness.figure import MAX_ROWS, likeness_figure
from analysis.chapters.likeness.results import Comparison, Likeness
from analysis.dataset import Dataset
from analysis.predictors import OF_THE_RIGHT_ANSWER, score_name
from analysis.report.blocks import Block, Picture, Section, Table, Text
from analysis.stats.estimate import intervals
from analysis.stats.likeness import labels, wins
from models.base import value_column
from stimuli.support.prose import joined, plural

TITLE = "How human are the models?"
MAX_ROWS_SHOWN = 300
FORM = "form"
T = TypeVar("T")
Forms = dict[str, Likeness]


def titled(dataset: Dataset, form: str, text: str) -> str:
    return f"{dataset.stratum_title(form)}: {text}" if form else text


def likeness_sections(dataset: Dataset, forms: Forms, everyone: Forms) -> list[Section]:
    compared = {form: found.models for form, found in forms.items() if found.models}
    ranked = {form: models for form, models in compared.items() if models.ranked["r"].notna().any()}
    parts = {
        "Which model is closest?": _differences(dataset, ranked),
        "Graded predictors and partial correlations": _predictors(dataset, forms),
        "The same mistakes?" if compared else "People's errors": [
            *_mistakes(dataset, forms, compared),
            *_errors(dataset, forms),
        ]
        if dataset.measure.binary and not dataset.people.norms
        else [],
        "With no exclusions": [] if dataset.people.norms else _exclusions(dataset, forms, everyone),
    }
    return [
        Section(TITLE, _overview(dataset, forms, compared, ranked)),
        *(Section(title, blocks, level=3) for title, blocks in parts.items() if blocks),
    ]


def _stacked(by_form: dict[str, T], table: Callable[[T], pd.DataFrame]) -> pd.DataFrame:
    tables = {form: made for form, one in by_form.items() if not (made := table(one)).empty}
    if not tables or "" in tables:
        return tables.get("", pd.DataFrame())
    return pd.concat(tables, names=[FORM]).reset_index(FORM).reset_index(drop=True)


def _table(
    dataset: Dataset,
    name: str,
    caption: str,
    data: pd.DataFrame,
    shown: dict[str, pd.Series],
    folded: bool = True,
) -> Table:
    """Columns with nothing in them stay off the page."""
    page = pd.DataFrame(
        {
            title: column
            for title, column in shown.items()
            if not (column.isna() | column.isin(["–", ""])).all()
        }
    )
    if FORM in data:
        page.insert(0, FORM, data[FORM].map(dataset.stratum_title))
    return Table(f"likeness_{name}", caption, data, page[:MAX_ROWS_SHOWN], folded, grouped=FORM in data)


def _overview(
    dataset: Dataset, forms: Forms, compared: dict[str, Comparison], ranked: dict[str, Comparison]
) -> list[Block]:
    measure, unit = dataset.measure, dataset.study.task.unit
    blocks: list[Block] = [
        Text(titled(dataset, form, sentences.ceiling_sentence(found))) for form, found in forms.items()
    ]
    if once := sum(found.answered_once for found in forms.values() if not found.split_half.undefined):
        blocks.append(
            Text(
                f"{plural(once, unit)} with one answer cannot be split, and so cannot count towards the "
                "ceiling. The true ceiling is lower than this estimate.",
                "note",
            )
        )
    if dataset.measure.name == "agreement":
        note = (
            "Without a key, an error is an answer other than the commonest. That answer is itself uncertain, "
            "so the ceiling is approximate, and with few people r comes out slightly too high."
        )
        blocks.append(Text(note, "note"))
    if not compared:
        return [*blocks, Text("No model was run, so there is none to hold against the ceiling.")]
    if not ranked:
        return blocks + [
            Text(titled(dataset, form, sentences.fit_sentence(forms[form]))) for form in compared
        ]
    data = _stacked(compared, lambda models: models.ranked)
    shown = {
        "rank": data["rank"],
        "model": _names(data, dataset),
        "r": intervals(data, "r"),
        "p": data["p_holm"],
        **(
            {"best possible r": data["best_r"]}
            if measure.binary
            else {"noise ceiling": intervals(data, "ceiling")}
        ),
        "share of that": intervals(data, "share"),
        f"{unit}s": data["items"],
    }
    best = (
        "The best possible r is that of a model with the same accuracy whose successes fell on the truly "
        f"easiest {unit}s. It is below the noise ceiling, since right or wrong cannot follow a graded "
        "difficulty."
        if measure.binary
        else f"The noise ceiling is that of the same {unit}s."
    )
    caption = (
        f"Each model's correlation with people's {measure.name} by {unit}. p is Holm-corrected; the 95% "
        f"intervals are not. {best} The share is left out where the ceiling might be zero."
    )
    if not data["responds"].all():
        caption += (
            " A value that is no response is ranked by the size of r"
            + ", and set against the ceiling" * measure.binary
            + "."
        )
    if data["control"].any():
        caption += " A control is not ranked or tested."
    table = _table(dataset, "ranking", caption, data, shown, folded=False)
    return [*blocks, table, *_scopes(data, dataset), *_reasons(data, dataset)]


def opening_figure(dataset: Dataset, forms: Forms) -> list[Block]:
    measure, unit = dataset.measure, dataset.study.task.unit
    best = "best possible" if measure.binary else "noise ceiling"
    beside = "the best possible for it" if measure.binary else "the noise ceiling"
    caption = f"Each model's correlation with people's {measure.name} by {unit}, beside {beside}."
    return _figure(
        forms,
        "likeness",
        caption,
        "r",
        "best_r" if measure.binary else "ceiling",
        ("correlation with people (r)", best),
    )


def _figure(
    forms: Forms, name: str, caption: str, value: str, reference: str, words: tuple[str, str]
) -> list[Block]:
    tables = {
        form and found.dataset.stratum_title(form): table.assign(title=labels(table).map(found.title))
        for form, found in forms.items()
        if found.models
        and len(table := found.models.ranked.merge(found.models.mistakes).dropna(subset=value))
    }
    caption += f" Lines{' and bands' * (reference != 'best_r')} are 95% intervals."
    if any(len(table) > MAX_ROWS for table in tables.values()):
        caption += f" The first {MAX_ROWS} are shown."
    return (
        [Picture(name, caption, lambda: likeness_figure(tables, value, reference, words))] if tables else []
    )


def _names(data: pd.DataFrame, dataset: Dataset) -> pd.Series:
    return labels(data).map({one.label: one.marked_title for one in dataset.scored})


def _scopes(data: pd.DataFrame, dataset: Dataset, what: str = "intervals") -> list[Block]:
    """What the rows' intervals generalise over: once for those that share it."""
    known, blocks = data[data["over"] != ""], []
    for form, rows in known.groupby(known.get(FORM, pd.Series("", known.index)), sort=False):
        # A model's methods nearly always share it, and then go by the model's name.
        alike = rows.groupby("model")["over"].transform("nunique") == 1
        models = rows["model"].map({one.run.name: one.run.short_name for one in dataset.scored})
        for over, names in models.where(alike, _names(rows, dataset)).groupby(rows["over"], sort=False):
            whose = f"The {what}" if len(names) == len(rows) else f"For {joined(names.unique())}, the {what}"
            blocks.append(Text(titled(dataset, str(form), f"{whose} generalise over {over}."), "note"))
    return [*blocks]


def _reasons(data: pd.DataFrame, dataset: Dataset) -> list[Block]:
    lacking = data[data["undefined"] != ""]
    names = _names(lacking, dataset).astype(str) + (
        " (" + lacking[FORM].map(dataset.stratum_title) + ")" if FORM in lacking else ""
    )
    return [
        Text(f"No r for {'; '.join(who)}: {why}.", "note") for why, who in names.groupby(lacking["undefined"])
    ]


def _differences(dataset: Dataset, ranked: dict[str, Comparison]) -> list[Block]:
    data = _stacked(ranked, lambda models: models.pairs)
    if data.empty:
        return []
    blocks: list[Block] = []
    for form, models in ranked.items():
        if len(models.pairs):
            tested, reliable = int(models.pairs["p"].count()), len(wins(models.pairs))
            text = f"Reliable differences between models: {reliable} of the {tested} that could be tested."
            if tested > reliable:
                text += " Where a difference is not reliable, the order in the ranking may be chance."
            blocks.append(Text(titled(dataset, form, text)))
    shown = {
        "first": data["first"].map(titles := {one.label: one.title for one in dataset.scored}),
        "second": data["second"].map(titles),
        "difference in r": intervals(data, "difference"),
        "p": data["p_holm"],
        f"shared {dataset.study.task.unit}s": data["shared_items"],
        "why undefined": data["undefined"],
    }
    caption = (
        "Each difference, on the items that both cover, with a 95% interval and a Holm-corrected p. It "
        "generalises as the two correlations do."
    )
    return [*blocks, _table(dataset, "differences", caption, data, shown)]


def _predictors(dataset: Dataset, forms: Forms) -> list[Block]:
    data = _stacked(forms, lambda found: found.predictors)
    if data.empty or data["r"].isna().all():
        return []
    blocks: list[Block] = []
    for form, found in forms.items():
        if text := sentences.predictors_text(found):
            blocks.append(Text(titled(dataset, form, text)))
    notes = dict.fromkeys(note for found in forms.values() for note in found.controls.notes)
    shown = {
        "model": _names(data, dataset),
        "predictor": data["predictor"]
        .str.replace("_", " ")
        .mask(data["predictor"] == data["method"].map(value_column), ""),
        "r": intervals(data, "r"),
        "partial r": intervals(data, "partial_r"),
        "p": data["partial_p_holm"],
        "R² added": data["r2_added"],
        f"{dataset.study.task.unit}s": data["items"],
        "why undefined": data["undefined"],
    }
    caption = (
        "Each predictor's correlation with people, and its partial correlation, whose p is Holm-corrected."
    )
    if dataset.measure.binary and data["predictor"].eq("rank").any():
        known = data["predictor"].isin([score_name(dataset.measure), *OF_THE_RIGHT_ANSWER]).all()
        caption += " Rank enters as minus its logarithm, so a positive r is human-like"
        caption += " for all predictors." if known else "."
    if data["predictor"].eq("probability").any():
        caption += " A probability enters as its logarithm."
    return [
        *blocks,
        *(Text(note, "note") for note in notes),
        _table(dataset, "predictors", caption, data, shown),
        *_scopes(data, dataset, "partial correlations"),
    ]


def _mistakes(dataset: Dataset, forms: Forms, compared: dict[str, Comparison]) -> list[Block]:
    blocks: list[Block] = [
        Text(titled(dataset, form, text))
        for form, found in forms.items()
        if (text := sentences.consistency_text(found))
    ]
    data = _stacked(compared, lambda models: models.mistakes)
    if "kappa" not in data:
        return blocks
    data = data[labels(data).isin([one.label for one in dataset.models])]
    if data["kappa"].notna().any():
        shown = {
            "model": _names(data, dataset),
            "κ with a person": intervals(data, "kappa"),
            "p": data["kappa_p_holm"],
            "κ between two people": intervals(data, "kappa_people"),
        }
        caption = (
            "Error consistency: agreement on which trials are right and wrong, beyond what the two "
            "accuracies give by chance. It generalises as the correlations do, and p is Holm-corrected."
        )
        blocks.append(
            _table(dataset, "consistency", caption, data.filter(regex="^(form|model|method|kappa)"), shown)
        )
        caption = "How far beyond chance each model errs on the same trials as a person."
        words = ("error consistency (κ)", "between two people")
        blocks += _figure(forms, "likeness_consistency", caption, "kappa", "kappa_people", words)
    if data["same_answer"].notna().any():
        shown = {"model": _names(data, dataset)}
        caption = "Overlap with people's answers: how often a person gave the model's very answer"
        for name, title in (("same_answer", "same answer"), ("same_error", "same error")):
            if name in data:
                shown[title] = intervals(data, name)
                shown[f"{title}: two people"] = data[f"{name}_people"]
                shown[f"{title}: chance"] = data[f"{name}_chance"]
        caption += ", and the same when both were wrong." if "same_error" in data else "."
        caption += " Chance for the same answer is " + (
            "a blind pick among the options."
            if dataset.study.task.option_columns
            else "the model's answers dealt to the items at random."
        )
        if "same_error" in data:
            caption += (
                " For the same error it is a blind pick among the errors that people made on that item."
            )
        blocks.append(
            _table(dataset, "overlap", caption, data.drop(columns=list(data.filter(like="kappa"))), shown)
        )
    return blocks


def _errors(dataset: Dataset, forms: Forms) -> list[Block]:
    blocks: list[Block] = []
    if not (kept := _stacked(forms, lambda found: kept_features(found.dataset))).empty:
        caption = (
            "What answers keep of the right one. Of those that are in words.csv, domain, polarity and force "
            "are the shares that match the right answer's."
        )
        shown = kept.drop(columns=FORM, errors="ignore").rename(columns=PAGE_NAMES)
        blocks.append(_table(dataset, "error_features", caption, kept, dict(shown.items())))
    if not (rates := _stacked(forms, lambda found: error_rates(found.dataset))).empty:
        main = [model.label for model in dataset.main_models]
        shown = dict(rates[["factor", "level", "items", PEOPLE, *main]].items())
        caption = "Error rates by kind of item" + (
            ", for a model over those that it covers." if main else "."
        )
        blocks.append(_table(dataset, "error_rates", caption, rates, shown))
    return blocks


def _exclusions(dataset: Dataset, forms: Forms, everyone: Forms) -> list[Block]:
    if not everyone:
        return [Text("Nobody with a test answer was excluded, so these results are everybody's.")]
    blocks: list[Block] = [
        Text(titled(dataset, form, sentences.exclusions_sentence(forms[form], found)))
        for form, found in everyone.items()
    ]
    both = {
        form: (before, found.models)
        for form, found in everyone.items()
        if (before := forms[form].models) and found.models and found.models.ranked["r"].notna().any()
    }
    if not (data := _stacked(both, _side_by_side)).empty:
        shown = {"model": _names(data, dataset)}
        for name in data.columns.intersection(["r", "kappa"]):
            title = name.replace("kappa", "κ")
            shown[f"{title}, included"] = intervals(data, name)
            shown[f"{title}, everyone"] = intervals(data, f"everyone_{name}")
        shown["rank, everyone"] = data["everyone_rank"]
        caption = "The models beside the included people, and beside everyone."
        blocks.append(_table(dataset, "no_exclusions", caption, data, shown))
    return blocks


def _side_by_side(both: tuple[Comparison, Comparison]) -> pd.DataFrame:
    before, after = (
        one.ranked.merge(one.mistakes)
        .set_index(["model", "method"])
        .filter(regex="^(rank|r$|r_|p_|ceiling|kappa)")
        for one in both
    )
    return before.join(after.add_prefix("everyone_")).reset_index()
