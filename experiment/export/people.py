"""A study's people with nothing that could name them, and all that the analysis needs."""

import re
from collections.abc import Iterable

import pandas as pd

from experiment.recruiters import MIN_SCRUBBED_LENGTH
from experiment.settings import Question
from experiment.store.records import Snapshot
from stimuli.answers.decisions import REQUIRED, decisions_in, read_sheet
from stimuli.responses import QUESTION_PREFIX
from stimuli.study import Study
from stimuli.support.cells import numbers
from stimuli.support.errors import NobodyYet
from stimuli.support.files import digest
from stimuli.support.text import fold, fold_answer

OTHER = "(withheld)"
SMALL_NUMBER = re.compile(r"\s*\d{1,3}([.,]\d{1,2})?\s*")
NOT_HASHED = ("reloaded", "outran_clock", "unknown_id")
"""Release 1 had no such columns, and a data set that is exported again must keep its labels."""
PARTICIPANT_COLUMNS = ("participant", "list", "simulated", "wave", "status", "reason", "answered", "trials")


def anonymised(stored: Snapshot, study: Study, questions: list[Question]) -> Snapshot:
    """`stored` must have the recruiter's ids, so that they can be taken out of what people typed."""
    responses = stored.responses
    if responses.empty:
        raise NobodyYet(f"{study.folder}: nobody has answered yet, so there are no data to share.")
    if not responses["simulated"].all():
        responses = responses[~responses["simulated"]]
    responses = _without_free_text(study.with_current_keys(responses), study, questions)
    labels = _labels(responses)

    def relabelled(table: pd.DataFrame) -> pd.DataFrame:
        table = table.assign(participant=table["participant"].map(labels)).dropna(subset="participant")
        return table.sort_values("participant", kind="stable", ignore_index=True)

    responses = relabelled(responses)
    responses["response"] = _without_ids(responses["response"], stored.participants)
    return Snapshot(responses, relabelled(stored.participants[[*PARTICIPANT_COLUMNS, "flags"]]))


def question_columns(responses: pd.DataFrame, study: Study) -> list[str]:
    return [name for name in responses if name.startswith(QUESTION_PREFIX) and name not in study.items]


def _without_free_text(responses: pd.DataFrame, study: Study, questions: list[Question]) -> pd.DataFrame:
    """An answer stays only as the researcher's own words: a choice, or one that an exclusion rule names."""
    choices = {question.name: question.choices for question in questions}
    predictors = re.findall(r"\w+", str(study.settings.get("analysis", "")))
    for column in question_columns(responses, study):
        name = column.removeprefix(QUESTION_PREFIX)
        offered = [*study.rules.require.get(name, []), *choices.get(name, [])]
        if not offered and column not in predictors:
            responses = responses.drop(columns=column)
            continue
        known = {"": ""} | {fold_answer(text): text for text in offered}
        given = sorted(responses[column].unique())
        kept = {text: text if text in offered else known.get(fold_answer(text), OTHER) for text in given}
        if column in predictors:  # A regression needs to know who answered alike, and numbers such as ages.
            own = enumerate((text for text in given if kept[text] == OTHER), 1)
            kept |= {
                text: text if SMALL_NUMBER.fullmatch(text) else f"(withheld {at:03d})" for at, text in own
            }
        responses[column] = responses[column].map(kept)
    return responses


def _labels(responses: pd.DataFrame) -> dict[str, str]:
    """Numbered by a hash of each person's answers, which says nothing of when they came."""
    content = responses.drop(columns=["participant", *NOT_HASHED]).astype(str).fillna("")
    groups = content.groupby(responses["participant"])
    hashes = {str(person): digest(rows.to_numpy().tolist()) for person, rows in groups}
    width = max(3, len(str(len(hashes))))
    return {person: f"s{at:0{width}d}" for at, person in enumerate(sorted(hashes, key=hashes.__getitem__), 1)}


def _without_ids(typed: pd.Series, participants: pd.DataFrame) -> pd.Series:
    """People do paste their id into the wrong box. Each gets its own mark, so that no two answers merge."""
    ids = {*participants["recruiter_id"].dropna(), *participants["ip_address"].dropna()}
    ids |= {pair.partition("=")[2] for cell in participants["recruiter_parameters"] for pair in cell.split()}
    everything = "\n".join(typed.unique()).lower()
    found = [text for text in ids if len(text) >= MIN_SCRUBBED_LENGTH and text.lower() in everything]
    if not found:
        return typed
    pattern = re.compile("|".join(map(re.escape, sorted(found, key=len, reverse=True))), re.IGNORECASE)
    marks: dict[str, int] = {}

    def mark(match: re.Match[str]) -> str:
        return f"(id {marks.setdefault(match[0].lower(), len(marks) + 1)})"

    return typed.map({text: pattern.sub(mark, text) for text in typed.unique()})


def decided_answers(study: Study, answers: Iterable[pd.DataFrame]) -> pd.DataFrame:
    """The decisions that bear on `answers`. The rest may quote people who have withdrawn."""
    assert study.decisions_path
    sheet = read_sheet(study.decisions_path)
    accepted = decisions_in(sheet, study.decisions_path).accepted

    def pair(item: str, answer: str) -> tuple[str, str]:
        return fold(item), study.task.normalise(answer, study.lexicon)

    given = {pair(item, reading) for (item, _), reading in accepted.items()}
    for table in answers:
        given |= {pair(*row) for row in table[["item", "response"]].drop_duplicates().to_numpy()}
    needed = pd.Series(
        [pair(*row) in given for row in sheet[["item", "answer"]].to_numpy()], sheet.index, bool
    )
    if "models" in sheet:
        needed |= numbers(sheet["models"]) > 0
    decided = sheet.loc[needed & sheet["decision"].str.strip().ne(""), list(REQUIRED)]
    # The sheet's own order follows the order in which people came.
    return decided.sort_values(["item", "answer"])
