"""What `yoked import` says of each export, and the table that it writes."""

from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from analysis.load.importers.base import Format, Imported
from analysis.load.importers.columns import ColumnError, Options, column_examples, column_flag, filled
from analysis.load.importers.exports import Exports, read_exports
from analysis.load.importers.fitting import study_for
from analysis.load.importers.formats import pcibex
from analysis.load.importers.questions import KnownItems
from analysis.load.importers.responses import NoAnswers, joined_answers, keep_answers
from stimuli.support.errors import UserError
from stimuli.support.prose import listed, plural


class Overview:
    def __init__(self, paths: Sequence[Path], options: Options) -> None:
        read = read_exports(paths, options)
        in_study = Path("study.toml").is_file()
        study = study_for(read, Path() if in_study else None, options)
        self._exports = Exports(read, study, options)
        self._known = KnownItems(study, in_study, options.items)
        self.task = study.task
        named = in_study or options.task or options.items or set(options.columns) & set(self.task.required)
        self._wanted = bool(named or self.task.tidied_unasked)
        self._answered: list[Imported] = []
        self.descriptions = [self._describe(source) for source in self._exports.sources]
        self.descriptions += [
            "\n".join([*_heading(export), *export.notes()]) for export in self._exports.prolific
        ]

    @property
    def all_answered(self) -> bool:
        return len(self._answered) == len(self._exports.sources)

    @property
    def tidied(self) -> bool:
        """Whether the table has the answers alone, and not every row."""
        return self.all_answered and (self._wanted or not self._all_named)

    @property
    def _all_named(self) -> bool:
        return all("participant" in each.table for each in self._exports.sources)

    @property
    def all_identified(self) -> bool:
        return self.all_answered or self._all_named

    def table(self) -> tuple[pd.DataFrame, list[str]]:
        """With notes on who is who."""
        if self.tidied:
            self._exports.sources = self._answered
            table, notes = joined_answers(self._exports, self._known)
            table = table.drop(columns=["participant"] * self._answered[0].norms)
            return self.task.as_rows(table), notes
        for source in self._exports.sources:
            if "participant" not in source.table:
                raise UserError(
                    f"{source.path}: no column named participant. Add "
                    f"{column_flag('participant', 'COLUMN')}, or {column_flag('participant', 'row')} or "
                    f"{column_flag('participant', 'file')} if each row or each file is one person's."
                )
        return self._exports.joined()

    def _describe(self, source: Imported) -> str:
        lines = _heading(source)
        if source.format == Format.PROLIFIC:
            advice = "Give this file beside a file of answers, and its columns are joined on."
            return "\n".join([*lines, advice, *source.notes()])
        found, task = source.copy(), self._known.task
        try:
            keep_answers(found, self._known)
        except ColumnError as unclear:
            lines += [f"No {task.name} answers found: {unclear.cause}.", unclear.fix, *source.notes()]
        except NoAnswers:
            lines += [f"No {task.name} answers found.", *found.notes()]
        else:
            self._answered.append(found)
            answers = found.table
            noun, of = ("trial", "of") if task.word_rows else ("answer", "to")
            lines += [
                f"Found {plural(len(answers), f'{task.name} {noun}')} {of} "
                f"{plural(answers['item'].nunique(), 'item')}, "
                f"from {plural(answers['participant'].nunique(), 'participant')}."
                if not found.norms
                else f"Found {task.name} norms for {plural(answers['item'].nunique(), 'item')}.",
                *found.notes(),
            ]
        return "\n".join(lines)


def _heading(imported: Imported) -> list[str]:
    table = imported.table
    counts = [plural(filled(table["participant"]).nunique(), "participant")] if "participant" in table else []
    heading = [f"{imported.path}: {imported.format}", ", ".join([*counts, *contents(imported)])]
    return [*heading, "Columns, with example values:", column_examples(imported)]


def contents(imported: Imported) -> list[str]:
    """Counts in the tool's own terms."""
    return [*_counts(imported.table, imported.format), *imported.details]


def _counts(table: pd.DataFrame, format: Format) -> list[str]:
    size, rows = len(table), plural(len(table), "row")
    people = len(set(table.get("participant", ())) - {""})
    match format:
        case Format.TABLE:
            return [rows, plural(len(table.columns), "column")]
        case Format.QUALTRICS:
            return [plural(size, "data row"), *_if_any(table, "finished", "false", "unfinished response")]
        case Format.GOOGLE_FORMS:
            return [rows]
        case Format.PROLIFIC:
            return [rows, plural(size, "submission")]
        case Format.MTURK:
            hits = table["hitid"].nunique() if "hitid" in table else 0
            return [rows, plural(people, "worker"), plural(size, "assignment"), plural(hits, "HIT")]
        case Format.GORILLA:
            return [rows] + [
                f"{len(filled(table[name])):,} with a response" for name in table.filter(["response_name"])
            ]
        case Format.PCIBEX:
            trials = table.filter(["participant", *pcibex.ITEM_COLUMNS]).drop_duplicates()
            return [plural(people, "submission"), _by_person(table, "row"), plural(len(trials), "trial")]
        case Format.JSPSYCH | Format.JATOS:
            answered = int((table["response"] != "").sum()) if "response" in table else 0
            typed = _if_any(table, "trial_type", "survey-text", "survey-text trial")
            return [rows, _by_person(table, "trial"), f"{answered:,} with a response", *typed]
    return [rows, plural(size, "trial")]


def _by_person(table: pd.DataFrame, noun: str) -> str:
    sizes = table.groupby("participant", sort=False).size()
    return plural(len(table), noun) + (f" ({listed(sizes)})" if 1 < len(sizes) <= 6 else "")


def _if_any(table: pd.DataFrame, column: str, value: str, noun: str) -> list[str]:
    count = int((table[column] == value).sum()) if column in table else 0
    return [plural(count, noun)] if count else []
