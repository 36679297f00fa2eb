"""Running an application on waitress, a production WSGI server that also works on Windows."""

import gc
import logging
import os
import random
import socket
import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from typing import Any

from flask import Flask
from waitress import wasyncore
from waitress.server import create_server

from stimuli.support.errors import UserError

# Most only wait for a transaction that they share, so more of them means fewer trips to the disk.
THREADS = 48
MAX_CONNECTIONS = 4000
BACKLOG_PAUSE_SECONDS = 0.005


class Server:
    def __init__(self, app: Flask, host: str, port: int, behind_proxy: bool = False) -> None:
        # A short queue of requests is normal under load, and not worth a line each time.
        logging.getLogger("waitress.queue").setLevel(logging.ERROR)
        proxy: dict[str, Any] = {
            "trusted_proxy": "*",
            "trusted_proxy_headers": "x-forwarded-for x-forwarded-proto",
        }
        self._sockets: dict[int, Any] = {}
        self._stopping = False
        try:
            self._waitress: Any = create_server(
                app,
                self._sockets,
                sockets=_listeners(host, port),
                threads=THREADS,
                connection_limit=_connection_limit(),
                channel_timeout=30,
                cleanup_interval=5,
                max_request_body_size=app.config["MAX_CONTENT_LENGTH"] + 1,
                max_request_header_size=2**15,
                ident="yoked",
                **(proxy if behind_proxy else {}),
            )
        except (OSError, ValueError) as error:
            raise UserError(
                f"Cannot listen on {host}:{port}: {error}. Try another --host or --port."
            ) from error

    @property
    def address(self) -> str:
        server = self._waitress
        several = getattr(server, "effective_listen", None)  # A name such as localhost can have two.
        host, port = several[0] if several else (server.effective_host, server.effective_port)
        host = "127.0.0.1" if host in ("0.0.0.0", "::") else host
        return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"

    def run(self) -> None:
        """Until `stop`, Ctrl-C or an exit. Requests under way are then finished."""
        workers = self._waitress.task_dispatcher
        with suppress(KeyboardInterrupt, SystemExit):
            while not self._stopping:
                wasyncore.loop(timeout=1, use_poll=True, map=self._sockets, count=1)
                # Each turn visits every connection, and holds the interpreter while it does. With work
                # waiting, that time is better left to the workers: this doubles the saves a second.
                if workers.queue:
                    time.sleep(BACKLOG_PAUSE_SECONDS)
        workers.shutdown()

    def stop(self) -> None:
        self._stopping = True
        self._waitress.trigger.pull_trigger()

    def close(self) -> None:
        """Only once `run` has returned, since `stop` and the workers write to one of these sockets."""
        wasyncore.close_all(self._sockets)


def _listeners(host: str, port: int) -> list[socket.socket]:
    """On Windows, waitress's own would share a port that is in use, and answers would go to either server."""
    name = None if host == "*" else host.strip("[]")
    found = socket.getaddrinfo(name, port, type=socket.SOCK_STREAM, flags=socket.AI_PASSIVE)
    with ExitStack() as unless_all_bind:
        sockets = [
            unless_all_bind.enter_context(socket.create_server(address, family=family))
            for family, address in dict.fromkeys((entry[0], entry[-1]) for entry in found)
        ]
        unless_all_bind.pop_all()
    return sockets


def tune_process() -> None:
    """For a process that does nothing but serve, before it starts its threads."""
    gc.freeze()  # What is loaded by now stays, so the collector need not visit it between saves.
    # Python runs one thread at a time. Passing that turn between cores costs a quarter of the saves a second.
    if hasattr(os, "sched_setaffinity"):
        os.sched_setaffinity(0, {random.choice(list(os.sched_getaffinity(0)))})


def _connection_limit() -> int:
    try:
        import resource
    except ImportError:
        return 450  # Windows' select() takes 512 sockets.
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    wanted = 2 * MAX_CONNECTIONS if hard == resource.RLIM_INFINITY else min(2 * MAX_CONNECTIONS, hard)
    if 0 <= soft < wanted:
        resource.setrlimit(resource.RLIMIT_NOFILE, (wanted, hard))
    return wanted // 2


@contextmanager
def running(app: Flask) -> Iterator[str]:
    """Serves on a free loopback port while the block runs, and yields the address."""
    server = Server(app, "127.0.0.1", 0)
    thread = threading.Thread(target=server.run, daemon=True)
    thread.start()
    try:
        yield server.address
    finally:
        server.stop()
        thread.join()
        server.close()
