"""What the commands and the dashboard need of a folder that can be served."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

import pandas as pd
import sqlalchemy as sa
from flask import Flask

from experiment.store.database import Database, database_exists
from experiment.store.ownership import claim
from stimuli.support.errors import NobodyYet

Files = dict[str, str | bytes]


@dataclass(frozen=True)
class Roster:
    people: pd.DataFrame
    """A row a person, previews aside, with nothing that identifies them.

    `participant` is a label. `wave` and `simulated` say whose places they compete for, and `list` which
    cell they are in (missing if none). `status` is a `schema.Status` or "dropped", and `reasons` lists why
    they are excluded. `answered` counts their stored trials, `minutes` is how long a finisher took, and
    `flags` names their quality flags, separated by spaces.
    """
    lists: list[int | str]
    per_list: int
    """The target on each list; 0 for none."""
    wave: str
    """The wave that newcomers join."""


@dataclass(frozen=True)
class Export:
    files: Mapping[str, str | bytes]
    """Each file's content by its name. The first holds the trials."""
    summary: str
    folder: str = ""
    """Where in exports/ it goes by default."""
    notes: tuple[str, ...] = ()


def open_database(url: sa.URL, folder: Path, create: bool) -> Database:
    if not create and not database_exists(url):
        raise NobodyYet(
            f"{folder}: nobody has taken this study yet. "
            "Run `yoked serve`, or rehearse with `yoked simulate`."
        )
    return Database(url)


class Site(ABC):
    folder: Path
    title: str
    task: str
    formats: tuple[str, ...]
    """What it can be exported as. The first is the default."""
    default_port: int = 8000
    behind_proxy: bool = False

    @property
    def data_folder(self) -> Path:
        return self.folder / "data"

    def open_store(self, create: bool = False) -> Database:
        with ExitStack() as unless_refused:
            database = unless_refused.enter_context(open_database(self.store_url(), self.folder, create))
            claim(database, self.folder, self.title, self.task, self.recognises)
            unless_refused.pop_all()
        return database

    def traces(self, database: Database, label: str) -> list[str]:
        """Where else in the folder this person's answers are quoted, in sentences."""
        return []

    def open_and_export(self, format: str, recruiter_ids: bool) -> Export:
        with self.open_store() as database:
            return self.export(database, format, recruiter_ids)

    @abstractmethod
    def store_url(self) -> sa.URL: ...

    @abstractmethod
    def recognises(self, connection: sa.Connection) -> bool:
        """Whether the real people in a database, if there are any, can have taken this study."""

    @abstractmethod
    def create_app(self, database: Database) -> Flask:
        """The participants' side, with `security.guard` applied."""

    @abstractmethod
    def launch_notes(self) -> list[str]:
        """What the researcher should know before serving. Raises UserError if it must not be served."""

    @abstractmethod
    def links(self, database: Database, address: str) -> dict[str, str]:
        """The addresses to give out, by purpose, when the server listens at `address`."""

    @abstractmethod
    def roster(self, database: Database) -> Roster: ...

    @abstractmethod
    def export(self, database: Database, format: str, recruiter_ids: bool) -> Export:
        """One consistent snapshot."""

    @abstractmethod
    def find(self, database: Database, who: str) -> list[str]:
        """The labels of the records that belong to a label or a recruiter's id."""

    @abstractmethod
    def resume_link(self, database: Database, label: str, address: str) -> str:
        """A secret link that opens this record in any browser. With no `address`, the site's own."""

    @abstractmethod
    def forget(self, database: Database, label: str) -> None:
        """Erases all of a record but what payment needs."""
