"""Reading any export: by its content, counted in its tool's terms, and without what identifies people."""

import re
from collections.abc import Collection
from pathlib import Path

import pandas as pd

from analysis.load.importers.base import Format, Imported
from analysis.load.importers.formats import detect, folders, jatos, pcibex
from stimuli.support.errors import UserError
from stimuli.support.files import File, path_of
from stimuli.support.prose import listed, plural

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
    imported.details = [*_counts(imported.table, imported.format), *imported.details]
    _drop_identifying(imported)
    return imported


def _counts(table: pd.DataFrame, format: Format) -> list[str]:
    """Not of participants, since the user may yet name another column for them."""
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
