"""From a responses table to the people who count, with their answers scored."""

import hashlib
from dataclasses import dataclass
from functools import cached_property

import pandas as pd

from analysis.settings import AnalysisSettings
from stimuli.answers.scoring import score
from stimuli.exclusions import exclusion_reasons
from stimuli.items import item_columns
from stimuli.study import Study
from stimuli.support.errors import UserError
from stimuli.support.prose import listed, plural


@dataclass(frozen=True)
class People:
    simulated: bool
    responses: int
    """How many rows there were, repeats included."""
    trials: pd.DataFrame
    """Everybody's first answer to each item, with `correct` and `included`."""
    participants: pd.DataFrame
    """A row a person: `included`, the `reason` if not, and their accuracy."""
    notes: list[str]

    @property
    def tests(self) -> pd.DataFrame:
        """The included people's test trials that could be scored."""
        trials = self.trials
        return trials[trials["included"] & trials["kind"].eq("test") & trials["correct"].notna()]

    @cached_property
    def sha256(self) -> str:
        """Of who gave which answer and how fast, whatever the order of the rows or the file they came in."""
        rows = self.trials.filter(["participant", "item", "response", "rt_ms"])
        rows = rows.astype({"rt_ms": float} if "rt_ms" in rows else {}).sort_values(["participant", "item"])
        return hashlib.sha256(rows.to_csv(index=False, lineterminator="\n").encode()).hexdigest()


def prepare(responses: pd.DataFrame, study: Study, settings: AnalysisSettings) -> People:
    responses, simulated, notes = _one_population(responses, settings)
    repeated = responses.duplicated(["participant", "item"])
    if repeated.any():
        notes.append(
            f"{plural(int(repeated.sum()), 'answer')} repeated an item that the same person had answered. "
            "The first answer counts."
        )
    trials = responses[~repeated].reset_index(drop=True)
    reasons = exclusion_reasons(trials, study.rules, study.task, study.lexicon)
    if "status" in trials and not settings.include_surplus:
        surplus = reasons.index.isin(trials["participant"][trials["status"] == "surplus"]) & reasons.eq("")
        reasons[surplus] = "surplus: finished after the list was full"
    trials["included"] = trials["participant"].map(reasons).eq("")
    trials["correct"] = score(trials, study.task, study.lexicon, trials[trials["included"]])

    unscored = trials["included"] & trials["kind"].eq("test") & trials["correct"].isna()
    if unscored.any():
        notes.append(
            f"{plural(int(unscored.sum()), 'answer')} could not be scored: the item has no key, and no other "
            "included person answered it."
        )
    if not trials["kind"].eq("catch").any():
        notes.append("No item is marked as a catch trial, so nobody could be excluded for catch errors.")
    if (
        trials["kind"].eq("catch").any()
        and trials.loc[trials["kind"] == "catch", study.task.key].eq("").any()
    ):
        notes.append("Some catch trials have no key, and count towards nobody's exclusion.")
    return People(simulated, len(responses), trials, _by_person(trials, reasons), notes)


def nobody(study: Study) -> People:
    """For a study whose models are worth reporting before anyone has answered."""
    trials = pd.DataFrame(columns=["participant", *item_columns(study.task), "response"], dtype=str)
    trials = trials.assign(included=pd.Series(dtype=bool), correct=pd.Series(dtype=float))
    reasons = pd.Series(index=pd.Index([], str, name="participant"), dtype=str)
    return People(False, 0, trials, _by_person(trials, reasons), [])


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


def _by_person(trials: pd.DataFrame, reasons: pd.Series) -> pd.DataFrame:
    tests, catch = (
        trials[trials["kind"] == kind].groupby("participant")["correct"] for kind in ("test", "catch")
    )
    table = pd.DataFrame({"included": reasons.eq(""), "reason": reasons})
    if "list" in trials:
        table.insert(0, "list", trials.groupby("participant")["list"].first())
    table["test_trials"] = tests.count().reindex(table.index, fill_value=0)
    table["accuracy"] = tests.mean()
    table["catch_errors"] = (catch.count() - catch.sum()).astype("Int64")
    return table.reset_index()
