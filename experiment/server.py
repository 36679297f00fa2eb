"""Running an application on waitress, a production WSGI server that also works on Windows."""

import logging
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from flask import Flask
from waitress.server import create_server

from stimuli.errors import UserError

THREADS = 4
MAX_CONNECTIONS = 4000


def make_server(app: Flask, host: str, port: int, behind_proxy: bool = False) -> Any:
    # A short queue of requests is normal under load, and not worth a line each time.
    logging.getLogger("waitress.queue").setLevel(logging.ERROR)
    proxy: dict[str, Any] = {
        "trusted_proxy": "*",
        "trusted_proxy_headers": "x-forwarded-for x-forwarded-proto",
    }
    try:
        return create_server(
            app,
            host=host,
            port=port,
            threads=THREADS,
            connection_limit=_connection_limit(),
            asyncore_use_poll=True,
            channel_timeout=30,
            cleanup_interval=5,
            max_request_body_size=app.config["MAX_CONTENT_LENGTH"] + 1,
            max_request_header_size=2**15,
            ident="yoked",
            **(proxy if behind_proxy else {}),
        )
    except (OSError, ValueError) as error:
        raise UserError(f"Cannot listen on {host}:{port}: {error}. Try another --host or --port.") from error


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


def address(server: Any) -> str:
    several = getattr(server, "effective_listen", None)  # A name such as localhost can have two addresses.
    host, port = several[0] if several else (server.effective_host, server.effective_port)
    host = "127.0.0.1" if host in ("0.0.0.0", "::") else host
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"


@contextmanager
def running(app: Flask) -> Iterator[str]:
    """Serves on a free loopback port while the block runs, and yields the address."""
    server = make_server(app, "127.0.0.1", 0)
    thread = threading.Thread(target=server.run, daemon=True)
    thread.start()
    try:
        yield address(server)
    finally:
        server.task_dispatcher.shutdown()
        # Closing every socket ends the server's loop, and must be done from that loop's own thread.
        server.trigger.pull_trigger(lambda: server.asyncore.close_all(server._map))
        thread.join()
