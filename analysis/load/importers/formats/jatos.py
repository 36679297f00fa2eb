"""JATOS results, zipped or unpacked: a data.txt for each component that a person ran, and metadata.json."""

import hashlib
import re
from collections.abc import Collection
from functools import partial
from pathlib import Path
from typing import Any

from analysis.load.importers.base import Imported
from analysis.load.importers.formats import jspsych, recognise
from analysis.load.importers.formats.folders import attempt, combine
from analysis.load.importers.formats.members import Member, check_total
from analysis.load.importers.formats.runs import ID_FIELDS, ids_in
from analysis.load.importers.formats.trials import Broken, cell, parse
from stimuli.support.errors import UserError
from stimuli.support.files import decode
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
        if part := attempt(partial(_read, file, (result, component), seen, expected), file.path, faults):
            part.table = part.table.assign(study_result=str(result), component_result=str(component))
            part.remarks.clear()  # A study result is one person, however many runs of trials it holds.
            results.setdefault(str(result), []).append(part)
    if not results:
        file_path, fault = next(iter(faults.items()))
        raise UserError(f"{path}: none of its results can be read. {file_path}: {fault}.")
    for result_id, parts in results.items():
        _describe(parts, f"study_result_{result_id}", metadata.get(result_id, {}))

    imported = combine([part for parts in results.values() for part in parts], path, faults)
    imported.format = jspsych.JATOS
    imported.details = [plural(len(results), "study result")]
    stored = {str(result) for result, *_ in data}
    imported.skip("no data was saved", *(f"study result {one}" for one in metadata if one not in stored))
    taken = {file.name for file in (*described, *(file for *_, file in data))}
    if others := [file.name for file in files if file.name not in taken]:
        imported.remarks.append(
            f"{plural(len(others), 'uploaded or other file')} not used: {listed(others, 3)}."
        )
    if "participant" in imported.table:
        runs = imported.table.groupby("participant")["study_result"].nunique()
        if repeated := runs.index[runs > 1].tolist():
            imported.remarks.append(
                f"{plural(len(repeated), 'participant id')} found in more than one study result, and taken "
                f"to be the same person in each: {listed(repeated)}."
            )
    return imported


def _read(
    file: Member, ids: tuple[int, int], seen: set[tuple[int, int, bytes]], expected: Collection[str]
) -> Imported:
    data = file.read()
    if (identity := (*ids, hashlib.sha256(data).digest())) in seen:
        raise UserError(f"{file.path}: a copy of a result that was read already.")
    seen.add(identity)
    return recognise.read_data(data, file.path, f"study_result_{ids[0]}", expected)


def _describe(parts: list[Imported], name: str, about: dict[str, Any]) -> None:
    """An id in any component, or else in the study's address, holds for all of the result."""
    in_address = about.get("ids", {})
    in_data = (
        person
        for part in parts
        for person in part.table.get("participant", ())
        if person and not person.startswith(name)
    )
    known = next(in_data, "") or next((in_address[key] for key in ID_FIELDS if key in in_address), name)
    for part in parts:
        added = {
            column: cell for column, cell in about.get("columns", {}).items() if column not in part.table
        }
        table = part.table.drop(columns="participant", errors="ignore").assign(**added)
        table.insert(0, "participant", known)
        part.table = table


def _metadata(file: Member, faults: dict[Path, str]) -> dict[str, dict[str, Any]]:
    try:
        document = parse(decode(file.read(), file.path))
        studies = _objects(document, "data")
        return {
            cell(one.get("id")): _about(one) for study in studies for one in _objects(study, "studyResults")
        }
    except (Broken, UserError):
        faults[file.path] = "damaged, so the results have no worker or state"
        return {}


def _objects(parent: Any, key: str) -> list[dict[str, Any]]:
    values = parent.get(key) if isinstance(parent, dict) else None
    return [value for value in values if isinstance(value, dict)] if isinstance(values, list) else []


def _about(result: dict[str, Any]) -> dict[str, Any]:
    query = result.get("urlQueryParameters")
    ids = ids_in({name: cell(value) for name, value in query.items()} if isinstance(query, dict) else {})
    columns = {column: cell(result[key]) for column, key in METADATA.items() if key in result}
    if "prolificpid" in ids:
        columns["prolific_pid"] = ids["prolificpid"]
    return {"ids": ids, "columns": columns}
