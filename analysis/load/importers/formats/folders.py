"""The files in a folder or a zip archive, as one export. An archive is never unpacked onto the disk."""

import os
import zipfile
import zlib
from collections import Counter
from collections.abc import Callable, Collection, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, replace
from functools import partial
from itertools import islice
from pathlib import Path

import pandas as pd

from analysis.load.importers.base import PSYCHOPY_FORMATS, Format, Imported, UniqueNames, same_person_remarks
from analysis.load.importers.formats import detect
from analysis.load.importers.formats.builder import check_size
from stimuli.support.errors import FileError, UserError
from stimuli.support.files import MAX_FILE_BYTES, File, MemoryFile
from stimuli.support.places import name_inside
from stimuli.support.prose import listed, plural

MAX_FILES = 20_000
MAX_TOTAL_BYTES = MAX_FILE_BYTES
WORKBOOK_PARTS = {"[Content_Types].xml", "mimetype", "xl/workbook.xml"}
ZIP_FAULTS = (zipfile.BadZipFile, zlib.error, EOFError, ValueError, RuntimeError, OSError, OverflowError)
TABLE_SUFFIXES = (".csv", ".tsv", ".xlsx")
ABOUT_DATA = ("readme", "license", "licence", "source", "notes")
NOT_DATA = {
    *(".md", ".pdf", ".doc", ".docx", ".html", ".css", ".js", ".py", ".r", ".rmd", ".ipynb"),
    *(".pkl", ".pickle", ".png", ".jpg", ".jpeg", ".gif", ".svg", ".mp3", ".wav", ".ogg", ".mp4", ".webm"),
    *(".psydat", ".psyexp"),
}
NUMBERED_BY_FILE = (Format.TABLE, Format.MAGPIE, *PSYCHOPY_FORMATS)
"""Formats in which each file may count its people from 1. Who is who is settled once a column is chosen."""
# Whether a file holds answers.
UNLIKELY, LIKELY, SURE = range(3)


@dataclass
class Member:
    name: str
    """The path inside the folder or archive, with forward slashes."""
    path: Path
    size: int
    load: Callable[[], File]


def is_archive(path: Path) -> bool:
    """Whether it is a zip file other than a workbook."""
    if not path.is_file():
        return False
    with path.open("rb") as file:
        if file.read(4) not in (b"PK\3\4", b"PK\5\6"):
            return False
    with _archive(path) as archive:
        return WORKBOOK_PARTS.isdisjoint(archive.namelist())


@contextmanager
def files_in(path: Path) -> Iterator[list[Member]]:
    with ExitStack() as archives:
        found = _in_folder(path, archives) if path.is_dir() else _in_archive(path, "", archives)
        files = list(islice(found, MAX_FILES + 1))
        if len(files) > MAX_FILES:
            raise UserError(f"{path}: holds more than the limit of {MAX_FILES:,} files. Give it in parts.")
        yield sorted(files, key=lambda file: file.name)


def _archive(path: Path) -> zipfile.ZipFile:
    if path.stat().st_size > MAX_FILE_BYTES:
        raise FileError(path, f"larger than the limit of {MAX_FILE_BYTES / 2**20:g} MB for one file.")
    try:
        return zipfile.ZipFile(path)
    except ZIP_FAULTS as error:
        raise FileError(path, "a damaged or cut-off archive or workbook. Download it again.") from error


def check_total(files: list[Member], path: Path) -> None:
    if sum(file.size for file in files) > MAX_TOTAL_BYTES:
        raise UserError(
            f"{path}: its files, unpacked, are larger than the limit of {MAX_TOTAL_BYTES / 2**20:g} MB. "
            "Take out what is not data, or give it in parts."
        )


def _is_hidden(name: str) -> bool:
    return name.startswith((".", "~$")) or name in ("__MACOSX", "Thumbs.db", "desktop.ini")


def _in_folder(folder: Path, archives: ExitStack) -> Iterator[Member]:
    for root, folders, names in os.walk(folder, onerror=_refuse):
        folders[:] = [name for name in folders if not _is_hidden(name)]
        for name in names:
            if not _is_hidden(name):
                path = Path(root, name)
                yield from _on_disk(path, name_inside(path, folder), archives)


def _on_disk(path: Path, name: str, archives: ExitStack) -> Iterator[Member]:
    with suppress(FileError, OSError):  # Reading it as a file will name the fault.
        if is_archive(path):
            yield from _in_archive(path, f"{name}/", archives)
            return
    yield Member(name, path, path.stat().st_size if path.is_file() else 0, lambda: path)


def _refuse(error: OSError) -> None:
    raise UserError(f"{error.filename}: cannot be read ({error.strerror}).") from error


def _in_archive(path: Path, prefix: str, archives: ExitStack) -> Iterator[Member]:
    archive = archives.enter_context(_archive(path))
    for entry in archive.infolist():
        name = entry.filename.replace("\\", "/").lstrip("/")
        parts = [part for part in name.split("/") if part not in (".", "..")]
        if parts and parts[-1] and not any(map(_is_hidden, parts)):
            name = "/".join(parts)
            inner = Path(f"{path}/{name}")
            yield Member(prefix + name, inner, entry.file_size, partial(_unpack, archive, entry, inner))


def _unpack(archive: zipfile.ZipFile, entry: zipfile.ZipInfo, path: Path) -> MemoryFile:
    # The other methods cannot be stopped at the size that the entry declares.
    if entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED) or entry.flag_bits & 1:
        raise FileError(path, "encrypted, or compressed in an unusual way. Unpack the archive first.")
    try:
        with archive.open(entry) as file:
            return MemoryFile(path, file.read(entry.file_size + 1))
    except ZIP_FAULTS as error:
        raise FileError(path, "damaged in the archive. Download it again.") from error


def read_files(files: list[Member], path: Path, expected: Collection[str]) -> Imported:
    """Reads the files of the kind that is likeliest to hold the answers, and names the others."""
    # PsychoPy and Pavlovia write a log beside each table.
    logs = {file.name.removesuffix(".csv") + suffix for file in files for suffix in (".log", ".log.gz")}
    candidates = [file for file in files if _may_be_data(file.path) and file.name not in logs]
    check_total(candidates, path)
    faults: dict[Path, str] = {}
    kinds: dict[tuple[int, Format], list[Imported]] = {}
    for file in candidates:
        with setting_aside(file.path, faults):
            part = detect.read_file(file.load(), file.name.removesuffix(file.path.suffix), expected)
            kinds.setdefault(_kind(part), []).append(part)
    if not kinds:
        causes = [f"{file}: {fault}." for file, fault in list(faults.items())[:3]]
        raise UserError(" ".join([f"{path}: holds no export that can be read.", *causes]))
    if len(tools := [parts[0] for (rank, _), parts in kinds.items() if rank == SURE]) > 1:
        examples = listed(f"{part.format} ({name_inside(part.path, path)})" for part in tools)
        raise UserError(f"{path}: holds exports of several kinds: {examples}. Name the files to read.")
    parts = kinds[max(kinds, key=lambda kind: (kind[0], sum(len(part.table) for part in kinds[kind])))]

    if parts[0].format == Format.TABLE and len(parts) > 1:
        for part in parts:  # It may be all that tells one person's table from another's.
            part.table[UniqueNames(part.table.columns).new("file")] = name_inside(part.path, path)
    imported = combine(parts, path, faults)
    imported.details = [*(parts[0].details if len(parts) == 1 else []), plural(len(parts), "file")]
    if imported.format != Format.PROLIFIC:
        imported.beside = kinds.get((UNLIKELY, Format.PROLIFIC), [])
    accounted = {*faults, *(part.path for part in (*parts, *imported.beside))}
    if others := [file.name for file in files if file.path not in accounted]:
        imported.remarks.append(f"{plural(len(others), 'file')} of another kind not used: {listed(others)}.")
    if imported.format not in NUMBERED_BY_FILE:
        files_of = Counter(person for part in parts for person in set(part.table["participant"]) if person)
        repeated = sorted(person for person, count in files_of.items() if count > 1)
        imported.assumed += same_person_remarks(repeated, "file")
    return imported


def _may_be_data(path: Path) -> bool:
    is_prose = path.stem.casefold() in ABOUT_DATA and path.suffix.lower() in ("", ".txt")
    return path.suffix.lower() not in NOT_DATA and not is_prose


@contextmanager
def setting_aside(path: Path, faults: dict[Path, str]) -> Iterator[None]:
    """Records why one file cannot be read. A limit on the whole input is no FileError, and still stops it."""
    try:
        yield
    except FileError as error:
        where = replace(error.place, file=None)
        faults[path] = ": ".join(filter(None, [str(where), error.cause.rstrip(".")]))
    except OSError as error:
        faults[path] = error.strerror or str(error)


def _kind(part: Imported) -> tuple[int, Format]:
    """Files of one kind are combined. The number says how surely they hold answers."""
    if part.format == Format.TABLE:
        return (LIKELY if part.path.suffix.lower() in TABLE_SUFFIXES else UNLIKELY), part.format
    if "trial_type" in part.table and part.format in (Format.JSPSYCH, Format.JATOS):
        return SURE, Format.JSPSYCH
    if part.format in (Format.JSON, Format.JATOS):
        return LIKELY, Format.JSON
    # PsychoPy's summaries repeat what its trial-by-trial files hold.
    return {Format.PROLIFIC: UNLIKELY, Format.PSYCHOPY_SUMMARY: LIKELY}.get(part.format, SURE), part.format


def combine(parts: list[Imported], path: Path, faults: dict[Path, str]) -> Imported:
    columns = {column for part in parts for column in part.table.columns}
    check_size(sum(len(part.table) for part in parts), len(columns), path)
    imported = Imported(path, Counter(part.format for part in parts).most_common(1)[0][0])
    table = pd.concat([part.table for part in parts], ignore_index=True).fillna("").astype(str)
    imported.table = table.set_axis(pd.RangeIndex(1, len(table) + 1))
    imported.places = pd.concat([part.places for part in parts]).set_axis(imported.table.index)
    imported.one_row_a_person = all(part.one_row_a_person for part in parts)
    for part in parts:
        for column, text in part.questions.items():
            first = imported.questions.setdefault(column, text)
            if part.one_row_a_person and first.casefold() != text.casefold():
                raise UserError(
                    f"{part.path}: column {column} asks another question than in the files before it. "
                    "Give each file by its own name."
                )
        for reason, places in part.skipped.items():
            imported.skip(reason, *places)
    imported.remarks = list(dict.fromkeys(remark for part in parts for remark in part.remarks))
    imported.assumed = list(dict.fromkeys(remark for part in parts for remark in part.assumed))
    imported.invented_ids = {person for part in parts for person in part.invented_ids}
    by_fault: dict[str, list[str]] = {}
    for file, fault in faults.items():
        by_fault.setdefault(fault, []).append(name_inside(file, path))
    for fault, names in by_fault.items():
        imported.remarks.append(f"{plural(len(names), 'file')} not used ({listed(names, 3)}): {fault}.")
    return imported
