"""What the commands of every package share."""

import math
from pathlib import Path
from typing import Any

import click

from stimuli.support.errors import UserError

PATH = click.Path(path_type=Path)
study_folder = click.argument("folder", metavar="[DIR]", default=".", type=PATH)


class Command(click.Command):
    """A command that reports a full disk or an unreadable path without a traceback."""

    def invoke(self, ctx: click.Context) -> Any:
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
