"""What `yoked import` says of each export, and the table that it writes."""

import re
from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from analysis.load.importers.base import Imported
from analysis.load.importers.columns import Options, Unclear, filled, option, shown
from analysis.load.importers.exports import PROLIFIC, Exports, Source, copied, read_exports
from analysis.load.importers.questions import Catalogue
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
        self._catalogue = Catalogue(study, in_study, options.items)
        self._answered: list[Source] = []
        self.descriptions = [self._describe(source) for source in self._exports.sources]
        self.descriptions += [
            "\n".join([*_contents(export), *export.notes()]) for export in self._exports.prolific
        ]

    @property
    def all_answered(self) -> bool:
        return len(self._answered) == len(self._exports.sources)

    @property
    def all_identified(self) -> bool:
        return self.all_answered or all(
            "participant" in each.imported.table for each in self._exports.sources
        )

    def table(self) -> tuple[pd.DataFrame, list[str]]:
        """The answers if every file has some, and otherwise every row. With notes on who is who."""
        if self.all_answered:
            self._exports.sources = self._answered
            return joined_answers(self._exports, self._catalogue)
        for source in self._exports.sources:
            if "participant" not in source.imported.table:
                raise UserError(
                    f"{source.imported.path}: no column named participant. Add "
                    f"{option('participant', 'COLUMN')}, or {option('participant', 'row')} or "
                    f"{option('participant', 'file')} if each row or each file is one person's."
                )
        return self._exports.joined()

    def _describe(self, source: Source) -> str:
        lines = _contents(source.imported)
        if source.imported.format == PROLIFIC:
            advice = "Give this file beside a file of answers, and its columns are joined on."
            return "\n".join([*lines, advice, *source.imported.notes()])
        found, task = Source(copied(source.imported), source.chosen), self._catalogue.task
        try:
            keep_answers(found, self._catalogue)
        except Unclear as unclear:
            lines += [
                f"No {task.name} answers found: {unclear.cause}.",
                unclear.fix,
                *source.imported.notes(),
            ]
        except UserError:
            lines += [f"No {task.name} answers found.", *found.imported.notes()]
        else:
            self._answered.append(found)
            answers = found.imported.table
            lines += [
                f"Found {plural(len(answers), f'{task.name} answer')} to "
                f"{plural(answers['item'].nunique(), 'item')}, "
                f"from {plural(answers['participant'].nunique(), 'participant')}.",
                *found.imported.notes(),
            ]
        return "\n".join(lines)


def _contents(imported: Imported) -> list[str]:
    table = imported.table
    counts = [plural(filled(table["participant"]).nunique(), "participant")] if "participant" in table else []
    if not any(re.match(r"[\d,]+ (data )?row", detail) for detail in imported.details):
        counts.append(plural(len(table), "row"))
    counts += [detail for detail in imported.details if not re.fullmatch(r"[\d,]+ participants?", detail)]
    return [
        f"{imported.path}: {imported.format}",
        ", ".join(counts),
        "Columns, with example values:",
        shown(imported),
    ]
