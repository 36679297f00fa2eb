"""PsychoPy and Pavlovia: a row for each trial, or a loop's summary with a row for each condition."""

import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from analysis.load.importers.base import Fields, Format, Imported
from analysis.load.importers.formats.builder import TableBuilder, header_at
from analysis.load.importers.formats.jspsych import ID_FIELDS, ids_in
from stimuli.support.places import Place
from stimuli.support.tables import Rows, column_name

RECORDED = (".keys", ".rt", ".response", ".rating", ".clicked_name", ".time", ".timeson")
NOTHING = ("None", "[]", "--", "undefined")
LIST_OF_ONE = re.compile(r"""\[u?(['"]?)([^,]*)\1\]""")
QUOTED = re.compile(r"u?'(.*)'", re.S)
# A conditions file's `subject` is likely a sentence's.
DIALOG_IDS = [name for name in ID_FIELDS if name not in ("subject", "subj")]


def read_trials(rows: Rows, path: Path, name: str) -> Imported | None:
    if (at := header_at(rows, _is_header)) is None:
        return None
    builder = TableBuilder(path, Format.PSYCHOPY)
    return _finished(builder, builder.records(rows[at : at + 1], rows[at + 1 :]), name)


def _is_header(names: set[str]) -> bool:
    names = {name.replace("_", "") for name in names}
    in_a_loop = any(name.endswith((".thisrepn", ".thistrialn")) for name in names)
    return in_a_loop or "psychopyversion" in names or {"expname", "framerate"} <= names


def read_summary(rows: Rows, path: Path, name: str) -> Imported | None:
    """Each `_raw` column runs on for as many cells as the loop had repetitions. The dialog stands below."""
    at = header_at(rows, lambda names: {"n", "order"} <= names and any(n.endswith("_raw") for n in names))
    if at is None:
        return None
    builder, header = TableBuilder(path, Format.PSYCHOPY_SUMMARY), [column_name(cell) for cell in rows[at][1]]
    end = next((n for n in range(at, len(rows)) if rows[n][1][0].strip() == "extraInfo"), len(rows))
    dialog = {column_name(cells[0]): _unquoted(cells[1]) for _, cells in rows[end + 1 :] if len(cells) > 1}

    def trials() -> Iterator[tuple[Place, Fields]]:
        for line, cells in rows[at + 1 : end]:
            if not (repetitions := list(_repetitions(header, cells))):
                builder.skip("a condition that was never run", Place(path, line))
            yield from ((Place(path, line), fields | dialog) for fields in repetitions)

    return _finished(builder, trials(), name)


def _repetitions(header: list[str], cells: list[str]) -> Iterator[Fields]:
    runs: dict[str, list[str]] = {}
    run: list[str] = []
    for at, cell in enumerate(cells):
        if at < len(header) and header[at]:
            run = runs[header[at]] = []
        run.append(cell)
    condition = {name: runs[name][0] for name in header[: header.index("n")] if name in runs}
    raw = {name.removesuffix("_raw"): run for name, run in runs.items() if name.endswith("_raw")}
    for at, order in enumerate(runs.get("order", ())):
        if order.strip() not in ("", *NOTHING):
            recorded = {name: _unquoted(run[at]) for name, run in raw.items() if at < len(run)}
            yield condition | recorded | {"order": order.strip()}


def _unquoted(cell: str) -> str:
    """A summary has text as Python would print it."""
    quoted = QUOTED.fullmatch(cell.strip())
    return quoted[1].replace("\\n", "\n") if quoted else "" if cell.strip() == "--" else cell.strip()


def _finished(builder: TableBuilder, trials: Iterable[tuple[Place, Fields]], name: str) -> Imported:
    """A session without an id in its dialog is named after its file, and its place there."""
    unnamed: dict[str, str] = {}
    for place, fields in trials:
        ids = ids_in(fields)
        if not (person := next((ids[field] for field in DIALOG_IDS if field in ids), "")):
            person = unnamed.setdefault(
                fields.get("date", ""), f"{name}-{len(unnamed) + 1}" if unnamed else name
            )
        found = {
            column: _value(cell) if column.endswith(RECORDED) else cell for column, cell in fields.items()
        }
        found.pop("participant", None)
        builder.add(place, {"participant": person}, found)
    imported = builder.finish()
    if unnamed:
        imported.invented_ids = set(unnamed.values())
        imported.assumed.append("A session without a participant id is taken to be a person of its own.")
    return imported


def _value(cell: str) -> str:
    """Components store one key or time in a list, and words of their own for none."""
    one = LIST_OF_ONE.fullmatch(cell.strip())
    return "" if cell.strip() in NOTHING else one[2] if one else cell
