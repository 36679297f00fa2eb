"""The findings on likeness in words."""

from typing import Any

import numpy as np
import pandas as pd

from analysis.chapters.likeness.results import SCORE, Comparison, Likeness
from analysis.stats.bootstrap import RESAMPLES, Estimate
from analysis.stats.ceiling import SPLITS
from analysis.stats.likeness import ALPHA, labels, wins
from stimuli.support.prose import joined, listed, plural


def estimate(row: Any, name: str) -> Estimate:
    return Estimate(row[name], row[f"{name}_low"], row[f"{name}_high"])


def ceiling_sentence(found: Likeness) -> str:
    if found.split_half.undefined:
        return f"The noise ceiling is undefined: {found.split_half.undefined}."
    return (
        f"People's {found.dataset.measure} by item has a split-half reliability of "
        f"{found.split_half.reliability:.2f} ({plural(found.participants, 'participant')}, "
        f"{plural(found.items, 'item')}), so a perfect model would reach about r = {found.ceiling}: "
        "the noise ceiling."
    )


def fit_sentence(models: Comparison) -> str:
    ranked = models.ranked.dropna(subset="r")
    if ranked.empty:
        why = "; ".join(models.ranked["undefined"].unique())
        return f"No model can be correlated with people: {why}."
    best = ranked.iloc[0]
    name = f"{best['model']} ({best['method']})"
    ceiling = "undefined" if pd.isna(best["ceiling"]) else estimate(best, "ceiling")
    figures = (
        f"r = {estimate(best, 'r')} over {plural(best['items'], 'item')}, whose noise ceiling is {ceiling}"
    )
    reliable = ranked["p_holm"] < ALPHA
    above, below = (int((reliable & side).sum()) for side in (ranked["r"] > 0, ranked["r"] < 0))
    if len(models.ranked) == 1:
        verdict = (
            "finds the same items hard as people do"
            if above
            else "does not reliably find the same items hard as people"
        )
        return f"{name} {'finds easy what people find hard' if below else verdict}: {figures}."
    opposite = (
        f", and {below} reliably {'finds' if below == 1 else 'find'} easy what people find hard"
        if below
        else ""
    )
    if not above:
        return (
            f"No model reliably finds the same items hard as people do{opposite}. The highest r is that of "
            f"{name}: {figures}."
        )
    return (
        f"Of {len(models.ranked)} models and methods, {above} reliably "
        f"{'finds' if above == 1 else 'find'} the "
        f"same items hard as people do{opposite}; the highest is {name}, with {figures}."
    )


def lead_sentence(models: Comparison) -> str:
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
    rows = models.predictors
    own = rows[labels(rows).eq(best) & rows["predictor"].eq(SCORE)].iloc[0]
    if pd.notna(own["partial_r"]):
        verdict = "reliable" if own["partial_p_holm"] < ALPHA else "not reliable after correction"
        clauses.append(
            f"beyond {joined(models.controls.names)} its partial r is {estimate(own, 'partial_r')} "
            f"({verdict})"
        )
    text = ", and ".join(clauses)
    return f"{text[:1].upper()}{text[1:]}." if text else ""


def mistakes_sentence(models: Comparison) -> str:
    best = models.mistakes.iloc[0]
    if pd.isna(best["kappa"]):
        return ""
    people = (
        ""
        if pd.isna(best["kappa_people"])
        else f", against {best['kappa_people']:z.2f} between two people on these items"
    )
    text = f"Its error consistency with a person is κ = {estimate(best, 'kappa')} (0 is chance){people}"
    if pd.notna(best.get("same_error")):
        two = "" if pd.isna(best["same_error_people"]) else f" (two people: {best['same_error_people']:.0%})"
        text += f"; when both are wrong, they give the same answer {best['same_error']:.0%} of the time{two}"
    return f"{text}."


def predictors_text(models: Comparison) -> str:
    rows = models.predictors.dropna(subset="r")
    if rows.empty:
        return ""
    graded = rows[rows["predictor"] != SCORE]
    if graded.empty:
        text = "Models count only as right or wrong: graded predictors need a key, and its rank or score."
    else:
        best = graded.loc[graded["r"].idxmax()]
        text = (
            f"The highest graded predictor is the right answer's {best['predictor']} in {best['model']} "
            f"({best['method']}), with r = {estimate(best, 'r')} over {plural(best['items'], 'item')}."
        )
    if not models.controls.names:
        return f"{text} These items have nothing to control for."
    if not (tested := rows["partial_p"].count()):
        return text
    adding = ((rows["partial_p_holm"] < ALPHA) & (rows["partial_r"] > 0)).sum()
    return (
        f"{text} Predictors that reliably go with people's scores beyond {joined(models.controls.names)}: "
        f"{adding} of {tested}."
    )


def consistency_text(found: Likeness) -> str:
    parts = []
    if pd.notna(found.human_kappa.value):
        parts.append(
            f"Over all items, two people's error consistency is κ = {found.human_kappa}, where 0 is chance."
        )
    if found.models and (tested := found.models.mistakes["kappa"].count()):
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
    if found.models is None or everyone.models is None or found.models.ranked["r"].isna().all():
        return f"{text}."
    changed = changes(found.models, everyone.models)
    return (
        f"{text}; {'; '.join(changed)}." if changed else f"{text} and no conclusion about the models changes."
    )


def headlines(found: Likeness, everyone: Likeness | None, brief: bool) -> list[str]:
    """Up to four sentences, or two where several forms share the room."""
    robust = exclusions_sentence(found, everyone) if everyone else ""
    if found.models is None:
        sentences = [ceiling_sentence(found), "" if brief else robust]
    else:
        first, mistakes = fit_sentence(found.models), mistakes_sentence(found.models)
        if found.models.ranked["r"].isna().all():
            sentences = [first, ceiling_sentence(found)]
        else:
            sentences = [first, mistakes] if brief else [first, lead_sentence(found.models), mistakes, robust]
    return [sentence for sentence in sentences if sentence]


def methods(results: list[Likeness], repeated: bool) -> list[str]:
    dataset = results[0].dataset
    tests = dataset.people.tests
    within = " within their list" if "list" in tests and tests["list"].nunique() > 1 else ""
    rescored = ", each half scored by its own commonest answers" if dataset.measure == "agreement" else ""
    sentences = [
        "The noise ceiling was the square root of the Spearman-Brown corrected split-half "
        "reliability of the "
        f"item means, over {SPLITS} random splits of participants{within}{rescored}.",
        f"Its 95% interval, and those of the measures of likeness, came from {RESAMPLES:,} "
        "bootstrap resamples "
        f"of items and of participants{within}, with trial noise counted once.",
    ]
    compared = [one.models for one in results if one.models and one.models.ranked["r"].notna().any()]
    if compared:
        sentences.append(
            "Each model was compared with people by Pearson's correlation over the items it covered, and by "
            "error consistency (Cohen's kappa over trials; Geirhos et al., 2020)."
        )
    if any(len(models.pairs) for models in compared):
        sentences.append(
            "Differences between models were tested on their shared items by a paired bootstrap, with Holm's "
            "correction."
        )
    if names := list(dict.fromkeys(name for models in compared for name in models.controls.names)):
        source = f" (Zipf values from wordfreq, language '{dataset.settings.frequency_language}')"
        sentences.append(
            "Partial correlations controlled for "
            f"{joined(names)}{source if 'word frequency' in names else ''}."
        )
    return sentences + (["These analyses were repeated with no participant excluded."] if repeated else [])


def changes(before: Comparison, after: Comparison) -> list[str]:
    """A clause for each kind of conclusion that differs."""
    found = []
    first, then = (
        list(labels(one.ranked)[one.ranked["rank"].eq(1).fillna(False)]) for one in (before, after)
    )
    if then and set(first) != set(then):
        found.append(f"{listed(then, 2)} ranks first")
    kinds = {
        "the correlation": [_reliable(one.ranked, "r", "p_holm") for one in (before, after)],
        "the correlation beyond the controls": [
            _reliable(one.predictors, "partial_r", "partial_p_holm") for one in (before, after)
        ],
        "error consistency": [_above_chance(one.mistakes) for one in (before, after)],
    }
    for what, (was, now) in kinds.items():
        for verb, names in (("becomes", now - was), ("is no longer", was - now)):
            if names:
                who = (
                    "; ".join(sorted({name for name, _ in names}))
                    if len(names) < 3
                    else f"{len(names)} cases"
                )
                found.append(f"{what} {verb} reliable ({who})")
    if moved := wins(before.pairs) ^ wins(after.pairs):
        count = len({frozenset(pair) for pair in moved})
        found.append(f"the verdict changes on {plural(count, 'difference')} between models")
    return found


def _reliable(table: pd.DataFrame, value: str, p: str) -> set[tuple[str, float]]:
    table = table[table[p] < ALPHA]
    names = labels(table) + (", " + table["predictor"] if "predictor" in table else "")
    return set(zip(names, np.sign(table[value]), strict=True))


def _above_chance(table: pd.DataFrame) -> set[tuple[str, float]]:
    return {(label, 1.0) for label in labels(table[table["kappa_low"] > 0])}
