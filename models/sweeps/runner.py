"""Running a sweep's jobs, each of which is kept as a checkpoint as soon as it is done."""

import gzip
import json
import zlib
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from importlib.metadata import version
from pathlib import Path
from typing import Any

import pandas as pd

from models.base import Model
from models.progress import progress_bar
from models.sweeps.workers import LocalWorkers, Workers
from stimuli.support.errors import UserError
from stimuli.support.files import atomic_file, digest

Job = dict[str, Any]
Tables = dict[str, pd.DataFrame]
Work = Callable[[Job], Tables]


@dataclass(frozen=True)
class Sweep:
    name: str
    work: Work
    """Can be pickled."""
    jobs: list[Job]
    inputs: dict[str, Any]
    """All else that decides the results."""
    local_limit: int | None = None
    """The most workers that fit on this machine, if that is not one for each core."""


def run_sweep(sweep: Sweep, folder: Path, workers: Workers) -> Tables:
    """Each table over all the jobs, in their order. Jobs that have a checkpoint are not run again."""
    inputs = digest([version("yoked"), sweep.inputs])
    paths = [folder / "checkpoints" / f"{digest([inputs, job])[:24]}.json.gz" for job in sweep.jobs]
    results = [_checkpoint(path) for path in paths]
    if pending := [at for at, result in enumerate(results) if result is None]:
        calls = [partial(_packed, version("yoked"), sweep.work, sweep.jobs[at]) for at in pending]
        with progress_bar(sweep.name, len(paths), " jobs", initial=len(paths) - len(pending)) as bar:
            for number, packed in workers.run(calls, sweep.local_limit):
                with atomic_file(paths[pending[number]]) as scratch:
                    scratch.write_bytes(packed)
                results[pending[number]] = _unpacked(packed)
                bar.update()
    parts: dict[str, list[pd.DataFrame]] = {}
    for result in filter(None, results):
        for name, table in result.items():
            parts.setdefault(name, []).append(table)
    return {name: pd.concat(tables, ignore_index=True) for name, tables in parts.items()}


def _packed(yoked_version: str, work: Work, job: Job) -> bytes:
    """Runs on a worker. JSON keeps every float exactly and, unlike a pickle, cannot run anything."""
    if version("yoked") != yoked_version:
        raise UserError(f"A worker has yoked {version('yoked')}, not {yoked_version}. Install the same one.")
    columns = {name: table.to_dict("list") for name, table in work(job).items()}
    return gzip.compress(json.dumps(columns).encode(), 3, mtime=0)


def _unpacked(data: bytes) -> Tables:
    return {name: pd.DataFrame(columns) for name, columns in json.loads(gzip.decompress(data)).items()}


def _checkpoint(path: Path) -> Tables | None:
    try:
        return _unpacked(path.read_bytes())
    except (OSError, EOFError, ValueError, zlib.error):  # Absent, or damaged by a crash.
        return None


class SweptModel(Model):
    workers: Workers = LocalWorkers()

    def run(self, sweep: Sweep) -> Tables:
        return run_sweep(sweep, self.sweep_folder, self.workers)
