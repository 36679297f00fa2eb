"""Several exports, read and then joined into one table."""

from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from analysis.load.importers import participants
from analysis.load.importers.answers import is_yoked_table
from analysis.load.importers.base import Format, Imported
from analysis.load.importers.columns import ColumnError, Options, can_have_role, expected_names, saved_choices
from analysis.load.importers.formats.read import read_export
from stimuli.study import Study
from stimuli.support.errors import UserError
from stimuli.support.files import File
from stimuli.support.prose import nearest
from stimuli.support.tables import column_name
from stimuli.tasks import TASKS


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
    return exports


class Exports:
    """Copies of the exports, each with its participants named, and Prolific's records set apart."""

    def __init__(self, exports: Sequence[Imported], study: Study, options: Options) -> None:
        exports = [export.copy() for export in exports]
        others = [export for export in exports if export.format != Format.PROLIFIC]
        self.sources = others or exports
        self.prolific = [export for export in exports if export.format == Format.PROLIFIC] if others else []
        saved = saved_choices(study)
        for source in self.sources:
            choices = {**({} if is_yoked_table(source.table, study.task) else saved), **options.columns}
            source.roles = {role: name for role, name in choices.items() if can_have_role(source, role, name)}
            participants.identify(source)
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
        if self._records is not None:
            table, note = participants.with_prolific(table, self._records)
            notes.append(note)
        return table[["participant", *table.columns.drop("participant")]], notes
