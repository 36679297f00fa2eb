"""Who gave each row: within one export, across several, and in Prolific's records."""

import re
from collections import Counter
from collections.abc import Sequence

import pandas as pd

from analysis.load.importers.base import PSYCHOPY_FORMATS, Format, Imported, UniqueNames, same_person_remarks
from analysis.load.importers.columns import (
    ALIASES,
    BY_POSITION,
    NO_PARTICIPANT,
    column_flag,
    filled,
    find_column,
    loose_name,
)
from analysis.load.importers.formats.folders import NUMBERED_BY_FILE
from stimuli.responses import QUESTION_PREFIX
from stimuli.support.places import name_inside
from stimuli.support.prose import listed, plural
from stimuli.support.text import fold_label

JUST_A_NUMBER = re.compile(r"(?:(?:row|line|record|file|study_result)[ _-]?)?\d{1,4}(?:\.0)?", re.I)
# A shorter id could equal an age or a rating by chance.
UNMISTAKABLE_ID = re.compile(r"[a-z0-9]{12,}")
STUDY_RESULT = re.compile(r"^study_result$|study_?result_?id$")


def row_numbers(table: pd.DataFrame) -> pd.Series:
    return pd.Series(range(1, len(table) + 1), table.index).astype(str)


def identify(imported: Imported, ours: bool) -> None:
    """Gives the table its `participant` column, if the format, a usual name or the user's choice tells.

    In a table that yoked wrote, `ours`, who is who has been settled.
    """
    table, chosen = imported.table, imported.roles.get("participant")
    if chosen == NO_PARTICIPANT and chosen not in table:
        imported.table = table.drop(columns="participant", errors="ignore")
        return
    ids = None if chosen is None else _chosen_ids(imported, chosen)
    settled = ids is not None or ours or (imported.format == Format.TABLE and "participant" in table)
    if ids is not None:
        imported.table, imported.assumed = table.assign(participant=ids), []
    elif "participant" not in table:
        if alias := next((name for name in ALIASES["participant"] if name in table), None):
            imported.table = table.rename(columns={alias: "participant"})
        elif imported.one_row_a_person:
            imported.table = table.assign(participant=row_numbers(table))
    if "participant" in imported.table:
        imported.table["participant"] = imported.table["participant"].str.strip()
    if not settled:
        _by_sessions(imported)
    if "participant" in imported.table and (ids is not None or imported.format in NUMBERED_BY_FILE):
        _keep_sources_apart(imported, _files(imported), "file", ids is not None)


def _chosen_ids(imported: Imported, chosen: str) -> pd.Series | None:
    table = imported.table
    if column := find_column(imported, chosen):
        ids = table[column]
    elif (
        "response_name" in table
        and (asked := table["response_name"].map(loose_name) == loose_name(chosen)).any()
    ):
        ids = table["response"].where(asked, "")
    elif chosen == "row":
        return row_numbers(table)
    elif chosen == "file":
        return _files(imported)
    else:
        return None
    if "participant" not in table:
        return ids
    ids = _spread(ids, table["participant"])
    if (results := _study_results(table)) is not None:
        return _spread(ids, results)
    return _with_later_runs(imported, ids, column) if imported.format in (Format.JATOS, Format.JSON) else ids


def _spread(ids: pd.Series, sessions: pd.Series) -> pd.Series:
    """An id that was asked for on one screen holds for the whole session."""
    given = filled(ids).groupby(sessions)
    known = given.first()[given.nunique() == 1].drop("", errors="ignore")
    return ids.where(ids.str.strip() != "", sessions.map(known).astype(str).fillna(""))


def _with_later_runs(imported: Imported, ids: pd.Series, column: str | None) -> pd.Series:
    """JATOS's text has a run for each component, and only a person's first may say whose they are.

    A run with the same fields as one of theirs starts somebody else, who then has no id.
    """
    runs = imported.table["participant"]
    own = ids.mask(ids.isin(imported.invented_ids), "").groupby(runs, sort=False).first()
    if own.empty or not own.iloc[0] or own.ne("").all():
        return ids
    fields = imported.table.drop(columns=["participant", column], errors="ignore").ne("")
    shapes = fields.groupby(runs, sort=False).any().to_numpy()
    owners: dict[str, str] = {}
    person, seen = "", set[bytes]()
    for (run, given), shape in zip(own.items(), (shape.tobytes() for shape in shapes), strict=True):
        if given or shape in seen:
            person, seen = given, set()
        elif person and run in imported.invented_ids:
            owners[run] = person
        seen.add(shape)
    if owners:
        imported.remarks.append(
            f"{plural(len(owners), 'run')} of trials without an id taken to be the person's before them. If "
            "people took part at the same time, that is wrong: export JATOS's zip archive."
        )
    return runs.map(owners).astype(str).fillna(ids)


def _study_results(table: pd.DataFrame) -> pd.Series | None:
    """JATOS's own id of each row's session, which OSWeb and many scripts also store in the data."""
    if (column := next(filter(STUDY_RESULT.search, table.columns), None)) is None:
        return None
    ids = _spread(table[column], table.get("participant", table[column])).str.strip()
    return ("study_result_" + ids).where(ids != "", "")


def _by_sessions(imported: Imported) -> None:
    """The tool's own ids of sessions decide where the data have no id, or only a number."""
    table = imported.table
    if (results := _study_results(table)) is not None:
        people = table.get("participant", results)
        ids = _spread(people.mask(people.isin(imported.invented_ids), ""), results)
        table["participant"] = ids.where(ids != "", results.where(results != "", people))
        if results.ne("").all():
            imported.assumed = []
        _keep_sources_apart(imported, results, "study result")
    elif imported.format == Format.MAGPIE:
        _keep_sources_apart(imported, table["submission_id"], "submission")
    elif imported.format in PSYCHOPY_FORMATS and len(set(table.get("date", ()))) > _files(imported).nunique():
        _keep_sources_apart(imported, table["date"], "session")  # Pavlovia's database has all in one file.


def _keep_sources_apart(
    imported: Imported, sources: pd.Series, noun: str, ids_are_real: bool = False
) -> None:
    """Files and sessions may each number their people from 1."""
    people = imported.table["participant"]
    counted = set() if ids_are_real else set(filter(JUST_A_NUMBER.fullmatch, people.unique()))
    spread = filled(sources[people != ""]).groupby(people).nunique()
    shared = spread.index[spread > 1].tolist()
    imported.remarks += _collisions(shared, counted, noun)
    if not counted.isdisjoint(shared):
        apart = people.isin(counted) & sources.ne("") & sources.ne(people)
        imported.table["participant"] = people.mask(apart, sources + ":" + people)


def keep_apart(imports: Sequence[Imported]) -> list[str]:
    """Reports ids that are in several exports. Those that only count rows or files get their file's name."""
    ids = [set(imported.table["participant"].unique()) - {""} for imported in imports]
    files = Counter(person for each in ids for person in each)
    shared = sorted(person for person, count in files.items() if count > 1)
    elsewhere = _ids_in_other_columns(imports, ids)
    if not shared:
        return elsewhere
    ids_are_real = all(imported.roles.get("participant", "row") not in BY_POSITION for imported in imports)
    local = [set() if ids_are_real else _local_ids(*pair) for pair in zip(imports, ids, strict=True)]
    counted = set().union(*local).intersection(shared)
    notes = elsewhere + _collisions(shared, counted, "file") + (_copies(imports) if counted else [])
    names = Counter(imported.path.name for imported in imports)
    prefixes = UniqueNames()  # A DataFrame can have the very name of a file.
    for imported, own in zip(imports, local, strict=True):
        if not own.isdisjoint(counted):
            name = imported.path.name if names[imported.path.name] == 1 else imported.path.as_posix()
            people = imported.table["participant"]
            imported.table["participant"] = people.where(~people.isin(own), f"{prefixes.new(name)}:" + people)
    return notes


def lookalikes(people: pd.Series) -> list[str]:
    """An id that is typed twice, or saved by a spreadsheet, may come out in two ways."""
    spellings: dict[str, list[str]] = {}
    for person in people.unique():
        spellings.setdefault(re.sub(r"\.0?$", "", fold_label(person)), []).append(person)
    if not (alike := [" / ".join(each) for each in spellings.values() if len(each) > 1]):
        return []
    return [
        f"Participant ids that differ only in how they are written are taken to be different people: "
        f"{listed(alike)}. If they are the same, spell them alike."
    ]


def _ids_in_other_columns(imports: Sequence[Imported], ids: list[set[str]]) -> list[str]:
    """One file's participants may stand in a column of another, which goes by ids of its own."""
    everybody = {person for each in ids for person in each if UNMISTAKABLE_ID.fullmatch(person.casefold())}
    notes = []
    for imported, own in zip(imports, ids, strict=True) if everybody and len(imports) > 1 else ():
        for column, cells in imported.table.drop(columns=["_place", "_prolific"], errors="ignore").items():
            if found := everybody.intersection(cells.unique()) - own:
                notes.append(
                    f"{imported.path.name}: its column {column} has the ids of "
                    f"{plural(len(found), 'participant')} of another file, who now count twice. If they are "
                    f"the same people, add {column_flag('participant', column)}."
                )
    return notes


def _collisions(shared: list[str], counted: set[str], source: str) -> list[str]:
    notes = same_person_remarks([person for person in shared if person not in counted], source)
    if apart := [person for person in shared if person in counted]:
        notes.append(
            f"{plural(len(apart), 'participant id')} found in more than one {source}, but only a number or "
            f"a file's name, so taken to be a different person in each: {listed(apart)}. If they are the "
            "same people, name their column with --column participant=COLUMN."
        )
    return notes


def _local_ids(imported: Imported, ids: set[str]) -> set[str]:
    """The ids that are a small number, or a file's name with or without a row's number."""
    files = {name for file in _files(imported).unique() for name in (file, file.rpartition(".")[0])}
    return {
        person
        for person in ids
        if JUST_A_NUMBER.fullmatch(person) or not files.isdisjoint((person, re.sub(r"-\d+$", "", person)))
    }


def _files(imported: Imported) -> pd.Series:
    """For each row that was read, its file's name within the folder."""
    files = [place.file for place in imported.places]
    names = {file: name_inside(file, imported.path) for file in set(files)}
    return pd.Series([names[file] for file in files], imported.places.index, dtype=str)


def _copies(imports: Sequence[Imported]) -> list[str]:
    """Two downloads of one survey would count its people twice."""
    rows = pd.concat(
        pd.util.hash_pandas_object(imported.table.drop(columns="_place", errors="ignore"), index=False)
        .groupby(imported.table["participant"].to_numpy())
        .sum()
        for imported in imports
    )
    if not (twice := rows.index[rows.duplicated()].unique().tolist()):
        return []
    return [
        f"{plural(len(twice), 'participant has', 'participants have')} exactly the same rows in two files, "
        f"and would count twice: {listed(twice)}. If one file is an earlier download, leave it out."
    ]


def prolific_ids(table: pd.DataFrame, known: set[str]) -> dict[str, str]:
    """Each participant's Prolific id, wherever in their rows the study recorded it."""
    found: dict[str, str] = {}
    if "participant" not in table:
        return {}
    for column in sorted(table.columns, key=lambda name: (name != "participant", "prolific" not in name)):
        holds_ids = column == "participant" or "prolific" in column
        matches = {}
        for text in table[column].unique():
            folded = text.strip().casefold()
            candidates = [*([folded] if holds_ids else []), *UNMISTAKABLE_ID.findall(folded)]
            if match := next((each for each in candidates if each in known), None):
                matches[text] = match
        rows = table[table[column].isin(matches)]
        for person, text in zip(rows["participant"], rows[column], strict=True):
            found.setdefault(person, matches[text])
    return found


def prolific_records(exports: Sequence[Imported]) -> pd.DataFrame:
    """A row for each Prolific id, with `participant_*` columns."""
    seen: set[str] = set()
    tables = []
    for export in exports:
        ids = export.table["participant"].str.casefold()
        again = (ids.duplicated() | ids.isin(seen)) & ids.ne("")
        export.skip("no participant", *export.places[ids == ""])
        export.skip("a second record of one person", *export.places[again])
        seen.update(ids)
        table = export.table.drop(columns=["participant", "participant_id"], errors="ignore").set_axis(ids)
        tables.append(table[(~again & ids.ne("")).to_numpy()])
    records = pd.concat(tables).fillna("")
    return records.assign(prolific_id=records.index).add_prefix(QUESTION_PREFIX)


def with_prolific(table: pd.DataFrame, records: pd.DataFrame) -> tuple[pd.DataFrame, str]:
    """Joins on `_prolific`, and says who was left over on either side."""
    ids = table["_prolific"]
    matched = table["participant"][ids != ""].unique()
    unmatched = table["participant"][~table["participant"].isin(matched)].unique()
    unused = records.index.difference(ids)
    note = f"Prolific's records were joined on for {plural(len(matched), 'participant')}."
    if len(unmatched):
        who = plural(len(unmatched), "participant has", "participants have")
        note += f" {who} none: {listed(unmatched)}."
    if len(unused):
        note += f" {plural(len(unused), 'record matches', 'records match')} nobody: {listed(unused)}."
    joined = records.reindex(ids).set_axis(table.index).fillna("")
    # The study's own question of the same name keeps its column.
    joined.columns = [f"{name}_prolific" if name in table else name for name in joined.columns]
    return pd.concat([table.drop(columns="_prolific"), joined], axis=1), note
