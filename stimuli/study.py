"""The study folder."""

import os
from functools import cached_property
from pathlib import Path
from typing import Literal

import pandas as pd
from pydantic import Field, field_validator

from stimuli import decisions
from stimuli.errors import UserError, nearest
from stimuli.exclusions import Rules
from stimuli.finding import find_file, namesakes, note_unread
from stimuli.items import build_items, placed_questions, placed_rows, with_questions
from stimuli.lexicon import Lexicon, read_lexicon
from stimuli.quantifiers import Quantifiers, read_quantifiers
from stimuli.settings import Section, SectionT, known_spelling, read_toml, validate
from stimuli.tasks import TASKS, Item, Task

FORMAT = 1
TEMPLATES = Path(__file__).parent / "templates"
# Each is validated by the package that uses it; they are named here only to catch misspellings.
SECTIONS = (
    "design",
    "quantifiers",
    "verification",
    "exclusions",
    "experiment",
    "recruiter",
    "prolific",
    "questions",
    "wording",
    "models",
    "analysis",
    "import",
)


class Header(Section):
    format: int
    title: str = "Study"
    task: str = "analogy"
    seed: int = Field(1, ge=0, lt=2**32)
    items: str = ""

    @field_validator("task")
    @classmethod
    def _known_task(cls, name: str) -> str:
        if (name := name.strip().casefold()) not in TASKS:
            raise ValueError(f"unknown task '{name}'. Did you mean '{nearest(name, TASKS)}'?")
        return name


class Design(Section):
    lists: int = Field(5, ge=1, le=1000)
    order: Literal["fixed", "per-participant"] = "fixed"


class Study:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.settings_path = folder / "study.toml"
        if not self.settings_path.is_file():
            if misnamed := [path for path in namesakes(self.settings_path) if path.is_file()]:
                raise UserError(f"{misnamed[0]}: the settings must be called study.toml. Rename the file.")
            raise UserError(
                f"{folder}: no study.toml here. Name a study folder, or make one with `yoked new DIR`."
            )
        try:
            self.settings = known_spelling(read_toml(self.settings_path), (*Header.model_fields, *SECTIONS))
        except ValueError as error:
            raise UserError(f"{self.settings_path}: {error}") from error
        self._check_outline()
        top = {key: value for key, value in self.settings.items() if key not in SECTIONS}
        header = validate(Header, top, self.settings_path)
        self.title, self.seed = header.title, header.seed
        self._named_items = header.items
        self.task: Task = TASKS[header.task]
        self.design = self.section("design", Design)
        self.rules = self.section("exclusions", Rules)
        self.decisions_path = folder / decisions.FILE if self.task.typed else None

    def _check_outline(self) -> None:
        if type(self.settings.get("format")) is int and self.settings["format"] != FORMAT:
            raise UserError(
                f"{self.settings_path}: format = {self.settings['format']!r}, but this version of yoked "
                f"reads format {FORMAT}. Upgrade yoked, or correct the number."
            )
        known = (*Header.model_fields, *SECTIONS)
        for key in self.settings:
            if key not in known:
                raise UserError(
                    f"{self.settings_path}: unknown key '{key}'. Did you mean '{nearest(key, known)}'?"
                )

    @classmethod
    def template(cls, name: str = "analogies") -> "Study":
        """A built-in template, to read from. Nothing may be written to its folder."""
        study = cls(TEMPLATES / name)
        study.decisions_path = None
        return study

    def section(self, name: str, kind: type[SectionT]) -> SectionT:
        return validate(kind, self.settings.get(name, {}), self.settings_path, name)

    @property
    def data_folder(self) -> Path:
        return self.folder / "data"

    @property
    def answered_marker(self) -> Path:
        """The store creates this once a real person has answered, which `stimuli` cannot ask it."""
        return self.data_folder / "real-people-have-answered"

    @cached_property
    def words_path(self) -> Path:
        return find_file(self.folder / "words.csv")

    @cached_property
    def lexicon(self) -> Lexicon:
        path = self.words_path
        words = read_lexicon(path).words if path.exists() else []
        return Lexicon(words, decisions.LiveDecisions(self.decisions_path) if self.decisions_path else None)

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
    def quantifiers(self) -> Quantifiers:
        return read_quantifiers(self)

    @cached_property
    def item_files(self) -> list[Path]:
        paths = [path for name in self.task.item_files if (path := find_file(self.folder / name)).exists()]
        if self._named_items:
            named = self.folder / os.path.expanduser(self._named_items)  # noqa: PTH111  # Path's raises.
            if not os.path.isfile(named):  # noqa: PTH113
                raise UserError(
                    f"{self.settings_path}, items: no file {named}. Give its path from the study folder."
                )
            if not any(named.samefile(path) for path in paths):
                paths.append(named)
        return paths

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
        items = build_items(rows, self)
        if self._questions:
            items = with_questions(items, [row for found in self._questions.values() for row in found], self)
        return items

    @cached_property
    def items(self) -> pd.DataFrame:
        """Every item of the study, with its current key."""
        items = self._items
        if not items["kind"].eq("test").any():
            raise UserError(
                f"{self.folder}: the study has no test items. Add rows of kind test to items.csv or, for "
                "analogies, give words.csv two domains that share two combinations of force and polarity; "
                "for verification, name a form in [verification] forms."
            )
        return items

    def with_current_keys(self, trials: pd.DataFrame) -> pd.DataFrame:
        """Stored trials keep the key they were shown with; one corrected since then takes its place."""
        key = self.task.key
        current = trials["item"].map(self.items.set_index("item")[key])
        return trials.assign(**{key: current.where(current.fillna("") != "", trials[key])})
