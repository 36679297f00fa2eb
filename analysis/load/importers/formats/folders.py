"""Many files as one export."""

from collections import Counter
from collections.abc import Callable, Collection
from functools import partial
from pathlib import Path, PurePosixPath

import pandas as pd

from analysis.load.importers.base import Imported
from analysis.load.importers.formats import jspsych, plain, prolific, recognise
from analysis.load.importers.formats.collector import Names, TooLarge, check_size
from analysis.load.importers.formats.members import Member, check_total
from stimuli.support.errors import UserError
from stimuli.support.prose import listed, plural

TABLE_SUFFIXES = (".csv", ".tsv", ".xlsx")
ABOUT_DATA = ("readme", "license", "licence", "source", "notes")
SURE = 2
NOT_DATA = {
    *(
        ".md",
        ".pdf",
        ".doc",
        ".docx",
        ".html",
        ".css",
        ".js",
        ".py",
        ".r",
        ".rmd",
        ".ipynb",
        ".pkl",
        ".pickle",
    ),
    *(".png", ".jpg", ".jpeg", ".gif", ".svg", ".mp3", ".wav", ".ogg", ".mp4", ".webm"),
}


def read_files(files: list[Member], path: Path, expected: Collection[str]) -> Imported:
    """Reads the files of the kind that is likeliest to hold the answers, and names the others."""
    candidates = [file for file in files if _may_be_data(file.path)]
    check_total(candidates, path)
    faults: dict[Path, str] = {}
    kinds: dict[tuple[int, str], list[Imported]] = {}
    for file in candidates:
        if part := attempt(partial(_read, file, expected), file.path, faults):
            kinds.setdefault(_kind(part), []).append(part)
    if not kinds:
        causes = [f"{file}: {fault}." for file, fault in list(faults.items())[:3]]
        raise UserError(" ".join([f"{path}: holds no export that can be read.", *causes]))
    if len(tools := [parts[0] for (rank, _), parts in kinds.items() if rank == SURE]) > 1:
        examples = listed(f"{part.format} ({_inside(part.path, path)})" for part in tools)
        raise UserError(f"{path}: holds exports of several kinds: {examples}. Name the files to read.")
    parts = kinds[max(kinds, key=lambda kind: (kind[0], sum(len(part.table) for part in kinds[kind])))]

    if parts[0].format == plain.FORMAT and len(parts) > 1:
        for part in parts:  # It may be all that tells one person's table from another's.
            part.table[Names(part.table.columns).new("file")] = _inside(part.path, path)
    imported = combine(parts, path, faults)
    imported.details = [*(parts[0].details if len(parts) == 1 else []), plural(len(parts), "file")]
    accounted = {*faults, *(part.path for part in parts)}
    if others := [file.name for file in files if file.path not in accounted]:
        imported.remarks.append(f"{plural(len(others), 'file')} of another kind not used: {listed(others)}.")
    found = Counter(person for part in parts for person in set(part.table.get("participant", ())) if person)
    if repeated := sorted(person for person, count in found.items() if count > 1):
        imported.remarks.append(
            f"{plural(len(repeated), 'participant id')} found in more than one file, and taken to be the "
            f"same person in each: {listed(repeated)}."
        )
    return imported


def _may_be_data(path: Path) -> bool:
    is_prose = path.stem.casefold() in ABOUT_DATA and path.suffix.lower() in ("", ".txt")
    return path.suffix.lower() not in NOT_DATA and not is_prose


def attempt(read: Callable[[], Imported], path: Path, faults: dict[Path, str]) -> Imported | None:
    try:
        return read()
    except TooLarge:
        raise
    except UserError as error:
        faults[path] = error.message.removeprefix(str(path)).strip(":,. ")
    except OSError as error:
        faults[path] = error.strerror or str(error)
    return None


def _read(file: Member, expected: Collection[str]) -> Imported:
    name = file.name.removesuffix(PurePosixPath(file.name).suffix)
    if not file.on_disk:
        return recognise.read_data(file.read(), file.path, name, expected)
    return recognise.read_file(file.path, name, expected)


def _kind(part: Imported) -> tuple[int, str]:
    """Files of one kind are combined. The number says how surely they hold answers."""
    if part.format == plain.FORMAT:
        return (1 if part.path.suffix.lower() in TABLE_SUFFIXES else 0), part.format
    if "trial_type" in part.table and part.format in (jspsych.FORMAT, jspsych.JATOS):
        return SURE, jspsych.FORMAT
    if part.format in (jspsych.OTHER_JSON, jspsych.JATOS):
        return 1, jspsych.OTHER_JSON
    return (0 if part.format == prolific.FORMAT else SURE), part.format


def _inside(file: Path, folder: Path) -> str:
    return file.relative_to(folder).as_posix()


def combine(parts: list[Imported], path: Path, faults: dict[Path, str]) -> Imported:
    columns = {column for part in parts for column in part.table.columns}
    check_size(sum(len(part.table) for part in parts), len(columns), path)
    imported = Imported(path, Counter(part.format for part in parts).most_common(1)[0][0])
    table = pd.concat([part.table for part in parts], ignore_index=True).fillna("").astype(str)
    imported.table = table.set_axis(pd.RangeIndex(1, len(table) + 1))
    places = [place for part in parts for place in part.places.tolist()]
    imported.places = pd.Series(places, imported.table.index, dtype=str)
    imported.one_row_a_person = all(part.one_row_a_person for part in parts)
    for part in parts:
        for column, text in part.questions.items():
            first = imported.questions.setdefault(column, text)
            if part.one_row_a_person and first.casefold() != text.casefold():
                raise UserError(
                    f"{part.path}: column {column} asks another question than in the files before it. "
                    "Give each file by its own name."
                )
        for reason, rows in part.skipped.items():
            imported.skip(reason, *map(part.place, rows))
    imported.remarks = list(dict.fromkeys(remark for part in parts for remark in part.remarks))
    by_fault: dict[str, list[str]] = {}
    for file, fault in faults.items():
        by_fault.setdefault(fault, []).append(_inside(file, path))
    for fault, names in by_fault.items():
        imported.remarks.append(f"{plural(len(names), 'file')} not used ({listed(names, 3)}): {fault}.")
    return imported
