"""How often the report claims what is not so, and how often it finds what is.

Each row is of simulated studies on a template's own lists, analysed by the report's own functions. The models
are the analogy template's, so the first run downloads its vectors. SDs are in log odds.
"""

import json
import tempfile
from collections.abc import Callable, Mapping
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass, replace
from functools import cached_property, partial
from pathlib import Path

import click
import numpy as np
import pandas as pd
from scipy.special import expit
from threadpoolctl import threadpool_limits

from analysis.chapters.likeness.results import controls
from analysis.chapters.mixed.analyses import with_groups
from analysis.dataset import unanswered_dataset
from analysis.item_means import ItemMeans, related_items
from analysis.load.request import Request
from analysis.load.sources import model_runs
from analysis.power.design import study_design
from analysis.power.plan import make_plan
from analysis.power.simulation import Simulation
from analysis.power.slope import SlopeSimulation, modelled_words
from analysis.settings import AnalysisSettings
from analysis.stats.consistency import error_consistency
from analysis.stats.estimate import ALPHA, Estimate, holm
from analysis.stats.likeness import differences, predictor_table, ranking
from analysis.stats.mixed.design import Specification, build_design
from analysis.stats.mixed.model import LINEAR, LOGISTIC, Family, MixedFit, fit_mixed
from analysis.tasks.rating import spearman
from analysis.tasks.verification.people import SIDES, Contrast, people_gaps
from analysis.word_regression import WordRegression, lagged, word_table
from stimuli.answers.scoring import score
from stimuli.lists.files import read_lists, write_lists
from stimuli.scaffold import new_study
from stimuli.study import Study
from stimuli.support.tables import write_table

PERSON_SD, INTERCEPT, PER_LIST = 0.87, 0.8, 10
SETS, LATIN_PEOPLE, KEYLESS_ITEMS = 24, 40, 80
EVERY_GROUP = {"source_domain": 0.3, "target_domain": 0.4, "answer_word": 0.3, "relation": 0.3, "item": 0.3}
Random = np.random.Generator
Outcomes = dict[str, float]
"""Of one study: whether each claim was made, and the share of each kind of interval that covered."""
Scenario = Callable[[Random], Outcomes]


@dataclass(frozen=True)
class Materials:
    """A study's test items, and its trials with ten people on each list."""

    study: Study
    items: pd.DataFrame
    trials: pd.DataFrame
    settings: AnalysisSettings

    @cached_property
    def related(self) -> pd.DataFrame:
        return related_items(self.items, self.study, self.settings)

    def effects(self, deviations: Mapping[str, float], rng: Random) -> pd.Series:
        """By item, the sum of a normal effect for each of its groups."""
        groups = self.related.reset_index()
        return pd.Series(_effects(groups, deviations, rng), self.related.index)

    def answers(self, ease: pd.Series, rng: Random, by_person: Mapping[str, float] = {}) -> pd.DataFrame:
        people = _effects(self.trials, {"participant": PERSON_SD, **by_person}, rng)
        chances = expit(INTERCEPT + self.trials["item"].map(ease) + people)
        return self.trials.assign(value=(rng.random(len(chances)) < chances).astype(float))

    def fit(self, trials: pd.DataFrame, *predictors: str, family: Family = LOGISTIC) -> MixedFit:
        terms = Specification([(name,) for name in predictors])
        design = build_design(trials, "value", with_groups(terms, self.settings, list(self.related)))
        return fit_mixed(design, family)


def _effects(table: pd.DataFrame, deviations: Mapping[str, float], rng: Random) -> np.ndarray:
    """A name such as participant:condition stands for each combination of the two."""
    total = np.zeros(len(table))
    for name, deviation in deviations.items():
        codes = table.groupby(name.split(":")).ngroup().to_numpy()
        total += rng.normal(0, deviation, codes.max() + 1)[codes]
    return total


def _on_lists(study: Study, lists: pd.DataFrame, per_list: int, settings: AnalysisSettings) -> Materials:
    items = lists.drop_duplicates("item").drop(columns="list").reset_index(drop=True)
    related = related_items(items, study, settings)
    trials = lists.merge(pd.DataFrame({"turn": range(per_list)}), how="cross")
    trials = trials.join(related.drop(columns=list(lists), errors="ignore"), on="item")
    trials = trials.assign(participant=trials.groupby(["list", "turn"]).ngroup(), unit=trials["item"])
    return Materials(study, items, trials, settings)


def template(name: str, scratch: Path, settings: AnalysisSettings) -> Materials:
    """Of a task with several forms, the first."""
    study = new_study(scratch / name, name)
    write_lists(study)
    lists = pd.concat([table.assign(list=number) for number, table in read_lists(study).items()])
    lists = lists[lists["kind"] == "test"].fillna("")
    if column := study.task.stratify_by:
        lists = lists[lists[column] == lists[column].iloc[0]]
    return _on_lists(study, lists, PER_LIST, settings)


def latin_square(analogies: Materials) -> Materials:
    rows = [
        (f"{at} {'xy'[(at + turn) % 2]}", f"set {at}", "xy"[(at + turn) % 2], turn)
        for at in range(SETS)
        for turn in range(2)
    ]
    lists = pd.DataFrame(rows, columns=["item", "item_set", "condition", "list"])
    blank = dict.fromkeys(["a_star", "b", "b_star", *analogies.study.task.groups], "")
    return _on_lists(
        analogies.study, lists.assign(a=lists["item"], **blank), LATIN_PEOPLE // 2, analogies.settings
    )


@dataclass(frozen=True)
class Models:
    """They stay the same in every study, as a researcher's do."""

    predictors: pd.DataFrame
    """As `Dataset.predictors`, with each model's score first."""
    controls: frozenset[tuple[str, str]] = frozenset()


def template_models(materials: Materials) -> Models:
    study = materials.study
    request, cache = Request(study.folder, study.folder), study.folder / "predictions"
    dataset = unanswered_dataset(study, lambda items: model_runs(study, items, request, cache))
    if dataset.missing:
        raise click.ClickException(f"The template's models could not be run: {dataset.missing}")
    return Models(
        dataset.predictors, frozenset((one.run.name, one.method) for one in dataset.scored if one.control)
    )


def grouped_models(materials: Materials) -> Models:
    """Three made-up models whose successes follow the groups closely, which is the hard case."""
    rng, strong = np.random.default_rng(0), {name: 3 * sd for name, sd in EVERY_GROUP.items()}
    tables = {
        (name, "", "score", 0): (materials.effects(strong, rng) > 0).astype(float).rename_axis("unit")
        for name in "abc"
    }
    return Models(
        pd.concat(tables, names=["model", "method", "predictor", "member"]).reset_index(name="value")
    )


def _covering(table: pd.DataFrame, name: str, truth: float = 0) -> float:
    known = table.dropna(subset=f"{name}_low")
    return float(((known[f"{name}_low"] <= truth) & (truth <= known[f"{name}_high"])).mean())


def unrelated_people(
    materials: Materials, models: Models, deviations: Mapping[str, float], rng: Random
) -> Outcomes:
    """People who owe nothing to any model."""
    observed = materials.answers(materials.effects(deviations, rng), rng)
    means = ItemMeans(observed, materials.related, materials.study).by_unit
    sampling, scores = means.sampling, {}
    for key, rows in models.predictors.groupby(["model", "method"], sort=False):
        own = rows[rows["predictor"] == rows["predictor"].iloc[0]]
        scores[key] = sampling.aligned(own.set_index(["member", "unit"])["value"])
    ranked = ranking(means, scores, models.controls)
    pairs = differences(means, scores, ranked)
    items = materials.items.set_index("item").loc[sampling.units]
    held = controls(items.assign(expected=items["b_star"]), materials.study.task, "en").design
    partials = predictor_table(means, models.predictors, held, models.controls)
    kappas = pd.DataFrame(
        error_consistency(sampling, own).row("kappa")
        for key, own in scores.items()
        if key not in models.controls
    )
    return {
        "some r": (ranked["p_holm"] < ALPHA).any(),
        "some partial r": (partials["partial_p_holm"] < ALPHA).any(),
        "some difference": (pairs["p_holm"] < ALPHA).any(),
        "some κ": (holm(kappas["p"]) < ALPHA).any(),
        "r covers": _covering(ranked, "r"),
        "partial r covers": _covering(partials, "partial_r"),
        "difference covers": _covering(pairs, "difference"),
        "κ covers": _covering(kappas.rename(columns={"low": "kappa_low", "high": "kappa_high"}), "kappa"),
    }


def _like_people(
    materials: Materials, deviations: Mapping[str, float], rng: Random
) -> tuple[pd.DataFrame, pd.Series]:
    """People's answers, and a graded model that shares with them only the items' own ease."""
    own, groups = materials.effects({"item": 0.8}, rng), {**deviations, "item": 0}
    model = own + materials.effects({**groups, "item": 0.25}, rng)
    return materials.answers(own + materials.effects(groups, rng), rng), model


def _mean_r(materials: Materials, deviations: Mapping[str, float], studies: int) -> float:
    rng = np.random.default_rng(0)
    drawn = (_like_people(materials, deviations, rng) for _ in range(studies))
    return float(np.mean([observed.groupby("item")["value"].mean().corr(model) for observed, model in drawn]))


def related_model(
    materials: Materials, deviations: Mapping[str, float], truth: float, rng: Random
) -> Outcomes:
    """It is tested beside the report's other three, so its p must be a quarter of the usual."""
    observed, model = _like_people(materials, deviations, rng)
    found = ItemMeans(observed, materials.related, materials.study).correlation(model)
    return {"found": found.p < ALPHA / 4, "r covers": _covers(found, truth)}


def _covers(found: Estimate, truth: float = 0) -> bool:
    return found.low <= truth <= found.high


def _mixed(fit: MixedFit, predictor: str, effect: float = 0) -> Outcomes:
    terms = fit.terms[fit.terms["term"].str.startswith(predictor)].rename(
        columns={"low": "_low", "high": "_high"}
    )
    claimed = fit.reliable and fit.tests.set_index("predictor")["p"][predictor] < ALPHA
    return {
        "found" if effect else "mixed model": claimed,
        "effect covers": _covering(terms, "", np.exp(effect) if fit.family.ratio else effect),
    }


def conservativity(materials: Materials, rng: Random) -> Outcomes:
    trials = materials.answers(materials.effects({"quantifier": 0.5}, rng), rng)
    contrast = Contrast(materials.items["form"].iloc[0], "conservativity", SIDES)
    (gap,) = people_gaps(
        trials.assign(correct=trials["value"]), materials.items.assign(people=1), [contrast]
    ).itertuples()
    return _mixed(materials.fit(trials, "conservativity"), "conservativity") | {
        "paired gap": gap.p < ALPHA,
        "gap covers": gap.low <= 0 <= gap.high,
    }


def target_domain(materials: Materials, rng: Random) -> Outcomes:
    ease = materials.effects({"item": 0.4}, rng)
    trials = materials.answers(ease, rng, {"participant:target_domain": 0.7})
    return _mixed(materials.fit(trials, "source_domain", "target_domain"), "target_domain")


def condition(materials: Materials, effect: float, slope_sd: float, rng: Random) -> Outcomes:
    trials, side = materials.trials, materials.trials["condition"].eq("y") - 0.5
    ease = _effects(trials, {"participant": PERSON_SD, "item_set": 1}, rng)
    ease += side * (effect + _effects(trials, {"participant": slope_sd}, rng))
    trials = trials.assign(value=(rng.random(len(ease)) < expit(ease)).astype(float))
    return _mixed(materials.fit(trials, "condition"), "condition", effect)


def rating_study(scratch: Path) -> Materials:
    """A Latin square of 24 item sets in four conditions, for 40 people."""
    rows = [
        (f"{at} {level}", f"Sentence {at} {level}.", f"set {at}", level, (at + number) % 4)
        for at in range(SETS)
        for number, level in enumerate("wxyz")
    ]
    lists = pd.DataFrame(rows, columns=["item", "sentence", "item_set", "condition", "list"])
    study = new_study(scratch / "acceptability", "acceptability")
    return _on_lists(study, lists.assign(context=""), LATIN_PEOPLE // 4, AnalysisSettings())


def ratings(materials: Materials, rng: Random) -> Outcomes:
    """On 7 points. Conditions differ by person and set, but not on average. The model follows the sets."""
    trials = materials.trials
    spreads = {"participant": 0.7, "item_set": 0.8, "participant:condition": 0.4, "item": 0.4}
    felt = 4.5 + _effects(trials, spreads, rng) + rng.normal(size=len(trials))
    trials = trials.assign(value=felt.round().clip(1, 7))
    model = materials.effects({"item_set": 1, "item": 0.4}, np.random.default_rng(2**32))
    means = ItemMeans(trials, materials.related, materials.study).by_unit
    pearson, ranks = (
        test(means.sampling.aligned(model)) for test in (means.correlation, partial(spearman, means.sampling))
    )
    return _mixed(materials.fit(trials, "condition", family=LINEAR), "condition") | {
        "some r": pearson.p < ALPHA,
        "r covers": _covers(pearson),
        "ρ covers": _covers(ranks),
    }


def reading_study(scratch: Path) -> tuple[Materials, pd.DataFrame]:
    """A Latin square of 24 sets of nine words in two conditions, for 40 people; and its table of words."""
    rows = [
        (f"{at} {level}", f"{at} b c d {level} f g h i", "", f"set {at}", level, (at + number) % 2)
        for at in range(SETS)
        for number, level in enumerate("xy")
    ]
    lists = pd.DataFrame(rows, columns=["item", "sentence", "regions", "item_set", "condition", "list"])
    (folder := scratch / "reading").mkdir()
    (folder / "study.toml").write_text('format = 1\ntask = "reading"\n', encoding="utf-8")
    materials = _on_lists(Study(folder), lists, LATIN_PEOPLE // 2, AnalysisSettings())
    words = word_table(materials.items, materials.study.task).reset_index()
    trials = materials.trials.drop(columns="unit").merge(words[["item", "unit", "word_position", "word"]])
    return replace(materials, trials=trials), words


def reading_times(materials: Materials, words: pd.DataFrame, slope: float, rng: Random) -> Outcomes:
    """A set's versions share all words but one, and so their times and their surprisals. SDs are in log ms.

    People differ in their own slopes and effects. Of a bit's cost, half falls on the next word.
    """
    trials, lengths = materials.trials, np.random.default_rng(2**32).integers(2, 9, len(words)).astype(float)
    bits = pd.Series(9 + _effects(words, {"group:word": 3, "group": 1, "unit": 0.5}, rng), words["unit"])
    words = words.set_index("unit")
    cost = pd.Series(lagged(bits, words, 1).mean(axis=1), words.index)
    spreads = {"participant": 0.2, "participant:item": 0.1, "participant:condition": 0.04, "item_set": 0.05}
    spreads |= {"item_set:word": 0.1, "unit": 0.03, "participant:unit": 0.25}
    own = slope + _effects(trials, {"participant": 2}, rng)
    trials = trials.assign(
        value=350 * np.exp(_effects(trials, spreads, rng)) + own * trials["unit"].map(cost)
    )
    means = ItemMeans(trials, materials.related, materials.study).by_unit
    fitted = WordRegression(means, words, 2, pd.DataFrame({"length": lengths}, words.index))
    lags = fitted.lags(pd.concat({0: bits}, names=["member"]))
    total, gain = fitted.slope(lags), fitted.held_out(lags).gain.low
    if slope:
        return {"found": total.p < ALPHA, "slope covers": _covers(total, slope), "gain found": gain > 0}
    critical = trials[trials["word_position"] == 5]
    critical = critical.assign(value=np.log(critical["value"].clip(1)))
    return _mixed(materials.fit(critical, "condition", family=LINEAR), "condition") | {
        "some r": means.correlation(means.sampling.aligned(bits)).p < ALPHA,
        "some slope": total.p < ALPHA,
        "some gain": gain > 0,
        "slope covers": _covers(total),
    }


def keyless(study: Study, people: int, shares: tuple[float, ...], copies: bool, rng: Random) -> Outcomes:
    """Like items. The model draws its answers as people do or, if it `copies`, from among theirs."""
    drawn = rng.choice([*"abc"], (people + 1, KEYLESS_ITEMS), p=shares)
    if copies:
        drawn[-1] = drawn[rng.integers(people, size=KEYLESS_ITEMS), np.arange(KEYLESS_ITEMS)]
    person, item = np.indices(drawn.shape).reshape(2, -1)
    rows = pd.DataFrame(
        {"participant": person, "item": item, "unit": item, "response": drawn.ravel(), study.task.key: ""}
    )
    rows["value"] = score(rows, study.task, study.lexicon, rows[person < people])
    found = ItemMeans(rows[person < people], pd.DataFrame(), study).correlation(
        rows[person == people].set_index("unit")["value"]
    )
    opposite: Outcomes = {"finds easy what people find hard": found.p < ALPHA and found.value < 0}
    return opposite if copies else opposite | {"some r": found.p < ALPHA}


def as_planned(simulation: Simulation, per_list: int, rng: Random) -> Outcomes:
    """The report's own tests of a study that `yoked power` has planned."""
    trials, true = simulation.study(per_list, rng)
    (correlation,) = simulation.reported_correlations(trials, simulation.population.models(true[None], rng))
    return {
        "contrast found": simulation.reported_contrast(trials).p < ALPHA / simulation.assumed.contrasts,
        "model found": correlation.p < ALPHA / simulation.assumed.models,
    }


def with_made_up_bits(folder: Path) -> Study:
    """The reading template, with a model whose values are drawn for each word of each item set."""
    study = new_study(folder, "reading")
    items = study.items[study.items["kind"] == "test"]
    words = word_table(items, study.task)
    bits = 9 + _effects(words.reset_index(), {"group:word": 3, "unit": 0.5}, np.random.default_rng(0))
    write_table(words[["item", "word_position"]].assign(bits=bits), folder / "bits.csv")
    settings = study.settings_path.read_text(encoding="utf-8").partition("[[models.")[0]
    study.settings_path.write_text(f'{settings}[[models.predictions]]\nfile = "bits.csv"\n', encoding="utf-8")
    return Study(folder)


def slope_as_planned(simulation: SlopeSimulation, per_list: int, rng: Random) -> Outcomes:
    slope = simulation.modelled.reported_slope(simulation.study(per_list, rng))
    return {"slope found": slope.p < ALPHA / simulation.tests}


def slope_plan(scratch: Path, per_list: int = 10) -> dict[str, Scenario]:
    study = with_made_up_bits(scratch / "bits")
    design = study_design(study, ("adverb", "ever", "recently"), None)
    simulation = make_plan(study, design, {}, 0.8, None, modelled_words(study, design)).slope(study.seed)
    assert simulation
    promised = simulation.power(per_list, simulation.analysed(per_list * 2 // 3)).value
    name = f"plan for {per_list * len(design.lists)} people on reading, promising {promised:.0%}"
    return {name: partial(slope_as_planned, simulation, per_list)}


def plans(scratch: Path) -> dict[str, Scenario]:
    """Each is named with the power that is promised, from an analysis at another size."""
    found: dict[str, Scenario] = {}
    for name, contrast, where, stated, per_list in (
        ("analogies", ("target_domain", "person", "time"), None, {"accuracies": (0.8, 0.58)}, 10),
        ("conservativity", None, None, {"group_sd": 0.4}, 5),
        ("conservativity", None, ("form", "nonce"), {"correlation": 0.5}, 15),
    ):
        study = Study(scratch / name)
        design = study_design(study, contrast, where)
        simulation = Simulation(design, make_plan(study, design, stated, 0.8, None).assumed, study.seed)
        analysed = simulation.analysed(per_list * 2 // 3)
        promised = simulation.contrast_power(per_list, analysed), simulation.likeness(per_list, analysed)[0]
        power = " and ".join(f"{one.value:.0%}" for one in promised)
        found[f"plan for {per_list * len(design.lists)} people on {name}, promising {power}"] = partial(
            as_planned, simulation, per_list
        )
    return found


def scenarios(scratch: Path, real_models: bool) -> dict[str, Scenario]:
    analogies, verification = (
        template(name, scratch, AnalysisSettings()) for name in ("analogies", "conservativity")
    )
    grouped, latin, study = grouped_models(analogies), latin_square(analogies), analogies.study
    null = partial(unrelated_people, analogies, template_models(analogies) if real_models else grouped)
    even, truth = (1 / 3,) * 3, _mean_r(analogies, EVERY_GROUP, 400 if real_models else 60)
    reading = partial(reading_times, *reading_study(scratch))
    return {
        "items": partial(null, {"item": 0.65}),
        "domains": partial(null, {"source_domain": 0.3, "target_domain": 0.4, "item": 0.4}),
        "answer word": partial(null, {"answer_word": 0.5, "item": 0.4}),
        "relation": partial(null, {"relation": 0.5, "item": 0.4}),
        "every group": partial(null, EVERY_GROUP),
        "every group, grouped models": partial(unrelated_people, analogies, grouped, EVERY_GROUP),
        "quantifiers": partial(conservativity, verification),
        "skill by domain": partial(target_domain, analogies),
        "slopes in a Latin square": partial(condition, latin, 0, 1),
        "ratings with item sets": partial(ratings, rating_study(scratch)),
        "reading times with item sets": partial(reading, 0),
        "no key, 10 people": partial(keyless, study, 10, even, True),
        "no key, 30 people": partial(keyless, study, 30, even, True),
        "no key, 10 people, own draws": partial(keyless, study, 10, even, False),
        "no key, 10 people, own draws, uneven answers": partial(keyless, study, 10, (0.5, 0.3, 0.2), False),
        f"a model with r = {truth:.2f}": partial(related_model, analogies, EVERY_GROUP, truth),
        "an effect in a Latin square": partial(condition, latin, 0.5, 0),
        "a slope in reading times": partial(reading, 6),
    }


def rates(scenario: Scenario, studies: int) -> pd.Series:
    """Each study has its number as its seed."""
    with threadpool_limits(1):
        return (
            pd.DataFrame([scenario(np.random.default_rng(seed)) for seed in range(studies)])
            .astype(float)
            .mean()
        )


@click.command(help=__doc__)
@click.option("--studies", default=600, show_default=True, help="For each row.")
@click.option("--only", multiple=True, metavar="TEXT", help="The rows whose names have this. Repeatable.")
def main(studies: int, only: tuple[str, ...]) -> None:
    results = {}
    with tempfile.TemporaryDirectory() as scratch, ProcessPoolExecutor() as pool:
        rows = scenarios(Path(scratch), real_models=True) | plans(Path(scratch)) | slope_plan(Path(scratch))
        chosen = {
            name: pool.submit(rates, scenario, studies)
            for name, scenario in rows.items()
            if not only or any(text in name for text in only)
        }
        for name, future in chosen.items():
            results[name] = (100 * future.result()).round(1).to_dict()
            click.echo(f"{name}: " + "; ".join(f"{claim} {rate}%" for claim, rate in results[name].items()))
    click.echo(json.dumps(results, ensure_ascii=False))


if __name__ == "__main__":
    main()
