"""JATOS results, zipped or unpacked: a data.txt for each component that a person ran, and metadata.json."""

import hashlib
import re
from collections.abc import Collection
from pathlib import Path
from typing import Any

from analysis.load.importers.base import Fields, Format, Imported
from analysis.load.importers.formats import detect
from analysis.load.importers.formats.folders import Member, check_total, combine, setting_aside
from analysis.load.importers.formats.json_data import BrokenRecord, cell, parse
from analysis.load.importers.formats.jspsych import ID_FIELDS, ids_in
from stimuli.support.errors import FileError, UserError
from stimuli.support.files import MemoryFile, read_bytes, read_text
from stimuli.support.places import Place
from stimuli.support.prose import listed, plural

DATA = re.compile(r"(?:^|/)study[_-]result_(\d{1,18})/comp[_-]result_(\d{1,18})/data\.txt$")
METADATA = {"study_state": "studyState", "worker_type": "workerType", "jatos_worker": "workerId"}


def is_results(files: list[Member]) -> bool:
    return any(DATA.search(file.name) for file in files)


def read_results(files: list[Member], path: Path, expected: Collection[str]) -> Imported:
    data = [(int(match[1]), int(match[2]), file) for file in files if (match := DATA.search(file.name))]
    described = [file for file in files if file.path.name == "metadata.json"]
    check_total([*described, *(file for *_, file in data)], path)
    faults: dict[Path, str] = {}
    metadata = {result: about for file in described for result, about in _metadata(file, faults).items()}
    results: dict[str, list[Imported]] = {}
    seen: set[tuple[int, int, bytes]] = set()
    for result, component, file in sorted(data, key=lambda entry: entry[:2]):
        with setting_aside(file.path, faults):
            content = read_bytes(file.load())
            if (identity := (result, component, hashlib.sha256(content).digest())) in seen:
                raise FileError(file.path, "a copy of a result that was read already.")
            seen.add(identity)
            part = detect.read_file(MemoryFile(file.path, content), f"study_result_{result}", expected)
            part.table = part.table.assign(study_result=str(result), component_result=str(component))
            part.assumed.clear()  # A study result is one person, however many runs of trials it holds.
            results.setdefault(str(result), []).append(part)
    if not results:
        file_path, fault = next(iter(faults.items()))
        raise UserError(f"{path}: none of its results can be read. {file_path}: {fault}.")
    for result_id, parts in results.items():
        _add_metadata(parts, f"study_result_{result_id}", *metadata.get(result_id, ("", {})))

    imported = combine([part for parts in results.values() for part in parts], path, faults)
    imported.format = Format.JATOS
    imported.details = [plural(len(results), "study result")]
    stored = {str(result) for result, *_ in data}
    empty = (Place(None).at(f"study result {one}") for one in metadata if one not in stored)
    imported.skip("no data was saved", *empty)
    taken = {file.name for file in (*described, *(file for *_, file in data))}
    if others := [file.name for file in files if file.name not in taken]:
        unused = plural(len(others), "uploaded or other file")
        imported.remarks.append(f"{unused} not used: {listed(others, 3)}.")
    return imported


def _add_metadata(parts: list[Imported], name: str, in_address: str, columns: Fields) -> None:
    """An id in any component, or else in the study's address, holds for all of the result."""
    invented = {""}.union(*(part.invented_ids for part in parts))
    in_data = (one for part in parts for one in part.table.get("participant", ()) if one not in invented)
    known = next(in_data, in_address or name)
    for part in parts:
        added = {column: text for column, text in columns.items() if column not in part.table}
        table = part.table.drop(columns="participant", errors="ignore").assign(**added)
        table.insert(0, "participant", known)
        part.table = table


def _metadata(file: Member, faults: dict[Path, str]) -> dict[str, tuple[str, Fields]]:
    """For each study result, the id in its address and its further columns."""
    try:
        document = parse(read_text(file.load()))
        studies = _objects(document, "data")
        return {
            cell(one.get("id")): _about(one) for study in studies for one in _objects(study, "studyResults")
        }
    except (BrokenRecord, FileError):
        faults[file.path] = "damaged, so the results have no worker or state"
        return {}


def _objects(parent: Any, key: str) -> list[dict[str, Any]]:
    values = parent.get(key) if isinstance(parent, dict) else None
    return [value for value in values if isinstance(value, dict)] if isinstance(values, list) else []


def _about(result: dict[str, Any]) -> tuple[str, Fields]:
    query = result.get("urlQueryParameters")
    ids = ids_in({name: cell(value) for name, value in query.items()} if isinstance(query, dict) else {})
    columns = {column: cell(result[key]) for column, key in METADATA.items() if key in result}
    if "prolificpid" in ids:
        columns["prolific_pid"] = ids["prolificpid"]
    return next((ids[key] for key in ID_FIELDS if key in ids), ""), columns
