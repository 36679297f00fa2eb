"""From a responses table to the people who count, and their observations."""

import hashlib
import math
from dataclasses import dataclass
from functools import cached_property

import pandas as pd

from analysis.settings import AnalysisSettings
from stimuli.answers.scoring import normalised
from stimuli.exclusions import Reason, exclusion_reasons, worded
from stimuli.items import item_columns
from stimuli.measures import unit_ids, word_id
from stimuli.responses import DETAIL, NOBODY, RATERS
from stimuli.study import Study
from stimuli.support.cells import MISSING, named, numbers
from stimuli.support.errors import UserError
from stimuli.support.prose import listed, plural
from stimuli.tasks import Task

BLANK, ALONE = "left blank", "no key and nobody to agree with"
NO_WORD = "no word counts"
WORDED = {
    BLANK: BLANK,
    NO_WORD: "every word was untimed or left out",
    ALONE: "the item has no key, and no other included person answered it",
}


@dataclass(frozen=True)
class People:
    simulated: bool
    responses: int
    """How many rows there were, repeats included."""
    trials: pd.DataFrame
    """Everybody's first answer to each item, with `included` and, in the measure's column, its value."""
    observations: pd.DataFrame
    """`unit` and `value` of what could be observed, indexed as `trials` is."""
    participants: pd.DataFrame
    """A row a person: `included`, the `reason` if not, and their mean."""
    reasons: dict[str, list[Reason]]
    notes: list[str]
    further: tuple[str, ...] = ()
    """Columns beside `response` that hold the answer."""
    norms: bool = False
    """Whether each of the `trials` is an item's mean, of `NOBODY`. There are then no `participants`."""

    @cached_property
    def raters(self) -> pd.Series:
        """By item, how many people its norm is of, where that is known. Of its words', the median."""
        given = self.tests.set_index("item").get(RATERS, pd.Series(dtype=str))
        return numbers(given).dropna().groupby(level=0, sort=False).median().round().astype(int)

    @cached_property
    def tests(self) -> pd.DataFrame:
        """The included people's test trials that could be scored."""
        trials = self.trials
        return trials[
            trials["included"] & trials["kind"].eq("test") & trials.index.isin(self.observations.index)
        ]

    @cached_property
    def observed(self) -> pd.DataFrame:
        """The observations of `tests`: `participant, item, unit, value`, and `list` if there are lists."""
        return self.tests.filter(["participant", "list", "item"]).join(self.observations)

    @cached_property
    def unit_means(self) -> pd.Series:
        return self.observed.groupby("unit")["value"].mean()

    @property
    def means(self) -> pd.Series:
        """Each included participant's, over test trials."""
        return self.observed.groupby("participant")["value"].mean().drop(NOBODY, errors="ignore")

    @cached_property
    def sha256(self) -> str:
        """Of who gave which answer and how fast, whatever the order of the rows or the file they came in."""
        rows = self.trials.filter(["participant", "item", "response", "rt_ms", *self.further])
        rows = rows.astype({"rt_ms": float} if "rt_ms" in rows else {}).sort_values(["participant", "item"])
        return hashlib.sha256(rows.to_csv(index=False, lineterminator="\n").encode()).hexdigest()


def prepare(responses: pd.DataFrame, study: Study, settings: AnalysisSettings) -> People:
    responses, simulated, notes = _one_population(responses, settings)
    if responses["participant"].eq(NOBODY).all():
        return _norms(responses, study, simulated, notes)
    repeated = responses.duplicated(["participant", "item"])
    if repeated.any():
        notes.append(
            f"{plural(int(repeated.sum()), 'answer')} repeated an item that the same person had answered. "
            "The first answer counts."
        )
    task, trials = study.task, responses[~repeated].reset_index(drop=True)
    reasons = exclusion_reasons(trials, study.rules, task, study.lexicon)
    if "status" in trials and not settings.include_surplus:
        for person in trials["participant"][trials["status"] == "surplus"].unique():
            reasons[person] = reasons[person] or [Reason("surplus")]
    trials["included"] = trials["participant"].isin([person for person, why in reasons.items() if not why])
    trials, observations = observe(trials, study)
    notes += _scoring_notes(trials, study, norms=False)
    if (keys := trials[task.key][trials["kind"] == "catch"]).empty:
        notes.append("No item is marked as a catch trial, so nobody could be excluded for catch errors.")
    elif keys.eq("").any():
        notes.append("Some catch trials have no key, and count towards nobody's exclusion.")
    participants = _by_person(trials, observations, reasons, study)
    further = (DETAIL,) if task.detail else ()
    return People(simulated, len(responses), trials, observations, participants, reasons, notes, further)


def _norms(responses: pd.DataFrame, study: Study, simulated: bool, notes: list[str]) -> People:
    """A mean is taken as it stands. On a binary measure it is the share of right answers."""
    task, trials = study.task, responses.reset_index(drop=True).assign(included=True)
    means = numbers(trials["response"]).where(lambda mean: mean.between(*task.measure.limits))
    trials[task.measure.column] = means
    observations = pd.DataFrame({"unit": unit_ids(trials, task.unit), "value": means}).dropna()
    if others := int(trials["kind"].ne("test").sum()):
        notes.append(f"Not analysed: the norms of {plural(others, 'item')} whose kind is not test.")
    notes += _scoring_notes(trials, study, norms=True)
    return People(
        simulated, len(trials), trials, observations, nobody(study).participants, {}, notes, norms=True
    )


def unscored_reasons(lost: pd.DataFrame, scored: pd.DataFrame, study: Study, norms: bool) -> pd.Series:
    """For each of the trials that have no value, why not."""
    task, given = study.task, lost["response"].fillna("").astype(str)
    if task.unit == "word" and not norms:
        return pd.Series(NO_WORD, lost.index)
    blank = normalised(given, task, study.lexicon).eq("")
    if task.measure.binary and not norms:
        # Where a blank counts as wrong, it lacks a score only if its item's other answers do.
        return pd.Series(ALONE, lost.index).mask(blank & lost["item"].isin(scored["item"]), BLANK)
    blank |= given.str.strip().str.casefold().isin(MISSING)
    return pd.Series(f"not {task.measure.valid}", lost.index).mask(blank, BLANK)


def _scoring_notes(trials: pd.DataFrame, study: Study, norms: bool) -> list[str]:
    """What has no value and why, and what is known of a scale that nobody declared."""
    measure, tests = study.task.measure, trials[trials["included"] & trials["kind"].eq("test")]
    values, notes = tests[measure.column], []
    lost = tests[values.isna()]
    for reason, given in lost["response"].groupby(
        unscored_reasons(lost, tests[values.notna()], study, norms)
    ):
        why = WORDED.get(str(reason)) or f"the response is {reason}, but {named(given)}"
        notes.append(f"{plural(len(given), 'mean' if norms else 'answer')} could not be scored: {why}.")
    if study.borrowed and measure.limits == (-math.inf, math.inf) and values.notna().any():
        notes.append(
            f"The scale is not known, so every number counts: they run from {values.min():g} to "
            f"{values.max():g}. A study folder can declare it."
        )
    return notes


def observe(trials: pd.DataFrame, study: Study) -> tuple[pd.DataFrame, pd.DataFrame]:
    """`People.trials` and `People.observations`. Whoever is `included` stands in for a missing key."""
    observed = study.task.observe(trials, study.lexicon, trials[trials["included"]])
    observations = observed[["unit", "value"]].dropna()
    values = observations["value"].groupby(level=0).mean()
    return trials.assign(**{study.task.measure.column: values.reindex(trials.index)}), observations


def trial_values(people: People, items: pd.DataFrame, task: Task) -> pd.Series:
    """One for each of `People.tests` that has any: where words are observed, the critical ones' mean."""
    observed = people.observed
    if task.computed == "words":
        critical = [
            word_id(item["item"], window[0])
            for item in items.to_dict("records")
            for window in task.critical(item)
        ]
        observed = observed[observed["unit"].isin(critical)]
    return observed["value"].groupby(level=0, sort=False).mean()


def nobody(study: Study) -> People:
    """For a study whose models are worth reporting before anyone has answered."""
    columns = ["participant", *item_columns(study.task), "response", DETAIL]
    trials, observations = observe(pd.DataFrame(columns=columns, dtype=str).assign(included=False), study)
    return People(False, 0, trials, observations, _by_person(trials, observations, {}, study), {}, [])


def _one_population(
    responses: pd.DataFrame, settings: AnalysisSettings
) -> tuple[pd.DataFrame, bool, list[str]]:
    """Real people if there are any, and of them the chosen waves."""
    if responses.empty:
        raise UserError(
            "Nobody has answered yet. Collect answers with `yoked serve`, or rehearse with `yoked simulate`."
        )
    notes = []
    marked = responses.get("simulated", pd.Series(False, responses.index))
    simulated = bool(marked.all())
    if marked.any() and not simulated:
        count = responses["participant"][marked].nunique()
        who = plural(count, "simulated person is", "simulated people are")
        notes.append(f"There are real participants, so {who} left out.")
        responses = responses[~marked]
    # Only in yoked's own tables, which `assigned` marks: elsewhere a wave may be anything.
    if "wave" in responses and "assigned" in responses:
        chosen = responses["wave"].isin([*settings.waves, ""])
        others = responses[~chosen].groupby("wave")["participant"].nunique()
        if not chosen.any():
            raise UserError(
                f"Nobody has answered in wave {listed(settings.waves)}. The answers are in: "
                f"{listed(others.index)}. Add --wave {others.index[0]} to analyse those."
            )
        notes += [
            f"Wave '{wave}' is left out ({plural(count, 'participant')})." for wave, count in others.items()
        ]
        responses = responses[chosen]
    elif settings.waves != AnalysisSettings().waves:
        notes.append("These answers are not in yoked's waves, so all of them are analysed.")
    return responses, simulated, notes


def _by_person(
    trials: pd.DataFrame, observations: pd.DataFrame, reasons: dict[str, list[Reason]], study: Study
) -> pd.DataFrame:
    measure = study.task.measure
    tests, catch = (trials[trials["kind"] == kind] for kind in ("test", "catch"))
    said = pd.Series(map(worded, reasons.values()), pd.Index(reasons, str, name="participant"), str)
    table = pd.DataFrame({"included": said.eq(""), "reason": said})
    if "list" in trials:
        table.insert(0, "list", trials.groupby("participant")["list"].first())
    table["test_trials"] = (
        tests.groupby("participant")[measure.column].count().reindex(table.index, fill_value=0)
    )
    means = tests[["participant"]].join(observations).groupby("participant")["value"].mean()
    table["accuracy" if measure.binary else f"mean_{measure.column}"] = means
    errors = study.task.passes(catch, study.lexicon).eq(0)
    table["catch_errors"] = errors.groupby(catch["participant"]).sum().astype("Int64")
    return table.reset_index()
