"""Recognising another tool's export by its content, and reading it as a table of text."""

from collections.abc import Collection
from pathlib import Path

from analysis.load.importers.base import Imported
from analysis.load.importers.formats import folders, jatos, members, recognise
from analysis.load.importers.formats.counts import counts
from analysis.load.importers.formats.privacy import drop_identifying
from stimuli.support.errors import UserError
from stimuli.support.files import File, MemoryFile


def read_export(path: File, expected: Collection[str] = ()) -> Imported:
    """A file or a folder of any known format. `expected` column names help to find a table's header."""
    try:
        imported = _read(path, expected)
    except OSError as error:
        raise UserError(f"{path}: cannot be read ({error.strerror or error}).") from error
    imported.details = [*counts(imported), *imported.details]
    drop_identifying(imported)
    return imported


def _read(path: File, expected: Collection[str]) -> Imported:
    if isinstance(path, MemoryFile):
        return recognise.read_data(path.data, Path(path.name), Path(path.name).stem, expected)
    if not path.is_dir() and not members.is_archive(path):
        return recognise.read_file(path, path.stem, expected)
    with members.opened(path) as files:
        if jatos.is_results(files):
            return jatos.read_results(files, path, expected)
        return folders.read_files(files, path, expected)
