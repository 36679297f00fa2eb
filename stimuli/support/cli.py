"""What the commands of every package share."""

from pathlib import Path
from typing import Any

import click

from stimuli.support.errors import UserError

study_folder = click.argument("folder", metavar="[DIR]", default=".", type=click.Path(path_type=Path))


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
