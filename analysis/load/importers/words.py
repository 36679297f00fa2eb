"""From a row for each word to a row for each trial. Word means keep their rows."""

from collections.abc import Collection, Iterator, Mapping
from contextlib import suppress
from itertools import pairwise
from pathlib import Path

import numpy as np
import pandas as pd

from analysis.load.importers import dashed, norms, times
from analysis.load.importers.alignment import TEXT, aligned
from analysis.load.importers.base import Fields, Format, Imported
from analysis.load.importers.columns import (
    ALIASES,
    POSITION_FROM_ZERO,
    TIME_ROLES,
    ColumnError,
    column_flag,
    find_column,
)
from analysis.load.importers.dashed import RIGHT, WRONG
from analysis.load.importers.questions import KnownItems
from stimuli.items import DESIGN, item_columns
from stimuli.measures import WORD_POSITION
from stimuli.responses import COLUMNS, DETAIL, RATERS
from stimuli.study import Study
from stimuli.support.cells import MISSING, numbers, truths
from stimuli.support.errors import UserError, note, notes_withheld
from stimuli.support.places import Place
from stimuli.support.prose import listed, plural
from stimuli.support.tables import require_columns
from stimuli.support.text import fold_label
from stimuli.tasks import TASKS, Task
from stimuli.words import CUT, REGION, REGIONS, TEXT_LABELS, TRIAL_RT, WINDOW, WORD, position_column

CLOCKS = (*TIME_ROLES, *ALIASES["rt_ms"], *ALIASES["rt_s"])
TIME_NAMES = ("reading_time", "readingtime", "reading_time_ms", "reading_time_(ms)")
MEAN_NAMES = ("response", "mean", "mean_rt", "mean_rt_ms", "meanrt", "mean_reading_time", "meanitemrt")
TRIAL_NAMES = (dashed.READING, "position", "trial", "trial_number")
SHOWN, ASKED = "_shown", "_asked"
"""Of a trial, until `settled`: the windows that its text was timed in, and whether it had a question."""
COUNTING_ROWS = 0.25
NO_ANSWER = ("", " ", "NA")
"""On the other rows of a trial whose answer stands on one: the space that moved on, or R's missing value."""
VERDICTS = dict.fromkeys(("1", "1.0", "true", "correct", RIGHT), True)
VERDICTS |= dict.fromkeys(("0", "0.0", "false", "incorrect", WRONG), False)
"""Not yes and no, which in a column called correct are more often the key."""


def has_word_rows(export: Imported, roles: Mapping[str, str], task: Task) -> bool:
    """Whether the export has a time for each word. The user's `roles` have not been applied to it yet."""
    found = {role: find_column(export, name) for role, name in roles.items()}
    table = export.table.assign(**{role: export.table[name] for role, name in found.items() if name})
    if dashed.is_dashed(table.columns) or not roles.keys().isdisjoint((WORD_POSITION, POSITION_FROM_ZERO)):
        return True
    position = position_column(table.columns)
    if position is None or table.columns.intersection([*CLOCKS, *TIME_NAMES, *MEAN_NAMES]).empty:
        return False
    answers = ("response", "answer", *(name for other in TASKS.values() for name in other.response_names))
    text = next((name for name in (task.required[0], *TEXT_LABELS) if name in table), None)
    if text is None or table.columns.intersection(answers).empty:
        return True
    if position != "position":  # A rated sentence may have a word's position too, but only one.
        return bool(table.groupby(text)[position].nunique().max() > 1)
    same = table[text].eq(table[text].shift())  # And a trial's position does not count along one text.
    return bool((pd.to_numeric(table[position], errors="coerce").diff().eq(1) & same).mean() >= COUNTING_ROWS)


def find_trials(imported: Imported, table: pd.DataFrame, known: KnownItems, ours: bool) -> pd.DataFrame:
    """As `find_answers`, of a table that has each row's `_place`."""
    task, (text_column, *_) = known.task, known.task.required
    table, position_name = _with_standard_names(imported, table.reset_index(drop=True), task, ours)
    if "participant" in table:
        imported.skip("no participant", *table["_place"][table["participant"] == ""])
        table = _without_question_rows(table[table["participant"] != ""], task)
    else:
        table = norms.as_norms(imported, table.assign(response=table["rt_ms"]), task)
    table, texts = aligned(imported, table, known, position_name)
    if table.empty:
        return table.assign(response="")
    if not imported.norms:
        table = _first_readings(imported, table)
    table = table.assign(_trial=table.groupby(["participant", TEXT], sort=False).ngroup())
    trials = _by_trial(imported, table, texts, task)
    trials[text_column] = [texts[text] for text in trials[TEXT]]
    trials, inner = _divided(imported, table, trials, task)
    values = numbers(table["rt_ms"])
    imported.skip("its time is blank or not a number", *table["_place"][values.isna() & ~inner])
    trials = _with_item_sets(imported, trials) if not ours else trials
    if imported.norms:
        means = table.assign(response=values.map(repr))[values.notna()]
        own = means.filter(["_trial", WORD_POSITION, "response", RATERS, "_place"])
        return own.join(trials.drop(columns=["_place", TEXT]), on="_trial").drop(columns="_trial")
    lengths = np.array([len(text.split()) for text in texts])[trials[TEXT]]
    ends, timed = np.cumsum(lengths), np.full(lengths.sum(), np.nan)
    timed[(ends - lengths)[table["_trial"]] + table[WORD_POSITION] - 1] = values
    cut = truths(table[CUT]) if CUT in table else pd.Series(False, table.index)
    each = zip(np.split(timed, ends[:-1]), cut.groupby(table["_trial"]).any().tolist(), strict=True)
    trials[DETAIL] = [task.word_detail(given.tolist(), was_cut) for given, was_cut in each]
    return _with_answers(imported, trials, known, ours).drop(columns=TEXT).rename(columns={TRIAL_RT: "rt_ms"})


def own_trials(table: pd.DataFrame, path: Path, study: Study) -> pd.DataFrame:
    """From the rows of words in a published data set, whose items stay as they were shown."""
    require_columns(table, (WORD_POSITION, "rt_ms"), path)
    places = pd.Series([Place(path, line) for line in table.index], table.index, dtype=object)
    imported = Imported(path, Format.TABLE, table, places)
    trials = find_trials(imported, table.assign(_place=places), KnownItems(study, False, None), ours=True)
    for text in imported.notes():
        note(text)
    return trials.drop(columns=["_place", SHOWN, ASKED], errors="ignore")


def _with_standard_names(
    imported: Imported, table: pd.DataFrame, task: Task, ours: bool
) -> tuple[pd.DataFrame, str]:
    """With `word_position`, `word` and `rt_ms`; and what the user calls the first of them."""
    found = {role: find_column(imported, name) for role, name in imported.roles.items()}
    columns = {role: name for role, name in found.items() if name in table and role != "participant"}
    if "participant" not in table and "response" in columns:
        columns["rt_ms"] = columns.pop("response")
    if POSITION_FROM_ZERO in columns:
        columns[WORD_POSITION] = columns.pop(POSITION_FROM_ZERO)
    chosen = {role: table[name] for role, name in columns.items()}
    if dashed.is_dashed(table.columns):
        table = dashed.word_rows(imported, table, chosen, task.required[0], task.key)
    else:
        table = table.drop(columns=list(set(columns.values()))).assign(**chosen)
    if task.key not in table and "correct_answer" in table:
        table = table.rename(columns={"correct_answer": task.key})
    if "participant" not in table and RATERS not in table:
        table = table.rename(columns={"nitem": RATERS})
    if (position := position_column(table.columns)) is None:
        raise ColumnError(
            imported,
            f"no column named {WORD_POSITION}, which says which word of its text a time is of",
            f"Add {column_flag(WORD_POSITION, 'COLUMN')}. Each word needs a row of its own.",
        )
    if table.columns.intersection(CLOCKS).empty:
        usual = (*TIME_NAMES, *MEAN_NAMES * ("participant" not in table))
        if (name := next((name for name in usual if name in table), None)) is None:
            raise ColumnError(imported, "no column named rt_ms", f"Add {column_flag('rt_ms', 'COLUMN')}.")
        imported.remarks.append(f"Times were read from {name}, in milliseconds.")
        table = table.rename(columns={name: "rt_ms"})
    if WINDOW in table:
        table[WINDOW] = table[WINDOW].str.strip().str.casefold()
        if not table[WINDOW].isin(("", WORD, REGION)).all():
            imported.remarks.append(f"Left out, since it does not say {WORD} or {REGION}: {WINDOW}.")
            table = table.drop(columns=WINDOW)
    table = times.in_milliseconds(imported, table.rename(columns={position: WORD_POSITION}), ours)
    return table.assign(**{WORD: table.get(WORD, "")}), str(columns.get(WORD_POSITION, position))


def _without_question_rows(table: pd.DataFrame, task: Task) -> pd.DataFrame:
    """A question may have a row of its own, with no position. Its cells go to its trial's first word."""
    answers = table.columns.intersection(["response", "correct"])
    text = next((name for name in (task.required[0], *TEXT_LABELS) if name in table), None)
    if answers.empty or text is None:
        return table
    is_word = table[WORD_POSITION].str.contains(r"\d")
    trials = table.groupby(["participant", text], sort=False).ngroup()
    firsts = trials[is_word].drop_duplicates()
    asks = ~is_word & table[text].ne("") & ~table[answers].isin(NO_ANSWER).all(axis=1)
    questions = trials[asks & trials.isin(firsts)].drop_duplicates()
    moved = table.columns.intersection([*answers, "question", task.key])
    words = table.drop(index=questions.index)
    words.loc[questions.map(pd.Series(firsts.index, firsts)), moved] = table.loc[
        questions.index, moved
    ].values
    return words


def _first_readings(imported: Imported, table: pd.DataFrame) -> pd.DataFrame:
    """A second reading must not fill the gaps in the first, so it is left out as a whole."""
    pairs = table.groupby(["participant", TEXT], sort=False).ngroup()
    copies = table.groupby([pairs, WORD_POSITION]).cumcount()
    if copies.any():
        pairs = pairs[copies.groupby(pairs).transform("max") > 0]
        rows, most = table.loc[pairs.index], copies[pairs.index].groupby(pairs).transform("max") + 1
        # Where no column numbers the trials, another starts when the positions do.
        readings = rows[WORD_POSITION].groupby(pairs).diff().lt(0).groupby(pairs).cumsum()
        readings = readings.where(readings.groupby(pairs).transform("nunique") <= most, 0).astype(float)
        if name := next((name for name in TRIAL_NAMES if name in table), None):
            with notes_withheld():
                trial = numbers(rows[name])
            readings = trial.where(trial.groupby(pairs).transform("nunique").between(2, most), readings)
        later = readings > readings.groupby(pairs).transform("min")
        imported.skip(
            "the same person had read that text, and the first reading counts", *rows["_place"][later]
        )
        table = table.drop(index=later.index[later])
        again = table.duplicated(["participant", TEXT, WORD_POSITION])
        imported.skip("a second row for one person's word, where the first counts", *table["_place"][again])
        table = table[~again]
    return table.drop(columns=dashed.READING, errors="ignore")


def _by_trial(imported: Imported, table: pd.DataFrame, texts: list[str], task: Task) -> pd.DataFrame:
    """What holds for a whole trial, and in one cell each column with a number for each word of its text."""
    trial, trials = table["_trial"], table.drop_duplicates("_trial").set_index("_trial")
    own = ["participant", TEXT, "_place"]
    of_words = [WORD_POSITION, WORD, REGION, CUT, "rt_ms", "_trial", *[RATERS, "response"] * imported.norms]
    of_trials = (*COLUMNS, *item_columns(task), *DESIGN, TRIAL_RT, WINDOW, "label", "correct")
    columns, unused = dict(trials[own].items()), []
    for name in table.columns.difference([*own, *of_words], sort=False):
        cells = table[name]
        given = ~cells.isin(NO_ANSWER if name in ("response", "correct") else ("",))
        firsts = cells[given].groupby(trial[given]).first().reindex(trials.index)
        firsts = firsts.fillna(trials[name].str.strip())
        same = cells.to_numpy() == firsts.to_numpy()[trial]
        if not same.all() and name not in of_trials and (listed_by_text := _by_word(table, name, texts)):
            columns[name] = trials[TEXT].map(listed_by_text).astype(str).fillna("")
        elif all(map(_alike, cells[odd := given & ~same], firsts.to_numpy()[trial[odd]])):
            columns[name] = firsts
        else:
            unused.append(name)
    if unused:
        imported.remarks.append(
            "Left out, since they vary within a trial and are not one number for each word: "
            f"{listed(unused, 20)}."
        )
    return pd.DataFrame(columns)


def _alike(first: str, second: str) -> bool:
    return fold_label(first) == fold_label(second)


def _by_word(table: pd.DataFrame, name: str, texts: list[str]) -> dict[int, str]:
    """For each text, the column as `word_numbers` reads it. Empty if it has words, or differs by person."""
    rows = table.drop_duplicates([TEXT, WORD_POSITION, name])
    rows = rows[~rows[name].str.strip().str.casefold().isin(MISSING)]
    with notes_withheld():
        rows = rows.assign(_value=numbers(rows[name])).drop_duplicates([TEXT, WORD_POSITION, "_value"])
    if rows["_value"].isna().any() or rows.duplicated([TEXT, WORD_POSITION]).any():
        return {}
    entries = {text: [""] * len(texts[text].split()) for text in rows[TEXT].unique()}
    for text, at, word, value in zip(
        rows[TEXT], rows[WORD_POSITION], rows[WORD], rows["_value"], strict=True
    ):
        # A window's value is the sum of its words'.
        rest = ["0"] * (len(word.split()) - 1)
        entries[text][at - 1 : at + len(rest)] = [repr(value).removesuffix(".0"), *rest]
    return {text: "|".join(cells) for text, cells in entries.items()}


def _divided(
    imported: Imported, table: pd.DataFrame, trials: pd.DataFrame, task: Task
) -> tuple[pd.DataFrame, pd.Series]:
    """The trials with their text's regions and windows, and the rows that share an earlier word's time."""
    table = table.assign(**{REGION: table.get(REGION, "")}, _timed=table["rt_ms"] != "")
    distinct = table.drop_duplicates([TEXT, WORD_POSITION, WORD, REGION, "_timed"])
    items = trials.filter([TEXT, *task.columns, WINDOW]).replace("", None).groupby(TEXT).first().fillna("")
    described, inner, disputed = {}, set(), []
    for (text, rows), item in zip(distinct.groupby(TEXT), items.to_dict("records"), strict=True):
        sentence, sizes = item[task.required[0]], rows[WORD].str.split().str.len().clip(lower=1)
        windows = [range(at, at + size) for at, size in zip(rows[WORD_POSITION], sizes, strict=True)]
        names = [""] * len(sentence.split())
        for window, name in zip(windows, rows[REGION].str.strip(), strict=True):
            for at in window if name.casefold() not in ("", "na") else ():
                names[at - 1] = names[at - 1] or name
                disputed += [task.label(item)] * (names[at - 1] != name)
        ordered = sorted(set(windows), key=lambda window: window.start)
        if any(first.stop > second.start for first, second in pairwise(ordered)):
            raise UserError(
                f"{rows['_place'].iloc[0]}: '{task.label(item)}' was shown in two ways, with different words "
                "in one window. Their times cannot be pooled, so analyse them apart."
            )
        given = {name: cell for name, cell in item.items() if cell}
        described[text] = item = task.divided(sentence, names, ordered) | given
        timed = {window for window, has_time in zip(windows, rows["_timed"], strict=True) if has_time}
        if given.get(WINDOW, WORD) != WORD:  # Then a row names only the first word of what was shown.
            with suppress(ValueError):  # Regions that do not fit are named with the item's other faults.
                whole = {window.start: window for window in task.windows(item)}
                timed = {whole.get(window.start, window) for window in timed}
                inner |= {(text, at) for window in whole.values() for at in window[1:]}
        item[SHOWN] = _written(timed)
    if disputed:
        imported.remarks.append(
            f"In {plural(len(set(disputed)), 'text')} a word has different regions in different rows, and "
            f"the first counts: {listed(dict.fromkeys(disputed), 3)}"
        )
    cells = pd.DataFrame(list(described.values()), list(described), dtype=str).fillna("")
    cells = cells.filter([SHOWN, WINDOW, REGIONS]).loc[trials[TEXT]].set_axis(trials.index)
    within = pd.MultiIndex.from_frame(table[[TEXT, WORD_POSITION]]).isin(inner) if inner else False
    return trials.assign(**dict(cells.items())), pd.Series(within, table.index)


def _written(windows: Collection[range]) -> str:
    return " ".join(f"{one[0]}-{one[-1]}" for one in sorted(windows, key=lambda one: one.start))


def _with_item_sets(imported: Imported, trials: pd.DataFrame) -> pd.DataFrame:
    """An item's number that stands for one text in each condition is an item set."""
    name = next((name for name in ("item", "item_id", "item_number", "label") if name in trials), None)
    if name is None or "item_set" in trials or "condition" not in trials:
        return trials
    if trials[trials[name] != ""].groupby(name)[TEXT].nunique().max() > 1:
        imported.remarks.append(f"One {name} has several texts, so it is taken as their item_set.")
        return trials.rename(columns={name: "item_set"})
    return trials


def _with_answers(imported: Imported, trials: pd.DataFrame, known: KnownItems, ours: bool) -> pd.DataFrame:
    """With `response` and its key, and whether there was a question at all."""
    key = known.task.key
    if not ours:  # R writes NA where there was no question.
        trials = trials.replace({name: {"NA": ""} for name in ("response", "question", "correct", key)})
        trials = _told_apart(imported, trials, key)
    signs, has_responses = trials.filter(["question", key]), "response" in trials
    asked = (signs.ne("").any(axis=1) | signs.columns.empty) & has_responses
    trials = trials.assign(**{name: trials.get(name, "") for name in ("response", key)})
    if "correct" in trials and not ours:
        verdicts = trials["correct"].str.strip().str.casefold()
        if verdicts.isin((*VERDICTS, *MISSING)).all():
            right = verdicts.map(VERDICTS).dropna().astype(bool)
            trials = _judged(trials.drop(columns="correct"), right, known)
            if len(right) and not has_responses:
                imported.remarks.append("correct is read as whether each trial's answer was right.")
    asked |= trials["response"] != ""
    return trials.assign(**{ASKED: asked.map({True: "yes", False: ""})})


def _told_apart(imported: Imported, trials: pd.DataFrame, key: str) -> pd.DataFrame:
    """`answer` may be the person's own, and `correct` the right one. A key is the same for everybody."""
    responses, keys, correct = (
        trials.get(name, pd.Series("", trials.index, str)).str.casefold()
        for name in ("response", key, "correct")
    )

    def varies(cells: pd.Series) -> bool:
        return bool(cells[cells != ""].groupby(trials[TEXT]).nunique().gt(1).any())

    if varies(keys) and (responses.eq("") | responses.eq(keys)).all():
        imported.remarks.append(f"{key} differs between people, so it is read as their own, and not the key.")
        trials, responses = trials.drop(columns=key).assign(response=trials[key]), keys
    is_an_answer = correct.isin(set(responses) - {""}).any()
    if is_an_answer and not varies(correct) and not trials.filter([key]).ne("").any(axis=None):
        imported.remarks.append("correct is read as each question's right answer.")
        return trials.drop(columns="correct").assign(**{key: trials["correct"]})
    return trials


def _judged(trials: pd.DataFrame, right: pd.Series, known: KnownItems) -> pd.DataFrame:
    """Tools record whether an answer was `right`, and seldom the key, which is the answer that was."""
    task = known.task
    responses, keys = trials["response"].to_dict(), trials[task.key].to_dict()
    for _, rows in trials.loc[right.index].groupby(TEXT):
        given, passes = rows["response"], right[rows.index]
        passed = given[passes].unique()
        key = (known.by_content(rows.iloc[0].to_dict()) or {}).get(task.key) or rows[task.key].max()
        # No one answer is the key of a text with two questions, or whose answers changed places.
        if len(passed) > 1 or given.eq("").any() or given[~passes].isin(passed).any():
            key = key or RIGHT
            responses |= passes.map({True: task.keys(key)[0], False: WRONG}).to_dict()
        keys |= dict.fromkeys(rows.index, key or next(iter(passed), RIGHT))
    return trials.assign(response=pd.Series(responses, dtype=str), **{task.key: pd.Series(keys, dtype=str)})


def settled(table: pd.DataFrame, as_read: pd.DataFrame, known: KnownItems) -> tuple[pd.DataFrame, list[str]]:
    """Of all the files' trials, once the researcher's items have had their say on those `as_read`.

    What people saw at once is a fact of the files, which no item can change.
    """
    if SHOWN not in table:
        return table, []
    task, notes = known.task, []
    table[WINDOW], table[REGIONS] = _first_given(as_read, WINDOW), _first_given(table, REGIONS)
    if misfits := {row["item"]: task.label(row) for row, _ in _misfits(table, task)}:
        table[REGIONS] = table[REGIONS].mask(table["item"].isin(misfits), _first_given(as_read, REGIONS))
        notes.append(
            f"In {plural(len(misfits), 'text')} the items' regions are not the windows that were timed, so "
            f"those are the regions: {listed(misfits.values(), 3)}"
        )
    for row, window in _misfits(table, task):
        first, last = map(int, window.split("-"))
        words = " ".join(row[task.required[0]].split()[first - 1 : last])
        raise UserError(
            f"{row['_place']}: '{words}' has a time of its own, but '{task.label(row)}' is divided otherwise "
            f"by its {REGIONS} or in another file. Make them agree, or analyse the files apart."
        )
    if ASKED in table:  # Nobody can fail a question that they were never asked.
        table.loc[table[ASKED] == "", table.columns.intersection(["question", task.key])] = ""
        scores = task.passes(table, known.study.lexicon).dropna()
        if len(scores) > 1 and not scores.any():
            first = table.loc[scores.index[0]]
            notes.append(
                f"None of the {len(scores):,} answers to questions is right: the first is "
                f"'{first['response']}', and its {task.key} is '{first[task.key]}'. Write both alike."
            )
    return table.drop(columns=[SHOWN, ASKED], errors="ignore"), notes


def _first_given(table: pd.DataFrame, name: str) -> pd.Series:
    given = table[table[name] != ""].drop_duplicates("item").set_index("item")[name]
    return table["item"].map(given).astype(str).fillna("")


def _misfits(table: pd.DataFrame, task: Task) -> Iterator[tuple[Fields, str]]:
    """Each trial with a time that its item has no window for, and what that time is of."""
    for row in table.drop_duplicates(["item", SHOWN]).to_dict("records"):
        expected = set(_written(task.windows(row)).split())
        if odd := [window for window in row[SHOWN].split() if window not in expected]:
            yield row, odd[0]
