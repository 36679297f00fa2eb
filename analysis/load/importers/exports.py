"""Reading exports by their content, without what identifies people, and joining them into one table."""

import re
from collections.abc import Collection, Sequence
from pathlib import Path

import pandas as pd

from analysis.load.importers import participants
from analysis.load.importers.answers import is_yoked_table
from analysis.load.importers.base import Format, Imported
from analysis.load.importers.columns import (
    TIME_ROLES,
    ColumnError,
    Options,
    can_have_role,
    expected_names,
    saved_choices,
)
from analysis.load.importers.formats import detect, folders, jatos
from stimuli.study import Study
from stimuli.support.errors import UserError
from stimuli.support.files import File, path_of
from stimuli.support.prose import listed, nearest
from stimuli.support.tables import column_name
from stimuli.tasks import TASKS

# Matched against the name without its punctuation, after any prefix such as `answer.`.
IDENTIFYING = re.compile(
    r"(client|user|remote|participant|subject|question)?(ip|ipaddr|ipaddress|email|emailaddress)"
    r"|(location|geo|gps)(latitude|longitude|accuracy)|latitude|longitude"
    r"|recipient(name|firstname|lastname|email)"
)
EMAIL = re.compile(r"[^@\s]{1,64}@[\w-]{1,63}(\.[\w-]{1,63}){1,8}")
IP_ADDRESS = re.compile(r"(\d{1,3}\.){3}\d{1,3}")


def read_export(file: File, expected: Collection[str] = ()) -> Imported:
    """A file or a folder of any known format. `expected` column names help to find a table's header."""
    try:
        if isinstance(file, Path) and (file.is_dir() or folders.is_archive(file)):
            with folders.files_in(file) as files:
                read = jatos.read_results if jatos.is_results(files) else folders.read_files
                imported = read(files, file, expected)
        else:
            imported = detect.read_file(file, path_of(file).stem, expected)
    except OSError as error:
        raise UserError(f"{file}: cannot be read ({error.strerror or error}).") from error
    for each in (imported, *imported.beside):
        _drop_identifying(each)
    return imported


def _drop_identifying(imported: Imported) -> None:
    table = imported.table
    dropped = [name for name in table.columns if name != "participant" and _identifies(name, table[name])]
    if dropped:
        imported.table = table.drop(columns=dropped)
        imported.questions = {name: text for name, text in imported.questions.items() if name not in dropped}
        imported.remarks.append(f"Left out, since they can identify people: {listed(dropped, 20)}.")


def _identifies(name: str, cells: pd.Series) -> bool:
    if IDENTIFYING.fullmatch(re.sub(r"[\W_]", "", name.rpartition(".")[2])):
        return True
    filled = (cell.strip() for cell in cells.tolist() if cell)
    first = next(filled, "")
    forms = (EMAIL,) if "version" in name else (EMAIL, IP_ADDRESS)
    form = next((form for form in forms if form.fullmatch(first)), None)
    # One other value is enough to keep a column, since it may hold answers.
    return form is not None and all(form.fullmatch(cell) for cell in filled)


def read_exports(files: Sequence[File], options: Options) -> list[Imported]:
    """Every file that cannot be read is named at once."""
    expected = (*expected_names(TASKS.values()), *map(column_name, options.columns.values()))
    distinct: dict[File, File] = {}
    for file in files:
        distinct.setdefault(file.resolve() if isinstance(file, Path) else file, file)
    exports, failures = [], []
    for file in distinct.values():
        try:
            exports.append(read_export(file, expected))
        except UserError as error:
            failures.append(error.message)
    if failures:
        advice = ["The other files can be read. Mend what is named here, or leave it out."] if exports else []
        raise UserError("\n".join([*failures, *advice]))
    return [each for export in exports for each in (export, *export.beside)]


class Exports:
    """Copies of the exports, each with its participants named, and Prolific's records set apart."""

    def __init__(self, exports: Sequence[Imported], study: Study, options: Options) -> None:
        exports = [export.copy() for export in exports]
        others = [export for export in exports if export.format != Format.PROLIFIC]
        self.sources = others or exports
        self.prolific = [export for export in exports if export.format == Format.PROLIFIC] if others else []
        saved = saved_choices(study)
        if not options.columns.keys().isdisjoint(TIME_ROLES):
            saved = {role: name for role, name in saved.items() if role not in TIME_ROLES}
        for source in self.sources:
            ours = is_yoked_table(source.table, study.task)
            choices = {**({} if ours else saved), **options.columns}
            source.roles = {role: name for role, name in choices.items() if can_have_role(source, role, name)}
            participants.identify(source, ours)
        for role, name in options.columns.items():
            if not any(role in source.roles for source in self.sources):
                first = self.sources[0]
                meant = nearest(name, [*first.table.columns, "participant"])
                raise ColumnError(first, f"no column named {name}", f"Did you mean --column {role}={meant}?")
        self._records = participants.prolific_records(self.prolific) if self.prolific else None
        known = set() if self._records is None else set(self._records.index)
        # Looked up now, since the row that holds the id is seldom an answer.
        self._ids = [participants.prolific_ids(each.table, known) if known else {} for each in self.sources]

    def joined(self) -> tuple[pd.DataFrame, list[str]]:
        """The sources' tables as they now are, in one, and notes on who is who."""
        if self._records is not None:
            for source, ids in zip(self.sources, self._ids, strict=True):
                source.table["_prolific"] = [ids.get(person, "") for person in source.table["participant"]]
        notes = participants.keep_apart(self.sources)
        table = pd.concat([source.table for source in self.sources], ignore_index=True).fillna("")
        notes += participants.lookalikes(table["participant"])
        if self._records is not None:
            table, note = participants.with_prolific(table, self._records)
            notes.append(note)
        return table[["participant", *table.columns.drop("participant")]], notes
