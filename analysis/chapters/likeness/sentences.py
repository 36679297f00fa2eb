"""The findings on likeness in words."""

from typing import Any

import numpy as np
import pandas as pd

from analysis.chapters.likeness.results import Comparison, Likeness
from analysis.dataset import Dataset
from analysis.predictors import OF_THE_RIGHT_ANSWER, score_name
from analysis.stats.bootstrap import RESAMPLES
from analysis.stats.ceiling import SPLITS
from analysis.stats.estimate import ALPHA, Estimate
from analysis.stats.likeness import labels, wins
from stimuli.support.prose import joined, listed, plural


def ceiling_sentence(found: Likeness) -> str:
    if found.split_half.undefined:
        return f"The noise ceiling is undefined: {found.split_half.undefined}."
    unit = found.dataset.study.task.unit
    return (
        f"People's {found.dataset.measure.name} by {unit} has a split-half reliability of "
        f"{found.split_half.reliability:.2f} ({plural(found.participants, 'participant')}, "
        f"{plural(found.units, unit)}), so a perfect model would reach about r = {found.ceiling}: "
        "the noise ceiling."
    )


def _r_over(row: Any, dataset: Dataset) -> str:
    return f"r = {Estimate.from_columns(row, 'r')} over {plural(row['items'], dataset.study.task.unit)}"


def fit_sentence(models: Comparison, dataset: Dataset) -> str:
    ranked = models.ranked.dropna(subset="r")
    if ranked.empty:
        why = "; ".join(models.ranked["undefined"].unique())
        return f"No model can be correlated with people: {why}."
    best = ranked.iloc[0]
    name = f"{best['model']} ({best['method']})"
    ceiling = "undefined" if pd.isna(best["ceiling"]) else Estimate.from_columns(best, "ceiling")
    figures = f"{_r_over(best, dataset)}, whose noise ceiling is {ceiling}"
    reliable = ranked["p_holm"] < ALPHA
    above, below = (int((reliable & side).sum()) for side in (ranked["r"] > 0, ranked["r"] < 0))
    verb, alike, unlike = "find", "the same items hard as people do", "easy what people find hard"
    if not dataset.measure.binary:
        theirs = f"with people's {dataset.measure.name}"
        verb, alike, unlike = "correlate", f"positively {theirs}", f"negatively {theirs}"
    if len(models.ranked) == 1:
        verdict = f"{verb}s {alike}" if above else f"does not reliably {verb} {alike.removesuffix(' do')}"
        return f"{name} {f'{verb}s {unlike}' if below else verdict}: {figures}."
    opposite = f", and {below} reliably {verb}{'s' * (below == 1)} {unlike}" if below else ""
    if not above:
        return f"No model reliably {verb}s {alike}{opposite}. The highest r is that of {name}: {figures}."
    return (
        f"Of {len(models.ranked)} models and methods, {above} reliably {verb}{'s' * (above == 1)} "
        f"{alike}{opposite}; the highest is {name}, with {figures}."
    )


def lead_sentence(models: Comparison, found: Likeness) -> str:
    """How the first-ranked stands against the others, and against the controls."""
    ranked = models.ranked.dropna(subset="r")
    if ranked.empty:
        return ""
    best, clauses = labels(ranked).iloc[0], []
    if tested := int(
        (models.pairs["first"].eq(best) & models.pairs["p"].notna()).sum() if len(ranked) > 1 else 0
    ):
        beaten = sum(winner == best for winner, _ in wins(models.pairs))
        others = "the other" if tested == 1 else f"{beaten or 'any'} of the {tested} others"
        clauses.append(f"on shared items it is {'' if beaten else 'not '}reliably ahead of {others}")
    rows = found.predictors
    own = rows[labels(rows).eq(best) & rows["predictor"].eq(score_name(found.dataset.measure))].iloc[0]
    if pd.notna(own["partial_r"]):
        verdict = "reliable" if own["partial_p_holm"] < ALPHA else "not reliable after correction"
        partial = Estimate.from_columns(own, "partial_r")
        clauses.append(f"beyond {joined(found.controls.names)} its partial r is {partial} ({verdict})")
    text = ", and ".join(clauses)
    return f"{text[:1].upper()}{text[1:]}." if text else ""


def mistakes_sentence(models: Comparison) -> str:
    best = models.mistakes.iloc[0]
    if pd.isna(best.get("kappa")):
        return ""
    people = (
        ""
        if pd.isna(best["kappa_people"])
        else f", against {best['kappa_people']:z.2f} between two people on these items"
    )
    kappa = Estimate.from_columns(best, "kappa")
    text = f"Its error consistency with a person is κ = {kappa} (0 is chance){people}"
    if pd.notna(best.get("same_error")):
        two = "" if pd.isna(best["same_error_people"]) else f" (two people: {best['same_error_people']:.0%})"
        text += f"; when both are wrong, they give the same answer {best['same_error']:.0%} of the time{two}"
    return f"{text}."


def _directed(found: Likeness) -> pd.Series:
    """Which predictors are turned so that a positive r is human-like. The others keep their natural sign."""
    measure = found.dataset.measure
    return found.predictors["predictor"].isin([score_name(measure), *OF_THE_RIGHT_ANSWER * measure.binary])


def strongest_sentence(found: Likeness) -> str:
    """On the predictors beside the models' own responses. Empty if none has an r."""
    rows, dataset = found.predictors, found.dataset
    if rows.empty:
        return ""
    directed = _directed(found)
    strength = (
        rows["r"].where(directed, rows["r"].abs())[rows["predictor"] != score_name(dataset.measure)].dropna()
    )
    if strength.empty:
        return ""
    best = rows.loc[strength.idxmax()]
    kind = "highest graded" if directed[strength.index].all() else "strongest"
    whose = "the right answer's " * int(directed[best.name])
    method = "" if best["method"] == best["predictor"] else f" ({best['method']})"
    name = f"{whose}{best['predictor']} in {best['model']}{method}"
    return f"The {kind} predictor is {name}, with {_r_over(best, dataset)}."


def predictors_text(found: Likeness) -> str:
    rows = found.predictors
    if rows.empty or rows["r"].isna().all():
        return ""
    text = strongest_sentence(found) or (
        "Models count only as right or wrong: graded predictors need a key, and its rank or score."
        if found.dataset.measure.binary
        else "No model has a predictor beside its response."
    )
    if not found.controls.names:
        return f"{text} These items have nothing to control for."
    if not (tested := rows["partial_p"].count()):
        return text
    adding = ((rows["partial_p_holm"] < ALPHA) & ((rows["partial_r"] > 0) | ~_directed(found))).sum()
    return (
        f"{text} Predictors that reliably go with people's scores beyond {joined(found.controls.names)}: "
        f"{adding} of {tested}."
    )


def consistency_text(found: Likeness) -> str:
    parts = []
    if pd.notna(found.human_kappa.value):
        parts.append(
            f"Over all items, two people's error consistency is κ = {found.human_kappa}, where 0 is chance."
        )
    if found.models and (tested := found.models.mistakes.filter(["kappa"]).count().sum()):
        above = (found.models.mistakes["kappa_low"] > 0).sum()
        parts.append(
            f"For {above} of {plural(tested, 'model')}, the interval of κ with a person lies above 0."
        )
    return " ".join(parts)


def exclusions_sentence(found: Likeness, everyone: Likeness) -> str:
    ceiling = "undefined" if everyone.split_half.undefined else f"{everyone.ceiling.value:.2f}"
    text = (
        f"With nobody excluded ({everyone.participants:,} participants, not "
        f"{found.participants:,}), the ceiling is {ceiling}"
    )
    if found.predictors.empty or found.predictors["r"].isna().all():
        return f"{text}."
    changed = changes(found, everyone)
    return (
        f"{text}; {'; '.join(changed)}." if changed else f"{text} and no conclusion about the models changes."
    )


def headlines(found: Likeness, everyone: Likeness | None, brief: bool) -> list[str]:
    """Up to four sentences, or two where several forms share the room."""
    robust = exclusions_sentence(found, everyone) if everyone else ""
    if found.models is None:
        sentences = [strongest_sentence(found), ceiling_sentence(found), "" if brief else robust]
    else:
        first, mistakes = fit_sentence(found.models, found.dataset), mistakes_sentence(found.models)
        if found.models.ranked["r"].isna().all():
            sentences = [first, ceiling_sentence(found)]
        else:
            sentences = (
                [first, mistakes] if brief else [first, lead_sentence(found.models, found), mistakes, robust]
            )
    return [sentence for sentence in sentences if sentence]


def methods(results: list[Likeness], repeated: bool) -> list[str]:
    dataset = results[0].dataset
    tests = dataset.people.tests
    within = " within their list" if "list" in tests and tests["list"].nunique() > 1 else ""
    rescored = (
        ", each half scored by its own commonest answers" if dataset.measure.name == "agreement" else ""
    )
    sentences = [
        "The noise ceiling was the square root of the Spearman-Brown corrected split-half "
        "reliability of the "
        f"{dataset.study.task.unit} means, over {SPLITS} random splits of participants{within}{rescored}.",
        f"Its 95% interval, and those of the measures of likeness, came from {RESAMPLES:,} "
        "bootstrap resamples "
        f"of items and of participants{within}, with trial noise counted once.",
    ]
    compared = [one.models for one in results if one.models and one.models.ranked["r"].notna().any()]
    if compared:
        kappa = ", and by error consistency (Cohen's kappa over trials; Geirhos et al., 2020)"
        sentences.append(
            "Each model was compared with people by Pearson's correlation over the "
            f"{dataset.study.task.unit}s it covered{kappa * dataset.measure.binary}."
        )
    if any(len(models.pairs) for models in compared):
        sentences.append(
            "Differences between models were tested on their shared items by a paired bootstrap, with Holm's "
            "correction."
        )
    controlled = [one for one in results if one.controls.names and one.predictors["partial_r"].notna().any()]
    if names := list(dict.fromkeys(name for one in controlled for name in one.controls.names)):
        source = f" (Zipf values from wordfreq, language '{dataset.settings.frequency_language}')"
        sentences.append(
            "Partial correlations controlled for "
            f"{joined(names)}{source if 'word frequency' in names else ''}."
        )
    return sentences + (["These analyses were repeated with no participant excluded."] if repeated else [])


def changes(before: Likeness, after: Likeness) -> list[str]:
    """A clause for each kind of conclusion that differs when nobody is excluded."""
    found = []
    first, then = (
        list(labels(one.models.ranked)[one.models.ranked["rank"].eq(1).fillna(False)]) if one.models else []
        for one in (before, after)
    )
    if then and set(first) != set(then):
        found.append(f"{listed(then, 2)} ranks first")
    was, now = _conclusions(before), _conclusions(after)
    for what in was:
        for verb, names in (("becomes", now[what] - was[what]), ("is no longer", was[what] - now[what])):
            if names:
                few = "; ".join(sorted({name for name, _ in names}))
                found.append(f"{what} {verb} reliable ({few if len(names) < 3 else f'{len(names)} cases'})")
    if before.models and after.models and (moved := wins(before.models.pairs) ^ wins(after.models.pairs)):
        count = len({frozenset(pair) for pair in moved})
        found.append(f"the verdict changes on {plural(count, 'difference')} between models")
    return found


def _conclusions(found: Likeness) -> dict[str, set[tuple[str, float]]]:
    """For each kind, what is reliable and in which direction."""
    kinds = {}
    if found.models:
        kinds["the correlation"] = _reliable(found.models.ranked, "r", "p_holm")
    if not found.predictors.empty:
        kinds["the correlation beyond the controls"] = _reliable(
            found.predictors, "partial_r", "partial_p_holm"
        )
    if found.models and found.dataset.measure.binary:
        mistakes = found.models.mistakes
        kinds["error consistency"] = {(label, 1.0) for label in labels(mistakes[mistakes["kappa_low"] > 0])}
    return kinds


def _reliable(table: pd.DataFrame, value: str, p: str) -> set[tuple[str, float]]:
    table = table[table[p] < ALPHA]
    names = labels(table) + (", " + table["predictor"] if "predictor" in table else "")
    return set(zip(names, np.sign(table[value]), strict=True))
