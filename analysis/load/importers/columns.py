"""Which of other people's columns holds what: their usual names, and the user's own choices."""

import shlex
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import pandas as pd

from analysis.load.importers.base import Imported
from stimuli.items import item_columns
from stimuli.study import Study
from stimuli.support.errors import UserError
from stimuli.support.files import File
from stimuli.support.prose import nearest, plural
from stimuli.support.tables import column_name
from stimuli.support.toml import Section
from stimuli.tasks import TASKS, Task

ALIASES = {
    "participant": (
        *("participant_id", "participantid", "subject", "subject_id", "subjectid", "subj"),
        *("worker_id", "workerid", "prolific_pid", "prolific_id"),
    ),
    "response": ("answer",),
    "rt_ms": ("rt",),
}
KNOWN = (*ALIASES, *(alias for aliases in ALIASES.values() for alias in aliases))
POINTERS = ("question", "label")
"""Roles that point at a column from which the item is worked out."""
MOST_SHOWN = 60


class ImportSettings(Section):
    """The [import] section of study.toml."""

    columns: dict[str, str] = {}


@dataclass(frozen=True)
class Options:
    """--column and --items."""

    columns: Mapping[str, str] = field(default_factory=dict)
    items: File | None = None

    @classmethod
    def parse(cls, columns: Sequence[str], items: Path | None) -> "Options":
        chosen: dict[str, str] = {}
        for entry in columns:
            role, _, name = (part.strip() for part in entry.partition("="))
            if not name:
                raise UserError(f"--column {entry}: write ROLE=COLUMN, such as response=Answer.text.")
            if chosen.setdefault(column_name(role), name) != name:
                raise UserError(f"--column {entry}: {role} is already {chosen[column_name(role)]}. Keep one.")
        return cls(chosen, items)

    def __post_init__(self) -> None:
        _check_roles(self.columns, "--column")


class Unclear(UserError):
    """The file was read, but it is not clear where its answers are."""

    def __init__(self, imported: Imported, cause: str, *options: str) -> None:
        self.cause, self.fix = cause, "\n".join(options)
        super().__init__(
            f"{imported.path}: {cause}. Its columns, with example values:\n{shown(imported)}\n{self.fix}"
        )


def saved_choices(study: Study) -> dict[str, str]:
    columns = study.section("import", ImportSettings).columns
    _check_roles(columns, f"{study.settings_path}, [import.columns]")
    return columns


def _check_roles(columns: Mapping[str, str], place: str) -> None:
    of_items = (name for task in TASKS.values() for name in item_columns(task)[1:])
    roles = (*ALIASES, *POINTERS, "list", *of_items)
    for role in columns:
        if role not in roles:
            meant = "label" if role == "item" else nearest(role, roles)
            raise UserError(f"{place} {role}: not a role that a column can have. Did you mean '{meant}'?")


def expected_names(tasks: Iterable[Task]) -> tuple[str, ...]:
    return (*KNOWN, *(name for task in tasks for name in item_columns(task)))


def loosely(name: str) -> str:
    """`Answer.text`, `answer text` and `ANSWER_TEXT` are one name."""
    return column_name(name.replace(".", " "))


def named(imported: Imported, name: str) -> str | None:
    """The column that a user means, by its name or by its question."""
    if column_name(name) in imported.table:
        return column_name(name)
    wanted = loosely(name)
    for column in imported.table.columns:
        if wanted in (loosely(column), loosely(imported.questions.get(column, column))):
            return str(column)
    return None


def option(role: str, column: str) -> str:
    return f"--column {shlex.quote(f'{role}={column}')}"


def shown(imported: Imported) -> str:
    """A line for each column: its name, its question if it has one, and some of its values."""
    table, lines = imported.table, []
    columns = table.columns[:MOST_SHOWN]
    width = min(max(map(len, columns), default=0), 28)
    for column in columns:
        question = imported.questions.get(column, column)
        asked = "" if loosely(question) == loosely(column) else f"({_short(question, 50)}) "
        values = [_short(cell, 28) for cell in filled(table[column]).unique()[:3]]
        lines.append(f"  {_short(column, 200):{width}}  {asked}{' | '.join(values) or '(empty)'}")
    if more := len(table.columns) - len(columns):
        lines.append(f"  and {plural(more, 'more column')}")
    return "\n".join(lines)


def filled(cells: pd.Series) -> pd.Series:
    return cells[cells.str.strip() != ""]


def _short(text: str, most: int) -> str:
    """On one line, and without the control characters that a terminal would obey."""
    text = " ".join("".join(char if char.isprintable() else " " for char in text[: 10 * most]).split())
    return text if len(text) <= most else text[: most - 3] + "..."
