"""Procedure: what the study's server did or, of answers collected elsewhere, only what they show."""

import pandas as pd

from analysis.chapters.methods.materials import span
from analysis.dataset import Dataset
from analysis.load.collection import Sessions
from stimuli.responses import QUESTION_PREFIX
from stimuli.support.prose import joined


def procedure(dataset: Dataset) -> list[str]:
    trials = dataset.people.trials
    if dataset.people.norms or (trials := trials[trials["included"]]).empty:
        return []
    if sessions := dataset.collection.sessions:
        return [*_session(dataset, trials, sessions), *_times(dataset, trials, sessions)]
    return [
        f"Each included participant answered {_trials(trials)}.",
        *_order(trials),
        *_times(dataset, trials),
    ]


def _session(dataset: Dataset, trials: pd.DataFrame, sessions: Sessions) -> list[str]:
    study, shown = dataset.study, trials.drop_duplicates("item")
    before, after = (
        joined(
            name.replace("_", " ")
            for name, when in sessions.asked_when.items()
            if when == time and QUESTION_PREFIX + name in trials
        )
        for time in ("before", "after")
    )
    steps = [
        "gave their consent",
        *[f"answered questions ({before})"] * bool(before),
        "read the instructions",
    ]
    sentences = [
        "No person took part: SIMULATED participants went through the study's server, and what follows is "
        "the session that they stood in for."
        if dataset.people.simulated
        else "The study ran in a web browser.",
        f"Participants {joined(steps)}.",
        *filter(None, [study.task.trial_description(shown)]),
        *_practice(trials[trials["kind"] == "practice"], dataset),
    ]
    main = trials[trials["kind"] != "practice"]
    sentences.append(f"Each included participant answered {_trials(main)}, without feedback.")
    if main["kind"].eq("catch").any():
        sentences.append("Catch trials were not marked as such.")
    sentences += _order(main, shuffled=study.design.order == "per-participant")
    if trials["list"].nunique() > 1:
        sentences.append("Each newcomer was given the list with the fewest participants.")
    sentences.append(
        f"Answers had no deadline, but each place was held for {sessions.timeout_minutes:g} minutes."
    )
    questions = f"questions ({after}) and " * bool(after)
    return [*sentences, f"The session ended with {questions}a debriefing."]


def _practice(practice: pd.DataFrame, dataset: Dataset) -> list[str]:
    """The page shows an example with its answer, and gives feedback on other practice that has a key."""
    rows = practice.drop_duplicates("item").to_dict("records")
    examples = practice["item"].isin(
        [row["item"] for row in rows if dataset.study.task.display(row).get("example")]
    )
    keyed = practice[dataset.study.task.key][~examples].ne("")
    some = "" if keyed.all() else " if it had one"
    feedback = f"each followed by feedback with its solution{some}" if keyed.any() else "without feedback"
    sentences = []
    for chosen, noun, how in (
        (~examples, "practice trial", feedback),
        (examples, "example", "each shown with its answer"),
    ):
        if len(counts := practice["participant"][chosen].value_counts()):
            who = (
                "They" if len(counts) == dataset.counts["included"] else f"Of those included, {len(counts):,}"
            )
            sentences.append(f"{who} began with {span(counts, noun)}, {how}.")
    return sentences


def _trials(trials: pd.DataFrame) -> str:
    counts = trials.groupby(["participant", "kind"]).size().unstack(fill_value=0)
    kinds = [kind for kind in ("practice", "test", "filler", "catch") if kind in counts]
    return joined(span(counts[kind], f"{kind} trial") for kind in kinds) or "no trial"


def _order(trials: pd.DataFrame, shuffled: bool = False) -> list[str]:
    """From the positions that were recorded, since lists can be edited and settings changed."""
    if "position" not in trials or trials["position"].isna().any():
        return []
    lists = trials["list"] if "list" in trials else pd.Series(1, trials.index)
    if not trials["participant"].groupby(lists).nunique().gt(1).any():
        return []
    where = " on a list" * (lists.nunique() > 1)
    if trials["item"].groupby([lists, trials["position"]]).nunique().eq(1).all():
        return [f"The order of trials was the same for everybody{where}."]
    if shuffled:
        return ["The order of trials was pseudo-randomised for each participant."]
    return [f"The trials or their order differed between participants{where}."]


def _times(dataset: Dataset, trials: pd.DataFrame, sessions: Sessions | None = None) -> list[str]:
    if dataset.people.simulated:
        return []
    medians = []
    if sessions:
        minutes = sessions.people["minutes"][sessions.people["participant"].isin(trials["participant"])]
        medians += [f"{minutes.median():.1f} minutes from consent to the end"] * bool(minutes.notna().any())
    if "rt_ms" in trials and len(times := trials["rt_ms"][trials["kind"] == "test"].dropna()):
        medians.append(f"{times.median() / 1000:.1f} s for a test trial")
    return [f"The included participants' median time was {joined(medians)}."] if medians else []
