"""Saved trials a second: `yoked serve` beside psiTurk 3.3.1, both on SQLite with their default settings.

Each participant keeps one request in flight and saves after every trial, as each server's own page does:
yoked is sent the new trial, and psiTurk the whole record. A trial counts once it is acknowledged and found
in the database afterwards. psiTurk is installed, on first use, in an environment of its own.
"""

import asyncio
import json
import os
import re
import secrets
import shutil
import signal
import socket
import sqlite3
import subprocess
import sys
import tempfile
import time
import venv
from collections.abc import Awaitable, Callable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

import click
import numpy as np
import platformdirs

from stimuli.scaffold import new_study

TRIALS = 50
LARGE_STUDY = 20_000
# psiTurk no longer starts with the newest versions of these.
PSITURK_PINS = ("cryptography==38.0.4", "boto3==1.10.50", "botocore==1.13.50", "setuptools==65.5.0")

Save = Callable[[int], Awaitable[bytes]]


class Connection:
    """The least HTTP client that will do, so that the load takes little of the servers' processor time."""

    def __init__(self, port: int, token: str = "") -> None:
        self.port, self.token = port, token
        self.streams: tuple[asyncio.StreamReader, asyncio.StreamWriter] | None = None

    async def request(self, method: str, path: str, message: Any = None) -> bytes:
        body = b"" if message is None else json.dumps(message).encode()
        reader, writer = self.streams = self.streams or await asyncio.open_connection("127.0.0.1", self.port)
        writer.write(
            f"{method} {path} HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer {self.token}\r\n"
            f"Content-Type: application/json\r\nContent-Length: {len(body)}\r\n\r\n".encode()
            + body
        )
        head = (await reader.readuntil(b"\r\n\r\n")).lower()
        reply = await reader.readexactly(int(head.split(b"content-length:")[1].split()[0]))
        if b"connection: close" in head:
            self.close()
        if head.split()[1] != b"200":
            raise RuntimeError(f"{path}: {head.splitlines()[0]!r} {reply[:200]!r}")
        return reply

    def close(self) -> None:
        if self.streams:
            self.streams[1].close()
        self.streams = None


def trial(position: int) -> dict[str, Any]:
    return {"position": position, "response": "something", "rt_ms": 4321, "keystrokes": 9, "pasted": False}


async def join_yoked(port: int) -> Save:
    connection = Connection(port, secrets.token_hex(32))
    version = (await connection.request("GET", "/")).decode().split('"consentVersion": "')[1][:12]
    await connection.request("POST", "/api/consent", {"agreed": True, "version": version})
    return lambda position: connection.request("POST", "/api/save", {"trials": [trial(position)]})


async def join_psiturk(port: int) -> Save:
    connection, worker = Connection(port), secrets.token_hex(7)
    await connection.request("GET", f"/exp?hitId=H&assignmentId=A&workerId={worker}&mode=live")
    connection.close()
    name = f"{worker}:A"
    record = json.loads(await connection.request("GET", f"/sync/{name}")) | {"data": [], "eventdata": []}
    connection.close()

    def save(position: int) -> Awaitable[bytes]:
        entry = {"uniqueid": name, "current_trial": position - 1, "dateTime": 1700000000000}
        record["data"].append(entry | {"trialdata": trial(position)})
        return connection.request("PUT", f"/sync/{name}", record)

    return save


async def load(join: Callable[[int], Awaitable[Save]], port: int, participants: int) -> dict[str, float]:
    waits = []

    async def answer(save: Save) -> None:
        for position in range(1, TRIALS + 1):
            sent = time.perf_counter()
            await save(position)
            waits.append(time.perf_counter() - sent)

    people = [await join(port) for _ in range(participants)]
    start = time.perf_counter()
    await asyncio.gather(*map(answer, people))
    rate = len(waits) / (time.perf_counter() - start)
    median, p99 = np.percentile(waits, [50, 99]) * 1000
    return {
        "trials_per_second": round(rate, 1),
        "median_ms": round(float(median), 1),
        "p99_ms": round(float(p99), 1),
    }


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


@contextmanager
def server(command: list[Any], folder: Path, port: int, **environment: str) -> Iterator[None]:
    with (folder / "output.log").open("w") as log:
        process = subprocess.Popen(
            command, cwd=folder, env=os.environ | environment, stdout=log, stderr=log, start_new_session=True
        )
    try:
        while process.poll() is None:
            with socket.socket() as probe:
                if probe.connect_ex(("127.0.0.1", port)) == 0:
                    break
            time.sleep(0.1)
        else:
            raise RuntimeError((folder / "output.log").read_text())
        yield
    finally:
        if process.poll() is None:
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()


def query(database: Path, statement: str) -> Any:
    with closing(sqlite3.connect(database)) as connection, connection:
        return (connection.execute(statement).fetchone() or [None])[0]


def require_stored(stored: int, participants: int) -> None:
    if stored != participants * TRIALS:
        raise RuntimeError(f"{participants * TRIALS} trials were acknowledged, but {stored} are stored.")


def time_yoked(folder: Path, participants: int) -> dict[str, float]:
    port, database, count = free_port(), folder / "data" / "study.sqlite", "SELECT count(*) FROM trials"
    with server(
        [sys.executable, "-m", "yoked", "serve", "--port", str(port)], folder, port, YOKED_DATABASE=""
    ):
        before = query(database, count)
        result = asyncio.run(load(join_yoked, port, participants))
    require_stored(query(database, count) - before, participants)
    return result


def enlarge(folder: Path) -> None:
    """Adds LARGE_STUDY finished copies of the first participant."""
    database = folder / "data" / "study.sqlite"
    copied = "kind, wave, consent_version, list_number, list_version, trial_order, trial_count, joined_at"
    query(
        database,
        f"WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < {LARGE_STUDY}) "
        f"INSERT INTO participants (token_hash, status, {copied}) "
        f"SELECT hex(randomblob(32)), 'usable', {copied} FROM n, participants WHERE id = 1",
    )
    copied = "position, response, rt_ms, pasted, left_tab, received_at"
    query(
        database,
        f"INSERT INTO trials (participant_id, {copied}) SELECT id, {copied} FROM participants, trials "
        "WHERE status = 'usable' AND participant_id = 1",
    )


def psiturk_environment(home: Path) -> Path:
    if not (home / "ready").exists():
        click.echo(f"Installing psiTurk in {home} ...", err=True)
        venv.create(home, with_pip=True)
        # In two steps, because psiTurk's own requirements contradict the versions that it needs.
        for packages in (("psiturk==3.3.1",), PSITURK_PINS):
            subprocess.run([home / "bin" / "pip", "install", *packages], check=True, capture_output=True)
        (home / "ready").touch()
    return home


def time_psiturk(home: Path, folder: Path, participants: int) -> dict[str, float]:
    shutil.copytree(next(home.glob("lib/*/site-packages/psiturk/example")), folder)
    for sample in folder.glob("*.sample"):
        sample.rename(sample.with_suffix(""))
    port = free_port()
    settings = {"PSITURK_HOST": "127.0.0.1", "PSITURK_PORT": str(port), "HOME": str(folder)}
    with server([home / "bin" / "psiturk-server"], folder, port, **settings):
        result = asyncio.run(load(join_psiturk, port, participants))
    stored = "SELECT sum(json_array_length(datastring, '$.data')) FROM assignments"
    require_stored(query(folder / "participants.db", stored), participants)
    return result


@click.command(help=__doc__)
@click.option("--participants", default=100, show_default=True, help="How many save at once.")
@click.option("--psiturk", default=platformdirs.user_cache_path("yoked") / "psiturk", type=Path)
def main(participants: int, psiturk: Path) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        peer = time_psiturk(psiturk_environment(psiturk), Path(scratch, "psiturk"), participants)
        study = new_study(Path(scratch, "yoked"))
        settings = study.settings_path.read_text()
        study.settings_path.write_text(re.sub(r"per_list = \d+", "per_list = 0", settings))
        ours = time_yoked(study.folder, participants)
        enlarge(study.folder)
        large = time_yoked(study.folder, participants)
    results = {"psiturk": peer, "yoked": ours, f"yoked_after_{LARGE_STUDY}_participants": large}
    for name, result in results.items():
        click.echo(f"{name:<32}" + "   ".join(f"{key} {value:>7}" for key, value in result.items()))
    click.echo(
        json.dumps({"ratio": round(ours["trials_per_second"] / peer["trials_per_second"], 2)} | results)
    )


if __name__ == "__main__":
    main()
