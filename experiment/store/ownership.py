"""A database belongs to one study, however that study is edited, moved or restored.

The two share a random id. It is a file in the study's folder, so that it travels with every copy.
"""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import asdict, dataclass, replace
from pathlib import Path

import sqlalchemy as sa

from experiment.store import schema
from experiment.store.database import Database, StoreUnavailable
from stimuli.folder import ID_FILE
from stimuli.support.errors import UserError
from stimuli.support.files import read_text, write_text

Recognises = Callable[[sa.Connection], bool]
"""Whether the people in a database, if there are any, can have taken this study."""


@dataclass(frozen=True)
class Owner:
    id: str
    title: str
    task: str


def folder_id(folder: Path) -> str:
    """Empty unless `yoked new` made the folder, or it has had a database elsewhere."""
    return read_text(folder / ID_FILE).strip() if (folder / ID_FILE).is_file() else ""


def owner_of(connection: sa.Connection) -> Owner | None:
    stored = connection.scalar(sa.select(schema.study.c.owner))
    return Owner(**stored) if stored else None


def set_owner(connection: sa.Connection, owner: Owner) -> None:
    connection.execute(schema.study.update().values(owner=asdict(owner)))


def claim(database: Database, folder: Path, title: str, task: str, recognises: Recognises) -> None:
    """Refuses another study's database. Otherwise it records this study as it is now."""
    ours = Owner(folder_id(folder), title, task)
    with database.read() as connection:
        theirs, claimed = owner_of(connection), _claimed(database, connection, folder, ours, recognises)
    if claimed != theirs:
        # A new title can wait, so that a database which takes no writes can still be exported.
        with suppress(*[StoreUnavailable] if theirs else []), database.exclusive() as connection:
            set_owner(connection, claimed := _claimed(database, connection, folder, ours, recognises))
    if not ours.id and not database.is_sqlite:
        with suppress(OSError):  # A folder that is read-only is known by its title.
            write_text(folder / ID_FILE, claimed.id + "\n")


def _claimed(
    database: Database, connection: sa.Connection, folder: Path, ours: Owner, recognises: Recognises
) -> Owner:
    theirs = owner_of(connection)
    if theirs is None:
        # Release 1 recorded no owner. A file in the folder is taken to be the folder's own.
        offered = database.derived_secret("study id")[:32]
        if not (database.is_sqlite or ours.id == offered or recognises(connection)):
            raise _of_another_study(database, folder, Owner(offered, "", ""))
        return replace(ours, id=ours.id or offered)
    require_same_id(database, folder, theirs)
    if not (ours.id or database.is_sqlite or replace(ours, id=theirs.id) == theirs):
        raise _of_another_study(database, folder, theirs)
    if not is_same_study(connection, theirs, ours, recognises):
        raise UserError(
            f"{database}: it holds answers to '{theirs.title}' ({theirs.task}), and {folder} has become "
            f"another study. {_for_a_new_study(database)}. To keep the answers with this one, put the "
            "old title and task back, and run `yoked status` before you change the title."
        )
    return replace(ours, id=theirs.id)


def is_same_study(connection: sa.Connection, theirs: Owner, ours: Owner, recognises: Recognises) -> bool:
    """An edit keeps the title or some of the items. A copy that was made into a new study keeps neither."""
    return (theirs.title, theirs.task) == (ours.title, ours.task) or recognises(connection)


def require_same_id(database: Database, folder: Path, theirs: Owner) -> None:
    if folder_id(folder) not in ("", theirs.id):
        raise _of_another_study(database, folder, theirs)


def _of_another_study(database: Database, folder: Path, theirs: Owner) -> UserError:
    named = f", '{theirs.title}'" if theirs.title else ""
    return UserError(
        f"{database}: this database belongs to another study{named}. {_for_a_new_study(database)}. If it is "
        f"this study's after all, write {theirs.id} into {folder / ID_FILE}."
    )


def _for_a_new_study(database: Database) -> str:
    if database.is_sqlite:
        return "Move the data folder aside"
    return "Name a new, empty database in YOKED_DATABASE or [experiment] database"
