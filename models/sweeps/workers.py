"""Where jobs run: on this machine's cores, or on a Dask cluster."""

import logging
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, Protocol, TypeVar

from stimuli.support.errors import UserError, note

ResultT = TypeVar("ResultT")
CONNECT_SECONDS = 10
RESUME = "Finished jobs are kept: run the command again to go on."


class Workers(Protocol):
    def run(
        self, calls: Sequence[Callable[[], ResultT]], local_limit: int | None
    ) -> Iterator[tuple[int, ResultT]]:
        """Each call's place and result, as they finish."""


def _numbered(number: int, call: Callable[[], ResultT]) -> tuple[int, ResultT]:
    return number, call()


class LocalWorkers:
    def __init__(self, processes: int | None = None) -> None:
        self.processes = processes

    def run(
        self, calls: Sequence[Callable[[], ResultT]], local_limit: int | None
    ) -> Iterator[tuple[int, ResultT]]:
        from concurrent.futures import BrokenExecutor

        from joblib import Parallel, cpu_count, delayed

        processes = self.processes or min(cpu_count(), local_limit or cpu_count())
        parallel = Parallel(min(processes, len(calls)), batch_size=1, return_as="generator_unordered")
        try:
            yield from parallel(delayed(_numbered)(number, call) for number, call in enumerate(calls))
        except BrokenExecutor as error:
            raise UserError(
                f"A worker died, perhaps for lack of memory; try fewer --workers. {RESUME}"
            ) from error


class ClusterWorkers:
    def __init__(self, client: Any) -> None:
        self.client = client

    def run(
        self, calls: Sequence[Callable[[], ResultT]], local_limit: int | None
    ) -> Iterator[tuple[int, ResultT]]:
        """The scheduler gives a lost worker's jobs to the others."""
        from concurrent.futures import CancelledError

        from distributed import KilledWorker, as_completed

        if not self.client.nthreads():
            note("The cluster has no workers yet. Waiting for them.")
        futures = (
            self.client.submit(_numbered, number, call, pure=False) for number, call in enumerate(calls)
        )
        try:
            for future in as_completed(futures, loop=self.client.loop):
                yield future.result()
        except KilledWorker as error:
            raise UserError(
                f"One job killed several workers, perhaps for lack of memory. {RESUME}"
            ) from error
        except (CancelledError, OSError) as error:
            raise UserError(
                f"The cluster failed: {str(error) or 'the scheduler is gone'}. {RESUME}"
            ) from error


@contextmanager
def cluster(scheduler: str) -> Iterator[ClusterWorkers]:
    try:
        from distributed import Client
    except ImportError as error:
        raise UserError("--scheduler needs Dask: pip install 'dask[distributed]'") from error
    logging.getLogger("distributed").setLevel(logging.ERROR)
    try:
        client = Client(scheduler, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise UserError(
            f"--scheduler {scheduler}: no Dask scheduler answers there. An address looks like tcp://HOST:8786."
        ) from error
    with client:
        yield ClusterWorkers(client)
