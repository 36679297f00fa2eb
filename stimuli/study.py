"""A study: its folder, its task and its items."""

import os
from collections.abc import Collection
from functools import cached_property
from pathlib import Path

import pandas as pd

from stimuli.answers import decisions
from stimuli.exclusions import Rules
from stimuli.folder import StudyFolder
from stimuli.items import build_items, item_columns, placed_questions, placed_rows, with_questions
from stimuli.support.errors import UserError, notes_withheld
from stimuli.support.files import find_file, namesakes, note_unread
from stimuli.support.prose import nearest
from stimuli.support.tables import read_table
from stimuli.tasks import TASKS, Item, task_sections
from stimuli.templates import DEFAULT_TEMPLATE, TEMPLATES


class Study(StudyFolder):
    def __init__(self, folder: Path, columns: Collection[str] = (), borrowed: bool = False) -> None:
        """The `columns` of answers from elsewhere stand in for the items', if it has none of its own."""
        super().__init__(folder, task_sections(), borrowed)
        if (name := self.header.task.strip().casefold()) not in TASKS:
            raise UserError(
                f"{self.settings_path}, task: unknown task '{name}'. Did you mean '{nearest(name, TASKS)}'?"
            )
        self.task = TASKS[name]
        if borrowed and not self.task.lends_template:
            self.settings = {"exclusions": {"max_unanswered": -1}}
        renamed = self.task.rename(columns)
        answered = {renamed.get(column, column) for column in columns}
        self.task = self.task.fitted(self, lambda: answered if borrowed else self._columns() or answered)
        self.rules = self.section("exclusions", Rules)
        self.decisions_path = folder / decisions.FILE if self.task.typed else None

    @classmethod
    def template(cls, name: str = DEFAULT_TEMPLATE, columns: Collection[str] | None = None) -> "Study":
        """A built-in template, to read from. Nothing may be written to its folder.

        With the `columns` of answers from elsewhere, it is `borrowed` for them.
        """
        study = cls(TEMPLATES[name], columns or (), borrowed=columns is not None)
        study.decisions_path = None
        return study

    def borrow_models(self, lender: StudyFolder) -> None:
        """A borrowed template runs another study's models, whose files lie in that study's folder."""
        self.folder, self.settings_path = lender.folder, lender.settings_path
        self.settings = self.settings | {"models": lender.settings.get("models", {})}

    def settle_decisions(self, elsewhere: Path | None = None) -> None:
        """Reads the decisions on typed answers once for a whole analysis, and refuses a damaged file.

        Answers that come without a study folder keep theirs in the folder `elsewhere`.
        """
        if elsewhere is not None and self.task.typed:
            self.decisions_path = elsewhere / decisions.FILE
        if self.decisions_path:
            note_unread(self.decisions_path, namesakes(self.decisions_path))
            self.lexicon.decisions = decisions.read_decisions(self.decisions_path)

    @cached_property
    def item_files(self) -> list[Path]:
        if self.borrowed and not self.task.lends_template:
            return []
        paths = [path for name in self.task.item_files if (path := find_file(self.folder / name)).exists()]
        if self.header.items:
            named = self.folder / os.path.expanduser(self.header.items)  # noqa: PTH111  # Path's raises.
            if not os.path.isfile(named):  # noqa: PTH113
                raise UserError(
                    f"{self.settings_path}, items: no file {named}. Give its path from the study folder."
                )
            if not any(named.samefile(path) for path in paths):
                paths.append(named)
        return paths

    def _columns(self) -> set[str]:
        with notes_withheld():  # They are given when the items are read.
            tables = [read_table(path, item_columns(self.task)) for path in self.item_files]
        return {self.task.rename(table.columns).get(name, name) for table in tables for name in table}

    @cached_property
    def _questions(self) -> dict[Path, list[tuple[str, Item]]]:
        return {path: found for path in self.item_files if (found := placed_questions(path, self.task))}

    @cached_property
    def questions(self) -> pd.DataFrame:
        """`item`, `section` and the key of each line of a benchmark, and of test items with a section."""
        columns = ["item", "section", self.task.key]
        lines = pd.DataFrame([row for rows in self._questions.values() for _, row in rows], columns=columns)
        tests = self._items[self._items["kind"] == "test"].reindex(columns=columns, fill_value="")
        others = tests[tests[columns].ne("").all(axis=1) & ~tests["item"].isin(set(lines["item"]))]
        return pd.concat([lines, others], ignore_index=True).astype(str)

    @cached_property
    def _items(self) -> pd.DataFrame:
        rows: list[tuple[str, Item]] = [("the generated items", row) for row in self.task.generate(self)]
        for path in self.item_files:
            if path not in self._questions:
                rows += placed_rows(path, self.task)
        items = build_items(rows, self.task, self)
        if self._questions:
            items = with_questions(
                items, [row for found in self._questions.values() for row in found], self.task, self
            )
        return items

    @property
    def has_items(self) -> bool:
        return not self._items.empty

    @cached_property
    def items(self) -> pd.DataFrame:
        """Every item of the study, with its current key."""
        items = self._items
        if not items["kind"].eq("test").any():
            raise UserError(
                f"{self.folder}: the study has no test items. Add rows of kind test to items.csv"
                f"{self.task.how_to_generate and ', or '}{self.task.how_to_generate}."
            )
        return items

    def with_current_keys(self, trials: pd.DataFrame) -> pd.DataFrame:
        """Stored trials keep the key they were shown with; one corrected since then takes its place."""
        key = self.task.key
        current = trials["item"].map(self.items.set_index("item")[key])
        return trials.assign(**{key: current.where(current.fillna("") != "", trials[key])})
