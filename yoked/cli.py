"""The `yoked` command. Each package brings its own subcommands."""

import click

from analysis.compare import compare
from analysis.load.importers.commands import import_
from analysis.power.commands import power
from experiment.commands import backup, check, export, forget, restore, serve, simulate, status
from experiment.prolific.commands import prolific
from models.commands import predict, sweep
from models.skipgram.commands import train_vectors
from stimuli.commands import lists, new
from yoked.demo import demo

COMMANDS = [
    demo,
    new,
    lists,
    serve,
    simulate,
    check,
    prolific,
    status,
    export,
    forget,
    backup,
    restore,
    import_,
    predict,
    train_vectors,
    sweep,
    compare,
    power,
]


class InOrderOfUse(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(self.commands)


@click.group(cls=InOrderOfUse, commands=COMMANDS)
@click.version_option(package_name="yoked")
def main() -> None:
    """Give people and models the same items, and see how alike they are.

    DIR is a study folder, and defaults to the current one.
    """
