"""Writing what the store holds as CSV files."""

from pathlib import Path

import pandas as pd

from experiment.records import Snapshot
from stimuli.files import filling
from stimuli.flags import quality_flags
from stimuli.study import Study
from stimuli.tables import write_table


def export_tables(snapshot: Snapshot, study: Study) -> dict[str, pd.DataFrame]:
    raised = quality_flags(snapshot.responses, study.rules.min_median_rt_ms)
    flags = {
        person: " ".join(raised.columns[row])
        for person, row in zip(raised.index, raised.to_numpy(), strict=True)
    }
    participants = snapshot.participants.assign(
        flags=snapshot.participants["participant"].map(flags).fillna("")
    )
    return {"responses.csv": snapshot.responses, "participants.csv": participants}


def write_export(tables: dict[str, pd.DataFrame], out: Path) -> list[Path]:
    """Into the folder `out` or, if it names a CSV file, the responses alone."""
    if out.suffix.lower() == ".csv":
        write_table(tables["responses.csv"], out)
        return [out]
    with filling(out) as scratch:
        for name, table in tables.items():
            write_table(table, scratch / name)
    return [out / name for name in tables]
