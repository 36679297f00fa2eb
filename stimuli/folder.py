"""A study folder's settings, words and pages: all that a task needs to make its items."""

import re
from collections.abc import Collection, Mapping
from functools import cached_property
from pathlib import Path
from typing import Any, Literal

from pydantic import Field

from stimuli.answers import decisions
from stimuli.answers.lexicon import Lexicon, read_lexicon
from stimuli.support.errors import UserError
from stimuli.support.files import find_file, namesakes, read_text
from stimuli.support.prose import nearest
from stimuli.support.toml import Section, SectionT, known_spelling, read_toml, validate

FORMAT = 1
ID_FILE = ".study-id"
# Each is validated by the package that uses it; they are named here only to catch misspellings.
SECTIONS = (
    *("design", "exclusions", "experiment", "recruiter", "prolific", "questions", "wording", "models"),
    *("analysis", "import"),
)

MAX_PAGE_BYTES = 2**20


class Header(Section):
    format: int
    title: str = "Study"
    task: str = "analogy"
    seed: int = Field(1, ge=0, lt=2**32)
    items: str = ""


class DesignSettings(Section):
    lists: int = Field(5, ge=1, le=1000)
    order: Literal["fixed", "per-participant"] = "fixed"


class PageLanguage(Section):
    language: str = "en"


class StudyFolder:
    def __init__(self, folder: Path, task_sections: Collection[str], borrowed: bool = False) -> None:
        """`task_sections` are the further sections of study.toml that tasks have."""
        self.folder = folder
        self.borrowed = borrowed
        """Whether it is a template that stands in for the study of answers collected elsewhere."""
        self.settings_path = folder / "study.toml"
        if not self.settings_path.is_file():
            if misnamed := [path for path in namesakes(self.settings_path) if path.is_file()]:
                raise UserError(f"{misnamed[0]}: the settings must be called study.toml. Rename the file.")
            raise UserError(
                f"{folder}: no study.toml here. Name a study folder, or make one with `yoked new DIR`."
            )
        known = (*Header.model_fields, *SECTIONS, *task_sections)
        try:
            self.settings = known_spelling(read_toml(self.settings_path), known)
        except ValueError as error:
            raise UserError(f"{self.settings_path}: {error}") from error
        self._check_outline(known)
        top = {key: value for key, value in self.settings.items() if key in Header.model_fields}
        self.header = validate(Header, top, self.settings_path)
        self.title, self.seed = self.header.title, self.header.seed
        self.design = self.section("design", DesignSettings)
        self.decisions_path: Path | None = None
        self._wordings: dict[type, Any] = {}

    def _check_outline(self, known: Collection[str]) -> None:
        if type(self.settings.get("format")) is int and self.settings["format"] != FORMAT:
            raise UserError(
                f"{self.settings_path}: format = {self.settings['format']!r}, but this version of yoked "
                f"reads format {FORMAT}. Upgrade yoked, or correct the number."
            )
        for key in self.settings:
            if key not in known:
                raise UserError(
                    f"{self.settings_path}: unknown key '{key}'. Did you mean '{nearest(key, known)}'?"
                )

    def section(self, name: str, kind: type[SectionT]) -> SectionT:
        return validate(kind, self.settings.get(name, {}), self.settings_path, name)

    def wording(self, kind: type[SectionT]) -> SectionT:
        """A task's own keys of [wording]. The section's other keys are the server's to check."""
        if kind not in self._wordings:
            values = self.settings.get("wording", {})
            if isinstance(values, Mapping):
                values = {key: value for key, value in values.items() if key.lower() in kind.model_fields}
            self._wordings[kind] = validate(kind, values, self.settings_path, "wording")
        return self._wordings[kind]

    @property
    def language(self) -> str:
        """For word frequencies: [analysis] frequency_language if that is set, and otherwise the pages'."""
        analysis = self.settings.get("analysis")
        chosen = {key.lower(): value for key, value in analysis.items()} if isinstance(analysis, dict) else {}
        return str(chosen.get("frequency_language") or self.wording(PageLanguage).language)

    def page(self, name: str) -> str:
        """The text of a Markdown page, which people and language models both read, without its comments."""
        path = self.folder / "pages" / f"{name}.md"
        text = re.sub(r"<!--.*?(-->|$)", "", read_text(path, MAX_PAGE_BYTES), flags=re.DOTALL).strip()
        if not text:
            raise UserError(f"{path}: the page is empty. Write what participants should read.")
        return text

    @property
    def data_folder(self) -> Path:
        return self.folder / "data"

    @property
    def plans_folder(self) -> Path:
        return self.folder / "preregistration"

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
