"""Bringing typed-answers.csv up to date without touching anything that the researcher wrote in it."""

from pathlib import Path

import pandas as pd

from analysis.findings import Findings
from analysis.typed.listing import COLUMNS, wrong_answers
from stimuli.answers.decisions import REQUIRED, decisions_in, read_sheet
from stimuli.study import Study
from stimuli.support.files import file_digest
from stimuli.support.tables import column_name, find_header, read_rows, unescape_formula, write_table
from stimuli.support.text import fold

MARK = "people_are"


def update_sheet(findings: Findings) -> None:
    """Lists the wrong answers in the study's file, and adds that file to the findings' provenance."""
    study, path = findings.study, findings.study.decisions_path
    if path is None:
        return
    listing = wrong_answers(findings)
    # Read again, as late as can be: it may have been edited while the models ran.
    old = read_sheet(path)
    if decisions_in(old, path) != study.lexicon.decisions.current():
        findings.notes.append(f"{path.name} changed during this run. Run again to apply its new decisions.")
        return
    new = _merged(old, listing, study)
    if findings.people.simulated:
        new[MARK] = "SIMULATED"
    if new.to_dict("list") != old.to_dict("list") and (path.exists() or not new.empty):
        try:
            write_table(new.rename(columns=_own_headers(path)), path)
        except PermissionError:
            findings.notes.append(
                f"{path.name} is open in another program or read-only. Its decisions apply, but it was not "
                "brought up to date."
            )
    if path.exists():
        findings.provenance["inputs"].append({"file": path.name, "sha256": file_digest(path)})


def _merged(old: pd.DataFrame, listing: pd.DataFrame, study: Study) -> pd.DataFrame:
    """Rows keep their order and new ones follow. A row with nothing written in it goes with its answer."""
    columns = [name for name in dict.fromkeys([*(old.columns if len(old) else ()), *COLUMNS]) if name != MARK]
    columns += [name for name in old.columns if name not in (*columns, MARK)]
    theirs = [name for name in columns if name not in COLUMNS]
    fresh = {(row["item"], row["answer"]): row for row in listing.astype(str).to_dict("records")}
    rows, listed = [], set()
    for row in old.to_dict("records"):
        pair = fold(row["item"]), study.task.normalise(row["answer"], study.lexicon)
        written = any(row[name].strip() for name in ("decision", *theirs))
        if written:
            kept = {name: row[name] for name in REQUIRED}
            rows.append(row | fresh.get(pair, {"people": "0", "models": "0"}) | kept)
        elif pair in fresh and pair not in listed:
            rows.append(fresh[pair] | {"decision": ""})
        listed.add(pair)
    rows += [row for pair, row in fresh.items() if pair not in listed]
    return pd.DataFrame(rows, columns=columns, dtype=str).fillna("")


def _own_headers(path: Path) -> dict[str, str]:
    """The headers as the researcher spelled them."""
    if not path.exists():
        return {}
    rows = read_rows(path, REQUIRED)
    headers = map(unescape_formula, rows[find_header(rows, REQUIRED)][1])
    return {column_name(header): header for header in headers}
