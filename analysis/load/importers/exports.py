"""Several exports, read and then joined into one table."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import pandas as pd

from analysis.load.importers import participants
from analysis.load.importers.answers import is_ours
from analysis.load.importers.base import Imported
from analysis.load.importers.columns import Options, Unclear, expected_names, loosely, named, saved_choices
from analysis.load.importers.formats import prolific, read_export
from stimuli.study import Study
from stimuli.support.errors import UserError
from stimuli.support.files import File
from stimuli.support.prose import nearest
from stimuli.support.tables import column_name
from stimuli.tasks import TASKS

PROLIFIC = prolific.FORMAT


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


def copied(imported: Imported) -> Imported:
    skipped = {reason: list(rows) for reason, rows in imported.skipped.items()}
    return replace(imported, table=imported.table.copy(), skipped=skipped, remarks=list(imported.remarks))


@dataclass
class Source:
    imported: Imported
    chosen: Mapping[str, str]
    """The user's choices of columns that this export has."""


class Exports:
    """Copies of the exports, each with its participants named, and Prolific's records set apart."""

    def __init__(self, exports: Sequence[Imported], study: Study, options: Options) -> None:
        exports = [copied(export) for export in exports]
        alone = all(export.format == PROLIFIC for export in exports)
        self.prolific = [export for export in exports if export.format == PROLIFIC and not alone]
        self.sources = []
        saved = saved_choices(study)
        for export in exports:
            if export.format == PROLIFIC and not alone:
                participants.identify(export, None)
                continue
            choices = {**({} if is_ours(export.table, study.task) else saved), **options.columns}
            chosen = {role: name for role, name in choices.items() if _has(export, role, name)}
            participants.identify(export, chosen.get("participant"))
            self.sources.append(Source(export, chosen))
        for role, name in options.columns.items():
            if not any(role in source.chosen for source in self.sources):
                first = self.sources[0].imported
                meant = nearest(name, [*first.table.columns, "participant"])
                raise Unclear(first, f"no column named {name}", f"Did you mean --column {role}={meant}?")
        self._records = participants.prolific_records(self.prolific) if self.prolific else None
        known = set() if self._records is None else set(self._records.index)
        # Looked up now, since the row that holds the id is seldom an answer.
        self._ids = [
            participants.prolific_ids(each.imported, known) if known else {} for each in self.sources
        ]

    def joined(self) -> tuple[pd.DataFrame, list[str]]:
        """The sources' tables as they now are, in one, and notes on who is who."""
        imports = [source.imported for source in self.sources]
        if self._records is not None:
            for imported, ids in zip(imports, self._ids, strict=True):
                imported.table["_prolific"] = [
                    ids.get(person, "") for person in imported.table["participant"]
                ]
        named_ids = {source.chosen.get("participant", "row") for source in self.sources}
        notes = participants.keep_apart(imports, named_ids.isdisjoint(participants.BY_POSITION))
        tables = [imported.table for imported in imports]
        for number, imported in enumerate(imports):
            if "_row" in imported.table:
                tables[number] = imported.table.assign(_source=str(number))
        table = pd.concat(tables, ignore_index=True).fillna("")
        if self._records is not None:
            table, note = participants.with_prolific(table, self._records)
            notes.append(note)
        return table[["participant", *table.columns.drop("participant")]], notes

    def place(self, row: Mapping[str, str]) -> str:
        """Of a row of answers in the joined table."""
        return self.sources[int(row["_source"])].imported.place(row["_row"])


def _has(export: Imported, role: str, name: str) -> bool:
    """Whether the name is a column's, that of a numbered set of columns, or that of a survey's question."""
    table, wanted = export.table, loosely(name)
    if named(export, name) or (role == "participant" and name in participants.BY_POSITION):
        return True
    if role != "participant" and wanted in (loosely(each.rstrip("0123456789")) for each in table.columns):
        return True
    if role not in ("participant", "response") or "response" not in table:
        return False
    asked = "response_name" in table and wanted in map(loosely, table["response_name"].unique())
    return asked or (role == "response" and table["response"].str.contains(f'"{name}"', regex=False).any())
