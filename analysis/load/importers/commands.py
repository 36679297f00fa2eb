"""`yoked import`, and the options that it shares with `compare`."""

from pathlib import Path

import click

from stimuli.support.cli import PATH, Command
from stimuli.support.errors import UserError
from stimuli.support.prose import plural

column_option = click.option(
    "--column",
    "columns",
    multiple=True,
    metavar="ROLE=COLUMN",
    help="Which imported column holds what, such as response=Answer.text. Repeatable.",
)
items_option = click.option(
    "--items", type=PATH, metavar="FILE", help="Keys, kinds, factors and labels of the imported items."
)
task_option = click.option(
    "--task", metavar="NAME", help="The task of the imported answers, where their columns do not settle it."
)


@click.command("import", cls=Command)
@click.argument("files", metavar="FILE...", nargs=-1, required=True, type=PATH)
@click.option("--out", type=PATH, metavar="CSV", help="Write one tidy table here.")
@column_option
@items_option
@task_option
def import_(
    files: tuple[Path, ...], out: Path | None, columns: tuple[str, ...], items: Path | None, task: str | None
) -> None:
    """Say what another tool's export holds, and tidy it.

    Each FILE is a file or a folder.
    """
    from analysis.load.importers.columns import Options
    from analysis.load.importers.overview import Overview
    from stimuli.support.tables import write_table

    if out is not None:
        _check_out(out, [*files, *([items] if items else [])])
    overview = Overview(files, Options.parse(columns, items, task))
    click.echo("\n\n".join(overview.descriptions))
    if out is None and not overview.all_identified:
        return
    table, notes = overview.table()
    if notes:
        click.echo("\n" + "\n".join(notes))
    if out is not None:
        write_table(table, out)
        rows = plural(len(table), "answer" if overview.tidied and not overview.task.word_rows else "row")
        if "participant" in table:
            rows += f" from {plural(len(set(table['participant']) - {''}), 'participant')}"
        else:
            rows = f"norms for {plural(len(table), overview.task.unit)}"
        click.echo(f"\nWrote {rows} to {out}.")
        if overview.all_answered and not overview.tidied:
            name = overview.task.name
            click.echo(f"That is every row. For a tidy table of the {name} task alone, add --task {name}.")


def _check_out(out: Path, inputs: list[Path]) -> None:
    if out.is_dir() or out.suffix.casefold() in (".xlsx", ".xls", ".json", ".zip", ".db"):
        raise UserError(f"--out {out}: the table is written as CSV. Name a file such as answers.csv.")
    for path in inputs:
        if out.resolve().is_relative_to(path.resolve()):
            raise UserError(
                f"--out {out}: this would change {path}, which is being read. Write it elsewhere."
            )
