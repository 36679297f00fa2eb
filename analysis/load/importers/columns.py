"""Which of other people's columns holds what: their usual names, and the user's own choices."""

import shlex
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import pandas as pd

from analysis.load.importers.base import Imported
from stimuli.items import DESIGN, item_columns
from stimuli.measures import WORD_POSITION
from stimuli.responses import RATERS
from stimuli.study import Study
from stimuli.support.errors import UserError
from stimuli.support.files import File
from stimuli.support.prose import joined, nearest, plural
from stimuli.support.tables import column_name
from stimuli.support.toml import Section
from stimuli.tasks import TASKS, Task
from stimuli.words import POSITION_NAMES, REGION, WORD

ALIASES = {
    "participant": (
        *("participant_id", "participantid", "subject", "subject_id", "subjectid", "subj"),
        *("worker_id", "workerid", "prolific_pid", "prolific_id"),
    ),
    "response": ("answer",),
    "rt_ms": ("rt", "rt_(ms)", "rt_[ms]", "rt_msec"),
    "rt_s": ("rt_(s)", "rt_[s]", "rt_sec", "rt_secs", "rt_seconds", "rt_(sec)", "rt_(seconds)"),
}
FROM_ZERO = "response_from_0"
"""The role of a response that is a button's place, counted from 0."""
POSITION_FROM_ZERO = "word_position_from_0"
WORD_ROLES = (WORD_POSITION, POSITION_FROM_ZERO, WORD, REGION)
TIME_ROLES = ("rt_ms", "rt_s")
USUAL_NAMES = (*ALIASES, *(alias for aliases in ALIASES.values() for alias in aliases))
ITEM_ROLES = ("question", "label")
"""Roles that point at a column from which the item is worked out."""
BY_POSITION = ("row", "file")
"""What can stand for the participant's column."""
NO_PARTICIPANT = "none"
"""In its place, says that the rows are norms."""
MOST_SHOWN = 60


class ImportSettings(Section):
    """The [import] section of study.toml."""

    columns: dict[str, str] = {}


@dataclass(frozen=True)
class Options:
    """--column, --items and --task."""

    columns: Mapping[str, str] = field(default_factory=dict)
    items: File | None = None
    task: str = ""

    @classmethod
    def parse(cls, columns: Sequence[str], items: Path | None, task: str | None = None) -> "Options":
        chosen: dict[str, str] = {}
        for entry in columns:
            role, _, name = (part.strip() for part in entry.partition("="))
            if not name:
                raise UserError(f"--column {entry}: write ROLE=COLUMN, such as response=Answer.text.")
            if chosen.setdefault(column_name(role), name) != name:
                raise UserError(f"--column {entry}: {role} is already {chosen[column_name(role)]}. Keep one.")
        return cls(chosen, items, (task or "").strip().casefold())

    def __post_init__(self) -> None:
        _check_roles(self.columns, "--column")
        if self.task and self.task not in TASKS:
            raise UserError(
                f"--task {self.task}: unknown task. Did you mean '{nearest(self.task, TASKS)}'? There are "
                f"{joined(TASKS)}."
            )


class ColumnError(UserError):
    """The file was read, but it is not clear where its answers are."""

    def __init__(self, imported: Imported, cause: str, *fixes: str) -> None:
        self.cause, self.fix = cause, "\n".join(fixes)
        examples = column_examples(imported)
        super().__init__(
            f"{imported.path}: {cause}. Its columns, with example values:\n{examples}\n{self.fix}"
        )


def saved_choices(study: Study) -> dict[str, str]:
    columns = study.section("import", ImportSettings).columns
    _check_roles(columns, f"{study.settings_path}, [import.columns]")
    return columns


def _check_roles(columns: Mapping[str, str], place: str) -> None:
    of_items = (name for task in TASKS.values() for name in (*item_columns(task)[1:], *task.further_columns))
    roles = (*ALIASES, FROM_ZERO, *ITEM_ROLES, *WORD_ROLES, "list", RATERS, *DESIGN, *of_items)
    for role in columns:
        if role not in roles:
            meant = "label" if role == "item" else nearest(role, roles)
            raise UserError(f"{place} {role}: not a role that a column can have. Did you mean '{meant}'?")


def expected_names(tasks: Iterable[Task]) -> tuple[str, ...]:
    of_items = (name for task in tasks for name in (*item_columns(task), *task.further_columns))
    return (*USUAL_NAMES, *POSITION_NAMES, WORD, *of_items)


def loose_name(name: str) -> str:
    """`Answer.text`, `answer text` and `ANSWER_TEXT` are one name."""
    return column_name(name.replace(".", " "))


def find_column(imported: Imported, name: str) -> str | None:
    """The column that a user means, by its name or by its question."""
    if column_name(name) in imported.table:
        return column_name(name)
    wanted = loose_name(name)
    for column in imported.table.columns:
        if wanted in (loose_name(column), loose_name(imported.questions.get(column, column))):
            return str(column)
    return None


def can_have_role(export: Imported, role: str, name: str) -> bool:
    """Whether the name is a column's, that of a numbered set of columns, or that of a survey's question."""
    table, wanted = export.table, loose_name(name)
    if find_column(export, name) or (role == "participant" and name in (*BY_POSITION, NO_PARTICIPANT)):
        return True
    if role != "participant" and wanted in (loose_name(each.rstrip("0123456789")) for each in table.columns):
        return True
    if role not in ("participant", "response") or "response" not in table:
        return False
    asked = "response_name" in table and wanted in map(loose_name, table["response_name"].unique())
    return asked or (role == "response" and table["response"].str.contains(f'"{name}"', regex=False).any())


def under_name(table: pd.DataFrame, alias: str, name: str, two_shapes: bool) -> pd.DataFrame:
    """With the column renamed, if the name is free. Records of `two_shapes` in one file may each use one."""
    if name not in table:
        return table.rename(columns={alias: name})
    given = table[alias] != ""
    if two_shapes and table[name][given].eq("").all():
        return table.assign(**{name: table[name].mask(given, table[alias])}).drop(columns=alias)
    return table


def column_flag(role: str, column: str) -> str:
    return f"--column {shlex.quote(f'{role}={column}')}"


def column_examples(imported: Imported) -> str:
    """A line for each column: its name, its question if it has one, and some of its values."""
    table, lines = imported.table, []
    columns = table.columns[:MOST_SHOWN]
    width = min(max(map(len, columns), default=0), 28)
    for column in columns:
        question = imported.questions.get(column, column)
        asked = "" if loose_name(question) == loose_name(column) else f"({_short(question, 50)}) "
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
