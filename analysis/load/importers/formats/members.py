"""The files in a folder or a zip archive. An archive is read in memory, never unpacked onto the disk."""

import os
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from itertools import islice
from pathlib import Path

from analysis.load.importers.formats.collector import TooLarge
from stimuli.support.errors import UserError
from stimuli.support.files import MAX_FILE_BYTES, read_bytes

MAX_FILES = 20_000
MAX_TOTAL_BYTES = MAX_FILE_BYTES
WORKBOOK_PARTS = {"[Content_Types].xml", "mimetype", "xl/workbook.xml"}
ZIP_FAULTS = (zipfile.BadZipFile, zlib.error, EOFError, ValueError, RuntimeError, OSError, OverflowError)


@dataclass
class Member:
    name: str
    """The path inside the folder or archive, with forward slashes."""
    path: Path
    size: int
    read: Callable[[], bytes]
    on_disk: bool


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
def opened(path: Path) -> Iterator[list[Member]]:
    with ExitStack() as archives:
        found = _in_folder(path, archives) if path.is_dir() else _in_archive(path, "", archives)
        yield _within_limits(found, path)


def _archive(path: Path) -> zipfile.ZipFile:
    if path.stat().st_size > MAX_FILE_BYTES:
        raise UserError(f"{path}: larger than the limit of {MAX_FILE_BYTES / 2**20:g} MB for one file.")
    try:
        return zipfile.ZipFile(path)
    except ZIP_FAULTS as error:
        raise UserError(f"{path}: a damaged or cut-off archive or workbook. Download it again.") from error


def _within_limits(found: Iterator[Member], path: Path) -> list[Member]:
    files = list(islice(found, MAX_FILES + 1))
    if len(files) > MAX_FILES:
        raise TooLarge(f"{path}: holds more than the limit of {MAX_FILES:,} files. Give it in parts.")
    return sorted(files, key=lambda file: file.name)


def check_total(files: list[Member], path: Path) -> None:
    if sum(file.size for file in files) > MAX_TOTAL_BYTES:
        raise TooLarge(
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
                yield from _on_disk(path, path.relative_to(folder).as_posix(), archives)


def _on_disk(path: Path, name: str, archives: ExitStack) -> Iterator[Member]:
    with suppress(UserError, OSError):  # Reading it as a file will name the fault.
        if is_archive(path):
            yield from _in_archive(path, f"{name}/", archives)
            return
    yield Member(name, path, path.stat().st_size if path.is_file() else 0, partial(read_bytes, path), True)


def _refuse(error: OSError) -> None:
    raise UserError(f"{error.filename}: cannot be read ({error.strerror}).") from error


def _in_archive(path: Path, prefix: str, archives: ExitStack) -> Iterator[Member]:
    archive = archives.enter_context(_archive(path))
    for entry in archive.infolist():
        name = entry.filename.replace("\\", "/").lstrip("/")
        parts = [part for part in name.split("/") if part not in (".", "..")]
        if parts and parts[-1] and not any(map(_is_hidden, parts)):
            name = "/".join(parts)
            place = Path(f"{path}/{name}")
            yield Member(
                prefix + name, place, entry.file_size, partial(_unpack, archive, entry, place), False
            )


def _unpack(archive: zipfile.ZipFile, entry: zipfile.ZipInfo, place: Path) -> bytes:
    # The other methods cannot be stopped at the size that the entry declares.
    if entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED) or entry.flag_bits & 1:
        raise UserError(f"{place}: encrypted, or compressed in an unusual way. Unpack the archive first.")
    try:
        with archive.open(entry) as file:
            return file.read(entry.file_size + 1)
    except ZIP_FAULTS as error:
        raise UserError(f"{place}: damaged in the archive. Download it again.") from error
