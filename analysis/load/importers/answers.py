"""Finding the participant, the item and the answer in an export's table."""

from collections.abc import Callable, Mapping

import pandas as pd

from analysis.load.importers import surveys, wide
from analysis.load.importers.base import Imported
from analysis.load.importers.columns import ALIASES, POINTERS, Unclear, filled, loosely, named, option
from analysis.load.importers.formats import pcibex, plain
from analysis.load.importers.participants import row_numbers
from analysis.load.importers.questions import LABELS, Catalogue, Fields
from analysis.load.importers.surveys import NOT_AN_ANSWER
from stimuli.items import item_columns
from stimuli.support.prose import listed
from stimuli.tasks import Task

# Where tools put a label, beside the names that an items file may use.
TOOLS_LABELS = ("response_name", "field_name", "trialid", "trial_id", "stimulus", "type", "group")


def is_ours(table: pd.DataFrame, task: Task) -> bool:
    """Whether yoked wrote the table, so that nothing in it is to be guessed."""
    return {"participant", "response", *item_columns(task)} <= set(table.columns)


def find_answers(imported: Imported, catalogue: Catalogue, chosen: Mapping[str, str]) -> pd.DataFrame:
    """A row an answer, with `participant`, `response`, the item's columns and `_row`, where it came from.

    Rows that hold no answer are counted in `imported`. Raises Unclear if the user has to name a column.
    """
    table = imported.table.assign(_row=imported.table.index.astype(object))
    ours = is_ours(table, catalogue.task)
    renamed = catalogue.task.rename(table.columns)
    tidy = set(catalogue.task.required) <= {renamed.get(name, name) for name in table.columns}
    long = tidy or not {"response", *POINTERS}.isdisjoint(chosen)
    headers = {} if long else wide.item_headers(imported, table.columns.drop("_row"), catalogue)
    if headers:
        if "list" in chosen and (column := named(imported, chosen["list"])):
            table = table.assign(list=table[column])
        if "participant" not in table:
            table = table.assign(participant=row_numbers(table))
        return wide.lengthened(imported, table, headers, catalogue.task)

    table = table if ours else surveys.one_answer_a_row(imported, table)
    stacked = None if ours or "value_1" in table else wide.stacked(table)
    search = _Search(imported, catalogue, chosen, ours)
    # Word_1 and word_2 can be columns of one item, so the table as it stands comes first.
    try:
        return search.answers(table)
    except Unclear as unclear:
        if stacked is None:
            raise
        try:
            return search.answers(stacked)
        except Unclear:
            raise unclear from None


class _Search:
    """In a table with a row for each trial."""

    def __init__(
        self, imported: Imported, catalogue: Catalogue, chosen: Mapping[str, str], ours: bool
    ) -> None:
        self.imported, self.catalogue, self.chosen, self.ours = imported, catalogue, chosen, ours
        self.task = catalogue.task

    def answers(self, table: pd.DataFrame) -> pd.DataFrame:
        imported, task = self.imported, self.task
        everything = table = self._with_our_names(table.reset_index(drop=True))
        remark = ""
        if not set(task.required) <= set(table.columns) or set(POINTERS) & self.chosen.keys():
            table, remark = self._with_items(table)
        elif imported.format != plain.FORMAT or "trial_type" in table:
            table = table[table[list(task.required)].ne("").any(axis=1)]
        unknown = everything.index.difference(table.index)
        table = self._with_response(table)
        if "participant" not in table:
            raise Unclear(
                imported,
                "no column named participant",
                f"Add {option('participant', 'COLUMN')}, or {option('participant', 'file')} if each file "
                "is one person's.",
            )
        if not self.ours:
            table = table[surveys.answer_rows(imported, table, task)]
            table = table[surveys.main_answers(imported, table, task)]
        unused = everything.drop(index=table.index)
        if remark:
            imported.remarks.append(remark)
            # A question that was not recognised must not hide among the instructions.
            asked = unused.index.isin(unknown) & self._like_answers(unused, table)
            imported.skip("its question or label is not that of an item", *unused["_row"][asked])
            unused = unused[~asked]
        imported.skip(NOT_AN_ANSWER, *unused["_row"])
        needed = ("participant", "response", "_row", *task.required)
        empty = [name for name in table.columns if name not in needed and table[name].eq("").all()]
        return table.drop(columns=["_trial", *([] if self.ours else empty)], errors="ignore")

    @staticmethod
    def _like_answers(rows: pd.DataFrame, answers: pd.DataFrame) -> pd.Series:
        alike = pd.Series(True, rows.index)
        for kind in rows.columns.intersection(["trial_type", "parameter", "phase"]):
            alike &= rows[kind].isin(answers[kind].unique())
        return alike

    def _column(self, table: pd.DataFrame, role: str) -> str | None:
        if role not in self.chosen:
            return None
        column = named(self.imported, self.chosen[role])
        alike = (name for name in table.columns if loosely(name) == loosely(self.chosen[role]))
        return column if column in table else next(alike, None)

    def _with_our_names(self, table: pd.DataFrame) -> pd.DataFrame:
        roles = [role for role in self.chosen if role not in ("participant", *POINTERS)]
        columns = {role: column for role in roles if (column := self._column(table, role))}
        table = table.drop(columns=list(set(columns.values()))).assign(
            **{role: table[column] for role, column in columns.items()}
        )
        if self.ours:
            return table
        # MTurk puts Input. before each column of the requester's own file.
        bare = {name: loosely(name)[6:] for name in table.columns if loosely(name).startswith("input_")}
        table = _renamed(table, {name: short for name, short in bare.items() if short not in table})
        table = _renamed(table, self.task.rename(table.columns))
        records = self.imported.format != plain.FORMAT
        for role in ("response", "rt_ms"):
            for alias in table.columns.intersection(ALIASES[role]):
                if role not in table:
                    table = table.rename(columns={alias: role})
                elif records and role not in columns and table[role][table[alias] != ""].eq("").all():
                    # Records of two shapes in one file.
                    table[role] = table[role].where(table[alias] == "", table[alias])
                    table = table.drop(columns=alias)
        return self._with_lists(table)

    def _with_lists(self, table: pd.DataFrame) -> pd.DataFrame:
        """Trials that were stored as bare lists."""
        names = {f"value_{number}": name for number, name in enumerate(self.task.listed_as, 1)}
        if not names or not names.keys() <= set(table.columns) or self.imported.format == plain.FORMAT:
            return table
        beyond = table.filter(regex=r"^value_\d+$").drop(columns=list(names))
        fits = table[list(names)[:-1]].ne("").all(axis=1) & beyond.eq("").all(axis=1)
        values = {name: table[place].where(fits, table.get(name, "")) for place, name in names.items()}
        return table.assign(**values).drop(columns=list(names))

    def _with_items(self, table: pd.DataFrame) -> tuple[pd.DataFrame, str]:
        """The rows whose question or label tells the item, and a remark on where it was found."""
        catalogue = self.catalogue
        question, label = self._column(table, "question"), self._column(table, "label")
        if label and not catalogue.has_labels:
            raise Unclear(
                self.imported,
                f"nothing says which item each {label} is",
                f"Add --items FILE, a table with the columns label, {', '.join(self.task.required)}.",
            )
        found: dict[str, pd.Series] = {}
        if not label:
            answers = ("participant", "response", "_row", "_trial")
            asking = [question] if question else table.columns.difference(answers, sort=False)
            found = _recognised(table, list(asking), catalogue.by_question)
        role = "question" if found else "label"
        if not found and catalogue.has_labels:
            usual = table.columns.intersection([*LABELS, *TOOLS_LABELS])
            found = _recognised(table, [label] if label else list(usual), catalogue.by_label)
            # PCIbex numbers its items itself, so there the same name proves nothing.
            if catalogue.label_column in found and self.imported.format != pcibex.FORMAT:
                found = {catalogue.label_column: found[catalogue.label_column]}
        if not found:
            raise self._no_items(table)
        column = max(found, key=lambda name: len(found[name]))
        items = found[column]
        if _disagree(list(found.values()), self.task):
            raise Unclear(
                self.imported,
                f"the columns {listed(found)} name different items",
                f"Add {' or '.join(option(role, name) for name in list(found)[:6])}",
            )
        if role == "question":  # Blocks of trials may each keep their question under another name.
            items = pd.concat(found.values())
            items, column = items[~items.index.duplicated()].sort_index(), listed(found)
        fields = pd.DataFrame(items.tolist(), items.index, dtype=str)
        table = table.loc[items.index]
        # The file's own key or factor stays where the items file has none.
        given = {name: cells.where(cells != "", table.get(name, "")) for name, cells in fields.items()}
        return table.assign(**given), f"items were recognised by the {role} in {column}."

    def _no_items(self, table: pd.DataFrame) -> Unclear:
        missing = [name for name in self.task.required if name not in table]
        also = [] if "response" in table or self.imported.one_row_a_person else ["response"]
        return Unclear(
            self.imported,
            f"no column named {listed([*missing, *also])}, and no question or label that tells an item",
            "If the items are in columns of their own, add "
            + " ".join(option(name, "COLUMN") for name in (*missing, *also)),
            f"If a column holds their labels, add {option('label', 'COLUMN')} --items FILE, where FILE has "
            f"the columns label, {', '.join(self.task.required)}.",
            "If each item has a column, add --items FILE with the columns' names as labels.",
        )

    def _with_response(self, table: pd.DataFrame) -> pd.DataFrame:
        if "response" in self.chosen and "response_name" in table:
            wanted = table["response_name"].map(loosely) == loosely(self.chosen["response"])
            if wanted.any():
                return table[wanted]
        if "response" in table:
            return table
        likely = [name for name in table.columns if loosely(name).startswith("answer_")]
        if self.imported.format != plain.FORMAT or "parameter" in table:
            likely = likely or list(table.columns.intersection(["value", "field_value"]))
        likely = [name for name in likely if not filled(table[name]).empty]
        if len(likely) == 1:
            return table.rename(columns={likely[0]: "response"})
        raise Unclear(
            self.imported,
            "no column named response",
            f"Add {' or '.join(option('response', name) for name in likely[:6] or ['COLUMN'])}",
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
