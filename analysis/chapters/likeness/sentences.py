"""The findings on likeness in words."""

from typing import Any

import numpy as np
import pandas as pd

from analysis.chapters.likeness.results import MODEL, Comparison, Likeness
from analysis.dataset import Dataset
from analysis.predictors import OF_THE_RIGHT_ANSWER, score_name
from analysis.stats.ceiling import SPLITS
from analysis.stats.estimate import ALPHA, Estimate
from analysis.stats.groups import item_groups, nouns
from analysis.stats.likeness import labels, wins
from stimuli.measures import ACCURACY
from stimuli.support.prose import joined, listed, plural


def ceiling_sentence(found: Likeness) -> str:
    if found.split_half.undefined:
        return f"The noise ceiling is undefined: {found.split_half.undefined}."
    unit = found.dataset.study.task.unit
    return (
        f"People's {found.dataset.measure.name} by {unit} has a split-half reliability of "
        f"{found.split_half.reliability:.2f} ({plural(found.participants, 'participant')}, "
        f"{plural(found.units, unit)}), so the true {unit} means would correlate with these at about r = "
        f"{found.ceiling}: the noise ceiling."
    )


def _r_over(row: Any, dataset: Dataset) -> str:
    return f"r = {Estimate.from_columns(row, 'r')} over {plural(row['items'], dataset.study.task.unit)}"


def _like_people(ranked: pd.DataFrame) -> pd.Series:
    """A value that is no response, such as surprisal, may go with people in either direction."""
    return (ranked["r"] > 0) | ~ranked["responds"]


def _leader(models: Comparison) -> Any:
    """The row with the highest r, of those that are reliably positive if there are any."""
    ranked = models.contenders
    reliable = ranked[(ranked["p_holm"] < ALPHA) & _like_people(ranked)]
    return (reliable if len(reliable) else ranked).iloc[0]


def _name(row: Any, found: Likeness) -> str:
    """With any method in brackets, since a comma would break a sentence."""
    title = found.title(f"{row['model']}, {row['method']}")
    model = title.removesuffix(f", {row['method']}")
    return title if model == title else f"{model} ({row['method']})"


def _verbs(dataset: Dataset) -> tuple[str, str, str]:
    """What a model does, and the rest of the phrase for a positive and for a negative correlation."""
    theirs = f"with people's {dataset.measure.name}"
    if dataset.study.task.unit == "word":  # A task's own chapter may hold other things constant.
        theirs += " word by word, with nothing held constant"
    if not all(one.responds for one in dataset.scored if not one.control):
        return "correlate", theirs, f"negatively {theirs}"
    if dataset.measure.binary:
        return "find", "the same items hard as people do", "easy what people find hard"
    return "correlate", f"positively {theirs}", f"negatively {theirs}"


def reliable_signs(models: Comparison | None) -> tuple[int, int]:
    """How many correlate reliably with people: positively, and negatively."""
    alike = _like_people(models.contenders)[models.contenders["p_holm"] < ALPHA] if models else pd.Series()
    return int(alike.sum()), len(alike) - int(alike.sum())


def fit_sentence(found: Likeness, plain: bool = False) -> str:
    """Which models go with people. A `plain` one has no brackets of numbers."""
    dataset, models = found.dataset, found.models
    if models is None:
        return "No model was run, so there is none to compare with people."
    if (ranked := models.contenders).empty:
        why = "; ".join(filter(None, models.ranked["undefined"][~models.ranked["control"]].unique()))
        return f"No model can be correlated with people: {why or 'there are only controls'}."
    best, (above, below), (verb, alike, unlike) = _leader(models), reliable_signs(models), _verbs(dataset)
    name, figures = _name(best, found), f"r = {best['r']:z.2f}" if plain else _r_over(best, dataset)
    if plain and not above:
        figures += f", which could truly lie between {best['r_low']:z.2f} and {best['r_high']:z.2f}"
    elif pd.notna(best["best_r"]):
        most = (
            "the best possible at its accuracy"
            if dataset.measure.binary and best["responds"]
            else "the noise ceiling"
        )
        figures += f", where {most} is {best['best_r']:.2f}"
    if len(ranked) == 1:
        verdict = f"reliably {verb}s {alike if above else unlike}"
        return f"{name} {verdict if above or below else f'was not shown to {verb} {alike}'}: {figures}."
    opposite = f", and {below} reliably {verb}{'s' * (below == 1)} {unlike}" if below else ""
    if not above:
        return f"No model was shown to {verb} {alike}{opposite}; the closest is {name}, with {figures}."
    many = f"Of {len(ranked)} models and methods"
    if above == 1 and not below:
        return f"{many}, one was shown to {verb} {alike}: {name}, with {figures}."
    count = str(above) if above < len(ranked) else "both" if above == 2 else "all"
    result = f"{count} reliably {verb}{'s' * (above == 1)} {alike}{opposite}"
    return f"{many}, {result}; the {'highest' if best['r'] > 0 else 'strongest'} is {name}, with {figures}."


def scope_sentence(found: Likeness) -> str:
    if found.models is None or found.models.contenders.empty:
        return ""
    return f"The test generalises over {_leader(found.models)['over']}."


def finding(dataset: Dataset, forms: dict[str, Likeness]) -> list[str]:
    """Two sentences or, where several forms share the room, one for each that has something to report."""
    first = next(iter(forms.values()))
    if len(forms) == 1 or not dataset.scored:
        return [f"{fit_sentence(first, plain=True)} {scope_sentence(first)}".strip()]
    compared = {form: found for form, found in forms.items() if found.models and len(found.models.contenders)}
    sentences = [
        f"{dataset.stratum_title(form)}: {fit_sentence(found, plain=True)[:-1]}; "
        f"the{scope_sentence(found)[3:]}"
        for form, found in compared.items()
        if any(reliable_signs(found.models))
    ]
    if unshown := [form for form, found in compared.items() if not any(reliable_signs(found.models))]:
        (verb, alike, _), names = (
            _verbs(dataset),
            joined((f"“{dataset.stratum_title(form)}”" for form in unshown), "or"),
        )
        sentences.append(f"No model was shown to {verb} {alike}, in the form {names}.")
    return sentences


def lead_sentence(models: Comparison, found: Likeness) -> str:
    """How the leader stands against the others, and against the controls."""
    best, clauses, pairs = ", ".join(_leader(models)[MODEL]), [], models.pairs
    if tested := len(pairs) and int(pairs["p"][pairs[["first", "second"]].eq(best).any(axis=1)].count()):
        beaten = sum(winner == best for winner, _ in wins(models.pairs))
        others = "the other" if tested == 1 else f"{beaten or 'any'} of the {tested} others"
        clauses.append(f"on shared items it is {'' if beaten else 'not '}reliably ahead of {others}")
    rows = found.predictors
    own = rows[labels(rows).eq(best)].iloc[0]
    if pd.notna(own["partial_r"]):
        verdict = "reliable" if own["partial_p_holm"] < ALPHA else "not reliable after correction"
        partial = Estimate.from_columns(own, "partial_r")
        clauses.append(f"beyond {joined(found.controls.names)} its partial r is {partial} ({verdict})")
    text = ", and ".join(clauses)
    return f"{text[:1].upper()}{text[1:]}." if text else ""


def mistakes_sentence(models: Comparison) -> str:
    best = models.mistakes.loc[_leader(models).name]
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
    directed, graded = _directed(found), rows["predictor"].ne(score_name(dataset.measure)) & ~rows["control"]
    graded &= labels(rows).isin([one.label for one in dataset.models])  # The other values are ranked.
    strength = rows["r"].where(directed, rows["r"].abs())[graded].dropna()
    if strength.empty:
        return ""
    best = rows.loc[strength.idxmax()]
    kind = "highest graded" if directed[strength.index].all() else "strongest"
    whose = "the right answer's " * int(directed[best.name])
    model = _name(best, found).removesuffix(f" ({best['predictor']})")
    picked = f" It was picked from {len(strength)}, and its interval does not allow for that." * (
        len(strength) > 1
    )
    name = f"{whose}{best['predictor']} in {model}"
    return f"The {kind} predictor is {name}, with {_r_over(best, dataset)}.{picked}"


def predictors_text(found: Likeness) -> str:
    rows = found.predictors
    if rows.empty or rows["r"].isna().all():
        return ""
    ungraded = "Models count only as right or wrong: graded predictors need a key, and its rank or score."
    text = strongest_sentence(found) or ungraded * bool(rows["predictor"].eq(score_name(ACCURACY)).all())
    if not found.controls.names:
        return f"{text} These items have nothing to control for.".strip()
    if not (tested := rows["partial_p"].count()):
        return text
    adding = ((rows["partial_p_holm"] < ALPHA) & ((rows["partial_r"] > 0) | ~_directed(found))).sum()
    return (
        f"{text} Predictors that reliably go with people's scores beyond {joined(found.controls.names)}: "
        f"{adding} of {tested}."
    ).strip()


def consistency_text(found: Likeness) -> str:
    parts = []
    if pd.notna(found.human_kappa.value):
        parts.append(
            f"Over all items, two people's error consistency is κ = {found.human_kappa}, where 0 is chance."
        )
    if found.models and (tested := found.models.mistakes.filter(["kappa_p"]).count().sum()):
        above = (found.models.mistakes["kappa"][found.models.mistakes["kappa_p_holm"] < ALPHA] > 0).sum()
        parts.append(f"For {above} of {plural(tested, 'model')}, κ with a person is reliably above 0.")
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
        sentences = [ceiling_sentence(found), "" if brief else robust]
    elif found.models.contenders.empty:
        sentences = [fit_sentence(found), ceiling_sentence(found)]
    else:
        lead, mistakes = lead_sentence(found.models, found), mistakes_sentence(found.models)
        sentences = [
            f"{fit_sentence(found)} {scope_sentence(found)}",
            *([mistakes] if brief else [lead, mistakes, robust]),
        ]
    return [sentence for sentence in sentences if sentence]


def methods(dataset: Dataset, results: list[Likeness], repeated: bool) -> list[str]:
    tests = dataset.people.tests
    within = " within their list" if "list" in tests and tests["list"].nunique() > 1 else ""
    rescored = (
        ", each half scored by its own commonest answers" if dataset.measure.name == "agreement" else ""
    )
    sentences = [
        "The noise ceiling was the square root of the Spearman-Brown corrected split-half "
        "reliability of the "
        f"{dataset.study.task.unit} means, over {SPLITS} random splits of participants{within}{rescored}.",
        _intervals_method(dataset),
    ]
    if dataset.people.norms:
        sentences[0] = "The noise ceiling was undefined: norms have no participants."
    compared = [one.models for one in results if one.models and one.models.ranked["r"].notna().any()]
    if compared:
        kappa = ", and by error consistency (Cohen's kappa over trials; Geirhos et al., 2020)"
        sentences.append(
            "Each model was compared with people by Pearson's correlation over the "
            f"{dataset.study.task.unit}s it "
            f"covered{kappa * any('kappa' in one.mistakes for one in compared)}, with Holm's correction "
            "over models."
        )
    if controls := [one.title for one in dataset.scored if one.control]:
        sentences.append(f"The controls ({'; '.join(controls)}) were not ranked or tested.")
    if any(len(models.pairs) for models in compared):
        sentences.append(
            "Differences between models were tested on their shared items, with Holm's correction."
        )
    controlled = [one for one in results if one.controls.names and one.predictors["partial_r"].notna().any()]
    if names := list(dict.fromkeys(name for one in controlled for name in one.controls.names)):
        source = f" (Zipf values from wordfreq, language '{dataset.study.language}')"
        sentences.append(
            "Partial correlations controlled for "
            f"{joined(names)}{source if 'word frequency' in names else ''}."
        )
    return sentences + (["These analyses were repeated with no participant excluded."] if repeated else [])


def _intervals_method(dataset: Dataset) -> str:
    samplings = [stratum.means.by_unit.sampling for stratum in dataset.strata.values()]
    names = [
        nouns(name)[1]
        for one in samplings
        for name in item_groups(one.related.loc[one.observed["item"].unique()]).counts
    ]
    groups = f", between the items' {joined(dict.fromkeys(names))} (after Dutilleul, 1993)"
    ensembles = any(one.by_member.index.get_level_values("member").nunique() > 1 for one in dataset.scored)
    return (
        f"Tests and 95% intervals allowed for variation between {samplings[0].item_name}s (by the "
        f"jackknife){groups * bool(names)}{', between the members of an ensemble' * ensembles}"
        + (", but not between people." if dataset.people.norms else " and between participants.")
    )


def changes(before: Likeness, after: Likeness) -> list[str]:
    """A clause for each kind of conclusion that differs when nobody is excluded."""
    found = []
    first, then = (
        list(labels(one.models.ranked)[one.models.ranked["rank"].eq(1).fillna(False)]) if one.models else []
        for one in (before, after)
    )
    if then and set(first) != set(then):
        found.append(f"{listed(map(after.title, then), 2)} ranks first")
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
        kinds["the correlation"] = _reliable(found, found.models.ranked, "r", "p_holm")
    if not found.predictors.empty:
        kinds["the partial correlation"] = _reliable(found, found.predictors, "partial_r", "partial_p_holm")
    if found.models and "kappa" in found.models.mistakes:
        kinds["error consistency"] = _reliable(found, found.models.mistakes, "kappa", "kappa_p_holm")
    return kinds


def _reliable(found: Likeness, table: pd.DataFrame, value: str, p: str) -> set[tuple[str, float]]:
    table = table[table[p] < ALPHA]
    names = labels(table).map(found.title).astype(str) + (
        ", " + table["predictor"] if "predictor" in table else ""
    )
    return set(zip(names, np.sign(table[value]), strict=True))
