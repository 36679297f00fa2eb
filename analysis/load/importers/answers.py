"""Finding the participant, the item and the answer in an export's table."""

import re
from collections.abc import Callable, Mapping

import pandas as pd

from analysis.load.importers import components, norms, texts, times, trials, wide, words
from analysis.load.importers.base import PSYCHOPY_FORMATS, Fields, Format, Imported
from analysis.load.importers.columns import (
    ALIASES,
    FROM_ZERO,
    ITEM_ROLES,
    ColumnError,
    column_flag,
    filled,
    find_column,
    loose_name,
    under_name,
)
from analysis.load.importers.formats.gorilla import TIMED_OUT
from analysis.load.importers.participants import row_numbers
from analysis.load.importers.questions import LABELS, KnownItems
from stimuli.items import item_columns
from stimuli.measures import WORD_POSITION
from stimuli.responses import DETAIL
from stimuli.support.prose import joined, listed, plural
from stimuli.tasks import TASKS, Task

# Where tools put a label, beside the names that an items file may use.
TOOLS_LABELS = ("response_name", "field_name", "trialid", "trial_id", "stimulus", "type", "group")
NOT_AN_ANSWER = "instructions, timing or other data that are not an answer"
# A term or an answer has a letter and few words. Times, codes and instructions do not.
FEW_WORDS = re.compile(r"(?=.*[^\W\d_])\s*\S+(\s+\S+){0,5}\s*", re.S)


def is_yoked_table(table: pd.DataFrame, task: Task) -> bool:
    """Whether yoked wrote the table, so that nothing in it is to be guessed."""
    return {"participant", "response", *item_columns(task)} <= set(table.columns)


def find_answers(imported: Imported, known: KnownItems) -> pd.DataFrame:
    """A row for each answer: `participant`, `response`, the item's columns, and its `_place` in the files.

    Rows that hold no answer are counted in `imported`. Raises ColumnError if the user has to name a column.
    """
    table = imported.table.assign(_place=imported.places)
    ours = is_yoked_table(table, known.task)
    if known.task.word_rows and not (ours and DETAIL in table and WORD_POSITION not in table):
        return words.find_trials(imported, table, known, ours)
    renamed = known.task.rename(table.columns)
    tidy = set(known.task.required) <= {renamed.get(name, name) for name in table.columns}
    long = tidy or not {"response", *ITEM_ROLES}.isdisjoint(imported.roles)
    headers = {} if long else wide.item_headers(imported, table.columns.drop("_place"), known)
    answered = not table.columns.intersection(["response", "answer", *known.task.response_names]).empty
    if not (long or headers or answered or FROM_ZERO in imported.roles):
        headers = texts.text_headers(imported, known)
    if headers:
        if "list" in imported.roles and (column := find_column(imported, imported.roles["list"])):
            table = table.assign(list=table[column])
        if "participant" not in table:
            table = table.assign(participant=row_numbers(table))
        return wide.to_long(imported, table, headers, known.task)

    table = table if ours else trials.one_answer_a_row(table, imported.format)
    stacked = None if ours or "value_1" in table else wide.stacked(table)
    finder = _AnswerFinder(imported, known, ours)
    # Word_1 and word_2 can be columns of one item, so the table as it stands comes first.
    try:
        return finder.answers(table)
    except ColumnError as unclear:
        if stacked is None:
            raise
        try:
            return finder.answers(stacked)
        except ColumnError:
            raise unclear from None


class _AnswerFinder:
    """For a table with a row for each trial."""

    def __init__(self, imported: Imported, known: KnownItems, ours: bool) -> None:
        self.imported, self.known, self.ours = imported, known, ours
        self.task, self.roles = known.task, imported.roles
        self.from_a_tool = imported.format != Format.TABLE
        # These copy the researcher's spreadsheet onto each row, and there `answer` is the right one.
        self.answer_is_key = imported.format in (Format.GORILLA, *PSYCHOPY_FORMATS)

    def answers(self, table: pd.DataFrame) -> pd.DataFrame:
        imported, task = self.imported, self.task
        everything = table = self._with_standard_names(table.reset_index(drop=True))
        remark = ""
        if not set(task.required) <= set(table.columns) or set(ITEM_ROLES) & self.roles.keys():
            table, remark = self._with_items(table)
        elif self.from_a_tool or "trial_type" in table:
            table = table[table[list(task.required)].ne("").any(axis=1)]
        unknown = everything.index.difference(table.index)
        if imported.format in PSYCHOPY_FORMATS and not self.ours:
            table = components.with_answers(imported, table, task)
        table = self._with_response(table)
        if "participant" not in table:
            table = norms.as_norms(imported, table, task)
        if not self.ours:
            table = table[trials.answer_rows(imported, table, task)]
            table = table[trials.main_answers(imported, table, task)]
        table = times.in_milliseconds(imported, table, self.ours)
        unused = everything.drop(index=table.index)
        if remark:
            imported.remarks.append(remark)
            # A question that was not recognised must not hide among the instructions.
            asked = unused.index.isin(unknown) & self._like_answers(unused, table)
            imported.skip("its question or label is not that of an item", *unused["_place"][asked])
            unused = unused[~asked]
        imported.skip(NOT_AN_ANSWER, *unused["_place"])
        needed = ("participant", "response", "_place", *task.required)
        empty = [name for name in table.columns if name not in needed and table[name].eq("").all()]
        return table.drop(columns=["_trial", *([] if self.ours else empty)], errors="ignore")

    @staticmethod
    def _like_answers(rows: pd.DataFrame, answers: pd.DataFrame) -> pd.Series:
        alike = pd.Series(True, rows.index)
        for kind in rows.columns.intersection(
            ["trial_type", "parameter", "phase", "zone_type", "response_type"]
        ):
            alike &= rows[kind].isin(answers[kind].unique())
        return alike

    def _column(self, table: pd.DataFrame, role: str) -> str | None:
        if role not in self.roles:
            return None
        column = find_column(self.imported, self.roles[role])
        alike = (name for name in table.columns if loose_name(name) == loose_name(self.roles[role]))
        return column if column in table else next(alike, None)

    def _with_standard_names(self, table: pd.DataFrame) -> pd.DataFrame:
        roles = [role for role in self.roles if role not in ("participant", *ITEM_ROLES)]
        columns = {role: column for role in roles if (column := self._column(table, role))}
        table = table.drop(columns=list(set(columns.values()))).assign(
            **{role: table[column] for role, column in columns.items()}
        )
        if FROM_ZERO in columns:
            table = table.drop(columns="response", errors="ignore").rename(columns={FROM_ZERO: "response"})
        if self.ours:
            return table
        # MTurk puts Input. before each column of the requester's own file.
        bare = {name: loose_name(name)[6:] for name in table.columns if loose_name(name).startswith("input_")}
        table = _renamed(table, {name: short for name, short in bare.items() if short not in table})
        table = _renamed(table, self.task.rename(table.columns))
        if not self.answer_is_key:
            two_shapes = self.from_a_tool and "response" not in columns
            for alias in table.columns.intersection(ALIASES["response"]):
                table = under_name(table, alias, "response", two_shapes)
        return self._with_listed_values(table)

    def _with_listed_values(self, table: pd.DataFrame) -> pd.DataFrame:
        """Trials that were stored as bare lists."""
        names = {f"value_{number}": name for number, name in enumerate(self.task.listed_as, 1)}
        if not names or not names.keys() <= set(table.columns) or not self.from_a_tool:
            return table
        further = table.filter(regex=r"^value_\d+$").drop(columns=list(names))
        fits = table[list(names)[:-1]].ne("").all(axis=1) & further.eq("").all(axis=1)
        # Any experiment may store lists of this length.
        words = table[fits][list(names)].map(lambda cell: not cell or bool(FEW_WORDS.fullmatch(cell)))
        if not words.all(axis=1).mean() > 0.5:
            return table
        self.imported.remarks.append(
            f"{plural(int(fits.sum()), 'list')} of {len(names)} values taken to be the {self.task.name} "
            f"task's {', '.join(names.values())}. If they are in another order, name each, as in "
            f"{column_flag(self.task.listed_as[0], 'value_2')}."
        )
        values = {name: table[value].where(fits, table.get(name, "")) for value, name in names.items()}
        return table.assign(**values).drop(columns=list(names))

    def _with_items(self, table: pd.DataFrame) -> tuple[pd.DataFrame, str]:
        """The rows whose question or label tells the item, and a remark on where it was found."""
        known = self.known
        question, label = self._column(table, "question"), self._column(table, "label")
        if label and not known.has_labels:
            raise ColumnError(
                self.imported,
                f"nothing says which item each {label} is",
                f"Add --items FILE, a table with the columns label, {', '.join(self.task.required)}.",
            )
        found: dict[str, pd.Series] = {}
        if not label:
            answers = ("participant", "response", "_place", "_trial")
            asking = [question] if question else table.columns.difference(answers, sort=False)
            found = _recognised(table, list(asking), known.by_question)
        role = "question" if found else "label"
        if not found and known.has_labels:
            usual = table.columns.intersection([*LABELS, *TOOLS_LABELS])
            found = _recognised(table, [label] if label else list(usual), known.by_label)
            # PCIbex numbers its items itself, so there the same name proves nothing.
            if known.label_column in found and self.imported.format != Format.PCIBEX:
                found = {known.label_column: found[known.label_column]}
        if not found and not label:
            role, found = "text", texts.text_rows(self.imported, table, question, known)
        if not found:
            raise self._no_items(table)
        column = max(found, key=lambda name: len(found[name]))
        items = found[column]
        if _disagree(list(found.values()), self.task):
            raise ColumnError(
                self.imported,
                f"the columns {listed(found)} name different items",
                f"Add {' or '.join(column_flag(role, name) for name in list(found)[:6])}",
            )
        if role == "question":  # Blocks of trials may each keep their question under another name.
            items = pd.concat(found.values())
            items, column = items[~items.index.duplicated()].sort_index(), listed(found)
        fields = pd.DataFrame(items.tolist(), items.index, dtype=str)
        table = table.loc[items.index]
        # The file's own key or factor stays where the items file has none.
        given = {name: cells.where(cells != "", table.get(name, "")) for name, cells in fields.items()}
        return table.assign(**given), f"items were recognised by the {role} in {column}."

    def _no_items(self, table: pd.DataFrame) -> ColumnError:
        missing = [name for name in self.task.required if name not in table]
        also = [] if "response" in table or self.imported.one_row_a_person else ["response"]
        return ColumnError(
            self.imported,
            f"no column named {listed([*missing, *also])}, and no question or label that tells an item",
            "If the items are in columns of their own, add "
            + " ".join(column_flag(name, "COLUMN") for name in (*missing, *also)),
            f"If a column holds their labels, add {column_flag('label', 'COLUMN')} --items FILE, where "
            f"FILE has the columns label, {', '.join(self.task.required)}.",
            "If each item has a column, add --items FILE with the columns' names as labels.",
            f"It was read as {self.task.name}. The tasks are {joined(TASKS)}: name another with --task NAME.",
        )

    def _with_response(self, table: pd.DataFrame) -> pd.DataFrame:
        if "response" in self.roles and "response_name" in table:
            wanted = table["response_name"].map(loose_name) == loose_name(self.roles["response"])
            if wanted.any():
                return table[wanted | table["response_name"].eq(TIMED_OUT)]
        if "response" in table:
            return table
        likely = [name for name in table.columns if loose_name(name).startswith("answer_")]
        if self.from_a_tool or "parameter" in table:
            likely = likely or list(table.columns.intersection(["value", "field_value"]))
        means = norms.MEAN_NAMES * ("participant" not in table)
        usual = [name for name in table.columns if name in (*self.task.response_names, *means)]
        likely = [name for name in usual or likely if not filled(table[name]).empty]
        if len(likely) == 1:
            self.imported.remarks += [f"Answers were read from {likely[0]}."] * bool(usual)
            return table.rename(columns={likely[0]: "response"})
        raise ColumnError(
            self.imported,
            "no column named response",
            f"Add {' or '.join(column_flag('response', name) for name in likely[:6] or ['COLUMN'])}",
        )


def _renamed(table: pd.DataFrame, names: Mapping[str, str]) -> pd.DataFrame:
    names = {old: new for old, new in names.items() if old in table}
    replaced = table.columns.intersection(list(names.values())).difference(list(names))
    return table.drop(columns=[old for old, new in names.items() if new in replaced]).rename(columns=names)


def _recognised(
    table: pd.DataFrame, columns: list[str], read: Callable[[str], Fields | None]
) -> dict[str, pd.Series]:
    """For each column that names any item, the item of each row that does."""
    found = {}
    for column in columns:
        if items := {text: item for text in table[column].unique() if (item := read(text))}:
            cells = table[column][table[column].isin(items)]
            found[column] = pd.Series([items[text] for text in cells.tolist()], cells.index, dtype=object)
    return found


def _disagree(columns: list[pd.Series], task: Task) -> bool:
    firsts: dict[object, list[str]] = {}
    for items in columns if len(columns) > 1 else ():
        for row, item in items.items():
            terms = [item[name].casefold() for name in task.required]
            if firsts.setdefault(row, terms) != terms:
                return True
    return False
