"""The report's account of typed answers: what was accepted, what that changed, and what is undecided."""

from dataclasses import dataclass
from typing import Any

import pandas as pd

from analysis.chapters.typed.sheet import decided, wrong_answers
from analysis.dataset import Dataset
from analysis.report.blocks import Block, Chapter, Section, Table, Text
from stimuli.answers.decisions import ACCEPT, FILE, REJECT
from stimuli.answers.scoring import score
from stimuli.exclusions import exclusion_reasons
from stimuli.support.prose import plural


@dataclass(frozen=True)
class Effects:
    scores: pd.DataFrame
    """`who`, and their mean score `as_typed` and `with_decisions`. People come first, if there are any."""
    titles: list[str]
    """Who they are, for the page."""
    readmitted: int
    """How many people are included only because a catch answer was accepted."""


def effects(dataset: Dataset) -> Effects:
    study, trials = dataset.study, dataset.people.trials
    task, lexicon = study.task, study.lexicon.as_typed()
    crowd = included = trials[trials["included"]]
    rows = []
    if not included.empty:
        reasons = exclusion_reasons(included, study.rules, task, lexicon)
        crowd = included[~included["participant"].map(reasons).astype(bool)]
        before = score(crowd[crowd["kind"] == "test"], task, lexicon, crowd).mean()
        rows.append(["people", before, dataset.human_mean])
    for model in dataset.models:
        by_item = score(model.answers, task, lexicon, crowd).groupby(model.answers["item"], sort=False)
        rows.append([model.label, by_item.mean().mean(), model.scores.mean()])
    readmitted = included["participant"].nunique() - crowd["participant"].nunique()
    titles = ["people"] * (not included.empty) + [model.title for model in dataset.models]
    return Effects(pd.DataFrame(rows, columns=["who", "as_typed", "with_decisions"]), titles, readmitted)


TITLE = "Typed answers"
MAX_SHOWN = 200


def typed_chapter(dataset: Dataset) -> Chapter:
    if not dataset.study.task.typed:
        return Chapter()
    wrong = wrong_answers(dataset)
    accepted = wrong[wrong["decision"] == ACCEPT]
    outdated = _outdated(accepted, dataset)
    accepted = accepted[~outdated]
    awaiting = wrong[wrong["decision"].eq("") & wrong["likely"].ne("")]
    unused = list(decided(dataset.study).values()).count(ACCEPT) - len(accepted)
    changes = None if accepted.empty else effects(dataset)

    sentences = ["No wrong answer has been accepted, so every answer is scored as typed."]
    if changes:
        sentences = [f"Accepted: {_how_many(accepted)}.", *_changed(changes, dataset)]
    if not awaiting.empty:
        sentences.append(
            f"Likely typos or inflections that await a decision, and count as wrong: {_how_many(awaiting)}. "
            f"Write accept or reject beside them in {FILE}, and run again."
        )
    elif not wrong.empty:
        sentences.append(f"No likely slip awaits a decision. {FILE} lists every wrong answer.")
    if unused:
        sentences.append(
            f"{plural(unused, 'acceptance has', 'acceptances have')} no effect here: nobody gave that "
            "answer, it is right as typed, or what it counts as is not the item's key."
        )

    blocks: list[Block] = [Text(" ".join(sentences))]
    if changes:
        caption = f"Mean {dataset.measure.name} before and after the decisions."
        shown = changes.scores.assign(
            who=changes.titles,
            **{name: changes.scores[name].map(_score_text) for name in ("as_typed", "with_decisions")},
        )
        blocks.append(Table("typed_answers_effect", caption, changes.scores, shown))
    for name, rows, caption in (
        ("accepted", accepted, "Accepted answers"),
        ("undecided", awaiting, "Likely slips that await a decision"),
    ):
        if not rows.empty:
            caption += f" (the first {MAX_SHOWN} of {len(rows):,})." if len(rows) > MAX_SHOWN else "."
            shown = rows.drop(columns="decision").head(MAX_SHOWN)
            blocks.append(Table(f"typed_answers_{name}", caption, rows, shown, folded=True))
    summary = {
        "wrong": _counts(wrong),
        "accepted": _counts(accepted),
        "rejected": _counts(wrong[wrong["decision"] == REJECT]),
        "undecided_slips": _counts(awaiting),
        "unused_acceptances": unused,
        "readmitted": changes.readmitted if changes else 0,
        "scores": changes.scores.to_dict("records") if changes else [],
    }
    newsworthy = changes or unused or awaiting["people"].any()
    return Chapter(
        sections=[Section(TITLE, blocks)],
        summary={"typed_answers": summary},
        headlines={TITLE: sentences} if newsworthy else {},
        terminal=_terminal(accepted, awaiting, unused),
        methods={"analysis": [_method(accepted)]},
    )


def _terminal(accepted: pd.DataFrame, awaiting: pd.DataFrame, unused: int) -> list[str]:
    counts = {
        "accepted": len(accepted),
        "likely slips awaiting your decision": len(awaiting) * awaiting["people"].any(),
        "acceptances without effect": unused,
    }
    news = "; ".join(f"{what}: {count:,}" for what, count in counts.items() if count)
    return [f"In {FILE}, {news}."] if news else []


def _outdated(accepted: pd.DataFrame, dataset: Dataset) -> pd.Series:
    """Those that count as something which is not, or no longer, in the item's key."""
    task, lexicon = dataset.study.task, dataset.study.lexicon
    items = pd.concat([dataset.items, dataset.people.trials.drop_duplicates("item")])
    keys = dict(zip(items["item"], items[task.key], strict=True))
    rows = zip(accepted["item"], accepted["counts_as"], strict=True)
    stale = [bool(keys[item]) and reading not in task.accepted(keys[item], lexicon) for item, reading in rows]
    return pd.Series(stale, accepted.index, bool)


def _counts(rows: pd.DataFrame) -> dict[str, Any]:
    return {"distinct": len(rows), "people": int(rows["people"].sum()), "models": int(rows["models"].sum())}


def _how_many(rows: pd.DataFrame) -> str:
    counts = _counts(rows)
    return (
        f"{plural(len(rows), 'distinct answer')}, given {plural(counts['people'], 'time')} by people and "
        f"{plural(counts['models'], 'time')} by models"
    )


def _score_text(value: float) -> str:
    return "undefined" if pd.isna(value) else f"{value:.3f}"


def _changed(changes: Effects, dataset: Dataset) -> list[str]:
    moves = [
        f"{who}: {_score_text(before)} to {_score_text(after)}"
        for who, before, after in changes.scores.assign(who=changes.titles).itertuples(index=False)
        if not (abs(before - after) < 1e-12 or (pd.isna(before) and pd.isna(after)))
    ]
    measure = dataset.measure.name
    sentences = [f"This changed {measure} ({'; '.join(moves)})." if moves else f"No mean {measure} changed."]
    if changes.readmitted:
        who = plural(changes.readmitted, "participant is", "participants are")
        sentences.append(f"{who} included only because catch answers were accepted.")
    return sentences


def _method(accepted: pd.DataFrame) -> str:
    start = "Typed answers were compared without regard to letter case or extra spaces"
    if accepted.empty:
        return f"{start}, and no misspelling or inflection was corrected."
    return (
        f"{start}; after reviewing the wrong answers we accepted {_how_many(accepted)}, applying the same "
        "decisions to people and models, and to catch trials before exclusions."
    )
