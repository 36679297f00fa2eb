"""What the commands of every package share."""

import atexit
import gc
import io
import math
import signal
import sys
import threading
from pathlib import Path
from typing import Any

import click

from stimuli.support.errors import UserError

PATH = click.Path(path_type=Path)
study_folder = click.argument("folder", metavar="[DIR]", default=".", type=PATH)


def collect_seldom() -> None:
    """For a command that loads large libraries, since searching their objects for garbage takes a second."""
    usual = gc.get_threshold()
    gc.set_threshold(200_000)
    atexit.register(gc.freeze)
    click.get_current_context().call_on_close(lambda: gc.set_threshold(*usual))


class Command(click.Command):
    """A command that stops cleanly, and reports a full disk or an unreadable path without a traceback."""

    def invoke(self, ctx: click.Context) -> Any:
        for stream in (sys.stdout, sys.stderr):
            if isinstance(stream, io.TextIOWrapper):  # On Windows, `> log` has a code page that lacks κ.
                stream.reconfigure(errors="backslashreplace")
        if threading.current_thread() is threading.main_thread():
            # Taken as Ctrl-C, a scheduler's or systemd's SIGTERM leaves nothing half written behind.
            usual = signal.signal(signal.SIGTERM, signal.default_int_handler)
            ctx.call_on_close(lambda: signal.signal(signal.SIGTERM, usual))
        try:
            return super().invoke(ctx)
        except BrokenPipeError:
            raise
        except OSError as error:
            place = f"{error.filename}: " if error.filename else ""
            raise UserError(f"{place}{error.strerror or error}.") from error


class Group(click.Group):
    """Lists its commands in the order of their use."""

    command_class = Command

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(self.commands)


class Bounded(click.FloatRange):
    """click's own range lets nan through."""

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> float:
        number = super().convert(value, param, ctx)
        if math.isnan(number):
            self.fail(f"{value} is not a number.", param, ctx)
        return number
