"""What `yoked import` says of each export, and the table that it writes."""

from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from analysis.load.importers.base import Format, Imported
from analysis.load.importers.columns import ColumnError, Options, column_examples, column_flag, filled
from analysis.load.importers.exports import Exports, read_exports
from analysis.load.importers.questions import KnownItems
from analysis.load.importers.responses import best_fitting, joined_answers, keep_answers
from stimuli.study import Study
from stimuli.support.errors import UserError
from stimuli.support.prose import plural
from stimuli.templates import TEMPLATES


class Overview:
    def __init__(self, paths: Sequence[Path], options: Options) -> None:
        read = read_exports(paths, options)
        in_study = Path("study.toml").is_file()
        templates = [Study.template(name) for name in TEMPLATES]
        study = Study(Path()) if in_study else best_fitting(read, templates, options)
        self._exports = Exports(read, study, options)
        self._known = KnownItems(study, in_study, options.items)
        self._answered: list[Imported] = []
        self.descriptions = [self._describe(source) for source in self._exports.sources]
        self.descriptions += [
            "\n".join([*_contents(export), *export.notes()]) for export in self._exports.prolific
        ]

    @property
    def all_answered(self) -> bool:
        return len(self._answered) == len(self._exports.sources)

    @property
    def all_identified(self) -> bool:
        return self.all_answered or all("participant" in each.table for each in self._exports.sources)

    def table(self) -> tuple[pd.DataFrame, list[str]]:
        """The answers if every file has some, and otherwise every row. With notes on who is who."""
        if self.all_answered:
            self._exports.sources = self._answered
            return joined_answers(self._exports, self._known)
        for source in self._exports.sources:
            if "participant" not in source.table:
                raise UserError(
                    f"{source.path}: no column named participant. Add "
                    f"{column_flag('participant', 'COLUMN')}, or {column_flag('participant', 'row')} or "
                    f"{column_flag('participant', 'file')} if each row or each file is one person's."
                )
        return self._exports.joined()

    def _describe(self, source: Imported) -> str:
        lines = _contents(source)
        if source.format == Format.PROLIFIC:
            advice = "Give this file beside a file of answers, and its columns are joined on."
            return "\n".join([*lines, advice, *source.notes()])
        found, task = source.copy(), self._known.task
        try:
            keep_answers(found, self._known)
        except ColumnError as unclear:
            lines += [f"No {task.name} answers found: {unclear.cause}.", unclear.fix, *source.notes()]
        except UserError:
            lines += [f"No {task.name} answers found.", *found.notes()]
        else:
            self._answered.append(found)
            answers = found.table
            lines += [
                f"Found {plural(len(answers), f'{task.name} answer')} to "
                f"{plural(answers['item'].nunique(), 'item')}, "
                f"from {plural(answers['participant'].nunique(), 'participant')}.",
                *found.notes(),
            ]
        return "\n".join(lines)


def _contents(imported: Imported) -> list[str]:
    table = imported.table
    counts = [plural(filled(table["participant"]).nunique(), "participant")] if "participant" in table else []
    heading = [f"{imported.path}: {imported.format}", ", ".join([*counts, *imported.details])]
    return [*heading, "Columns, with example values:", column_examples(imported)]
